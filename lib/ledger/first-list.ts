import type { ListedApps } from './listed-apps.js';
import { partsOfId } from './origins.js';
import { type AppRecord, hasEnded, isHidden } from './poll.js';

const FEWEST_BEFORE_PRUNING = 1000;

type AppId = ReturnType<typeof partsOfId>;

function isLower(a: AppId, b: AppId): boolean {
  return a.epoch < b.epoch || (a.epoch === b.epoch && a.number < b.number);
}

/**
 * Finds missing apps in a first poll, which has no earlier one to compare with. Its oldest finish proves something only
 * if apps were forgotten oldest first. Each epoch numbers its apps consecutively, so the ids show where that was not
 * so.
 */
export class FirstList {
  private readonly epochs = new Set<number>();
  /** How the ids of the poll's own epoch begin. */
  private readonly prefix: string;
  private lowestEnded: AppId | undefined;
  /** Of this epoch: the apps that may have been submitted before the oldest finish, and the lowest number after it. */
  private early: { number: number; started: number }[] = [];
  private lowestLater = Number.POSITIVE_INFINITY;
  private pruneAt = FEWEST_BEFORE_PRUNING;

  constructor(private readonly listed: ListedApps) {
    this.epochs.add(listed.poll.epoch);
    this.prefix = `application_${listed.poll.epoch}_`;
  }

  add(app: AppRecord): void {
    const isOfEpoch = app.id.startsWith(this.prefix);
    const epoch = this.listed.poll.epoch;
    const id = isOfEpoch ? { epoch, number: Number(app.id.slice(this.prefix.length)) } : partsOfId(app.id);
    if (Number.isNaN(id.epoch + id.number)) return;
    if (hasEnded(app) && !isHidden(app) && (!this.lowestEnded || isLower(id, this.lowestEnded))) this.lowestEnded = id;
    if (!isOfEpoch) this.epochs.add(id.epoch);
    else if (app.started > this.listed.oldestFinish) this.lowestLater = Math.min(this.lowestLater, id.number);
    else if (this.early.push({ number: id.number, started: app.started }) >= this.pruneAt) this.prune();
  }

  /** How many of this epoch's ended apps can be absent because they were forgotten, rather than left out of the list. */
  mostForgotten(): number {
    const { poll, ended, oldestFinish } = this.listed;
    if (oldestFinish < poll.epoch || this.hasRoom()) return 0;
    if (ended === 0 || poll.listSettings?.isFiltered === false) return Number.POSITIVE_INFINITY;
    // A forgotten app ended before the oldest finish, so it was submitted before it.
    this.prune();
    const highestEarly = this.early.reduce((highest, { number }) => Math.max(highest, number), 0);
    const undecided = Math.max(0, this.lowestLater - highestEarly - 1);
    // A memory that turned over more than once between two submissions is less likely than a filter.
    return highestEarly - this.early.length + Math.min(undecided, ended);
  }

  /** After a restart, recovered apps are forgotten in the order of their ids. Gives the restart, if some may have been. */
  restartThatForgot(): number | undefined {
    const { oldestFinish, newestFinish } = this.listed;
    const restarts = [...this.epochs].filter((epoch) => epoch > oldestFinish && epoch <= newestFinish);
    return restarts.length > 0 && this.mayHaveForgotten() ? Math.max(...restarts) : undefined;
  }

  mayHaveForgotten(): boolean {
    return !this.hasRoom() && this.lacksLowerId();
  }

  /** Earlier epochs' apps are in no count, so only an id that cannot have been forgotten shows a filter at work. */
  hidesRecovered(): boolean {
    const { poll, oldestFinish } = this.listed;
    return poll.listSettings?.isFiltered === true && oldestFinish < poll.epoch && this.hasRoom() && this.lacksLowerId();
  }

  private lacksLowerId(): boolean {
    const { lowestEnded } = this;
    if (!lowestEnded) return false;
    const lower = this.listed.live.map(partsOfId).filter((id) => isLower(id, lowestEnded));
    return lower.length !== lowestEnded.number - 1 || lower.some(({ epoch }) => epoch !== lowestEnded.epoch);
  }

  /** The list is shorter than the ResourceManager's memory, by more than the apps that were ending as it was made. */
  private hasRoom(): boolean {
    const { poll, ended, recentlyEnded } = this.listed;
    const endedMeanwhile = poll.endedCount ? poll.endedCount.after - poll.endedCount.before : recentlyEnded.length;
    return poll.listSettings !== undefined && ended + endedMeanwhile < poll.listSettings.remembers;
  }

  private prune(): void {
    const { oldestFinish } = this.listed;
    for (const { number, started } of this.early) {
      if (started > oldestFinish) this.lowestLater = Math.min(this.lowestLater, number);
    }
    this.early = this.early.filter(({ started }) => started <= oldestFinish);
    this.pruneAt = Math.max(FEWEST_BEFORE_PRUNING, 2 * this.early.length);
  }
}
