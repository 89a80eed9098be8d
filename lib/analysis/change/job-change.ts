import { total } from '../../base/collections.js';
import { type Amounts, addAmounts, MEMORY } from '../../base/resources.js';
import type { DayKind, LikeDays } from '../like-days.js';
import type { ChangeTally, CostSums, JobCosts } from './tally.js';

/** In a period with fewer whole days than this, one run does not show how often a job runs. */
const DAYS_TO_TELL_RARE = 14;
/** A job that ran on more days than this in the previous period is not rare. */
const MOST_RARE_DAYS = 6;

export type JobCause = 'new' | 'gone' | 'more runs' | 'fewer runs' | 'dearer runs' | 'cheaper runs';

/** One side of a comparison, in cents at the rates of the period before. That period is scaled to like days. */
export interface Side {
  own: number;
  idle: number;
  /** What the actual rates added. */
  rates: number;
  runs: number;
  apps: number;
}

export interface Sides {
  before: Side;
  now: Side;
}

type Days = readonly (readonly [DayKind, CostSums])[];
type Weight = (kind: DayKind) => number;

/** The compared days of one job's accounts. What this leaves out of a bill's change is put down to the days. */
export function sidesOf(accounts: readonly JobCosts[], tally: ChangeTally): Sides {
  const all = accounts.flatMap((account) => [...(account.byKind ?? [])]);
  const weigh = weightsFor(all, tally.likeDays, (accounts[0] as JobCosts).currency);
  const weights = new Map([...new Map(all).keys()].map((kind) => [kind, kind.isWhole ? weigh(kind) : 0]));
  const weightOf: Weight = (kind) => weights.get(kind) as number;
  const compared = all.filter(([kind]) => weightOf(kind) > 0);
  const sideOf = (isBefore: boolean): Side => {
    const sumOf = (figure: (sums: CostSums, level: number) => number): number =>
      total(daysOf(compared, isBefore).map(([kind, sums]) => weightOf(kind) * figure(sums, tally.levelOf(kind))));
    return {
      own: sumOf(({ own }, level) => own * level),
      idle: sumOf(({ idle }, level) => idle * level),
      rates: sumOf(({ inEvenMonths, own, idle }, level) => inEvenMonths - (own + idle) * level),
      runs: sumOf(({ runs }) => runs),
      apps: sumOf(({ apps }) => apps),
    };
  };
  const [before, now] = [sideOf(true), sideOf(false)];
  const growth = growthAcrossGroups(compared, weightOf, tally);
  const own = growth === undefined ? now.own : before.own * growth;
  return { before, now: { ...now, own, rates: now.rates + now.own - own } };
}

function daysOf(days: Days, isBefore: boolean): Days {
  return days.filter(([kind]) => kind.isBefore === isBefore);
}

/** Counts the dates, or returns Infinity if some weekday has dates between its first and its last. */
function countDates(days: Days): number {
  if (days.some(([, { dates }]) => dates > 2)) return Number.POSITIVE_INFINITY;
  return new Set(days.flatMap(([, { first, last }]) => [first, last])).size;
}

/**
 * Most jobs follow the week, and are scaled to like days. One that runs at the month's end or twice a month does not
 * follow the number of Mondays, and is not gone in a month that has yet to reach its days.
 */
function weightsFor(all: Days, likeDays: LikeDays, currency: string): Weight {
  const [before, now] = [daysOf(all, true), daysOf(all, false)];
  const dates = countDates(before);
  const chances = total([...new Map(before.map(([kind]) => [kind.weekday, likeDays.daysLike(kind)])).values()]);
  const isRare =
    likeDays.wholeDays(currency).before >= DAYS_TO_TELL_RARE &&
    dates > 0 &&
    dates <= Math.min(MOST_RARE_DAYS, chances / 2) &&
    // A run that passes midnight has one date more.
    countDates(now) <= dates + 1;
  if (!isRare) {
    return (kind) => {
      // A job that moved to other clusters is compared using those clusters' days.
      const groups = (kind.isBefore ? now : before).map(([{ group }]) => group);
      const group = groups.includes(kind.group) ? kind.group : (groups[0] ?? kind.group);
      const others = likeDays.daysLike({ ...kind, group, isBefore: !kind.isBefore });
      return kind.isBefore ? others / likeDays.daysLike(kind) : Number(others > 0);
    };
  }
  const wholeDates = (days: Days): number => countDates(days.filter(([kind]) => kind.isWhole));
  const isSeenInBoth = wholeDates(before) === dates && (wholeDates(now) >= dates || likeDays.isWhole(currency, 'now'));
  return () => Number(isSeenInBoth);
}

/**
 * How much a job's use grew, valued where it ran before, so that going to a dearer cluster is a change of rates and
 * not of usage. Undefined for a job that kept to one group, or that is new.
 */
function growthAcrossGroups(days: Days, weightOf: Weight, tally: ChangeTally): number | undefined {
  if (days.every(([{ group }]) => group === days[0]?.[0].group)) return undefined;
  const homes = daysOf(days, true);
  const worthOf = (some: Days): number => {
    const used: Amounts = {};
    for (const [kind, { seconds }] of some) {
      for (const [resource, amount] of Object.entries(seconds))
        addAmounts(used, { [resource]: amount * weightOf(kind) });
    }
    return total(
      homes.map(([kind, { seconds }]) => weightOf(kind) * (seconds[MEMORY] ?? 0) * tally.valueIn(kind, used)),
    );
  };
  const before = worthOf(homes);
  return before > 0 ? worthOf(daysOf(days, false)) / before : undefined;
}

export interface RunFigures {
  cause: JobCause;
  /** An app that lives for days has hardly any runs, so its days are counted in their place. */
  unit: 'run' | 'app-day';
  count: Record<keyof Sides, number>;
  /** In cents at the rates of the period before. NaN with no runs. */
  each: Record<keyof Sides, number>;
}

/** `ranBefore` includes the days that were not compared, so that only a job which never ran is called new. */
export function runFiguresOf({ before, now }: Sides, ranBefore: boolean): RunFigures {
  const isLongLived = [before, now].some(({ runs, apps }) => apps > 2 * runs);
  const count = isLongLived ? { before: before.apps, now: now.apps } : { before: before.runs, now: now.runs };
  const each = { before: before.own / count.before, now: now.own / count.now };
  const change = now.own - before.own;
  const fromCount = count.before > 0 ? (count.now - count.before) * each.before : change;
  let cause: JobCause = change > 0 ? 'dearer runs' : 'cheaper runs';
  if (fromCount / change >= 0.5) cause = change > 0 ? 'more runs' : 'fewer runs';
  if (count.now === 0) cause = 'gone';
  if (!ranBefore) cause = 'new';
  return { cause, unit: isLongLived ? 'app-day' : 'run', count, each };
}
