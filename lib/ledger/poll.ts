import { type Amounts, MEMORY } from '../base/resources.js';
import type { Origins } from './origins.js';
import type { AmDelaySample, SchedulerSnapshot } from './scheduler-snapshot.js';

/** One reading of one app. Times are the ResourceManager's, in milliseconds since 1970, and 0 where it gives none. */
export interface AppRecord {
  id: string;
  user: string;
  name: string;
  /** As the ResourceManager spells it, which may be a leaf's name alone. */
  queue: string;
  type: string;
  /** Comma-separated. */
  tags: string;
  state: string;
  finalStatus: string;
  /** The submission; 0 when an ACL hides the app's times. */
  started: number;
  launched: number;
  finished: number;
  /** When the counters were read: the finish, for an app that has ended. */
  readAt: number;
  /** -1 once the scheduler has let go of the app. */
  containers: number;
  /** Resource-seconds over the app's life so far. */
  used: Amounts;
  /** Allocated at this instant. */
  held: Amounts;
  /** Asked for and not yet allocated; only the Capacity scheduler of Hadoop 2.10 and later tells. */
  pending: Amounts | undefined;
  preemptedContainers: number;
  preemptedMasters: number;
  preemptedMemorySeconds: number | undefined;
  preemptedVcoreSeconds: number | undefined;
  unmanaged: boolean;
  /** Whether its master is a later one than its first. Only a live app tells, and not every one. */
  retried?: boolean;
  /** Empty unless the settings ask for it. */
  diagnostics: string;
}

/** One of the ResourceManager's own counts, read before and after the lists were fetched. */
export interface CountPair {
  before: number;
  after: number;
}

/** What the ResourceManager's configuration says of its list of apps. */
export interface ListSettings {
  /** How many ended apps it keeps. */
  remembers: number;
  /** It leaves out the apps that the caller may not view. */
  isFiltered: boolean;
}

/** A leaf whose name another leaf has since taken too. Apps submitted before then by that name alone are its own. */
export interface SharedLeaf {
  path: string;
  /** The last poll that saw it alone. */
  soleUntil: number;
}

/** What containers really used at one reading of the nodes, and what those same nodes had allocated to them. */
export interface RealUse {
  /** The time that the reading stands for. */
  seconds: number;
  allocated: Amounts;
  used: Amounts;
}

/** All that a poll holds besides its apps. */
export interface PollHeader {
  /** When the poll ended, by the ResourceManager's clock, and always after the poll that it follows. */
  time: number;
  /** When the poll began, by the ResourceManager's clock. */
  began: number;
  /** The `time` of the newest stored poll when this one began; 0 if there was none. */
  follows: number;
  /** Apps that finished at or after this were asked for; 0 for all that the ResourceManager remembers. */
  since: number;
  /** Where the next poll's `since` should be. */
  nextSince: number;
  /**
   * The earliest finish time that the next poll should list again. If it does not, the ResourceManager's memory is
   * full. Stored polls use this name, so it cannot change.
   */
  witness: number | undefined;
  /** When this ResourceManager became active. A restart or failover renews it. */
  epoch: number;
  hadoopVersion: string;
  /** It has a state store, from which it recovers its apps after a restart. */
  keepsState: boolean;
  timeZone: string;
  /** Only where the settings gave one. */
  group?: string;
  emrId?: string;
  closeAfterMinutes: number;
  /** By how much the ResourceManager's clock was ahead of ours. Release 0.1.0 stored neither this nor `origins`. */
  clockAheadMs?: number;
  origins?: Origins;
  final: boolean;
  /** The operator said that the cluster did not exist before its first epoch. */
  newCluster: boolean;
  /** The cluster's size over all partitions. A resource that is absent is unknown, not 0. */
  capacity: Amounts;
  endedCount: CountPair | undefined;
  runningCount: CountPair | undefined;
  /** In MB, on the default partition. */
  allocatedMemory?: CountPair;
  listSettings?: ListSettings;
  /** False where each container gets one vcore whatever it asked for. Absent while nothing in this epoch has told. */
  grantsVcores?: boolean;
  /** Every queue's full path, from the newest poll that could read the scheduler. */
  queuePaths: string[];
  sharedLeaves?: SharedLeaf[];
  scheduler: SchedulerSnapshot | undefined;
  amDelays: AmDelaySample | undefined;
  /** Absent where the nodes were not asked, did not answer, or measured nothing. */
  realUse?: RealUse;
  /** When they were last asked for it, and how long to wait before asking again. */
  nodesAsked?: { time: number; pauseMs: number };
}

/** With no containers left, the scheduler's cache can for a moment still hold the last one. */
const CACHE_MARGIN_MS = 60_000;

export function isHidden(app: AppRecord): boolean {
  return app.started <= 0;
}

export function hasEnded(app: AppRecord): boolean {
  const { state } = app;
  return (app.finished > 0 || isHidden(app)) && (state === 'FINISHED' || state === 'FAILED' || state === 'KILLED');
}

/** It ended before the scheduler took it, so it has 0 containers, not -1, and is in none of the scheduler's counts. */
export function wasRejected(app: AppRecord): boolean {
  const hasNeverRun = app.containers === 0 && app.launched === 0 && !app.used[MEMORY];
  return hasNeverRun && app.finished > 0 && (app.state === 'FAILED' || app.state === 'KILLED');
}

/** An ended app's counters grow until its containers are released. After that they are final. */
export function hasFinalCounters(app: AppRecord, pollBegan: number): boolean {
  return hasEnded(app) && (app.containers < 0 || (app.containers === 0 && pollBegan - app.finished > CACHE_MARGIN_MS));
}
