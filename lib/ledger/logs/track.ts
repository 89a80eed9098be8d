import { entryOf } from '../../base/collections.js';
import type { Amounts } from '../../base/resources.js';
import type { AppSummary } from './events.js';
import { QUARTER_MS } from './history.js';
import { NEVER, type Span } from './spans.js';

/** An app's time in one queue. */
export interface QueueUsage {
  from: number;
  /** Empty until a line names it. */
  queue: string;
  /** Resource-milliseconds, by resource and then by quarter of an hour. */
  usage: Map<string, Map<number, number>>;
}

export interface Container {
  /** Undefined if its allocation is not in the log. */
  from: number | undefined;
  /** When it was last known to be held. */
  seen: number;
  size: Amounts;
}

/** An app's state during a replay. It is plain data that is stored in checkpoints, with the names of its fields. */
export interface Track {
  id: string;
  user: string;
  firstLine: number;
  lastLine: number;
  /** The app is credible: the main log shows its submission or recovery, or has a gap that could hide it. */
  isVouchedFor: boolean;
  submitted: number | undefined;
  launched: number | undefined;
  /** Its time in each queue, in order. */
  stays: QueueUsage[];
  held: Map<string, Container>;
  /**
   * Containers that were released by a line without a size. Their node's line is still to come, and will be ignored.
   */
  letGo: Set<string>;
  /** Its first container, which is its master. */
  master: string | undefined;
  /**
   * Containers that were released with no allocation in the log. Their start is decided once the log's holes are known.
   */
  orphans: { container: string; to: number; size: Amounts }[];
  /** The sum of its containers' sizes: how far a second's error in each would move its total. */
  allocated: Amounts;
  /** The most vcores that one of its containers had. */
  mostVcores: number;
  /** A container of it was resized, or its lines do not pair up. */
  isIrregular: boolean;
  /** Where a container ended while the ResourceManager was down. */
  cuts: Span[];
  ending: { time: number; state: string } | undefined;
  summary: (AppSummary & { time: number }) | undefined;
}

export function newTrack(id: string, time: number, isVouchedFor: boolean): Track {
  return {
    id,
    user: '',
    firstLine: time,
    lastLine: time,
    isVouchedFor,
    submitted: undefined,
    launched: undefined,
    stays: [{ from: 0, queue: '', usage: new Map() }],
    held: new Map(),
    letGo: new Set(),
    master: undefined,
    orphans: [],
    allocated: {},
    mostVcores: 0,
    isIrregular: false,
    cuts: [],
    ending: undefined,
    summary: undefined,
  };
}

/** Bills a size for a stretch of time, to the queues that the app was in. */
export function accrue({ stays }: Track, span: Span, size: Amounts): void {
  for (let index = 0; index < stays.length; index++) {
    const period = stays[index] as QueueUsage;
    const [from, to] = [Math.max(span.from, period.from), Math.min(span.to, stays[index + 1]?.from ?? NEVER)];
    if (to <= from) continue;
    for (const resource in size) {
      const quarters = entryOf(period.usage, resource, () => new Map());
      for (let quarter = Math.floor(from / QUARTER_MS); quarter * QUARTER_MS < to; quarter++) {
        const length = Math.min(to, (quarter + 1) * QUARTER_MS) - Math.max(from, quarter * QUARTER_MS);
        quarters.set(quarter, (quarters.get(quarter) ?? 0) + (size[resource] as number) * length);
      }
    }
  }
}

export function release(track: Track, container: string, to: number, size: Amounts): void {
  const from = track.held.get(container)?.from;
  track.held.delete(container);
  if (from === undefined) track.orphans.push({ container, to, size });
  else accrue(track, { from, to }, size);
}

/** The Fair scheduler logs a move without its target, which the next line that has a queue then supplies. */
export function noteQueue({ stays }: Track, queue: string): void {
  const period = stays.at(-1) as QueueUsage;
  if (period.queue !== '' || queue === '') return;
  const before = stays.at(-2)?.queue;
  period.queue = before?.endsWith(`.${queue}`) ? before : queue;
}

/** The summary's queue wins, because an old Fair scheduler logs the queue that an app asked for, not the one it got. */
export function noteLastQueue(track: Track, queue: string): void {
  const period = track.stays.at(-1) as QueueUsage;
  if (!period.queue.endsWith(`.${queue}`)) period.queue = '';
  noteQueue(track, queue);
}
