import { MINUTE_MS } from '../base/calendar.js';
import { MEMORY } from '../base/resources.js';
import { type AppRecord, hasEnded, hasFinalCounters, isHidden, type PollHeader, wasRejected } from './poll.js';

/** The scheduler counts an app as ended a moment after the app shows as ended. */
export const COUNT_LAG_MS = 5000;
/** How much older than the counts a list can be: `yarn.apps.cache.expire` is 30 seconds by default. */
export const LIST_LAG_MS = 2 * MINUTE_MS;

/** What the tests for lost apps need of one poll's lists. */
export class ListedApps {
  /** Apps that the next poll must list again: live ones, and ended ones whose counters may grow. */
  readonly inFlight = new Set<string>();
  readonly hidden = new Set<string>();
  /** Apps that were live or had only just ended, which is what a stale list could have lacked. */
  readonly live: string[] = [];
  readonly recentlyEnded: string[] = [];
  oldestFinish = Number.POSITIVE_INFINITY;
  newestFinish = Number.NEGATIVE_INFINITY;
  newestFinal = Number.NEGATIVE_INFINITY;
  /** Rejected apps take a place in the ResourceManager's memory, and so in this count, but are in none of the rest. */
  ended = 0;
  endedInEpoch = 0;
  newlyEnded = 0;
  justEnded = 0;
  newlyHidden = 0;
  heldMemory = 0;
  showsRecovery = false;

  constructor(readonly poll: PollHeader) {}

  /** `isNew` says that the app, if it has ended, is not in the previous poll's count of ended apps. */
  add(app: AppRecord, isNew: boolean): void {
    const { poll } = this;
    const { id, finished } = app;
    this.heldMemory += app.held[MEMORY] ?? 0;
    this.showsRecovery ||= !isHidden(app) && app.started < poll.epoch;
    if (isHidden(app)) this.hidden.add(id);
    if (!hasEnded(app)) {
      this.live.push(id);
      this.inFlight.add(id);
      return;
    }
    this.ended++;
    // It ended between the two lists of this poll.
    if (this.inFlight.size > 0) this.inFlight.delete(id);
    if (!wasRejected(app)) {
      if (isNew) this.newlyEnded++;
      if (isHidden(app) || finished >= poll.epoch) this.endedInEpoch++;
      if (finished >= poll.began - COUNT_LAG_MS) this.justEnded++;
      if (finished >= poll.began - LIST_LAG_MS) this.recentlyEnded.push(id);
    }
    if (isHidden(app)) return;
    this.oldestFinish = Math.min(this.oldestFinish, finished);
    this.newestFinish = Math.max(this.newestFinish, finished);
    if (!hasFinalCounters(app, poll.began)) this.inFlight.add(id);
    else this.newestFinal = Math.max(this.newestFinal, finished);
  }

  /** How many more apps the ResourceManager counts as running than these lists can account for. */
  runningSurplus(): number {
    const { runningCount } = this.poll;
    const counted = runningCount ? Math.min(runningCount.before, runningCount.after) : 0;
    return counted - this.inFlight.size - this.justEnded;
  }
}
