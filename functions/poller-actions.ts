import { setExcluded } from '../lib/actions/exclude.js';
import { listClusters } from '../lib/actions/list-clusters.js';
import { priceDays, priceRange } from '../lib/actions/price.js';
import { repairClock } from '../lib/actions/repair.js';
import { retireClusters } from '../lib/actions/retire.js';
import { sweepClusters } from '../lib/actions/sweep.js';
import { type DayOutcome, type StoreTask, taskFor } from '../lib/actions/task.js';
import { UserError } from '../lib/base/errors.js';
import { PriceLists, priceListOf } from '../lib/chargeback/price-lists.js';
import { type CheckResult, checkCluster } from '../lib/check/check.js';
import { configuredAs } from '../lib/clusters/choose.js';
import type { PollerSettings } from '../lib/settings/lambda-contract.js';
import { type Cluster, EMR_ID } from '../lib/settings/settings.js';
import { checkFound, isVisitEvent, visitAction } from './emr-visit.js';
import type { Invocation } from './invocation.js';
import { backfill, formatTotals, pollCluster, polledCluster } from './polling-actions.js';
import { receiveAction } from './receive-action.js';
import { type RequestFields, readRequest } from './request.js';

const ACTIONS = {
  backfill: ['cluster', 'from', 'to', 'force'],
  poll: ['cluster', 'final'],
  sweep: ['cluster'],
  receive: ['key'],
  check: ['cluster'],
  price: ['cluster', 'from', 'to', 'month', 'dryRun'],
  clusters: ['cluster'],
  retire: ['cluster', 'on'],
  exclude: ['cluster'],
  include: ['cluster'],
  repair: ['cluster'],
  import: ['cluster', 'logs', 'logTimeZone', 'timeZone', 'final', 'dryRun', 'resumeFrom'],
} as const;

/** Time that is reserved in addition to twice the time of the slowest day so far. */
const SPARE_MS = 60_000;

export interface CheckAnswer {
  ok: boolean;
  clusters: Record<string, CheckResult[]>;
}

export async function answerPollerRequest(
  event: unknown,
  settings: PollerSettings,
  invocation: Invocation,
): Promise<object> {
  const { store, log, now } = invocation;
  const task: StoreTask = {
    store,
    chargeback: settings.chargeback,
    now,
    outOfTime: timekeeper(invocation),
    onDay: (day) => logDay(day, invocation),
  };
  if (isVisitEvent(event)) return visitAction(task, settings.emr, event, invocation);
  const { action, ...request } = readRequest(event, ACTIONS);
  const { cluster: choice } = request;
  log.appendKeys({ action, cluster: choice });
  const listed = choice || settings.emr ? undefined : settings.clusters.map(({ name }) => name);
  const named = (): string => {
    if (choice === undefined) throw new UserError(`The action ${action} needs a "cluster".`);
    return choice;
  };
  const work: Record<typeof action, () => Promise<object>> = {
    poll: () => pollCluster({ ...task, cluster: polledCluster(settings, choice) }, settings, request, invocation),
    backfill: () => backfill(task, settings, request, invocation),
    sweep: () => sweep(task, choice, invocation),
    receive: () => receiveAction(task, settings, request.key, invocation),
    check: () => check(task, settings, choice),
    price: () => price({ ...task, listed }, request),
    clusters: async () => ({ clusters: await listClusters(task, choice) }),
    retire: async () => ({ retired: await retireClusters(task, named(), request.on) }),
    exclude: async () => ({ movedDays: await setExcluded(taskFor(task, named()), true) }),
    include: async () => ({ movedDays: await setExcluded(taskFor(task, named()), false) }),
    import: async () =>
      (await import('./import-action.js')).importAction(task, settings, { ...request, cluster: named() }, invocation),
    repair: () => repairClock(taskFor({ ...task, chargeback: undefined }, named())),
  };
  return work[action]();
}

function logDay({ cluster, date, status, reasons, keys }: DayOutcome, { log }: Invocation): void {
  log.info(keys.length > 0 ? 'Wrote a day' : 'Left a day as it was', { cluster, day: date, status, reasons });
}

async function sweep(task: StoreTask, choice: string | undefined, { log }: Invocation): Promise<object> {
  const { store, chargeback } = task;
  if (choice === undefined && chargeback && (await new PriceLists(store).adopt(priceListOf(chargeback)))) {
    log.info("The stack's chargeback settings are now the price list of every cluster that has none of its own");
  }
  // Writers' polls are left to `receive`, which counts each refusal for its alarm.
  return { store: store.locate(''), days: await sweepClusters(task, { cluster: choice }) };
}

async function price(task: StoreTask, request: RequestFields): Promise<object> {
  const range = priceRange(request, task.now());
  const { totals, error, ...outcome } = await priceDays(task, { ...request, ...range, isForStore: true });
  if (error) throw error;
  return { ...range, ...outcome, totals: formatTotals(totals) };
}

function checkedClusters(settings: PollerSettings, choice: string | undefined): Cluster[] {
  const chosen = choice === undefined ? settings.clusters : configuredAs(settings.clusters, choice);
  return chosen.length > 0 || choice === undefined ? chosen : [polledCluster(settings, choice)];
}

async function check(task: StoreTask, settings: PollerSettings, choice: string | undefined): Promise<CheckAnswer> {
  const emr = choice === undefined || EMR_ID.test(choice) ? settings.emr : undefined;
  const clusters = emr && choice ? [] : checkedClusters(settings, choice);
  const checked = await Promise.all(
    clusters.map(async (cluster) => [cluster.name, await checkCluster({ ...task, cluster })] as const),
  );
  if (emr) checked.push(...Object.entries(await checkFound(task, emr, choice)));
  const ok = checked.every(([, results]) => results.every((result) => result.status !== 'failed'));
  return { ok, clusters: Object.fromEntries(checked) };
}

/** Returns a function, to be called after each day, that says whether another day might outlast the invocation. */
function timekeeper({ remainingMs }: Invocation): () => boolean {
  let before = remainingMs();
  let slowest = 0;
  return () => {
    const remaining = remainingMs();
    slowest = Math.max(slowest, before - remaining);
    before = remaining;
    return remaining < 2 * slowest + SPARE_MS;
  };
}
