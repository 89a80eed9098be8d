import type { SchedulerSnapshot, Vector } from '../ledger/scheduler-snapshot.js';

/** A cluster counts as full from here on, because what is left is spread over its nodes and seldom fits a container. */
export const FULL_PERCENT = 90;

/** Waits from submission to the launch of the application master, in seconds. */
export interface WaitFigures {
  p50: number;
  p95: number;
  max: number;
}

export const INTEGRATED = ['guarantee', 'pending', 'borrowed', 'ideal'] as const;

export const TIMED = ['starved', 'starvedWhileFull', 'belowIdeal', 'atCeiling', 'atAmLimit'] as const;

/** What the polls saw of a queue. What no poll could tell is left out, or missing from its vector. */
export interface Sampled {
  scheduler?: SchedulerSnapshot['kind'];
  observedSeconds: number;
  resourceSeconds: Record<(typeof INTEGRATED)[number], Vector>;
  seconds: Partial<Record<(typeof TIMED)[number], number>>;
  peak: Vector;
  /** The MB-seconds that other leaves borrowed while this queue was starved on a full cluster. */
  borrowers: Map<string, number>;
}

type AppFigure =
  | 'usedMemorySeconds'
  | 'usedVcoreSeconds'
  | 'waitingAtEnd'
  | 'preemptedContainers'
  | 'preemptedMasters'
  | 'preemptedMemorySeconds'
  | 'preemptedVcoreSeconds';

export interface QueueRow extends Sampled {
  queue: string;
  parent: string | undefined;
  /** A parent's row covers all the queues under it. */
  isLeaf: boolean;
  apps: Record<AppFigure, number>;
  appsLaunched: number | undefined;
  waits: WaitFigures | undefined;
  topBorrower: [queue: string, memorySeconds: number] | undefined;
  preemptedBelowIdeal: number | undefined;
}
