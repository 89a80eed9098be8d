import { HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { MEMORY } from '../base/resources.js';
import { type AppRecord, hasEnded, hasFinalCounters, isHidden, type PollHeader, wasRejected } from './poll.js';
import { VcoreSigns } from './vcores.js';

/** An app's finish time is stamped before it is shown, so each poll asks again for what ended before the last. */
const MIN_OVERLAP_MS = 15 * MINUTE_MS;

/** With memory for this many polls, two in a row can fail and nothing is lost. */
export const SAFE_POLLS = 3;

/** From when a poll asks for ended apps; 0 for all. */
export function sinceAfter(previous: PollHeader | undefined, began: number): number {
  if (!previous) return 0;
  // The clock has stepped back, so apps have ended at times that were already asked for.
  return began < previous.began ? Math.min(previous.nextSince, began - HOUR_MS) : previous.nextSince;
}

/** Sums up the apps of a poll as they arrive, and works out what the next poll must ask for. */
export class ListingStats {
  live = 0;
  ended = 0;
  hidden = 0;
  rejected = 0;
  heldMemory = 0;
  readonly vcoreSigns = new VcoreSigns();
  earliestStart = Number.POSITIVE_INFINITY;
  oldestInOverlap: number | undefined;
  private newlyEnded = 0;
  private oldestFinish = Number.POSITIVE_INFINITY;
  private oldestGrowing = Number.POSITIVE_INFINITY;
  private newestFinal = 0;
  private readonly overlapFrom: number;

  constructor(
    private readonly began: number,
    pollMinutes: number,
    private readonly previous: PollHeader | undefined,
  ) {
    // A list that spans three polls shows whether the ResourceManager remembers that many.
    this.overlapFrom = began - Math.max(MIN_OVERLAP_MS, 2 * pollMinutes * MINUTE_MS);
  }

  add(app: AppRecord): void {
    const ended = hasEnded(app);
    this.heldMemory += app.held[MEMORY] ?? 0;
    if (wasRejected(app)) this.rejected++;
    if (ended) this.ended++;
    else this.live++;
    if (isHidden(app)) {
      this.hidden++;
      return;
    }
    this.earliestStart = Math.min(this.earliestStart, app.started);
    if (!ended) {
      this.vcoreSigns.addLiveApp(app);
      return;
    }
    const { finished } = app;
    this.oldestFinish = Math.min(this.oldestFinish, finished);
    if (this.previous && finished > this.previous.began) this.newlyEnded++;
    if (finished >= this.overlapFrom) this.oldestInOverlap = Math.min(this.oldestInOverlap ?? finished, finished);
    if (hasFinalCounters(app, this.began)) this.newestFinal = Math.max(this.newestFinal, finished);
    else this.oldestGrowing = Math.min(this.oldestGrowing, finished);
  }

  /**
   * Reaches back to every app whose counters may still grow, and to the newest one whose counters are final.
   * Apps are forgotten oldest first, so seeing that one again proves that none has been forgotten since.
   */
  nextSince(): number {
    return Math.min(this.overlapFrom, this.oldestGrowing, this.newestFinal || Number.POSITIVE_INFINITY);
  }

  /** The share of the ResourceManager's memory of ended apps that one poll interval fills; 0 if it has room to spare. */
  memoryTurnover(epoch: number): number {
    const expected = this.previous?.epoch === epoch ? this.previous.witness : undefined;
    if (expected === undefined || this.oldestFinish <= expected) return 0;
    return this.ended === 0 ? 1 : this.newlyEnded / this.ended;
  }
}
