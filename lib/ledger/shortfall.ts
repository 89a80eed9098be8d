import { COUNT_LAG_MS, LIST_LAG_MS, type ListedApps } from './listed-apps.js';
import { type AppRecord, hasEnded, type PollHeader, wasRejected } from './poll.js';

/** Apps that a poll counted and did not list. Its lists may merely have been stale, which the next polls show. */
export class Shortfall {
  private readonly found = new Set<string>();
  /** Kept only while later polls may still list the missing apps. */
  private listed: { poll: PollHeader; ids: Set<string> } | undefined;

  constructor(
    private readonly of: 'running' | 'ended',
    { poll, live, recentlyEnded }: ListedApps,
    private readonly apps: number,
  ) {
    this.listed = { poll, ids: new Set(of === 'ended' ? recentlyEnded : [...live, ...recentlyEnded]) };
  }

  get missing(): number {
    return Math.max(0, this.apps - this.found.size);
  }

  get isOpen(): boolean {
    return this.listed !== undefined;
  }

  /** Takes an app of a later poll. True if it is one of the ended apps that were missing. */
  claim(app: AppRecord): boolean {
    const { listed } = this;
    if (!listed || this.missing === 0 || listed.ids.has(app.id) || wasRejected(app)) return false;
    const { began, time } = listed.poll;
    const hadEnded = hasEnded(app) && app.finished <= time + COUNT_LAG_MS;
    if (hadEnded && app.finished < began - LIST_LAG_MS) return false;
    const wasMissed = this.of === 'ended' ? hadEnded : app.started <= time;
    if (wasMissed) this.found.add(app.id);
    return wasMissed && this.of === 'ended';
  }

  /** Once a poll has begun so much later that no cache could serve both, there is no more to learn. */
  closeAfter(pollBegan: number): void {
    if (this.listed && pollBegan > this.listed.poll.time + LIST_LAG_MS) this.listed = undefined;
  }
}
