import { readAhead } from '../../base/read-ahead.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import type { Store } from '../../store/store.js';
import { costTable } from '../../tables/cost.js';
import { prefetched } from '../../tables/prefetch.js';
import type { TableFiles } from '../../tables/reader.js';
import { lateFailures } from '../late-failures.js';
import { readCost, type StoredCost } from '../stored-cost.js';
import { ChargeTally } from './charges.js';
import type { MonthCharge } from './statement.js';

const FILES_AT_ONCE = 4;

/** Each day in order, with its cost if it has one. */
export async function* readCosts(
  store: Store,
  days: readonly SurveyedDay[],
): AsyncGenerator<[SurveyedDay, StoredCost | undefined]> {
  const fetch = async (day: SurveyedDay): Promise<TableFiles | undefined> =>
    day.summary.source === 'import' ? undefined : prefetched(store, day, [costTable]);
  for await (const [day, fetched] of readAhead(days, FILES_AT_ONCE, fetch))
    yield [day, fetched && (await readCost(fetched, day))];
}

/** What some days cost. `onDay` sees each day in order, with its cost if it has one. */
export async function readMonthCharges(
  store: Store,
  days: readonly SurveyedDay[],
  onDay: (day: SurveyedDay, cost: StoredCost | undefined) => Promise<void>,
  findsLateFailures: boolean,
): Promise<MonthCharge[]> {
  const tally = new ChargeTally();
  const priced: SurveyedDay[] = [];
  for await (const [day, cost] of readCosts(store, days)) {
    await onDay(day, cost);
    if (!cost) continue;
    tally.addDay(day.cluster, day.date, cost);
    if (findsLateFailures) priced.push(day);
  }
  for await (const failure of lateFailures(store, priced)) tally.addLateFailure(failure);
  return tally.charges();
}
