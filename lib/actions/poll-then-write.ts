import { joinErrors, UserError } from '../base/errors.js';
import { PriceLists, priceListOf } from '../chargeback/price-lists.js';
import { isIndexed } from '../clusters/cluster-index.js';
import { indexClusters } from '../clusters/update-record.js';
import { UnknownClusterError } from './open-cluster.js';
import type { PollOutcome } from './poll.js';
import type { ClusterTask, DaysOutcome } from './task.js';

export interface PollingRun {
  /** @default true */
  polls?: boolean;
  final?: boolean;
  /** The task's prices become the cluster's, for the runs that have none. */
  adoptsPrices: boolean;
  /** Called as soon as the poll is stored. */
  onPoll(poll: PollOutcome): void;
  /** `time` is the ResourceManager's, if it answered. */
  write(time: number): Promise<DaysOutcome>;
}

export interface RunOutcome extends DaysOutcome {
  poll?: PollOutcome;
  /** Why the poll failed. The days then come from the stored polls alone. */
  pollError?: UserError;
}

/**
 * Polls, and then writes days. No other failure stops the poll being stored, and a failed poll does not stop the days.
 */
export async function pollThenWrite(task: ClusterTask, run: PollingRun): Promise<RunOutcome> {
  const { store, cluster, chargeback, priceError } = task;
  let poll: PollOutcome | undefined;
  let pollError: UserError | undefined;
  try {
    if (run.polls ?? true) poll = await (await import('./poll.js')).takePoll(task, run);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    pollError = error;
  }
  const isWriter = cluster.pollsOnly || poll?.isHandedIn;
  try {
    try {
      if (
        poll &&
        !isWriter &&
        run.adoptsPrices &&
        chargeback &&
        (await new PriceLists(store).adopt(priceListOf(chargeback), cluster.name))
      ) {
        poll.warnings.push(
          'These chargeback settings are now its price list. Days that are priced already keep their cost until "price" is run.',
        );
      }
    } finally {
      if (poll) run.onPoll(poll);
    }
    // A writer writes no days, unless the command is `report`, which is the only one that adopts no prices.
    if (isWriter && run.adoptsPrices) return { days: [], poll, pollError };
    if (priceError) throw priceError;
    const days = await run.write(poll?.time ?? task.now());
    if (poll && !(await isIndexed(store))) await indexClusters(store, task.now());
    return { ...days, poll, pollError };
  } catch (error) {
    // If there are no stored polls either, only the poll's failure is worth reporting.
    if (pollError && error instanceof UnknownClusterError) throw pollError;
    throw pollError && error instanceof UserError ? joinErrors([pollError, error]) : error;
  }
}
