import { entryOf, total } from '../base/collections.js';
import type { Loss } from './losses.js';
import type { PollHeader } from './poll.js';
import { MEMORY_INDEX } from './scheduler-snapshot.js';
import type { Shortfall } from './shortfall.js';

/** On a busy cluster containers come and go between two requests, so the memory cannot match at every poll. */
const LEAST_MATCHING_SHARE = 1 / 3;

interface Surplus {
  from: number;
  to: number;
  epoch: number;
  shortfall: Shortfall;
  isMemoryListed: boolean | undefined;
}

/** Whether the listed apps hold all the memory that is allocated. Undefined if the poll does not tell how much is. */
export function isMemoryListed(
  { scheduler, allocatedMemory }: Pick<PollHeader, 'scheduler' | 'allocatedMemory'>,
  heldMemory: number,
): boolean | undefined {
  const partitions = (scheduler?.queues ?? []).flatMap((queue) => queue.standings).filter(({ used }) => used);
  const byScheduler =
    partitions.length > 0 ? total(partitions.map(({ used }) => used?.[MEMORY_INDEX] ?? 0)) : undefined;
  // The metric leaves out labelled nodes, and the scheduler's figure takes in reservations.
  const hasLabelledUse = partitions.some(({ partition, used }) => partition && used?.[MEMORY_INDEX]);
  if (!allocatedMemory || hasLabelledUse) return byScheduler === undefined ? undefined : byScheduler === heldMemory;
  return byScheduler === heldMemory || (allocatedMemory.before === heldMemory && allocatedMemory.after === heldMemory);
}

/**
 * Decides whether a surplus of running apps means that the list is filtered by user, or only that the `appsRunning`
 * metric has drifted, as it does when a scheduler forgets to count an app down. An app that really runs holds memory.
 */
export class RunningSurpluses {
  private readonly surpluses: Surplus[] = [];
  private readonly pollsByEpoch = new Map<number, number>();

  addPoll({ epoch }: PollHeader): void {
    this.pollsByEpoch.set(epoch, (this.pollsByEpoch.get(epoch) ?? 0) + 1);
  }

  add(poll: PollHeader, from: number, shortfall: Shortfall, heldMemory: number): void {
    const { time: to, epoch } = poll;
    this.surpluses.push({ from, to, epoch, shortfall, isMemoryListed: isMemoryListed(poll, heldMemory) });
  }

  losses(): Loss[] {
    const bySize = new Map<string, Surplus[]>();
    for (const surplus of this.surpluses) {
      const { missing } = surplus.shortfall;
      if (missing > 0) entryOf(bySize, `${surplus.epoch} ${missing}`, () => []).push(surplus);
    }
    return [...bySize.values()].flatMap((alike) => {
      const kind = this.judge(alike);
      return kind ? alike.map(({ from, to, shortfall }) => ({ kind, from, to, apps: shortfall.missing })) : [];
    });
  }

  private judge(alike: Surplus[]): 'unlisted' | 'miscounted' | undefined {
    const told = alike.filter(({ isMemoryListed }) => isMemoryListed !== undefined);
    if (told.length > 0) {
      const matching = told.filter(({ isMemoryListed }) => isMemoryListed);
      return matching.length >= LEAST_MATCHING_SHARE * told.length ? undefined : 'unlisted';
    }
    const isConstant = alike.length > 1 && alike.length === this.pollsByEpoch.get((alike[0] as Surplus).epoch);
    return isConstant ? 'miscounted' : 'unlisted';
  }
}
