import { groupBy, total } from '../../base/collections.js';
import { MEMORY } from '../../base/resources.js';
import { counted } from '../../base/words.js';
import { size } from '../../queues/explain/words.js';
import { weekdayOf } from '../periods.js';
import type { UsageDay } from '../usage.js';
import { amountInWords, type Finding, MONTH_DAYS } from './finding.js';
import { type IdleCapacity, idleCapacityOf } from './idle-capacity.js';

const WEEK_DAYS = 7;
const HEADROOM = 1.1;
/** An hour of the week is idle if demand never passed this share of the cluster in it. */
const IDLE_BELOW = 0.2;
/** A scheduled cluster keeps at least this share of its size. */
const SMALLEST_SHARE = 0.1;
/** A change must save this share of the cluster's cost to be worth making. */
const WORTH_IT = 0.1;
const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

/** Sizes are in MB. Demand is the memory of a cluster of the same shape that the scarcest resource would just fill. */
interface Hour {
  /** From Monday 00:00, in local time. */
  ofWeek: number;
  capacity: number;
  demand: number;
}

export interface SizedDay extends IdleCapacity, Pick<UsageDay, 'cluster' | 'currency' | 'date'> {
  hours: Hour[];
}

export interface ClusterLoad {
  cluster: string;
  days: number;
  /** In MB, as means of an hour. */
  meanCapacity: number;
  /** The mean of the last week, by which it is judged, since it may have been resized. */
  recentCapacity: number;
  peak: number;
  percentile95: number;
  /** From Monday 00:00, in local time. */
  idleHours: number[];
}

/** Undefined if the day's capacity is not known. */
export function sizedDay(day: UsageDay): SizedDay | undefined {
  const hours = (day.hours ?? []).flatMap(({ start, offered, used }) => {
    const capacity = (offered[MEMORY] ?? 0) / 3600;
    if (capacity === 0 || used[MEMORY] === undefined) return [];
    const shares = Object.entries(used).map(([resource, seconds]) =>
      offered[resource] ? seconds / offered[resource] : 0,
    );
    const ofWeek = weekdayOf(day.date) * 24 + Number(start.slice(11, 13));
    return { ofWeek, capacity, demand: Math.min(1, Math.max(...shares)) * capacity };
  });
  const idle = idleCapacityOf(day);
  return hours.length > 0
    ? { ...idle, cluster: day.cluster, date: day.date, currency: day.currency, hours }
    : undefined;
}

function lastWeekOf(days: readonly SizedDay[]): Hour[] {
  return days.slice(-WEEK_DAYS).flatMap((day) => day.hours);
}

function meanCapacityOf(hours: readonly Hour[]): number {
  return total(hours.map(({ capacity }) => capacity)) / hours.length;
}

/** Of one cluster's days. Less than a week says nothing of its size. */
export function sizeOf(days: readonly SizedDay[]): ClusterLoad | undefined {
  const hours = days.flatMap((day) => day.hours);
  if (new Set(hours.map(({ ofWeek }) => Math.floor(ofWeek / 24))).size < WEEK_DAYS) return undefined;
  const demands = hours.map(({ demand }) => demand).sort((a, b) => a - b);
  const recentCapacity = meanCapacityOf(lastWeekOf(days));
  const idle = [...groupBy(hours, ({ ofWeek }) => ofWeek)].filter(([, same]) =>
    same.every(({ demand }) => demand <= IDLE_BELOW * recentCapacity),
  );
  return {
    cluster: (days[0] as SizedDay).cluster,
    days: days.length,
    meanCapacity: meanCapacityOf(hours),
    recentCapacity,
    peak: demands.at(-1) as number,
    percentile95: demands[Math.ceil(0.95 * demands.length) - 1] as number,
    idleHours: idle.map(([ofWeek]) => ofWeek).sort((a, b) => a - b),
  };
}

/** Work above the new size still has to be done at some time, so only capacity that stood idle counts as saved. */
function savedAt(days: readonly SizedDay[], sizeAt: (hour: Hour) => number): number {
  const byDay = days.map(({ hours, whole, idle }) => {
    const cut = total(hours.map((hour) => Math.max(0, hour.capacity - Math.max(sizeAt(hour), hour.demand))));
    return Math.min(idle, (whole * cut) / total(hours.map(({ capacity }) => capacity)));
  });
  return monthlyPace(byDay);
}

/** The lower of the whole period's and the last week's: a cluster that has been made smaller cannot save the same again. */
function monthlyPace(byDay: readonly number[]): number {
  const lastWeek = byDay.slice(-WEEK_DAYS);
  return Math.min(total(byDay) / byDay.length, total(lastWeek) / lastWeek.length) * MONTH_DAYS;
}

/** For one cluster's days in one currency. A smaller cluster and a scheduled one overlap, so only one is counted. */
export function sizeFinding(days: readonly SizedDay[]): Finding | undefined {
  const sized = sizeOf(days);
  if (!sized) return undefined;
  const { cluster, currency, team } = days.at(-1) as SizedDay;
  const hours = days.flatMap((day) => day.hours);
  const largest = lastWeekOf(days).reduce((most, { capacity }) => Math.max(most, capacity), 0);
  const smaller = Math.min(largest, Math.max(sized.percentile95 * HEADROOM, SMALLEST_SHARE * sized.recentCapacity));
  const idleHours = new Set(sized.idleHours);
  const whenIdle = hours.reduce((most, hour) => (idleHours.has(hour.ofWeek) ? Math.max(most, hour.demand) : most), 0);
  const smallest = Math.min(smaller, Math.max(whenIdle * HEADROOM, SMALLEST_SHARE * smaller));
  const bySize = savedAt(days, () => smaller);
  const bySchedule = savedAt(days, ({ ofWeek }) => (idleHours.has(ofWeek) ? smallest : smaller));
  const worthIt = WORTH_IT * monthlyPace(days.map(({ whole }) => whole));
  const isScheduled = bySchedule >= worthIt && (bySize < worthIt || bySchedule - bySize >= worthIt);
  if (!isScheduled && (bySize < worthIt || bySize === 0)) return undefined;

  const passed = hours.filter(({ demand }) => demand > smaller).length;
  const words = (amount: number): string => `${amountInWords(amount, currency)} a month`;
  const [mean, most] = [size(sized.recentCapacity), size(largest)];
  const evidence = [
    `In its last week it had ${mean === most ? mean : `${mean} on average and ${most} at most`}. Demand by the hour peaked at ${size(sized.peak)}, and its 95th percentile was ${size(sized.percentile95)}.`,
    smaller < largest &&
      `Capped at ${size(smaller)} it would save ${words(bySize)}, and demand would have passed that cap in ${passed} of ${counted(hours.length, 'hour')}.`,
    isScheduled && `With ${size(smallest)} in the idle hours of the week it would save ${words(bySchedule)} in all.`,
    'Peaks shorter than an hour, and work that was kept waiting, are not seen.',
  ];
  const steps = [
    smaller < largest && `Keep it to ${size(smaller)} of memory, with its other resources in proportion.`,
    isScheduled && `Scale it down to ${size(smallest)} on ${describeHours(sized.idleHours)}.`,
  ];
  return {
    ...{ kind: 'cluster size', subject: cluster, team, user: '', currency },
    monthly: isScheduled ? bySchedule : bySize,
    // One week does not show that the next is like it.
    isHint: days.length < 2 * WEEK_DAYS,
    evidence: evidence.filter(Boolean).join(' '),
    advice: steps.filter(Boolean).join(' '),
  };
}

/** Runs of neighbouring numbers, each as its first and last. */
function runsOf(numbers: readonly number[]): [first: number, last: number][] {
  const firsts = numbers.filter((number) => !numbers.includes(number - 1));
  const lasts = numbers.filter((number) => !numbers.includes(number + 1));
  return firsts.map((first, index) => [first, lasts[index] as number]);
}

/** `Mon-Fri 00:00-06:00 and 20:00-24:00; Sat-Sun all day` */
export function describeHours(hoursOfWeek: readonly number[]): string {
  const clock = (hour: number): string => `${String(hour).padStart(2, '0')}:00`;
  const byDay = [...groupBy(hoursOfWeek, (hour) => Math.floor(hour / 24))].map(([weekday, hours]) => {
    const runs = runsOf(hours.map((hour) => hour % 24)).map(([first, last]) => `${clock(first)}-${clock(last + 1)}`);
    return { weekday, times: hours.length === 24 ? 'all day' : runs.join(' and ') };
  });
  return [...groupBy(byDay, ({ times }) => times)]
    .map(([times, days]) => {
      const runs = runsOf(days.map(({ weekday }) => weekday));
      const names = runs.map(([first, last]) => [...new Set([WEEKDAYS[first], WEEKDAYS[last]])].join('-'));
      return `${names.join(', ')} ${times}`;
    })
    .join('; ');
}
