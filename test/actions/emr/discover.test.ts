import { expect, test, vi } from 'vitest';
import { discover } from '../../../lib/actions/emr/discover.js';
import { followEvent } from '../../../lib/actions/emr/events.js';
import { parseSettings } from '../../../lib/settings/schema.js';
import { clustersOf, discoveryOf } from '../../../lib/settings/settings.js';
import { addressesOf } from '../../../lib/sources/emr/addresses.js';
import { groupOfEmrCluster } from '../../../lib/sources/emr/selection.js';
import { emrWorld } from '../../support/emr-world.js';
import { at, HOUR, MINUTE } from '../../support/simulation.js';

const T = at('2026-03-09 10:00');

/** Discovery alone, as the stack runs it. */
function discoveryIn(world, visits = []) {
  return {
    ...world.task,
    discovery: discoveryOf(world.settings),
    sleep: world.sleep,
    onVisit: (visit) => visits.push(visit),
  };
}

async function look(world, time) {
  world.time = time;
  const visits = [];
  return { ...(await discover(discoveryIn(world, visits))), visits };
}

test('500 live clusters take under half of each quota', async () => {
  const world = await emrWorld(T);
  for (let count = 0; count < 500; count++) world.emr.add({ created: T - HOUR });
  const visited = [];
  for (let round = 0; round < 10; round++) visited.push((await look(world, T + round * 5 * MINUTE)).visits.length);
  expect(visited.at(-1)).toBe(500);
  expect(world.emr.calls.filter(({ isThrottled }) => isThrottled)).toEqual([]);
  const perSecond = (name) => world.emr.calls.filter(({ operation }) => operation === name).length / (50 * 60);
  expect(perSecond('ListClusters')).toBeLessThan(0.04);
  expect(perSecond('DescribeCluster')).toBeLessThan(0.17);
  expect(perSecond('ListInstances')).toBeLessThan(0.25);
});

test('throttling and a failing call delay a cluster, and hold up no other', async () => {
  const world = await emrWorld(T);
  const [throttled, failing, fine] = [0, 1, 2].map(() => world.emr.add({}));
  let refusals = 3;
  world.emr.refuse = ({ input }) =>
    input.ClusterId === failing.id
      ? 'InternalServerError'
      : input.ClusterId === throttled.id && refusals-- > 0 && 'ThrottlingException';
  const { visits, failures } = await look(world, T);
  expect(visits.map(({ id }) => id).sort()).toEqual([throttled.id, fine.id]);
  expect(failures).toEqual([{ cluster: failing.id, cause: expect.stringContaining('InternalServerError') }]);
  expect(world.time - T).toBeGreaterThanOrEqual(6000);

  world.emr.refuse = () => 'AccessDeniedException';
  await expect(look(world, T + 5 * MINUTE)).rejects.toThrow('Allow elasticmapreduce:ListClusters');
  world.emr.refuse = undefined;
  failing.ended = T + 6 * MINUTE;
  expect((await look(world, T + HOUR)).visits).toHaveLength(3);
});

test('a cluster is taken when its tags come to match, and stays when they change again', async () => {
  const world = await emrWorld(T, { emr: { tags: { env: ['prod*', 'live'] } } });
  const [cluster, other] = [world.emr.add({ tags: { env: 'dev' } }), world.emr.add({ tags: { Env: 'prod' } })];
  expect(await world.round()).toMatchObject({ live: 0, passedOver: 2, visits: [] });
  cluster.tags = { env: 'production' };
  await world.runUntil(T + 70 * MINUTE);
  cluster.tags = { team: 'risk' };
  await world.runUntil(T + 130 * MINUTE, 30 * MINUTE);
  await world.round(T + 135 * MINUTE);
  expect((await world.record(cluster.id)).tags).toEqual({ team: 'risk' });
  expect(await world.facts(other.id)).toBeUndefined();
  expect(world.emr.calls.filter(({ input }) => input.ClusterId === other.id)).toHaveLength(3);
});

test("new settings take effect at once, and another region's discovery leaves a cluster alone", async () => {
  const world = await emrWorld(T, { emr: { tags: { env: 'prd' } } });
  const cluster = world.emr.add({ tags: { env: 'prod' } });
  expect((await look(world, T)).visits).toEqual([]);
  world.given.emr.tags.env = 'prod';
  expect((await look(world, T + MINUTE)).visits).toHaveLength(1);
  vi.stubEnv('AWS_REGION', 'eu-west-1');
  cluster.isHidden = true;
  expect(await look(world, T + 2 * MINUTE)).toMatchObject({ visits: [], failures: [] });
});

test('instances are kept as they come and go, past the 2,000 that one list gives', async () => {
  const world = await emrWorld(T);
  const nodes = (role, count, times) =>
    Array.from({ length: count }, (_, index) => ({ id: `i-${role}${times.from}-${index}`, role, ...times }));
  const cluster = world.emr.add({
    instances: [...nodes('CORE', 900, { from: 1 }), ...nodes('TASK', 1500, { from: 2, to: T })],
  });
  for (let round = 0; round < 2; round++) await look(world, T + round * 5 * MINUTE);
  expect((await world.facts(cluster.id)).instances).toHaveLength(2401);
  cluster.instances.splice(1, 2400, ...nodes('TASK', 3, { from: T + 20 * MINUTE }));
  cluster.ended = T + 30 * MINUTE;
  await look(world, T + 35 * MINUTE);
  expect((await world.facts(cluster.id)).instances).toHaveLength(2404);
});

test('an event is checked with EMR, a storm of them makes few calls, and a step makes none', async () => {
  const world = await emrWorld(T);
  const clusters = Array.from({ length: 20 }, () => world.emr.add({}));
  const visits = [];
  const task = discoveryIn(world, visits);
  await Promise.all(clusters.map(({ id }) => followEvent(task, id, 'TERMINATED')));
  expect(world.emr.calls.length).toBeLessThanOrEqual(3);
  const [{ id }] = visits;
  expect((await world.facts(id)).ended).toBeUndefined();
  world.time += HOUR;
  world.emr.calls.length = 0;
  await followEvent(task, id, 'RUNNING');
  await followEvent(task, id, undefined);
  expect([visits.length, world.emr.calls.length]).toEqual([2, 0]);
});

test.each([
  ['etl 2026-03-09', {}, 'etl-*'],
  ['My cluster', { pipeline: 'Risk / daily' }, 'Risk-daily'],
  ['=cmd()', { pipeline: ' ' }, 'cmd'],
  ['20260309', {}, 'unnamed'],
  ['数据', {}, expect.stringMatching(/^group-\w{6}$/)],
])('the cluster %j with tags %j is in group %s', (name, tags, group) => {
  expect(groupOfEmrCluster({ name, tags }, { groupBy: 'pipeline' })).toEqual(group);
});

test('HTTP is tried at the address and HTTPS at the name, on the usual ports or the given one', () => {
  const facts = {
    primaries: [
      { address: '10.0.0.5', host: 'ip-10-0-0-5.ec2.internal' },
      { address: '10.0.0.6', isGone: true },
    ],
  };
  expect(addressesOf(facts, discoveryOf({ emr: {} }))).toEqual([
    'http://10.0.0.5:8088',
    'https://ip-10-0-0-5.ec2.internal:8090',
  ]);
  expect(addressesOf(facts, discoveryOf({ emr: { port: 9 } }))).toEqual([
    'http://10.0.0.5:9',
    'https://ip-10-0-0-5.ec2.internal:9',
  ]);
});

test('with emr and no rm there is no cluster default', () => {
  expect(clustersOf(parseSettings({ emr: null }, 'x'))).toEqual([]);
  expect(clustersOf(parseSettings({ emr: {}, rm: 'a' }, 'x'))).toMatchObject([{ name: 'default' }]);
});

test.each([
  [{ emr: { tags: { year: 2026 } } }, /emr.tags.year: .*quotes/],
  [{ emr: { rm: 'a' } }, /emr: Unrecognized key/],
  [{ emrId: 'i-123' }, /emrId: is not an EMR cluster id/],
  [{ clusters: ['a', 'b'].map((name) => ({ name, emrId: 'j-1' })) }, /also the id of a/],
])('refuses %j', (settings, message) => {
  expect(() => parseSettings(settings, 'x')).toThrow(message);
});
