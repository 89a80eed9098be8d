import { removeFromSweep } from '../clusters/update-record.js';
import { followAgain } from '../store/emr-notes.js';
import { exclusionKey, FOLDERS, type StoredDay } from '../store/keys.js';
import { copyDay, deleteDay, deleteTables, listDays } from '../tables/stored-days.js';
import { summaryTable } from '../tables/summary.js';
import { sweepDays } from './days.js';
import { openCluster } from './open-cluster.js';
import { endLife } from './retire.js';
import type { ClusterTask } from './task.js';

/**
 * Excludes a cluster from all figures, or includes it again. Its days are moved, not deleted, so that Athena agrees.
 */
export async function setExcluded(task: ClusterTask, isExcluded: boolean): Promise<number> {
  const { store, cluster } = task;
  await openCluster(task);
  // The record is marked first, so that our readers skip the days while they move.
  if (isExcluded) {
    await store.put(exclusionKey(cluster.name), '');
    const { record } = await openCluster(task, (known) => ({ ...known, excluded: true }));
    if (record.lives.length > 0) await endLife(task);
  }
  const [from, to] = isExcluded ? [undefined, FOLDERS.excluded] : [FOLDERS.excluded, undefined];
  const daysUnder = async (root: string | undefined): Promise<StoredDay[]> =>
    (await listDays(store, {}, root)).filter((day) => day.cluster === cluster.name);
  const days = await daysUnder(from);
  for (const day of days) {
    task.progress?.(`Moving ${day.cluster} ${day.date}`);
    await copyDay(store, day, to);
    // Deleting the summary first ensures that a half-deleted original is never copied again.
    await deleteTables(store, day, [summaryTable]);
  }
  for (const day of await daysUnder(to)) await deleteDay(store, { ...day, root: from });
  if (!isExcluded) {
    await store.delete(exclusionKey(cluster.name));
    const { record } = await openCluster(task, (known) => ({ ...known, excluded: undefined }));
    // Its log was not read while it was out of the figures.
    for (const { id } of record.emr ?? []) await followAgain(store, id, task.now());
  }
  await (isExcluded ? removeFromSweep(store, cluster.name) : sweepDays({ ...task, chargeback: undefined }));
  return days.length;
}
