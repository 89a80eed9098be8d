import { type Day, datesBetween } from '../base/calendar.js';
import { mapAhead } from '../base/read-ahead.js';
import { ClusterDirectory, READS_AT_ONCE } from '../clusters/directory.js';
import { hasClosed, isOutdated, livesIn, logsIn, stateOf } from '../clusters/lives.js';
import type { ClusterRecord, KnownCluster } from '../clusters/record.js';
import { checkAgainstRecord, dayRulesOf } from '../clusters/time-zone.js';
import type { LoggedLife } from '../ledger/logs/history.js';
import { merged, outside, overlaps, type Span, within } from '../ledger/logs/spans.js';
import { hashOf } from '../store/log-evidence.js';
import { PollLog } from '../store/poll-log.js';
import { filesOfDay, type LogIndex, ReplayCache } from '../store/replay-cache.js';
import { unlessDamaged } from '../tables/reader.js';
import { readSummary, type StoredSummary } from '../tables/stored-days.js';
import { openCluster, refuseExcluded } from './open-cluster.js';
import type { ClusterTask } from './task.js';
import { writeDays } from './write-days.js';

export interface LoggedDayOutcome {
  date: string;
  /** `healed`: the store had the day, and the log has added to it. */
  action: 'added' | 'healed' | 'kept';
  status: StoredSummary['status'];
  reasons: string[];
}

export interface LoggedDays {
  days: LoggedDayOutcome[];
  isFinished: boolean;
}

/** Adds the logs to the cluster's record, and writes each day for which they have something new. */
export async function writeLoggedDays(task: ClusterTask, index: LogIndex): Promise<LoggedDays> {
  const { store, cluster } = task;
  const earlier = await new ClusterDirectory(store, true).find(cluster.name);
  const pauses = earlier ? await emptyPauses(task, earlier, index.facts.lives) : [];
  const takeIn = (record: ClusterRecord): ClusterRecord => ({
    ...record,
    logged: joined(withoutPauses(record.logged ?? [], pauses), index.facts.lives),
  });
  const known = await openCluster(task, takeIn, recordToStartFrom(task, earlier));
  const { calendar, record } = known;
  const datesOf = ({ from, to }: Span): string[] => datesBetween(calendar.dateOf(from), calendar.dateOf(to - 1));
  const unlived = pauses.flatMap(datesOf).filter((date) => livesIn(record, calendar.day(date)).length === 0);
  await writeDays(task, known, [...new Set(unlived)], { distrustsStored: true, removesOutside: true });

  const logged: string[] = [];
  for (const { loggedFrom, to } of index.facts.lives) {
    // The days up to the next poll change too, because its counters are now prorated from the log's end.
    const next = (await new PollLog(store, cluster.name).span(to, to, ({ time }) => time > to)).at(-1);
    logged.push(...datesOf({ from: loggedFrom, to: Math.max(to, next?.time ?? 0) }));
  }
  // While the cluster is being polled, the current day is left to the polls.
  const isLive = stateOf(record, task.now()) === 'live';
  const days = [...new Set(logged)]
    .sort()
    .map((date) => calendar.day(date))
    .filter((day) => livesIn(record, day).length > 0 && (!isLive || hasClosed(record, day)));

  const summaryOf = ({ date }: Day): Promise<StoredSummary | undefined> =>
    unlessDamaged(readSummary(store, { date, cluster: cluster.name }));
  const before = await mapAhead(days, READS_AT_ONCE, summaryOf);
  const cache = new ReplayCache(store, cluster.name);
  const hashes = await cache.readWritten();
  const due = days.filter(
    (day, at) =>
      (before[at] || logsIn(record, day).length > 0) &&
      isDue(known, day, before[at], hashes[day.date] !== hashOfDay(index, day)),
  );
  const written = new Set<string>();
  const onDay: ClusterTask['onDay'] = (outcome, detail) => {
    written.add(outcome.date);
    task.progress?.(`Writing ${outcome.date}: day ${written.size} of ${due.length}`);
    task.onDay?.(outcome, detail);
  };
  const { resumeFrom } = await writeDays(
    { ...task, onDay },
    known,
    due.map(({ date }) => date),
    { hasNewEvidence: true },
  );
  for (const day of due) if (written.has(day.date)) hashes[day.date] = hashOfDay(index, day);
  if (written.size > 0) await cache.putWritten(hashes);

  const outcomes = await mapAhead([...days.entries()], READS_AT_ONCE, async ([at, day]) => {
    const [old, fresh] = [before[at], written.has(day.date) ? await summaryOf(day) : before[at]];
    if (!fresh) return [];
    const action = actionOf(old, fresh);
    const isConcerned = action !== 'kept' || logsIn(record, day).length > 0;
    return isConcerned ? [{ date: day.date, action, status: fresh.status, reasons: fresh.reasons }] : [];
  });
  return { days: outcomes.flat(), isFinished: resumeFrom === undefined };
}

/** Fails early, before the logs are read, if the days could not be written. Returns a record for a new cluster. */
export function recordToStartFrom(task: ClusterTask, known: KnownCluster | undefined): ClusterRecord | undefined {
  if (!known) return { ...dayRulesOf(task, undefined), lives: [], lastPoll: 0, group: task.cluster.group };
  refuseExcluded(known);
  checkAgainstRecord(task, known.record);
  return undefined;
}

/** Returns the pauses between two lives that an earlier import counted as lived, and that have no stored apps. */
async function emptyPauses(
  { store }: ClusterTask,
  { name, record, calendar }: KnownCluster,
  found: readonly LoggedLife[],
): Promise<Span[]> {
  const between = found.slice(1).map(({ from }, index) => ({ from: (found[index] as LoggedLife).to, to: from }));
  const pauses: Span[] = [];
  for (const pause of between.filter((span) => record.logged?.some((life) => overlaps(life, span)))) {
    const inner = datesBetween(calendar.dateOf(pause.from), calendar.dateOf(pause.to)).slice(1, -1);
    const summaries = await mapAhead(inner, READS_AT_ONCE, (date) => readSummary(store, { date, cluster: name }));
    if (summaries.every((summary) => !summary?.apps)) pauses.push(pause);
  }
  return pauses;
}

function withoutPauses(lives: readonly LoggedLife[], pauses: readonly Span[]): LoggedLife[] {
  return lives.flatMap((life) =>
    outside(pauses, life).map((part) => ({
      ...part,
      loggedFrom: Math.min(Math.max(life.loggedFrom, part.from), part.to),
      hasEnded: life.hasEnded && part.to === life.to,
    })),
  );
}

/** Merges the lives. A life stays in the record even if its logs are deleted, as its days do. */
function joined(recorded: readonly LoggedLife[], found: readonly LoggedLife[]): LoggedLife[] {
  const all = [...recorded, ...found];
  return merged(all).map((span) => {
    const own = all.filter(({ from, to }) => from >= span.from && to <= span.to);
    const loggedFrom = Math.min(...own.map((life) => life.loggedFrom));
    const last = own.filter(({ to }) => to === span.to);
    const isWholeCopy = last.some((life) => life.isWholeCopy);
    return { ...span, loggedFrom, hasEnded: last.some((life) => life.hasEnded), ...(isWholeCopy && { isWholeCopy }) };
  });
}

function isDue(cluster: KnownCluster, { date }: Day, stored: StoredSummary | undefined, hasNewLog: boolean): boolean {
  if (!stored || isOutdated(cluster, date, stored)) return true;
  return hasNewLog && !(stored.source === 'polls' && stored.status === 'complete' && stored.reasons.length === 0);
}

function hashOfDay({ facts, files }: LogIndex, day: Day): string {
  const span = { from: day.start, to: day.end };
  const doubts = facts.doubts.flatMap((doubt) =>
    within([doubt], span).length > 0 ? [doubt.kind, doubt.count, within([doubt], span)] : [],
  );
  const lives = facts.lives.map((life) => [
    within([life, { ...life, from: life.loggedFrom }], span),
    life.hasEnded && life.to < day.end,
    ...(life.isWholeCopy && life.to < day.end ? ['whole copy'] : []),
  ]);
  const capacity = facts.capacity.filter(
    ({ from }, at) => from < day.end && (facts.capacity[at + 1]?.from ?? day.end) > day.start,
  );
  const lastEnd = facts.lives.findLast(({ to }) => to < day.end)?.to;
  return hashOf(JSON.stringify([span, lastEnd, filesOfDay(files, day), doubts, lives, capacity, facts.queuePaths]));
}

function actionOf(old: StoredSummary | undefined, fresh: StoredSummary): LoggedDayOutcome['action'] {
  if (!old || (old.source === 'import' && fresh.source !== 'import')) return 'added';
  const isSame =
    old.status === fresh.status && old.apps === fresh.apps && old.used_MB_seconds === fresh.used_MB_seconds;
  return isSame ? 'kept' : 'healed';
}
