import { HOUR_MS } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { partsOfId } from '../origins.js';
import type { Doubt } from './history.js';

const WORD_BITS = 32;

/** One epoch's apps. Plain data, so that a replay can be stored and resumed. */
interface EpochIds {
  /** A bit for each app's number. */
  words: Map<number, number>;
  /** The range of app numbers that started in each hour, for apps that are known only from a summary. */
  hours: Map<number, { lowest: number; highest: number }>;
}

/** The apps that are finalised, by epoch. They are remembered because each restart logs their summaries again. */
export type FinalizedIds = Map<number, EpochIds>;

function hasNumber({ words }: EpochIds, number: number): boolean {
  return ((words.get(Math.floor(number / WORD_BITS)) ?? 0) & (1 << (number % WORD_BITS))) !== 0;
}

export function isFinalized(ids: FinalizedIds, app: string): boolean {
  const { epoch, number } = partsOfId(app);
  const known = ids.get(epoch);
  return known !== undefined && hasNumber(known, number);
}

/** `started` is given for an app from a time of which there is no log but the summaries. */
export function markFinalized(ids: FinalizedIds, app: string, started: number | undefined): void {
  const { epoch, number } = partsOfId(app);
  const { words, hours } = entryOf(ids, epoch, () => ({ words: new Map(), hours: new Map() }));
  const word = Math.floor(number / WORD_BITS);
  words.set(word, (words.get(word) ?? 0) | (1 << (number % WORD_BITS)));
  if (started === undefined) return;
  const range = entryOf(hours, Math.floor(started / HOUR_MS), () => ({ lowest: number, highest: number }));
  range.lowest = Math.min(range.lowest, number);
  range.highest = Math.max(range.highest, number);
}

/**
 * Finds ids that have no summary though their neighbours do. Such an id was unused, or its app may still be running.
 */
export function idsWithoutSummary(ids: FinalizedIds, to: number): Doubt[] {
  const doubts: Doubt[] = [];
  for (const epoch of ids.values()) {
    let next: number | undefined;
    let from: number | undefined;
    for (const [hour, { lowest, highest }] of [...epoch.hours].sort(([a], [b]) => a - b)) {
      next ??= lowest;
      from ??= hour * HOUR_MS;
      while (next <= highest && hasNumber(epoch, next)) next++;
      if (next <= highest) {
        doubts.push({ kind: 'silent-ids', from: next > lowest ? hour * HOUR_MS : from, to });
        break;
      }
      from = hour * HOUR_MS;
    }
  }
  return doubts;
}
