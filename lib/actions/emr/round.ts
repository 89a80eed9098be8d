import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.js';
import { allSettled } from '../../base/read-ahead.js';
import { isIndexed } from '../../clusters/cluster-index.js';
import { indexClusters } from '../../clusters/update-record.js';
import type { Discovery } from '../../settings/settings.js';
import type { StoreTask } from '../task.js';
import { type DiscoveryOutcome, type DiscoveryRequest, type DiscoveryTask, discover } from './discover.js';
import { type Visit, type VisitOutcome, visitCluster } from './visit.js';

/** Most of a visit is waiting, for up to four seconds where there is no route. */
const POLLS_AT_ONCE = 16;
/** Reading a log takes a core and much memory, and must not delay the polls. */
const CLOSINGS_AT_ONCE = 2;

export interface Round extends DiscoveryRequest, Pick<DiscoveryTask, 'sleep'> {
  /** Aborts any wait for EMR's API quota. */
  signal?: AbortSignal;
  onVisited(outcome: VisitOutcome): void;
  /** One cluster's failure stops no other. */
  onFailure(error: UserError, cluster: string): void;
}

/** Discovery and the visits that it asks for, all in this process. */
export async function runRound(task: StoreTask, discovery: Discovery, round: Round): Promise<DiscoveryOutcome> {
  const { signal } = round;
  const visit = async (due: Visit): Promise<void> => {
    if (signal?.aborted || (!due.seen && task.outOfTime?.())) return;
    await visitCluster(task, discovery, due).then(round.onVisited, (error) => {
      if (!(error instanceof UserError)) throw error;
      round.onFailure(error, due.id);
    });
  };
  const [polls, closings] = [new WorkQueue(POLLS_AT_ONCE), new WorkQueue(CLOSINGS_AT_ONCE)];
  const onVisit = (due: Visit): void => (due.seen ? polls : closings).add(() => visit(due));
  const wait = round.sleep ?? ((ms: number) => sleep(ms, undefined, { signal }));
  // Discovery learns from the index which clusters are still to be closed.
  if (!(await isIndexed(task.store))) await indexClusters(task.store, task.now());
  try {
    const outcome = await discover({ ...task, discovery, sleep: wait, onVisit }, round);
    for (const { cluster, cause } of outcome.failures) round.onFailure(new UserError(cause), cluster);
    return outcome;
  } finally {
    await Promise.all([polls.finish(), closings.finish()]);
  }
}

/** Runs work as it is added, with a limit on how much runs at once. */
class WorkQueue {
  private readonly waiting: (() => Promise<void>)[] = [];
  private readonly running: Promise<void>[] = [];
  private busy = 0;

  constructor(private readonly width: number) {}

  add(work: () => Promise<void>): void {
    this.waiting.push(work);
    if (this.busy === this.width) return;
    const lane = this.drain();
    // A failure is thrown by `finish`.
    lane.catch(() => {});
    this.running.push(lane);
  }

  async finish(): Promise<void> {
    await allSettled(this.running);
  }

  private async drain(): Promise<void> {
    this.busy++;
    try {
      while (this.waiting.length > 0) await this.waiting.shift()?.();
    } finally {
      this.busy--;
    }
  }
}
