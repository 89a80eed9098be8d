import { type Day, HOUR_MS } from '../base/calendar.js';
import { type Amounts, addAmounts, VCORES } from '../base/resources.js';
import { AppNotes } from './app-notes.js';
import type { LoggedReading } from './app-readings.js';
import { AppTrack } from './app-track.js';
import { CapacityCurve } from './capacity.js';
import { ClusterSizes } from './cluster-sizes.js';
import type { DayFacts, DayTally, LiveApp } from './day.js';
import { IdSet } from './id-set.js';
import { LossDetector } from './losses.js';
import { type AppRecord, hasEnded, hasFinalCounters, isHidden, type PollHeader } from './poll.js';
import { QueuePaths } from './queue-paths.js';
import { type Evidence, judgeDay, type PollTimes } from './status.js';
import { DayVcores } from './vcores.js';
import type { DayWindow, PollRef } from './window.js';

/** An app unseen until after the day before closed is carried over only if it is this young; else it is prorated. */
const CARRY_LIMIT_MS = HOUR_MS;

/**
 * Accounts for one day from the polls of its window, which it is given in order and sees once.
 * An app goes to the tallies as soon as its counters are final, so memory follows the live apps.
 */
export class DayLedger {
  /** What `finish` judged the day by. */
  evidence!: Evidence;
  private readonly tracks = new Map<string, AppTrack>();
  /** Ended apps are listed by several polls in a row. */
  private readonly done = new IdSet();
  /** Apps that were listed but could not be accounted. */
  private readonly passedOver = new IdSet();
  private readonly notes = new AppNotes();
  private readonly used: Amounts = {};
  private readonly damagedPolls: string[] = [];
  private readonly pollTimes: PollTimes[] = [];
  private readonly queues = new QueuePaths();
  private readonly sizes = new ClusterSizes();
  private readonly vcores: DayVcores;
  private readonly losses: LossDetector;
  private readonly capacity: CapacityCurve;
  private poll!: PollHeader;
  private live: LiveApp[] = [];
  private isPastPreviousClose = false;
  /** The newest lost poll that the previous day may have used. What that poll saw must not be billed again. */
  private lostPoll = 0;
  private carryFrom = Number.POSITIVE_INFINITY;

  constructor(
    readonly day: Day,
    private readonly window: DayWindow,
    private readonly tallies: readonly DayTally[],
    private readonly loggedReadings?: ReadonlyMap<string, readonly LoggedReading[]>,
  ) {
    this.vcores = new DayVcores(day);
    this.losses = new LossDetector(day.start);
    this.capacity = new CapacityCurve(day, window.lives);
  }

  beginPoll(ref: PollRef, poll: PollHeader): void {
    const { previousClose } = this.window;
    this.isPastPreviousClose = previousClose !== undefined && ref.key > previousClose.key;
    const isAfterLostPoll = poll.follows > (this.pollTimes.at(-1)?.time ?? poll.follows);
    if (isAfterLostPoll) this.noteLostPoll(poll.follows);
    if (this.pollTimes.length === 0 && previousClose) {
      // We can be sure that no earlier day has billed an app only if it started after our first poll.
      this.carryFrom = Math.max(poll.time, Math.min(this.day.start - CARRY_LIMIT_MS, previousClose.time));
    }
    this.poll = poll;
    this.live = [];
    this.pollTimes.push({ time: poll.time, epoch: poll.epoch, final: poll.final, newCluster: poll.newCluster });
    this.vcores.addPoll(poll);
    this.sizes.addPoll(poll);
    this.queues.update(poll);
    this.losses.beginPoll(poll);
    this.capacity.addPoll(poll);
  }

  addApps(apps: readonly AppRecord[]): void {
    for (const app of apps) {
      this.losses.addApp(app);
      if (isHidden(app)) {
        this.passedOver.add(app.id);
        continue;
      }
      const track = app.started <= this.day.end ? this.account(app) : undefined;
      if (hasEnded(app)) continue;
      this.vcores.signs.addLiveApp(app);
      this.live.push({ app, queue: track?.queue ?? this.queues.queueOf(app).path });
    }
  }

  endPoll(): void {
    this.losses.endPoll();
    for (const tally of this.tallies) tally.addPoll?.(this.poll, this.live);
  }

  /** A neighbouring day's damaged poll costs this day one reading at most; the next poll's overlap makes up for it. */
  skipDamagedPoll(ref: PollRef): void {
    this.noteLostPoll(ref.time);
    if (ref.time >= this.day.start && ref.time < this.day.end) this.damagedPolls.push(ref.key);
  }

  finish(): DayFacts {
    for (const [id, track] of this.tracks) this.release(id, track);
    const { closed, polls } = this.window;
    const offered = this.capacity.result();
    const vcoresCountContainers = this.vcores.countContainers();
    // Vcores that count containers are not bounded by the cluster's.
    const used = vcoresCountContainers === false ? this.used : { ...this.used, [VCORES]: 0 };
    this.evidence = {
      closed,
      polls: this.pollTimes,
      losses: this.losses.losses(),
      damagedPolls: this.damagedPolls,
      notes: this.notes,
      used,
      capacity: offered.capacity,
    };
    return {
      ...judgeDay(this.day, this.evidence),
      ...offered,
      closed,
      polls: polls.length,
      vcoresCountContainers,
    };
  }

  private noteLostPoll(time: number): void {
    if (time <= (this.window.previousClose?.time ?? 0)) this.lostPoll = Math.max(this.lostPoll, time);
  }

  /** Gives the app's track, if it has one. */
  private account(app: AppRecord): AppTrack | undefined {
    const { day, poll, tracks } = this;
    const { id } = app;
    let track = tracks.size > 0 ? tracks.get(id) : undefined;
    const endedBefore = hasEnded(app) && app.finished <= day.start;
    const isFinal = hasFinalCounters(app, poll.began);
    const mayBeCarried = app.started >= this.carryFrom && app.started > this.lostPoll;
    if (!track && endedBefore && !mayBeCarried && (isFinal || this.isPastPreviousClose)) return undefined;
    if (!track && this.done.has(id)) return undefined;

    const queue = this.queues.queueOf(app);
    if (track) {
      if (this.isPastPreviousClose && track.lastPoll > this.lostPoll) track.pinOpening();
      if (!track.add(app, queue, poll) || isFinal) this.release(id, track);
      return track;
    }
    track = new AppTrack(day, this.sizes, app, queue, poll, this.loggedReadings?.get(id));
    if (this.isPastPreviousClose && mayBeCarried && app.started < day.start && !this.passedOver.has(id)) {
      track.openAtZero();
      this.notes.add('carried', id);
    }
    if (isFinal) this.release(id, track);
    else tracks.set(id, track);
    return track;
  }

  private release(id: string, track: AppTrack): void {
    if (this.tracks.size > 0) this.tracks.delete(id);
    this.done.add(id);
    const share = track.share(this.notes);
    if (!share) return;
    addAmounts(this.used, share.used);
    for (const tally of this.tallies) tally.addApp?.(share);
  }
}
