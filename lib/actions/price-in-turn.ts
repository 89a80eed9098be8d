import { total } from '../base/collections.js';
import { allSettled } from '../base/read-ahead.js';
import type { SurveyedDay } from '../clusters/survey.js';
import type { StoreTask } from './task.js';

/** One day is priced while others wait for the store, as far as their apps fit in memory together. */
const DAYS_AT_ONCE = 8;
const APPS_AT_ONCE = 50_000;

/** Prices some days, which are in order. Gives the first date that there was no time to begin. */
export async function forEachDate(
  { outOfTime, progress }: StoreTask,
  days: readonly SurveyedDay[],
  price: (day: SurveyedDay) => Promise<unknown>,
): Promise<string | undefined> {
  const begun: { apps: number; done: Promise<unknown> }[] = [];
  const hasRoomFor = (apps: number): boolean =>
    begun.length < DAYS_AT_ONCE && total(begun.map((each) => each.apps)) + apps <= APPS_AT_ONCE;
  let lastDate = days[0]?.date;
  try {
    for (const day of days) {
      const apps = day.summary.apps ?? 0;
      while (begun.length > 0 && !hasRoomFor(apps)) await begun.shift()?.done;
      if (day.date !== lastDate && outOfTime?.()) return day.date;
      lastDate = day.date;
      progress?.(`Pricing ${day.date}`);
      const done = price(day);
      // A failure is thrown when its turn comes.
      done.catch(() => {});
      begun.push({ apps, done });
    }
    return undefined;
  } finally {
    await allSettled(begun.map(({ done }) => done));
  }
}
