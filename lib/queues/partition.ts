import {
  parentPath,
  type QueuePartition,
  type QueueSnapshot,
  type SchedulerSnapshot,
  type Vector,
} from '../ledger/scheduler-snapshot.js';
import { elementwise, isAny, plus, Scale } from '../ledger/vectors.js';
import { divide } from './ideal-share.js';

/** A queue on one partition, with its children's amounts added in. An empty vector is unknown. */
export interface QueueNode {
  queue: QueueSnapshot;
  state: QueuePartition;
  children: QueueNode[];
  used: Vector;
  pending: Vector;
}

/** The queue tree on one node-label partition. The scheduler divides each partition by itself. */
export interface Partition {
  name: string;
  size: Vector;
  scale: Scale;
  root: QueueNode;
  /** Parents before their children. */
  nodes: QueueNode[];
}

export function partitionsOf(snapshot: SchedulerSnapshot): Partition[] {
  const trees = new Map<string, Map<string, QueueNode>>();
  for (const queue of snapshot.queues) {
    for (const state of queue.standings) {
      const name = state.partition ?? '';
      const tree = trees.get(name) ?? new Map<string, QueueNode>();
      if (tree.has(queue.path)) continue;
      const node = { queue, state, children: [], used: state.used ?? [], pending: state.pending ?? [] };
      tree.get(parentPath(queue.path) ?? '')?.children.push(node);
      trees.set(name, tree.set(queue.path, node));
    }
  }
  return [...trees].map(([name, tree]) => {
    const nodes = [...tree.values()];
    for (const node of nodes.toReversed()) {
      if (node.children.length === 0) continue;
      node.used = node.children.map((child) => child.used).reduce(plus);
      node.pending = node.children.map((child) => child.pending).reduce(plus);
    }
    const root = nodes[0] as QueueNode;
    const size = root.state.guarantee ?? [];
    return { name, size, scale: new Scale(size, snapshot.dominant), root, nodes };
  });
}

/** What each queue would hold if the partition were divided by guarantees among the queues that want it. */
export function idealShares({ nodes, root, size }: Partition): Map<QueueNode, Vector> {
  const wants = new Map<QueueNode, Vector>();
  for (const node of nodes.toReversed()) {
    // A parent cannot use what its children's ceilings would keep from them.
    const demand =
      node.children.length > 0
        ? node.children.map((child) => wants.get(child) as Vector).reduce(plus)
        : plus(node.used, node.pending);
    wants.set(node, elementwise(demand, node.state.ceiling ?? size, Math.min));
  }

  const ideals = new Map([[root, elementwise(wants.get(root) as Vector, size, Math.min)]]);
  for (const node of nodes) {
    if (node.children.length === 0) continue;
    const byResource = (ideals.get(node) ?? []).map((available, resource) =>
      divide(
        available,
        node.children.map((child) => {
          const { guarantee = [], percent = 0 } = child.state;
          const want = wants.get(child)?.[resource] ?? 0;
          return { guarantee: guarantee[resource] ?? 0, percent, guaranteed: percent > 0 || isAny(guarantee), want };
        }),
      ),
    );
    for (const [place, child] of node.children.entries()) {
      ideals.set(
        child,
        byResource.map((shares) => shares[place] as number),
      );
    }
  }
  return ideals;
}
