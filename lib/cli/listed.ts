/** How the clusters of the settings are polled beside those that discovery finds. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterTask } from '../actions/task.js';
import type { Settings } from '../settings/settings.js';

const HEAD_START_MS = 30_000;

/** Waits briefly for discovery, because EMR knows whether a listed address still belongs to its cluster. */
export async function afterHeadStart(discovery: Promise<unknown> | undefined): Promise<void> {
  if (discovery) await Promise.race([discovery, sleep(HEAD_START_MS, undefined, { ref: false })]);
}

export async function underOneName(
  { emr }: Settings,
  task: ClusterTask,
  work: (task: ClusterTask) => Promise<void>,
): Promise<void> {
  return emr ? (await import('../actions/emr/names.js')).asOneCluster(task, work) : work(task);
}
