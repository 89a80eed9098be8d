import { HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { mapAhead } from '../base/read-ahead.js';
import { CLOCK_SLACK_MS, type ClockRepair, setAsideEarlyPolls } from '../clusters/clock.js';
import { ClusterDirectory, READS_AT_ONCE } from '../clusters/directory.js';
import { rewound } from '../clusters/life-events.js';
import type { PollHeader } from '../ledger/poll.js';
import { PollLog } from '../store/poll-log.js';
import { unlessDamaged } from '../tables/reader.js';
import { readSummary, type StoredSummary } from '../tables/stored-days.js';
import { openCluster, refuseExcluded } from './open-cluster.js';
import type { ClusterTask, DaysOutcome } from './task.js';
import { writeDays } from './write-days.js';

/** Undoes what a clock that was ahead has done to a cluster's polls, lives and days. It can be repeated. */
export async function repairClock(task: ClusterTask): Promise<ClockRepair & DaysOutcome> {
  // An excluded cluster's days are in another folder, where they would not be repaired.
  refuseExcluded(await openCluster(task));
  const known = await openCluster(task, (record) => ({ ...record, needsRepair: true }));
  const outcome = await undoEarlyPolls(task, known.record.lastPoll);
  await openCluster(task, (record) => ({ ...record, needsRepair: undefined }));
  return outcome;
}

async function undoEarlyPolls(task: ClusterTask, lastPoll: number): Promise<ClockRepair & DaysOutcome> {
  const { store, cluster, now } = task;
  const log = new PollLog(store, cluster.name);
  const repair = await setAsideEarlyPolls(log, now());
  const wrong = await harmfulPolls(log);
  // That poll may have been deleted.
  if (lastPoll > now() + CLOCK_SLACK_MS) wrong.push({ time: lastPoll, follows: now() });
  if (wrong.length === 0) return { ...repair, days: [] };

  const firstFollows = Math.min(now(), ...wrong.map(({ follows }) => follows));
  const soundUntil = (await log.after(0)).findLast(({ time }) => time <= firstFollows)?.time ?? firstFollows;
  const directory = new ClusterDirectory(store, true);
  const known = await openCluster(task, async (record) => {
    // Lives are made again only if they rest on a poll that is set aside, as older polls may have been deleted.
    const times = [record.lastPoll, ...record.lives.flatMap((life) => [life.firstPoll, life.to])];
    if (!wrong.some(({ time }) => times.includes(time)) && repair.refiled === 0) return record;
    return (await directory.upToDate(cluster.name, rewound(record, soundUntil + 1))) ?? record;
  });

  const { calendar, record } = known;
  const delay = record.closeAfterMinutes * MINUTE_MS;
  const from = soundUntil > 0 ? calendar.dateOf(soundUntil - delay) : '';
  const to = calendar.dateOf(Math.max(...wrong.map(({ time }) => time)) + HOUR_MS);
  const stored = await directory.daysOf(cluster.name);
  // A damaged poll does not say which one it followed, so the days that it closed can lie before `from`.
  const isAffected = await mapAhead(stored, READS_AT_ONCE, async (day) =>
    day.date < from ? isClosedByOneOf(wrong, await unlessDamaged(readSummary(store, day))) : day.date <= to,
  );
  const dates = stored.filter((_, index) => isAffected[index]).map(({ date }) => date);
  const { days } = await writeDays(task, known, dates, { distrustsStored: true, removesOutside: true });
  for (const day of days.filter(({ status, keys }) => status !== 'unknown' && keys.length === 0)) {
    if ((await readSummary(store, day))?.source === 'import') continue;
    throw new UserError(
      `${day.cluster} ${day.date} rests on a wrong clock, and other polls that it came from are damaged or gone. Restore ` +
        `them, or write it without them with "yarn-usage report --cluster ${day.cluster} --from ${day.date} --to ${day.date} --force". ` +
        'Then repair again.',
    );
  }
  return { ...repair, days };
}

/** Returns the polls that were set aside, except those that never counted and so did no harm. */
async function harmfulPolls(log: PollLog): Promise<Pick<PollHeader, 'time' | 'follows'>[]> {
  const polls = await mapAhead(await log.after(0, { setAside: true }), READS_AT_ONCE, async (ref) => {
    const damaged = { time: ref.time, follows: ref.time, clockAheadMs: 0 };
    return (await log.read(ref))?.header ?? damaged;
  });
  const followed = new Set(polls.map(({ follows }) => follows));
  return polls.filter(({ time, clockAheadMs = 0 }) => clockAheadMs <= CLOCK_SLACK_MS || followed.has(time));
}

function isClosedByOneOf(polls: readonly Pick<PollHeader, 'time'>[], summary: StoredSummary | undefined): boolean {
  // The summary's time is cut to the second.
  const second = Date.parse(summary?.last_poll ?? '');
  return polls.some(({ time }) => time >= second && time < second + 1000);
}
