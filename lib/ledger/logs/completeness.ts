import { HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { partsOfId } from '../origins.js';
import { type Doubt, type LogCoverage, type LogGap, type LoggedLife, QUARTER_MS, SILENCE_AFTER_MS } from './history.js';
import { holds, merged, NEVER, outside, overlapping, overlaps, type Span, within } from './spans.js';

/** A stop this short is not suspected of hiding a failover to another ResourceManager whose log is missing. */
const LONGEST_RESTART_MS = 10 * MINUTE_MS;
/** A cluster that comes back with no apps after a longer silence is taken for a new one with the same name. */
const LONGEST_PAUSE_MS = HOUR_MS;
/** A line can be written this long after the event that it reports. */
const EDGE_MS = 5000;

interface Restart extends Span {
  /** An app from an earlier epoch appeared after the restart. */
  keptApps: boolean;
}

/** Plain data, so that a replay can be stored and resumed. The names of its fields are stored too. */
export interface CompletenessState {
  /** The newest app id of this epoch. Undefined until an id or the epoch's start is seen. */
  issued: { number: number; time: number } | undefined;
  /** How many of the main log's gaps are behind us. */
  gapsPassed: number;
  /** Gaps that wait for the next app id, which will show whether any id was skipped. */
  pendingGaps: LogGap[];
  /** Gaps in which no id was skipped. They wait for a submission to confirm that the epoch is the same. */
  vouchedGaps: LogGap[];
  /** The ends of silences since the last id, at which an app went on from where it was. */
  resumedSilences: number[];
  epoch: number | undefined;
  /** Set while apps from before the log may be live. It is cleared when the scheduler's count matches ours. */
  olderApps: { from: number; count?: number } | undefined;
  /** Apps that the scheduler accepted since the last hole, and that have not begun to end. */
  accepted: Set<string>;
  /** From the last line of one epoch to the start of the next. */
  restarts: Restart[];
  doubts: Doubt[];
  /** The earliest time at which an id or an app shows the cluster. */
  earliest: number;
}

export function newCompletenessState({ main }: LogCoverage): CompletenessState {
  return {
    issued: undefined,
    gapsPassed: 0,
    pendingGaps: [],
    vouchedGaps: [],
    resumedSilences: [],
    epoch: undefined,
    olderApps: main && { from: main.from },
    accepted: new Set(),
    restarts: [],
    doubts: [],
    earliest: NEVER,
  };
}

/**
 * Finds where the log may be incomplete. App ids are consecutive, so a skipped id reveals a missing file. The scheduler
 * logs how many apps it has, which reveals apps that began before the log and have no line in it.
 */
export class CompletenessCheck {
  private readonly mainSpans: Span[];
  /** Where container lines are missing whatever the ids show. */
  private readonly withoutContainers: Span[];

  constructor(
    private readonly state: CompletenessState,
    readonly coverage: LogCoverage,
  ) {
    const { main, containers } = coverage;
    this.mainSpans = main ? outside(main.gaps, main) : [];
    const ownGaps = containers === main ? [] : (containers?.gaps.filter((gap) => !gap.isExplained) ?? []);
    this.withoutContainers = containers
      ? [{ from: 0, to: containers.from }, ...ownGaps, { from: containers.to, to: NEVER }]
      : [{ from: 0, to: NEVER }];
  }

  get hasPendingGaps(): boolean {
    return this.state.pendingGaps.length > 0;
  }

  /** Called before each event. */
  advanceTo(time: number): void {
    const { state } = this;
    const gaps = this.coverage.main?.gaps ?? [];
    while ((gaps[state.gapsPassed]?.to ?? NEVER) <= time) state.pendingGaps.push(gaps[state.gapsPassed++] as LogGap);
  }

  addActivation(time: number): void {
    const { state } = this;
    const stop = state.pendingGaps.at(-1)?.to === time ? state.pendingGaps.pop() : undefined;
    const from = stop?.from ?? time;
    this.giveUpOnGaps(from);
    this.closeOlderApps(from);
    if (stop && !stop.isExplained && time - from > LONGEST_RESTART_MS)
      state.doubts.push({ kind: 'hole', from, to: time });
    state.restarts.push({ from, to: time, keptApps: false });
    state.issued = { number: 0, time };
    state.epoch = time;
    state.vouchedGaps = [];
    state.accepted.clear();
  }

  addIssued(time: number, number: number): void {
    const { state } = this;
    const { issued } = state;
    if (!issued) this.giveUpOnGaps(time);
    // Two threads can log their ids out of order.
    else if (number <= issued.number && time - issued.time < EDGE_MS) return;
    else if (number !== issued.number + 1) {
      const suspects = [...state.pendingGaps, ...this.silencesUpTo(time)].sort((a, b) => a.from - b.from);
      const gaps = state.pendingGaps.length > 0 ? suspects : [{ from: issued.time, to: time }];
      const count = number > issued.number && gaps.length === 1 ? number - issued.number - 1 : undefined;
      for (const gap of gaps) this.addHole(gap, count);
    } else state.vouchedGaps.push(...state.pendingGaps);
    state.pendingGaps = [];
    state.resumedSilences = [];
    state.issued = { number, time };
  }

  /** A lost file can hold a restart, after which the numbers happen to go on where they were. */
  addSubmission(app: string): void {
    const { state } = this;
    const { epoch } = partsOfId(app);
    const gaps = state.vouchedGaps.splice(0);
    if (epoch > (state.epoch ?? epoch) + MINUTE_MS) for (const gap of gaps) this.addHole(gap, undefined);
    state.epoch = Math.max(state.epoch ?? 0, epoch);
  }

  /** `liveApps` is the scheduler's count with this app; 0 if the line has none. */
  addAccepted(app: string, liveApps: number): void {
    const { state } = this;
    state.accepted.add(app);
    if (!state.olderApps || liveApps === 0 || this.hasPendingGaps) return;
    // Our count is too low while an app is ending, so the smallest difference is the true one.
    const count = Math.min(state.olderApps.count ?? NEVER, liveApps - state.accepted.size);
    state.olderApps = count > 0 ? { from: state.olderApps.from, count } : undefined;
  }

  /**
   * Called for each line of a known app. If the line ends a silence, the app's counters will show whether lines are
   * missing.
   */
  noteLine(previous: number, time: number): void {
    if (time - previous <= SILENCE_AFTER_MS) return;
    const [silence] = overlapping(this.coverage.main?.silences ?? [], { from: time - EDGE_MS, to: time });
    if (silence) this.state.resumedSilences.push(silence.to);
  }

  addEnding(app: string): void {
    this.state.accepted.delete(app);
  }

  /** Recovery logs every running container, so it reveals whatever older apps held up to the restart. */
  addRecoveredContainer(): void {
    const { doubts, restarts } = this.state;
    const index = doubts.findLastIndex(({ kind, to }) => kind === 'older-apps' && to === restarts.at(-1)?.from);
    if (index >= 0 && !this.holes().some(({ to }) => to === restarts.at(-1)?.to)) doubts.splice(index, 1);
  }

  /** Called for each acceptance and each summary. */
  noteApp(app: string): void {
    const restart = this.state.restarts.at(-1);
    if (restart && partsOfId(app).epoch < restart.to - EDGE_MS) restart.keptApps = true;
  }

  /** The epoch in a genuine app's id shows how old the cluster is at least. */
  noteFinalized(app: string): void {
    this.state.earliest = Math.min(this.state.earliest, partsOfId(app).epoch);
  }

  /** An app that began in a gap shows that the gap hid something. */
  noteUnseenStart(started: number): void {
    const gap = overlapping(this.coverage.main?.gaps ?? [], { from: started, to: started })[0];
    if (gap && !this.holes().some((hole) => overlaps(hole, gap))) {
      this.state.doubts.push({ kind: 'hole', from: gap.from, to: gap.to });
    }
  }

  refuse(time: number): void {
    const from = time - (time % QUARTER_MS);
    const known = this.state.doubts.findLast((doubt) => doubt.kind === 'refused' && doubt.from === from);
    if (known) known.count = (known.count ?? 0) + 1;
    else this.state.doubts.push({ kind: 'refused', from, to: from + QUARTER_MS, count: 1 });
  }

  wasIssued(app: string): boolean {
    return partsOfId(app).number <= (this.state.issued?.number ?? 0);
  }

  /** Whether the main log was being written at a time, so that a submission then would be in it. */
  showsSubmissionsAt(time: number): boolean {
    const isInside = ({ from, to }: Span): boolean => from + EDGE_MS < time && time < to - EDGE_MS;
    return overlapping(this.mainSpans, { from: time, to: time + 1 }).some(isInside) && !holds(this.holes(), time);
  }

  /** Whether an allocation at a time would be in the log. */
  showsContainersAt(time: number): boolean {
    const instant = { from: time, to: time + 1 };
    return !holds(this.blindSpans(), time) && overlapping(this.coverage.containers?.gaps ?? [], instant).length === 0;
  }

  /** Whether an app could be live now that we never saw arrive. */
  mayHaveUnseenApps(time: number): boolean {
    return this.state.olderApps !== undefined || this.hasPendingGaps || !this.showsSubmissionsAt(time);
  }

  restartsIn(span: Span): boolean {
    return this.state.restarts.some(({ to }) => span.from < to && to <= span.to);
  }

  /** The first restart or hole from a time on. What was live then is not known to have outlived it. */
  breakAfter(time: number): Span | undefined {
    const breaks = [...this.state.restarts, ...this.holes()].filter(({ to }) => to > time);
    return breaks.sort((a, b) => a.from - b.from)[0];
  }

  /** Where container lines are known to be missing, in order. */
  blindSpans(): Span[] {
    const { containers, main } = this.coverage;
    const holes = this.holes().filter(
      (hole) => containers === main || overlapping(containers?.gaps ?? [], hole).length > 0,
    );
    return merged([...this.withoutContainers, ...holes]);
  }

  /** Called after the last line. */
  finish(): void {
    const { main, any, repeatedHours } = this.coverage;
    const { doubts } = this.state;
    this.advanceTo(NEVER - 1);
    this.giveUpOnGaps(NEVER);
    if (main) this.closeOlderApps(main.to);
    for (const span of repeatedHours) doubts.push({ kind: 'clocks', ...span });
    for (const span of outside(main ? [main] : [], this.coverage)) {
      for (const part of within(any, span)) doubts.push({ kind: 'unproven', ...part });
      for (const part of outside(any, span)) doubts.push({ kind: 'hole', ...part });
    }
  }

  lives(): LoggedLife[] {
    const { restarts, earliest } = this.state;
    const { from, to, main, startsWithRestart, isWholeCopy } = this.coverage;
    const isShutdown = (time: number): boolean =>
      main?.gaps.some((gap) => gap.from === time && gap.isShutdown) ?? false;
    const pauses = restarts.filter((stop) => !stop.keptApps && stop.to - stop.from > LONGEST_PAUSE_MS);
    const lives = outside(pauses, { from, to: Math.max(to, from + 1) }).map((life) => ({
      ...life,
      loggedFrom: life.from,
      hasEnded: life.to < to && (isShutdown(life.to) || !holds(this.holes(), life.to)),
      ...(isWholeCopy && { isWholeCopy }),
    }));
    const [first] = lives as [LoggedLife];
    const isBorn =
      restarts[0] !== undefined && restarts[0].to <= from + EDGE_MS && !restarts[0].keptApps && !startsWithRestart;
    // With no start in the log and no id to date it by, all that is known is that the cluster was there before.
    if (!isBorn) first.from = Math.min(earliest, from - 1);
    return lives;
  }

  private holes(): Doubt[] {
    return this.state.doubts.filter(({ kind }) => kind === 'hole' || kind === 'silence');
  }

  /** Records the pending gaps as doubts, because no later id of their epoch can clear them. */
  private giveUpOnGaps(time: number): void {
    const { pendingGaps, resumedSilences, doubts } = this.state;
    const unexplained = pendingGaps.splice(0).filter((gap) => !gap.isExplained);
    for (const { from, to } of unexplained.filter((gap) => gap.isQuiet)) doubts.push({ kind: 'quiet', from, to });
    const gaps: Span[] = unexplained.filter((gap) => !gap.isQuiet);
    const silences = this.silencesUpTo(time).filter(({ to }) => !resumedSilences.includes(to));
    for (const span of [...gaps, ...silences].sort((a, b) => a.from - b.from)) {
      this.addHole(span, undefined, gaps.includes(span) ? 'hole' : 'silence');
    }
  }

  /** Returns the silences between the last app id and a time. */
  private silencesUpTo(time: number): Span[] {
    return overlapping(this.coverage.main?.silences ?? [], { from: this.state.issued?.time ?? 0, to: time });
  }

  private addHole({ from, to }: Span, count: number | undefined, kind: 'hole' | 'silence' = 'hole'): void {
    const { state } = this;
    this.closeOlderApps(from);
    state.doubts.push({ kind, from, to, count });
    state.olderApps = { from: to };
    state.accepted.clear();
  }

  private closeOlderApps(to: number): void {
    const { olderApps, doubts } = this.state;
    if (olderApps && olderApps.from < to) doubts.push({ kind: 'older-apps', ...olderApps, to });
    this.state.olderApps = undefined;
  }
}
