import { DAY_MS, type Day, datesBetween, isSameZone, MINUTE_MS } from '../base/calendar.js';
import { greatest, least, total } from '../base/collections.js';
import { merged, outside, overlaps, type Span } from '../ledger/logs/spans.js';
import { closes, type PollRef } from '../ledger/window.js';
import type { StoredSummary } from '../tables/stored-days.js';
import { EMR_CLOCK_SLACK_MS, emrLifeAt } from './emr-lives.js';
import type { ClusterRecord, EmrLife, KnownCluster, Life } from './record.js';

/** Polls are at most an hour apart. */
export const SILENT_AFTER_MS = 90 * MINUTE_MS;
/** EMR takes 5 to 20 minutes to shut a cluster down. */
export const LONGEST_TERMINATION_MS = 30 * MINUTE_MS;
/** A summary's times are cut to the second. */
const ROUNDING_SECONDS = 2;

/** `logged`: it is known from its logs alone. */
export type LifeState = 'live' | 'silent' | 'ended' | 'logged';

export interface DateSpan {
  from: string;
  to: string;
}

/** A life as far as it is known. `end` is its last poll or log line, because nothing shows that it lasted longer. */
export interface KnownLife extends Omit<Life, 'firstPoll' | 'endedBy'> {
  end: number;
  firstPoll?: number;
  endedBy?: Life['endedBy'] | 'log';
}

/** When a poll, a log or EMR last showed that the cluster existed. */
export function lastHeardOf({ lastPoll, logged, emr }: ClusterRecord): number {
  const life = emr?.at(-1);
  return life ? Math.max(lastPoll, logged?.at(-1)?.to ?? 0, life.to ?? life.seen) : lastPoll;
}

export function stateOf(record: ClusterRecord, now: number): LifeState {
  const { lives, lastPoll, logged } = record;
  const inEmr = emrLifeAt(record, lastHeardOf(record));
  if (inEmr?.to !== undefined) return 'ended';
  if (inEmr) return now - lastHeardOf(record) > SILENT_AFTER_MS ? 'silent' : 'live';
  const log = logged?.at(-1);
  if (log?.hasEnded && log.to >= lastPoll) return 'ended';
  if (lives.length === 0) return 'logged';
  if (lives.at(-1)?.to !== undefined) return 'ended';
  return now - lastPoll > SILENT_AFTER_MS ? 'silent' : 'live';
}

/** Whether a clock that was ahead has affected the record. Days that have not begun are then ignored. */
export function isAhead({ needsRepair, lastPoll }: ClusterRecord, now: number): boolean {
  return needsRepair === true || lastPoll > now + DAY_MS;
}

/** When the cluster existed: as its polls and logs show, and from its creation to its end where EMR tells. */
export function allLives(record: ClusterRecord): KnownLife[] {
  const measured = measuredLives(record);
  if (!record.emr) return measured;
  const spans = [...measured.map(({ from, end }) => ({ from, to: end })), ...record.emr.map(spanIn(record))];
  return merged(spans).map(({ from, to: end }): KnownLife => {
    const own = measured.filter((life) => life.from >= from && life.end <= end);
    const life = { from, end, firstPoll: own[0]?.firstPoll, isNew: own[0]?.isNew };
    const inEmr = emrLifeAt(record, end);
    if (!inEmr) return { ...life, to: own.at(-1)?.to, endedBy: own.at(-1)?.endedBy };
    return inEmr.to === undefined ? life : { ...life, to: end, endedBy: 'EMR' };
  });
}

function spanIn(record: ClusterRecord): (life: EmrLife) => Span {
  return (life) => ({
    from: life.from,
    to: life.to ?? (life === record.emr?.at(-1) ? lastHeardOf(record) : life.seen),
  });
}

/** A life in EMR, with the times at either end in which it had no ResourceManager, and so no usage. */
export interface EmrPhases {
  life: EmrLife;
  whole: Span;
  starting: Span;
  /** Set only if a final poll or the log shows the shutdown. */
  stopping: Span | undefined;
}

export function emrPhases(record: ClusterRecord): EmrPhases[] {
  return (record.emr ?? []).map((life) => {
    const whole = spanIn(record)(life);
    const own = measuredLives(record).filter(({ from, end }) => from <= whole.to && end >= whole.from);
    const { ready = whole.to } = life;
    // A ResourceManager that started after the cluster was ready is not its first.
    const started = own[0] && own[0].from <= ready + EMR_CLOCK_SLACK_MS ? own[0].from : ready;
    const { end = 0, endedBy } = own.at(-1) ?? {};
    const showsShutdown = (endedBy === 'final poll' || endedBy === 'log') && whole.to - end <= LONGEST_TERMINATION_MS;
    return {
      life,
      whole,
      starting: { from: whole.from, to: Math.min(started, whole.to) },
      stopping: showsShutdown ? { from: end, to: whole.to } : undefined,
    };
  });
}

/** The part of the lives that polls and logs cover. A life that EMR has ended stops at its last poll or line. */
export function measuredLives(record: ClusterRecord): KnownLife[] {
  return polledAndLoggedLives(record).map((life) =>
    life.to === undefined && emrLifeAt(record, life.end)?.to !== undefined
      ? { ...life, to: life.end, endedBy: 'EMR' }
      : life,
  );
}

function polledAndLoggedLives({ lives, lastPoll, logged = [] }: ClusterRecord): KnownLife[] {
  const polled = lives.map((life): KnownLife => ({ ...life, end: life.to ?? lastPoll }));
  if (logged.length === 0) return polled;
  // A ResourceManager keeps logging for a while after the final poll, as its cluster shuts down.
  const shutdowns = lives.flatMap(({ to = 0, endedBy }) =>
    endedBy === 'final poll'
      ? logged
          .filter((life) => life.to > to && life.to <= to + SILENT_AFTER_MS)
          .map((life) => ({ from: to, to: life.to }))
      : [],
  );
  const spans = [
    ...polled.map(({ from, end }) => ({ from, to: end })),
    ...logged.flatMap((life) => outside(shutdowns, life)),
  ];
  return merged(spans).map(({ from, to: end }): KnownLife => {
    const own = polled.filter((life) => life.from >= from && life.end <= end);
    const [first, last] = [own[0], own.at(-1)];
    const life = { from, end, firstPoll: first?.firstPoll, isNew: first?.isNew };
    if (last?.to === end) return { ...life, to: end, endedBy: last.endedBy };
    return logged.some(({ to, hasEnded }) => hasEnded && to === end) ? { ...life, to: end, endedBy: 'log' } : life;
  });
}

/** The logs that have lines of a day. */
export function logsIn({ logged = [] }: ClusterRecord, day: Day): NonNullable<ClusterRecord['logged']> {
  return logged.filter(({ loggedFrom, to }) => overlaps({ from: loggedFrom, to }, { from: day.start, to: day.end }));
}

/** The first and last day of each life. A life counts as `ended` if no further poll can extend it. */
export function daysOfLives({ record, calendar }: KnownCluster): (DateSpan & { ended: boolean })[] {
  return allLives(record).map((life) => ({
    from: calendar.dateOf(life.from),
    to: calendar.dateOf(life.end),
    ended: emrLifeAt(record, life.end)
      ? life.to !== undefined
      : !record.lives.some(({ to }) => to === undefined && life.from <= record.lastPoll && record.lastPoll <= life.end),
  }));
}

/** The days of a range on which the cluster existed. Only these are written, charged or reported as missing. */
export function expectedDates(cluster: KnownCluster, range: DateSpan): string[] {
  const dates = daysOfLives(cluster).flatMap(({ from, to }) => {
    const [first, last] = [greatest(from, range.from), least(to, range.to)];
    return first <= last ? datesBetween(first, last) : [];
  });
  return [...new Set(dates)];
}

export function livesIn(record: ClusterRecord, day: Day, lives = allLives(record)): KnownLife[] {
  return lives.filter((life) => life.from < day.end && life.end >= day.start);
}

/** For how long the cluster existed in a day, up to a time. */
export function livedSeconds(record: ClusterRecord, day: Day, until = day.end): number {
  return secondsIn(
    livesIn(record, day).map(({ from, end }) => ({ from, to: end })),
    day,
    until,
  );
}

/** The part of `livedSeconds` in which EMR was still starting the cluster. Undefined where EMR has told nothing. */
export function startingSeconds(record: ClusterRecord, day: Day, until = day.end): number | undefined {
  const phases = emrPhases(record).filter(({ whole }) => whole.from < day.end && whole.to >= day.start);
  return phases.length > 0 ? secondsIn(merged(phases.map(({ starting }) => starting)), day, until) : undefined;
}

function secondsIn(spans: readonly Span[], day: Day, until: number): number {
  const lengths = spans.map(({ from, to }) => Math.min(to, day.end, until) - Math.max(from, day.start));
  return Math.round(total(lengths.filter((length) => length > 0)) / 1000);
}

/** Marks the polls that end a life by the record, because `--final` can be a mistake and a retirement has no poll. */
export function withLives(refs: readonly PollRef[], lives: readonly Life[]): PollRef[] {
  const ends = new Map(lives.map((life, index) => [life.to, lives[index + 1]?.from]));
  return refs.map((ref) => ({ ...ref, final: ends.has(ref.time), nextLife: ends.get(ref.time) }));
}

/** Whether a poll or EMR has closed the day, as far as the record tells. */
export function hasClosed(record: ClusterRecord, day: Day): boolean {
  return isClosedByPoll(record, day) || isClosedByEmr(record, day);
}

/** EMR has ended the cluster, or has run it for so long after the day that no poll is to be expected. */
export function isClosedByEmr(record: ClusterRecord, day: Day): boolean {
  const life = record.emr && livesIn(record, day).at(-1);
  const inEmr = life && emrLifeAt(record, Math.min(life.end, day.end));
  if (!inEmr) return false;
  return life.to !== undefined || inEmr.seen >= day.end + record.closeAfterMinutes * MINUTE_MS + SILENT_AFTER_MS;
}

export function isClosedByPoll(record: ClusterRecord, day: Day): boolean {
  return (
    closesAt(record, day, record.lastPoll) ||
    record.lives.some(({ to }) => to !== undefined && closesAt(record, day, to))
  );
}

function closesAt({ lives, closeAfterMinutes }: ClusterRecord, day: Day, time: number): boolean {
  return withLives([{ key: '', time, final: false }], lives).some((ref) => closes(ref, day, closeAfterMinutes));
}

/** Whether a stored day lies outside every life, with nothing measured in it to show that the cluster existed. */
export function isOutsideLives({ record, calendar }: KnownCluster, date: string, summary: StoredSummary): boolean {
  if (summary.source === 'import' || (record.isGuessed && calendar.day(date).start <= record.lastPoll)) return false;
  // What was measured in another zone belongs to other dates in this one.
  if ((summary.apps || summary.capacity_MB_seconds) && isSameZone(summary.time_zone, record.timeZone)) return false;
  return livesIn(record, calendar.day(date)).length === 0;
}

/**
 * Whether a stored day no longer fits the record. That is so if it was written in another zone, if it was closed by the
 * end of a life that then continued, or if the cluster is now known to have existed for more or less of it.
 */
export function isOutdated({ record, calendar }: KnownCluster, date: string, summary: StoredSummary): boolean {
  if (summary.source === 'import' || record.isGuessed) return false;
  if (!isSameZone(summary.time_zone, record.timeZone)) return true;
  if (!summary.closed) return Date.parse(summary.last_poll ?? '') > record.lastPoll + SILENT_AFTER_MS;
  const day = calendar.day(date);
  if (livesIn(record, day).length === 0) return false;
  const { lived_seconds: lived, last_poll: lastPoll } = summary;
  if (Math.abs((summary.starting_seconds ?? 0) - (startingSeconds(record, day) ?? 0)) > ROUNDING_SECONDS) return true;
  if (isClosedByEmr(record, day) && !isClosedByPoll(record, day)) return !isAsLong(record, day, lived ?? 0);
  // EMR closed it with no poll, and now there are some.
  if (record.emr && lived !== undefined && lastPoll === undefined && summary.source === 'polls') return true;
  if (lived !== undefined && logsIn(record, day).some(({ to, hasEnded }) => to >= day.end || hasEnded)) {
    return !isAsLong(record, day, lived);
  }
  // Release 0.1.0 stored neither.
  if (lived === undefined || lastPoll === undefined) {
    const lives = livesIn(record, day);
    return summary.final && (lives.length > 1 || (lives[0]?.to ?? day.end) >= day.end);
  }
  const second = Date.parse(lastPoll);
  const end = record.lives.find(({ to = 0 }) => to >= second && to < second + 1000)?.to;
  return !isAsLong(record, day, lived) || !closesAt(record, day, end ?? second);
}

function isAsLong(record: ClusterRecord, day: Day, seconds: number): boolean {
  return Math.abs(seconds - livedSeconds(record, day)) <= ROUNDING_SECONDS;
}
