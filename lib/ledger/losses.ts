import { FirstList } from './first-list.js';
import { COUNT_LAG_MS, ListedApps } from './listed-apps.js';
import { type AppRecord, hasEnded, isHidden, type PollHeader } from './poll.js';
import { RunningSurpluses } from './running-surplus.js';
import { Shortfall } from './shortfall.js';

export type LossKind =
  | 'before-first-poll'
  | 'forgotten-by-id'
  | 'polls-missing'
  | 'forgotten'
  | 'maybe-forgotten'
  | 'restart'
  | 'vanished'
  | 'unlisted'
  | 'miscounted'
  | 'hidden';

/** A stretch of time in which apps are known or suspected to be missing. */
export interface Loss {
  kind: LossKind;
  from: number;
  to: number;
  /** How many, where that is known. */
  apps?: number;
}

const ALWAYS = Number.NEGATIVE_INFINITY;

/** Compares each poll with the one before, to find where the ResourceManager knew of apps that we never saw end. */
export class LossDetector {
  /** A loss that rests on a count shrinks or vanishes if later polls list the apps after all. */
  private readonly found: { loss: Loss; shortfall?: Shortfall }[] = [];
  /** By app, because one that shows up again was not lost after all. */
  private readonly vanished = new Map<string, Loss>();
  private readonly surpluses = new RunningSurpluses();
  private openShortfalls: Shortfall[] = [];
  private reference: ListedApps | undefined;
  private current!: ListedApps;
  private firstList: FirstList | undefined;

  /** What came before the first poll read matters only if that poll is later than `startsAfter`. */
  constructor(private readonly startsAfter: number) {}

  beginPoll(poll: PollHeader): void {
    this.current = new ListedApps(poll);
    const { reference } = this;
    // With no ended app before a restart, nothing but the ids can show that some were forgotten since.
    const goesByIds = reference
      ? reference.poll.epoch !== poll.epoch && reference.newestFinal === ALWAYS
      : poll.time > this.startsAfter;
    this.firstList = goesByIds ? new FirstList(this.current) : undefined;
  }

  addApp(app: AppRecord): void {
    const { current, reference } = this;
    const wasInFlight = reference?.inFlight.delete(app.id) ?? false;
    if (this.vanished.size > 0) this.vanished.delete(app.id);
    if (isHidden(app)) {
      const isNew = !hasEnded(app) || wasInFlight || !reference?.hidden.has(app.id);
      if (isNew) current.newlyHidden++;
      current.add(app, isNew);
    } else {
      let wasCounted = false;
      for (const shortfall of this.openShortfalls) wasCounted = shortfall.claim(app) || wasCounted;
      const newFrom = reference ? Math.min(reference.poll.began, current.poll.began) - COUNT_LAG_MS : ALWAYS;
      current.add(app, !wasCounted && (wasInFlight || app.finished >= newFrom));
    }
    this.firstList?.add(app);
  }

  endPoll(): void {
    const { current, reference, firstList } = this;
    const { poll } = current;
    for (const shortfall of this.openShortfalls) shortfall.closeAfter(poll.began);
    this.openShortfalls = this.openShortfalls.filter(({ isOpen }) => isOpen);
    if (reference && poll.follows < reference.poll.time) {
      // It ran at the same time as the reference and may have looked earlier, so what it lacks proves nothing.
      for (const id of current.inFlight) reference.inFlight.add(id);
      if (current.newlyHidden > 0) this.note('hidden', poll.follows, poll.time, current.newlyHidden);
      return;
    }
    const from = reference?.poll.time ?? ALWAYS;
    if (firstList && !reference) this.testFirst(firstList);
    else if (reference?.poll.final && poll.epoch !== reference.poll.epoch) this.testCounts(poll.epoch);
    else if (reference) this.testAgainst(reference);

    if (current.newlyHidden > 0) this.note('hidden', from, poll.time, current.newlyHidden);
    this.testRunning(from);
    this.reference = current;
  }

  losses(): Loss[] {
    const remaining = this.found
      .filter(({ shortfall }) => shortfall?.missing !== 0)
      .map(({ loss, shortfall }) => (shortfall ? { ...loss, apps: shortfall.missing } : loss));
    return [...remaining, ...this.surpluses.losses(), ...this.vanished.values()];
  }

  private testFirst(firstList: FirstList): void {
    const { poll, oldestFinish, endedInEpoch } = this.current;
    if (poll.since > 0) {
      this.noteMissingPolls(ALWAYS);
      return;
    }
    const absent = poll.endedCount ? poll.endedCount.before - endedInEpoch : undefined;
    const forgotten = absent === undefined ? undefined : Math.min(absent, firstList.mostForgotten());
    const unlisted = (absent ?? 0) - (forgotten ?? 0);
    if (unlisted > 0) this.noteShortfall('unlisted', ALWAYS, poll.time, unlisted);
    if (firstList.hidesRecovered()) this.note('unlisted', ALWAYS, poll.epoch, 1);

    const remembersEpoch = forgotten !== undefined && forgotten <= 0;
    if (remembersEpoch && poll.newCluster) return;
    const knownFrom = Math.min(oldestFinish, remembersEpoch ? poll.epoch : poll.time);
    this.note('before-first-poll', ALWAYS, knownFrom, remembersEpoch ? undefined : forgotten);
    const restart = firstList.restartThatForgot();
    if (restart !== undefined) this.note('forgotten-by-id', knownFrom, restart);
  }

  private testAgainst(reference: ListedApps): void {
    const { current } = this;
    const { poll, oldestFinish, newlyEnded } = current;
    const from = reference.poll.time;
    // Apps are forgotten oldest first, so all that are lost had ended by the time the oldest remembered one did.
    // Only those that a restart recovered go in another order.
    const lostBy = Math.max(from + 1, poll.epoch, Math.min(oldestFinish, poll.time));
    const remembersReference = oldestFinish <= reference.newestFinal;
    const isSameEpoch = poll.epoch === reference.poll.epoch;
    const hadEndedApps = reference.newestFinal > ALWAYS;
    // If there was no app to recover, only the ResourceManager's `keepsState` shows that nothing was lost.
    const recovered = current.showsRecovery || (poll.keepsState && !hadEndedApps && reference.inFlight.size === 0);
    const lostState = !isSameEpoch && !recovered;
    const vanishedBy = lostState ? Math.max(from + 1, poll.epoch) : remembersReference ? poll.time : lostBy;
    for (const id of reference.inFlight) {
      if (!reference.hidden.has(id)) this.vanished.set(id, { kind: 'vanished', from, to: vanishedBy, apps: 1 });
    }

    if (poll.since > reference.poll.began) {
      this.noteMissingPolls(from);
    } else if (!isSameEpoch) {
      if (lostState || (hadEndedApps && !remembersReference)) this.note('restart', from, vanishedBy);
      else if (this.firstList?.mayHaveForgotten()) this.note('maybe-forgotten', from, Math.max(from + 1, poll.epoch));
      this.testCounts(Math.max(from, poll.epoch));
    } else {
      const [earlier, later] = [reference.poll.endedCount, poll.endedCount];
      const missed = earlier && later ? later.before - earlier.after - newlyEnded : 0;
      const mostMissed = earlier && later ? later.after - earlier.before - newlyEnded : 1;
      if (missed > 0 && remembersReference) this.noteShortfall('unlisted', from, poll.time, missed);
      else if (missed > 0) this.noteShortfall('forgotten', from, lostBy, missed);
      else if (hadEndedApps && !remembersReference && mostMissed !== 0) this.note('maybe-forgotten', from, lostBy);
    }
  }

  /** Without the poll before, only an app that had ended by then shows that none has been forgotten since. */
  private noteMissingPolls(from: number): void {
    const { poll, oldestFinish } = this.current;
    this.note('polls-missing', from, Math.max(poll.follows, Math.min(oldestFinish, poll.time)));
  }

  /** For the first poll of an epoch, whose counts start at 0. */
  private testCounts(from: number): void {
    const { poll, endedInEpoch, oldestFinish } = this.current;
    const missed = (poll.endedCount?.before ?? 0) - endedInEpoch;
    const lostBy = oldestFinish > from ? Math.min(oldestFinish, poll.time) : poll.time;
    if (missed > 0) this.noteShortfall('forgotten', from, lostBy, missed);
  }

  /** The scheduler counts apps that a list filtered by user leaves out. */
  private testRunning(from: number): void {
    const { current, surpluses } = this;
    const surplus = current.runningSurplus();
    surpluses.addPoll(current.poll);
    if (surplus <= 0 || current.poll.listSettings?.isFiltered === false) return;
    surpluses.add(current.poll, from, this.openShortfall('running', surplus), current.heldMemory);
  }

  private note(kind: LossKind, from: number, to: number, apps?: number): void {
    this.found.push({ loss: { kind, from, to, apps } });
  }

  /** For ended apps that the ResourceManager counts and this poll does not list. */
  private noteShortfall(kind: LossKind, from: number, to: number, apps: number): void {
    this.found.push({ loss: { kind, from, to }, shortfall: this.openShortfall('ended', apps) });
  }

  private openShortfall(of: 'running' | 'ended', apps: number): Shortfall {
    const shortfall = new Shortfall(of, this.current, apps);
    this.openShortfalls.push(shortfall);
    return shortfall;
  }
}
