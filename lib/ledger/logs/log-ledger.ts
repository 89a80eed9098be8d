import { type Day, MINUTE_MS } from '../../base/calendar.js';
import { entryOf, total } from '../../base/collections.js';
import { type Amounts, addAmounts, MEMORY, VCORES } from '../../base/resources.js';
import { counted } from '../../base/words.js';
import { AppNotes } from '../app-notes.js';
import type { AppDay, DayFacts, DayTally, HourlySeconds, LiveApp } from '../day.js';
import { IdSet } from '../id-set.js';
import type { Loss } from '../losses.js';
import type { PollHeader } from '../poll.js';
import { type Evidence, judgeDay, LONGEST_WATCHED_GAP_MS, type PollTimes } from '../status.js';
import type { DayWindow } from '../window.js';
import { completeFromLog } from './complete-app.js';
import type { LoggedApp } from './history.js';
import type { LoggedDay } from './logged-day.js';
import { PollCoverage } from './poll-coverage.js';
import { type AppFlaw, type DayDoubt, describeDoubts, describeFlaw, MISSING } from './reasons.js';
import { merged, NEVER, overlaps, type Span, within } from './spans.js';

/** A loss is dated only roughly: by the polls around it, and by finish times that the RM shows with a delay. */
const LOSS_SLACK_MS = 15 * MINUTE_MS;

const NO_CAPACITY =
  "no line gives the cluster's size, so a perDay or perMonth price falls on nobody: take a poll, then run report for the day";

/** The day as computed from the polls alone. */
export interface PolledDay {
  facts: DayFacts;
  evidence: Evidence;
}

/**
 * Accounts for one day from the log, and from its polls if it has any. The polls' figures are kept for the time that
 * they cover. The log supplies the rest: the apps that they missed, an app's time after its last reading, and the hours
 * that they only prorated. If polls cover a midnight, both days use their value for it, so an app's days still add up.
 *
 * It sits between the polls' ledger and the tallies. The log's apps are passed in once, after the polls' apps.
 */
export class LogLedger implements DayTally {
  private readonly day: Day;
  private readonly coverage: PollCoverage;
  private readonly polled = new IdSet();
  /** Polled apps to which the log may add something. They were all listed by one poll, so they are few. */
  private readonly held = new Map<string, AppDay>();
  private readonly flaws = new Map<AppFlaw, number>();
  private polls: PolledDay | undefined;
  /** The times in which the polls miss apps. */
  private needs: Span[];
  private gaps: DayDoubt[];
  private readonly used: Amounts = {};
  /** How many apps still have the polls' figures, in whole or in part. */
  private appsFromPolls = 0;
  private addedApps = 0;
  private completedApps = 0;
  private proratedApps = 0;
  private mostVcores = 0;

  constructor(
    private readonly log: LoggedDay,
    private readonly window: DayWindow,
    private readonly tallies: readonly DayTally[],
  ) {
    this.day = log.day;
    this.coverage = new PollCoverage(log.day, window, log.lived);
    this.needs = within(log.lived, log.span);
    const doubts = log.facts.doubts.filter((doubt) => this.needs.some((need) => overlaps(need, doubt)));
    this.gaps = [...log.unlogged().map((span): DayDoubt => ({ kind: 'unlogged', ...span })), ...doubts];
  }

  addPoll(poll: PollHeader, live: readonly LiveApp[]): void {
    this.coverage.addPoll(poll, live);
    for (const tally of this.tallies) tally.addPoll?.(poll, live);
  }

  addApp(share: AppDay): void {
    const { app } = share;
    this.polled.add(app.id);
    this.appsFromPolls++;
    if (this.coverage.sawAllOf(app)) this.emit(share);
    else this.held.set(app.id, share);
  }

  /** Called when the polls' ledger has finished, if the day's window has any poll. */
  endPolls(polls: PolledDay): void {
    this.polls = polls;
    const { losses, damagedPolls } = polls.evidence;
    const afterLast = { from: this.coverage.lastPoll, to: NEVER };
    const spans = [
      ...(polls.facts.status === 'complete' ? [] : losses),
      afterLast,
      ...(damagedPolls.length > 0 ? [this.log.span] : []),
    ];
    this.needs = this.needs.flatMap((life) => merged(within(spans, life))).filter(({ from, to }) => from < to);
    // An older app that outlived the log was live at any poll in the meantime, which then accounts for it.
    const isKnownToPolls = (gap: DayDoubt): boolean =>
      gap.kind === 'older-apps' &&
      !this.pollsMayOmitApps() &&
      this.coverage.pollTimes.some((time) => gap.from <= time && time <= gap.to);
    this.gaps = this.gaps.filter((gap) => !isKnownToPolls(gap));
  }

  /** A complete day stays as it is, and its log need not be read. */
  get wantsLoggedApps(): boolean {
    return this.polls?.facts.status !== 'complete' || this.needs.length > 0;
  }

  addLoggedApps(apps: readonly LoggedApp[]): void {
    for (const app of apps) {
      const { id } = app.record;
      const held = this.held.get(id);
      if (held) this.completeHeldApp(held, app);
      else if (!this.polled.has(id)) this.addMissed(app);
    }
  }

  /** The day has a poll of its own. */
  get isPolled(): boolean {
    return this.coverage.pollTimes.some((time) => time >= this.day.start && time < this.day.end);
  }

  finish(): DayFacts {
    const { polls, day } = this;
    const unfinished = [...this.held.values()].filter(({ app }) => this.coverage.lostSightOf(app)).length;
    this.proratedApps += this.held.size - unfinished;
    for (const share of this.held.values()) this.emit(share);
    if (polls && !this.wantsLoggedApps) return polls.facts;

    const lastPoll = this.coverage.lastPoll;
    const logEnd = this.log.facts.lives.at(-1)?.to ?? 0;
    const isLoggedToEnd = logEnd >= Math.min(day.end, this.log.lived.at(-1)?.to ?? day.end);
    // While the cluster is being polled, only a poll closes the day.
    const closed =
      this.window.closed ||
      (isLoggedToEnd && (lastPoll < day.end - LONGEST_WATCHED_GAP_MS || logEnd > lastPoll + LONGEST_WATCHED_GAP_MS));
    const hourlyCapacity = this.hourlyCapacity();
    const capacity: Amounts = Object.fromEntries(
      hourlyCapacity.map(({ resource, seconds }) => [resource, total(seconds)]),
    );

    // Vcores may merely count containers, and are then not bounded by the cluster's.
    const used = { ...this.used, [VCORES]: 0 };
    const ofPolls = polls && this.judgePolls({ ...polls.evidence, closed, capacity, used }, unfinished);
    // On an open day, the time after the last poll or line is not missing, because it may not have happened yet.
    const ofLog = this.judgeLog(closed || !this.isPolled ? NEVER : Math.max(lastPoll, logEnd));
    if (capacity[MEMORY] === undefined) ofLog.estimated.push(NO_CAPACITY);
    const isPartial = ofPolls?.status === 'partial' || ofLog.missing.length > 0;
    const isEstimated = ofPolls?.status === 'estimated' || ofLog.estimated.length > 0;
    const byLog = this.mostVcores > 0 ? this.mostVcores === 1 : undefined;
    return {
      ...polls?.facts,
      status: isPartial ? 'partial' : isEstimated ? 'estimated' : 'complete',
      reasons: [...ofLog.missing, ...(ofPolls?.reasons ?? []), ...ofLog.estimated, ...this.whatWasHealed()],
      closed,
      polls: this.window.polls.length,
      capacity,
      hourlyCapacity,
      vcoresCountContainers: polls && this.isPolled ? polls.facts.vcoresCountContainers : byLog,
    };
  }

  private addMissed(app: LoggedApp): void {
    const share = this.log.shareOf(app);
    if (!share) return;
    const life = { from: Math.max(app.record.started, this.day.start), to: share.app.readAt };
    const isNeeded = this.needs.some(
      ({ from, to }) => life.from <= to + LOSS_SLACK_MS && life.to >= from - LOSS_SLACK_MS,
    );
    const wasLiveAtPoll = this.coverage.pollTimes.some(
      (time) => life.from + MINUTE_MS < time && time < life.to - MINUTE_MS,
    );
    if (!isNeeded || (wasLiveAtPoll && !this.pollsMayOmitApps())) {
      if (this.polls) this.flag('unlisted');
      return;
    }
    this.addedApps++;
    this.emitLogged(share, app);
  }

  private completeHeldApp(share: AppDay, logged: LoggedApp): void {
    const completed = completeFromLog(share, logged, this.log, this.coverage);
    if (!completed) return;
    this.held.delete(share.app.id);
    this.completedApps++;
    if (completed.isReplaced) this.appsFromPolls--;
    if (completed.lacks === 'time') this.flag('unmeasured');
    if (completed.lacks === 'shape') this.proratedApps++;
    this.emitLogged(completed.share, logged);
  }

  /** Whether the polls may have left out live apps, as when ACLs hide them. */
  private pollsMayOmitApps(): boolean {
    return this.polls?.evidence.losses.some(({ kind }) => ['hidden', 'unlisted', 'miscounted'].includes(kind)) ?? false;
  }

  private missingGaps(): DayDoubt[] {
    return this.gaps.filter(({ kind }) => MISSING.has(kind));
  }

  private hourlyCapacity(): HourlySeconds[] {
    const logged = this.log.hourlyCapacity();
    const polled = this.polls?.facts.hourlyCapacity ?? [];
    const chosen = this.coverage.unpolledHours(
      this.gaps.filter(({ kind }) => ['unlogged', 'hole', 'silence'].includes(kind)),
    );
    const lastPoll = this.coverage.lastPoll;
    const all = new Map([...logged, ...polled].map((series) => [series.resource, series]));
    for (const { resource, seconds } of logged) {
      const series = all.get(resource) as HourlySeconds;
      const isLogged = (hour: number): boolean => chosen.has(hour) || (this.day.hourEdges[hour] as number) >= lastPoll;
      all.set(resource, {
        ...series,
        seconds: series.seconds.map((amount, hour) => (isLogged(hour) ? (seconds[hour] as number) : amount)),
      });
    }
    return [...all.values()];
  }

  /** The polls' status, ignoring the losses that the log has filled and the hours that it has measured. */
  private judgePolls(evidence: Evidence, unfinished: number): Pick<DayFacts, 'status' | 'reasons'> {
    const missing = this.missingGaps();
    const isLogged = (span: Span): boolean =>
      within([span], this.log.span).every((part) => !missing.some((gap) => overlaps(gap, part)));
    // A loss that reaches into another day may have its apps there.
    const isUnanswered = ({ kind, from, to, apps = 0 }: Loss): boolean =>
      kind === 'vanished'
        ? unfinished > 0
        : kind === 'forgotten' && from >= this.day.start && to <= this.day.end && this.addedApps < apps / 2;
    const losses = evidence.losses.filter((loss) => !isLogged(loss) || isUnanswered(loss));
    // Hourly dummy polls represent the log, so that the time which it covers does not count as a gap.
    const dummyPolls = this.day.hourEdges.map(
      (time): PollTimes => ({ time, epoch: 0, final: false, newCluster: false }),
    );
    const isMeasured = this.proratedApps === 0 && this.coverage.unpolled.every(isLogged);
    const reachesEnd = unfinished === 0 && isLogged({ from: this.coverage.lastPoll, to: NEVER });
    const last = dummyPolls.filter(({ time }) => reachesEnd && time === this.day.end && time > this.coverage.lastPoll);
    return judgeDay(this.day, {
      ...evidence,
      notes: this.appsFromPolls > 0 || this.isPolled ? evidence.notes : new AppNotes(),
      losses,
      polls: isMeasured && reachesEnd ? dummyPolls : [...evidence.polls, ...last],
      damagedPolls: missing.length === 0 ? [] : evidence.damagedPolls,
    });
  }

  private judgeLog(until: number): { missing: string[]; estimated: string[] } {
    const verdict = { missing: [] as string[], estimated: [] as string[] };
    const add = (kind: DayDoubt['kind'] | AppFlaw, reason: string): unknown =>
      verdict[MISSING.has(kind) ? 'missing' : 'estimated'].push(reason);
    const byKind = new Map<DayDoubt['kind'], DayDoubt[]>();
    const needs = within(this.needs, { from: 0, to: until });
    for (const whole of this.gaps.toSorted((a, b) => a.from - b.from)) {
      const gap = { ...whole, to: Math.min(whole.to, until) };
      const relied = MISSING.has(gap.kind) ? needs : [...needs, ...this.coverage.unpolled];
      if (relied.some((span) => overlaps(span, gap))) entryOf(byKind, gap.kind, () => []).push(gap);
    }
    for (const [kind, gaps] of byKind) add(kind, describeDoubts(this.day.calendar, kind, gaps));
    const end = this.log.facts.lives.find(({ to, hasEnded }) => !hasEnded && to > this.day.start && to < this.day.end);
    const isKnownEnd = this.log.lived.some(({ to }) => to === end?.to);
    if (end && !isKnownEnd && !this.polls)
      add('unlogged', 'if the cluster shut down where its log ends, import it with --final');
    for (const [kind, count] of this.flaws) add(kind, describeFlaw(kind, count));
    return verdict;
  }

  private whatWasHealed(): string[] {
    if (!this.isPolled) return [];
    const parts = [
      this.addedApps > 0 && `${counted(this.addedApps, 'app')} that the polls missed`,
      this.completedApps > 0 && `the time of ${counted(this.completedApps, 'app')} that the polls did not watch`,
    ].filter(Boolean);
    if (parts.length > 0) return [`healed from the ResourceManager's log, which gave ${parts.join(' and ')}`];
    const isCleared =
      this.polls?.facts.status === 'partial' && this.needs.length > 0 && this.missingGaps().length === 0;
    return isCleared ? ["healed from the ResourceManager's log, which shows no app that the polls missed"] : [];
  }

  private emitLogged(share: AppDay, app: LoggedApp): void {
    const kinds = new Set(app.flaws.filter((flaw) => overlaps(flaw, this.log.span)).map(({ kind }) => kind));
    for (const kind of kinds) this.flag(kind);
    if (!this.polled.has(app.record.id) && this.log.isQueueAGuess(app)) this.flag('guessed-queue');
    this.mostVcores = Math.max(this.mostVcores, app.mostVcores);
    this.emit(share);
  }

  private flag(kind: AppFlaw): void {
    this.flaws.set(kind, (this.flaws.get(kind) ?? 0) + 1);
  }

  private emit(share: AppDay): void {
    addAmounts(this.used, share.used);
    for (const tally of this.tallies) tally.addApp?.(share);
  }
}
