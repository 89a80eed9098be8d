import { UserError } from '../base/errors.js';
import { billingOf } from '../chargeback/bill/day-billing.js';
import { PriceLists } from '../chargeback/price-lists.js';
import { priceStoredDay } from '../chargeback/price-stored-day.js';
import { readCost } from '../chargeback/stored-cost.js';
import type { ChosenCluster } from '../clusters/choose.js';
import type { DateSpan } from '../clusters/lives.js';
import { type SurveyedDay, surveyDays } from '../clusters/survey.js';
import type { BillWork } from './bill.js';
import { forEachDate } from './price-in-turn.js';
import type { StoreTask } from './task.js';

/**
 * Reprices the days of a range whose stored cost differs from the bill, each with the price list that priced it before.
 * Because it compares costs and keeps no state, it also finishes an interrupted run. Returns false if time ran out.
 */
export async function priceBilledDays(task: StoreTask, range: DateSpan, work: BillWork): Promise<boolean> {
  const { store } = task;
  const lists = new PriceLists(store);
  const { days, clusters } = await surveyDays(store, range, task.now());
  const priceIfStale = async (day: SurveyedDay): Promise<void> => {
    const cluster = clusters.get(day.cluster) as ChosenCluster;
    const billing = await billingOf(lists, day, cluster, await readCost(store, day));
    if (!billing?.isStale) return;
    const { kept } = await priceStoredDay({ store, lists, totals: work.totals }, day, cluster, billing.list);
    if (!kept) work.priced++;
  };
  const resumeFrom = await forEachDate(task, days, (day) =>
    priceIfStale(day).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      work.errors.push(error);
    }),
  );
  if (resumeFrom) return false;
  // Another run may have stored a newer delivery meanwhile, and we may have overwritten its costs.
  return (await lists.bills.haveChanged()) ? priceBilledDays(task, range, work) : true;
}
