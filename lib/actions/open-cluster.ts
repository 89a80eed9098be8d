import { UserError } from '../base/errors.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { finishRebuild } from '../clusters/finish-rebuild.js';
import type { ClusterRecord, KnownCluster } from '../clusters/record.js';
import { type RecordChange, updateRecord } from '../clusters/update-record.js';
import type { ClusterTask } from './task.js';

export class UnknownClusterError extends UserError {
  constructor({ store, cluster }: ClusterTask) {
    super(`${store.locate('')} has no polls of cluster ${cluster.name}. Check --store and --cluster, or give --rm.`);
  }
}

/** Prepares a cluster for writing its days: updates its record, and finishes any rebuild that is half in place. */
export async function openCluster(
  task: ClusterTask,
  change?: RecordChange,
  blank?: ClusterRecord,
): Promise<KnownCluster> {
  const { store, cluster, now } = task;
  const directory = new ClusterDirectory(store, true);
  let known = await updateRecord(directory, cluster.name, now(), change, blank);
  if (known?.record.rebuild) known = await finishRebuild(directory, known, now());
  if (!known) throw new UnknownClusterError(task);
  return known;
}

export function refuseExcluded({ name, record }: KnownCluster): void {
  if (!record.excluded) return;
  throw new UserError(`Cluster ${name} is out of the figures. "yarn-usage clusters include ${name}" brings it back.`);
}
