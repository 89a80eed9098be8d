import { DAY_MS } from '../base/calendar.js';
import { UserError, unlessUserError } from '../base/errors.js';
import { groupDigits } from '../base/words.js';
import { claimEpoch, otherOwnerOf } from '../clusters/identity.js';
import { areTwoInEmr, OtherNameError } from '../clusters/other-name.js';
import type { LogEvent } from '../ledger/logs/events.js';
import { merged, NEVER, type Span } from '../ledger/logs/spans.js';
import type { SourceFile } from '../sources/rm-log/files.js';
import { type LogReadOptions, readLogFile } from '../sources/rm-log/read-file.js';
import { rivalEpochs, type Timeline } from '../sources/rm-log/timeline.js';
import { LogEvidence, type LogImport, type Piece } from '../store/log-evidence.js';
import { PollLog } from '../store/poll-log.js';
import { timelineOfImports } from './replay-logs.js';
import type { ClusterTask } from './task.js';

export interface StoredLogs {
  logFiles: number;
  /** The names of files that are not a ResourceManager's log. */
  passedOver: string[];
  warnings: string[];
  /** Some files are stored but not used, because their timestamps' zone is unknown. A warning names each. */
  needsZone: boolean;
  /** The first file left unread for lack of time. */
  resumeFrom?: string;
}

/** Reads log files and stores their events. If the import is refused, nothing is stored. */
export async function storeLogFiles(
  task: ClusterTask,
  files: readonly SourceFile[],
  timeZone: string | undefined,
  { onFirstLog, mainLog }: Pick<LogReadOptions, 'mainLog'> & { onFirstLog?: () => void } = {},
): Promise<StoredLogs> {
  const evidence = new LogEvidence(task.store, task.cluster.name);
  const importKeys = await evidence.importKeys();
  const imports = await evidence.readImports(importKeys);
  const written = new Set<string>();
  const keep = async (stamp: number, events: LogEvent[]): Promise<string> => {
    if (written.size === 0) onFirstLog?.();
    const key = await evidence.putSegment(stamp, events);
    written.add(key);
    return key;
  };

  const outcome: StoredLogs = { logFiles: 0, passedOver: [], warnings: [], needsZone: false };
  const names = new Map<Piece, string>();
  // EMR's main log may have no usage figures, which means that the cluster ran no app.
  let hasFigures = mainLog !== undefined;
  let added: LogImport = { pieces: [] };
  try {
    for (const [index, file] of files.entries()) {
      if (index > 0 && task.outOfTime?.()) {
        outcome.resumeFrom = file.name;
        break;
      }
      const progress = (bytes: number): void =>
        task.progress?.(
          `Reading file ${index + 1} of ${files.length}, ${groupDigits(Math.round(bytes / 1e6))} MB: ${file.name}`,
        );
      const read = await readLogFile(file, {
        keepDiagnostics: task.cluster.keepDiagnostics ?? false,
        mainLog,
        keep,
        progress,
      });
      for (const piece of read.pieces) names.set(piece, file.name);
      if (read.pieces.length > 0) outcome.logFiles++;
      else outcome.passedOver.push(file.name);
      outcome.warnings.push(...read.warnings);
      hasFigures ||= read.hasFigures;
    }
    if (names.size === 0) return outcome;

    const pieces = [...names.keys()];
    const timeline = timelineOfImports([...imports, { pieces }], timeZone);
    if (!hasFigures && !timeline.coverage?.containers && !outcome.resumeFrom) throw noFigures();
    await refuseAnotherCluster(task, timeline, pieces);
    const end = timeline.coverage?.to ?? 0;
    if (end > task.now() + DAY_MS) throw fromTheFuture(end);
    const unplaced = new Set(timeline.unplaced.flatMap((piece) => names.get(piece) ?? []));
    outcome.warnings.push(...[...unplaced].map(zoneIsUnknown));
    outcome.needsZone = unplaced.size > 0;
    added = newPartOf({ pieces, timeZone }, imports);
    if (added.pieces.length > 0 || added.timeZone) await evidence.addImport(importKeys, added);
    for (const [epoch, time] of timeline.epochs)
      await claimEpoch(task.store, { epoch, time }, task.cluster.name, task.now());
    return outcome;
  } finally {
    for (const { pieces } of [...imports, added])
      for (const { key } of pieces.flatMap(({ segments }) => segments)) written.delete(key);
    // No import refers to these segments, so it does no harm if we lack the permission to delete them.
    for (const key of written) await unlessUserError(task.store.delete(key));
  }
}

function newPartOf({ pieces, timeZone }: LogImport, imports: readonly LogImport[]): LogImport {
  const known = new Set(imports.flatMap((each) => each.pieces).map((piece) => JSON.stringify(piece)));
  const distinct = new Map(pieces.map((piece) => [JSON.stringify(piece), piece]));
  const isNewZone = timeZone !== imports.findLast((each) => each.timeZone)?.timeZone;
  return {
    pieces: [...distinct].filter(([json]) => !known.has(json)).map(([, piece]) => piece),
    timeZone: isNewZone ? timeZone : undefined,
  };
}

/**
 * Refuses logs whose epochs overlap the cluster's own, because a cluster has only one epoch at a time. One poll from
 * each day of the log shows the epochs of the polls.
 */
async function refuseAnotherCluster(
  { store, cluster }: ClusterTask,
  { epochs }: Timeline,
  pieces: readonly Piece[],
): Promise<void> {
  for (const epoch of epochs.keys()) {
    const owner = await otherOwnerOf(store, epoch, cluster.name);
    if (!owner || areTwoInEmr(cluster.name, owner)) continue;
    throw new OtherNameError(
      owner,
      `These logs, with the ids application_${epoch}_*, are of cluster ${owner}. As ${cluster.name} too, everyone would pay twice. Give --cluster ${owner}, or take that name out of the figures with "yarn-usage clusters exclude ${owner}". Nothing was imported.`,
    );
  }
  const log = new PollLog(store, cluster.name);
  const all = new Map(epochs);
  // The zone of the timestamps is not applied yet, so they can be off by up to a day.
  const [{ from, to }] = merged(pieces, NEVER) as [Span];
  const refs = await log.span(from - DAY_MS, 0, ({ time }) => time > to + DAY_MS);
  const daily = refs.filter(
    (ref, index) => Math.floor(ref.time / DAY_MS) !== Math.floor((refs[index + 1]?.time ?? 0) / DAY_MS),
  );
  for (const ref of daily) {
    const epoch = (await log.read(ref))?.header.epoch;
    if (epoch) all.set(epoch, Math.max(all.get(epoch) ?? 0, ref.time));
  }
  const rivals = rivalEpochs(all, [...epochs.keys()]);
  if (!rivals) return;
  const [first, second] = rivals.map((epoch) => `application_${epoch}_*`);
  throw new UserError(
    `These logs are not all of cluster ${cluster.name}. Between them and what the store has of it, one ResourceManager gave out the ids ${first} while another gave out ${second}. Import each cluster's logs under its own --cluster. Nothing was imported.`,
  );
}

function noFigures(): UserError {
  return new UserError(
    'These logs give no usage: they have no container lines, and no summary lines with counters, which Hadoop writes from 2.7. Import the main log, or on HDP rm-audit.log, with them. Nothing was imported.',
  );
}

function fromTheFuture(time: number): UserError {
  return new UserError(
    `These logs reach to ${new Date(time).toISOString().slice(0, 10)}, which has not begun. Check this host's clock. Nothing was imported.`,
  );
}

function zoneIsUnknown(name: string): string {
  return `Nothing shows the time zone of the timestamps in ${name}, so it is stored and not yet used. Import it again with --log-time-zone, or import the ResourceManager's other logs of that time.`;
}
