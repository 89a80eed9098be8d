import type { UserError } from '../base/errors.js';
import { readAhead } from '../base/read-ahead.js';
import { isClosedByEmr, isClosedByPoll, livesIn, logsIn, measuredLives } from '../clusters/lives.js';
import type { LoggedReading } from '../ledger/app-readings.js';
import type { DayFacts, DayTally } from '../ledger/day.js';
import { DayLedger } from '../ledger/day-ledger.js';
import { LogLedger } from '../ledger/logs/log-ledger.js';
import { LoggedDay } from '../ledger/logs/logged-day.js';
import { merged, NEVER, outside, within } from '../ledger/logs/spans.js';
import type { PollHeader } from '../ledger/poll.js';
import type { DayWindow, PollRef } from '../ledger/window.js';
import { filesOfDay, ReplayCache } from '../store/replay-cache.js';
import type { DayPlan } from './day-writer.js';

const FILES_AHEAD = 2;

export interface SourcedFacts extends DayFacts {
  source: 'polls' | 'logs';
  usesLog: boolean;
  /** The newest poll that was read for the day. */
  lastPoll: number | undefined;
  /** How far its polls or its log reach. */
  knownUntil: number;
  /** The kind of evidence for the day that was once stored and is now damaged or gone. */
  lost: 'polls' | 'logs' | undefined;
}

/** Follows one day's polls and then its log into the tallies, and notices evidence that is damaged or gone. */
export class DaySources {
  readonly polls: DayLedger;
  private readonly log: LogLedger | undefined;
  private readonly window: DayWindow;
  private readonly pollTimes: Set<number>;
  private damagedPolls = 0;
  private hasLostPolls: boolean;
  private failure: UserError | undefined;

  constructor(
    private readonly plan: DayPlan,
    polled: DayWindow,
    tallies: readonly DayTally[],
    loggedReadings: ReadonlyMap<string, readonly LoggedReading[]>,
  ) {
    const { task, cluster, day, logs } = plan;
    const measured = measuredLives(cluster.record);
    // The ledger accounts only for the time in which there was a ResourceManager. EMR's facts can also close a day.
    const window = cluster.record.emr
      ? { ...polled, lives: measured, closed: polled.closed || isClosedByEmr(cluster.record, day) }
      : polled;
    this.window = window;
    this.pollTimes = new Set(window.polls.map(({ time }) => time));
    this.hasLostPolls = !polled.closed && isClosedByPoll(cluster.record, day) && task.now() >= day.end;
    if (logs && logsIn(cluster.record, day).length > 0) {
      // A life that is not known to have ended may have gone on where neither polls nor logs reach.
      const lived = merged(livesIn(cluster.record, day, measured).map(({ from, to = NEVER }) => ({ from, to })));
      this.log = new LogLedger(new LoggedDay(day, logs.facts, lived), window, tallies);
    }
    this.polls = new DayLedger(day, window, this.log ? [this.log] : tallies, loggedReadings);
  }

  beginPoll(ref: PollRef, header: PollHeader): void {
    // Each poll names the one before it, which shows where one was deleted.
    const needsEarlier = ref !== this.window.polls[0] || ref.time > this.plan.day.start;
    const isInWindow = header.follows >= (this.window.polls[0]?.time ?? 0) || ref === this.window.polls[0];
    this.hasLostPolls ||= needsEarlier && isInWindow && header.follows > 0 && !this.pollTimes.has(header.follows);
    this.polls.beginPoll(ref, { ...header, final: ref.final });
  }

  /**
   * Checks for the poll that the stored day names, to the second. If it was deleted while newest, no other poll names
   * it.
   */
  expectPollAt(second: number): void {
    const times = [...this.pollTimes];
    const isInWindow = second >= this.plan.day.start && (!this.window.closed || second < (times.at(-1) ?? second));
    this.hasLostPolls ||= isInWindow && !times.some((time) => time >= second && time < second + 1000);
  }

  /** An `error` means that the poll could not be fetched. It may be intact, so the day cannot be written without it. */
  skipPoll(ref: PollRef, error: UserError | undefined): void {
    this.failure ??= error;
    this.damagedPolls++;
    this.hasLostPolls = true;
    this.polls.skipDamagedPoll(ref);
  }

  /** `drain` is called between batches of the log's apps. */
  async finish(drain: () => unknown): Promise<SourcedFacts> {
    if (this.failure) throw this.failure;
    const { log, window, plan } = this;
    const polled = this.polls.finish();
    if (window.polls.length > 0) log?.endPolls({ facts: polled, evidence: this.polls.evidence });
    if (log?.wantsLoggedApps) await this.readLog(log, drain);
    const facts = log?.finish() ?? polled;
    const lastPoll = window.polls.at(-1)?.time;
    return {
      ...facts,
      polls: facts.polls - this.damagedPolls,
      source: log && !log.isPolled ? 'logs' : 'polls',
      usesLog: log !== undefined,
      lastPoll,
      knownUntil: Math.max(lastPoll ?? plan.day.start, ...logsIn(plan.cluster.record, plan.day).map(({ to }) => to)),
      lost: this.hasLostPolls ? 'polls' : this.hasLostLogs() ? 'logs' : undefined,
    };
  }

  private async readLog(log: LogLedger, drain: () => unknown): Promise<void> {
    const { task, cluster, day, logs } = this.plan;
    const cache = new ReplayCache(task.store, cluster.name);
    const files = filesOfDay(logs?.files ?? [], day);
    for await (const [, apps] of readAhead(files, FILES_AHEAD, (file) => cache.readApps(file.key))) {
      log.addLoggedApps(apps);
      await drain();
    }
  }

  private hasLostLogs(): boolean {
    const { cluster, day, logs } = this.plan;
    const recorded = logsIn(cluster.record, day).map(({ loggedFrom, to }) => ({ from: loggedFrom, to }));
    const kept = (logs?.facts.lives ?? []).map(({ loggedFrom, to }) => ({ from: loggedFrom, to }));
    return within(recorded, { from: day.start, to: day.end }).some((span) => outside(kept, span).length > 0);
  }
}
