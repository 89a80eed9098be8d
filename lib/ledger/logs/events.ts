import { compare } from '../../base/collections.js';
import type { Amounts } from '../../base/resources.js';
import type { AppRecord } from '../poll.js';

/** The summary line that the ResourceManager writes for an ended app. Its times are UTC, whatever the log's zone. */
export interface AppSummary
  extends Pick<
    AppRecord,
    'user' | 'name' | 'queue' | 'type' | 'tags' | 'state' | 'finalStatus' | 'started' | 'launched' | 'finished'
  > {
  /** Absent before Hadoop 2.7. They can be far too low, but were never seen too high. */
  counters?: Amounts;
  preemptedContainers: number;
  preemptedMasters: number;
  preemptedMemorySeconds?: number;
  preemptedVcoreSeconds?: number;
  /** Empty unless the settings ask for it. */
  diagnostics: string;
}

/**
 * A size such as `memory-mb=1024;vcores=1`. A few sizes recur millions of times, and text is quick to store and
 * compare.
 */
export type Size = string;

/**
 * A `recovered` container ran through a restart, and a `gone` one ended during it. `user` and `queue` are empty if the
 * line has none.
 */
export type ContainerEvent = [
  time: number,
  kind: 'allocated' | 'recovered' | 'gone' | 'released',
  app: string,
  container: string,
  size: Size,
  user: string,
  queue: string,
  /** Only for `recovered` and `gone`: its true time of allocation, or 0. */
  created?: number,
];

/** What one line of the log says. It is a tuple because it is stored that way. */
export type LogEvent =
  | ContainerEvent
  | [time: number, kind: 'active']
  | [time: number, kind: 'issued', appNumber: number]
  | [time: number, kind: 'submitted' | 'requested', app: string]
  | [time: number, kind: 'accepted', liveApps: number, app: string, user: string, queue: string]
  | [time: number, kind: 'owned', app: string, user: string]
  | [time: number, kind: 'let-go', app: string, container: string]
  | [time: number, kind: 'launched', app: string, launchTime: number]
  | [time: number, kind: 'moved', app: string, queue: string]
  | [time: number, kind: 'ending', app: string, state: string]
  | [time: number, kind: 'summary', app: string, summary: AppSummary]
  | [time: number, kind: 'capacity' | 'nodes-changed', total: Size]
  | [time: number, kind: 'node-resized', before: Size, after: Size];

export type EventKind = LogEvent[1];

export type EventOf<Kind extends EventKind> = Extract<LogEvent, { 1: Kind }>;

/** Orders the events that share a timestamp, so that causes come before their effects. */
const ORDER: Record<EventKind, number> = {
  active: 0,
  'node-resized': 1,
  'nodes-changed': 2,
  capacity: 3,
  issued: 4,
  requested: 5,
  submitted: 6,
  ending: 7,
  accepted: 8,
  owned: 9,
  moved: 10,
  recovered: 11,
  allocated: 12,
  launched: 13,
  gone: 14,
  'let-go': 15,
  released: 16,
  summary: 17,
};

/**
 * A total order, so that the same lines give the same sequence however the files were split. Returns 0 for a duplicate.
 */
export function compareEvents(a: LogEvent, b: LogEvent): number {
  let difference = a[0] - b[0] || ORDER[a[1]] - ORDER[b[1]];
  for (let index = 2; difference === 0 && index < a.length; index++) {
    const [x, y] = [a[index], b[index]];
    if (typeof x === 'number') difference = x - (y as number);
    else if (typeof x === 'string') difference = compare(x, y as string);
    else difference = compareSummaries(x as AppSummary, y as AppSummary);
  }
  return difference;
}

/** If a summary was stored both with and without diagnostics, the one that has them comes first. */
function compareSummaries(a: AppSummary, b: AppSummary): number {
  return b.diagnostics.length - a.diagnostics.length || compare(JSON.stringify(a), JSON.stringify(b));
}

export function parseSize(size: Size): Amounts {
  const pairs = size.split(';').map((pair) => pair.split('='));
  return Object.fromEntries(pairs.map(([resource, amount]) => [resource, Number(amount)]));
}
