import { addDays, datesBetween } from '../../base/calendar.js';
import { compare, entryOf, greatest, groupBy } from '../../base/collections.js';
import { divideRounded, sum } from '../../base/money.js';
import { daysOfMonth } from '../../base/month.js';

/** How far back like days are looked for. */
export const HISTORY_DAYS = 28;
/** With fewer whole days than this there is no forecast. */
export const FEWEST_DAYS = 3;
/** With fewer than this it is rough, and sets off no alert. */
export const FIRM_DAYS = 7;
/** A cluster that ends within so many days is short-lived. */
export const SHORT_LIFE_DAYS = 7;

const DAYS_OF_EACH_WEEKDAY = 2;
/** A group's day is whole if this share of its clusters is, so that one cluster among many does not spoil it. */
const WHOLE_SHARE = 0.9;
/** A team that has used fewer short-lived clusters than this is not expected to use more. */
const FEWEST_LIVES = 3;
const SHORT_LIVED = '(short-lived)';
/** The fixed-point scale of a team's share of a day's price. */
const PARTS = 10n ** 18n;

/** What a whole day of some clusters costs on a date, or 0 if the prices do not tell. */
export type DayPrice = (date: string) => bigint;

export interface Outlook {
  month: string;
  today: string;
  /** Clusters that started from this day on may be unknown. @default today */
  discoveredUntil?: string;
  /** By group. */
  dayPrices?: ReadonlyMap<string, DayPrice>;
}

/** A day on which a cluster lived, whether or not it has a report. */
export interface CostedDay {
  date: string;
  group: string;
  /** `lacking`: some or all of its cost is not known. `unpriced`: it has no price, so nothing will be charged. */
  state: 'whole' | 'lacking' | 'unpriced';
  /** The cluster's life that holds the day. `short`: it has ended, and was short. */
  life: 'live' | 'ended' | 'short';
  /** Identifies that life. */
  lifeId: string;
  /** In cents, by team. */
  costs: ReadonlyMap<string, bigint>;
}

export interface Forecast {
  cost: bigint;
  /** The same, with nothing added for clusters that have too few whole days to be sure of. */
  firmCost: bigint;
  /** Some of it rests on few days. */
  isRough: boolean;
}

interface SeriesDay {
  state: CostedDay['state'];
  costs: Map<string, bigint>;
  /** Like days are scaled by this. It is 1 throughout where the prices do not tell. */
  price: bigint;
}

/** Clusters that are forecast together. */
interface Series {
  /** In order, and up to the month's end if the clusters go on. */
  days: Map<string, SeriesDay>;
  /** The teams that are expected to go on using these clusters. Undefined means all teams. */
  regulars: Set<string> | undefined;
}

interface Sample {
  weekday: number;
  /** The team's share of the day's price, in `PARTS`. */
  share: bigint;
}

const weekdayOf = (date: string): number => new Date(date).getUTCDay();
const isWeekend = (weekday: number): boolean => weekday % 6 === 0;

function joinDays(days: readonly CostedDay[]): SeriesDay {
  const costs = new Map<string, bigint>();
  for (const day of days) for (const [team, cost] of day.costs) costs.set(team, (costs.get(team) ?? 0n) + cost);
  const priced = days.filter(({ state }) => state !== 'unpriced');
  if (days.length > 0 && priced.length === 0) return { state: 'unpriced', costs, price: 1n };
  const isWhole = priced.filter(({ state }) => state === 'whole').length >= WHOLE_SHARE * priced.length;
  return { state: isWhole ? 'whole' : 'lacking', costs, price: 1n };
}

function regularsOf(days: readonly CostedDay[]): Set<string> {
  const lives = new Map<string, Set<string>>();
  const regulars = new Set<string>();
  for (const { costs, life, lifeId } of days) {
    for (const team of costs.keys()) {
      if (entryOf(lives, team, () => new Set()).add(lifeId).size >= FEWEST_LIVES || life === 'live') regulars.add(team);
    }
  }
  return regulars;
}

function seriesOf(all: readonly CostedDay[], areShortLived: boolean, today: string, monthEnd: string): Series {
  const byDate = groupBy(all, ({ date }) => date);
  const dates = [...byDate.keys()].sort();
  const [first = today, last = today] = [dates[0], dates.at(-1)];
  const days = new Map(datesBetween(first, last).map((date) => [date, joinDays(byDate.get(date) ?? [])]));
  const isPriced = [...days.values()].findLast(({ state }) => state !== 'lacking')?.state !== 'unpriced';
  const isInUse = all.some(({ life }) => life === 'live') || (areShortLived && addDays(last, SHORT_LIFE_DAYS) >= today);
  for (const date of isPriced && isInUse ? datesBetween(first, greatest(last, monthEnd)) : []) {
    const day = entryOf(days, date, () => joinDays([]));
    // Between short lives a day with no cluster is a free one. After a long-lived cluster's last day it is unknown.
    if (date >= today || (date > last && !areShortLived)) day.state = 'lacking';
  }
  return { days, regulars: areShortLived ? regularsOf(all) : undefined };
}

/** Adds each day's price, because a monthly price makes February's days dearer, and a new price is known in advance. */
function withPrices(series: Series, priceOn: DayPrice = () => 0n): Series {
  const days = new Map([...series.days].map(([date, day]) => [date, { ...day, price: priceOn(date) }]));
  const isTold = [...days.values()].every(({ state, price }) => price > 0n || state === 'unpriced');
  return isTold ? { ...series, days } : series;
}

/**
 * Takes the latest days of each weekday. The dearest is capped at the second dearest, so that no outlier is multiplied.
 */
function samplesOf(days: readonly [string, SeriesDay][], team: string): Sample[] {
  const all = days.map(([date, { costs, price }]) => ({
    weekday: weekdayOf(date),
    share: (PARTS * (costs.get(team) ?? 0n)) / price,
  }));
  const samples = [...groupBy(all, ({ weekday }) => weekday).values()].flatMap((like) =>
    like.slice(-DAYS_OF_EACH_WEEKDAY),
  );
  const [dearest, next] = samples.toSorted((a, b) => compare(b.share, a.share));
  if (dearest && next) dearest.share = next.share;
  return samples;
}

function usualCost(samples: readonly Sample[], date: string, price: bigint): bigint {
  const weekday = weekdayOf(date);
  const like = [
    samples.filter((sample) => sample.weekday === weekday),
    samples.filter((sample) => isWeekend(sample.weekday) === isWeekend(weekday)),
    samples,
  ].find((days) => days.length > 0);
  return like ? divideRounded(price * sum(like.map(({ share }) => share)), PARTS * BigInt(like.length)) : 0n;
}

/** What each team's month will have cost, from the month's days and the weeks before today. docs/budgets.md has the method. */
export class Forecaster {
  private readonly series: Series[];
  private readonly month: { from: string; to: string };
  private readonly today: string;

  constructor(days: readonly CostedDay[], { month, today, discoveredUntil = today, dayPrices }: Outlook) {
    this.month = daysOfMonth(month);
    this.today = today;
    // Short-lived clusters may each have their own name, so they show a pattern only when taken together.
    const shortLived = new Set(days.flatMap(({ life, group }) => (life === 'short' ? group : [])));
    this.series = [...groupBy(days, ({ group }) => (shortLived.has(group) ? SHORT_LIVED : group))].map(([name, own]) =>
      name === SHORT_LIVED
        ? seriesOf(own, true, discoveredUntil, this.month.to)
        : withPrices(seriesOf(own, false, today, this.month.to), dayPrices?.get(name)),
    );
  }

  /** Undefined if too little is known. */
  forecast(team: string): Forecast | undefined {
    const firstDates = this.series.map(({ days }) => [...days].find(([, { costs }]) => costs.get(team))?.[0]);
    const [began] = firstDates.filter((date) => date !== undefined).sort();
    const forecast = { cost: 0n, firmCost: 0n, isRough: false };
    /** For each estimated day, the number of samples that the estimate rests on. */
    const sampleCounts: number[] = [];
    for (const series of this.series.filter((_, index) => firstDates[index] || !began)) {
      // The first day of a team or a cluster is skipped, because it is only part of a day.
      const [first = ''] = series.days.keys();
      const from = greatest(addDays(greatest(first, began ?? first), 1), addDays(this.today, -HISTORY_DAYS));
      const whole = [...series.days].filter(([date, { state }]) => state === 'whole' && date >= from);
      // With no whole day, what is known of the others is nearer the truth than nothing.
      const begun = [...series.days].filter(
        ([date, { costs, price }]) => date < this.today && costs.has(team) && price,
      );
      const samples = samplesOf(whole.length > 0 ? whole : begun, team);
      const sampleCount = whole.length > 0 ? samples.length : 0;
      const isFirm = sampleCount >= FIRM_DAYS;
      const isRegular = !began || (series.regulars?.has(team) ?? true);
      for (const [date, { state, costs, price }] of series.days) {
        if (date < this.month.from || date > this.month.to) continue;
        const known = costs.get(team) ?? 0n;
        const isEstimated = state === 'lacking' && isRegular && date >= (began ?? date);
        const cost = isEstimated ? greatest(known, usualCost(samples, date, price)) : known;
        forecast.cost += cost;
        forecast.firmCost += isFirm ? cost : known;
        if (isEstimated) sampleCounts.push(sampleCount);
      }
    }
    forecast.isRough = sampleCounts.some((count) => count < FIRM_DAYS);
    const isKnown = sampleCounts.length > 0 ? sampleCounts.some((count) => count >= FEWEST_DAYS) : began !== undefined;
    return isKnown ? forecast : undefined;
  }
}
