import { addDays, checkDate, datesBetween } from '../base/calendar.js';
import { least } from '../base/collections.js';
import { CLOCK_SLACK_MS } from '../clusters/clock.js';
import { daysOfLives, expectedDates, hasClosed, isOutdated, lastHeardOf, stateOf } from '../clusters/lives.js';
import { inZone } from '../clusters/named-days.js';
import type { KnownCluster } from '../clusters/record.js';
import { checkAgainstRecord } from '../clusters/time-zone.js';
import { removeFromSweep } from '../clusters/update-record.js';
import { unlessDamaged } from '../tables/reader.js';
import { type DayRange, readSummary, type StoredSummary } from '../tables/stored-days.js';
import { openCluster, refuseExcluded } from './open-cluster.js';
import type { ClusterTask, DaysOutcome } from './task.js';
import { writeDays } from './write-days.js';

export const PRIOR_DAYS = 7;

export interface ReportRequest extends DayRange {
  /** Replace a stored day even with one that knows less. */
  force?: boolean;
  /** If no range is given, today so far is also shown, but not stored. */
  showsToday?: boolean;
}

/** Writes the days of a range, by default the prior 7, and no others. Only a range with a `from` is priced anew. */
export async function reportDays(task: ClusterTask, request: ReportRequest, time: number): Promise<DaysOutcome> {
  const known = await openCluster(task);
  refuseExcluded(known);
  checkAgainstRecord(task, known.record);
  const { from, to: askedTo, force, showsToday } = inZone(request, known.record.timeZone, time);
  const today = known.calendar.dateOf(time);
  const yesterday = addDays(today, -1);
  const to = checkDate(askedTo ?? (from && from > yesterday ? from : yesterday));
  const dates = datesBetween(from ?? addDays(to, 1 - PRIOR_DAYS), to);
  const isPolledToday = known.record.lastPoll >= known.calendar.day(today).start;
  const onlyShows = showsToday && isPolledToday && (from ?? askedTo) === undefined ? today : undefined;
  const options = { force, onlyShows, reprices: from !== undefined, removesOutside: from !== undefined };
  return writeDays(task, known, onlyShows ? [...dates, onlyShows] : dates, options);
}

/**
 * Runs after a poll. Writes each closed day that is not yet stored as closed, among the prior 7 and back to the last
 * one that is.
 */
export function writeClosedDays(task: ClusterTask): Promise<DaysOutcome> {
  return writeDueDays(task, false, []);
}

/** As `writeClosedDays`, with some further days to look at, and with the open days of a cluster that has fallen silent. */
export function sweepDays(task: ClusterTask, dates: readonly string[] = []): Promise<DaysOutcome> {
  return writeDueDays(task, true, dates);
}

async function writeDueDays(task: ClusterTask, isSweep: boolean, further: readonly string[]): Promise<DaysOutcome> {
  const { store, now } = task;
  const known = await openCluster(task);
  const { name, record, calendar } = known;
  if (record.excluded || (record.lives.length === 0 && !record.emr))
    return removeFromSweep(store, name).then(() => ({ days: [] }));
  checkAgainstRecord(task, record);
  const stored = new Map<string, StoredSummary | undefined>();
  const isDone = async (date: string): Promise<boolean> => {
    const summary = await unlessDamaged(readSummary(store, { date, cluster: name }));
    stored.set(date, summary);
    return summary?.closed === true && !isOutdated(known, date, summary);
  };

  const lastDate = calendar.dateOf(Math.min(lastHeardOf(record), now() + CLOCK_SLACK_MS));
  // The bill charges every day of a cluster in EMR, so each is written, though no poll may reach it.
  const firstPollDate = calendar.dateOf(record.emr?.[0]?.from ?? record.lives[0]?.firstPoll ?? 0);
  const undone = new Set<string>();
  const look = async (date: string): Promise<unknown> => (await isDone(date)) || undone.add(date);
  const recent = expectedDates(known, { from: addDays(lastDate, -PRIOR_DAYS), to: lastDate });
  await Promise.all([...recent, ...further].map(look));
  for (const date of expectedBefore(known, addDays(lastDate, -PRIOR_DAYS))) {
    if (date < firstPollDate || (await isDone(date))) break;
    undone.add(date);
  }

  const writesOpenDays = isSweep && stateOf(record, now()) === 'silent' && record.lives.length > 0;
  const lastPoll = calendar.iso(record.lastPoll);
  const due = [...undone].sort().filter((date) => {
    const [day, summary] = [calendar.day(date), stored.get(date)];
    if (hasClosed(record, day) && (now() >= day.end || stateOf(record, now()) === 'ended')) return true;
    // A day that was closed too early must not go on saying so. An open one is written again only for new polls.
    return (summary && isOutdated(known, date, summary)) || (writesOpenDays && summary?.last_poll !== lastPoll);
  });
  const outcome = await writeDays(task, known, due, { needsPolls: !record.emr });
  if (stateOf(record, now()) === 'ended' && !outcome.resumeFrom) await removeFromSweep(store, name);
  return outcome;
}

/** Yields the days on which the cluster existed before a date, newest first. */
function* expectedBefore(known: KnownCluster, end: string): Generator<string> {
  let date = addDays(end, -1);
  for (const { from, to } of daysOfLives(known).toReversed()) {
    for (date = least(date, to); date >= from; date = addDays(date, -1)) yield date;
  }
}
