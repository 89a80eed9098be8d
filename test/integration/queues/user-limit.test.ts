import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { partitionsOf } from '../../../lib/queues/partition.js';
import { limitsIn, userLimit } from '../../../lib/queues/user-limit.js';
import { userStates } from '../../../lib/queues/user-states.js';
import { readScheduler } from '../../../lib/sources/yarn/scheduler.js';
import { HADOOP_3_3, HADOOP_3_5, type Hadoop, startHadoop } from '../servers/hadoop.js';
import { waitFor } from '../servers/process.js';

const NODE = { 'memory-mb': 32768, vcores: 64 };
const MINIMUM_ALLOCATION = [512, 1];
const QUEUES = {
  'root.queues': 'capped,weighted,shared,open,tiny',
  'root.capped.capacity': 12.5,
  'root.capped.user-limit-factor': 1.3,
  'root.weighted.capacity': 12.5,
  'root.weighted.minimum-user-limit-percent': 50,
  'root.weighted.user-settings.bob.weight': 0.5,
  'root.shared.capacity': 25,
  'root.shared.minimum-user-limit-percent': 20,
  'root.shared.maximum-capacity': 25,
  'root.open.capacity': 49.5,
  'root.open.maximum-capacity': 50,
  'root.open.user-limit-factor': -1,
  'root.tiny.capacity': 0.5,
  'root.tiny.user-limit-factor': 2,
};

describe.each([
  { version: HADOOP_3_3, calculator: 'Default' },
  { version: HADOOP_3_3, calculator: 'Dominant' },
  { version: HADOOP_3_5, calculator: 'Default' },
  { version: HADOOP_3_5, calculator: 'Dominant' },
])('the user limit on Hadoop $version with the $calculator resource calculator', ({ version, calculator }) => {
  const dominant = calculator === 'Dominant';
  let hadoop: Hadoop;

  beforeAll(async () => {
    hadoop = await startHadoop({
      version,
      node: NODE,
      yarnSite: { 'yarn.scheduler.minimum-allocation-mb': MINIMUM_ALLOCATION[0] },
      capacityScheduler: {
        ...QUEUES,
        'resource-calculator': `org.apache.hadoop.yarn.util.resource.${calculator}ResourceCalculator`,
      },
    });
  });
  afterAll(() => hadoop?.stop());

  /** Computes with the true minimum allocation, so that nothing is taken from the figure that it is held against. */
  async function look(queue: string, name: string) {
    const snapshot = readScheduler(await hadoop.get('/scheduler'), NODE);
    const [partition] = partitionsOf(snapshot);
    const node = partition.nodes.find((each) => each.queue.path === `root.${queue}`);
    const user = node.state.users.find((each) => each.name === name);
    const active = node.state.users.filter((each) => each.active);
    const { inputs } = limitsIn(snapshot, partition, node, active)({ ...user, reportedLimit: undefined });
    const compute = (divides) => userLimit({ ...inputs, minimumAllocation: MINIMUM_ALLOCATION, divides }).amount;
    const counted = (vector) => vector?.slice(0, dominant ? 2 : 1);
    const { atLimit } = userStates(snapshot, []).find(
      (state) => state.user === name && state.queue === node.queue.path,
    );
    return {
      dominant: snapshot.dominant,
      reported: counted(user.reportedLimit),
      ofCapacity: counted(compute('capacity')),
      ofHoldings: counted(compute('holdings')),
      held: atLimit && { limit: counted(atLimit.limit), boundBy: atLimit.boundBy },
    };
  }

  const eventually = (queue, user) => expect.poll(() => look(queue, user), { timeout: 120_000, interval: 200 });

  function heldAt(boundBy, memoryAlone, both) {
    const limit = dominant ? both : memoryAlone;
    return { dominant, reported: limit, ofCapacity: limit, ofHoldings: limit, held: { limit, boundBy } };
  }

  it('is the guarantee times the factor, rounded up', async () => {
    // Under the dominant calculator it is the vcores that reach the limit.
    await hadoop.submit({ user: 'alice', queue: 'capped', containers: 30, size: { 'memory-mb': 1024, vcores: 4 } });
    await eventually('capped', 'alice').toEqual(heldAt('user-limit-factor', [5632], [5632, 10]));
  });

  it("is multiplied by the user's weight", async () => {
    await hadoop.submit({ user: 'bob', queue: 'weighted', containers: 30 });
    await eventually('weighted', 'bob').toEqual(heldAt('user-limit-factor', [2048], [2048, 4]));
  });

  it('lets a queue smaller than one container make progress', async () => {
    await hadoop.submit({ user: 'carol', queue: 'tiny', containers: 30 });
    await eventually('tiny', 'carol').toEqual(heldAt('user-limit-factor', [1024], [1024, 2]));
  });

  // Hadoop 3.3 takes -1 for a number, and then refuses every app.
  it.runIf(version === HADOOP_3_5)("is only the queue's ceiling where the factor is -1", async () => {
    const id = await hadoop.submit({
      user: 'frank',
      queue: 'open',
      containers: 9,
      size: { 'memory-mb': 2048 },
      masterMb: 2048,
    });
    await hadoop.untilRunning(id, 7);
    const limit = dominant ? [16384, 32] : [16384];
    await eventually('open', 'frank').toEqual({
      dominant,
      reported: limit,
      ofCapacity: limit,
      ofHoldings: limit,
      held: undefined,
    });
    await hadoop.kill(id);
    await hadoop.untilEnded(id);
  });

  it('is shared among the active users', async () => {
    const dave = await hadoop.submit({ user: 'dave', queue: 'shared', containers: 11 });
    await hadoop.untilRunning(dave, 11);
    // Erin's container is too large for what is left, so she stays active.
    const erin = await hadoop.submit({ user: 'erin', queue: 'shared', containers: 1, size: { 'memory-mb': 4096 } });
    const pendingOf = async (id) => (await hadoop.app(id)).resourceInfo.resourceUsagesByPartition[0].pending.memory;
    await waitFor('erin to ask', async () => (await pendingOf(erin)) === 4096);
    hadoop.resize(dave, 30);
    await eventually('shared', 'dave').toEqual({
      ...heldAt('minimum-user-limit-percent', [3584], [3584, 7]),
      // Below its guarantee, a real queue divides what the active users hold.
      ofCapacity: dominant ? [4096, 8] : [4096],
    });
  });
});
