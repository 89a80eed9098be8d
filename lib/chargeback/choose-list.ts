import { UserError } from '../base/errors.js';
import { tableKey } from '../store/keys.js';
import { costTable } from '../tables/cost.js';
import type { PriceList, PriceLists } from './price-lists.js';
import type { StoredCost } from './stored-cost.js';
import { readListId } from './stored-cost.js';
import { type NamedCluster, termsOf } from './terms.js';

export const NOT_COVERED = 'its cost is kept, as the prices do not cover the day';

export interface ListChoice {
  list: PriceList | undefined;
  /** The stored cost may not change, so the list is used only if it gives the same cost. */
  costStands: boolean;
  /** The wanted prices leave out a day that has a cost. */
  isUncovered: boolean;
}

/**
 * Whether a list decides a day's cost: it has a price for the day, or has no prices at all and so turns chargeback off.
 */
export function decides(list: PriceList | undefined, cluster: NamedCluster, date: string): boolean {
  return list?.settings.prices.length === 0 || termsOf(list?.settings, cluster, date).price !== undefined;
}

/**
 * Prices change only on purpose. A day gets the wanted list if it has no cost yet, or if `mayChange` is set and that
 * list covers it. Otherwise it keeps the list that priced it before, even if its cost is damaged.
 */
export async function chooseList(
  lists: PriceLists,
  wanted: PriceList | undefined,
  day: { cluster: NamedCluster; date: string; cost: StoredCost | undefined; mayChange: boolean },
): Promise<ListChoice> {
  const { cluster, date, cost, mayChange } = day;
  const fresh = { list: wanted, costStands: false, isUncovered: false };
  const isCovered = decides(wanted, cluster, date);
  if (mayChange && isCovered) return fresh;
  const stored = { date, cluster: cluster.name };
  const id = cost ? (cost[0]?.price_list ?? '') : await readListId(lists.store, stored);
  if (id === undefined) return fresh;
  const own = await lists.named(id);
  if (!cost && !own && !isCovered) {
    throw new UserError(
      `${lists.store.locate(tableKey(costTable, stored))} is damaged, and the prices do not cover its day. ` +
        `Restore it, or run "yarn-usage report --cluster ${cluster.name} --from ${date} --to ${date}" with settings that do.`,
    );
  }
  const costStands = cost !== undefined && (!mayChange || !own);
  return { list: own ?? wanted, costStands, isUncovered: mayChange && wanted !== undefined };
}
