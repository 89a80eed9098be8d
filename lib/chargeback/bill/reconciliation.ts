import { datesBetween } from '../../base/calendar.js';
import { compare, entryOf, least, total } from '../../base/collections.js';
import { sum } from '../../base/money.js';
import { daysOfMonth, nextMonth, previousMonth } from '../../base/month.js';
import type { KnownCluster } from '../../clusters/record.js';
import { IDLE, isPlainCsv, UNMEASURED } from '../../settings/chargeback.js';
import { type CostSpan, NO_CLUSTER } from '../../sources/bill/extract.js';
import type { StoredCost } from '../stored-cost.js';
import { billedIn, billKeysIn } from './billed-day.js';
import type { Bills } from './bills.js';

/** How the bill's own month becomes the statement's, which is made of each cluster's local days. */
export const SOURCES = ['billing_month', 'moved_out', 'moved_in'] as const;
/** Where the cost went. The last four are nearly always zero. */
export const USES = [
  'teams',
  'idle',
  'unmeasured',
  'unmatched',
  'unreported',
  'credits',
  'other_prices',
  'difference',
] as const;
export type ReconciliationPart = (typeof SOURCES)[number] | (typeof USES)[number];

export interface ClusterAmount {
  cluster: string;
  cost: bigint;
}

/** A month of one bill, reconciled with the stored costs. The sources and the uses have the same sum. */
export interface Reconciliation {
  bill: string;
  currency: string;
  /** The state of the billing month that has the statement's name. */
  state: 'unread' | 'provisional' | 'invoiced';
  parts: { part: ReconciliationPart; cost: bigint }[];
  /** The clusters behind the parts `unmatched` and `unreported`, largest first. */
  unmatched: ClusterAmount[];
  unreported: ClusterAmount[];
  /** Cost under EMR's product code that belongs to no cluster, and so to no part. */
  leftOut: { cost: bigint };
  /** Clusters that are each charged the same rows of the bill. */
  doubled: string[][];
}

/** A stored day's cost, with the bill that is its price if it has one. */
export interface StoredDayCost {
  bill: string | undefined;
  parts: Map<ReconciliationPart, bigint>;
}

function addTo<Key>(sums: Map<Key, bigint>, key: Key, cents: bigint): void {
  sums.set(key, (sums.get(key) ?? 0n) + cents);
}

export function storedDayCost(bill: string | undefined, cost: StoredCost = []): StoredDayCost {
  const parts = new Map<ReconciliationPart, bigint>();
  for (const row of cost) {
    const reserved = row.team === IDLE ? 'idle' : 'unmeasured';
    addTo(parts, row.team === IDLE || row.team === UNMEASURED ? reserved : 'teams', row.cost);
  }
  return { bill, parts };
}

export interface MonthInStore {
  month: string;
  /** The clusters that are not excluded, and existed in the month or on a day next to it. */
  clusters: readonly KnownCluster[];
  /** By `CLUSTER/DATE`. */
  days: ReadonlyMap<string, StoredDayCost>;
  /** False if only some clusters were chosen, so that the rest of the bill is ignored. */
  isWhole: boolean;
}

function centsOf(spans: readonly CostSpan[] = []): bigint {
  return BigInt(total(spans.map(([, , cents]) => cents)));
}

function largestFirst(amounts: ReadonlyMap<string, bigint>): ClusterAmount[] {
  return [...amounts]
    .flatMap(([cluster, cost]) => (cost === 0n ? [] : { cluster, cost }))
    .sort((a, b) => compare(b.cost, a.cost) || compare(a.cluster, b.cluster));
}

/** `currencies` has each bill that prices a day of the month. */
export async function reconcileAll(
  bills: Bills,
  currencies: ReadonlyMap<string, string>,
  inStore: MonthInStore,
): Promise<Reconciliation[]> {
  // Two exports of one account have the same rows, as when the prices move from a legacy report to CUR 2.0.
  const inExports = new Set<string>();
  const all: Reconciliation[] = [];
  for (const [bill, currency] of [...currencies].sort())
    all.push(await reconcile(bills, bill, currency, inStore, isPlainCsv(bill) ? new Set() : inExports));
  return all;
}

/** `shown` gathers the cost that no team is charged, so that a later bill with the same rows does not show it again. */
async function reconcile(
  bills: Bills,
  bill: string,
  currency: string,
  { month, clusters, days, isWhole }: MonthInStore,
  shown: Set<string>,
): Promise<Reconciliation> {
  const months = await Promise.all(
    [month, previousMonth(month), nextMonth(month)].map((name) => bills.month(bill, name)),
  );
  const [own] = months;
  const parts = new Map<ReconciliationPart, bigint>([...SOURCES, ...USES].map((part) => [part, 0n]));
  const add = (part: ReconciliationPart, cents: bigint): void => addTo(parts, part, cents);
  const { from, to } = daysOfMonth(month);
  const dates = datesBetween(from, to);
  const namesByKey = new Map<string, string[]>();
  const unreported = new Map<string, bigint>();
  const unmatched = new Map<string, bigint>();
  const leaveUncharged = (amounts: Map<string, bigint>, name: string, id: string, cents: bigint): void => {
    if (shown.has(id)) add('other_prices', cents);
    else addTo(amounts, name, cents);
    if (cents !== 0n && id !== NO_CLUSTER) shown.add(id);
  };

  for (const cluster of clusters) {
    const { name } = cluster;
    const keys = billKeysIn(months, cluster);
    for (const key of keys) entryOf(namesByKey, key, () => []).push(name);
    // Rows that two clusters claim are in the bill once, so the second's cost is left over as a difference.
    const hasRows = keys.length > 0 && keys.every((key) => namesByKey.get(key)?.length === 1);
    const billed = hasRows ? sum(billKeysIn([own], cluster).map((key) => centsOf(own?.clusters.get(key)))) : 0n;
    add('billing_month', billed);
    add('moved_out', -billed);
    for (const date of dates) {
      const [ofOwn = 0n, ...ofOthers] = months.map((each) =>
        each && hasRows ? billedIn(each, cluster, date).cents : 0n,
      );
      add('moved_out', ofOwn);
      add('moved_in', sum(ofOthers));
      const cents = ofOwn + sum(ofOthers);
      const day = days.get(`${name}/${date}`);
      if (!day) leaveUncharged(unreported, name, `${name}/${date}`, cents);
      else if (day.bill !== bill) add('other_prices', cents);
      else {
        for (const [part, cost] of day.parts) add(part, cost);
        const credit = least(cents, 0n);
        add('credits', credit);
        add('difference', cents - credit - sum([...day.parts.values()]));
      }
    }
  }
  for (const [key, spans] of own && isWhole ? own.clusters : []) {
    if (namesByKey.has(key)) continue;
    add('billing_month', centsOf(spans));
    leaveUncharged(unmatched, key, key, centsOf(spans));
  }
  add('unmatched', sum([...unmatched.values()]));
  add('unreported', sum([...unreported.values()]));
  const stateOfOwn = own?.isInvoiced ? 'invoiced' : 'provisional';
  return {
    bill,
    currency: own?.currency ?? currency,
    state: own ? stateOfOwn : 'unread',
    parts: [...parts].map(([part, cost]) => ({ part, cost })),
    unmatched: largestFirst(unmatched),
    unreported: largestFirst(unreported),
    leftOut: { cost: BigInt(isWhole ? (own?.leftOut ?? 0) : 0) },
    doubled: [...namesByKey.values()].filter((names) => names.length > 1),
  };
}
