import { UserError } from '../base/errors.js';
import { canonicalJson } from '../base/json.js';
import { mapAhead } from '../base/read-ahead.js';
import { changeFile } from '../store/change-file.js';
import { INDEX, recordKey } from '../store/keys.js';
import { PollLog } from '../store/poll-log.js';
import type { Store } from '../store/store.js';
import { unlessDamaged } from '../tables/reader.js';
import { readSummary } from '../tables/stored-days.js';
import {
  endedNames,
  evidencedNames,
  markEnded,
  markOpen,
  openNames,
  recordedNames,
  revivedNames,
  unmarkOpen,
} from './cluster-index.js';
import { ClusterDirectory, READS_AT_ONCE } from './directory.js';
import { claimEpoch } from './identity.js';
import { allLives, daysOfLives, stateOf } from './lives.js';
import { type ClusterRecord, decodeRecord, encodeRecord, type KnownCluster, knownCluster } from './record.js';

export type RecordChange = (record: ClusterRecord) => ClusterRecord | Promise<ClusterRecord>;

/**
 * Brings a cluster's record up to date with its polls, applies a change, and stores it with its index entries. An
 * unknown cluster starts from `blank`. Without that, the result is undefined.
 */
export function updateRecord(
  directory: ClusterDirectory,
  name: string,
  now: number,
  change: RecordChange = (record) => record,
  blank?: ClusterRecord,
): Promise<KnownCluster | undefined> {
  const { store } = directory;
  return changeFile(store, recordKey(name), async (body) => {
    const stored = body && decodeRecord(store, name, body);
    const current = (await directory.upToDate(name, stored)) ?? blank;
    if (!current) return { result: undefined };
    const cluster = knownCluster(name, await change(current));
    const before = stored && 'lives' in stored ? knownCluster(name, stored) : undefined;
    if (before && !isWorthStoring(before, cluster, now)) return { result: cluster };
    await markEnded(store, cluster, before);
    if ((before && cluster.record.lives.length > 0) || !(await isFinished(store, cluster))) await markOpen(store, name);
    return { result: cluster, newBody: encodeRecord(cluster, daysOfLives(cluster)) };
  });
}

/** A live cluster's newest poll is found in the poll log, so the record is not rewritten only to advance `lastPoll`. */
function isWorthStoring(before: KnownCluster, after: KnownCluster, now: number): boolean {
  const essence = ({ record, calendar }: KnownCluster): string =>
    canonicalJson(
      stateOf(after.record, now) === 'live' ? { ...record, lastPoll: calendar.dateOf(record.lastPoll) } : record,
    );
  return essence(before) !== essence(after) || after.record.lastPoll < before.record.lastPoll;
}

/** Whether the cluster has ended and its last day is closed, so that a sweep has nothing left to write. */
async function isFinished(store: Store, { name, record, calendar }: KnownCluster): Promise<boolean> {
  // Without EMR only the polls count: `import` writes a log's days itself, and a log that breaks off never ends.
  const last = (record.emr ? allLives(record) : record.lives).at(-1);
  if (!last) return true;
  if (last.to === undefined) return false;
  return (await unlessDamaged(readSummary(store, { date: calendar.dateOf(last.to), cluster: name })))?.closed ?? false;
}

/** Takes a cluster that has ended, and whose days are written, out of the sweep. */
export async function removeFromSweep(store: Store, name: string): Promise<void> {
  await unmarkOpen(store, name);
  // A poll that came meanwhile may have seen the entry before we deleted it, and so not have written it.
  const cluster = await new ClusterDirectory(store, true).find(name);
  if (cluster && !cluster.record.excluded && !(await isFinished(store, cluster))) await markOpen(store, name);
}

/**
 * Adds lives and index entries to records that lack them, such as those of release 0.1.0, and restores deleted records.
 * It can be repeated.
 */
export async function indexClusters(store: Store, now: number): Promise<void> {
  const revived = new Set(await revivedNames(store));
  const ended = (await endedNames(store, {})).filter((name) => !revived.has(name));
  const indexed = new Set([...(await openNames(store)), ...ended]);
  const directory = new ClusterDirectory(store, true);
  const index = async (name: string): Promise<void> => {
    const cluster = await updateRecord(directory, name, now);
    if (!cluster) return;
    // Also for a record that had its lives, in case the index was deleted.
    await markEnded(store, cluster, undefined);
    if (!cluster.record.excluded && !(await isFinished(store, cluster))) await markOpen(store, name);
    const log = new PollLog(store, name);
    const newest = (await log.newest(cluster.record.lastPoll)).at(-1);
    const header = newest && (await log.read(newest))?.header;
    if (header) await claimEpoch(store, header, name, now);
  };
  const recorded = new Set(await recordedNames(store));
  const all = new Set([...recorded, ...indexed, ...(await evidencedNames(store))]);
  const names = [...all].filter((name) => !(recorded.has(name) && indexed.has(name)));
  await mapAhead(names, READS_AT_ONCE, (name) =>
    index(name).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      // Listing the cluster as open makes every sweep and reader report what is wrong with it.
      return markOpen(store, name);
    }),
  );
  await store.putIfAbsent(INDEX.complete, '');
}
