import { sum } from '../../base/money.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import type { PriceList, PriceLists } from '../price-lists.js';
import { isCostOf, type StoredCost } from '../stored-cost.js';
import { pricedCluster, termsOf } from '../terms.js';
import { type BillCharge, type BilledDay, billedDay, chargeOf, keepsStoredCost } from './billed-day.js';

/** How a stored day's cost compares with the bill that prices it. */
export interface DayBilling {
  list: PriceList;
  bill: string;
  currency: string;
  billed: BilledDay;
  /** What the bill would charge it now, if it can tell. */
  charge: BillCharge | undefined;
  /** Its stored cost is not what the bill gives. */
  isStale: boolean;
}

/**
 * Uses the price list that priced the day or, if it has no cost, its cluster's. Returns undefined if that names no
 * bill.
 */
export async function billingOf(
  lists: PriceLists,
  { date, summary }: SurveyedDay,
  cluster: ChosenCluster,
  cost: StoredCost | undefined,
): Promise<DayBilling | undefined> {
  const [row] = cost ?? [];
  if (summary.source === 'import' || row?.bill_state === '') return undefined;
  const list = (row && (await lists.named(row.price_list))) ?? (await lists.current(cluster.name));
  const terms = termsOf(list?.settings, pricedCluster(cluster, date), date);
  const bill = terms.price?.bill;
  const billed = await billedDay(lists.bills, terms, cluster.known, date);
  if (!list || bill === undefined || !billed) return undefined;
  const isKept = billed.isUnread || keepsStoredCost(billed, cost);
  const charge = isKept
    ? undefined
    : chargeOf(billed, summary.lived_seconds ?? Number.POSITIVE_INFINITY, summary.apps ?? 0);
  const cents = cost && sum(cost.map((each) => each.cost));
  // A run that priced the open day can overwrite the cost from a run that closed it.
  const isOtherUsage = cost !== undefined && !isCostOf(cost, summary.apps, summary.used_MB_seconds);
  const isStale = !isKept && (isOtherUsage || charge?.cents !== cents || charge?.state !== row?.bill_state);
  return { list, bill, currency: terms.currency, billed, charge, isStale };
}
