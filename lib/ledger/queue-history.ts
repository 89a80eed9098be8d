import type { Day } from '../base/calendar.js';
import { entryOf, total } from '../base/collections.js';
import type { AppDay, HourlySeconds, QueueShare } from './day.js';
import type { AppRecord } from './poll.js';
import { type FoundQueue, leafName } from './queue-paths.js';

/** An app's time in one queue, which lasts until the next period begins. */
export interface QueuePeriod extends FoundQueue {
  from: number;
}

/** The queues that one app has been in. */
export class QueueHistory {
  private readonly all: QueuePeriod[];

  constructor({ path, isGuess }: FoundQueue) {
    this.all = [{ path, isGuess, from: Number.NEGATIVE_INFINITY }];
  }

  get current(): QueuePeriod {
    return this.all.at(-1) as QueuePeriod;
  }

  /** A name is resolved once and then kept, unless that was a guess: a later tree may give it to another queue. */
  add(earlier: AppRecord, app: AppRecord, queue: FoundQueue): void {
    const { current } = this;
    const isSameName = app.queue === earlier.queue || (current.isGuess && leafName(app.queue) === earlier.queue);
    if (isSameName || queue.path === current.path) {
      if (current.isGuess && !queue.isGuess) Object.assign(current, queue);
      return;
    }
    // The ResourceManager does not tell when an app was moved, so it is taken to be halfway between two readings.
    this.all.push({ ...queue, from: Math.max(current.from, Math.floor((earlier.readAt + app.readAt) / 2)) });
  }

  hasMoveBetween(start: number, end: number): boolean {
    return this.all.some(({ from }) => from >= start && from <= end);
  }

  /** The periods that overlap a day. There is always at least one. */
  during(day: Day): readonly QueuePeriod[] {
    const { all } = this;
    if (all.length === 1) return all;
    return all.filter(({ from }, index) => from < day.end && (all[index + 1]?.from ?? day.end) > day.start);
  }
}

/**
 * Divides an app's hours among the queues of its periods, with the last period's queue last. `billedBy` returns what
 * the app has been billed from the day's start up to a time.
 */
export function divideAmongQueues(
  periods: readonly QueuePeriod[],
  hourly: readonly HourlySeconds[],
  billedBy: (resource: string, time: number) => number,
): QueueShare[] {
  const shares = new Map<string, QueueShare>();
  for (const [index, { path: queue, from }] of periods.entries()) {
    const share = entryOf(shares, queue, () => emptyShare(queue, hourly));
    shares.delete(queue);
    shares.set(queue, share);
    const next = periods[index + 1];
    for (const [position, { resource, seconds }] of hourly.entries()) {
      const own = (share.hourly[position] as HourlySeconds).seconds;
      const start = index === 0 ? 0 : billedBy(resource, from);
      const end = next ? billedBy(resource, next.from) : total(seconds);
      let before = 0;
      for (const [hour, amount] of seconds.entries()) {
        own[hour] = (own[hour] as number) + Math.max(0, Math.min(end, before + amount) - Math.max(start, before));
        before += amount;
      }
      share.used[resource] = total(own);
    }
  }
  return [...shares.values()];
}

/** An app's day as one share for each queue that it was in. */
export function queueSharesOf(appDay: AppDay): readonly QueueShare[] {
  return appDay.byQueue ?? [appDay];
}

function emptyShare(queue: string, hourly: readonly HourlySeconds[]): QueueShare {
  return { queue, used: {}, hourly: hourly.map((hours) => ({ ...hours, seconds: hours.seconds.map(() => 0) })) };
}
