import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { isAlias, isPair, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { fileFailure, messageOf, UserError } from '../base/errors.js';
import { AMBIGUOUS_AMOUNT } from './chargeback-schema.js';
import { parseSettings } from './schema.js';
import type { ClusterOptions, Settings } from './settings.js';

/** Reads YAML or JSON. Paths in the file are taken from the file's own folder, so it means the same from anywhere. */
export function readSettingsFile(path: string): Settings {
  return settingsFrom(parseYaml(readText(path), path), path);
}

/**
 * Reads settings for a poll. A missed poll cannot be made up, so an error under `chargeback` is returned, not thrown.
 */
export function readSettingsForPolling(path: string): { settings: Settings; priceError?: UserError } {
  const text = readText(path);
  try {
    return { settings: settingsFrom(parseYaml(text, path), path) };
  } catch (error) {
    const settings = error instanceof UserError ? withoutChargeback(text, path) : undefined;
    if (!settings) throw error;
    return { settings, priceError: error as UserError };
  }
}

/** From a line that starts `chargeback`, or a key of it that has lost its indent, to the next key. */
const CHARGEBACK_BLOCK = /^(?:chargeback|prices|teams|jobs|budgets|currency|idle)\s*:.*(?:\n(?![A-Za-z]\w*\s*:).*)*/gm;
/** Settings that a poll must not run without, because the result could not be undone. */
const LASTING_KEY = /^[ \t]*"?(store|cluster|rm|timeZone|closeAfterMinutes|newCluster|group|emr)"?\s*:/gm;

/** Undefined if the rest is wrong too, or if some of it has slipped under `chargeback`. */
function withoutChargeback(text: string, path: string): Settings | undefined {
  try {
    const rest = { ...Object(parseYaml(text.replace(CHARGEBACK_BLOCK, ''), path)), chargeback: undefined };
    const isWhole = [...text.matchAll(LASTING_KEY)].every(([, key]) => JSON.stringify(rest).includes(`"${key}":`));
    return isWhole ? settingsFrom(rest, path) : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function settingsFrom(value: unknown, path: string): Settings {
  const settings = parseSettings(value, path);
  const located = (file: string): string => resolve(dirname(path), file.replace(/^~(?=\/)/, homedir()));
  const place = (location: string): string => (/^\w\w+:/.test(location) ? location : located(location));
  if (settings.store) settings.store = place(settings.store);
  for (const price of settings.chargeback?.prices ?? []) if (price.bill) price.bill = place(price.bill);
  for (const options of [settings, settings.emr ?? {}, ...(settings.clusters ?? [])]) locateFiles(options, located);
  return settings;
}

/** Under these keys, an amount is large enough that a point in it could be a thousands separator. */
const WHOLE_COST_KEYS: readonly unknown[] = ['perDay', 'perMonth', 'budgets'];

function parseYaml(text: string, path: string): unknown {
  const refusal = (problem: string): UserError =>
    new UserError(`Cannot read the settings in ${path} as UTF-8 YAML or JSON: ${problem}.`);
  if (text.includes('\uFFFD') || text.includes('\0'))
    throw refusal('it is in another encoding. Save it again as UTF-8');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    logLevel: 'error',
  });
  // The library's own messages quote the text, in which someone may have typed a password.
  const refusalAt = (offset: number, problem: string): UserError =>
    refusal(`line ${lineCounter.linePos(offset).line}: ${problem}`);
  const [problem] = document.errors;
  if (problem)
    throw refusalAt(
      problem.pos[0],
      `${problem.code.toLowerCase().replaceAll('_', ' ')}; check the indentation, quotes and colons`,
    );
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) throw refusalAt(alias.range?.[0] ?? 0, 'a value that starts with * needs quotes');
    },
    Scalar(_, { type, range }) {
      if (type === 'PLAIN' && range && text.slice(range[0], range[1]).includes('\n'))
        throw refusalAt(range[0], 'a value runs over several lines; put "- " before each line of a list');
    },
    Pair(_, pair, path) {
      const value = isAlias(pair.value) ? pair.value.resolve(document) : pair.value;
      const isWholeCost = [...path, pair].some(
        (each) => isPair(each) && isScalar(each.key) && WHOLE_COST_KEYS.includes(each.key.value),
      );
      if (isWholeCost && isScalar(value) && AMBIGUOUS_AMOUNT.test(value.source ?? '')) value.value = value.source;
    },
  });
  try {
    return document.toJS();
  } catch (error) {
    // The library has no class of its own for a merge or an alias that it will not follow.
    throw refusal(messageOf(error));
  }
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8').replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw fileFailure('read', `the settings in ${path}`, cause);
  }
}

function locateFiles({ auth, tls }: ClusterOptions, located: (file: string) => string): void {
  if (auth?.type === 'kerberos' && auth.keytab) auth.keytab = located(auth.keytab);
  for (const source of Object.values({ ...auth, ...tls })) {
    if (typeof source === 'object' && 'file' in source) source.file = located(source.file);
  }
}
