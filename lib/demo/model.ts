import { countWhile } from '../base/collections.js';
import type { Amounts } from '../base/resources.js';

/** Some containers of one size, for a stretch of time. */
export interface Containers {
  from: number;
  to: number;
  count: number;
  size: Amounts;
  /** They ended by being preempted. */
  preempted?: boolean;
  /** They did not end, but continue in another entry with another size. */
  resized?: boolean;
  /** Set on the entry that continues resized containers: when they first started. */
  since?: number;
  /** They are in an app's counters and its number of containers, but not in its allocation. */
  opportunistic?: boolean;
  /** How long after a restart their node registers. By default a minute. */
  registersAfter?: number;
}

/** The whole life of a simulated app, known in advance. It is the truth that reports are compared with. */
export interface SimulatedApp {
  user: string;
  name: string;
  /** The full path. */
  queue: string;
  type: string;
  tags: string;
  started: number;
  launched: number;
  /** Infinity for one that runs on. */
  finished: number;
  /** When its last containers are released, if that is after its finish. */
  released?: number;
  /** When its master was tried again and kept the containers. */
  retried?: number;
  /** Stretches in which its counters are multiplied by a factor, for no reason that Hadoop's code shows. */
  misreadings?: { from: number; to: number; factor: number }[];
  outcome: 'SUCCEEDED' | 'FAILED' | 'KILLED';
  /** The master comes first. */
  holds: Containers[];
  /** What it has asked for and not been given. */
  asks?: Containers[];
  diagnostics?: string;
  /** ACLs hide its times, or leave it out of the list. */
  access?: 'hidden' | 'unlisted';
}

export interface Restart {
  time: number;
  /** Without recovery, every app is forgotten. */
  recovers: boolean;
}

export interface QueueLimits {
  /** A share of the cluster. */
  ceiling?: number;
  userLimitFactor?: number;
  minimumUserLimitPercent?: number;
}

export interface Scenario {
  /** When the first ResourceManager started. */
  created: number;
  apps: SimulatedApp[];
  /** In order; each size holds until the next. */
  capacity: { from: number; size: Amounts }[];
  /** The leaf queues' full paths, with each one's guaranteed share of the cluster. */
  queues: Record<string, number>;
  /** A leaf that is not named here lets one user take the whole cluster. */
  queueLimits?: Record<string, QueueLimits>;
  restarts?: Restart[];
  /** yarn.resourcemanager.max-completed-applications; by default Hadoop 3's 1,000. */
  remembers?: number;
  /** Another client reads the apps just before each poll, so that a container that has just ended is counted twice. */
  hasOtherReaders?: boolean;
  /** How many running apps its metrics count beyond the real ones. */
  runningDrift?: number;
  /** The share of their allocation that containers really use; by default 0.7. With 0, the nodes' monitor is off. */
  busyShare?: number;
  /** Decides how its JSON is written. By default 3.3.6. */
  version?: '2.10.2' | '3.3.6' | '3.5.0';
}

/** The resource-seconds that containers hold between two times. */
export function secondsBetween(holds: readonly Containers[], from: number, to: number): Amounts {
  const seconds: Amounts = { 'memory-mb': 0, vcores: 0 };
  for (const hold of holds) {
    const length = Math.min(to, hold.to) - Math.max(from, hold.from);
    if (length <= 0) continue;
    for (const resource in hold.size) {
      seconds[resource] = (seconds[resource] ?? 0) + (hold.count * (hold.size[resource] as number) * length) / 1000;
    }
  }
  return seconds;
}

/** What containers add up to at an instant. */
export function sizeAt(holds: readonly Containers[], time: number): { count: number; size: Amounts } {
  const sum = { count: 0, size: { 'memory-mb': 0, vcores: 0 } as Amounts };
  for (const { from, to, count, size } of holds) {
    if (time < from || time >= to) continue;
    sum.count += count;
    for (const resource in size) sum.size[resource] = (sum.size[resource] ?? 0) + count * (size[resource] as number);
  }
  return sum;
}

export function capacityAt({ capacity }: Scenario, time: number): Amounts {
  return (capacity.findLast(({ from }) => from <= time) ?? capacity[0])?.size ?? {};
}

/** The resource-seconds that the cluster truly offered between two times. */
export function capacityBetween({ capacity }: Scenario, from: number, to: number): Amounts {
  const steps = capacity.map((step, index) => ({ ...step, count: 1, to: capacity[index + 1]?.from ?? to }));
  return secondsBetween(steps, from, to);
}

/** How many of the apps, which are in order of that time, launch or finish at or before a time. */
export function countUpTo(apps: readonly SimulatedApp[], event: 'launched' | 'finished', time: number): number {
  return countWhile(apps, (app) => app[event] <= time);
}
