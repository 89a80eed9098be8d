import { type Day, hourIndex } from '../base/calendar.js';
import type { Amounts } from '../base/resources.js';
import { bridgeBetween } from './bridge.js';
import type { ClusterSizes } from './cluster-sizes.js';
import { Curve } from './curve.js';
import { type AppRecord, hasEnded, type PollHeader } from './poll.js';
import type { QueueHistory } from './queue-history.js';
import { anyFell, holdsAny, isSteady, outruns, type Reading } from './reading.js';
import { mayBeRecovering } from './spikes-and-dips.js';
import { hasUnreadable, unreadableIn, withoutUnreadable } from './unreadable.js';

/** Both days that meet at a midnight have at least this many polls from before it. */
const SHARED_READINGS = 6;
const NOTHING: Amounts = Object.freeze({});
const NONE: readonly string[] = Object.freeze([]);

/** What an app is known to have used by a time at which no poll read it. */
export type LoggedReading = Pick<Reading, 'time' | 'used'>;

/** The readings of one app that one day needs, and the curves through them. */
export class AppReadings {
  /** The resources whose counter could not be read at some time. */
  unreadable = NONE;
  private readonly live: Reading[] = [];
  /** The reading at the finish. It is replaced while the last containers are released. */
  private ending: Reading | undefined;
  /** The counters may be too low, so a later jump may be their recovery rather than a real burst. */
  private mayReturn = false;

  constructor(
    private readonly sizes: ClusterSizes,
    private readonly loggedReadings: readonly LoggedReading[] = [],
  ) {}

  get hasEnded(): boolean {
    return this.ending !== undefined;
  }

  get lastTime(): number {
    return Math.max(this.ending?.time ?? 0, this.live.at(-1)?.time ?? 0);
  }

  /** Whether any reading can be used. A counter that was read before the app's nodes had registered is too low. */
  get isTelling(): boolean {
    return this.hasEnded || this.live.some((reading) => !mayBeRecovering(reading) || holdsAny(reading));
  }

  add(app: AppRecord, { time: polledAt, epoch }: PollHeader): void {
    const { used, held, containers, retried } = app;
    const time = Math.max(app.readAt, app.started);
    const age = time - app.started;
    const reading: Reading = {
      time,
      polledAt,
      epoch,
      age,
      used,
      held,
      containers,
      retried,
      hasEnded: hasEnded(app),
      soundSince: undefined,
    };
    // After a restart the counter no longer holds all that came before.
    if (app.started >= epoch) for (const logged of this.loggedReadings) this.addBefore(reading, logged);
    const last = this.live.at(-1);
    if (hasUnreadable(used)) this.unreadable = [...new Set([...this.unreadable, ...unreadableIn(used)])];
    if (reading.hasEnded) {
      // An app that ended before the restart did not live through it: its saved figure goes on from its readings.
      // That figure repeats a retried master's past, though.
      if (app.finished < epoch && !last?.retried) reading.epoch = last?.epoch ?? 0;
      this.ending = reading;
    } else {
      this.mayReturn ||= mayBeRecovering(reading) || (last !== undefined && anyFell(last, reading));
      this.live.push(reading);
    }
  }

  /** Drops a reading to save memory. Only those next to an hour's edge, a move or a doubtful step affect the tables. */
  thin(day: Day, queueHistory: QueueHistory): void {
    const { live } = this;
    const index = live.length - SHARED_READINGS - 2;
    if (index < 1 || this.unreadable !== NONE || this.lastTime > day.end) return;
    const [before, reading, after] = live.slice(index - 1, index + 2) as [Reading, Reading, Reading];
    if (before.time < day.start || hourIndex(day, before.time) !== hourIndex(day, after.time)) return;
    if (
      queueHistory.hasMoveBetween(before.time, after.time) ||
      !this.isSound(before, reading) ||
      !this.isSound(reading, after)
    )
      return;
    after.soundSince = before.time;
    live.splice(index, 1);
  }

  curve(app: AppRecord): Curve {
    return this.curveThrough(app, this.live);
  }

  /**
   * The curve that says where the counters stood at a midnight. It rests only on readings that both days have, so that
   * they agree on it however differently they judge what came before.
   */
  sharedCurve(app: AppRecord, midnight: number, whole: Curve): Curve {
    if (this.live.length <= SHARED_READINGS || this.lastTime <= midnight) return whole;
    const first = this.live.findLastIndex(({ time }) => time <= midnight) + 1 - SHARED_READINGS;
    return first > 0 ? this.curveThrough(app, this.live.slice(first)) : whole;
  }

  private addBefore(next: Reading, { time, used }: LoggedReading): void {
    const last = this.live.at(-1);
    const age = next.age - (next.time - time);
    const reading = { ...next, time, age, used, held: NOTHING, containers: 0, hasEnded: false, soundSince: last?.time };
    const isBetween = time > (last?.time ?? 0) && time < next.time && !anyFell(reading, next);
    if (isBetween && !(last && anyFell(last, reading))) this.live.push(reading);
  }

  private isSound(from: Reading, to: Reading): boolean {
    if (isSteady(from, to)) return true;
    if (this.mayReturn && Object.keys(to.used).some((resource) => outruns(from, to, resource))) return false;
    return bridgeBetween(from, to, this.sizes.fitOf(from, to)) === undefined;
  }

  private curveThrough(app: AppRecord, live: readonly Reading[]): Curve {
    const { ending } = this;
    // A restart can renew the launch time, and a container is billed from a moment before it.
    const usedBeforeLaunch = live.some(({ time, used }) => time <= app.launched && Object.values(used).some(Boolean));
    const hasLaunch = app.launched > app.started && app.launched <= app.readAt && !usedBeforeLaunch;
    const time = hasLaunch ? app.launched : app.started;
    const firstEpoch = (live[0] ?? ending)?.epoch ?? 0;
    const launch: Reading = {
      time,
      polledAt: time,
      epoch: time < firstEpoch ? 0 : firstEpoch,
      age: time - app.started,
      used: NOTHING,
      held: NOTHING,
      containers: 0,
      retried: undefined,
      hasEnded: false,
      soundSince: undefined,
    };

    const readings = [launch];
    for (const reading of live)
      if (reading.time > time && (!ending || reading.time < ending.time)) readings.push(reading);
    if (ending) readings.push(ending);
    return new Curve(this.unreadable === NONE ? readings : withoutUnreadable(readings), this.sizes);
  }
}
