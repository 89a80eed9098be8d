import { type Period, periodBefore } from '../analysis/periods.js';
import { UNPRICED } from '../analysis/usage.js';
import { addDays, datesBetween } from '../base/calendar.js';
import { total } from '../base/collections.js';
import { readAhead } from '../base/read-ahead.js';
import { readBudgetStatuses } from '../chargeback/budget/read-statuses.js';
import { LateFailureFinder, readSpanning, unreadAppsGap } from '../chargeback/late-failures.js';
import { exclusionNote, groupsOf } from '../clusters/survey.js';
import { FACTOR, MINIMUM_PERCENT } from '../ledger/scheduler-snapshot.js';
import { Breakdown } from '../page/figures/breakdown.js';
import { Capacity } from '../page/figures/capacity.js';
import { Failures } from '../page/figures/failures.js';
import type { Gathered } from '../page/figures/figures.js';
import { AppCompleter } from '../page/figures/largest-apps.js';
import { comparedPeriod, type Movers, MoverTally } from '../page/figures/movers.js';
import { QueueFiguresTally } from '../page/figures/queues.js';
import type { ClusterDay } from '../page/figures/statuses.js';
import { queuesTable } from '../tables/queues.js';
import { readRows } from '../tables/reader.js';
import { userLimitsTable } from '../tables/user-limits.js';
import type { ReadableDay, ReadableSurvey } from './answers/open-days.js';
import { surveyPeriods } from './answers/period.js';
import { UsageReader } from './answers/usage-reader.js';
import { SavingsSearch } from './savings.js';
import type { StoreTask } from './task.js';

const DAYS_AT_ONCE = 8;
const LONGEST_MONTH = 31;
/** Savings concern how things run now, so a range longer than a month takes them from its last weeks. */
const RECENT_DAYS = 28;

export interface PageScope extends Period {
  cluster: string | undefined;
}

/** Reads a survey's days once, through the reader that every answer uses. No table of apps is read in full. */
export async function gather(task: StoreTask, survey: ReadableSurvey, scope: PageScope): Promise<Gathered> {
  const { from, to, cluster } = scope;
  const dates = datesBetween(from, to);
  const indexes = new Map(dates.map((date, index) => [date, index]));
  const reader = await UsageReader.open(task, survey);
  const recent = { from: dates.length > LONGEST_MONTH ? addDays(to, 1 - RECENT_DAYS) : from, to };
  const savings = new SavingsSearch(task, reader, recent);
  const compared = comparedPeriod({ from, to });
  const movers = new MoverTally(compared, reader.absences());
  const breakdown = new Breakdown(dates.length);
  const failures = new Failures(breakdown);
  const capacity = new Capacity(dates.length);
  const days: ClusterDay[] = [];
  const priced: ReadableDay[] = [];
  const withJobs = new Set<ReadableDay>();
  for await (const day of reader.days({ detail: 'causes', itemized: true })) {
    const stored = survey.days[days.length] as ReadableDay;
    const { summary } = stored;
    const index = indexes.get(day.date) as number;
    breakdown.add(day, index);
    capacity.add(day, summary, index);
    for (const tally of [savings, movers, failures]) tally.add(day);
    const { cluster: name, group, date, currency, lacks } = day;
    const hasTeams = !lacks.includes('team');
    const hasAllUse = total(day.rows.map((row) => row.memorySeconds)) >= (summary.used_MB_seconds ?? 0);
    days.push({ cluster: name, group, date, summary, isPriced: currency !== UNPRICED, hasTeams, hasAllUse });
    if (currency !== UNPRICED && summary.apps) priced.push(stored);
    if (!lacks.includes('app')) withJobs.add(stored);
    // The loop holds on to a day while the next is parsed, so its rows would outlive the young heap.
    Object.assign(day, { rows: [], charges: [] });
  }
  const completer = new AppCompleter(breakdown.listedApps());
  const finder = new LateFailureFinder();
  const readApps = (day: ReadableDay): ReturnType<typeof readSpanning> => readSpanning(day.scratch ?? task.store, day);
  for await (const [day, apps] of readAhead(priced, DAYS_AT_ONCE, readApps)) {
    if (!apps && withJobs.has(day)) reader.note(unreadAppsGap(day));
    if (!apps) continue;
    if (withJobs.has(day)) completer.add(apps, indexes.get(day.date) as number);
    if (!day.scratch) for (const failure of finder.add(day.cluster, apps)) failures.addLate(failure);
  }
  failures.finish();
  const teams = breakdown.teams();
  const { period, wholeDays, findings } = await savings.finish();
  return {
    ...{ dates, cluster, days, teams },
    groupOf: groupsOf(survey),
    gaps: reader.allGaps(),
    warnings: [...(survey.warnings ?? []), ...exclusionNote(survey.excluded)],
    movers: periodBefore(compared).from >= from ? movers.result() : await readMovers(task, survey, scope),
    savings: { period, wholeDays, findings },
    budgets: await readBudgetStatuses(task.store, to.slice(0, 7), task.now(), task.chargeback),
    ofClusters: { capacity, ...(await readQueues(task, reader)).result() },
  };
}

/** A range of under two weeks is compared with days before it. */
async function readMovers(task: StoreTask, survey: ReadableSurvey, scope: PageScope): Promise<Movers> {
  const now = comparedPeriod(scope);
  const lead = { from: periodBefore(now).from, to: addDays(scope.from, -1) };
  const earlier = await surveyPeriods(task, [lead], scope.cluster);
  const reader = await UsageReader.open(task, {
    ...survey,
    days: [...earlier.days, ...survey.days],
    gaps: [...earlier.gaps, ...survey.gaps],
    clusters: new Map([...earlier.clusters, ...survey.clusters]),
  });
  const movers = new MoverTally(now, reader.absences());
  for await (const day of reader.days({ detail: 'jobs' })) movers.add(day);
  return movers.result();
}

async function readQueues({ store }: StoreTask, reader: UsageReader): Promise<QueueFiguresTally> {
  const tally = new QueueFiguresTally();
  const measured = reader.survey.days.filter(({ summary }) => summary.source !== 'import');
  const loading = readAhead(measured, DAYS_AT_ONCE, (day) =>
    Promise.all([
      readRows(day.scratch ?? store, queuesTable, day),
      // Most users are never at a limit, and their rows name none.
      readRows(day.scratch ?? store, userLimitsTable, day, { containing: [FACTOR, MINIMUM_PERCENT] }),
    ]),
  );
  for await (const [{ cluster, date, summary }, [queues = [], limits = []]] of loading) {
    const { group } = reader.clusterNamed(cluster);
    tally.add({ cluster, date, group, isPartial: summary.status === 'partial' }, queues, limits);
  }
  return tally;
}
