import { compare, entryOf } from '../../base/collections.js';
import { FACTOR, MINIMUM_PERCENT } from '../../ledger/scheduler-snapshot.js';
import type { StoredLimit, StoredQueue } from '../../queues/explain/words.js';

/** If the polls cover less of a day than this, its use is not compared with its guarantee. */
const SHORTEST_DAY_SECONDS = 23 * 3600;

export interface Place {
  cluster: string;
  group: string;
  date: string;
  /** Its apps are not all known. */
  isPartial: boolean;
}

/** A leaf queue in all the clusters of a group. What no poll could tell is undefined. */
export interface QueueFigures {
  group: string;
  queue: string;
  used: number | undefined;
  /** These two cover only the days whose guarantee was seen throughout. */
  guaranteed: number;
  usedOfGuarantee: number;
  borrowed: number | undefined;
  starvedSeconds: number | undefined;
  /** The MB-seconds that other queues held above their guarantees while this one was starved. */
  borrowers: Map<string, number>;
  preempted: number | undefined;
  preemptedBelowIdeal: number | undefined;
  /** The day of the longest wait, and whom a user limit held back in this queue on that day. */
  longestWait?: Place & { seconds: number; row: StoredQueue; limits: StoredLimit[] };
}

export interface LimitFigures {
  group: string;
  user: string;
  queue: string;
  setting: string;
  seconds: number;
  worstDate: string;
  worstSeconds: number;
}

function plus(known: number | undefined, more: number | undefined): number | undefined {
  return more === undefined ? known : (known ?? 0) + more;
}

export class QueueFiguresTally {
  private readonly queues = new Map<string, QueueFigures>();
  private readonly limits = new Map<string, LimitFigures>();

  add(place: Place, queues: readonly StoredQueue[], limits: readonly StoredLimit[]): void {
    for (const row of queues) if (row.is_leaf) this.addQueue(place, row, limits);
    for (const row of limits) this.addLimit(place, row);
  }

  result(): { queues: QueueFigures[]; limits: LimitFigures[] } {
    return {
      queues: [...this.queues.values()].sort((a, b) => (b.used ?? 0) - (a.used ?? 0) || compare(a.queue, b.queue)),
      limits: [...this.limits.values()].sort((a, b) => b.seconds - a.seconds),
    };
  }

  private addQueue(place: Place, row: StoredQueue, limits: readonly StoredLimit[]): void {
    const figures = entryOf(this.queues, `${place.group}\n${row.queue}`, () => ({
      group: place.group,
      queue: row.queue,
      used: undefined,
      guaranteed: 0,
      usedOfGuarantee: 0,
      borrowed: undefined,
      starvedSeconds: undefined,
      borrowers: new Map(),
      preempted: undefined,
      preemptedBelowIdeal: undefined,
    }));
    // On a partial day, a count of 0 may only mean that the apps were missed.
    const counted = (value: number | undefined): number | undefined => (place.isPartial && !value ? undefined : value);
    figures.used = plus(figures.used, counted(row.used_MB_seconds));
    if (!place.isPartial && (row.observed_seconds ?? 0) >= SHORTEST_DAY_SECONDS && row.guaranteed_MB_seconds) {
      figures.guaranteed += row.guaranteed_MB_seconds;
      figures.usedOfGuarantee += row.used_MB_seconds ?? 0;
    }
    figures.borrowed = plus(figures.borrowed, row.borrowed_MB_seconds);
    figures.starvedSeconds = plus(figures.starvedSeconds, row.starved_seconds);
    figures.preempted = plus(plus(figures.preempted, counted(row.preempted_containers)), counted(row.preempted_ams));
    figures.preemptedBelowIdeal = plus(figures.preemptedBelowIdeal, row.preempted_below_ideal);
    if (row.top_borrower) {
      const held = (figures.borrowers.get(row.top_borrower) ?? 0) + (row.top_borrower_MB_seconds ?? 0);
      figures.borrowers.set(row.top_borrower, held);
    }
    const seconds = row.wait_max_seconds;
    if (seconds === undefined || seconds <= (figures.longestWait?.seconds ?? 0)) return;
    const own = limits.filter(({ queue }) => queue === row.queue);
    figures.longestWait = { ...place, seconds, row, limits: own };
  }

  private addLimit({ group, date }: Place, row: StoredLimit): void {
    const { user, queue } = row;
    const settings = { [FACTOR]: row.at_factor_seconds, [MINIMUM_PERCENT]: row.at_minimum_percent_seconds };
    for (const [setting, seconds] of Object.entries(settings)) {
      if (!seconds) continue;
      const limit = entryOf(this.limits, [group, user, queue, setting].join('\n'), () => {
        return { group, user, queue, setting, seconds: 0, worstDate: date, worstSeconds: 0 };
      });
      limit.seconds += seconds;
      if (seconds > limit.worstSeconds) Object.assign(limit, { worstDate: date, worstSeconds: seconds });
    }
  }
}
