import { HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { UserError } from '../../base/errors.js';
import { PriceLists, priceListOf } from '../../chargeback/price-lists.js';
import { type EmrFacts, readEmrFacts, storedNameOf } from '../../clusters/emr-facts.js';
import { expectedDates, lastHeardOf, logsIn } from '../../clusters/lives.js';
import { OtherNameError } from '../../clusters/other-name.js';
import type { ClusterRecord, KnownCluster } from '../../clusters/record.js';
import type { Discovery } from '../../settings/settings.js';
import { type ArchiveProgress, archiveNote } from '../../store/emr-notes.js';
import { recordKey } from '../../store/keys.js';
import { unlessDamaged } from '../../tables/reader.js';
import { readSummary } from '../../tables/stored-days.js';
import { sweepDays, writeClosedDays } from '../days.js';
import { finishImport } from '../import-logs.js';
import { openCluster } from '../open-cluster.js';
import type { PollOutcome } from '../poll.js';
import { type ClusterTask, type DayOutcome, type StoreTask, taskFor } from '../task.js';
import { writeDays } from '../write-days.js';
import { WrongEmrIdError } from './listed-id.js';
import { joinNames, otherNameOf, recordEmrFacts, retireId } from './names.js';
import { pollPrimary } from './poll-primary.js';
import { type ArchiveReading, LOG_LAG_MS, readArchive } from './read-archive.js';

/** After this long without a poll, a cluster's log is read instead. */
const UNPOLLED_AFTER_MS = 30 * MINUTE_MS;
const LIVE_LOGS_EVERY_MS = HOUR_MS;
/** Steps can end by the dozen, and a poll after each would tell nothing new. */
const LEAST_BETWEEN_STEPS_MS = MINUTE_MS;

/** What discovery passes to a visit, in addition to the stored facts. */
export interface Visit {
  id: string;
  /** When EMR said that the cluster had not ended; 0 if it was not asked. */
  seen: number;
  /** When EMR last listed its primaries. */
  confirmed: number;
}

export interface VisitOutcome {
  id: string;
  /** The name under which it is stored. */
  cluster: string;
  /** `ending`: EMR has ended it, and the rest of its log is awaited. */
  state: 'live' | 'ending' | 'ended' | 'excluded';
  poll?: PollOutcome;
  pollError?: UserError;
  /** The settings give its id to another cluster. */
  idError?: UserError;
  warnings: string[];
  /** The cluster has run, but there is neither a poll nor a log of it. */
  isUnread: boolean;
}

/** One EMR cluster's own run: it polls the cluster or reads its archived log, and writes the days that are due. */
export async function visitCluster(task: StoreTask, discovery: Discovery, visit: Visit): Promise<VisitOutcome> {
  const { store } = task;
  let facts = await readEmrFacts(store, visit.id);
  if (!facts) throw new UserError(`${store.locate('')} has nothing from EMR about cluster ${visit.id}.`);
  let idError: UserError | undefined;
  if (facts.storedAs) await retireId(task, facts);
  else if (!facts.listedAs) {
    const searchesStore = facts.ended !== undefined || !(await store.get(recordKey(facts.id)));
    const name = await otherNameOf(task, discovery, facts, searchesStore).catch((error) => {
      if (!(error instanceof WrongEmrIdError)) throw error;
      idError = error;
    });
    if (name) facts = await joinNames(task, name, facts);
  }
  try {
    return { ...(await new ClusterVisit(task, discovery, facts, visit).run()), idError };
  } catch (error) {
    if (!(error instanceof OtherNameError) || facts.storedAs) throw error;
    return new ClusterVisit(task, discovery, await joinNames(task, error.owner, facts), visit).run();
  }
}

class ClusterVisit {
  private readonly task: ClusterTask;
  private readonly outcome: VisitOutcome;
  private progress: ArchiveProgress | undefined;

  constructor(
    task: StoreTask,
    private readonly discovery: Discovery,
    private readonly facts: EmrFacts,
    private readonly visit: Visit,
  ) {
    const name = storedNameOf(facts);
    const { options, listed } = discovery;
    const cluster =
      name === facts.id
        ? { ...options, name, rm: [] }
        : (listed.find((each) => each.name === name) ?? taskFor(task, name).cluster);
    const { fallbackTimeZone } = task;
    this.task = { ...task, cluster, fallbackTimeZone: options.timeZone ?? fallbackTimeZone };
    this.outcome = { id: facts.id, cluster: name, state: 'live', warnings: [], isUnread: false };
  }

  async run(): Promise<VisitOutcome> {
    const { task, facts, outcome } = this;
    const stored = await archiveNote(task.store, facts.id).read();
    this.progress = stored?.cluster === outcome.cluster ? stored : undefined;
    // The end is recorded only after the log has been looked for, because it closes the cluster's days.
    const known = await recordEmrFacts(task, { ...facts, ended: undefined });
    if (known.record.excluded) {
      outcome.state = 'excluded';
      const isOver = facts.ended !== undefined;
      if (isOver) await recordEmrFacts(task, facts);
      if (isOver) await this.noteProgress({ isClosed: true, isWhole: true });
    } else if (facts.ended === undefined) await this.visitLive(known.record);
    else await this.visitEnded(facts.ended);
    return outcome;
  }

  private async visitLive(record: ClusterRecord): Promise<void> {
    const { task, facts, visit, outcome } = this;
    const { ready = facts.created } = facts;
    const now = task.now();
    if (!visit.seen && now - record.lastPoll < LEAST_BETWEEN_STEPS_MS) return;
    // A cluster with a name of its own has its own poller, so it is polled here only if that falls behind.
    const hasPoller =
      outcome.cluster !== facts.id && now - Math.max(record.lastPoll, ready) < 2 * task.cluster.pollMinutes * MINUTE_MS;
    if (!hasPoller && !this.discovery.logsOnly) await this.poll(record);
    await this.adoptPrices();
    const lastPoll = outcome.poll?.time ?? record.lastPoll;
    const hasEndedWrongly = record.emr?.some(({ id, isRetired }) => id === facts.id && isRetired);
    // While polls arrive they show that the cluster is alive, so the record need not be rewritten.
    if (hasEndedWrongly || visit.seen - Math.max(lastPoll, lastHeardOf(record)) >= UNPOLLED_AFTER_MS) {
      await recordEmrFacts(task, facts, visit.seen);
    }

    const longestPause = Math.max(UNPOLLED_AFTER_MS, 2 * task.cluster.pollMinutes * MINUTE_MS);
    const isUnpolled = now - Math.max(lastPoll, ready) >= longestPause;
    const foundAt = outcome.cluster === facts.id ? (record.lives[0]?.firstPoll ?? now) : now;
    const isOlderThanPolls = !this.progress && foundAt - ready >= longestPause;
    const isLogDue = now - (this.progress?.lookedAt ?? 0) >= LIVE_LOGS_EVERY_MS;
    const readsLog = this.progress?.isUnfinished || isOlderThanPolls || (isUnpolled && isLogDue);
    if (readsLog && !(await this.takeInLog(await this.readLog()))) return;
    const { days } = await (readsLog ? sweepDays(task, this.datesOf(await openCluster(task))) : writeClosedDays(task));
    const isFlawed = ({ status, keys }: DayOutcome): boolean => status === 'partial' && keys.length > 0;
    if (!readsLog && days.some(isFlawed)) await this.takeInLog(await this.readLog());
    if (isUnpolled) {
      const logEnd = (await openCluster(task)).record.logged?.at(-1)?.to ?? 0;
      outcome.isUnread = logEnd < facts.created || this.progress?.hasFailed === true;
    }
  }

  private async poll(record: ClusterRecord): Promise<void> {
    const { discovery, facts, visit, outcome } = this;
    const task = { ...this.task, cluster: { ...discovery.options, name: outcome.cluster, rm: [], emrId: facts.id } };
    try {
      outcome.poll = await pollPrimary(task, discovery, { facts, record, confirmed: visit.confirmed });
    } catch (error) {
      if (!(error instanceof UserError) || error instanceof OtherNameError) throw error;
      outcome.pollError = error;
    }
  }

  private async visitEnded(ended: number): Promise<void> {
    const { task, facts, outcome } = this;
    await this.adoptPrices();
    const wasClosed = this.progress?.isClosed;
    const reading = await this.readLog();
    const expectsLog = facts.logUri !== undefined && facts.ready !== undefined;
    const isWhole = reading.showsShutdown || !expectsLog;
    outcome.state = 'ending';
    if (reading.isUnfinished || (!isWhole && task.now() < ended + LOG_LAG_MS)) {
      return this.noteProgress({ read: reading.read, isUnfinished: reading.isUnfinished });
    }
    await recordEmrFacts(task, facts);
    if (!(await this.takeInLog(reading))) return;
    const known = await openCluster(task);
    const { resumeFrom } = await sweepDays(task, this.datesOf(known));
    await this.noteProgress({ isClosed: !resumeFrom, isWhole });
    if (resumeFrom) return;
    outcome.state = 'ended';
    const { lastPoll, logged = [] } = known.record;
    const isRead = Math.max(lastPoll, logged.at(-1)?.to ?? 0) >= facts.created;
    outcome.isUnread = !wasClosed && !isRead && facts.ready !== undefined;
  }

  /** Stores the price list, which later prices any day that awaits the bill. Bad prices are reported after the poll. */
  private async adoptPrices(): Promise<void> {
    const { store, chargeback, priceError } = this.task;
    if (priceError) throw priceError;
    if (chargeback) await new PriceLists(store).adopt(priceListOf(chargeback));
  }

  private async readLog(): Promise<ArchiveReading> {
    const reading = await readArchive(this.task, this.facts, this.progress);
    this.outcome.warnings.push(...reading.warnings);
    return reading;
  }

  /** Writes the days that the log adds or improves. Returns false if time ran out first. */
  private async takeInLog({ read, warnings, isUnfinished, showsShutdown }: ArchiveReading): Promise<boolean> {
    const { task } = this;
    const isDone = !isUnfinished && !(await finishImport(task, showsShutdown)).resumeFrom;
    if (isDone && showsShutdown) await this.clearLastMinutes();
    await this.noteProgress({ read, isUnfinished: !isDone, hasFailed: warnings.length > 0 });
    return isDone;
  }

  /**
   * A shutdown that began before midnight shows that nothing ran in the next day's first minutes, which have no log.
   */
  private async clearLastMinutes(): Promise<void> {
    const { task } = this;
    const known = await openCluster(task);
    const date = this.datesOf(known).at(-1);
    if (!date || logsIn(known.record, known.calendar.day(date)).length > 0) return;
    const summary = await unlessDamaged(readSummary(task.store, { date, cluster: known.name }));
    if (summary && summary.status !== 'complete') await writeDays(task, known, [date], { hasNewEvidence: true });
  }

  private datesOf(known: KnownCluster): string[] {
    const { created, ended = this.task.now() } = this.facts;
    return expectedDates(known, { from: known.calendar.dateOf(created), to: known.calendar.dateOf(ended) });
  }

  private async noteProgress(news: Partial<ArchiveProgress>): Promise<void> {
    const { task, facts, outcome } = this;
    this.progress = { read: [], ...this.progress, ...news, cluster: outcome.cluster, lookedAt: task.now() };
    await archiveNote(task.store, facts.id).write(this.progress);
  }
}
