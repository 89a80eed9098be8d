import { ClusterDirectory } from '../clusters/directory.js';
import { openCluster } from './open-cluster.js';
import type { ClusterTask } from './task.js';

/**
 * Records a listed cluster's `emrId` without a poll, because a cluster that has ended cannot be polled. A different id
 * may belong to a successor, so it replaces the recorded one only on request. Returns a note for the user.
 */
export async function recordEmrId(task: ClusterTask, mayCorrect: boolean): Promise<string | undefined> {
  const { name, emrId } = task.cluster;
  const record = emrId === undefined ? undefined : (await new ClusterDirectory(task.store, false).find(name))?.record;
  // What EMR itself has said of a cluster is not overruled.
  if (!record || record.emrId === emrId || record.emr) return undefined;
  if (record.emrId !== undefined && !mayCorrect) {
    return `${name} is still tied to ${record.emrId} in the bill. If that was a mistake for ${emrId}, run this again with --cluster ${name}.`;
  }
  await openCluster(task, (stored) => ({ ...stored, emrId }));
  return `${name} is now tied to ${emrId} in the bill.`;
}
