import type { QueuePartition, QueueSnapshot, SchedulerSnapshot, Vector } from '../../ledger/scheduler-snapshot.js';
import { elementwise, excess, isAny } from '../../ledger/vectors.js';
import { isNamed, itemsOf, readVector, resourceNames, vectorOf } from './scheduler-values.js';
import { asList, asRecord, asText, type JsonObject, readResource } from './values.js';

export function readFairScheduler(root: JsonObject): SchedulerSnapshot {
  const clusterResources = readResource(root.clusterResources);
  const resources = resourceNames(clusterResources ?? {});
  const size = vectorOf(clusterResources, resources);
  const queues: QueueSnapshot[] = [];

  const visit = (queue: JsonObject, parent: JsonObject | undefined): void => {
    const read = (field: string): Vector | undefined => readVector(queue[field], resources);
    // A parent that divides by memory alone gives its children 0 vcores, which is no share at all.
    const share = (vector: Vector | undefined): Vector | undefined =>
      parent && !isDominant(parent) ? vector?.slice(0, 1) : vector;
    const [steady, least, most] = [read('steadyFairResources'), read('minResources'), read('maxResources')];
    const state: QueuePartition = {
      // Hadoop 2.6 does not tell the steady share, and a queue is owed more than its minimum.
      guarantee: parent ? share(steady && least ? elementwise(steady, least, Math.max) : steady) : size,
      ceiling: most && size && elementwise(most, size, Math.min),
      fairShare: share(read('fairResources')),
    };
    const children = childrenOf(queue);
    if (children.length === 0) {
      const [used, demand] = [read('usedResources'), read('demandResources')];
      state.used = used;
      state.pending = used && demand && excess(demand, used);
    }
    const snapshot: QueueSnapshot = { path: asText(queue.queueName), standings: [state] };
    // Only a leaf has apps to count.
    if (children.length === 0 && !('numActiveApps' in queue) && !isAny(state.used ?? [])) snapshot.childless = true;
    queues.push(snapshot);
    for (const child of children) visit(child, queue);
  };
  visit(root, undefined);
  return { kind: 'fair', clusterResources, resources, dominant: isDominant(root), grantsVcores: true, queues };
}

function isDominant(queue: JsonObject): boolean {
  return asText(queue.schedulingPolicy).toLowerCase() === 'drf';
}

/** Hadoop 2.6 and 2.7 list them without the `queue` wrapper. */
function childrenOf({ childQueues }: JsonObject): JsonObject[] {
  const wrapped = itemsOf(childQueues, 'queue');
  return (wrapped.length > 0 ? wrapped : asList(childQueues).map(asRecord)).filter(isNamed);
}
