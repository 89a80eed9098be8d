import { compare } from '../base/collections.js';
import { PatternIndex } from '../base/patterns.js';
import type { Amounts } from '../base/resources.js';
import type { Rates } from './rates.js';

export const DIMENSIONS = ['team', 'user', 'job', 'app', 'queue', 'type', 'cluster', 'group', 'day'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** Stands for a name that a day's tables do not hold. */
export const UNKNOWN = '(unknown)';

/** The currency of a day that has no price. Its costs are 0, and must be shown as unknown. */
export const UNPRICED = '';

/** The days with no price come last. */
export function compareCurrencies(a: string, b: string): number {
  return Number(a === UNPRICED) - Number(b === UNPRICED) || compare(a, b);
}

/**
 * One job's day for one payer, or one app's, or capacity that no app held. A count that the day's tables do
 * not hold is NaN, so that every sum of it is unknown too. Money is in cents, as numbers: a year has millions of amounts,
 * and the reader refuses a range whose sums a number could not hold exactly.
 */
export interface UsageRow extends Record<Dimension, string> {
  /** False for idle, start-up and unmeasured capacity. */
  isWork: boolean;
  cost: number;
  /** The part of the cost that is capacity which no app held. */
  idleCost: number;
  /** The part of the cost for apps that had failed by the day's close, without idle capacity. */
  failedCost: number;
  memorySeconds: number;
  failedMemorySeconds: number;
  vcoreSeconds: number;
  /** GPUs and other resources. They are read only with the rates. */
  otherSeconds?: Amounts;
  /** The apps that started in the day. */
  runs: number;
  failedRuns: number;
  /** The apps that were alive in the day. */
  apps: number;
  /** For an app's row, its own name and whether it has no later day. */
  appName?: string;
  hasEnded?: boolean;
  /** If itemized, what `failedCost` is for apps that had been killed. */
  killedCost: number;
  /** If itemized, the app of a job's row that used the most memory. */
  largestApp?: { id: string; memorySeconds: number; cost: number };
}

/** A row of `cost`. The parts of its cost are 0 unless it is itemized. */
export interface Charge extends Pick<UsageRow, 'team' | 'user' | 'queue' | 'cost' | 'apps'> {
  currency: string;
  used_MB_seconds: number;
  failedCost: number;
  killedCost: number;
  sharedIdleCost: number;
}

export interface CapacityHour {
  /** Local time with its offset. */
  start: string;
  offered: Amounts;
  used: Amounts;
  /** The part of `used` that the nodes measured, and what containers really used of it. Unknown ones are left out. */
  sampled: Amounts;
  reallyUsed: Amounts;
}

/** One cluster's day, as every answer sees it. */
export interface UsageDay {
  cluster: string;
  group: string;
  date: string;
  currency: string;
  /** The day is over, and nothing suggests that its figures are too low or too high. Only such days are compared. */
  isWhole: boolean;
  /** The dimensions in which its rows have only `UNKNOWN`. */
  lacks: readonly Dimension[];
  /** What the day cost in all, whatever the filters. */
  cost: number;
  rows: UsageRow[];
  /** The rest is read on request. This is the part of the cost for the time in which EMR started the cluster. */
  startUpCost?: number;
  /** Undefined where the price list is no longer kept. */
  rates?: Rates;
  hours?: CapacityHour[];
  /** If itemized, the day's rows of `cost`, whatever the filters. */
  charges?: readonly Charge[];
}

/** Names or patterns with `*`. A row must match one of those given for each dimension. */
export type Filters = Partial<Record<Dimension, readonly string[]>>;

/** As in the team rules, a queue includes those below it, and `root.` may be left out. */
function spellings(dimension: Dimension, pattern: string): string[] {
  if (dimension === 'type') return [pattern, pattern.toUpperCase()];
  return dimension === 'queue' ? [pattern, `root.${pattern}`].flatMap((path) => [path, `${path}.*`]) : [pattern];
}

export function filterOf(filters: Filters): (row: Partial<Record<Dimension, string>>) => boolean {
  const tests = DIMENSIONS.flatMap((dimension) => {
    const patterns = filters[dimension]?.flatMap((pattern) => spellings(dimension, pattern));
    return patterns
      ? [{ dimension, index: new PatternIndex(patterns.map((pattern) => [pattern, true] as const)) }]
      : [];
  });
  return (row) => tests.every(({ dimension, index }) => index.find(row[dimension] ?? '').length > 0);
}
