import { mapAhead } from '../base/read-ahead.js';
import { rebuildFolder, rebuildRoot } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { copyDay, deleteDay, listDays } from '../tables/stored-days.js';
import { type ClusterDirectory, READS_AT_ONCE } from './directory.js';
import { type KnownCluster, readRecord } from './record.js';
import { updateRecord } from './update-record.js';

const DAYS_AT_ONCE = 4;

/** Puts a rebuild's days in place. Any run may do it, and several at once: they all copy the same files. */
export async function finishRebuild(
  directory: ClusterDirectory,
  { name, record }: KnownCluster,
  now: number,
): Promise<KnownCluster | undefined> {
  const { store } = directory;
  const { rebuild } = record;
  if (!rebuild) return undefined;
  const staged = await listDays(store, {}, rebuildRoot(name, rebuild.id));
  const dates = new Set(staged.map(({ date }) => date));
  const needless = (await listDays(store, rebuild)).filter(({ cluster, date }) => cluster === name && !dates.has(date));
  // Staged days are deleted only after the record drops the rebuild. If it still has it, our list is complete.
  const stored = await readRecord(store, name);
  if (stored && 'lives' in stored && stored.rebuild?.id === rebuild.id) {
    await mapAhead(staged, DAYS_AT_ONCE, (day) => copyDay(store, day, undefined));
    for (const day of needless) await deleteDay(store, day);
  }
  const updated = await updateRecord(directory, name, now, (known) =>
    known.rebuild?.id === rebuild.id ? { ...known, rebuild: undefined } : known,
  );
  // A rebuild that began before this one finished can no longer be put in place.
  await deleteStaged(store, name, (id) => Number.parseInt(id, 10) <= Number.parseInt(rebuild.id, 10));
  return updated;
}

export async function deleteStaged(store: Store, name: string, isDone: (id: string) => boolean): Promise<void> {
  const folder = rebuildFolder(name);
  const keys: string[] = [];
  for await (const key of store.list(folder)) if (isDone(key.slice(folder.length).split('/')[0] ?? '')) keys.push(key);
  // Summaries are deleted first, because a run that is still copying takes a summary as proof of a complete day.
  for (const isSummary of [true, false]) {
    const some = keys.filter((key) => key.includes('/summary/day=') === isSummary);
    await mapAhead(some, READS_AT_ONCE, (key) => store.delete(key));
  }
}
