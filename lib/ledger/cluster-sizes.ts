import { MINUTE_MS } from '../base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';
import type { PollHeader } from './poll.js';
import { holdsAny, mostExplained, type Reading, rise, SLACK_MS, TOLERANCE } from './reading.js';

/** An ended app's containers are billed until they are released, at the latest when its master expires. */
const LONGEST_RELEASE_MS = 15 * MINUTE_MS;
const SMALLEST_CONTAINER_MB = 128;
/** In a longer gap between polls, a cluster that scales can grow many times over and shrink again unseen. */
const QUICKEST_SCALING_MS = 15 * MINUTE_MS;
const MOST_UNSEEN_GROWTH = 10;
/** An app that no poll saw live has no allocation to fall back on, so only plain junk is refused. */
const MOST_GROWTH_FOR_UNSEEN_APP = 1000;

/** Whether a rise is more than the whole cluster could hold, and if so, whether polls measured its size meanwhile. */
export type Fit = 'fits' | 'impossible' | 'unmeasured';

interface SeenSize {
  largest: number;
  /** Infinite before the first poll. */
  longestGap: number;
  mayBeLow: boolean;
}

/** The cluster's size at each poll so far, for checking that an app's counters are possible. */
export class ClusterSizes {
  private readonly polls: { time: number; size: Amounts; mayBeLow: boolean }[] = [];

  addPoll({ time, capacity, grantsVcores, origins, scheduler, hadoopVersion }: PollHeader): void {
    const earlier = this.polls.at(-1)?.size;
    // Where a poll could not learn the size, the one before stands in.
    const size = { ...earlier, ...capacity };
    // A scheduler that weighs memory alone starts containers, of one vcore each, until the memory is full.
    if (!grantsVcores && size[VCORES]) {
      size[VCORES] = Math.max(size[VCORES], (size[MEMORY] ?? 0) / SMALLEST_CONTAINER_MB);
    }
    // Without the scheduler's answer, release 0.1.0 left out the labelled nodes of Hadoop before 2.10.
    this.polls.push({ time, size, mayBeLow: !origins && !scheduler && /^2\.\d\./.test(hadoopVersion) });
  }

  fitOf(from: Reading, to: Reading): Fit {
    const release = to.hasEnded ? Math.max(0, Math.min(to.polledAt - to.time, LONGEST_RELEASE_MS)) : 0;
    const seconds = (to.time - from.time + release + SLACK_MS) / 1000;
    let fit: Fit = 'fits';
    for (const resource in to.used) {
      const risen = rise(from, to, resource);
      if (risen <= mostExplained(from, to, resource)) continue;
      const { largest, longestGap, mayBeLow } = this.sizeBetween(from.time, to.polledAt, resource);
      const timesOver = largest > 0 ? risen / (largest * seconds) : 0;
      if (timesOver <= 1 + TOLERANCE) continue;
      if (longestGap === Number.POSITIVE_INFINITY) return 'unmeasured';
      const isSeen = holdsAny(from) || holdsAny(to);
      const unwatched = holdsAny(from) ? Math.min(longestGap, to.time - from.time) : longestGap;
      const mayBeLarger = unwatched > QUICKEST_SCALING_MS || mayBeLow || [from, to].some(isOpportunistic);
      if (!mayBeLarger || timesOver > (isSeen ? MOST_UNSEEN_GROWTH : MOST_GROWTH_FOR_UNSEEN_APP)) return 'impossible';
      fit = 'unmeasured';
    }
    return fit;
  }

  /** Whether the cluster at its largest holds so many resource-seconds within a time; true if its size is unknown. */
  couldHold(resource: string, seconds: number, withinMs: number): boolean {
    if (seconds === 0) return true;
    const { largest } = this.sizeBetween(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY, resource);
    return largest === 0 || seconds <= (largest * withinMs) / 1000;
  }

  private sizeBetween(from: number, to: number, resource: string): SeenSize {
    let largest = 0;
    let longestGap = 0;
    let mayBeLow = false;
    let later = to;
    for (let index = this.polls.length - 1; index >= 0; index--) {
      const { time, size, mayBeLow: isLow } = this.polls[index] as (typeof this.polls)[number];
      if (time > to) continue;
      largest = Math.max(largest, size[resource] ?? 0);
      longestGap = Math.max(longestGap, later - time);
      mayBeLow ||= isLow;
      // A poll is stamped when it ends, a little after it has read its apps.
      if (time <= from + (time < to ? MINUTE_MS : 0)) return { largest, longestGap, mayBeLow };
      later = time;
    }
    return { largest, longestGap: Number.POSITIVE_INFINITY, mayBeLow };
  }
}

/** Such containers hold none of the app's vcores, and are started beyond the cluster's size. */
function isOpportunistic(reading: Reading): boolean {
  return holdsAny(reading) && reading.containers > (reading.held[VCORES] ?? 0);
}
