import { isWithin, MEMORY_INDEX, type SchedulerSnapshot, type Vector } from '../ledger/scheduler-snapshot.js';
import { excess, isAny, plus } from '../ledger/vectors.js';
import { FULL_PERCENT } from '../tables/queue-row.js';
import { idealShares, type Partition, partitionsOf } from './partition.js';
import { likelyMinimumAllocation } from './user-limit.js';

const MOST_BORROWERS = 5;

export interface Borrower {
  queue: string;
  memory: number;
}

/** A queue at one poll, over all partitions. An empty vector, or undefined, is unknown. */
export interface QueueState {
  childless: boolean;
  guarantee: Vector;
  used: Vector;
  pending: Vector;
  borrowed: Vector;
  ideal: Vector;
  starved: boolean | undefined;
  starvedWhileFull: boolean | undefined;
  /** While it is starved in a full cluster, the other leaves that hold the most above their guarantees. */
  borrowers: readonly Borrower[];
  belowIdeal: boolean | undefined;
  atCeiling: boolean | undefined;
  atAmLimit: boolean | undefined;
}

export function queueStates(snapshot: SchedulerSnapshot): Map<string, QueueState> {
  const states = new Map<string, QueueState>();
  const step = likelyMinimumAllocation(snapshot);
  for (const partition of partitionsOf(snapshot)) {
    const { scale, size, nodes } = partition;
    const isFull = scale.share(partition.root.used) >= FULL_PERCENT / 100;
    const borrowers = isFull ? largestBorrowers(partition) : [];
    const ideals = snapshot.kind === 'capacity' ? idealShares(partition) : undefined;
    for (const node of nodes.toReversed()) {
      const { used, pending, queue, children } = node;
      const { guarantee = [], ceiling = size, fairShare = [] } = node.state;
      const ideal = ideals?.get(node) ?? fairShare;
      const wantsMore = pending.length > 0 && size.length > 0 ? isAny(pending) : undefined;
      // The Fair scheduler cuts demand off at the ceiling, so what waits beyond it cannot be seen.
      const wantsCeiling =
        snapshot.kind === 'fair' && wantsMore !== undefined
          ? scale.isCapped(plus(used, pending), ceiling, [])
          : wantsMore;
      const starved = guarantee.length > 0 ? wantsMore && scale.isShort(used, guarantee) : undefined;
      const state: QueueState = {
        childless: queue.childless ?? false,
        guarantee,
        used,
        pending,
        borrowed: excess(used, guarantee),
        ideal,
        starved,
        starvedWhileFull: starved && isFull,
        borrowers: starved ? borrowers.filter((other) => !isWithin(other.queue, queue.path)) : [],
        belowIdeal: ideal.length > 0 ? wantsMore && scale.isShort(used, ideal.map(Math.floor)) : undefined,
        atCeiling: wantsCeiling && scale.isCapped(used, ceiling, step),
        atAmLimit: children.reduce<boolean | undefined>(
          (held, child) => either(held, states.get(child.queue.path)?.atAmLimit),
          queue.heldApps === undefined ? undefined : queue.heldApps > 0,
        ),
      };
      const elsewhere = states.get(queue.path);
      states.set(queue.path, elsewhere ? merge(elsewhere, state) : state);
    }
  }
  return states;
}

function largestBorrowers({ nodes }: Partition): Borrower[] {
  return nodes
    .filter(({ children }) => children.length === 0)
    .map(({ queue, used, state }) => ({
      queue: queue.path,
      memory: excess(used, state.guarantee ?? [])[MEMORY_INDEX] ?? 0,
    }))
    .filter(({ memory }) => memory > 0)
    .sort((a, b) => b.memory - a.memory)
    .slice(0, MOST_BORROWERS);
}

function merge(a: QueueState, b: QueueState): QueueState {
  return {
    childless: a.childless,
    guarantee: plus(a.guarantee, b.guarantee),
    used: plus(a.used, b.used),
    pending: plus(a.pending, b.pending),
    borrowed: plus(a.borrowed, b.borrowed),
    ideal: plus(a.ideal, b.ideal),
    starved: either(a.starved, b.starved),
    starvedWhileFull: either(a.starvedWhileFull, b.starvedWhileFull),
    borrowers: [...a.borrowers, ...b.borrowers],
    belowIdeal: either(a.belowIdeal, b.belowIdeal),
    atCeiling: either(a.atCeiling, b.atCeiling),
    atAmLimit: either(a.atAmLimit, b.atAmLimit),
  };
}

function either(a: boolean | undefined, b: boolean | undefined): boolean | undefined {
  return a || (b ?? a);
}
