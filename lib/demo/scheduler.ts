import { type Amounts, addAmounts, MEMORY, VCORES } from '../base/resources.js';
import { parentPath } from '../ledger/scheduler-snapshot.js';
import type { SimulatedCluster } from './cluster.js';
import { sizeAt } from './model.js';

const MINIMUM_ALLOCATION: Amounts = { [MEMORY]: 1024, [VCORES]: 1 };

interface Load {
  used: Amounts;
  pending: Amounts;
}

interface QueueJson {
  queueName: string;
  absoluteCapacity: number;
  absoluteMaxCapacity: number;
  queues?: { queue: QueueJson[] };
}

/** The Capacity scheduler's tree of queues, with what the simulated apps hold and ask for at this moment. */
export function schedulerAnswer(cluster: SimulatedCluster): object {
  const loads = loadsByQueueAndUser(cluster);
  const nodes = new Map<string, QueueJson>();
  const add = (path: string, share: number): QueueJson => {
    const parent = parentPath(path);
    const above = parent === undefined ? undefined : add(parent, share);
    let node = nodes.get(path);
    if (!node) {
      node = { queueName: path.slice(path.lastIndexOf('.') + 1), absoluteCapacity: 0, absoluteMaxCapacity: 100 };
      nodes.set(path, node);
      if (above) above.queues = { queue: [...(above.queues?.queue ?? []), node] };
    }
    node.absoluteCapacity += 100 * share;
    return node;
  };
  for (const [path, share] of Object.entries(cluster.scenario.queues)) {
    const leaf = Object.assign(add(path, share), leafJson(cluster, path, share, loads.get(path) ?? new Map()));
    leaf.absoluteCapacity = tidy(leaf.absoluteCapacity);
  }
  const root = { queueName: 'root', ...nodes.get('root'), absoluteCapacity: 100 };
  return { scheduler: { schedulerInfo: { type: 'capacityScheduler', ...root } } };
}

function loadsByQueueAndUser(cluster: SimulatedCluster): Map<string, Map<string, Load>> {
  const loads = new Map<string, Map<string, Load>>();
  for (const { queue, user, holds, asks } of cluster.liveApps()) {
    const users = loads.get(queue) ?? new Map<string, Load>();
    const load = users.get(user) ?? { used: {}, pending: {} };
    loads.set(queue, users.set(user, load));
    addAmounts(load.used, sizeAt(holds, cluster.now).size);
    if (asks) addAmounts(load.pending, sizeAt(asks, cluster.now).size);
  }
  return loads;
}

function leafJson(
  { scenario, capacity }: SimulatedCluster,
  path: string,
  share: number,
  users: Map<string, Load>,
): object {
  const {
    ceiling = 1,
    userLimitFactor = Math.ceil(1 / share),
    minimumUserLimitPercent = 100,
  } = scenario.queueLimits?.[path] ?? {};
  const total: Load = { used: {}, pending: {} };
  for (const { used, pending } of users.values()) {
    addAmounts(total.used, used);
    addAmounts(total.pending, pending);
  }
  const isActive = ({ pending }: Load): boolean => (pending[MEMORY] ?? 0) > 0;
  const activeUsers = [...users.values()].filter(isActive).length || 1;
  const rounded = (amountOf: (resource: string, step: number) => number): object =>
    resourceJson(
      Object.fromEntries(
        Object.entries(MINIMUM_ALLOCATION).map(([resource, step]) => [
          resource,
          Math.ceil(tidy(amountOf(resource, step) / step)) * step,
        ]),
      ),
    );
  // Memory is the dominant resource of every scripted user, so each resource can be worked out by itself.
  const usedShare = (total.used[MEMORY] ?? 0) / (capacity[MEMORY] ?? 1);
  const userResourceLimit = rounded((resource, step) => {
    const whole = capacity[resource] ?? 0;
    const current = usedShare < share ? whole * share : whole * usedShare + step;
    return Math.min(
      current * Math.max(1 / activeUsers, minimumUserLimitPercent / 100),
      whole * share * userLimitFactor,
    );
  });
  return {
    absoluteMaxCapacity: 100 * ceiling,
    resourcesUsed: resourceJson(total.used),
    resources: {
      resourceUsagesByPartition: [
        { partitionName: '', used: resourceJson(total.used), pending: resourceJson(total.pending) },
      ],
    },
    numPendingApplications: 0,
    userLimit: minimumUserLimitPercent,
    userLimitFactor,
    AMResourceLimit: rounded((resource) => (capacity[resource] ?? 0) * share),
    users: {
      user: [...users].map(([username, load]) => ({
        username,
        resourcesUsed: resourceJson(load.used),
        userResourceLimit,
        userWeight: 1,
        isActive: isActive(load),
      })),
    },
  };
}

/** Names only the custom resources in the list, which keeps the many answers of a demo small. */
function resourceJson({ [MEMORY]: memory = 0, [VCORES]: vCores = 0, ...custom }: Amounts): object {
  const resourceInformation = Object.entries(custom).map(([name, value]) => ({ name, value }));
  return resourceInformation.length > 0
    ? { memory, vCores, resourceInformations: { resourceInformation } }
    : { memory, vCores };
}

/** Removes floating-point error from a product of shares. */
function tidy(value: number): number {
  return Number(value.toPrecision(12));
}
