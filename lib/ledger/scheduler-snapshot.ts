import type { Amounts } from '../base/resources.js';

// These types are stored as JSON in every poll. Add optional members only, and never change what one means.

/** An amount of each of the snapshot's `resources`, in that order. Where it stops short, the rest are unknown. */
export type Vector = number[];

export const MEMORY_INDEX = 0;
export const VCORES_INDEX = 1;

/** One user of a Capacity queue, on one partition. */
export interface QueueUser {
  name: string;
  used: Vector;
  /** The scheduler is trying to place containers for this user. Hadoop 2.7 and older do not tell. */
  active?: boolean;
  /** Left out when it is 1. */
  weight?: number;
  /** The limit that the ResourceManager last computed, for whichever partition: it can be stale. */
  reportedLimit?: Vector;
}

/** One queue on one node-label partition. What is left out is unknown. */
export interface QueuePartition {
  /** Left out for the default partition. */
  partition?: string;
  /** The absolute capacity, 0 to 100. */
  percent?: number;
  /** The root's is the partition's size. */
  guarantee?: Vector;
  ceiling?: Vector;
  /** The Fair scheduler's share at this instant. */
  fairShare?: Vector;
  /** This and the rest are kept only for queues without children: a parent's are the sums of its children's. */
  used?: Vector;
  pending?: Vector;
  users?: QueueUser[];
}

export interface UserLimitSettings {
  /** `minimum-user-limit-percent` */
  minimumPercent: number;
  /** `user-limit-factor`; -1 for none. */
  factor: number;
}

export interface QueueSnapshot {
  /** The full path, such as `root.etl.nightly`. */
  path: string;
  /**
   * The queue on the default partition, and on each other one where it has a guarantee, use or demand. Stored polls use
   * this name, so it cannot change.
   */
  standings: QueuePartition[];
  /** A parent that has no child yet, such as one for queues that are created on demand. */
  childless?: true;
  /** Capacity leaves only. */
  userLimit?: UserLimitSettings;
  /** Capacity leaves only: apps that may not start their application master yet. */
  heldApps?: number;
}

export interface SchedulerSnapshot {
  kind: 'capacity' | 'fair' | 'fifo';
  /** The cluster's size, where the scheduler tells it (Fair does). */
  clusterResources?: Amounts;
  /** `memory-mb`, `vcores`, then any other type that the cluster has. */
  resources: string[];
  /** The scheduler weighs every resource, not memory alone. */
  dominant: boolean;
  /** A container gets the vcores that it asks for, not always 1. Fair grants them even while it weighs memory alone. */
  grantsVcores?: boolean;
  /** From Hadoop 3.4, `user-limit-factor` does not apply where a queue has no guarantee. */
  factorNeedsGuarantee?: boolean;
  /** Capacity does not publish its minimum allocation. This divides every amount that it had rounded to one. */
  granularity?: Vector;
  /** Parents before their children. */
  queues: QueueSnapshot[];
}

export const AM_DELAYS = ['allocation', 'launch', 'register'] as const;
export type AmDelay = (typeof AM_DELAYS)[number];

/** `count` runs over the ResourceManager's epoch; `meanMs` covers only the time since anybody last read it. */
export type AmDelaySample = Partial<Record<AmDelay, { count: number; meanMs: number }>>;

export function parentPath(path: string): string | undefined {
  const dot = path.lastIndexOf('.');
  return dot > 0 ? path.slice(0, dot) : undefined;
}

/** True of the queue itself too. */
export function isWithin(path: string, ancestor: string): boolean {
  return `${path}.`.startsWith(`${ancestor}.`);
}

export const MINIMUM_PERCENT = 'minimum-user-limit-percent';

export const FACTOR = 'user-limit-factor';

export type UserLimitSetting = typeof MINIMUM_PERCENT | typeof FACTOR;
