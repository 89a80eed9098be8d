import { entryOf } from '../../base/collections.js';
import { readAhead } from '../../base/read-ahead.js';
import type { Gap } from '../../clusters/gaps.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import type { Store } from '../../store/store.js';
import { costTable } from '../../tables/cost.js';
import { prefetched } from '../../tables/prefetch.js';
import type { TableFiles } from '../../tables/reader.js';
import { type LateFailure, lateFailures, unreadAppsGap } from '../late-failures.js';
import { isPricedOnce } from '../same-charges.js';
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
): Promise<{ charges: MonthCharge[]; gaps: Gap[] }> {
  const tally = new ChargeTally();
  const priced: SurveyedDay[] = [];
  const withAppCosts = new Set<SurveyedDay>();
  for await (const [day, cost] of readCosts(store, days)) {
    await onDay(day, cost);
    if (!cost) continue;
    tally.addDay(day.cluster, day.date, cost);
    if (findsLateFailures) priced.push(day);
    // Release 0.1.0 named no price list, and wrote no `app_cost`.
    if (cost[0]?.price_list) withAppCosts.add(day);
  }
  const gaps: Gap[] = [];
  const onUnread = (day: SurveyedDay): void => {
    if (withAppCosts.has(day)) gaps.push(unreadAppsGap(day));
  };
  const byDay = new Map<string, LateFailure[]>();
  for await (const failure of lateFailures(store, priced, onUnread)) {
    entryOf(byDay, `${failure.cluster}/${failure.date}`, () => []).push(failure);
  }
  const failedOn = priced.filter(({ cluster, date }) => byDay.has(`${cluster}/${date}`));
  for await (const [day, isSound] of readAhead(failedOn, FILES_AT_ONCE, (each) => isPricedOnce(store, each))) {
    if (!isSound) onUnread(day);
    else for (const failure of byDay.get(`${day.cluster}/${day.date}`) ?? []) tally.addLateFailure(failure);
  }
  return { charges: tally.charges(), gaps };
}
