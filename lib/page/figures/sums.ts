import { UNPRICED, type UsageRow } from '../../analysis/usage.js';
import { compare } from '../../base/collections.js';
import { GPU } from '../../base/resources.js';
import { UNMEASURED } from '../../settings/chargeback.js';

export type Resource = 'memory' | 'vcores' | 'gpus';

/** Cents by currency. Amounts in different currencies are never added. */
export type Money = Record<string, number>;

/** What some rows add up to. Use is in resource-seconds. */
export interface Sums extends Record<Resource, number> {
  cost: Money;
  /** The cost of the apps that failed or were killed, without their share of idle capacity. */
  wasted: Money;
  runs: number;
  failedRuns: number;
  /** The cost is a lower bound, as when some of the use has no price. */
  lacksCost: boolean;
  /** The use is a lower bound, as when some of the cost is for use that was not measured. */
  lacksUse: boolean;
  /** Some of the use comes from days that do not count runs, and may not count GPUs. */
  lacksRuns: boolean;
}

export interface Named extends Sums {
  name: string;
}

export function noSums(): Sums {
  return {
    cost: {},
    wasted: {},
    memory: 0,
    vcores: 0,
    gpus: 0,
    runs: 0,
    failedRuns: 0,
    lacksCost: false,
    lacksUse: false,
    lacksRuns: false,
  };
}

export function addMoney(money: Money, currency: string, cents: number): void {
  money[currency] = (money[currency] ?? 0) + cents;
}

function addAll(money: Money, more: Money): void {
  for (const currency in more) addMoney(money, currency, more[currency] as number);
}

export function sumMoney(parts: readonly Money[]): Money {
  const money: Money = {};
  for (const part of parts) addAll(money, part);
  return money;
}

export function addRow(sums: Sums, row: UsageRow, currency: string): void {
  if (currency === UNPRICED) sums.lacksCost = true;
  else addMoney(sums.cost, currency, row.cost);
  if (Number.isNaN(row.runs)) sums.lacksRuns = true;
  else sums.runs += row.runs;
  if (!row.isWork && row.team === UNMEASURED) sums.lacksUse = true;
  sums.failedRuns += row.failedRuns;
  sums.memory += row.memorySeconds;
  sums.vcores += row.vcoreSeconds;
  sums.gpus += row.otherSeconds?.[GPU] ?? 0;
}

export type Lacks = Pick<Sums, 'lacksUse' | 'lacksCost'>;

/** Marks sums as lower bounds for what their days lack. */
export function lacking<Part extends Sums>(part: Part, { lacksUse, lacksCost }: Lacks): Part {
  return { ...part, lacksUse: part.lacksUse || lacksUse, lacksCost: part.lacksCost || lacksCost };
}

export function sumOf(parts: Iterable<Sums>): Sums {
  const sums = noSums();
  for (const part of parts) {
    addAll(sums.cost, part.cost);
    addAll(sums.wasted, part.wasted);
    sums.memory += part.memory;
    sums.vcores += part.vcores;
    sums.gpus += part.gpus;
    sums.runs += part.runs;
    sums.failedRuns += part.failedRuns;
    sums.lacksCost ||= part.lacksCost;
    sums.lacksUse ||= part.lacksUse;
    sums.lacksRuns ||= part.lacksRuns;
  }
  return sums;
}

type Ranked = Pick<Named, 'name' | 'cost' | 'memory'>;

/** Dearest first, by each currency in turn, and then by memory. */
export function largestFirst(currencies: readonly string[]): (a: Ranked, b: Ranked) => number {
  return (a, b) => {
    const currency = currencies.find((each) => (a.cost[each] ?? 0) !== (b.cost[each] ?? 0));
    if (currency) return (b.cost[currency] ?? 0) - (a.cost[currency] ?? 0);
    return b.memory - a.memory || compare(a.name, b.name);
  };
}
