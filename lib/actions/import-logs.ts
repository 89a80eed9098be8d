import { isTimeZone } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { someOf } from '../base/words.js';
import { recordedNames } from '../clusters/cluster-index.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { findFiles } from '../sources/rm-log/files.js';
import { LogEvidence } from '../store/log-evidence.js';
import { onTrial } from '../store/trial.js';
import { type LoggedDayOutcome, recordToStartFrom, writeLoggedDays } from './import-log-days.js';
import { type StoredLogs, storeLogFiles } from './import-log-files.js';
import { replayLogs } from './replay-logs.js';
import type { ClusterTask } from './task.js';

/** The value of `resumeFrom` when every file has been read and only the days remain to be written. */
const DAYS = 'days';

export interface LogRequest {
  /** Files, folders and S3 prefixes. */
  locations: readonly string[];
  /** The zone of the timestamps, for files that do not show it. */
  logTimeZone?: string;
  /** The cluster shut down where its log ends. */
  final?: boolean;
  dryRun?: boolean;
  /** The `resumeFrom` of an earlier answer. */
  resumeFrom?: string;
  /** Nobody gave the cluster's name. */
  isNameAssumed?: boolean;
}

export interface LogOutcome extends StoredLogs {
  days: LoggedDayOutcome[];
  /** Apps that had not ended at the log's last line. */
  liveApps: number;
}

/** Stores ResourceManager logs, and writes the days that they add or improve. */
export async function importLogs(task: ClusterTask, request: LogRequest): Promise<LogOutcome> {
  const { locations, logTimeZone, final, dryRun, resumeFrom } = request;
  if (dryRun) {
    const trial = await onTrial(task.store, (store) =>
      importLogs({ ...task, store, onDay: undefined }, { ...request, dryRun: false }),
    );
    if (trial.resumeFrom)
      throw new UserError('The dry run ran out of time, and cannot be resumed. Try it on fewer files.');
    return trial;
  }
  if (logTimeZone !== undefined && !isTimeZone(logTimeZone)) {
    throw new UserError(
      `The log's time zone ${JSON.stringify(logTimeZone)} is not an IANA zone such as Europe/Berlin.`,
    );
  }
  const known = await new ClusterDirectory(task.store, true).find(task.cluster.name);
  const files =
    resumeFrom === DAYS ? [] : (await findFiles(locations)).filter(({ name }) => name >= (resumeFrom ?? ''));
  const others = request.isNameAssumed && !known ? await recordedNames(task.store) : [];
  const onFirstLog = (): void => {
    if (others.length > 0)
      throw new UserError(
        `The store has ${someOf(others)}. Say with --cluster whose logs these are. Nothing was imported.`,
      );
    recordToStartFrom(task, known);
  };
  const stored = await storeLogFiles(task, files, logTimeZone, { onFirstLog });
  if (stored.resumeFrom || (stored.logFiles === 0 && resumeFrom === undefined))
    return { ...stored, days: [], liveApps: 0 };
  return { ...stored, ...(await finishImport(task, final)) };
}

/** Writes the days that the stored logs add or improve. `final` means that the cluster shut down where its log ends. */
export async function finishImport(
  task: ClusterTask,
  final = false,
): Promise<Pick<LogOutcome, 'days' | 'liveApps' | 'resumeFrom'>> {
  const index = await replayLogs(task, true);
  if (index === 'unfinished') return { days: [], liveApps: 0, resumeFrom: DAYS };
  const last = index?.facts.lives.at(-1);
  if (!index || !last) return { days: [], liveApps: 0 };
  if (final && !last.hasEnded) {
    const evidence = new LogEvidence(task.store, task.cluster.name);
    await evidence.addImport(await evidence.importKeys(), { pieces: [], endedAt: last.to });
    return finishImport(task);
  }
  const { days, isFinished } = await writeLoggedDays(task, index);
  return { days, liveApps: index.facts.liveApps, resumeFrom: isFinished ? undefined : DAYS };
}
