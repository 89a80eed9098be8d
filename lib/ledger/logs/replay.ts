import { MINUTE_MS } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { type Amounts, addAmounts, VCORES } from '../../base/resources.js';
import { type CapacityState, LoggedCapacity, newCapacityState } from './capacity.js';
import { CompletenessCheck, type CompletenessState, newCompletenessState } from './completeness.js';
import { type ContainerEvent, type EventOf, type LogEvent, parseSize, type Size } from './events.js';
import { finalizeApp, LONGEST_ENDING_MS } from './finalize-app.js';
import { type FinalizedIds, idsWithoutSummary, isFinalized, markFinalized } from './finalized-ids.js';
import type { LogCoverage, LogFacts, LoggedApp } from './history.js';
import { overlapping, type Span } from './spans.js';
import { newTrack, noteQueue, type QueueUsage, release, type Track } from './track.js';

const SWEEP_INTERVAL_MS = 5 * MINUTE_MS;
/** The scheduler releases an app's last containers on another thread, a moment before or after the summary. */
const RELEASE_LAG_MS = 5000;

/** Plain data, so that a replay can be stored and resumed. The names of its fields are stored too. */
export interface ReplayState {
  tracks: Map<string, Track>;
  /** The apps that have been finalised and passed on. */
  settled: FinalizedIds;
  /** The state of the check for missing lines. */
  proof: CompletenessState;
  capacity: CapacityState;
  queuePaths: Set<string>;
  nextSweep: number;
}

export function newReplayState(coverage: LogCoverage): ReplayState {
  return {
    tracks: new Map(),
    settled: new Map(),
    proof: newCompletenessState(coverage),
    capacity: newCapacityState(),
    queuePaths: new Set(),
    nextSweep: 0,
  };
}

/**
 * Turns the log's events into apps, in one pass in order of time. An app is passed on soon after it ends, so only the
 * live apps are kept in memory.
 */
export class Replay {
  private readonly completeness: CompletenessCheck;
  private readonly capacity: LoggedCapacity;
  private readonly sizes = new Map<Size, Amounts>();

  constructor(
    readonly state: ReplayState,
    private readonly coverage: LogCoverage,
    private readonly onApp: (app: LoggedApp) => void,
  ) {
    this.completeness = new CompletenessCheck(state.proof, coverage);
    this.capacity = new LoggedCapacity(state.capacity, coverage.main?.from ?? coverage.from);
  }

  add(event: LogEvent): void {
    const [time] = event;
    const { completeness, capacity, state } = this;
    completeness.advanceTo(time);
    if (time >= state.nextSweep) this.sweep(time);
    switch (event[1]) {
      case 'allocated':
      case 'recovered':
      case 'gone':
      case 'released':
        this.addContainer(event);
        break;
      case 'active':
        completeness.addActivation(time);
        capacity.addRestart(state.proof.restarts.at(-1) as Span);
        break;
      case 'issued': {
        const [, , appNumber] = event;
        completeness.addIssued(time, appNumber);
        break;
      }
      case 'submitted': {
        const [, , app] = event;
        this.addSubmission(time, app);
        break;
      }
      case 'accepted':
        this.addAcceptance(event);
        break;
      case 'owned': {
        const [, , app, user] = event;
        this.trackOf(time, app, user);
        break;
      }
      case 'let-go':
        this.letGo(event);
        break;
      case 'moved':
        this.addMove(event);
        break;
      case 'ending':
        this.addEnding(event);
        break;
      case 'summary':
        this.addSummary(event);
        break;
      case 'capacity':
      case 'nodes-changed': {
        const [, kind, total] = event;
        capacity.addTotal(time, this.amounts(total), kind === 'nodes-changed');
        break;
      }
      case 'node-resized': {
        const [, , before, after] = event;
        capacity.addResize(time, this.amounts(before), this.amounts(after));
        break;
      }
    }
  }

  /** Passes on the remaining apps. The replay cannot continue after this. */
  finish(): LogFacts {
    const { state, completeness, coverage } = this;
    completeness.finish();
    this.capacity.advanceTo(coverage.to);
    let liveApps = 0;
    for (const track of state.tracks.values()) {
      this.discardFalseEnd(track, coverage.to);
      if (!track.summary && !track.ending && !completeness.breakAfter(track.lastLine)) liveApps++;
      this.finalize(track);
    }
    const summariesEnd = Math.min(
      coverage.to,
      coverage.main?.from ?? coverage.to,
      coverage.containers?.from ?? coverage.to,
    );
    return {
      lives: completeness.lives(),
      doubts: [...state.proof.doubts, ...state.capacity.doubts, ...idsWithoutSummary(state.settled, summariesEnd)],
      capacity: state.capacity.steps,
      queuePaths: [...state.queuePaths].sort(),
      liveApps,
    };
  }

  /** Undefined, and the line is refused, if the app has long ended or belongs to someone else. */
  private trackOf(time: number, app: string, user: string): Track | undefined {
    const { tracks, settled } = this.state;
    let track = tracks.get(app);
    if (!track && !isFinalized(settled, app)) {
      track = newTrack(app, time, this.completeness.mayHaveUnseenApps(time));
      tracks.set(app, track);
    }
    if (!track || (user !== '' && track.user !== '' && user !== track.user)) {
      this.completeness.refuse(time);
      return undefined;
    }
    track.user ||= user;
    this.completeness.noteLine(track.lastLine, time);
    track.lastLine = time;
    return track;
  }

  private addSubmission(time: number, app: string): void {
    const track = this.trackOf(time, app, '');
    if (track) track.submitted ??= time;
    this.completeness.addSubmission(app);
  }

  private addAcceptance([time, , liveApps, app, user, queue]: EventOf<'accepted'>): void {
    const track = this.trackOf(time, app, user);
    if (!track) return;
    track.isVouchedFor = true;
    noteQueue(track, queue);
    this.noteQueuePath(queue);
    this.completeness.noteApp(app);
    if (!track.ending) this.completeness.addAccepted(app, liveApps);
  }

  private addMove([time, , app, queue]: EventOf<'moved'>): void {
    const track = this.trackOf(time, app, '');
    if (!track) return;
    const last = track.stays.at(-1) as QueueUsage;
    // The Capacity scheduler's line and the audit's tell of the same move.
    if (time - last.from > RELEASE_LAG_MS || (queue !== '' && last.queue !== '')) {
      track.stays.push({ from: time, queue: '', usage: new Map() });
    }
    noteQueue(track, queue);
    this.noteQueuePath(queue);
  }

  private addEnding([time, , app, state]: EventOf<'ending'>): void {
    this.completeness.addEnding(app);
    const track = this.trackOf(time, app, '');
    if (track) track.ending = { time, state };
  }

  private addSummary([time, , app, summary]: EventOf<'summary'>): void {
    this.completeness.noteApp(app);
    if (isFinalized(this.state.settled, app)) return;
    const earlier = this.state.tracks.get(app);
    if (earlier?.summary) {
      if (earlier.summary.finished === summary.finished) return;
      // If two summaries differ, one is false. It is the first if the app continued after it.
      this.completeness.refuse(time);
      if (earlier.lastLine <= earlier.summary.time + RELEASE_LAG_MS) return;
    }
    const track = this.trackOf(time, app, summary.user);
    if (track) track.summary = { ...summary, time };
  }

  private addContainer([time, kind, app, id, sizeText, user, queue, created]: ContainerEvent): void {
    const isNodeRelease = kind === 'released' && user === '';
    if (isNodeRelease && (this.state.tracks.get(app)?.letGo.delete(id) ?? isFinalized(this.state.settled, app))) return;
    const size = this.amounts(sizeText);
    if (kind === 'allocated' && !this.capacity.couldHold(size)) {
      this.completeness.refuse(time);
      return;
    }
    const track = this.trackOf(time, app, user);
    if (!track) return;
    noteQueue(track, queue);
    const known = track.held.get(id);
    if (!known) addAmounts(track.allocated, size);
    track.mostVcores = Math.max(track.mostVcores, size[VCORES] ?? 0);
    if (created !== undefined) this.completeness.addRecoveredContainer();
    // A node reports containers until their master has heard of their end, so some were released before the restart.
    const wasReleased =
      created !== undefined &&
      !known &&
      (this.completeness.showsContainersAt(created) || track.orphans.some(({ container }) => container === id));
    if (wasReleased && kind === 'gone') return;

    if (kind === 'allocated' || kind === 'recovered') {
      // Old releases log one allocation twice, and again when they recover it.
      if (known) known.seen = time;
      else track.held.set(id, { from: kind === 'allocated' || wasReleased ? time : undefined, seen: time, size });
      track.master ??= id;
      track.launched ??= time;
      return;
    }
    if (kind === 'gone') track.cuts[0] = { from: this.state.proof.restarts.at(-1)?.from ?? time - 1, to: time };
    release(track, id, time, known && known.size !== size ? this.smallerSize(track, known.size, size) : size);
  }

  private letGo([time, , app, id]: EventOf<'let-go'>): void {
    const track = this.state.tracks.get(app);
    const known = track?.held.get(id);
    if (!track || !known) return;
    release(track, id, time, known.size);
    track.letGo.add(id);
  }

  /** No line says when a container was resized, so the smaller size is billed. The counters supply any growth. */
  private smallerSize(track: Track, first: Amounts, last: Amounts): Amounts {
    const size: Amounts = {};
    for (const resource in { ...first, ...last }) {
      size[resource] = Math.min(first[resource] ?? 0, last[resource] ?? 0);
      track.isIrregular ||= first[resource] !== last[resource];
    }
    return size;
  }

  private sweep(time: number): void {
    this.state.nextSweep = time - (time % SWEEP_INTERVAL_MS) + SWEEP_INTERVAL_MS;
    for (const track of this.state.tracks.values()) {
      this.discardFalseEnd(track, time);
      const end = track.summary?.time ?? track.ending?.time;
      if (end === undefined) continue;
      const isTidy = track.held.size === 0 && track.orphans.length === 0;
      const wait = track.summary && track.held.size === 0 ? MINUTE_MS : LONGEST_ENDING_MS;
      if (time > end + wait && (isTidy || !this.completeness.hasPendingGaps)) this.finalize(track);
    }
  }

  /** Discards an app's end if its master keeps running, unless a break in the log could have hidden the release. */
  private discardFalseEnd(track: Track, now: number): void {
    const end = track.summary?.time ?? track.ending?.time;
    const master = track.held.get(track.master ?? '');
    if (end === undefined || !master || now <= end + LONGEST_ENDING_MS) return;
    const { containers } = this.coverage;
    const isWatched =
      containers && containers.to >= now && overlapping(containers.gaps, { from: master.seen, to: now }).length === 0;
    if (!isWatched || this.completeness.breakAfter(master.seen)) return;
    this.completeness.refuse(end);
    track.summary = undefined;
    track.ending = undefined;
  }

  private finalize(track: Track): void {
    const { tracks, settled } = this.state;
    const { from, main, containers } = this.coverage;
    tracks.delete(track.id);
    const app = finalizeApp(track, this.completeness, this.capacity);
    if (!app) return;
    this.completeness.noteFinalized(track.id);
    const { started } = app.record;
    const hasSummaryAlone =
      started >= from && started < Math.min(main?.from ?? started + 1, containers?.from ?? started + 1);
    markFinalized(settled, track.id, hasSummaryAlone ? started : undefined);
    this.onApp(app);
  }

  private noteQueuePath(queue: string): void {
    if (queue.startsWith('root.')) this.state.queuePaths.add(queue);
  }

  private amounts(size: Size): Amounts {
    return entryOf(this.sizes, size, () => parseSize(size));
  }
}
