import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { combine } from '../../lib/actions/combine.js';
import { setExcluded } from '../../lib/actions/exclude.js';
import { listClusters } from '../../lib/actions/list-clusters.js';
import { gatherFigures } from '../../lib/actions/page.js';
import { retireClusters } from '../../lib/actions/retire.js';
import { draftStatement, issueStatement, outlineOf } from '../../lib/actions/statement.js';
import { sweepStore } from '../../lib/actions/sweep.js';
import { FolderStore } from '../../lib/store/folder.js';
import { useCommand } from '../support/command.js';
import {
  at,
  DAY,
  HOUR,
  MINUTE,
  scenarioOf,
  simulate,
  steadyApp,
  tableFiles,
  temporaryFolder,
} from '../support/simulation.js';

const FOURTH = at('2026-03-04 10:00');
const APRIL = at('2026-04-02 09:00');
const MARCH = { month: '2026-03' };
const HALF = { size: { 'memory-mb': 204_800, vcores: 2 } };
const chargeback = { prices: [{ from: '2026-01-01', perDay: 1000 }] };
const yarnUsage = useCommand();

const inApril = ({ store }) => ({ store, now: () => APRIL });
const outline = async ({ store }, scope = MARCH, now = APRIL) => outlineOf(await draftStatement(store, scope, now));
const storedDates = ({ folder }) =>
  readdirSync(join(folder, 'summary'))
    .filter((day) => readdirSync(join(folder, 'summary', day)).length > 0)
    .map((day) => day.slice(9));

/** One name whose ResourceManager starts anew at each of these times, and runs an app for the next hour. */
function reborn(births, settings) {
  const apps = births.map((birth) => steadyApp(birth + MINUTE, birth + 61 * MINUTE, HALF));
  const restarts = births.slice(1).map((time) => ({ time, recovers: false }));
  return simulate(scenarioOf(births[0], apps, { restarts }), { chargeback, ...settings });
}

async function liveTwoHours(run, birth, { final = true } = {}) {
  for (let minutes = 0; minutes < 120; minutes += 10) await run.pollAndWriteAt(birth + minutes * MINUTE);
  return run.pollAndWriteAt(birth + 2 * HOUR, { final });
}

describe('a cluster that dies before its final poll', () => {
  test('is counted, and named once as silent in every month until it is retired', async () => {
    const run = await reborn([FOURTH], { cluster: 'etl-7', newCluster: true });
    await liveTwoHours(run, FOURTH, { final: false });
    const silent = expect.stringMatching(/^etl-7 2026-03-04 silent: .*since 2026-03-04 12:00.*clusters retire etl-7/);
    expect((await outline(run)).notes).toContainEqual(silent);
    expect(outlineOf((await issueStatement(inApril(run), MARCH)).statement)).toMatchObject({
      whole: false,
      totals: { USD: '83.33' },
      notes: [silent],
    });
    expect((await outline(run, { month: '2026-04' })).notes).toContainEqual(silent);
    expect((await gatherFigures(run.store, {}, APRIL)).notes).toEqual([silent]);
    expect((await combine(run.store, {}, async () => {}, APRIL)).notes).toEqual([silent]);
    expect(await listClusters(inApril(run))).toMatchObject([
      { name: 'etl-7', group: 'etl-*', state: 'silent', lastPoll: '2026-03-04 12:00' },
    ]);

    await retireClusters(inApril(run), 'etl-*');
    expect(await run.summary('2026-03-04')).toMatchObject({ closed: true, final: true, status: 'estimated' });
    expect((await draftStatement(run.store, { month: '2026-04' }, APRIL)).gaps).toEqual([]);
    await run.store.delete('clusters/etl-7.json');
    await sweepStore(inApril(run), { from: '2026-03-01' });
    expect(await listClusters(inApril(run))).toMatchObject([
      { state: 'ended', lives: [{ from: '2026-03-04 10:00', to: '2026-03-04 12:00' }] },
    ]);
  });

  test('can be retired on that day after its name was used again, which frees the days between', async () => {
    const run = await reborn([FOURTH, FOURTH + 20 * DAY]);
    await liveTwoHours(run, FOURTH, { final: false });
    await liveTwoHours(run, FOURTH + 20 * DAY);
    expect(await outline(run)).toMatchObject({ whole: false, totals: { USD: '20083.33' } });
    await retireClusters(inApril(run), 'default', '2026-03-04');
    expect([storedDates(run), (await outline(run)).totals]).toEqual([['03-04', '03-24'], { USD: '166.66' }]);
  });

  test('ends at its last poll when a cluster that is said to be new takes its name', async () => {
    const run = await reborn([FOURTH, FOURTH + 20 * DAY], { newCluster: true });
    await liveTwoHours(run, FOURTH, { final: false });
    await liveTwoHours(run, FOURTH + 20 * DAY);
    expect([storedDates(run), (await outline(run)).totals]).toEqual([['03-04', '03-24'], { USD: '166.66' }]);
  });
});

test('a deleted record comes back with its group', async () => {
  const run = await reborn([FOURTH], { group: 'gpu' });
  await liveTwoHours(run, FOURTH);
  await run.store.delete('clusters/default.json');
  await sweepStore(inApril(run));
  expect(await listClusters(inApril(run))).toMatchObject([{ group: 'gpu', state: 'ended' }]);
});

test('retiring removes the empty days that release 0.1.0 wrote after the last poll', async () => {
  const run = await reborn([FOURTH]);
  await liveTwoHours(run, FOURTH, { final: false });
  const header = 'cluster,report_date,status,reasons,closed,apps,users,polls';
  const rest =
    'used_vcore_seconds,used_MB_seconds,capacity_vcore_seconds,capacity_MB_seconds,first_start,last_finish,time_zone,source,backfilled,final,version,settings_hash';
  for (const date of ['2026-03-05', '2026-03-06']) {
    await run.store.put(
      `summary/day=${date}/default.csv`,
      `${header},${rest}\ndefault,${date},partial,,false,0,0,0,,,,,,,UTC,polls,false,false,0.1.0,x\n`,
    );
  }
  expect((await outline(run)).notes.join()).toContain('2026-03-05 to 2026-03-06 outdated');
  await retireClusters(inApril(run), 'default');
  expect(storedDates(run)).toEqual(['03-04']);
});

test('days that have not begun count for nothing, and the clock is named, before any poll has noticed', async () => {
  const run = await reborn([FOURTH], { newCluster: true });
  await run.pollAndWriteAt(FOURTH);
  await run.pollAndWriteAt(FOURTH + 9 * DAY);
  const { totals, notes } = await outline(run, MARCH, FOURTH + DAY);
  expect([totals, notes.join()]).toEqual([{ USD: '1583.33' }, expect.stringContaining('clusters repair default')]);
});

describe('a whole-cluster price', () => {
  test('is charged for the four minutes that a cluster lived', async () => {
    const run = await reborn([FOURTH], { chargeback: { prices: [{ from: '2026-01-01', perMonth: 42_000 }] } });
    await run.pollAndWriteAt(FOURTH + 4 * MINUTE, { final: true });
    expect((await outline(run)).totals).toEqual({ USD: '3.76' });
  });

  test.for([true, false])(
    'is charged for two lives and no day before or between, with newCluster %s',
    async (newCluster) => {
      const run = await reborn([FOURTH, FOURTH + 20 * DAY], { newCluster });
      await liveTwoHours(run, FOURTH);
      await liveTwoHours(run, FOURTH + 20 * DAY);
      await run.report('2026-03-01', '2026-03-31');
      expect(storedDates(run)).toEqual(['03-04', '03-24']);
      expect(await outline(run)).toMatchObject({ whole: newCluster, totals: { USD: '166.66' } });
      expect((await run.rows('cost', '2026-03-24'))[0]).toMatchObject({ user: 'etl', cost: '20.83' });
    },
  );
});

describe('a closed day is opened again', () => {
  test('for a second life, and holds both', async () => {
    const run = await reborn([FOURTH, FOURTH + 6 * HOUR], { newCluster: true });
    await liveTwoHours(run, FOURTH);
    await run.pollAndWriteAt(FOURTH + 6 * HOUR);
    expect(await run.summary('2026-03-04')).toMatchObject({ closed: false });
    await liveTwoHours(run, FOURTH + 6 * HOUR + 1000);
    expect(await run.summary('2026-03-04')).toMatchObject({
      status: 'complete',
      apps: 2,
      used_vcore_seconds: 4 * 3600,
      capacity_vcore_seconds: 100 * (4 * 3600 + 1),
    });
  });

  test.for([12 * HOUR, DAY + 5 * MINUTE])(
    'after --final by mistake, and comes out as if it had not been given',
    async (offset) => {
      const midnight = at('2026-03-04 00:00');
      const filesWith = async (mistake) => {
        const run = await simulate(scenarioOf(midnight, [steadyApp(midnight, Infinity, HALF)]), {
          chargeback,
          newCluster: true,
        });
        const times = [0, 6, 12, 13, 18, 24, 25, 36, 48, 49]
          .map((hour) => hour * HOUR)
          .concat(DAY + 5 * MINUTE)
          .sort((a, b) => a - b);
        for (const time of times) await run.pollAndWriteAt(midnight + time, { final: mistake && time === offset });
        return tableFiles(run.folder);
      };
      expect(await filesWith(true)).toEqual(await filesWith(false));
    },
  );
});

test('statement, page and combine miss the same days of a cluster added in mid-month, and none in the future', async () => {
  const run = await simulate(scenarioOf(at('2026-01-20 00:00'), []), { chargeback });
  const now = at('2026-03-21 12:00');
  await run.pollAndWriteAt(now);
  const range = { from: '2026-03-01', to: '2026-03-31' };
  const missing = (await draftStatement(run.store, MARCH, now)).gaps.filter(({ kind }) => kind === 'missing');
  expect(missing).toMatchObject([{ from: '2026-03-01', to: '2026-03-13' }]);
  expect(
    (await gatherFigures(run.store, range, now)).statuses.filter(({ status }) => status === 'missing'),
  ).toHaveLength(13);
  expect((await combine(run.store, range, async () => {}, now)).missing).toEqual(['default 2026-03-01 to 2026-03-13']);
  expect((await outline(run, MARCH, now)).notes.at(-1)).toMatch(/^default 2026-03-21 open: /);
});

describe('one ResourceManager', () => {
  async function prod(rest) {
    const apps = [steadyApp(FOURTH - HOUR, Infinity, HALF), steadyApp(FOURTH, FOURTH + HOUR)];
    const run = await simulate(scenarioOf(FOURTH - DAY, apps, rest), { chargeback, cluster: 'prod' });
    await run.pollAndWriteAt(FOURTH + DAY);
    return run;
  }
  const as = (run, name) => Object.assign(run.task.cluster, { name });

  test.for([undefined, [{ time: FOURTH + DAY + MINUTE, recovers: true }]])(
    'is refused a second name',
    async (restarts) => {
      const run = await prod({ restarts });
      run.cluster.now += 5 * MINUTE;
      const before = tableFiles(run.folder);
      const { code, stderr } = await yarnUsage([
        'report',
        '--rm',
        run.url.replace('127.0.0.1', 'localhost'),
        '--store',
        run.folder,
      ]);
      expect([code, stderr]).toEqual([1, expect.stringContaining('This ResourceManager is cluster prod')]);
      expect([tableFiles(run.folder), readdirSync(join(run.folder, 'polls'))]).toEqual([before, ['prod']]);
    },
  );

  test('gets one name when two first polls come at once', async () => {
    const run = await reborn([FOURTH]);
    const other = await reborn([FOURTH], { cluster: 'other', store: run.store });
    const results = await Promise.allSettled([run, other].map((each) => each.pollAt(FOURTH + HOUR)));
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });

  test('is told from another that started in the same millisecond', async () => {
    const run = await prod();
    const other = await simulate(scenarioOf(FOURTH - DAY, [steadyApp(FOURTH - 2 * HOUR, Infinity)]), {
      cluster: 'other',
      store: run.store,
    });
    await other.pollAndWriteAt(FOURTH + DAY);
    expect((await outline(run)).notes.join()).not.toContain('doubled');
  });

  test('that is already stored twice is named, and one name can be taken out and brought back', async () => {
    const run = await prod();
    const single = (await outline(run)).totals;
    const twin = await prod();
    for (const folder of ['summary', 'apps', 'cost', 'leader_board']) {
      for (const day of readdirSync(join(twin.folder, folder)))
        cpSync(join(twin.folder, folder, day, 'prod.csv'), join(run.folder, folder, day, 'default.csv'));
    }
    cpSync(join(twin.folder, 'clusters/prod.json'), join(run.folder, 'clusters/default.json'));
    expect((await outline(run)).notes.join()).toMatch(/prod 2026-03-04 doubled: it holds the same apps as default/);
    expect((await yarnUsage(['clusters', '--store', run.folder])).stdout).toContain(
      'default and prod hold the same apps',
    );

    const doubled = tableFiles(run.folder);
    expect((await yarnUsage(['clusters', 'exclude', 'default', '--store', run.folder])).code).toBe(0);
    expect(await outline(run)).toMatchObject({
      totals: single,
      notes: expect.arrayContaining([expect.stringMatching(/Taken out.*default/)]),
    });
    expect(Object.keys(tableFiles(run.folder)).filter((key) => /^\w+\/day=.*default/.test(key))).toEqual([]);
    as(run, 'default');
    await expect(run.pollAt(run.cluster.now + HOUR)).rejects.toThrow('taken out of the figures');
    await setExcluded(run.task, false);
    expect(tableFiles(run.folder)).toMatchObject(doubled);
  });

  test("is not replaced by a stranger's, unless its name is moved on purpose", async () => {
    const run = await prod();
    const stranger = await simulate(
      scenarioOf(FOURTH - 9 * DAY, [steadyApp(FOURTH - 8 * DAY, Infinity, { user: 'stranger' })]),
      { cluster: 'prod', store: run.store },
    );
    await expect(stranger.pollAndWriteAt(FOURTH + DAY + 5 * MINUTE)).rejects.toThrow(
      /not the ResourceManager of cluster prod.*clusters retire prod/,
    );
    await run.pollAndWriteAt(FOURTH + 2 * DAY);
    expect(JSON.stringify(tableFiles(run.folder))).not.toContain('stranger');
    await retireClusters(run.task, 'prod');
    await stranger.pollAndWriteAt(FOURTH + 3 * DAY);
    expect((await listClusters(stranger.task))[0]).toMatchObject({ state: 'live', lives: { length: 2 } });
    expect(await run.rows('apps', '2026-03-05')).toHaveLength(1);

    await expect(run.pollAt(FOURTH + 4 * DAY)).rejects.toThrow('not the ResourceManager of cluster prod');
    as(run, 'old');
    await expect(run.pollAt(FOURTH + 4 * DAY)).rejects.toThrow('That name has moved on');
  });

  test('is refused a third name once the first of two is taken out', async () => {
    const run = await prod();
    cpSync(join(run.folder, 'polls/prod'), join(run.folder, 'polls/twin'), { recursive: true });
    cpSync(join(run.folder, 'clusters/prod.json'), join(run.folder, 'clusters/twin.json'));
    await sweepStore(run.task);
    await setExcluded(run.task, true);
    as(run, 'third');
    await expect(run.pollAt(FOURTH + DAY + HOUR)).rejects.toThrow('This ResourceManager is cluster twin');
  });
});

describe('many clusters', () => {
  async function fleet(store, count, firstBirth) {
    for (let index = 0; index < count; index++) {
      const birth = firstBirth + index * 1000;
      const run = await reborn([birth], { cluster: `etl-${birth}`, store });
      await run.pollAt(birth + 30 * MINUTE);
      await run.pollAndWriteAt(birth + 2 * HOUR, { final: true });
    }
  }

  test('are summed by group and counted, and chosen by name, pattern or group', async () => {
    const run = await reborn([FOURTH - HOUR], { cluster: 'prod', group: 'shared', newCluster: true });
    await liveTwoHours(run, FOURTH - HOUR);
    await fleet(run.store, 12, FOURTH);
    const ask = async (...args) => (await yarnUsage([...args, '--store', run.folder])).stdout;
    expect(await ask('statement', '--month', '2026-03')).toMatchInlineSnapshot(`
      "Statement for 2026-03 (draft)
      Clusters: etl-* (12), prod
      NOT EVERY DAY IS COMPLETE:
        - Group etl-* partial: 12 clusters, 12 days (etl-1772618400000, etl-1772618401000, etl-1772618402000 and 9 more). For
          etl-1772618400000: at the first poll the ResourceManager remembered nothing from before 2026-03-04 10:00; prorated
          before the first poll at 2026-03-04 10:30; prorated over a gap in the polls: 2026-03-04 10:30 to 2026-03-04 12:00;
          the ResourceManager's logs of that time can heal it: "yarn-usage import LOG_FOLDER --cluster etl-1772618400000"

      Team and user  2026-03 USD  Failed/killed  Vcore-h   GB-h
      ---------------------------------------------------------
      (unassigned)        270.79                      26  2,600
        etl               270.79                      26  2,600
      (idle)               62.50
      (unmeasured)        750.00
      ---------------------------------------------------------
      Total             1,083.29                      26  2,600

      Group   Clusters    Cost
      etl-*         12  999.96  USD
      shared         1   83.33  USD

      Prices:
        - 1000 USD a day for each cluster: etl-* 2026-03-04, shared 2026-03-04
      "
    `);
    expect((await ask('explain', '--user', 'etl')).match(/^User etl|^And 10 clusters/gm)).toHaveLength(4);
    expect((await ask('clusters')).split('\n')).toHaveLength(4);
    const clustersOf = async (cluster) =>
      (await draftStatement(run.store, { ...MARCH, cluster }, APRIL)).clusters.length;
    expect(await Promise.all(['prod', 'shared', 'etl-*', '*1000', 'p*', 'none'].map(clustersOf))).toEqual([
      1, 1, 12, 2, 1, 0,
    ]);
  });

  test("that ended last year add nothing to this month's reads", async () => {
    const readsWith = async (count) => {
      const store = new FolderStore(temporaryFolder());
      await fleet(store, count, FOURTH - 200 * DAY);
      await fleet(store, 2, FOURTH);
      const counted = new FolderStore(store.locate(''));
      let reads = 0;
      for (const method of ['get', 'stream']) counted[method] = (key) => ++reads && store[method](key);
      counted.list = async function* (...args) {
        for await (const key of store.list(...args)) yield ++reads && key;
      };
      await draftStatement(counted, MARCH, APRIL);
      await gatherFigures(counted, {}, APRIL);
      return reads;
    };
    expect(await readsWith(15)).toBe(await readsWith(1));
  });
});

test.for(['with', 'without'])('a record from release 0.1.0 gets its life %s its polls', async (polls) => {
  const folder = temporaryFolder();
  cpSync('test/fixtures/store-format-1', folder, { recursive: true });
  if (polls === 'without') rmSync(join(folder, 'polls'), { recursive: true });
  const task = { store: new FolderStore(folder), now: () => APRIL };
  const before = tableFiles(folder);
  await sweepStore(task);
  expect(tableFiles(folder)).toEqual(before);
  const life =
    polls === 'with'
      ? { from: '2026-03-08 23:00', to: '2026-03-09 17:00' }
      : { from: '2026-03-09 00:00', to: '2026-03-09 23:59' };
  expect(await listClusters(task)).toMatchObject([{ name: 'prod', state: 'ended', lives: [life] }]);
  expect((await draftStatement(task.store, MARCH, APRIL)).revision).toMatchObject({ number: 1 });
});
