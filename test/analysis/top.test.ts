import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { draftStatement } from '../../lib/actions/statement.js';
import { top } from '../../lib/actions/top.js';
import { topNow } from '../../lib/actions/top-now.js';
import { Ranking } from '../../lib/analysis/ranking.js';
import { DIMENSIONS } from '../../lib/analysis/usage.js';
import { sum } from '../../lib/base/money.js';
import { steadyApp } from '../../lib/demo/causes.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { FolderStore } from '../../lib/store/folder.js';
import { askDuckDb, filesOf } from '../support/duckdb.js';
import { allFiles, at, copyOf, DAY, HOUR, scenarioOf, simulate } from '../support/simulation.js';
import { CONTAINER_HOUR, storeOf } from '../support/steady-cluster.js';

const MONTH = '2026-03';
const START = at('2026-03-02 00:00');
const busy = (seed, rest) => ({
  ...generateScenario({ seed, from: START - seed * HOUR, days: 4, appsPerDay: 60 }),
  ...rest,
});
const busyStore = (seed, settings, rest) =>
  storeOf(busy(seed, rest), '2026-03-02', '2026-03-04', { hoursApart: 8, ...settings });
const priced = (rest) => ({ ...DEMO_CHARGEBACK, ...rest });

async function expectStatement(task, dimensions) {
  const { charges } = await draftStatement(task.store, { month: MONTH }, task.now());
  const billed = {};
  for (const { currency, team, cost } of charges)
    billed[`${currency} ${team}`] = (billed[`${currency} ${team}`] ?? 0n) + cost;
  for (const dimension of dimensions) {
    const { sections } = await top(task, { month: MONTH, by: ['team', dimension] });
    const ranked = {};
    for (const { currency, lines } of sections.filter((section) => section.currency)) {
      for (const { names, cost } of lines)
        ranked[`${currency} ${names[0]}`] = (ranked[`${currency} ${names[0]}`] ?? 0n) + cost;
    }
    expect(ranked, dimension).toEqual(billed);
  }
  return billed;
}

test('every dimension sums to the statement, whatever the prices, and keeps currencies and unpriced days apart', async () => {
  const { task, store, folder } = await busyStore(1, { chargeback: priced({ idle: 'shared' }) });
  const whole = [{ from: '2026-03-03', perMonth: 31_001 }];
  await busyStore(2, {
    store,
    cluster: 'owned',
    chargeback: { currency: 'JPY', prices: whole, teams: [{ name: 'ops', clusters: 'owned' }] },
  });
  await busyStore(3, { store, cluster: 'forgetful', chargeback: priced() }, { remembers: 3 });
  await busyStore(4, { store, cluster: 'plain', chargeback: priced() });
  const before = allFiles(folder);

  const billed = await expectStatement(task, DIMENSIONS.slice(1));
  expect(Object.keys(billed)).toEqual(
    expect.arrayContaining(['JPY ops', 'USD (idle)', 'USD (unmeasured)', 'USD finance']),
  );
  for (const by of ['user', 'app']) {
    const { sections, notes } = await top(task, { month: MONTH, by: [by], limit: 3 });
    expect(sections.map(({ currency }) => currency)).toEqual(['JPY', 'USD', '']);
    for (const { lines, others, total } of sections)
      expect(sum([...lines, others].map(({ cost }) => cost))).toBe(total.cost);
    expect(notes.join('\n')).toMatch(/forgetful.* partial/);
    expect(notes.join('\n')).toContain('owned 2026-03-02 unpriced');
  }
  const [{ total: lost }] = (await top(task, { month: MONTH, by: ['day'], filters: { team: ['(unmeasured)'] } }))
    .sections;
  expect(lost.isUnmeasured).toBe(true);
  expect(allFiles(folder)).toEqual(before);
});

test("agrees with DuckDB's sums over the apps' files", async () => {
  const { task, folder } = await busyStore(5, { chargeback: priced() });
  const ours = async (by, figure) => {
    const [{ lines }] = (await top(task, { month: MONTH, by })).sections;
    return Object.fromEntries(
      lines.filter(({ names }) => names[0] !== '(idle)').map((line) => [line.names.join('|'), String(line[figure])]),
    );
  };
  const theirs = async (name, figure, table) => {
    const rows = await askDuckDb(
      `SELECT ${name} AS name, (${figure})::BIGINT AS figure FROM ${filesOf(folder, table)} GROUP BY 1`,
    );
    return Object.fromEntries(rows.map((row) => [row.name, row.figure]));
  };
  expect(await ours(['job', 'user'], 'cost')).toEqual(
    await theirs(`job || '|' || "user"`, 'sum(round(cost * 100))', 'app_cost'),
  );
  expect(await ours(['app'], 'cost')).toEqual(await theirs('application_id', 'sum(round(cost * 100))', 'app_cost'));
  expect(await ours(['type'], 'memorySeconds')).toEqual(
    await theirs('application_type', 'sum(used_MB_seconds)', 'apps'),
  );
  expect(await ours(['queue'], 'vcoreSeconds')).toEqual(await theirs('queue', 'sum(used_vcore_seconds)', 'apps'));
  const started = `count(DISTINCT application_id) FILTER (epoch_ms(started_time) >= ${START})`;
  expect(await ours(['type'], 'runs')).toEqual(await theirs('application_type', started, 'apps'));
});

test('a day whose finer tables are gone or disagree still sums to the statement, and is named', async () => {
  const { task, folder } = await busyStore(6, { chargeback: priced() });
  const fileOf = (table, day) => join(folder, `${table}/day=2026-03-0${day}/default.csv`);
  const alter = (path) => writeFileSync(path, readFileSync(path, 'utf8').replaceAll(',finance,', ',risk,'));
  rmSync(fileOf('jobs', 2));
  alter(fileOf('jobs', 3));
  alter(fileOf('app_cost', 4));
  await expectStatement(task, ['job', 'app']);
  const { sections, gaps } = await top(task, { month: MONTH, by: ['app'] });
  expect(sections[0].total.runs).toBeNaN();
  expect(gaps.filter(({ detail }) => detail.includes('yarn-usage price'))).toMatchObject([
    { kind: 'outdated', from: '2026-03-02' },
    { kind: 'unfinished', from: '2026-03-03', to: '2026-03-04' },
  ]);
});

test('answers from a store of release 0.1.0', async () => {
  const folder = copyOf('test/fixtures/store-format-1');
  const task = { store: new FolderStore(folder), now: () => at('2027-01-01 00:00') };
  const { sections } = await top(task, { from: '2020-01-01', by: ['job'] });
  const [{ cents }] = await askDuckDb(`SELECT sum(round(cost * 100))::BIGINT AS cents FROM ${filesOf(folder, 'cost')}`);
  expect(sections[0].total.cost).toBe(BigInt(cents));
  expect(sections[0].lines.map(({ names }) => names[0])).toContain('(unknown)');
});

test('the apps that are folded away on a long range leave the top and the total as they are', () => {
  const rankings = [3, undefined].map((limit) => new Ranking({ by: ['app'], limit }));
  const row = (app, cents, hasEnded) => ({
    app,
    appName: app,
    cluster: 'c',
    cost: cents,
    memorySeconds: 1,
    vcoreSeconds: 1,
    runs: 1,
    hasEnded,
  });
  for (let day = 0; day < 4; day++) {
    const rows = Array.from({ length: 6000 }, (_, index) => row(`${day}-${index}`, (index * 7919 + day) % 9001, true));
    for (const ranking of rankings)
      ranking.add({ date: String(day), currency: 'USD', rows: [row('slow', 3000, day === 3), ...rows] });
  }
  const [[few], [all]] = rankings.map((ranking) => ranking.result());
  expect(few.lines).toEqual(all.lines.slice(0, 3));
  expect(few.lines[0].names).toEqual(['slow']);
  expect([few.total, few.others.count]).toEqual([all.total, 23_998]);
});

test('--now gives what each app holds and has cost, over its written days and the open one', async () => {
  const stream = steadyApp({ user: 'fin_a', name: 'stream', queue: 'root.default' }, START + 12 * HOUR, Infinity, 2);
  const query = { user: 'hive', name: 'q', queue: 'root.default', tags: 'userid=analyst_1' };
  const apps = [
    stream,
    steadyApp(query, START + DAY + 4 * HOUR, Infinity, 5),
    steadyApp(query, START + DAY, START + DAY + HOUR, 9),
  ];
  const simulation = await simulate(scenarioOf(START, apps), { chargeback: priced() });
  await simulation.pollEvery(3 * HOUR, START + 3 * HOUR, START + DAY + 6 * HOUR);
  const ask = async () => (await topNow(simulation.task, { by: ['team', 'user'] })).lines;
  const costs = (hours) => new Map([['USD', BigInt(hours * CONTAINER_HOUR)]]);
  const person = { names: ['analytics', 'analyst_1'], memory: 40_960, vcores: 10, seconds: 7200, share: 0.1 };
  expect(await ask()).toMatchObject([
    { ...person, costs: costs(5 * 2), isCostWhole: true },
    { costs: costs(2 * 6), isCostWhole: false },
  ]);

  await simulation.report('2026-03-02');
  const before = allFiles(simulation.folder);
  expect((await ask())[1]).toMatchObject({
    names: ['finance', 'fin_a'],
    seconds: 18 * 3600,
    costs: costs(2 * 18),
    isCostWhole: true,
  });
  const hoursLater = { ...simulation.task, now: () => START + DAY + 12 * HOUR };
  expect((await topNow(hoursLater, { by: ['team'] })).total).toMatchObject({ costs: costs(46), isCostWhole: true });
  const today = await top(simulation.task, { day: 'today', by: ['user'], filters: { team: ['analytics'] } });
  expect(today.sections[0].total).toMatchObject({ runs: 2, cost: BigInt(19 * CONTAINER_HOUR) });
  expect(today.gaps).toMatchObject([{ kind: 'open', from: '2026-03-03' }]);
  expect(allFiles(simulation.folder)).toEqual(before);
});

test('refuses days whose cents a number could not sum exactly', async () => {
  const chargeback = priced({ prices: [{ from: '2026-01-01', perDay: 40_000_000_000_000 }] });
  const { task } = await busyStore(1, { chargeback });
  const { sections } = await top(task, { from: '2026-03-02', to: '2026-03-03', by: ['job'] });
  expect(sections[0].total.cost).toBe(8_000_000_000_000_000n);
  await expect(top(task, { month: MONTH, by: ['job'] })).rejects.toThrow('only a statement sums exactly');
});
