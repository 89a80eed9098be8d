import { readFileSync } from 'node:fs';
import { keepHeapSmall } from '../lib/base/heap.js';
import { fillPlaceholders, type PollerSettings, SETTINGS_FILE } from '../lib/settings/lambda-contract.js';
import { handlerOf } from './invocation.js';
import { answerPollerRequest } from './poller-actions.js';

const settings: PollerSettings = JSON.parse(
  readFileSync(new URL(SETTINGS_FILE, import.meta.url), 'utf8'),
  (_, value) => (typeof value === 'string' ? fillPlaceholders(value, process.env) : value),
);

keepHeapSmall();

export const handler = handlerOf((event, invocation) => answerPollerRequest(event, settings, invocation));
