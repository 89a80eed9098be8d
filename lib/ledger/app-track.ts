import { type Day, hourIndex, MINUTE_MS } from '../base/calendar.js';
import { total } from '../base/collections.js';
import type { Amounts } from '../base/resources.js';
import type { AppNotes } from './app-notes.js';
import { AppReadings, type LoggedReading } from './app-readings.js';
import type { ClusterSizes } from './cluster-sizes.js';
import type { Curve } from './curve.js';
import type { AppDay, HourlySeconds, Preemption } from './day.js';
import { type AppRecord, hasEnded, type PollHeader } from './poll.js';
import { preemptionBetween } from './preemption.js';
import { divideAmongQueues, QueueHistory, type QueuePeriod } from './queue-history.js';
import type { FoundQueue } from './queue-paths.js';
import { unreadableIn, without } from './unreadable.js';

const LONGEST_CORRECTION_MS = 30 * MINUTE_MS;
const NOTHING: Amounts = Object.freeze({});
const NO_PREEMPTIONS: readonly Preemption[] = Object.freeze([]);

/** The curve at the day's start as the day before saw it when it closed. Both days use these values. */
interface Opening {
  billed: Amounts;
  counter: Amounts;
  /** Resources that had no readable counter by then, and so have no opening. */
  unknown: readonly string[];
}

const AT_ZERO: Opening = { billed: NOTHING, counter: NOTHING, unknown: [] };

/** One app, followed through the polls of one day. */
export class AppTrack {
  /** The time of the newest poll that listed it. */
  lastPoll: number;
  private readonly readings: AppReadings;
  private readonly queueHistory: QueueHistory;
  private opening: Opening | undefined;
  private preemptions = NO_PREEMPTIONS;
  private latest: AppRecord;
  private latestEpoch: number;

  constructor(
    private readonly day: Day,
    private readonly sizes: ClusterSizes,
    app: AppRecord,
    queue: FoundQueue,
    poll: PollHeader,
    loggedReadings: readonly LoggedReading[] | undefined,
  ) {
    this.latest = app;
    this.latestEpoch = poll.epoch;
    this.lastPoll = poll.time;
    this.queueHistory = new QueueHistory(queue);
    this.readings = new AppReadings(sizes, loggedReadings);
    this.readings.add(app, poll);
    this.notePreemption(preemptionBetween(undefined, app, app.started < poll.epoch));
  }

  /** The full path, as of the newest reading. */
  get queue(): string {
    return this.queueHistory.current.path;
  }

  /** Returns false, and takes nothing, if the app had ended before this epoch: it keeps the figure it ended with. */
  add(app: AppRecord, queue: FoundQueue, poll: PollHeader): boolean {
    const { day, readings, queueHistory } = this;
    this.lastPoll = poll.time;
    const isNewEpoch = poll.epoch !== this.latestEpoch;
    if (readings.hasEnded && isNewEpoch) return false;
    // Polls that overlap, or a clock that steps back, bring readings older than the one we have.
    if (!hasEnded(app) && (readings.hasEnded || app.readAt <= this.latest.readAt)) return true;
    queueHistory.add(this.latest, app, queue);
    this.notePreemption(preemptionBetween(this.latest, app, isNewEpoch));
    readings.add(app, poll);
    if (this.opening || app.started >= day.start) readings.thin(day, queueHistory);
    this.latest = app;
    this.latestEpoch = poll.epoch;
    return true;
  }

  /** Fixes the curve's value at the day's start, before any reading that the day before did not see. */
  pinOpening(): void {
    if (this.opening || this.latest.started > this.day.start || !this.readings.isTelling) return;
    this.opening = this.openingOn(this.readings.curve(this.latest));
  }

  /** For an app that the day before closed without: all its usage falls to this day. */
  openAtZero(): void {
    this.opening = AT_ZERO;
  }

  /** The app's share of the day; undefined if it was neither alive in it nor billed for it. Doubts go to `notes`. */
  share(notes: AppNotes): AppDay | undefined {
    const { day, latest, readings, preemptions } = this;
    const curve = readings.curve(latest);
    const opening = this.finalOpening(curve);
    const closing = readings.sharedCurve(latest, day.end, curve);
    const used: Amounts = {};
    const hourly: HourlySeconds[] = [];
    let adjustment = NOTHING;
    let isBilled = false;

    for (const resource of curve.resources) {
      const hours = this.hoursOf(curve, resource, opening.billed[resource] ?? 0);
      const seconds = total(hours.seconds);
      used[resource] = seconds;
      isBilled ||= seconds > 0;
      hourly.push(hours);
      const added = seconds - (closing.counterAt(resource, day.end) - (opening.counter[resource] ?? 0));
      if (added !== 0) adjustment = { ...adjustment, [resource]: added };
    }

    const lastTime = Math.max(latest.readAt, latest.started);
    const isAlive = lastTime > day.start && (latest.started < day.end || lastTime === day.end);
    if (!isAlive && !isBilled && adjustment === NOTHING) return undefined;

    const periods = this.queueHistory.during(day);
    const share: AppDay = {
      app:
        readings.unreadable.length > 0 ? { ...latest, used: without(latest.used, unreadableIn(latest.used)) } : latest,
      queue: (periods.at(-1) as QueuePeriod).path,
      used,
      hourly,
      adjustment,
      adjustmentReason: this.reasonFor(curve, adjustment),
      preemptions,
    };
    if (periods.length > 1) {
      const billedBy = (resource: string, time: number): number =>
        Math.max(0, curve.billedAt(resource, time) - (opening.billed[resource] ?? 0));
      share.byQueue = divideAmongQueues(periods, hourly, billedBy);
    }
    this.noteDoubts(notes, curve, share);
    if (isBilled && periods.some(({ isGuess }) => isGuess))
      notes.add('guessed-queue', `${latest.id} in ${share.queue}`);
    return share;
  }

  private openingOn(curve: Curve): Opening {
    const { day, latest, readings } = this;
    const shared = readings.sharedCurve(latest, day.start, curve);
    const unknown = readings.unreadable.filter((resource) => !curve.resources.includes(resource));
    const opening: Opening = { billed: {}, counter: {}, unknown };
    for (const resource of curve.resources) {
      opening.billed[resource] = curve.billedAt(resource, day.start);
      opening.counter[resource] = shared.counterAt(resource, day.start);
    }
    return opening;
  }

  /**
   * Later readings can move the curve's value at the day's start, and this day then bills the difference. But if the
   * cluster could not have held that much around midnight, the difference belongs to the app's whole past, and is not
   * billed.
   */
  private finalOpening(curve: Curve): Opening {
    const pinned = this.opening;
    if (pinned === AT_ZERO || this.latest.started > this.day.start) return AT_ZERO;
    const opening = this.openingOn(curve);
    if (!pinned) return opening;
    for (const resource of curve.resources.filter((name) => !pinned.unknown.includes(name))) {
      const billed = pinned.billed[resource] ?? 0;
      const difference = Math.abs((opening.billed[resource] ?? 0) - billed);
      if (this.sizes.couldHold(resource, difference, LONGEST_CORRECTION_MS)) opening.billed[resource] = billed;
      opening.counter[resource] = pinned.counter[resource] ?? 0;
    }
    return opening;
  }

  private hoursOf(curve: Curve, resource: string, billedBefore: number): HourlySeconds {
    const { day } = this;
    const firstHour = this.opening ? 0 : hourIndex(day, this.latest.started);
    const lastHour = hourIndex(day, this.readings.lastTime);
    const seconds: number[] = [];
    let billed = billedBefore;
    for (let hour = firstHour; hour <= lastHour; hour++) {
      const onCurve = curve.billedAt(resource, day.hourEdges[hour + 1] as number);
      // The opening can lie above the curve, if the day before closed on a spike.
      seconds.push(Math.max(0, onCurve - billed));
      billed = Math.max(billed, onCurve);
    }
    return { resource, firstHour, seconds };
  }

  private reasonFor({ bridges }: Curve, adjustment: Amounts): string {
    if (bridges.length === 0) return adjustment === NOTHING ? '' : 'counter fell';
    const inDay = bridges.filter((bridge) => this.overlapsDay(bridge));
    const telling = inDay.length === 0 && adjustment !== NOTHING ? bridges : inDay;
    return [...new Set(telling.map(({ reason }) => reason))].sort().join(' and ');
  }

  private noteDoubts(notes: AppNotes, { bridges, oversized }: Curve, { app, adjustmentReason }: AppDay): void {
    const everUnreadable = this.readings.unreadable;
    const unreadable = everUnreadable.length > 0 ? unreadableIn(this.latest.used) : everUnreadable;
    if (unreadable.length > 0) notes.add('unreadable', `${unreadable.join(' and ')} of ${app.id}`);
    if (!this.readings.isTelling && app.launched < Math.min(this.latestEpoch, this.day.end))
      notes.add('uncounted', app.id);
    if (bridges.some((bridge) => bridge.roseFalsely && this.overlapsDay(bridge))) notes.add('false-rise', app.id);
    else if (adjustmentReason || everUnreadable.length > unreadable.length) notes.add('bridged', app.id);
    if (oversized.some((stretch) => this.overlapsDay(stretch))) notes.add('oversized', app.id);
  }

  private overlapsDay({ from, to }: { from: number; to: number }): boolean {
    return from < this.day.end && to > this.day.start;
  }

  private notePreemption(preemption: Preemption | undefined): void {
    if (preemption && preemption.time > this.day.start && preemption.time <= this.day.end) {
      this.preemptions = [...this.preemptions, preemption];
    }
  }
}
