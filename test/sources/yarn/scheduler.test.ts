import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { queueStates } from '../../../lib/queues/queue-states.js';
import { QueueTally } from '../../../lib/queues/queue-tally.js';
import { UserLimitTally } from '../../../lib/queues/user-limit-tally.js';
import { userStates } from '../../../lib/queues/user-states.js';
import { readScheduler } from '../../../lib/sources/yarn/scheduler.js';
import { csvRows } from '../../../lib/tables/csv.js';
import { queuesTable } from '../../../lib/tables/queues.js';
import { userLimitsTable } from '../../../lib/tables/user-limits.js';
import { DAY, poll } from '../../queues/build.js';

const CLUSTER = { 'memory-mb': 8192, vcores: 8 };
const size = (memory, vCores) => ({ memory, vCores });
/** As it comes back from the poll log. */
const read = (schedulerInfo) =>
  JSON.parse(JSON.stringify(readScheduler({ scheduler: { schedulerInfo } }, CLUSTER) ?? null));
const pathsOf = (snapshot) => snapshot.queues.map((queue) => queue.path);

const oldLeaf = {
  type: ['capacitySchedulerLeafQueueInfo'],
  queueName: 2026,
  absoluteCapacity: 25,
  absoluteMaxCapacity: null,
  resourcesUsed: size(2048, 2),
  userLimit: 100,
  userLimitFactor: 1,
  users: null,
};

function labelled(guarantees, usages = undefined) {
  const queueCapacitiesByPartition = Object.entries(guarantees).map(([partitionName, [absoluteCapacity, memory]]) => ({
    partitionName,
    absoluteCapacity,
    effectiveMinResource: memory === undefined ? undefined : size(memory, memory / 1024),
  }));
  const resourceUsagesByPartition = Object.entries(usages ?? {}).map(([partitionName, [used, pending]]) => ({
    partitionName,
    used: size(used, used / 1024),
    pending: size(pending, pending / 1024),
  }));
  return { capacities: { queueCapacitiesByPartition }, resources: { resourceUsagesByPartition } };
}

describe('the Capacity scheduler', () => {
  it('builds paths and amounts from what Hadoop 2 gives, lists without brackets included', () => {
    const parent = { queueName: 'etl', absoluteCapacity: 50, queues: { queue: oldLeaf } };
    const snapshot = read({ queueName: 'root', queues: { queue: [parent] } });
    expect(pathsOf(snapshot)).toEqual(['root', 'root.etl', 'root.etl.2026']);
    expect(queueStates(snapshot).get('root.etl')).toMatchObject({
      guarantee: [4096, 4],
      used: [2048, 2],
      pending: [],
      ideal: [],
      starved: undefined,
    });
  });

  it('keeps partitions apart, and prefers effective resources to percentages', () => {
    const users = { user: [{ username: 'a', isActive: true, userWeight: 1, ...labelled({}, { gpu: [2048, 0] }) }] };
    const leaf = {
      ...oldLeaf,
      queueName: 'ml',
      users,
      ...labelled({ '': [0, 1024], gpu: [50, 2048], unused: [0, 0] }, { gpu: [2048, 1024] }),
    };
    const snapshot = read({
      queueName: 'root',
      ...labelled({ '': [100, 4096], gpu: [100, 4096] }),
      queues: { queue: [leaf] },
    });
    expect(snapshot.queues[1].standings).toMatchObject([
      { guarantee: [1024, 1], used: [0, 0], pending: [0, 0] },
      { partition: 'gpu', guarantee: [2048, 2], used: [2048, 2], pending: [1024, 1] },
    ]);
    expect(userStates(snapshot, [])).toMatchObject([{ atLimit: { limit: [2048, 2], partition: { name: 'gpu' } } }]);
  });

  it("knows no guarantee where there are labels and no partition's size", () => {
    const leaf = { ...oldLeaf, ...labelled({ '': [25] }, { '': [1024, 1024] }) };
    const snapshot = read({ queueName: 'root', ...labelled({ '': [100], gpu: [100] }), queues: { queue: [leaf] } });
    expect(queueStates(snapshot).get('root.2026')).toMatchObject({
      guarantee: [],
      used: [1024, 1],
      starved: undefined,
    });
  });

  it.each([
    [size(1536, 1), false, 512],
    [size(4096, 4), true, 2048],
  ])('tells the calculator and the rounding from a limit of %j', (AMResourceLimit, dominant, memory) => {
    const snapshot = read({ queueName: 'root', queues: { queue: [{ ...oldLeaf, AMResourceLimit }] } });
    expect([snapshot.dominant, snapshot.granularity[0]]).toEqual([dominant, memory]);
  });
});

describe('the Fair scheduler', () => {
  const leaf = {
    queueName: 'root.a',
    minResources: size(0, 0),
    maxResources: size(2147483647, 2147483647),
    steadyFairResources: size(4096, 0),
    fairResources: size(6144, 0),
    usedResources: size(1024, 1),
    demandResources: size(3072, 3),
  };
  const root = { queueName: 'root', schedulingPolicy: 'fair', clusterResources: size(8192, 8) };

  it.each([[{ queue: [leaf] }], [{ queue: leaf }], [[leaf]], [leaf]])(
    'finds the children in each spelling: %#',
    (childQueues) => {
      const snapshot = read({ rootQueue: { ...root, childQueues } });
      expect(snapshot.clusterResources).toEqual(CLUSTER);
      expect(pathsOf(snapshot)).toEqual(['root', 'root.a']);
      expect(queueStates(snapshot).get('root.a')).toMatchObject({
        guarantee: [4096],
        ideal: [6144],
        pending: [2048, 2],
        starved: true,
        atCeiling: false,
      });
    },
  );

  it('calls no queue short of its share when it does not tell the demand', () => {
    const snapshot = read({ rootQueue: { ...root, childQueues: [{ ...leaf, demandResources: undefined }] } });
    expect(queueStates(snapshot).get('root.a')).toMatchObject({
      starved: undefined,
      belowIdeal: undefined,
      atCeiling: undefined,
    });
  });
});

it('gives the Fifo scheduler one queue', () => {
  const snapshot = read({ type: 'fifoScheduler', usedCapacity: 'NaN', usedNodeCapacity: 1024 });
  expect(queueStates(snapshot).get('root.default')).toMatchObject({ guarantee: [8192, 8], used: [1024], ideal: [] });
});

it.each([null, 'text', {}, { type: 'otherScheduler' }])('reads no scheduler from %j', (info) => {
  expect(read(info)).toBeNull();
});

it('never lets a strange answer break the accounting that later reads it', () => {
  const odd = fc.oneof(fc.constantFrom(null, '', {}, [], 'NaN', -1, 0, 0.5, 1e300), fc.nat(9000));
  const amount = fc.oneof(odd, fc.record({ memory: odd, vCores: odd }));
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const partitionName = fc.constantFrom('', 'gpu', {});
  const resources = some({
    resourceUsagesByPartition: fc.array(some({ partitionName, used: amount, pending: amount }), { maxLength: 2 }),
  });
  const user = some({
    username: fc.constantFrom('a', 7, {}),
    resourcesUsed: amount,
    resources,
    userResourceLimit: amount,
    userWeight: odd,
    isActive: fc.boolean(),
  });
  const { queue } = fc.letrec((tie) => ({
    queue: fc.record({
      queueName: fc.constantFrom('root', 'a', 'a.b', '.', 7),
      absoluteCapacity: odd,
      userLimit: odd,
      userLimitFactor: odd,
      resourcesUsed: amount,
      usedResources: amount,
      clusterResources: amount,
      resources,
      capacities: some({
        queueCapacitiesByPartition: fc.array(
          some({ partitionName, absoluteCapacity: odd, effectiveMinResource: amount }),
          { maxLength: 2 },
        ),
      }),
      users: some({ user: fc.array(user, { maxLength: 2 }) }),
      queues: fc.oneof({ maxDepth: 2 }, odd, some({ queue: fc.array(tie('queue'), { maxLength: 3 }) })),
    }),
  }));
  const property = fc.property(queue, fc.boolean(), (root, fair) => {
    const snapshot = read(fair ? { rootQueue: { ...root, childQueues: root.queues } } : root);
    const [queues, limits] = [new QueueTally(DAY), new UserLimitTally(DAY)];
    for (const minutes of [0, 5]) for (const tally of [queues, limits]) tally.addPoll(poll(minutes, snapshot), []);
    const scope = { cluster: 'test', day: DAY };
    expect(csvRows(queuesTable, queues.rows(), scope) + csvRows(userLimitsTable, limits.rows(), scope)).not.toMatch(
      /,(NaN|-?Infinity)/,
    );
  });
  fc.assert(property, { seed: 5, numRuns: 2000 });
});
