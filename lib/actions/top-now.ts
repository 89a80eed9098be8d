import { type AllocationRanking, type RunningApp, rankAllocations } from '../analysis/allocations.js';
import { type Dimension, type Filters, filterOf, UNKNOWN } from '../analysis/usage.js';
import { addDays, Calendar, datesBetween, MAX_RANGE_DAYS } from '../base/calendar.js';
import { greatest, least } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { MEMORY, VCORES } from '../base/resources.js';
import { someOf } from '../base/words.js';
import { billGaps } from '../chargeback/bill/gaps.js';
import { jobOf } from '../chargeback/job-names.js';
import { readSpanning } from '../chargeback/late-failures.js';
import { PriceLists } from '../chargeback/price-lists.js';
import { Teams } from '../chargeback/teams.js';
import { type ChosenCluster, chooseClusters } from '../clusters/choose.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { dayGap, describeGaps, joinGaps } from '../clusters/gaps.js';
import { SILENT_AFTER_MS, stateOf } from '../clusters/lives.js';
import type { KnownCluster } from '../clusters/record.js';
import { surveyDays } from '../clusters/survey.js';
import { hasEnded, isHidden } from '../ledger/poll.js';
import { QueuePaths } from '../ledger/queue-paths.js';
import type { StoredPoll } from '../store/poll-format.js';
import { PollLog } from '../store/poll-log.js';
import { storedText } from '../tables/csv.js';
import { withOpenDays } from './answers/open-days.js';
import { currentTerms } from './answers/terms.js';
import type { StoreTask } from './task.js';

export interface NowRequest {
  by: readonly Dimension[];
  cluster?: string;
  filters?: Filters;
  limit?: number;
}

export interface TopNow extends AllocationRanking {
  by: readonly Dimension[];
  /** Each cluster's newest poll, in its local time. */
  polls: { cluster: string; time: string }[];
  notes: string[];
}

type PolledCluster = ChosenCluster & { known: KnownCluster };

/** Who holds what at each cluster's newest stored poll. It does not poll. */
export async function topNow(
  task: StoreTask,
  { by, cluster: choice, filters = {}, limit }: NowRequest,
): Promise<TopNow> {
  const { store } = task;
  const notes: string[] = [];
  const polls: TopNow['polls'] = [];
  const passes = filterOf(filters);
  let apps: RunningApp[] = [];
  let capacity = 0;
  const clusters = await runningClusters(task, choice, notes);
  for (const cluster of clusters.filter(filterOf({ group: filters.group }))) {
    const poll = await newestPoll(new PollLog(store, cluster.name), cluster);
    polls.push({ cluster: cluster.name, time: cluster.known.calendar.iso(poll.header.time) });
    capacity += poll.header.capacity[MEMORY] ?? Number.NaN;
    const own = (await liveApps(task, cluster, poll)).filter(passes);
    notes.push(...(await addCosts(task, cluster, own, poll.header.time)));
    apps = apps.concat(own);
  }
  return { by, polls, notes, ...rankAllocations(apps, { by, limit, capacity }) };
}

/** What a silent cluster held long ago is not added to what the others hold now. */
async function runningClusters(
  { store, now }: StoreTask,
  choice: string | undefined,
  notes: string[],
): Promise<PolledCluster[]> {
  const today = Calendar.of('UTC').dateOf(now());
  const chosen = await chooseClusters(new ClusterDirectory(store, false), choice, { from: today, to: today });
  const running = chosen.filter((each): each is PolledCluster => {
    const record = each.known?.record;
    return record !== undefined && !record.excluded && ['live', 'silent'].includes(stateOf(record, now()));
  });
  const unpolled = running.filter(({ known }) => known.record.lives.length === 0);
  if (unpolled.length > 0)
    notes.push(`Running, and left out for lack of a poll: ${someOf(unpolled.map(({ name }) => name))}.`);
  const polled = running.filter((cluster) => !unpolled.includes(cluster));
  const live = polled.filter(({ known }) => now() - known.record.lastPoll <= SILENT_AFTER_MS);
  const silent = polled.filter((cluster) => !live.includes(cluster));
  const consequence = live.length > 0 ? 'so it is left out' : 'so this is what it held then';
  const gaps = silent.map(({ name, known: { calendar, record } }) => {
    const date = calendar.dateOf(record.lastPoll);
    const detail = `it has not been polled since ${calendar.minute(record.lastPoll)}, ${consequence}`;
    return { cluster: name, from: date, to: date, kind: 'silent' as const, detail };
  });
  notes.push(...describeGaps(gaps, Object.fromEntries(silent.map(({ name, group }) => [name, group]))));
  if (live.length + silent.length > 0) return live.length > 0 ? live : silent;
  const whose = choice ? ` that ${choice} stands for` : '';
  throw new UserError(
    `${store.locate('')} has no running cluster${whose}. Check --store, or take a poll with "yarn-usage poll".`,
  );
}

async function newestPoll(log: PollLog, { name, known }: PolledCluster): Promise<StoredPoll> {
  for (const ref of (await log.newest(known.record.lastPoll)).toReversed()) {
    const poll = await log.read(ref);
    if (poll) return poll;
  }
  throw new UserError(`The newest polls of ${name} are damaged or gone. Take one with "yarn-usage poll".`);
}

async function liveApps(task: StoreTask, cluster: PolledCluster, poll: StoredPoll): Promise<RunningApp[]> {
  const { time } = poll.header;
  const { calendar } = cluster.known;
  const day = calendar.dateOf(time);
  const terms = await currentTerms(task, new PriceLists(task.store), cluster, day);
  const teams = new Teams(terms);
  const paths = new QueuePaths();
  paths.update(poll.header);
  // A poll can list an app twice, as running and then as ended.
  const apps = new Map<string, RunningApp | undefined>();
  for (const batch of poll.batches()) {
    for (const app of batch) {
      if (hasEnded(app)) apps.set(app.id, undefined);
      if (apps.has(app.id)) continue;
      const named = { user: storedText(app.user), name: storedText(app.name), tags: storedText(app.tags) };
      const queue = storedText(paths.queueOf(app).path);
      const { team, user } = teams.payerOf(named, queue);
      const started = isHidden(app) ? Number.NaN : app.started;
      apps.set(app.id, {
        ...{ team, user, queue, day, cluster: cluster.name, group: cluster.group },
        job: jobOf(named, user, terms.jobs),
        app: storedText(app.id),
        type: storedText(app.type) || UNKNOWN,
        appName: named.name,
        memory: Math.max(0, app.held[MEMORY] ?? 0),
        vcores: Math.max(0, app.held[VCORES] ?? 0),
        seconds: Math.max(0, time - started) / 1000,
        firstDay: isHidden(app) ? day : least(day, calendar.dateOf(started)),
        costs: new Map(),
        isCostWhole: !isHidden(app),
      });
    }
  }
  return [...apps.values()].filter((app) => app !== undefined);
}

/** Sums each app's rows of `app_cost`, pricing open days from the polls so far. Returns notes about those days. */
async function addCosts(task: StoreTask, cluster: PolledCluster, apps: RunningApp[], time: number): Promise<string[]> {
  const to = cluster.known.calendar.dateOf(time);
  const from = greatest(apps.map((app) => app.firstDay).reduce(least, to), addDays(to, 1 - MAX_RANGE_DAYS));
  const byId = new Map(apps.map((app) => [app.app, app]));
  const survey = await surveyDays(task.store, { from, to, cluster: cluster.name }, task.now());
  return withOpenDays(task, survey, async (current) => {
    const { days, warnings = [] } = current;
    const known = new Set<string>();
    // A bill that has only some of a day's hours gives its apps too low a cost.
    const ofBill = (await billGaps(task.store, current)).filter(({ kind }) => kind !== 'provisional');
    const awaited = new Set(ofBill.flatMap((gap) => datesBetween(gap.from, gap.to)));
    for (const day of days.filter((each) => each.cluster === cluster.name)) {
      // An app that is still running spans days.
      const rows = await readSpanning(day.scratch ?? task.store, day);
      if (rows && !awaited.has(day.date) && (day.summary.closed || warnings.length === 0)) known.add(day.date);
      for (const { id, currency, cost } of rows ?? []) {
        const costs = byId.get(id)?.costs;
        costs?.set(currency, (costs.get(currency) ?? 0n) + cost);
      }
    }
    const lacking = datesBetween(from, to).filter((date) => !known.has(date));
    for (const app of apps) app.isCostWhole &&= app.firstDay >= from && app.firstDay > (lacking.at(-1) ?? '');
    const detail = 'it has no cost in the store, so the cost of the apps that ran then is higher than shown';
    const unpriced = known.size === 0 ? [] : lacking.filter((date) => !awaited.has(date));
    const gaps = unpriced.map((date) => dayGap(cluster.name, date, 'unpriced', detail));
    return [...warnings, ...describeGaps(joinGaps([...ofBill, ...gaps]))];
  });
}
