import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { takePoll } from '../../lib/actions/poll.js';
import { receiveAll, receiveKey } from '../../lib/actions/receive.js';
import { silentWriters } from '../../lib/actions/silent-writers.js';
import { sweepStore } from '../../lib/actions/sweep.js';
import { UserError } from '../../lib/base/errors.js';
import { checkInbox } from '../../lib/check/inbox.js';
import { changeEmrFacts } from '../../lib/clusters/emr-facts.js';
import { readRecord } from '../../lib/clusters/record.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { clustersOf } from '../../lib/settings/settings.js';
import { ForbiddenError } from '../../lib/store/open.js';
import { decodePoll, withHeader } from '../../lib/store/poll-format.js';
import { PollLog } from '../../lib/store/poll-log.js';
import { emrWorld } from '../support/emr-world.js';
import { allFiles, at, DAY, HOUR, MINUTE, scenarioOf, simulate, steadyApp, tableFiles } from '../support/simulation.js';

const created = at('2026-03-01 00:00');
const steady = (from = created) => scenarioOf(from, [steadyApp(from, Number.POSITIVE_INFINITY)]);
const writerOf = (scenario = steady(), options = {}) =>
  simulate(scenario, { cluster: 'lab', pollsOnly: true, newCluster: true, ...options });
/** The stack knows nothing of the cluster but what the store holds. */
const stackOf = ({ store, cluster }, now = () => cluster.now) => ({ store, now });
const keysUnder = ({ folder }, prefix = '') => Object.keys(allFiles(folder)).filter((key) => key.startsWith(prefix));
const billed = async ({ store }, name = 'lab') => (await new PollLog(store, name).after(0)).map(({ time }) => time);
const messages = ({ refusals }) => refusals.map(({ message }) => message);

/** Passes each call on to the store, unless `fail` throws for it. */
const failing = (store, fail) =>
  new Proxy(store, {
    get:
      (_, method) =>
      (key, ...rest) => {
        try {
          fail(method, key);
        } catch (error) {
          return Promise.reject(error);
        }
        return store[method](key, ...rest);
      },
  });

describe.each([
  ['each as it comes', 1],
  ['after a long outage of the stack', 1000],
])("a writer's polls, taken in %s,", (_, batch) => {
  it('give the same days as polls that are stored directly, up to a final one', async () => {
    const scenario = generateScenario({ seed: 5, from: created, days: 2, appsPerDay: 80 });
    const [direct, writer] = await Promise.all([writerOf(scenario, { pollsOnly: false }), writerOf(scenario)]);
    for (let count = 1; count <= 60; count++) {
      const [time, final] = [created + count * 40 * MINUTE, count === 60];
      for (const each of [direct, writer]) await each.pollAndWriteAt(time, { final });
      if (count % batch === 0 || final)
        expect(await receiveAll(stackOf(writer))).toMatchObject({ refusals: [], errors: [] });
    }
    expect(await writer.summary('2026-03-02')).toMatchObject({ closed: true, final: true });
    expect(tableFiles(writer.folder)).toEqual(tableFiles(direct.folder));
    expect((await readRecord(writer.store, 'lab')).rm).toEqual([expect.stringContaining(writer.url)]);
    expect(keysUnder(writer, 'inbox/')).toEqual([]);
  });
});

it('writes nothing but its poll, whatever prices it has, and a sweep takes that in', async () => {
  const writer = await writerOf(steady(), { chargeback: { prices: [{ from: '2026-01-01', perDay: 0 }] } });
  const { poll } = await writer.pollAndWriteAt(created + DAY + HOUR);
  expect(keysUnder(writer)).toEqual([poll.key]);
  expect(poll.key).toMatch(/^inbox\/lab\//);
  expect(await sweepStore(stackOf(writer))).toMatchObject([{ cluster: 'lab', date: '2026-03-01', closed: true }]);
  expect(keysUnder(writer, 'cost/')).toEqual([]);
});

it("sweeps the other clusters though one writer's polls cannot be worked through", async () => {
  const writer = await writerOf();
  const other = await writerOf(steady(created + 1), { store: writer.store, cluster: 'other' });
  for (const each of [writer, other]) await each.pollAt(created + DAY + HOUR);
  const store = failing(writer.store, (method, key) => {
    if (method === 'stream' && key.endsWith('/lab.csv')) throw new TypeError('Unforeseen.');
  });
  await expect(sweepStore({ ...stackOf(writer), store })).rejects.toThrow('Unforeseen.');
  expect(await other.summary('2026-03-01')).toMatchObject({ closed: true });
});

it('leaves fresh polls to the poller when it may not take them in, and fails a sweep for overdue ones', async () => {
  const writer = await writerOf();
  await writer.pollAt(created + HOUR);
  const store = failing(writer.store, (method, key) => {
    if (method === 'stream' && key.startsWith('inbox/')) throw new ForbiddenError('Forbidden.', { cause: 403 });
  });
  expect(await sweepStore({ ...stackOf(writer), store })).toEqual([]);
  writer.cluster.now += HOUR;
  await expect(sweepStore({ ...stackOf(writer), store })).rejects.toThrow('Polls of lab have waited since');
});

it('stores a poll once when two runs take it in, or it is handed in again', async () => {
  const writer = await writerOf();
  const { key } = await writer.pollAt(created + HOUR);
  const body = await writer.store.get(key);
  await Promise.all([receiveKey(stackOf(writer), key), receiveAll(stackOf(writer))]);
  const stored = allFiles(`${writer.folder}/polls`);
  await writer.store.put(key, await withHeader(body, { ...(await decodePoll(body, key)).header, epoch: 1 }));
  await receiveAll(stackOf(writer));
  expect(Object.keys(stored)).toHaveLength(1);
  expect(allFiles(`${writer.folder}/polls`)).toEqual(stored);
});

it('hands its poll in, and says why, when its role allows no more and its settings do not say so', async () => {
  const writer = await writerOf(steady(), { pollsOnly: false });
  writer.task.store = failing(writer.store, (method, key) => {
    if (!(method === 'list' || key.startsWith('inbox/'))) throw new ForbiddenError('Forbidden.');
  });
  const { poll } = await writer.pollAndWriteAt(created + HOUR, { final: true });
  expect(poll.warnings).toEqual([expect.stringContaining('Give --polls-only')]);
  expect((await receiveAll(stackOf(writer))).days).toMatchObject([{ date: '2026-03-01', closed: true }]);
});

describe('a poll that fails a check', () => {
  it('is not billed if its ResourceManager has a name already, and its writer is told', async () => {
    const writer = await writerOf();
    writer.cluster.now = created + HOUR;
    await takePoll({ ...writer.task, cluster: { ...writer.task.cluster, name: 'first', pollsOnly: false } });
    const { key } = await writer.pollAt(created + 2 * HOUR);
    expect(messages(await receiveAll(stackOf(writer)))).toEqual([expect.stringContaining('is cluster first')]);
    expect([await billed(writer), await readRecord(writer.store, 'lab')]).toEqual([[], undefined]);
    expect(keysUnder(writer, 'refused/')).toContain(key.replace('inbox/', 'refused/'));
    expect(await checkInbox(writer.task)).toMatchObject({ status: 'failed' });
    expect((await writer.pollAt(created + 3 * HOUR)).warnings).toEqual([expect.stringContaining('is cluster first')]);
    await expect(sweepStore(stackOf(writer))).rejects.toThrow('A poll of lab was refused');
  });

  it("is the later name's, if two names for one ResourceManager wait at once", async () => {
    const writer = await writerOf();
    await writer.pollAt(created + HOUR);
    writer.cluster.now += HOUR;
    await takePoll({ ...writer.task, cluster: { ...writer.task.cluster, name: 'another' } });
    expect(messages(await receiveAll(stackOf(writer)))).toEqual([expect.stringContaining('is cluster lab')]);
  });

  it("is not billed if it is a stranger's, and the right ResourceManager's next poll is", async () => {
    const writer = await writerOf();
    const stranger = await writerOf(steady(created - DAY), { store: writer.store });
    const refusals = [];
    for (const [index, each] of [writer, stranger, writer].entries()) {
      await each.pollAt(created + (index + 1) * HOUR);
      refusals.push(...messages(await receiveAll(stackOf(each))));
    }
    expect(refusals).toEqual([expect.stringContaining('not the ResourceManager of cluster lab')]);
    expect(await billed(writer)).toEqual([created + HOUR, created + 3 * HOUR]);
    expect((await writer.pollAt(created + 4 * HOUR)).warnings).toEqual([]);
    expect(await checkInbox(writer.task)).toMatchObject({ status: 'ok' });
    for (let run = 0; run < 2; run++) await receiveAll(stackOf(writer));
    expect(keysUnder(writer, 'inbox/')).toEqual([]);
  });

  it("is not billed if it claims another cluster's id in EMR", async () => {
    const writer = await writerOf(steady(), { emrId: 'j-OTHER' });
    const life = { created: created - HOUR, ready: created - 50 * MINUTE };
    await changeEmrFacts(writer.store, 'j-OTHER', () => ({ id: 'j-OTHER', ...life, instances: [], volumes: [] }));
    await writer.pollAt(created + HOUR);
    expect(messages(await receiveAll(stackOf(writer)))).toEqual([expect.stringContaining('is cluster j-OTHER')]);
  });

  it('closes no day if its clock has leapt ahead, though the writer shares that clock', async () => {
    const writer = await writerOf();
    await writer.pollAt(created + HOUR);
    await receiveAll(stackOf(writer));
    const { key } = await writer.pollAt(created + 3 * DAY);
    const body = await writer.store.get(key);
    // As after a run that was killed half-way: a poll is no witness for itself.
    for (let run = 0; run < 2; run++) {
      await writer.store.put(key, body);
      const receipt = await receiveAll(stackOf(writer, () => created + 2 * HOUR));
      expect(messages(receipt)).toEqual([expect.stringContaining('so the poll is set aside')]);
    }
    expect([await billed(writer), tableFiles(writer.folder)]).toEqual([[created + HOUR], {}]);
  });

  it.each([
    ['is not gzip', () => 'text', 'is damaged'],
    ['is huge', () => Buffer.alloc(65 * 2 ** 20), 'is over 64 MiB'],
    ['unpacks to too much', () => Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(2 ** 20)))), 'too large'],
    ['has another time than its name', (body, header) => withHeader(body, { ...header, time: 5 }), 'is damaged'],
    ['has no real zone', (body, header) => withHeader(body, { ...header, timeZone: 'Mars' }), 'is damaged'],
    ['is dated before polls that count', (body) => body, 'could change a closed day'],
  ])('is not billed if it %s', async (_, spoil, reason) => {
    const writer = await writerOf();
    const { key } = await writer.pollAt(created + HOUR);
    const body = await writer.store.get(key);
    await writer.store.delete(key);
    await writer.pollAt(created + 2 * HOUR);
    await receiveAll(stackOf(writer));
    await writer.store.put(key, await spoil(body, (await decodePoll(body, key)).header));
    expect(messages(await receiveAll(stackOf(writer)))).toEqual([expect.stringContaining(reason)]);
    expect(await billed(writer)).toEqual([created + 2 * HOUR]);
  });

  it('waits, and is not refused, if a newer release has written it', async () => {
    const writer = await writerOf();
    const { key } = await writer.pollAt(created + HOUR);
    await writer.store.put(key, gzipSync('{"format":2}\n'));
    const { refusals, errors } = await receiveAll(stackOf(writer));
    expect([refusals, errors[0].message, keysUnder(writer)]).toEqual([[], expect.stringContaining('Upgrade'), [key]]);
  });

  it('waits, and is not refused, if it was the store that failed', async () => {
    const writer = await writerOf();
    const { key } = await writer.pollAt(created + HOUR);
    const store = failing(writer.store, (method, path) => {
      if (method === 'get' && path.startsWith('index/')) throw new UserError('Cannot read.', { cause: 'timeout' });
    });
    expect(await receiveAll({ ...stackOf(writer), store })).toMatchObject({
      refusals: [],
      errors: [{ message: 'Cannot read.' }],
    });
    expect(keysUnder(writer)).toEqual([key]);
    writer.cluster.now += HOUR;
    expect(await checkInbox(writer.task)).toMatchObject({ status: 'warning' });
  });
});

describe('a poll that is refused while later ones wait behind it', () => {
  const hourly = [0, 1, 2, 3].map((hour) => created + hour * HOUR);
  const scenario = scenarioOf(
    created,
    hourly.map((time) => steadyApp(time + 10 * MINUTE, time + 20 * MINUTE)),
  );
  const expectWhole = async (writer, now = () => writer.cluster.now) => {
    for (const hours of [3, 4]) await writer.pollAt(created + hours * HOUR, { final: hours === 4 });
    expect(await receiveAll(stackOf(writer, now))).toMatchObject({ refusals: [expect.anything()], errors: [] });
    expect(await writer.summary('2026-03-01')).toMatchObject({ closed: true, used_MB_seconds: 4 * 600 * 1024 });
    expect((await writer.summary('2026-03-01')).status).not.toBe('partial');
  };

  it.each([
    ["a stranger's", scenarioOf(created - DAY, []), created + 170 * MINUTE],
    ['from the future', scenario, created + 3 * DAY],
  ])('costs no app if it is %s', async (_, other, time) => {
    const writer = await writerOf(scenario);
    await writer.pollAt(created + HOUR);
    await receiveAll(stackOf(writer));
    await (await writerOf(other, { store: writer.store })).pollAt(time);
    await expectWhole(writer);
  });

  it('is the only one refused if the clocks differ for good', async () => {
    const writer = await writerOf(scenario);
    writer.task.now = () => writer.cluster.now - 20 * MINUTE;
    await writer.pollAt(created + 2 * HOUR);
    await expectWhole(writer, writer.task.now);
  });
});

it.each([
  ['polls too', true],
  ['cannot reach', false],
])("takes a writer's own emrId for a cluster that discovery has found first and %s", async (_, hasRoute) => {
  const world = await emrWorld(created);
  const minutes = (count) => created + count * MINUTE;
  const found = await world.launch(created, [steadyApp(minutes(9), minutes(29))], { hasRoute });
  const rm = await world.address(() => found.scenario);
  const [cluster] = clustersOf({ cluster: 'lab', emrId: found.id, rm, timeZone: 'UTC', pollsOnly: true });
  world.terminate(found, minutes(60));
  await world.runUntil(minutes(22), 10 * MINUTE);
  await takePoll({ ...world.task, cluster });
  expect(await receiveAll(world.task)).toMatchObject({ refusals: [], errors: [] });
  await world.runUntil(minutes(100), 20 * MINUTE);
  expect(await world.days()).toEqual(['lab 2026-03-01']);
  expect(await world.summary('lab', '2026-03-01')).toMatchObject({ closed: true, used_MB_seconds: 1200 * 1024 });
});

it('bills each app once when two writers poll one cluster at the same moments', async () => {
  const scenario = generateScenario({ seed: 6, from: created, days: 1, appsPerDay: 40 });
  const [alone, pair] = await Promise.all([writerOf(scenario), writerOf(scenario)]);
  for (let hour = 1; hour <= 25; hour += 3) {
    await Promise.all([alone, pair, pair].map((each) => each.pollAt(created + hour * HOUR)));
    if (hour % 2 === 1)
      for (const each of [alone, pair]) expect((await receiveAll(stackOf(each))).refusals).toEqual([]);
  }
  expect(await pair.rows('leader_board', '2026-03-01')).toEqual(await alone.rows('leader_board', '2026-03-01'));
});

describe('a poll of release 0.1.0', () => {
  /** That release put it straight into the log, without the header's later fields. */
  async function pollAsOld(writer, time) {
    const { key } = await writer.pollAt(time);
    const body = await writer.store.get(key);
    const { origins, clockAheadMs, rm, pollMinutes, ...header } = (await decodePoll(body, key)).header;
    await writer.store.delete(key);
    return new PollLog(writer.store, 'lab').append(header, await withHeader(body, header));
  }

  it('counts where it lies, gets its days written, and asks for the upgrade', async () => {
    const writer = await writerOf();
    const receipt = await receiveKey(stackOf(writer), await pollAsOld(writer, created + DAY + HOUR));
    expect(receipt).toMatchObject({ days: [{ date: '2026-03-01' }], warnings: [expect.stringContaining('Upgrade')] });
  });

  it("is set aside if it is a stranger's", async () => {
    const writer = await writerOf();
    const stranger = await writerOf(steady(created - DAY), { store: writer.store });
    await receiveKey(stackOf(writer), await pollAsOld(writer, created + HOUR));
    const receipt = await receiveKey(stackOf(stranger), await pollAsOld(stranger, created + DAY + HOUR));
    expect(messages(receipt)).toEqual([expect.stringContaining('not the ResourceManager of cluster lab')]);
    expect([await billed(writer), tableFiles(writer.folder)]).toEqual([[created + HOUR], {}]);
  });
});

it.each([
  [{ pollMinutes: 5 }, 25, []],
  [{ pollMinutes: 5 }, 35, ['lab']],
  [{ pollMinutes: 60 }, 100, []],
  [{ pollMinutes: 60 }, 125, ['lab']],
  [{ final: true }, 600, []],
  [{ isPolled: true }, 600, []],
])('with %j, after %i minutes without a poll, the silent writers are %j', async (options, minutes, names) => {
  const writer = await writerOf(steady(), { pollMinutes: options.pollMinutes });
  await writer.pollAt(created + HOUR, { final: options.final });
  await receiveAll(stackOf(writer));
  writer.cluster.now += minutes * MINUTE;
  const silent = await silentWriters(stackOf(writer), () => options.isPolled);
  expect(silent.map(({ cluster }) => cluster)).toEqual(names);
});
