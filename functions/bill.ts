import { followBills } from '../lib/actions/bill.js';
import { monthsToRefresh, refreshMonth } from '../lib/actions/refresh-month.js';
import { daysOfMonth } from '../lib/base/month.js';
import type { Invocation } from './invocation.js';
import type { RequestFields } from './request.js';

/** Time that is reserved for finishing the current delivery or date. The next run continues from there. */
const SPARE_MS = 180_000;

/** With no fields, this is the hourly check. `force` or `month` reprices the days even if the bill has not changed. */
export async function billAction(
  { month, force }: RequestFields,
  { store, log, now, remainingMs }: Invocation,
): Promise<{ keys: string[] } & Record<string, unknown>> {
  const task = { store, now, outOfTime: () => remainingMs() < SPARE_MS };
  const request = month === undefined ? { isInPassing: !force } : daysOfMonth(month);
  const { deliveries, priced, warnings, error } = await followBills(task, request);
  for (const delivery of deliveries) log.info('Read a delivery of the bill', { ...delivery });
  if (priced > 0) log.info('Priced days by the bill', { days: priced });
  for (const cause of warnings) log.warn('The bill was not read', { cause });
  // A changed cost refreshes its month by itself, but a delivery can also change the reconciliation alone.
  const months = await monthsToRefresh(
    store,
    priced > 0 ? [] : deliveries.map(({ month }) => ({ date: `${month}-01` })),
  );
  const keys: string[] = [];
  for (const month of months) if (!task.outOfTime()) keys.push(...(await refreshMonth(store, month, now)));
  if (error) throw error;
  return { keys, deliveries, priced, warnings };
}
