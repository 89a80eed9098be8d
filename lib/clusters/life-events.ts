import { MINUTE_MS } from '../base/calendar.js';
import type { Origins } from '../ledger/origins.js';
import type { PollHeader } from '../ledger/poll.js';
import type { PollRef } from '../ledger/window.js';
import { SILENT_AFTER_MS } from './lives.js';
import type { ClusterRecord, Life } from './record.js';

/** What a poll shows of its cluster's identity and beginning. */
export type PollIdentity = Pick<PollHeader, 'began' | 'epoch' | 'follows' | 'newCluster' | 'emrId'> & Origins;

export type PollEvent = Pick<PollRef, 'time' | 'final' | 'retired'>;

/** Most polls only move `lastPoll` on, and need not be read. */
export function needsReading({ lives, lastPoll }: ClusterRecord, poll: PollEvent): boolean {
  const life = lives.at(-1);
  return (
    !life || life.to !== undefined || poll.final || poll.retired === true || poll.time - lastPoll > SILENT_AFTER_MS
  );
}

/** Returns the record with one more poll applied. Polls come in order. `seen` is undefined if the poll was not read. */
export function afterPoll(record: ClusterRecord, poll: PollEvent, seen: PollIdentity | undefined): ClusterRecord {
  const lives = livesAfter(record, poll.time, seen);
  if (poll.final || poll.retired) {
    lives.push({ ...(lives.pop() as Life), to: poll.time, endedBy: poll.final ? 'final poll' : 'retirement' });
  }
  const isOtherManager = seen !== undefined && record.epoch !== undefined && seen.epoch !== record.epoch;
  const identified = withEmrId(record, seen?.emrId, poll.time, isOtherManager || lives.length > record.lives.length);
  return { ...identified, lives, lastPoll: poll.time, epoch: seen?.epoch ?? record.epoch };
}

/**
 * Records a change of EMR id. If the ResourceManager changed too, the old id was the predecessor's. Otherwise it may
 * have been a mistake, which only the bill can show.
 */
export function withEmrId(
  record: ClusterRecord,
  emrId: string | undefined,
  time: number,
  isSuccessor = false,
): ClusterRecord {
  const { emrId: old, emrIdSince: since = 0, earlierEmrIds = [], doubtedEmrIds = [] } = record;
  if (emrId === undefined || emrId === old) return record;
  if (old === undefined || record.lives.length === 0) return { ...record, emrId };
  const changed = { ...record, emrId, emrIdSince: time };
  if (isSuccessor) return { ...changed, earlierEmrIds: [...new Set([...earlierEmrIds, old])] };
  return doubtedEmrIds.some(({ id }) => id === old)
    ? changed
    : { ...changed, doubtedEmrIds: [...doubtedEmrIds, { id: old, since }] };
}

function livesAfter({ lives, lastPoll, epoch }: ClusterRecord, time: number, seen: PollIdentity | undefined): Life[] {
  const life = lives.at(-1);
  if (!life) return [begin(time, seen, 0)];
  const earlier = lives.slice(0, -1);
  const wasSilent = time - lastPoll > SILENT_AFTER_MS;
  if (life.to === undefined) {
    const isSuccessor = wasSilent && seen?.newCluster && seen.epoch > lastPoll;
    if (!isSuccessor) return [...lives];
    return [...earlier, { ...life, to: lastPoll, endedBy: 'successor' }, begin(time, seen, lastPoll)];
  }
  const isSameManager = seen ? seen.epoch <= life.to && seen.epoch === (epoch ?? seen.epoch) : !wasSilent;
  // The RM has restarted, but its recovered apps show that it was still running long after the recorded end.
  const hasOutlived =
    seen?.appEpochs.includes(epoch ?? 0) && (seen.lastRecoveredStart ?? 0) > life.to + SILENT_AFTER_MS;
  if (!isSameManager && !hasOutlived) return [...lives, begin(time, seen, life.to)];
  // A scheduled poll that ran beside the final one does not bring the cluster back.
  if (seen && seen.follows < life.to && seen.began <= life.to + MINUTE_MS) return [...earlier, { ...life, to: time }];
  return [...earlier, reopened(life)];
}

function begin(firstPoll: number, seen: PollIdentity | undefined, notBefore: number): Life {
  // Apps that were recovered from an earlier life say nothing of this one.
  const signs = seen ? [...seen.appEpochs, seen.earliestStart ?? 0].filter((time) => time > notBefore) : [];
  const from = Math.max(notBefore, Math.min(firstPoll, seen?.epoch ?? firstPoll, ...signs));
  return { from, firstPoll, ...(seen?.newCluster && { isNew: true }) };
}

function reopened({ to: _, endedBy: __, ...life }: Life): Life {
  return life;
}

/** The record as it was just before a time, so that the polls from then on can be taken in again. */
export function rewound(record: ClusterRecord, time: number): ClusterRecord {
  const lives = record.lives
    .filter((life) => life.firstPoll < time)
    .map((life) => ((life.to ?? 0) >= time ? reopened(life) : life));
  return { ...record, lives, lastPoll: lives.at(-1)?.to ?? (lives.length > 0 ? time - 1 : 0) };
}
