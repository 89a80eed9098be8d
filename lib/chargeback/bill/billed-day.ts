import { Calendar, type Day, MINUTE_MS } from '../../base/calendar.js';
import { greatest, least, total } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { sum } from '../../base/money.js';
import { nextMonth, utcMonth } from '../../base/month.js';
import { allLives, livesIn } from '../../clusters/lives.js';
import type { ClusterRecord, KnownCluster } from '../../clusters/record.js';
import { isPlainCsv } from '../../settings/chargeback.js';
import { type CostSpan, HAS_FEE, HAS_INSTANCES, plainKey } from '../../sources/bill/extract.js';
import type { BillState } from '../../tables/cost.js';
import type { StoredCost } from '../stored-cost.js';
import type { Terms } from '../terms.js';
import type { BillMonth, Bills } from './bills.js';

/** A cluster's instances start and stop up to this long before or after the ends of its life. */
const LIFE_SLACK_MS = 20 * MINUTE_MS;
/** A life can reach this far into a day before its first instance, or after its last. */
const UNBILLED_SECONDS = 1800;

/** EMR bills nothing while it waits for a cluster's first instances. */
const LONGEST_UNBILLED_MS = 90 * MINUTE_MS;

const ID_IN_NAME = /\bj-[0-9A-Z]{8,}$/;

/** What a bill says of one cluster's day. */
export interface BilledDay {
  /** Undefined if the bill has no row for the day. Credits can make it negative. */
  cents: bigint | undefined;
  /** The part of `cents` for hours in which the cluster is not known to have existed. */
  outsideLife: bigint;
  /** The names and ids under which the bill lists the cluster in those months. */
  keys: string[];
  /** No delivery of the day's billing month has been read at all. */
  isUnread: boolean;
  /** The cluster's time in that day touches a billing month of which no delivery has been read. */
  lacksMonth: boolean;
  /** The bill has reported all the time in which the cluster lived that day. */
  isReached: boolean;
  isInvoiced: boolean;
  /** The kind of rows that the bill lacks for some hours in which the cluster existed. */
  lacks: 'instances' | 'fee' | undefined;
}

/** What a cluster can be called in a bill. One that polls itself often has its EMR id at the end of its name. */
export function billKeysOf({ name, record }: KnownCluster, isPlain: boolean): string[] {
  const id = record.emrId ?? ID_IN_NAME.exec(name)?.[0] ?? name;
  const keys = [name, id, ...(record.earlierEmrIds ?? [])];
  return [...new Set(isPlain ? keys.map(plainKey) : keys)];
}

/**
 * Returns the cluster's keys that have rows in the given months. An id that was replaced counts too, unless the present
 * id was already being billed when the cluster was given the old one, which shows that the old one was a mistake.
 */
export function billKeysIn(months: readonly (BillMonth | undefined)[], cluster: KnownCluster): string[] {
  const { record, calendar } = cluster;
  const keysIn = ({ month, isByDate, clusters }: BillMonth): string[] => {
    const keyOf = (id: string): string => (isByDate ? plainKey(id) : id);
    const isMistake = (since: number): boolean => {
      const given = Math.max(since, allLives(record)[0]?.from ?? 0);
      const time = Math.max(isByDate ? Date.parse(calendar.dateOf(given)) : given, Date.parse(`${month}-01`));
      return (clusters.get(keyOf(record.emrId ?? '')) ?? []).some(([start]) => start <= time);
    };
    const predecessors = (record.doubtedEmrIds ?? []).flatMap(({ id, since }) => (isMistake(since) ? [] : keyOf(id)));
    return [...billKeysOf(cluster, isByDate), ...predecessors].filter((key) => clusters.has(key));
  };
  return [...new Set(months.flatMap((month) => (month ? keysIn(month) : [])))];
}

function livedBetween(record: ClusterRecord, from: number, until: number): number {
  return total(allLives(record).map((life) => Math.max(0, Math.min(life.end, until) - Math.max(life.from, from))));
}

/**
 * Returns a span's cents before a time, prorated over the cluster's life in it, or over the whole span if there is
 * none.
 */
function centsBefore([start, end, cents]: CostSpan, time: number, record: ClusterRecord): number {
  if (time <= start) return 0;
  if (time >= end) return cents;
  const lived = livedBetween(record, start, end);
  return Math.round(cents * (lived > 0 ? livedBetween(record, start, time) / lived : (time - start) / (end - start)));
}

function isOutsideLife([start, end]: CostSpan, record: ClusterRecord): boolean {
  return allLives(record).every((life) => life.from - LIFE_SLACK_MS >= end || life.end + LIFE_SLACK_MS <= start);
}

/** The part of a billing month that falls in one of a cluster's days. */
export function billedIn(
  month: BillMonth,
  cluster: KnownCluster,
  date: string,
): { spans: CostSpan[]; cents: bigint; outsideLife: bigint } {
  const { start, end } = (month.isByDate ? Calendar.of('UTC') : cluster.calendar).day(date);
  const spans = billKeysIn([month], cluster).flatMap(
    (key) => month.clusters.get(key)?.filter(([from, to]) => from < end && to > start) ?? [],
  );
  const parts = spans.map((span) => centsBefore(span, end, cluster.record) - centsBefore(span, start, cluster.record));
  const outside = parts.filter(
    (_, index) => !month.isByDate && isOutsideLife(spans[index] as CostSpan, cluster.record),
  );
  return { spans, cents: BigInt(total(parts)), outsideLife: BigInt(total(outside)) };
}

/**
 * Returns the part of a day in which the cluster existed or may yet exist, and how far the bill must reach to cover it.
 */
function timeToBill(record: ClusterRecord, day: Day): { from: number; until: number; reach: number } {
  const lives = livesIn(record, day);
  const from = Math.max(day.start, lives[0]?.from ?? 0);
  const end = lives.at(-1)?.to ?? Number.POSITIVE_INFINITY;
  const inDay = (time: number): number => Math.max(from + 1, Math.min(day.end, time));
  return { from, until: inDay(end), reach: inDay(end - LIFE_SLACK_MS) };
}

function lacksInstances(spans: readonly CostSpan[]): boolean {
  const hoursWith = (part: number): Set<number> =>
    new Set(spans.filter(([, , , parts]) => parts & part).map(([start]) => start));
  const withInstances = hoursWith(HAS_INSTANCES);
  const bare = [...hoursWith(HAS_FEE)].filter((start) => !withInstances.has(start));
  // The fee and the instances can begin and end a few seconds apart, on either side of an hour.
  return bare.length > (withInstances.size > 0 ? 2 : 0);
}

/** EMR charges a fee for every hour of a cluster, so hours with none were billed under another id, or not exported. */
function lacksFee(spans: readonly CostSpan[], record: ClusterRecord, day: Day): boolean {
  let [covered, unbilled] = [day.start, 0];
  for (const [start, end] of spans.filter(([, , , parts]) => parts & HAS_FEE).sort(([a], [b]) => a - b)) {
    unbilled += livedBetween(record, covered, start);
    covered = Math.max(covered, end);
  }
  return unbilled + livedBetween(record, covered, day.end) > LONGEST_UNBILLED_MS;
}

function lackOf(spans: readonly CostSpan[], record: ClusterRecord, day: Day): BilledDay['lacks'] {
  if (lacksInstances(spans)) return 'instances';
  return lacksFee(spans, record, day) ? 'fee' : undefined;
}

/** Returns undefined if the day is not priced by a bill. */
export async function billedDay(
  bills: Bills,
  { price, currency }: Pick<Terms, 'price' | 'currency'>,
  cluster: KnownCluster | undefined,
  date: string,
): Promise<BilledDay | undefined> {
  const bill = price?.bill;
  if (bill === undefined || !cluster) return undefined;
  const day = cluster.calendar.day(date);
  const { from, until, reach } = timeToBill(cluster.record, day);
  const monthsOf = (...times: number[]): Promise<(BillMonth | undefined)[]> => {
    const names = new Set(isPlainCsv(bill) ? [date.slice(0, 7)] : times.map(utcMonth));
    return Promise.all([...names].map((name) => bills.month(bill, name)));
  };
  const touched = (await monthsOf(day.start, day.end - 1)).filter((month) => month !== undefined);
  const needed = await monthsOf(from, until - 1);
  const foreign = touched.find((month) => month.currency !== currency);
  if (foreign)
    throw new UserError(`${bill} is in ${foreign.currency}, and the prices are in ${currency}. Nothing is converted.`);

  const found = touched.map((month) => billedIn(month, cluster, date));
  const spans = found.flatMap((part) => part.spans);
  const hasReached = (month: BillMonth | undefined): boolean => {
    if (!month) return false;
    if (month.isByDate) return spans.length > 0;
    return month.isInvoiced || month.reach >= Math.min(reach, Date.parse(`${nextMonth(month.month)}-01`));
  };
  return {
    cents: spans.length > 0 ? sum(found.map(({ cents }) => cents)) : undefined,
    outsideLife: sum(found.map(({ outsideLife }) => outsideLife)),
    keys: billKeysIn(touched, cluster),
    isUnread: spans.length === 0 && needed.every((month) => !month),
    lacksMonth: needed.includes(undefined),
    isReached: needed.every(hasReached),
    isInvoiced: [...needed, ...touched.filter((_, index) => found[index]?.spans.length)].every(
      (month) => month?.isInvoiced,
    ),
    lacks: isPlainCsv(bill) ? undefined : lackOf(spans, cluster.record, day),
  };
}

/** Whether a stored cost must be kept, because an extract that it came from is gone and repricing would lose money. */
export function keepsStoredCost(billed: BilledDay | undefined, cost: StoredCost | undefined): boolean {
  if (!billed || !cost) return false;
  const state = cost[0]?.bill_state;
  return billed.isUnread || (billed.lacksMonth && (state === 'final' || state === 'provisional'));
}

export interface BillCharge {
  cents: bigint;
  /** The part of `cents` that falls outside the cluster's known life. */
  outsideLife: bigint;
  state: BillState;
}

/** Returns what the day is charged, or undefined while that is unknown. A day that is not in the bill is not free. */
export function chargeOf(billed: BilledDay | undefined, livedSeconds: number, apps: number): BillCharge | undefined {
  if (!billed) return undefined;
  const { isReached, isInvoiced } = billed;
  const cents = billed.cents ?? (isReached && apps === 0 && livedSeconds <= UNBILLED_SECONDS ? 0n : undefined);
  if (cents === undefined) return undefined;
  const whole = isInvoiced ? 'final' : 'provisional';
  const charged = greatest(cents, 0n);
  return {
    cents: charged,
    outsideLife: least(charged, greatest(billed.outsideLife, 0n)),
    state: isReached && !billed.lacks ? whole : 'partial',
  };
}
