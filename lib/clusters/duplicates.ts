import { addDays, Calendar, type Day } from '../base/calendar.js';
import { countWhile, entryOf, greatest } from '../base/collections.js';
import { OriginTally } from '../ledger/origins.js';
import type { Store } from '../store/store.js';
import { appsTable } from '../tables/apps.js';
import { readBatches } from '../tables/reader.js';
import { areTwoInEmr } from './other-name.js';
import type { SurveyedDay } from './survey.js';

/** Two names that hold the same apps, with the first and last day on which the second has some of the first's. */
export interface DuplicateCluster {
  names: [string, string];
  from: string;
  to: string;
}

const COLUMNS = ['application_id', 'user', 'started_time'] as const;

/** Time zones are up to 26 hours apart, so two days that overlap can have dates this far apart. */
const MOST_DAYS_APART = 2;

/** Finds one ResourceManager stored under two names, from the tables alone. Days come in order of date. */
export async function findDuplicateClusters(store: Store, days: readonly SurveyedDay[]): Promise<DuplicateCluster[]> {
  if (days.every(({ cluster }) => cluster === days[0]?.cluster)) return [];
  const found = new Map<string, DuplicateCluster>();
  const daysWithEpoch = new Map<number, SurveyedDay[]>();
  for (const day of days.filter(({ summary }) => summary.apps)) {
    const holders = (await epochsOf(store, day)).map((epoch) => entryOf(daysWithEpoch, epoch, () => []));
    const earliest = addDays(day.date, -MOST_DAYS_APART);
    for (const holder of holders)
      holder.splice(
        0,
        countWhile(holder, ({ date }) => date < earliest),
      );
    for (const other of new Set(holders.flat())) {
      if (other.cluster === day.cluster || areTwoInEmr(other.cluster, day.cluster) || !shareTime(other, day)) continue;
      const [first, second] = other.cluster < day.cluster ? [other, day] : [day, other];
      const key = `${first.cluster}/${second.cluster}`;
      if (!found.has(key) && !(await shareAnApp(store, other, day))) continue;
      const { date } = second;
      const duplicate = entryOf(
        found,
        key,
        (): DuplicateCluster => ({ names: [first.cluster, second.cluster], from: date, to: date }),
      );
      duplicate.to = greatest(duplicate.to, date);
    }
    for (const holder of holders) holder.push(day);
  }
  return [...found.values()];
}

/** The two names may keep their days in different zones. */
function shareTime(a: SurveyedDay, b: SurveyedDay): boolean {
  const [one, other] = [a, b].map(({ date, summary }) => Calendar.of(summary.time_zone).day(date)) as [Day, Day];
  return one.start < other.end && other.start < one.end;
}

async function epochsOf(store: Store, day: SurveyedDay): Promise<number[]> {
  if (day.summary.app_epochs) return day.summary.app_epochs.split(' ').map(Number);
  // Release 0.1.0 did not store the epochs. The first rows of the file are enough to find them.
  const tally = new OriginTally();
  for await (const rows of readBatches(store, appsTable, day, { columns: ['application_id'] })) {
    for (const row of rows) tally.addId(row.application_id);
    if (rows.length > 0) break;
  }
  return tally.result().appEpochs;
}

/** Ids alone would not do: two clusters can start in the same millisecond. */
async function shareAnApp(store: Store, a: SurveyedDay, b: SurveyedDay): Promise<boolean> {
  async function* appsOf(day: SurveyedDay): AsyncGenerator<string[]> {
    for await (const rows of readBatches(store, appsTable, day, { columns: COLUMNS })) {
      if (rows.length > 0) yield rows.map((row) => `${row.application_id} ${Date.parse(row.started_time)} ${row.user}`);
    }
  }
  const [smaller, larger] = (a.summary.apps ?? 0) <= (b.summary.apps ?? 0) ? [a, b] : [b, a];
  for await (const some of appsOf(smaller)) {
    const sample = new Set(some);
    for await (const apps of appsOf(larger)) if (apps.some((app) => sample.has(app))) return true;
    break;
  }
  return false;
}
