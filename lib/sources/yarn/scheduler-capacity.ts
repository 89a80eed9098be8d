import type { Amounts } from '../../base/resources.js';
import type {
  QueuePartition,
  QueueSnapshot,
  QueueUser,
  SchedulerSnapshot,
  Vector,
} from '../../ledger/scheduler-snapshot.js';
import { isAny } from '../../ledger/vectors.js';
import { countsVcores, type LimitSeen } from './resource-calculator.js';
import { isNamed, itemsOf, readVector, resourceNames, vectorOf } from './scheduler-values.js';
import { asNumber, asText, type JsonObject, readResource } from './values.js';

export function readCapacityScheduler(root: JsonObject, capacity: Amounts, mayHaveLabels: boolean): SchedulerSnapshot {
  return new CapacityReader(root, capacity, mayHaveLabels).read();
}

class CapacityReader {
  private readonly resources: string[];
  private readonly queues: QueueSnapshot[] = [];
  private readonly granularity: Vector = [0, 0];
  private readonly limits: LimitSeen[] = [];
  private readonly size: Vector | undefined;
  /** Before Hadoop 3.1 a guarantee is only a percentage, of a size that is known only without node labels. */
  private readonly unlabelledSize: Vector | undefined;

  constructor(
    private readonly root: JsonObject,
    capacity: Amounts,
    private readonly mayHaveLabels: boolean,
  ) {
    const partitions = [...capacitiesOf(root)];
    const sizes = partitions.map(([, entry]) => readResource(entry.effectiveMinResource) ?? {});
    this.resources = resourceNames(
      Object.fromEntries([capacity, ...sizes].flatMap(Object.entries).filter(([, amount]) => amount > 0)),
    );
    const labelled = mayHaveLabels || partitions.some(([name]) => name !== '');
    this.size = vectorOf(capacity, this.resources);
    this.unlabelledSize = labelled ? undefined : this.size;
  }

  read(): SchedulerSnapshot {
    this.visit({ absoluteCapacity: 100, absoluteMaxCapacity: 100, ...this.root }, asText(this.root.queueName));
    const { resources, granularity, queues } = this;
    const grantsVcores = countsVcores(this.limits);
    // The queues' modes came with that rule, in Hadoop 3.4 and in vendors' earlier builds.
    const factorNeedsGuarantee = 'mode' in this.root;
    return {
      kind: 'capacity',
      resources,
      dominant: grantsVcores === true,
      grantsVcores,
      factorNeedsGuarantee,
      granularity,
      queues,
    };
  }

  /** Returns the partitions that the queue has an entry for. */
  private visit(queue: JsonObject, path: string): string[] {
    const snapshot: QueueSnapshot = { path, standings: [] };
    this.queues.push(snapshot);
    const children = itemsOf(queue.queues, 'queue').filter(isNamed);
    const needed = new Set([
      '',
      ...children.flatMap((child) => this.visit(child, `${path}.${asText(child.queueName)}`)),
    ]);
    const [capacities, usages] = [capacitiesOf(queue), usagesOf(queue)];

    for (const partition of new Set([...needed, ...capacities.keys(), ...usages.keys()])) {
      const state = this.readShare(partition, capacities.get(partition) ?? (partition === '' ? queue : {}));
      if (children.length === 0) this.readUse(state, queue, usages);
      const matters =
        state.percent || [state.guarantee, state.used, state.pending].some((amount) => amount && isAny(amount));
      if (matters || needed.has(partition)) snapshot.standings.push(state);
    }
    if (children.length === 0 && 'queues' in queue) snapshot.childless = true;
    else if (children.length === 0) this.readLeaf(snapshot, queue);
    return snapshot.standings.map((state) => state.partition ?? '');
  }

  private readShare(partition: string, entry: JsonObject): QueuePartition {
    const amountOf = (effective: unknown, percent: number | undefined): Vector | undefined =>
      readVector(effective, this.resources) ??
      (percent === undefined ? undefined : this.unlabelledSize?.map((size) => Math.floor((size * percent) / 100)));
    // A queue can use a partition for which it has no settings, and then has no guarantee there.
    const percent = asNumber(entry.absoluteCapacity);
    const unset = partition !== '' && !percent;
    return {
      partition: partition || undefined,
      percent,
      guarantee: unset
        ? (readVector(entry.effectiveMinResource, this.resources) ?? this.resources.map(() => 0))
        : amountOf(entry.effectiveMinResource, percent),
      ceiling: amountOf(entry.effectiveMaxResource, asNumber(entry.absoluteMaxCapacity)),
    };
  }

  private readUse(state: QueuePartition, queue: JsonObject, usages: Map<string, JsonObject>): void {
    const partition = state.partition ?? '';
    state.used = this.usedBy(queue, usages, partition);
    state.pending = this.amountOn(usages, partition, 'pending');
    this.readLimit(usages.get(partition)?.amLimit, state);
    const users = itemsOf(queue.users, 'user').flatMap((user): QueueUser[] => {
      const reportedLimit = this.readLimit(user.userResourceLimit, state);
      const used = this.usedBy(user, usagesOf(user), partition);
      if (!used) return [];
      const weight = asNumber(user.userWeight);
      const active = typeof user.isActive === 'boolean' ? user.isActive : undefined;
      return [{ name: asText(user.username), used, active, weight: weight === 1 ? undefined : weight, reportedLimit }];
    });
    if (users.length > 0) state.users = users;
  }

  private readLeaf(snapshot: QueueSnapshot, queue: JsonObject): void {
    const [minimumPercent, factor] = [asNumber(queue.userLimit), asNumber(queue.userLimitFactor)];
    if (minimumPercent !== undefined && factor !== undefined) snapshot.userLimit = { minimumPercent, factor };
    // An app that max-parallel-apps holds back is counted as neither pending nor active.
    const [all, active] = [asNumber(queue.numApplications), asNumber(queue.numActiveApplications)];
    snapshot.heldApps =
      all === undefined || active === undefined ? asNumber(queue.numPendingApplications) : Math.max(0, all - active);
    // The second is Hadoop 2.6's spelling.
    this.readLimit(queue.AMResourceLimit ?? queue.aMResourceLimit, snapshot.standings[0]);
  }

  /** Before Hadoop 2.8 there are no figures by partition, and a queue's own leaves out what it holds on labelled nodes. */
  private usedBy(holder: JsonObject, usages: Map<string, JsonObject>, partition: string): Vector | undefined {
    if (usages.size > 0 || partition !== '') return this.amountOn(usages, partition, 'used');
    return this.mayHaveLabels ? undefined : this.readRounded(holder.resourcesUsed);
  }

  private amountOn(usages: Map<string, JsonObject>, partition: string, field: string): Vector | undefined {
    if (usages.size === 0) return undefined;
    const usage = usages.get(partition);
    return usage ? this.readRounded(usage[field]) : this.resources.map(() => 0);
  }

  private readLimit(value: unknown, state: QueuePartition | undefined): Vector | undefined {
    const amount = this.readRounded(value);
    if (!amount || !isAny(amount)) return undefined;
    this.limits.push({ amount, wholes: [this.size ?? [], state?.guarantee ?? []] });
    return amount;
  }

  private readRounded(value: unknown): Vector | undefined {
    const vector = readVector(value, this.resources);
    for (const [index, seen] of this.granularity.entries()) {
      this.granularity[index] = greatestCommonDivisor(seen, vector?.[index] ?? 0);
    }
    return vector;
  }
}

function capacitiesOf(queue: JsonObject): Map<string, JsonObject> {
  return byPartition(itemsOf(queue.capacities, 'queueCapacitiesByPartition'));
}

function usagesOf(holder: JsonObject): Map<string, JsonObject> {
  return byPartition(itemsOf(holder.resources, 'resourceUsagesByPartition'));
}

function byPartition(entries: JsonObject[]): Map<string, JsonObject> {
  return new Map(entries.map((entry) => [asText(entry.partitionName), entry]));
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
