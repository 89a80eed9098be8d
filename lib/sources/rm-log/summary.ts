import { type Amounts, MEMORY, VCORES } from '../../base/resources.js';
import type { AppSummary } from '../../ledger/logs/events.js';
import { DIAGNOSTICS_LIMIT } from '../yarn/apps.js';

/** A value runs to the first comma that is not escaped. It can end in an escaped backslash. */
const FIELD = /(\w+)=([^\\,]*(?:\\.[^\\,]*)*)(?:,|$)/sy;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r' };
/** `12 nec.com/ve-seconds`, with a unit before `seconds` if the resource has one. */
const RESOURCE_SECONDS = /^(\d{1,15}) ([A-Za-z][\w./-]*)-[A-Za-z]{0,2}seconds$/;
/** From September 2001 to 2286. */
const TIME = /^\d{13}$/;
const COUNT = /^\d{1,15}$/;

/** Reads the fields by key, because Hadoop releases have added new fields in the middle. */
function fieldsOf(message: string): Map<string, string> {
  const fields = new Map<string, string>();
  FIELD.lastIndex = 0;
  for (let field = FIELD.exec(message); field; field = FIELD.exec(message)) {
    const [, key = '', value = ''] = field;
    fields.set(
      key,
      value.includes('\\') ? value.replace(/\\(.)/gs, (_, next: string) => ESCAPED[next] ?? next) : value,
    );
  }
  return fields;
}

/** Undefined if the line lacks what every release writes. */
export function readSummaryLine(message: string, keepDiagnostics: boolean): [app: string, AppSummary] | undefined {
  const fields = fieldsOf(message);
  const text = (key: string): string => fields.get(key) ?? '';
  const numberOf = (key: string, shape: RegExp): number | undefined =>
    shape.test(text(key)) ? Number(text(key)) : undefined;
  const [started, finished] = [numberOf('startTime', TIME), numberOf('finishTime', TIME)];
  if (!started || !finished || !text('user') || !text('finalStatus')) return undefined;

  const [memory, vcores] = [numberOf('memorySeconds', COUNT), numberOf('vcoreSeconds', COUNT)];
  const hasCounters = memory !== undefined && vcores !== undefined;
  const summary: AppSummary = {
    user: text('user'),
    name: text('name'),
    queue: text('queue'),
    type: text('applicationType'),
    tags: text('applicationTags'),
    state: text('state'),
    finalStatus: text('finalStatus'),
    started: Math.min(started, finished),
    launched: numberOf('launchTime', TIME) ?? 0,
    finished,
    counters: hasCounters
      ? { [MEMORY]: memory, [VCORES]: vcores, ...customSeconds(text('resourceSeconds')) }
      : undefined,
    preemptedContainers: numberOf('preemptedNonAMContainers', COUNT) ?? 0,
    preemptedMasters: numberOf('preemptedAMContainers', COUNT) ?? 0,
    preemptedMemorySeconds: numberOf('preemptedMemorySeconds', COUNT),
    preemptedVcoreSeconds: numberOf('preemptedVcoreSeconds', COUNT),
    diagnostics: keepDiagnostics ? text('diagnostics').slice(0, DIAGNOSTICS_LIMIT) : '',
  };
  return [text('appId'), summary];
}

/** Memory and vcores come first, under other names. */
function customSeconds(list: string): Amounts {
  const seconds: Amounts = {};
  for (const item of list.split(', ').slice(2)) {
    const [, amount, resource] = RESOURCE_SECONDS.exec(item) ?? [];
    if (resource && !(resource in {}) && Number(amount) > 0) seconds[resource] = Number(amount);
  }
  return seconds;
}
