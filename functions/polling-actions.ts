import { reportDays, writeClosedDays } from '../lib/actions/days.js';
import { asOneCluster } from '../lib/actions/emr/names.js';
import { type PollingRun, pollThenWrite, type RunOutcome } from '../lib/actions/poll-then-write.js';
import { type ClusterTask, type DaysOutcome, type StoreTask, taskFor } from '../lib/actions/task.js';
import { UserError } from '../lib/base/errors.js';
import { formatMoney } from '../lib/base/money.js';
import { type TeamTotal, TeamTotals } from '../lib/chargeback/team-totals.js';
import { readRecord } from '../lib/clusters/record.js';
import type { PollerSettings } from '../lib/settings/lambda-contract.js';
import { type Cluster, checkClusterName } from '../lib/settings/settings.js';
import type { Invocation } from './invocation.js';
import type { RequestFields } from './request.js';
export interface DaysAnswer extends DaysOutcome {
  cluster: string;
  /** The address of the store that holds the keys. */
  store: string;
  /** The key of the poll taken, if one was. */
  poll?: string;
  warnings: string[];
  /** For a backfill: each team's cost for those days, before and after. */
  totals?: object[];
}

export function polledCluster({ clusters }: PollerSettings, name: string | undefined): Cluster {
  const matches = clusters.filter((cluster) => cluster.name === (name ?? cluster.name));
  if (matches[0] && matches.length === 1) return matches[0];
  const problem = name ? `There is no cluster ${JSON.stringify(name)}` : 'Name a "cluster"';
  throw new UserError(`${problem}. The stack polls ${clusters.map((cluster) => cluster.name).join(', ') || 'none'}.`);
}

export async function pollCluster(
  listed: ClusterTask,
  { emr }: PollerSettings,
  { final }: RequestFields,
  invocation: Invocation,
): Promise<DaysAnswer> {
  const poll = async (task: ClusterTask): Promise<DaysAnswer> => {
    const outcome = await pollThenWrite(task, {
      final,
      // The alarms use the name in the settings, even if the cluster is stored under another.
      ...reporting(listed, invocation),
      write: () => writeClosedDays(task),
    });
    if (outcome.pollError) throw outcome.pollError;
    return answerOf(task, outcome, invocation);
  };
  return emr ? asOneCluster(listed, poll) : poll(listed);
}

/** A retired cluster, or one that polls itself, has no address here. Its days can still be made from its polls. */
export async function backfill(
  storeTask: StoreTask,
  settings: PollerSettings,
  request: RequestFields,
  invocation: Invocation,
): Promise<DaysAnswer> {
  const { cluster: name } = request;
  const isOutside =
    name !== undefined &&
    !settings.clusters.some((cluster) => cluster.name === name) &&
    (await readRecord(storeTask.store, checkClusterName(name)));
  const totals = new TeamTotals();
  const task = isOutside
    ? taskFor({ ...storeTask, totals }, name)
    : { ...storeTask, totals, cluster: polledCluster(settings, name) };
  const write = (time: number): Promise<DaysOutcome> => reportDays(task, request, time);
  // With discovery on, the address may now belong to another cluster. Only the scheduled poll checks for that.
  const polls = !isOutside && !settings.emr;
  const outcome = await pollThenWrite(task, { polls, ...reporting(task, invocation), write });
  return { ...answerOf(task, outcome, invocation), totals: formatTotals(totals.all()) };
}

function reporting(
  { cluster }: ClusterTask,
  { log, measure }: Invocation,
): Pick<PollingRun, 'adoptsPrices' | 'onPoll'> {
  return {
    adoptsPrices: true,
    onPoll({ key, liveApps, endedApps, memoryTurnover, warnings }) {
      measure({ Polls: 1, LiveApps: liveApps, MemoryTurnover: memoryTurnover }, cluster.name);
      log.info('Stored a poll', { key, liveApps, endedApps });
      for (const cause of warnings) log.warn('The poll has a warning', { cause });
    },
  };
}

function answerOf(
  { store, cluster }: ClusterTask,
  { poll, pollError, ...days }: RunOutcome,
  { log }: Invocation,
): DaysAnswer {
  const failure = pollError && `The poll failed, so the days come from stored polls alone. ${pollError.message}`;
  if (failure) log.warn('The figures are at risk', { cause: failure });
  if (days.resumeFrom) log.warn('Out of time: resume from this day', { day: days.resumeFrom });
  const warnings = failure ? [failure] : (poll?.warnings ?? []);
  return { cluster: cluster.name, store: store.locate(''), poll: poll?.key, warnings, ...days };
}

export function formatTotals(totals: readonly TeamTotal[]): object[] {
  return totals.map(({ team, currency, before, after }) => ({
    team,
    currency,
    before: formatMoney(before, currency),
    after: formatMoney(after, currency),
  }));
}
