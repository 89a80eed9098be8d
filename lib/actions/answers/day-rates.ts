import type { Rates } from '../../analysis/rates.js';
import type { CapacityHour } from '../../analysis/usage.js';
import { entryOf } from '../../base/collections.js';
import { decimalsOf, sum } from '../../base/money.js';
import { daysInMonth } from '../../base/month.js';
import { type Amounts, addAmounts, MEMORY, VCORES } from '../../base/resources.js';
import type { PriceLists } from '../../chargeback/price-lists.js';
import { pricedCluster, termsOf } from '../../chargeback/terms.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import { MEMORY_GB } from '../../settings/chargeback.js';
import { costTable } from '../../tables/cost.js';
import { readCapacityRows } from '../../tables/read-capacity.js';
import { readRows } from '../../tables/reader.js';
import type { DayFiles } from './day-rows.js';

/** The day's hours in order. A resource whose capacity or use is not known is left out of that side. */
export async function readHours({ store, day }: DayFiles): Promise<CapacityHour[]> {
  const hours = new Map<string, CapacityHour>();
  for (const row of (await readCapacityRows(store, day, day.summary.time_zone)) ?? []) {
    const start = row.hour_start;
    const { offered, used, sampled, reallyUsed } = entryOf(hours, start, () => ({
      start,
      offered: {},
      used: {},
      sampled: {},
      reallyUsed: {},
    }));
    if (row.capacity_seconds !== undefined) offered[row.resource] = row.capacity_seconds;
    // Vcores that only count containers say nothing of how full the cluster was.
    if (row.resource === VCORES && day.summary.vcores_count_containers) continue;
    if (row.used_seconds !== undefined) used[row.resource] = row.used_seconds;
    if (row.sampled_seconds === undefined || row.really_used_seconds === undefined) continue;
    sampled[row.resource] = row.sampled_seconds;
    reallyUsed[row.resource] = row.really_used_seconds;
  }
  return [...hours.values()];
}

export async function readStartUpCost({ store, day }: DayFiles): Promise<number> {
  const rows = day.summary.starting_seconds
    ? await readRows(store, costTable, day, { columns: ['start_up_cost'] })
    : [];
  return Number(sum((rows ?? []).map((row) => row.start_up_cost ?? 0n)));
}

/** The rates behind a priced day. Undefined for hourly rates whose price list is no longer kept. */
export async function readRates(
  files: DayFiles,
  { lists, cluster, hours, cost }: { lists: PriceLists; cluster: ChosenCluster; hours: CapacityHour[]; cost: number },
): Promise<Rates | undefined> {
  const { date } = files.day;
  // All rows of a day agree on how it was priced.
  const columns = ['basis', 'price_list', 'cluster_group', 'currency'] as const;
  const [row] = (await readRows(files.store, costTable, files.day, { columns, until: (_, rows) => rows > 0 })) ?? [];
  if (!row) return undefined;
  const list = await lists.named(row.price_list);
  const { price } = termsOf(
    list?.settings,
    { ...pricedCluster(cluster, date), group: row.cluster_group || cluster.group },
    date,
  );
  const capacity: Amounts = {};
  for (const { offered } of hours) addAmounts(capacity, offered);

  if (row.basis === 'hourly_rates') {
    if (!price?.perHour) return undefined;
    const perSecond = Object.entries(price.perHour).map(([name, rate]) => {
      const cents = (Number(rate) * 10 ** decimalsOf(row.currency)) / 3600;
      return name === MEMORY_GB ? [MEMORY, cents / 1024] : [name, cents];
    });
    return { perSecond: Object.fromEntries(perSecond), charges: 'every resource', capacity };
  }
  const perSecond = Object.entries(capacity)
    .filter(([name, seconds]) => seconds > 0 && (name !== VCORES || row.basis !== 'largest_share_without_vcores'))
    .map(([name, seconds]) => [name, cost / seconds]);
  const monthDays = price?.perMonth === undefined ? undefined : daysInMonth(date.slice(0, 7));
  return { perSecond: Object.fromEntries(perSecond), charges: 'dearest resource', capacity, monthDays };
}
