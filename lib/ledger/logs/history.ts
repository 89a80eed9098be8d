import { HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import type { Amounts } from '../../base/resources.js';
import type { AppRecord } from '../poll.js';
import type { Span } from './spans.js';

/** Every zone's hours begin on a quarter of a UTC hour, so usage by quarters serves any zone. */
export const QUARTER_MS = 15 * MINUTE_MS;

/** A longer time without a line inside a file is recorded as a silence. */
export const SILENCE_AFTER_MS = HOUR_MS;

/** A stretch with no line, between two files or two runs of the ResourceManager. */
export interface LogGap extends Span {
  /** It is too short to have held a file, or the log itself shows that the ResourceManager was down. */
  isExplained: boolean;
  /** A ResourceManager logged its stop before the gap, and one without a standby partner started after it. */
  isShutdown: boolean;
  /** EMR went on copying the log after it, so most likely there was no line to copy. */
  isQuiet?: boolean;
}

/** The time from the first to the last file that holds one kind of line. */
export interface LogExtent extends Span {
  gaps: LogGap[];
  /**
   * Long times without a line inside a file. A quiet cluster causes them, and so does joining files with one missing.
   */
  silences: Span[];
}

/** The time that the log files cover. HDP writes each kind of line to a separate file. */
export interface LogCoverage extends Span {
  /** The main log, which has the ids, the nodes and the restarts. */
  main: LogExtent | undefined;
  containers: LogExtent | undefined;
  /** The time that any file covers, not counting excerpts such as the output of grep. */
  any: Span[];
  /** Where the clocks went back, and some lines do not show in which of the two hours they were written. */
  repeatedHours: Span[];
  /** The first file has lines from before the ResourceManager's first start in it. */
  startsWithRestart: boolean;
  /** The log includes everything that EMR had copied by its end. */
  isWholeCopy?: boolean;
}

/** Whole resource-seconds in consecutive quarters of an hour. */
export interface QuarterHourUsage {
  queue: string;
  resource: string;
  /** The number of quarter-hours since 1970. */
  firstQuarter: number;
  seconds: number[];
}

/**
 * A time for which an app's logged usage is not exact.
 * - `counters`: container lines are missing, so the summary's counters were used.
 * - `cut`: the end of a container was not logged.
 * - `unwatched`: the log has a gap, and there is no counter to confirm the usage in it.
 * - `unmeasured`: there are neither container lines nor usable counters.
 * - `nameless`: the app ended, but its summary is missing.
 */
export interface Flaw extends Span {
  kind: 'counters' | 'cut' | 'unwatched' | 'unmeasured' | 'nameless';
}

/** All that the log tells of one app. */
export interface LoggedApp {
  /** The app's state at its end, or when it was last known to be live. */
  record: AppRecord;
  /** The queues that it was in, in order, each with the time at which it entered. */
  queues: { from: number; queue: string }[];
  usage: QuarterHourUsage[];
  flaws: Flaw[];
  /** The most vcores that one of its containers had; 0 if no line shows one. */
  mostVcores: number;
  /** Its submission is in the log. */
  isSeenFromStart: boolean;
  /** It lived through a restart, or its summary was written after one. */
  isRecovered: boolean;
}

/**
 * A time for which the log may be incomplete or wrong.
 * - `hole`: part of the log is missing.
 * - `silence`: part of the log may be missing inside a file.
 * - `quiet`: EMR found no line to copy.
 * - `older-apps`: apps from before the log, or before a hole, may hold containers that no line shows.
 * - `unproven`: there is no main log to check the other files against.
 * - `silent-ids`: there are only summaries, and some ids have none.
 * - `refused`: some lines contradict the rest.
 * - `capacity`: the cluster's size is taken from a later line.
 * - `clocks`: timestamps may be off by an hour.
 */
export interface Doubt extends Span {
  kind: 'hole' | 'silence' | 'quiet' | 'older-apps' | 'unproven' | 'silent-ids' | 'refused' | 'capacity' | 'clocks';
  /** The number of apps or lines, if it is known. */
  count?: number;
}

/** Each size holds until the next. */
export interface CapacityStep {
  from: number;
  size: Amounts;
}

/** A stretch in which the cluster is known to have existed. */
export interface LoggedLife extends Span {
  /** When its log begins. That is later than `from` if ids or apps show that the cluster is older. */
  loggedFrom: number;
  /** Nothing ran after `to`: the log shows that, or the operator said so. Otherwise only the log ends there. */
  hasEnded: boolean;
  /** The log includes everything that EMR had copied by `to`, and every file could be read. */
  isWholeCopy?: boolean;
}

/** What the log tells of the cluster as a whole. */
export interface LogFacts {
  lives: LoggedLife[];
  doubts: Doubt[];
  capacity: CapacityStep[];
  /** The full path of every queue that took an app. */
  queuePaths: string[];
  /** Apps that had not ended at the last line, so that their names and tags are not known. */
  liveApps: number;
}
