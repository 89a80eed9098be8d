import { entryOf } from '../base/collections.js';
import { joinErrors, UserError } from '../base/errors.js';
import { chooseClusters } from '../clusters/choose.js';
import { openNames } from '../clusters/cluster-index.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { expectedDates } from '../clusters/lives.js';
import { inAnyZone } from '../clusters/named-days.js';
import { type DayFilter, surveyDays } from '../clusters/survey.js';
import { indexClusters } from '../clusters/update-record.js';
import { ForbiddenError } from '../store/open.js';
import { sweepDays } from './days.js';
import { UnknownClusterError } from './open-cluster.js';
import { overduePolls, receiveAll } from './receive.js';
import { type DayOutcome, type StoreTask, taskFor } from './task.js';

/** Accepts the polls that writers have uploaded, and then runs `sweepClusters`. */
export async function sweepStore(task: StoreTask, filter: DayFilter = {}): Promise<DayOutcome[]> {
  const received = await receiveAll(task);
  const errors = [...received.refusals, ...received.errors.filter((error) => !(error instanceof ForbiddenError))];
  // A role that may not accept polls, such as the combiner's, leaves them to the poller unless they are overdue.
  if (received.errors.some((error) => error instanceof ForbiddenError)) errors.push(...(await overduePolls(task)));
  const days = await sweepClusters(task, filter).catch((error) => {
    throw error instanceof UserError ? joinErrors([error, ...errors]) : error;
  });
  if (errors.length > 0) throw joinErrors(errors);
  return [...received.days, ...days];
}

/**
 * Writes what is due of every cluster in the store, each with its stored prices: the days that have closed, and those
 * that a silent cluster has polls for. With a range, any day of it that was polled and is missing is written too.
 */
export async function sweepClusters(task: StoreTask, filter: DayFilter = {}): Promise<DayOutcome[]> {
  const { store, now } = task;
  await indexClusters(store, now());
  const days: DayOutcome[] = [];
  const errors: UserError[] = [];
  const faults: unknown[] = [];
  const sweep = async (name: string, dates?: string[]): Promise<void> => {
    // The next sweep gets further, because an ended cluster leaves the list once its days are written.
    if (task.outOfTime?.()) return;
    task.progress?.(`Sweeping ${name}`);
    try {
      days.push(...(await sweepDays(taskFor({ ...task, chargeback: undefined }, name), dates)).days);
    } catch (error) {
      // A writer's poll can be invalid in unforeseen ways, and that must not stop the other clusters.
      if (!(error instanceof UserError)) faults.push(error);
      // Its first poll may be on its way, so the entry stays.
      else if (!(error instanceof UnknownClusterError)) errors.push(error);
    }
  };

  const open = await openNames(store);
  const chosen =
    filter.cluster === undefined
      ? undefined
      : await chooseClusters(new ClusterDirectory(store, true), filter.cluster, inAnyZone(filter, now()));
  for (const name of open.filter((each) => chosen?.some((cluster) => cluster.name === each) ?? true)) await sweep(name);
  if (filter.from !== undefined && errors.length === 0) {
    for (const [name, dates] of await polledGaps(task, filter)) await sweep(name, dates);
  }
  if (faults.length > 0) throw faults[0];
  if (errors.length > 0) throw joinErrors(errors);
  return days;
}

async function polledGaps({ store, now }: StoreTask, filter: DayFilter): Promise<Map<string, string[]>> {
  const { gaps, clusters } = await surveyDays(store, filter, now());
  const dates = new Map<string, string[]>();
  for (const { cluster, from, to, kind } of gaps) {
    const known = clusters.get(cluster)?.known;
    if (!known || (kind !== 'missing' && kind !== 'outdated')) continue;
    const firstPollDate = known.calendar.dateOf(known.record.lives[0]?.firstPoll ?? 0);
    entryOf(dates, cluster, () => []).push(
      ...expectedDates(known, { from, to }).filter((date) => date >= firstPollDate),
    );
  }
  return dates;
}
