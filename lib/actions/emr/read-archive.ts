import { MINUTE_MS } from '../../base/calendar.js';
import { UserError } from '../../base/errors.js';
import type { EmrFacts } from '../../clusters/emr-facts.js';
import { LONGEST_TERMINATION_MS } from '../../clusters/lives.js';
import { OtherNameError } from '../../clusters/other-name.js';
import { archivedLogs, isRolled, lastCopyStamp, primaryOf } from '../../sources/emr/archive.js';
import type { ArchiveProgress } from '../../store/emr-notes.js';
import { LogEvidence } from '../../store/log-evidence.js';
import { storeLogFiles } from '../import-log-files.js';
import { copiedUntilOf, timelineOfImports } from '../replay-logs.js';
import type { ClusterTask } from '../task.js';

/** EMR copies logs every five minutes, and has been seen to lag by fifteen. */
export const LOG_LAG_MS = 15 * MINUTE_MS;

export interface ArchiveReading {
  /** The files that will not change, and have now been read. */
  read: string[];
  warnings: string[];
  isUnfinished: boolean;
  /** True if every primary's log is there, and the last line shows the ResourceManager stopping at the shutdown. */
  showsShutdown: boolean;
}

/** Stores the new part of the cluster's archived logs. A log that cannot be read causes a warning. */
export async function readArchive(
  task: ClusterTask,
  facts: EmrFacts,
  progress: ArchiveProgress | undefined,
): Promise<ArchiveReading> {
  const read = new Set(progress?.read);
  try {
    // This is read first, so that everything that was copied by then is in the list of logs.
    const lastCopy = await lastCopyStamp(facts);
    const all = await archivedLogs(facts);
    const files = all.filter(({ name }) => !read.has(name));
    const mayBeStandby = new Set(all.map(primaryOf)).size > 1 || (facts.primaries?.length ?? 0) > 1;
    const mainLog = { mayBeStandby, isHourly: all.some(isRolled) };
    let stored = await storeLogFiles(task, files, undefined, { mainLog });
    if (stored.needsZone) stored = await storeLogFiles(task, files, 'UTC', { mainLog });
    const { warnings, resumeFrom } = stored;
    for (const file of files) {
      const isDone = file.name < (resumeFrom ?? `${file.name}+`) && !warnings.some((text) => text.includes(file.name));
      if (isDone && isRolled(file)) read.add(file.name);
    }
    const hasAll =
      warnings.length === 0 &&
      !resumeFrom &&
      (facts.primaries ?? []).every(({ instance }) => all.some((file) => primaryOf(file) === instance));
    const showsShutdown = hasAll && (await noteCopy(task, facts, lastCopy));
    return { read: [...read], warnings, isUnfinished: resumeFrom !== undefined, showsShutdown };
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof OtherNameError) throw error;
    const warning = `Its archived logs could not be read. ${error.message}`;
    return { read: [...read], warnings: [warning], isUnfinished: false, showsShutdown: false };
  }
}

/** Records how far EMR has copied a fully read log, and returns whether the log ends with the shutdown. */
async function noteCopy(
  { store, cluster }: ClusterTask,
  { ended, failure }: EmrFacts,
  lastCopy: number,
): Promise<boolean> {
  const evidence = new LogEvidence(store, cluster.name);
  const keys = await evidence.importKeys();
  const imports = await evidence.readImports(keys);
  const pieces = imports.flatMap((each) => each.pieces);
  const lastStamp = pieces.reduce((latest, { to }) => Math.max(latest, to), 0);
  // EMR copies what is left as it shuts a cluster down. Until then the log can lag behind its other files.
  const copiedUntil = ended === undefined || failure ? lastCopy - LOG_LAG_MS : Math.max(lastCopy, lastStamp);
  if (pieces.length > 0 && copiedUntil > copiedUntilOf(imports))
    await evidence.addImport(keys, { pieces: [], copiedUntil });
  if (ended === undefined || !pieces.some((piece) => piece.to === lastStamp && piece.endsWithStop)) return false;
  return Math.abs(ended - (timelineOfImports(imports).coverage?.to ?? 0)) <= LONGEST_TERMINATION_MS;
}
