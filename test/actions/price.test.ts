import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reportDays } from '../../lib/actions/days.js';
import { gatherFigures } from '../../lib/actions/page.js';
import { priceDays } from '../../lib/actions/price.js';
import { draftStatement, issueStatement, outlineOf } from '../../lib/actions/statement.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { FolderStore } from '../../lib/store/folder.js';
import { centsIn } from '../support/billed-days.js';
import { useCommand } from '../support/command.js';
import { playedOnce } from '../support/played-once.js';
import {
  allFiles,
  at,
  DAY,
  HOUR,
  MINUTE,
  scenarioOf,
  simulate,
  steadyApp,
  storedRows,
  tableFiles,
  temporaryFolder,
} from '../support/simulation.js';

const START = at('2026-03-02 00:00');
const MARCH = { from: '2026-03-01', to: '2026-03-31' };
const TENTH = { 'memory-mb': 40_960, vcores: 2 };
const perDay = (amount, from = '2026-01-01', rest = {}) => ({ prices: [{ from, perDay: amount }], ...rest });
const yarnUsage = useCommand();

/** Three closed days, on each of which ann holds a tenth of the cluster. */
async function threeDays(chargeback = perDay(1000), settings = {}) {
  const app = steadyApp(START, Infinity, { user: 'ann', size: TENTH });
  const run = await simulate(scenarioOf(START + (settings.cluster ? 1 : 0), [app]), {
    chargeback,
    newCluster: true,
    ...settings,
  });
  // The app is level, so few polls give its exact use.
  await run.pollEvery(DAY, START + 1000, START + 3 * DAY + 1000);
  await run.pollAndWriteAt(START + 3 * DAY + 20 * MINUTE);
  const costs = async () => {
    const days = await Promise.all(['02', '03', '04', '05'].map((day) => run.rows('cost', `2026-03-${day}`)));
    return days.filter((rows) => rows.length > 0).map((rows) => centsIn(rows, 'cost') / 100);
  };
  return Object.assign(run, { costs });
}

const withPrices = ({ task }, chargeback) => ({ ...task, chargeback });
const outline = async ({ store, cluster }, chargeback) =>
  outlineOf(await draftStatement(store, { month: '2026-03' }, cluster.now, { chargeback }));

describe('price', () => {
  const busyDays = playedOnce(
    () => {
      const scenario = generateScenario({ seed: 5, from: START, days: 2, appsPerDay: 300 });
      scenario.apps.push(
        steadyApp(START + HOUR, START + DAY, { user: "'=a;+b", name: 'x;=1\u202e,\n"2"', tags: 'team:risk' }),
      );
      return simulate(scenario);
    },
    (run) => run.pollEvery(HOUR, START, START + 2.5 * DAY),
  );

  test.for([
    ['hourly rates', DEMO_CHARGEBACK],
    [
      'a shared monthly cost',
      { ...DEMO_CHARGEBACK, prices: [{ from: '2026-01-01', perMonth: 42_000 }], idle: 'shared' },
    ],
    ['no prices', { prices: [] }],
  ])('gives the bytes that measuring gave, with the polls deleted, under %s', async ([, chargeback]) => {
    const run = await busyDays();
    run.task.chargeback = chargeback;
    await run.report('2026-03-02', '2026-03-04');
    const measured = tableFiles(run.folder);
    for (const folder of ['polls', 'cost', 'app_cost', 'jobs'])
      rmSync(join(run.folder, folder), { recursive: true, force: true });
    await priceDays(run.task, MARCH);
    expect(tableFiles(run.folder)).toEqual(measured);
    expect((await run.rows('jobs', '2026-03-03')).length).toBeLessThan(100);
  });

  test('tells two teams apart that both run as airflow in one queue', async () => {
    const apps = ['risk', 'ads'].map((team, index) =>
      steadyApp(START + 1000, START + (6 + 6 * index) * HOUR + 1000, {
        user: 'airflow',
        name: `${team}-2026-03-02`,
        tags: `team:${team}`,
        size: TENTH,
      }),
    );
    const teams = ['risk', 'ads'].map((name) => ({ name, tags: `team:${name}` }));
    const run = await simulate(scenarioOf(START - DAY, apps), { chargeback: perDay(1000, undefined, { teams }) });
    await run.pollAndWriteAt(START + DAY + HOUR);
    expect(await run.rows('app_cost', '2026-03-02')).toMatchObject([
      {
        application_id: run.cluster.idOf(apps[1]),
        team: 'ads',
        user: 'airflow',
        job: 'ads-*',
        cost: '50.00',
        currency: 'USD',
      },
      { application_id: run.cluster.idOf(apps[0]), team: 'risk', queue: 'root.default', job: 'risk-*', cost: '25.00' },
    ]);
  });

  test('as a dry run shows each team before and after, names idle rules, and writes nothing at all', async () => {
    const run = await threeDays();
    const config = join(temporaryFolder(), 'trial.yaml');
    const teams = [
      { name: 'finance', users: 'ann' },
      { name: 'typo', users: 'anne' },
      { name: 'later', from: '2026-04-01' },
    ];
    writeFileSync(config, JSON.stringify({ chargeback: perDay(2000, undefined, { teams }) }));
    const before = allFiles(run.folder);
    const { stdout, code } = await yarnUsage([
      'price',
      '--store',
      run.folder,
      '--config',
      config,
      '--month',
      '2026-03',
      '--dry-run',
    ]);
    expect([code, allFiles(run.folder)]).toEqual([0, before]);
    expect(stdout).toMatchInlineSnapshot(`
      "Would price 3 days from 2026-03-01 to 2026-03-31.

      Team            Before     After  Difference
      finance           0.00    600.00     +600.00  USD
      (unassigned)    300.00      0.00     -300.00  USD
      (idle)        2,700.00  5,400.00   +2,700.00  USD
      Total         3,000.00  6,000.00   +3,000.00  USD

      The rule teams[1], for typo, matched nothing.

      Nothing was written.
      "
    `);
  });

  test('keeps and names a day that the new prices do not cover, and with none turns chargeback off', async () => {
    const run = await threeDays();
    const { notes } = await priceDays(withPrices(run, perDay(2000, '2026-03-04')), MARCH);
    expect(await run.costs()).toEqual([1000, 1000, 2000]);
    expect(notes.join('\n')).toMatch(
      /now the price list of .*default.*2026-03-02 to 2026-03-03 not priced: its cost is kept/s,
    );
    await priceDays(withPrices(run, { prices: [] }), MARCH);
    expect([await run.costs(), await run.rows('app_cost', '2026-03-03')]).toEqual([[], []]);
    expect(await run.rows('jobs', '2026-03-03')).toMatchObject([{ user: 'ann', apps: '1', cost: '' }]);
    expect(readdirSync(join(run.folder, 'settings/price-lists'))).toHaveLength(2);
  });

  test('names a damaged cell, prices the other days, and its advice mends the day', async () => {
    const run = await threeDays();
    const key = 'apps/day=2026-03-03/default.csv';
    await run.store.put(key, String(await run.store.get(key)).replace(',172800,', ',17x800,'));
    const { error } = await priceDays(withPrices(run, perDay(2000)), MARCH);
    expect(error.message).toMatch(/2026-03-03.*line 2, column used_vcore_seconds: "17x800"/);
    expect(await run.costs()).toEqual([2000, 1000, 2000]);
    await yarnUsage([...error.message.match(/"yarn-usage (.*)"/)[1].split(' '), '--store', run.folder]);
    expect(await run.costs()).toEqual([2000, 2000, 2000]);
  });

  test.for([
    ['capacity', (text) => `${text.split('\n').slice(0, 25).join('\n')}\n`, 'one row for each resource in each of 24'],
    ['capacity', (text) => text.replace(/(memory-mb,)\d+/, '$17'), "does not add up to the day's summary"],
    ['apps', (text) => Buffer.from(text.replace(',ann,', ',\u00e4nn,'), 'latin1'), 'it is not UTF-8'],
  ])(
    'keeps the cost of a day whose %s was cut, changed or saved in another encoding',
    async ([table, spoil, cause]) => {
      const run = await threeDays();
      const key = `${table}/day=2026-03-03/default.csv`;
      await run.store.put(key, spoil(String(await run.store.get(key))));
      const { error } = await priceDays(withPrices(run, perDay(2000)), MARCH);
      expect(error.message).toContain(cause);
      expect(await run.costs()).toEqual([2000, 1000, 2000]);
    },
  );

  test('is joined by the answers in noticing a capacity file with no rows', async () => {
    const run = await threeDays();
    const key = 'capacity/day=2026-03-03/default.csv';
    await run.store.put(key, String(await run.store.get(key)).replace(/\n[\s\S]*/, '\n'));
    const { gaps } = await gatherFigures(run.store, { month: '2026-03' }, run.task.now());
    expect(gaps.filter(({ kind }) => kind === 'unfinished')).toMatchObject([{ from: '2026-03-03', to: '2026-03-03' }]);
  });

  test.for(['missing', 'cut'])(
    'writes an app_cost that is %s again, which the answers name until then',
    async (fault) => {
      const run = await threeDays();
      const key = 'app_cost/day=2026-03-03/default.csv';
      const [header] = String(await run.store.get(key)).split('\n');
      await (fault === 'cut' ? run.store.put(key, `${header}\n`) : run.store.delete(key));
      const named = async () => {
        const [month, now] = [{ month: '2026-03' }, run.task.now()];
        const answers = [await draftStatement(run.store, month, now), await gatherFigures(run.store, month, now)];
        return answers.map(({ gaps }) =>
          gaps.filter(({ detail }) => detail.includes('app_cost')).map(({ from }) => from),
        );
      };
      expect(await named()).toEqual([['2026-03-03'], ['2026-03-03']]);
      await priceDays(run.task, MARCH);
      expect(await named()).toEqual([[], []]);
    },
  );
});

describe("one cluster's settings", () => {
  async function twoClusters() {
    const run = await threeDays();
    const other = await threeDays(perDay(10), { cluster: 'other', store: run.store });
    const config = join(temporaryFolder(), 'default.yaml');
    writeFileSync(config, JSON.stringify({ clusters: [{ name: 'default' }], chargeback: perDay(2000) }));
    return { run, other, flags: ['--store', run.folder, '--config', config] };
  }

  test.for(['price --month 2026-03', 'report --from 2026-03-02 --to 2026-03-04', 'rebuild'])(
    "change no other's prices by %s",
    async (command) => {
      const { run, other, flags } = await twoClusters();
      await yarnUsage([...command.split(' '), ...flags]);
      other.task.chargeback = undefined;
      await other.pollAndWriteAt(START + 4 * DAY + HOUR);
      expect([(await run.costs()).slice(0, 3), await other.costs()]).toEqual([
        [2000, 2000, 2000],
        [10, 10, 10, 10],
      ]);
      const { stdout } = await yarnUsage(['statement', '--month', '2026-03', ...flags]);
      expect(stdout).not.toContain('other settings');
    },
  );

  test('price the others when all are chosen, as the note says', async () => {
    const { other, flags } = await twoClusters();
    const price = ['price', '--month', '2026-03', ...flags];
    expect((await yarnUsage(price)).stdout).toContain('The settings do not name other');
    expect((await yarnUsage([...price, '--cluster', '*'])).stdout).toContain('every cluster that has none of its own');
    expect(await other.costs()).toEqual([2000, 2000, 2000]);
  });
});

test('prices that fail do not become the price list', async () => {
  const run = await threeDays();
  const gpu = { prices: [{ from: '2026-01-01', perHour: { 'nvidia.com/gpu': 1 } }] };
  expect((await priceDays(withPrices(run, gpu), MARCH)).error.message).toContain('nvidia.com/gpu');
  run.task.chargeback = undefined;
  await run.pollAndWriteAt(START + 4 * DAY + HOUR);
  expect(await run.costs()).toEqual([1000, 1000, 1000, 1000]);
});

describe.for([
  ['price', (run) => priceDays(run.task, MARCH).then(({ error }) => error && Promise.reject(error))],
  ['report', (run) => reportDays(run.task, {}, run.cluster.now)],
])('a damaged cost that the current prices do not cover, under %s,', ([, mend]) => {
  const key = 'cost/day=2026-03-03/default.csv';

  test('is priced again by the list that it names', async () => {
    const run = await threeDays();
    run.task.chargeback = perDay(2000, '2026-03-05');
    await run.store.put(key, String(await run.store.get(key)).replace('100.00', '1x0.00'));
    await mend(run);
    expect(await run.costs()).toEqual([1000, 1000, 1000]);
  });

  test('stays, with its apps, if it names none', async () => {
    const run = await threeDays();
    run.task.chargeback = perDay(2000, '2026-03-05');
    await run.store.put(key, 'x');
    await expect(mend(run)).rejects.toThrow('is damaged, and the prices do not cover its day');
    expect(await run.rows('app_cost', '2026-03-03')).toHaveLength(1);
  });
});

describe('report', () => {
  test('without --from changes no cost, whatever the prices have become', async () => {
    const run = await threeDays();
    const before = tableFiles(run.folder);
    for (const chargeback of [perDay(2000, '2026-03-04'), perDay(5), { prices: [] }, undefined]) {
      await reportDays(withPrices(run, chargeback), {}, run.cluster.now);
      expect(tableFiles(run.folder)).toEqual(before);
    }
  });

  test('with --from reprices and prints the change, and its prices become those of no later day or other cluster', async () => {
    const run = await threeDays();
    const other = await threeDays(undefined, { cluster: 'other', store: run.store, chargeback: undefined });
    const config = join(temporaryFolder(), 'trial.yaml');
    writeFileSync(config, JSON.stringify({ chargeback: perDay(7, '2026-03-03') }));
    const flags = ['--store', run.folder, '--config', config, '--cluster', 'default'];
    const { stdout } = await yarnUsage(['report', ...flags, '--from', '2026-03-02', '--to', '2026-03-03']);
    expect(stdout).toMatch(/its cost is kept, as the prices do not cover the day.*Total +2,000.00 +1,007.00 +-993.00/s);
    for (const each of [run, other]) {
      each.task.chargeback = undefined;
      await each.pollAndWriteAt(START + 4 * DAY + HOUR);
    }
    expect([await run.costs(), await other.costs()]).toEqual([[1000, 7, 1000, 1000], []]);
  });
});

describe('a poll', () => {
  test("makes its prices that cluster's alone, and says so once", async () => {
    const run = await threeDays();
    const other = await threeDays(perDay(10), { cluster: 'other', store: run.store });
    run.task.chargeback = perDay(3000);
    other.task.chargeback = undefined;
    const warnings = async (time) => (await run.pollAndWriteAt(time)).poll.warnings;
    expect(await warnings(START + 4 * DAY + HOUR)).toEqual([expect.stringContaining('now its price list')]);
    expect(await warnings(START + 4 * DAY + 2 * HOUR)).toEqual([]);
    await other.pollAndWriteAt(START + 4 * DAY + HOUR);
    expect([await run.costs(), await other.costs()]).toEqual([
      [1000, 1000, 1000, 3000],
      [10, 10, 10, 10],
    ]);
  });

  test.for(['poll', 'report'])(
    'by %s is stored though a price has a typo, and then the error is given',
    async (command) => {
      const run = await simulate(scenarioOf(START, []));
      const config = join(temporaryFolder(), 'typo.yaml');
      writeFileSync(config, `rm: ${run.url}\ntimeZone: UTC\nchargeback: { prices: [{ from: 2026-01-01, perday: 5 }] }`);
      const { code, stderr } = await yarnUsage([command, '--store', run.folder, '--config', config]);
      expect([code, stderr]).toEqual([1, expect.stringContaining('Unrecognized key: "perday"')]);
      expect(readdirSync(join(run.folder, 'polls/default/2026-03-02'))).toHaveLength(1);
    },
  );

  test('whose prices name a resource that the cluster lacks still measures the day', async () => {
    const run = await threeDays();
    run.task.chargeback = { prices: [{ from: '2026-01-01', perHour: { 'nvidia.com/gpu': 1 } }] };
    await expect(run.pollAndWriteAt(START + 4 * DAY + HOUR)).rejects.toThrow('a rate for "nvidia.com/gpu"');
    expect(await run.summary('2026-03-05')).toMatchObject({ closed: true, apps: 1 });
    expect((await outline(run)).notes.join()).toContain('2026-03-05 unpriced');
  });

  test('does not take a damaged price list for none, and price replaces it', async () => {
    const run = await threeDays();
    await run.store.put('settings/chargeback/default.json', '{"format":1,"charge');
    run.task.chargeback = undefined;
    await expect(run.pollAndWriteAt(START + 4 * DAY + HOUR)).rejects.toThrow(
      /default\.json is damaged.*price --config/,
    );
    await priceDays(withPrices(run, perDay(1000)), MARCH);
    await run.pollAndWriteAt(START + 4 * DAY + 2 * HOUR);
    expect(await run.costs()).toEqual([1000, 1000, 1000, 1000]);
  });
});

describe('a statement', () => {
  test('shows its rates, and names the days that other settings priced, with the command that mends them', async () => {
    const run = await threeDays();
    await priceDays(withPrices(run, perDay(2000)), { from: '2026-03-04', to: '2026-03-04' });
    const { rates, notes } = await outline(run);
    expect(rates).toEqual([
      '1000 USD a day for each cluster: default 2026-03-02 to 2026-03-03',
      '2000 USD a day for each cluster: default 2026-03-04',
    ]);
    expect(notes).toContain(
      'default 2026-03-02 to 2026-03-03 priced by other settings: "yarn-usage price --month 2026-03" prices it by the current ones',
    );
    await priceDays(withPrices(run, undefined), MARCH);
    expect((await outline(run)).notes.join()).not.toContain('other settings');
  });

  test('shows the rate that priced a day, though its cluster has joined a dearer group since', async () => {
    const run = await threeDays({ prices: [...perDay(10).prices, { ...perDay(1000).prices[0], clusters: 'gpu' }] });
    run.task.cluster.group = 'gpu';
    await run.pollAndWriteAt(START + 4 * DAY + HOUR);
    const { rates, notes } = await outline(run);
    expect(rates[0]).toBe('10 USD a day for each cluster: gpu 2026-03-02 to 2026-03-04');
    expect(notes.join()).toContain('2026-03-02 to 2026-03-04 priced by other settings');
  });

  test('that stands still says that the settings given would price it otherwise, unless they differ only for later days', async () => {
    const run = await threeDays();
    const issue = (chargeback) => issueStatement(withPrices(run, chargeback), { month: '2026-03' });
    await issue(undefined);
    const changed = await issue(perDay(2000));
    expect([changed.isNew, outlineOf(changed.statement).notes.join()]).toEqual([
      false,
      expect.stringContaining('price --month 2026-03 --config FILE'),
    ]);
    const later = { prices: [...perDay(1000).prices, ...perDay(2000, '2026-04-01').prices] };
    expect(outlineOf((await issue(later)).statement).notes.join()).not.toContain('other settings');
  });

  test.for([
    ['FAILED', 'failedCost', 'separate'],
    ['KILLED', 'killedCost', 'shared'],
  ])('and a page count all the days of an app that ends %s', async ([outcome, figure, idle]) => {
    const apps = [
      steadyApp(START, START + 6.5 * DAY, { size: TENTH, outcome }),
      steadyApp(START, START + 6.5 * DAY, { size: TENTH }),
    ];
    const run = await simulate(scenarioOf(START, apps), {
      chargeback: perDay(1000, undefined, { idle }),
      newCluster: true,
    });
    for (let time = START; time < START + 8 * DAY; time += 12 * HOUR) await run.pollAndWriteAt(time + 20 * MINUTE);
    expect((await draftStatement(run.store, { month: '2026-03' }, run.cluster.now)).charges[0][figure]).toBe(65_000n);
    const wasted = async (range) => BigInt((await gatherFigures(run.store, range, run.cluster.now)).total.wasted.USD);
    expect([await wasted(MARCH), await wasted({ from: '2026-03-07' })]).toEqual([65_000n, 15_000n]);

    // As when price is killed before it has written the first day's cost.
    const key = 'cost/day=2026-03-02/default.csv';
    const before = await run.store.get(key);
    await priceDays(withPrices(run, perDay(10_000, undefined, { idle })), { from: '2026-03-02', to: '2026-03-02' });
    await run.store.put(key, before);
    const torn = await draftStatement(run.store, { month: '2026-03' }, run.cluster.now);
    expect(torn.charges[0][figure]).toBe(55_000n);
    expect(torn.gaps).toContainEqual(expect.objectContaining({ kind: 'unfinished', from: '2026-03-02' }));
  });
});

test('each queue of a moved app pays for its own time, from the polls and from the tables', async () => {
  const app = steadyApp(START, Infinity, { queue: 'root.finance', size: TENTH });
  const teams = ['finance', 'hr'].map((name) => ({ name, queues: name }));
  const scenario = scenarioOf(START, [app], { queues: { 'root.finance': 0.5, 'root.hr': 0.5 } });
  const run = await simulate(scenario, { chargeback: perDay(1440, undefined, { teams }), newCluster: true });
  await run.pollEvery(HOUR, START, START + 23 * HOUR);
  await run.pollAt(START + DAY - 10 * MINUTE);
  app.queue = 'root.hr';
  await run.pollEvery(5 * MINUTE, START + DAY - 5 * MINUTE, START + DAY + 15 * MINUTE);
  await run.report('2026-03-02');
  const [finance, hr] = await run.rows('app_cost', '2026-03-02');
  expect([finance.team, hr.team, Number(finance.cost) + Number(hr.cost)]).toEqual(['finance', 'hr', 144]);
  expect(Number(hr.cost)).toBeGreaterThanOrEqual(0.5);
  expect(Number(hr.cost)).toBeLessThanOrEqual(1);
  const measured = tableFiles(run.folder);
  await priceDays(run.task, MARCH);
  expect(tableFiles(run.folder)).toEqual(measured);
  expect((await outline(run)).notes.join()).not.toContain('unfinished');
});

describe('days from release 0.1.0', () => {
  function oldStore() {
    const folder = temporaryFolder();
    cpSync('test/fixtures/store-format-1', folder, { recursive: true });
    rmSync(join(folder, 'polls'), { recursive: true });
    const store = new FolderStore(folder);
    return {
      store,
      now: () => at('2026-04-02 00:00'),
      rows: (table) => storedRows(store, table, '2026-03-09', 'prod'),
    };
  }

  test('get app_cost and jobs, and not a cent of their cost moves', async () => {
    const old = oldStore();
    const cost = await old.rows('cost');
    expect(await priceDays(old, MARCH)).toMatchObject({ priced: 1, error: undefined });
    expect(await old.rows('cost')).toMatchObject(cost);
    const owed = centsIn(
      cost.filter((row) => row.user),
      'cost',
    );
    expect([centsIn(await old.rows('app_cost'), 'cost'), centsIn(await old.rows('jobs'), 'cost')]).toEqual([
      owed,
      owed,
    ]);
  });

  test('are in doubt where a whole-cluster price was charged for more than the cluster lived', async () => {
    const old = oldStore();
    const born = at('2026-03-09 12:00');
    const record = { format: 2, timeZone: 'UTC', closeAfterMinutes: 15, lastPoll: born + DAY };
    const { time_zone: timeZone } = (await old.rows('summary'))[0];
    const lives = [{ from: born, firstPoll: born }];
    await old.store.put('clusters/prod.json', JSON.stringify({ ...record, timeZone, lives }));
    await priceDays({ ...old, chargeback: perDay(100, undefined, { countVcores: true }) }, MARCH);
    expect(outlineOf(await draftStatement(old.store, { month: '2026-03' }, old.now())).notes.join()).toContain(
      'prod 2026-03-09 in doubt: release 0.1.0 charged the whole day',
    );
  });

  test('are not given a whole-cluster price on a guess about their vcores', async () => {
    const old = oldStore();
    expect((await priceDays({ ...old, chargeback: perDay(100) }, MARCH)).notes.join()).toContain('set countVcores');
    await priceDays({ ...old, chargeback: perDay(100, undefined, { countVcores: true }) }, MARCH);
    expect(centsIn(await old.rows('cost'), 'cost')).toBe(10_000);
  });
});
