import { total } from '../base/collections.js';
import type { StoredDay } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { appCostTable } from '../tables/app-cost.js';
import { type CostRow, costTable } from '../tables/cost.js';
import { jobsTable } from '../tables/jobs.js';
import { readRows, type TableFiles, unlessDamaged } from '../tables/reader.js';
import { deleteTables, writeTable } from '../tables/stored-days.js';
import type { FileScope, StoredRow } from '../tables/table.js';
import type { PricedDay } from './day-pricer.js';

export type StoredCost = StoredRow<typeof costTable>[];

export type CostedUse = readonly Pick<StoredCost[number], 'apps' | 'used_MB_seconds'>[];

/** Undefined if the day has no cost. */
export function readCost(store: TableFiles, day: StoredDay): Promise<StoredCost | undefined> {
  return readRows(store, costTable, day);
}

/** The id of the list behind a day's cost, even a damaged one: empty if none can be read, undefined with no cost. */
export async function readListId(store: Store, day: StoredDay): Promise<string | undefined> {
  const reading = readRows(store, costTable, day, { columns: ['price_list'], until: (_, rows) => rows > 0 });
  const rows = await unlessDamaged(reading.then((first) => first ?? 'none'));
  return rows === 'none' ? undefined : (rows?.[0]?.price_list ?? '');
}

/** Whether a stored cost is that of this usage, and not left over from an earlier measuring of the day. */
export function isCostOf(cost: CostedUse, apps: number | undefined, memorySeconds: number | undefined): boolean {
  return (
    total(cost.map((row) => row.apps)) === (apps ?? 0) &&
    total(cost.map((row) => row.used_MB_seconds)) === (memorySeconds ?? 0)
  );
}

export function chargesTheSame(stored: StoredCost, rows: readonly CostRow[] | undefined): boolean {
  const nameOf = ({ team, user, queue, currency, cost }: CostRow | StoredCost[number]): string =>
    `${team}\n${user}\n${queue}\n${currency}\n${cost}`;
  const known = new Set(stored.map(nameOf));
  return rows?.length === stored.length && rows.every((row) => known.has(nameOf(row)));
}

/**
 * Replaces a day's priced tables, and gives their keys. `cost` is written last and deleted first, so a run that is cut
 * short leaves a day that still names the list it was last priced with.
 */
export async function writePriced(
  store: Store,
  scope: FileScope & { root?: string },
  { jobs, charges }: PricedDay,
  hadCost: boolean,
): Promise<string[]> {
  if (!charges) {
    const day = { ...scope, date: scope.day.date };
    for (const table of hadCost ? [costTable, appCostTable] : []) await deleteTables(store, day, [table]);
    return [await writeTable(store, jobsTable, jobs, scope)];
  }
  return [
    await writeTable(store, jobsTable, jobs, scope),
    await writeTable(store, appCostTable, charges.appCosts, scope),
    await writeTable(store, costTable, charges.cost, scope),
  ];
}
