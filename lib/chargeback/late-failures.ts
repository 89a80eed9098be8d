import { entryOf, least } from '../base/collections.js';
import { readAhead } from '../base/read-ahead.js';
import { dayGap, type Gap, runAgainAdvice } from '../clusters/gaps.js';
import type { SurveyedDay } from '../clusters/survey.js';
import type { Store } from '../store/store.js';
import { appCostTable } from '../tables/app-cost.js';
import { fieldsOf, type Line } from '../tables/line.js';
import { joinBatches, makeBatches } from '../tables/reader.js';

const FILES_AT_ONCE = 4;
const APP_COST = fieldsOf(appCostTable);

/** One day of an app that also ran on another: a row of `app_cost`. */
export interface SpanningApp {
  id: string;
  cluster: string;
  date: string;
  team: string;
  user: string;
  queue: string;
  job: string;
  currency: string;
  cost: bigint;
  sharedIdleCost: bigint;
  outcome: string;
}

/** An earlier day's cost of an app that went on to fail or be killed, without its share of the idle cost. */
export interface LateFailure extends Omit<SpanningApp, 'sharedIdleCost'> {
  outcome: 'failed' | 'killed';
}

/** A day's `cost` knows only the failures up to its close. This finds the rest, in days that it is given in order. */
export class LateFailureFinder {
  /** By cluster and id. */
  private readonly running = new Map<string, Map<string, SpanningApp[]>>();

  add(cluster: string, apps: readonly SpanningApp[]): LateFailure[] {
    const running = entryOf(this.running, cluster, () => new Map());
    const failures: LateFailure[] = [];
    for (const app of apps) {
      const { id, outcome } = app;
      const earlier = running.get(id);
      if (outcome === 'running') {
        if (earlier) earlier.push(app);
        else running.set(id, [app]);
      } else if (earlier) {
        running.delete(id);
        if (outcome !== 'failed' && outcome !== 'killed') continue;
        for (const day of earlier) failures.push({ ...day, outcome, cost: day.cost - day.sharedIdleCost });
      }
    }
    return failures;
  }
}

/** The late failures within some days that are in order. `onUnread` hears of each day whose apps are not to be had. */
export async function* lateFailures(
  store: Store,
  days: readonly SurveyedDay[],
  onUnread?: (day: SurveyedDay) => void,
): AsyncGenerator<LateFailure> {
  const dayCounts = new Map<string, number>();
  for (const { cluster } of days) dayCounts.set(cluster, (dayCounts.get(cluster) ?? 0) + 1);
  const wanted = days.filter(({ cluster, summary }) => summary.apps && dayCounts.get(cluster) !== 1);
  const finder = new LateFailureFinder();
  for await (const [day, apps] of readAhead(wanted, FILES_AT_ONCE, (each) => readSpanning(store, each))) {
    if (apps) yield* finder.add(day.cluster, apps);
    else onUnread?.(day);
  }
}

/** For a day that should have `app_cost`, and has none that can be used. */
export function unreadAppsGap({ cluster, date }: SurveyedDay): Gap {
  const advice = runAgainAdvice('price', cluster);
  const detail = `its app_cost is missing, cut short or of other prices, so the failed and killed parts of the cost may be too low; ${advice}`;
  return dayGap(cluster, date, 'unfinished', detail);
}

/** Moves a late failure's cost into the failed or killed part of the charge that it belongs to. */
export function addLateFailure(
  charge: Record<'cost' | 'failedCost' | 'killedCost' | 'sharedIdleCost', bigint>,
  failure: LateFailure,
): void {
  // Apps and the parts of a row are rounded apart, so together they can pass the row by a cent.
  const rest = charge.cost - charge.failedCost - charge.killedCost - charge.sharedIdleCost;
  charge[`${failure.outcome}Cost`] += least(failure.cost, rest);
}

/** The apps that span days, which stand at the top of the file. Undefined if the file is missing or ends among them. */
export async function readSpanning(store: Store, day: SurveyedDay): Promise<SpanningApp[] | undefined> {
  const makeRow = (line: Line): SpanningApp => ({
    id: line.uniqueText(APP_COST.application_id),
    cluster: day.cluster,
    date: day.date,
    team: line.text(APP_COST.team),
    user: line.text(APP_COST.user),
    queue: line.text(APP_COST.queue),
    job: line.text(APP_COST.job),
    currency: line.currency(),
    cost: line.value(APP_COST.cost),
    sharedIdleCost: line.value(APP_COST.shared_idle_cost),
    outcome: line.text(APP_COST.outcome),
  });
  let hasOthers = false;
  const until = (line: Line): boolean => {
    hasOthers = !line.value(APP_COST.spans_days);
    return hasOthers;
  };
  const apps = await joinBatches(makeBatches(store, appCostTable, day, makeRow, { until }));
  return hasOthers || (apps?.length ?? 0) >= (day.summary.apps ?? 0) ? apps : undefined;
}
