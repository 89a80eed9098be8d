import { entryOf } from '../base/collections.js';
import { readAhead } from '../base/read-ahead.js';
import type { SurveyedDay } from '../clusters/survey.js';
import type { Store } from '../store/store.js';
import { appCostTable } from '../tables/app-cost.js';
import { readBatches } from '../tables/reader.js';
import type { StoredRow } from '../tables/table.js';

const FILES_AT_ONCE = 4;

type AppDayCost = StoredRow<typeof appCostTable>;

/** An earlier day's cost of an app that went on to fail or be killed, without its share of the idle cost. */
export interface LateFailure
  extends Pick<AppDayCost, 'cluster' | 'currency' | 'team' | 'user' | 'queue' | 'cost' | 'job' | 'report_date'> {
  outcome: 'failed' | 'killed';
}

/** A day's `cost` knows only the failures up to its close. This finds the rest, within some days that are in order. */
export async function* lateFailures(store: Store, days: readonly SurveyedDay[]): AsyncGenerator<LateFailure> {
  const dayCounts = new Map<string, number>();
  for (const { cluster } of days) dayCounts.set(cluster, (dayCounts.get(cluster) ?? 0) + 1);
  const wanted = days.filter(({ cluster, summary }) => summary.apps && dayCounts.get(cluster) !== 1);
  const running = new Map<string, AppDayCost[]>();
  for await (const [, rows] of readAhead(wanted, FILES_AT_ONCE, (day) => readSpanning(store, day))) {
    for (const row of rows) {
      const { outcome } = row;
      const app = `${row.cluster}/${row.application_id}`;
      if (outcome === 'running') {
        entryOf(running, app, () => []).push(row);
        continue;
      }
      const earlier = running.get(app) ?? [];
      running.delete(app);
      if (outcome !== 'failed' && outcome !== 'killed') continue;
      for (const day of earlier) yield { ...day, outcome, cost: day.cost - day.shared_idle_cost };
    }
  }
}

/** The apps that span days stand at the top of the file. */
export async function readSpanning(store: Store, day: SurveyedDay): Promise<AppDayCost[]> {
  const spanning: AppDayCost[] = [];
  for await (const rows of readBatches(store, appCostTable, day, { while: (row) => row.spans_days })) {
    spanning.push(...rows);
  }
  return spanning;
}
