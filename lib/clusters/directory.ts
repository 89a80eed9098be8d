import { Calendar, DAY_MS, type Day } from '../base/calendar.js';
import { groupBy } from '../base/collections.js';
import { mapAhead } from '../base/read-ahead.js';
import type { PollHeader } from '../ledger/poll.js';
import type { PollRef } from '../ledger/window.js';
import { exclusionKey, type StoredDay } from '../store/keys.js';
import { PollLog } from '../store/poll-log.js';
import { ReplayCache } from '../store/replay-cache.js';
import type { Store } from '../store/store.js';
import { unlessDamaged } from '../tables/reader.js';
import { listDays, readSummary, type StoredSummary } from '../tables/stored-days.js';
import { emrFactsOfName } from './emr-facts.js';
import { emrLifeAt, endedWithEmr, withEmrFacts } from './emr-lives.js';
import { afterPoll, needsReading, type PollIdentity, withEmrId } from './life-events.js';
import {
  type ClusterRecord,
  hasEvidence,
  type KnownCluster,
  knownCluster,
  type OldRecord,
  readRecord,
} from './record.js';
import { DEFAULT_CLOSE_AFTER_MINUTES } from './time-zone.js';

export const READS_AT_ONCE = 16;
/** How far before the newest poll to look for a day that tells the zone. */
const ZONE_SEARCH_DAYS = 8;

/**
 * Works out each cluster's record as it stands now: the stored one with the polls since, or, where that is from release
 * 0.1.0 or was deleted, one made from the stored days and polls. It writes nothing, and serves a single run.
 */
export class ClusterDirectory {
  private daysByCluster: Promise<Map<string, StoredDay[]>> | undefined;
  private readonly headers = new Map<string, PollHeader>();

  /** `opensPolls` is false for a reader of the tables, whose role may list the polls but not open them. */
  constructor(
    readonly store: Store,
    private readonly opensPolls: boolean,
  ) {}

  /** Spares reading a poll that this run has just stored. */
  remember(key: string, header: PollHeader): void {
    this.headers.set(key, header);
  }

  /** Undefined if the store has no record, poll or measured day of it. */
  async find(name: string, { mayHaveNewPolls = true } = {}): Promise<KnownCluster | undefined> {
    const stored = await readRecord(this.store, name);
    const isCurrent = stored && 'lives' in stored && !mayHaveNewPolls;
    const record = isCurrent ? stored : await this.upToDate(name, stored);
    return record && knownCluster(name, record);
  }

  async upToDate(name: string, stored: ClusterRecord | OldRecord | undefined): Promise<ClusterRecord | undefined> {
    const log = new PollLog(this.store, name);
    if (!stored || !('lives' in stored)) return this.infer(name, log, stored);
    const refs = await log.after(stored.lastPoll);
    const record = await this.takeIn(stored, log, refs);
    // Only its header tells whether a poll after the end begins a life, or shows that the end was a mistake.
    const isUnsure = !this.opensPolls && refs.length > 0 && stored.lives.at(-1)?.to !== undefined;
    return isUnsure ? { ...record, isGuessed: true, isLost: true } : record;
  }

  /** Every day that the store has of a cluster. */
  async daysOf(name: string): Promise<StoredDay[]> {
    this.daysByCluster ??= listDays(this.store, {}).then((days) => groupBy(days, (day) => day.cluster));
    return (await this.daysByCluster).get(name) ?? [];
  }

  private async takeIn(start: ClusterRecord, log: PollLog, refs: readonly PollRef[]): Promise<ClusterRecord> {
    let record = start;
    for (const [index, ref] of refs.entries()) {
      const isRead = this.headers.has(ref.key) || (this.opensPolls && needsReading(record, ref));
      record = afterPoll(record, ref, isRead ? await this.identityAt(log, refs.slice(index)) : undefined);
      // Another ResourceManager after EMR's end is another life, and no restart.
      if (emrLifeAt(record, ref.time) !== emrLifeAt(record, refs[index + 1]?.time ?? 0)) record = endedWithEmr(record);
    }
    return record;
  }

  /**
   * Reads the identity of the first poll. If that is damaged, a later poll serves if its ResourceManager was already
   * up.
   */
  private async identityAt(log: PollLog, refs: readonly PollRef[]): Promise<PollIdentity | undefined> {
    for (const ref of refs) {
      const seen = await this.identityOf(log, ref);
      if (seen) return ref === refs[0] || seen.epoch <= (refs[0]?.time ?? 0) ? seen : undefined;
    }
    return undefined;
  }

  private async headerOf(log: PollLog, ref: PollRef | undefined): Promise<PollHeader | undefined> {
    if (!ref || !this.opensPolls) return undefined;
    const header = this.headers.get(ref.key) ?? (await log.readHeader(ref));
    if (header) this.headers.set(ref.key, header);
    return header;
  }

  private async identityOf(log: PollLog, ref: PollRef | undefined): Promise<PollIdentity | undefined> {
    const header = await this.headerOf(log, ref);
    return header?.origins && { ...header, ...header.origins };
  }

  private async infer(name: string, log: PollLog, old: OldRecord | undefined): Promise<ClusterRecord | undefined> {
    const refs = await log.after(0);
    const [first, last] = [refs[0], refs.at(-1)];
    // Imported days, which can be thousands, tell nothing of a life.
    if (!old && !first && (await this.measured((await this.daysOf(name)).slice(-1))).length === 0) return undefined;
    const hasAllPolls =
      (await this.identityOf(log, first))?.follows === 0 && first?.time === (old?.firstPoll ?? first?.time);
    let newest: PollHeader | undefined;
    for (const ref of old ? [] : refs.toReversed()) newest ??= await this.headerOf(log, ref);
    // After a rebuild the days know the zone, and the polls before it do not.
    const timeZone =
      old?.timeZone ??
      (await this.zoneOfDays(name, hasAllPolls ? last : undefined)) ??
      newest?.timeZone ??
      (this.opensPolls ? undefined : 'UTC');
    if (!timeZone) return undefined;
    const { closeAfterMinutes } = old ?? newest ?? { closeAfterMinutes: DEFAULT_CLOSE_AFTER_MINUTES };
    let record: ClusterRecord = { timeZone, closeAfterMinutes, lives: [], lastPoll: 0, group: newest?.group };
    if (!this.opensPolls) record = { ...record, isGuessed: true, isLost: !old };
    if (!old && (await this.store.get(exclusionKey(name)))) record.excluded = true;
    const logged = this.opensPolls ? (await new ReplayCache(this.store, name).readIndex())?.facts.lives : undefined;
    if (logged) record.logged = logged;
    for (const facts of this.opensPolls ? await emrFactsOfName(this.store, name) : []) {
      record = withEmrFacts(record, name, facts);
    }

    if (!hasAllPolls) {
      const calendar = Calendar.of(timeZone);
      const days = (await this.daysOf(name)).filter(({ date }) => !first || date < calendar.dateOf(first.time));
      for (const [date, summary] of await this.measured(days)) {
        const isPolled = summary.source === 'logs' ? !logged : !record.emr || summary.last_poll !== undefined;
        if (isPolled) record = afterDay(record, calendar.day(date), summary);
      }
    }
    record = withEmrId(await this.takeIn(record, log, refs), newest?.emrId, last?.time ?? 0);
    if (old && record.lives.length === 0) record = afterPoll(record, { time: old.firstPoll, final: false }, undefined);
    const [life, ...later] = record.lives;
    if (!life || !old) return hasEvidence(record) ? record : undefined;
    const from = Math.min(life.from, old.created ?? old.firstPoll);
    return {
      ...record,
      lives: [{ ...life, from, firstPoll: old.firstPoll, isNew: old.created !== undefined }, ...later],
    };
  }

  /** With `near`, only the days around that poll are looked at, as a new cluster must not list the whole store. */
  private async zoneOfDays(name: string, near: PollRef | undefined): Promise<string | undefined> {
    const dateAt = (days: number): string => new Date((near?.time ?? 0) + days * DAY_MS).toISOString().slice(0, 10);
    const days = near
      ? await listDays(this.store, { from: dateAt(-ZONE_SEARCH_DAYS), to: dateAt(1) })
      : await this.daysOf(name);
    for (const day of days.filter(({ cluster }) => cluster === name).toReversed()) {
      const [found] = await this.measured([day]);
      if (found) return found[1].time_zone;
    }
    return undefined;
  }

  private async measured(days: readonly StoredDay[]): Promise<[date: string, StoredSummary][]> {
    const summaries = await mapAhead(days, READS_AT_ONCE, (day) => unlessDamaged(readSummary(this.store, day)));
    return days.flatMap(({ date }, index): [string, StoredSummary][] => {
      const summary = summaries[index];
      return summary && summary.source !== 'import' ? [[date, summary]] : [];
    });
  }
}

/** Applies a stored day to the record in place of its lost polls, if it shows that the cluster existed. */
function afterDay(record: ClusterRecord, day: Day, summary: StoredSummary): ClusterRecord {
  const { apps, capacity_MB_seconds: capacity, lived_seconds: lived, last_poll: lastPoll, final, closed } = summary;
  if (!apps && !capacity && !lived) return record;
  const time = Math.min(day.end - 1, lastPoll && (final || !closed) ? Date.parse(lastPoll) : day.end);
  const epoch = lived === undefined ? day.start : Math.max(day.start, time - lived * 1000);
  const seen = {
    began: time,
    epoch,
    follows: record.lastPoll,
    newCluster: false,
    appEpochs: [],
    earliestStart: undefined,
  };
  return { ...afterPoll(record, { time, final }, seen), epoch: undefined };
}
