import { Calendar, MINUTE_MS } from '../../lib/base/calendar.js';
import type { AppDay } from '../../lib/ledger/day.js';
import type { PollHeader } from '../../lib/ledger/poll.js';
import type { QueueSnapshot, QueueUser, SchedulerSnapshot } from '../../lib/ledger/scheduler-snapshot.js';

export const DAY = new Calendar('UTC').day('2026-03-09');
export const at = (minutes: number) => DAY.start + minutes * MINUTE_MS;

/** Memory in GB, and as many vcores unless told otherwise. */
export const gb = (memory: number, vcores = memory) => [memory * 1024, vcores];

export const user = (name: string, held: number, more: Partial<QueueUser> = {}): QueueUser => ({
  name,
  used: gb(held),
  active: true,
  ...more,
});

/** In GB, on a cluster of 100. */
export function queue(
  path: string,
  {
    guarantee = 0,
    ceiling = 100,
    used = 0,
    pending = 0,
    users = undefined,
    factor = 1,
    minimumPercent = 100,
    heldApps = 0,
  },
): QueueSnapshot {
  const standing = {
    percent: guarantee,
    guarantee: gb(guarantee),
    ceiling: gb(ceiling),
    used: gb(used),
    pending: gb(pending),
    users,
  };
  return { path, standings: [standing], userLimit: { factor, minimumPercent }, heldApps };
}

export function snapshot(...queues: QueueSnapshot[]): SchedulerSnapshot {
  const root = { path: 'root', standings: [{ percent: 100, guarantee: gb(100) }] };
  return { kind: 'capacity', resources: ['memory-mb', 'vcores'], dominant: false, queues: [root, ...queues] };
}

export function poll(minutes: number, scheduler?: SchedulerSnapshot, more: Partial<PollHeader> = {}) {
  return { time: at(minutes), began: at(minutes), epoch: 1, scheduler, ...more } as PollHeader;
}

export function appDay(path: string, app = {}, more: Partial<AppDay> = {}) {
  const record = {
    user: 'alice',
    started: at(0),
    launched: at(0),
    finished: 0,
    readAt: at(1455),
    containers: 0,
    used: {},
  };
  return { app: { ...record, ...app }, queue: path, used: {}, preemptions: [], ...more } as AppDay;
}
