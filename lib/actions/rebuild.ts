import { randomUUID } from 'node:crypto';
import { addDays } from '../base/calendar.js';
import { least } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { deleteStaged } from '../clusters/finish-rebuild.js';
import { allLives, daysOfLives, expectedDates, hasClosed, stateOf } from '../clusters/lives.js';
import { type KnownCluster, knownCluster } from '../clusters/record.js';
import { rebuildRoot } from '../store/keys.js';
import { PollLog } from '../store/poll-log.js';
import { unlessDamaged } from '../tables/reader.js';
import { copyDay, readSummary, type StoredSummary } from '../tables/stored-days.js';
import { PRIOR_DAYS } from './days.js';
import { openCluster, refuseExcluded } from './open-cluster.js';
import type { ClusterTask, DayOutcome, DaysOutcome } from './task.js';
import { writeDays } from './write-days.js';

/**
 * Writes every day again from the polls and logs, with the task's time zone and closing delay. The new days are staged
 * in a separate folder, and one write of the record switches to them. Before that write nothing has changed. After it,
 * readers see the new days, and the next run moves them into place.
 */
export async function rebuildCluster(task: ClusterTask, { force = false } = {}): Promise<DaysOutcome> {
  const { store, cluster } = task;
  const old = await openCluster(task);
  refuseExcluded(old);
  const { name } = old;
  const stored = new Map<string, StoredSummary | undefined>();
  for (const day of await new ClusterDirectory(store, true).daysOf(name)) {
    stored.set(day.date, await unlessDamaged(readSummary(store, day)));
  }
  const imported = [...stored.keys()].filter((date) => stored.get(date)?.source === 'import');
  for (const date of imported) stored.delete(date);

  const { timeZone = old.record.timeZone, closeAfterMinutes = old.record.closeAfterMinutes } = cluster;
  const forgetsLogs = force && old.record.logged && old.record.lives.length > 0;
  const ofLogs = forgetsLogs
    ? { logged: (await (await import('./replay-logs.js')).replayLogs(task))?.facts.lives }
    : {};
  const rebuilt = knownCluster(name, { ...old.record, ...ofLogs, timeZone, closeAfterMinutes });
  const { record, calendar } = rebuilt;
  const edges = [
    ...stored.keys(),
    ...record.lives
      .slice(0, 1)
      .flatMap(({ firstPoll }) => [addDays(calendar.dateOf(firstPoll), -PRIOR_DAYS), calendar.dateOf(record.lastPoll)]),
    ...(record.logged ?? []).flatMap(({ loggedFrom, to }) => [calendar.dateOf(loggedFrom), calendar.dateOf(to)]),
    ...(record.emr ? daysOfLives(rebuilt).flatMap(({ from, to }) => [from, to]) : []),
  ].sort();
  // In a zone further west, the oldest day's first hours fall on the date before.
  const firstHour = old.calendar.day(edges[0] as string).start;
  const range = { from: least(edges[0] as string, calendar.dateOf(firstHour)), to: edges.at(-1) as string };
  const keepsOpenDays =
    stateOf(record, task.now()) === 'silent' ||
    (record.lives.length === 0 && !record.emr) ||
    [...stored.values()].some((summary) => !summary?.closed);
  const dates = expectedDates(rebuilt, range).filter(
    (date) => !imported.includes(date) && (keepsOpenDays || hasClosed(record, calendar.day(date))),
  );

  const number = (old.record.rebuilds ?? 0) + 1;
  const id = `${number}-${randomUUID().slice(0, 8)}`;
  const root = rebuildRoot(name, id);
  let days: DayOutcome[];
  try {
    if (!force && calendar.dateOf(allLives(record).at(-1)?.end ?? 0) > calendar.dateOf(task.now())) {
      throw new UserError(`By this machine's clock, some of the days of ${name} have not begun. Check the clock.`);
    }
    if (!force && record.lives.length > 0) await checkBothEnds(task, old, stored);
    const options = { target: { store, root }, reprices: true, refusesLoss: !force, force };
    ({ days } = await writeDays({ ...task, onDay: undefined, outOfTime: undefined }, rebuilt, dates, options));
    for (const date of imported.filter((each) => each >= range.from && each <= range.to)) {
      await copyDay(store, { date, cluster: name }, root);
    }
  } catch (error) {
    await deleteStaged(store, name, (staged) => staged === id);
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      `${error.message} Nothing was changed. With --force, a rebuild does without polls and costs that are gone.`,
      { cause: error },
    );
  }

  await openCluster(task, (current) => {
    if (current.rebuild?.id === id) return current;
    if ((current.rebuilds ?? 0) >= number)
      throw new UserError(`Another rebuild of ${name} came first. This one changed nothing.`);
    return { ...current, ...ofLogs, timeZone, closeAfterMinutes, rebuilds: number, rebuild: { id, ...range } };
  });
  const placed = days.map((day) => ({ ...day, keys: day.keys.map((key) => key.slice(root.length)) }));
  for (const day of placed) task.onDay?.(day, undefined);
  return { days: placed };
}

/** Polls that are missing from the middle are noticed when the days are written, but those at either end are not. */
async function checkBothEnds(
  { store }: ClusterTask,
  { name, record, calendar }: KnownCluster,
  stored: ReadonlyMap<string, StoredSummary | undefined>,
): Promise<void> {
  const polls = await new PollLog(store, name).after(0);
  const [first, last] = [polls[0], polls.at(-1)];
  if (!first || !last || first.time > (record.lives[0]?.firstPoll ?? 0)) {
    throw new UserError(`Cluster ${name}'s oldest polls are gone, so its days cannot all be rebuilt.`);
  }
  const isLost = ([date, summary]: [string, StoredSummary | undefined]): boolean =>
    summary?.last_poll
      ? Date.parse(summary.last_poll) > last.time
      : Boolean(summary?.closed && summary.apps && summary.source !== 'logs') &&
        !hasClosed({ ...record, lastPoll: last.time }, calendar.day(date));
  const hasOlderDays = [...stored].some(
    ([date, summary]) => summary?.apps && date < calendar.dateOf(allLives(record)[0]?.from ?? 0),
  );
  if (last.time < record.lastPoll || [...stored].some(isLost) || hasOlderDays) {
    throw new UserError(`Cluster ${name} has days whose polls are gone, so they cannot all be rebuilt.`);
  }
}
