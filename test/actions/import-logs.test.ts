import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { reportDays } from '../../lib/actions/days.js';
import { importLogs } from '../../lib/actions/import-logs.js';
import { listClusters } from '../../lib/actions/list-clusters.js';
import { rebuildCluster } from '../../lib/actions/rebuild.js';
import { retireClusters } from '../../lib/actions/retire.js';
import { Calendar } from '../../lib/base/calendar.js';
import { surveyDays } from '../../lib/clusters/survey.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { folderOf, logStore, misplaced, rotated, statusesOf, textOf } from '../support/logs.js';
import { playedOnce } from '../support/played-once.js';
import { AUDIT, logOf, SUMMARY } from '../support/simulated-log.js';
import { at, DAY, HOUR, MINUTE, scenarioOf, steadyApp, sumOf, tableFiles } from '../support/simulation.js';

const UTC = Calendar.of('UTC');
const FROM = at('2026-03-09 00:00');
const END = FROM + 3 * DAY + HOUR;
const scenario = generateScenario({ seed: 3, from: FROM, days: 3, appsPerDay: 25 });
const lines = [...logOf(scenario, END)];
const whole = textOf(lines);
const PRICES = { prices: [{ from: '2020-01-01', perDay: 240 }] };
/** With no app that outlives the log. */
const batch = generateScenario({ seed: 4, from: FROM, days: 3, appsPerDay: 60, longLivedApps: 0 });
const batchLines = [...logOf(batch, END + 5 * HOUR)];

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
const stampsOf = (folder) => filesUnder(folder).map((name) => [name, statSync(join(folder, name)).mtimeMs]);

async function daysOf(files, options, request) {
  const store = logStore(options);
  await store.import(files, request);
  return tableFiles(store.folder);
}

const storeOfWhole = playedOnce(logStore, (store) => store.import({ log: whole }));
const daysOfWhole = async () => tableFiles((await storeOfWhole()).folder);

test('a day from logs is a full day', async () => {
  const apps = [
    steadyApp(FROM + 1.5 * HOUR, FROM + 3 * HOUR, {
      user: 'ann',
      name: 'a,b=c\\\nd',
      tags: 'x,y',
      queue: 'root.ml.gpu',
      started: FROM + HOUR,
      size: { 'memory-mb': 1024, vcores: 2, 'yarn.io/gpu': 1 },
    }),
  ];
  const store = logStore({ chargeback: PRICES });
  await store.import({ log: textOf(logOf(scenarioOf(FROM - HOUR, apps), FROM + DAY + HOUR)) });
  const rows = (table) => store.rows(table, '2026-03-09');
  expect(rows('summary')).toMatchObject([
    { status: 'complete', closed: 'true', source: 'logs', polls: '0', lived_seconds: '86400' },
  ]);
  expect(rows('apps')).toMatchObject([
    {
      user: 'ann',
      name: 'a,b=c\\ d',
      tags: 'x,y',
      queue: 'root.ml.gpu',
      used_MB_seconds: '5529600',
      used_other_seconds: 'yarn.io/gpu=5400',
      state: 'FINISHED',
    },
  ]);
  expect(
    rows('usage')
      .filter(({ resource }) => resource === 'vcores')
      .map(Object.values)
      .map((row) => row.at(-1)),
  ).toEqual(['3600', '7200']);
  expect(
    sumOf(
      rows('capacity').filter(({ resource }) => resource === 'vcores'),
      'capacity_seconds',
    ),
  ).toBe(8_640_000);
  expect(JSON.stringify(rows('queues').find(({ queue }) => queue === 'root.ml.gpu'))).toMatch(/"wait\w*":"1800/);
  expect(sumOf(rows('cost'), 'cost')).toBeCloseTo(240, 2);
});

describe('the same lines give the same days', async () => {
  const times = Array.from({ length: 12 }, (_, index) => FROM + index * 6.1 * HOUR);
  const parts = rotated(lines, times);
  const named = (texts) => Object.fromEntries(texts.map((text, index) => [`rm.log.${(index * 7) % 13}`, text]));
  const isIn = (logger) => (line) => line.logger === logger;
  const hdp = {
    'yarn-yarn-resourcemanager.log': textOf(
      lines.filter(({ logger }) => logger !== AUDIT && logger !== SUMMARY),
      'hdp',
      'Asia/Kolkata',
    ),
    'rm-audit.log': textOf(lines.filter(isIn(AUDIT)), 'hdp', 'Asia/Kolkata'),
    'hadoop-mapreduce.jobsummary.log': textOf(lines.filter(isIn(SUMMARY)), 'hdp', 'Asia/Kolkata'),
  };
  const hours = Array.from({ length: 74 }, (_, hour) => FROM + hour * HOUR);

  test.for([
    [
      'rotated and gzipped, among other files',
      () => ({ ...named(parts.map((part) => gzipSync(part))), 'gc.log': 'x\n', empty: '' }),
    ],
    ['overlapping', () => ({ ...named(parts), copy: textOf(lines.slice(700, 6000)), again: parts[3] + parts[3] })],
    ['with Windows line ends', () => ({ log: `\ufeff${whole.replaceAll('\n', '\r\n')}` })],
    [
      "in EMR's hourly files",
      () => Object.fromEntries(rotated(lines, hours, 'emr').map((text, hour) => [`i-1/${hour}.gz`, gzipSync(text)])),
    ],
    ['stamped in another zone', () => ({ log: textOf(lines, 'apache', 'Pacific/Chatham') })],
  ])('%s', async ([, files]) => {
    const [expected, actual] = [await daysOfWhole(), await daysOf(files())];
    const usageOf = (tables) => Object.entries(tables).filter(([key]) => !key.startsWith('summary'));
    expect(usageOf(actual)).toEqual(usageOf(expected));
    expect(actual['summary/day=2026-03-10/default.csv']).toMatch(/,(complete|estimated,nothing shows)/);
  });

  test("in HDP's three files", async () => {
    const [expected, actual] = [await daysOfWhole(), await daysOf(hdp)];
    for (const key of Object.keys(expected).filter((each) => /03-(09|10)/.test(each)))
      expect(actual[key]).toEqual(expected[key]);
  });

  const importedAtOnce = playedOnce(
    () => logStore({ chargeback: PRICES }),
    (store) => store.import(named(parts)),
  );

  test.for([
    ['oldest first', (files) => files],
    ['newest first', (files) => files.toReversed()],
    ['shuffled', (files) => files.map((_, index) => files[(index * 5) % files.length])],
  ])('imported one by one, %s', async ([, order]) => {
    const store = logStore({ chargeback: PRICES });
    for (const text of order(parts)) await store.import({ log: text });
    expect(tableFiles(store.folder)).toEqual(tableFiles((await importedAtOnce()).folder));
  });

  test("with HDP's audit file imported before anything tells its zone", async () => {
    const store = logStore();
    const first = await store.import({ 'rm-audit.log': hdp['rm-audit.log'] });
    expect(first).toMatchObject({ days: [], warnings: [expect.stringContaining('--log-time-zone')] });
    await store.import({ ...hdp, 'rm-audit.log': '' });
    expect(tableFiles(store.folder)).toEqual(await daysOf(hdp));
  });

  test('as a growing file is imported again and again', async () => {
    const store = logStore();
    for (const days of [1.2, 2.3, 2.4, 4]) await store.import({ log: rotated(lines, [FROM + days * DAY])[0] });
    expect(tableFiles(store.folder)).toEqual(await daysOfWhole());
  });

  test('in a run that is out of time at every step', async () => {
    const store = logStore({ outOfTime: () => true });
    const locations = [folderOf(named(parts))];
    let [runs, outcome] = [0, {}];
    do outcome = await importLogs(store.task, { locations, resumeFrom: outcome.resumeFrom });
    while (outcome.resumeFrom && ++runs < 50);
    expect(runs).toBeGreaterThan(parts.length + 3);
    expect(tableFiles(store.folder)).toEqual(await daysOf(named(parts)));
  });

  test('from the evidence alone, in report and rebuild', async () => {
    const store = logStore({ chargeback: PRICES });
    await store.import({ log: whole });
    const expected = tableFiles(store.folder);
    for (const folder of ['apps', 'summary', 'logs/default/digest'])
      rmSync(join(store.folder, folder), { recursive: true });
    await reportDays(store.task, { from: '2026-03-08', to: '2026-03-12' }, store.task.now());
    expect(tableFiles(store.folder)).toEqual(expected);

    const timeZone = 'Asia/Kathmandu';
    await rebuildCluster({ ...store.task, cluster: { name: 'default', timeZone } });
    expect(tableFiles(store.folder)).toEqual(await daysOf({ log: whole }, { timeZone, chargeback: PRICES }));
  });
});

test('importing twice, or with --dry-run, changes nothing', async () => {
  const store = logStore();
  const trial = await store.import({ log: whole }, { dryRun: true });
  expect(filesUnder(store.folder)).toEqual([]);
  expect((await store.import({ log: whole })).days).toEqual(trial.days);
  const before = stampsOf(store.folder);
  const { days } = await store.import({ other: gzipSync(whole) });
  expect(days.map(({ action }) => action)).toEqual(Array(5).fill('kept'));
  expect(stampsOf(store.folder)).toEqual(before);
});

describe.for([
  ['go forward', '2026-03-28'],
  ['go back', '2026-10-24'],
])('when the clocks %s', ([, date]) => {
  const from = at(`${date} 00:00`);
  const usageOf = async (files, request) =>
    Object.entries(await daysOf(files, {}, request)).filter(([key]) => key.startsWith('usage'));

  test.for([150, 12])('a log of %i apps a day', async (appsPerDay) => {
    const all = [...logOf(generateScenario({ seed: 5, from, days: 2, appsPerDay }), from + 2 * DAY)];
    expect(await usageOf({ log: textOf(all, 'apache', 'Europe/Berlin') })).toEqual(await usageOf({ log: textOf(all) }));
  });

  test('an audit file, which has no true time, by the zone that is given', async () => {
    const all = [...logOf(generateScenario({ seed: 5, from, days: 2, appsPerDay: 300 }), from + 2 * DAY)];
    const audit = all.filter(({ logger }) => logger === AUDIT);
    expect(await usageOf({ log: textOf(audit, 'hdp', 'Europe/Berlin') }, { logTimeZone: 'Europe/Berlin' })).toEqual(
      await usageOf({ log: textOf(audit, 'hdp') }, { logTimeZone: 'UTC' }),
    );
  });
});

describe('a day is complete only with proof', () => {
  const times = [FROM + 1.3 * DAY, FROM + 1.6 * DAY];

  test('a lost file makes its day partial, until it is imported', async () => {
    const [first, lost, last] = rotated(batchLines, times);
    const store = logStore();
    const outcome = await store.import({ first, last });
    expect(statusesOf(outcome)).toEqual(['complete', 'complete', 'partial', 'complete', 'partial']);
    expect(outcome.days[2].reasons[0]).toMatch(
      /the log is missing from 2026-03-10 07:\d\d to 2026-03-10 14:\d\d, with the ids of \d+ apps/,
    );
    expect(misplaced(batch, store.folder, UTC.day('2026-03-11'))).toBeLessThan(1e-6);
    expect((await store.import({ lost })).days[2]).toMatchObject({ action: 'healed', status: 'complete' });
  });

  test('a log that starts late is partial on its first day, and exact after it', async () => {
    const store = logStore();
    const outcome = await store.import({ log: rotated(batchLines, [FROM + DAY - 10 * MINUTE])[1] });
    expect(statusesOf(outcome)).toEqual(['partial', 'complete', 'complete', 'partial']);
    expect(outcome.days[0].reasons[0]).toMatch(/^there is no log from 2026-03-09 00:00 to 2026-03-09 23:5\d/);
    expect(misplaced(batch, store.folder, UTC.day('2026-03-10'))).toBeLessThan(1e-6);
  });

  test('a log that starts with a restart, after lines of an earlier run, is not the beginning of its cluster', async () => {
    const start = FROM + 9 * HOUR;
    const log = textOf(logOf(scenarioOf(start, [steadyApp(start + HOUR, start + 2 * HOUR)]), FROM + DAY + HOUR));
    const earlier = textOf([{ time: start - HOUR, logger: 'ResourceManager', message: 'RECEIVED SIGNAL 15: SIGTERM' }]);
    expect(statusesOf(await logStore().import({ log }))[0]).toBe('complete');
    expect(statusesOf(await logStore().import({ log: earlier + log }))[0]).toBe('partial');
  });

  test('apps that are older than the log and outlive it keep every day partial', async () => {
    const outcome = await logStore().import({ log: rotated(lines, [FROM + HOUR])[1] });
    expect(statusesOf(outcome)).toEqual(Array(4).fill('partial'));
    expect(outcome.days[1].reasons[0]).toMatch(/^3 apps that began before 2026-03-09 01:\d\d may hold containers/);
  });

  test('unless a restart names their containers', async () => {
    const restarted = { ...scenario, restarts: [{ time: FROM + 2.5 * DAY, recovers: true }] };
    const store = logStore();
    const outcome = await store.import({ log: rotated([...logOf(restarted, END)], [FROM + HOUR])[1] });
    expect(statusesOf(outcome)).toEqual(['partial', 'complete', 'complete', 'partial']);
    expect(misplaced(scenario, store.folder, UTC.day('2026-03-10'))).toBeLessThan(1e-6);
  });

  test("one ResourceManager's log of a pair is partial while the other was active", async () => {
    const restarts = times.map((time) => ({ time, recovers: true }));
    const all = [...logOf({ ...batch, restarts }, END)];
    const standby = (time) => textOf([{ time, logger: 'ResourceManager', message: 'Transitioning to standby state' }]);
    const [before, other, after] = rotated(
      all.filter(({ message }) => !message.startsWith('STARTUP')),
      times,
    );
    const store = logStore();
    const rm1 = before + standby(times[0] - 2000) + after;
    expect(statusesOf(await store.import({ rm1 }))[2]).toBe('partial');
    expect(statusesOf(await store.import({ rm2: standby(FROM) + other + standby(times[1] - 2000) }))[2]).toBe(
      'complete',
    );
    expect(misplaced(batch, store.folder, UTC.day('2026-03-10'))).toBeLessThan(1e-6);
  });

  test('a restart with no recovery ends the running apps at the last line', async () => {
    const apps = [steadyApp(FROM, FROM + 30 * HOUR), steadyApp(FROM + 13 * HOUR, FROM + 14 * HOUR)];
    const crashed = scenarioOf(FROM - HOUR, apps, { restarts: [{ time: FROM + 12 * HOUR + MINUTE, recovers: false }] });
    const store = logStore();
    const outcome = await store.import({ log: textOf(logOf(crashed, FROM + 2 * DAY + HOUR)) });
    expect(statusesOf(outcome).slice(1, 3)).toEqual(['estimated', 'complete']);
    expect(store.rows('apps', '2026-03-09').map((row) => row.used_vcore_seconds)).toEqual(['43200', '3600']);
  });

  test.for([0, 2])(
    'a container that a node reports again after its release is billed once (log from hour %i)',
    async (hour) => {
      const app = steadyApp(FROM + HOUR, FROM + 40 * HOUR);
      app.holds.push(
        { ...app.holds[0], to: FROM + 30 * HOUR },
        { ...app.holds[0], from: FROM + 26 * HOUR, to: FROM + 30 * HOUR },
      );
      const time = FROM + 30 * HOUR + 1000;
      const all = [...logOf(scenarioOf(FROM, [app], { restarts: [{ time, recovers: true }] }), FROM + 3 * DAY)];
      const index = all.findIndex(({ message }) => message.startsWith('Recovering container'));
      const again = [2, 3].map((number) => ({
        ...all[index],
        message: all[index].message
          .replace('_000001', `_00000${number}`)
          .replace('RUNNING', 'COMPLETE')
          .replace(/CreateTime: \d+/, `CreateTime: ${app.holds[number - 1].from}`),
      }));
      const store = logStore();
      await store.import({ log: rotated(all.toSpliced(index, 0, ...again), [FROM + hour * HOUR])[1] });
      expect(store.rows('summary', '2026-03-10')).toMatchObject([
        { status: 'complete', used_vcore_seconds: String(26 * 3600) },
      ]);
    },
  );

  test('summaries alone give estimated days, and partial ones where an id has none', async () => {
    const summaries = batchLines.filter(({ logger }) => logger === SUMMARY);
    const store = logStore({ chargeback: PRICES });
    const outcome = await store.import({ log: textOf(summaries) });
    expect(sumOf(store.rows('cost', '2026-03-10'), 'cost')).toBeCloseTo(240, 2);
    expect(outcome.days[1]).toMatchObject({ date: '2026-03-10', status: 'estimated' });
    expect(outcome.days[1].reasons.join()).toMatch(/prorated from the summary's counters/);
    expect(misplaced(batch, store.folder, UTC.day('2026-03-10'))).toBeLessThan(0.05);
    const gappy = await logStore().import({ log: textOf(summaries.toSpliced(80, 1)) });
    expect(gappy.days[1].reasons[0]).toMatch(/ids from .* have no summary line/);
  });

  test("a summary's counters that are far too low change nothing", async () => {
    const low = whole.replace(/memorySeconds=(\d+)/g, (_, seconds) => `memorySeconds=${Math.floor(seconds / 20)}`);
    expect(await daysOf({ log: low })).toEqual(await daysOfWhole());
  });
});

describe('lives', () => {
  const shortLife = (start) =>
    textOf(logOf(scenarioOf(start, [steadyApp(start + MINUTE, start + HOUR)]), start + 2 * HOUR));

  test('a cluster that is known from its log alone is neither live nor silent, and is charged while it lived', async () => {
    const store = logStore({ chargeback: PRICES });
    expect(statusesOf(await store.import({ log: shortLife(FROM + HOUR) }))).toEqual(['partial']);
    expect(await listClusters(store.task)).toMatchObject([{ state: 'logged', lastPoll: undefined }]);

    await retireClusters(store.task, 'default');
    expect(store.rows('summary', '2026-03-09')).toMatchObject([{ status: 'complete', closed: 'true', final: 'true' }]);
    await store.import({ log: shortLife(FROM + 20 * DAY) }, { final: true });
    expect(await listClusters(store.task)).toMatchObject([{ state: 'ended', lives: [{}, {}] }]);
    const { days, gaps } = await surveyDays(
      store.task.store,
      { from: '2026-03-01', to: '2026-03-31' },
      store.task.now(),
    );
    expect({ days: days.map(({ date, summary }) => [date, summary.status]), gaps }).toEqual({
      days: [
        ['2026-03-09', 'complete'],
        ['2026-03-29', 'complete'],
      ],
      gaps: [],
    });
    expect(sumOf(store.rows('cost', '2026-03-29'), 'cost')).toBeCloseTo(20, 2);
  });

  test('a deleted record is made again', async () => {
    const store = await storeOfWhole();
    const [expected, path] = [tableFiles(store.folder), join(store.folder, 'clusters/default.json')];
    const { logged } = JSON.parse(readFileSync(path, 'utf8'));
    rmSync(path);
    await reportDays(store.task, { from: '2026-03-01', to: '2026-03-14' }, store.task.now());
    expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({ logged, lives: [] });
    expect(tableFiles(store.folder)).toEqual(expected);
  });
});

describe('nothing is lost', () => {
  test('a gzip that is cut off is read as far as it goes, and a damaged one is left out', async () => {
    const packed = gzipSync(whole);
    const damaged = Buffer.from(packed);
    damaged[packed.length - 6] ^= 1;
    const store = logStore();
    const outcome = await store.import({ 'a.gz': packed.subarray(0, packed.length * 0.6), 'b.gz': damaged });
    expect(outcome.warnings).toEqual([
      expect.stringMatching(/a\.gz is cut off/),
      expect.stringMatching(/b\.gz is a damaged gzip/),
    ]);
    expect(statusesOf(outcome)).toEqual(['complete', 'complete', 'partial']);
    await store.import({ 'a.gz': packed });
    expect(tableFiles(store.folder)).toEqual(await daysOfWhole());
  });

  test.for([
    [
      "another cluster's log",
      () => textOf(logOf(scenarioOf(FROM + HOUR, [steadyApp(FROM + 2 * HOUR, FROM + 3 * HOUR)]), END)),
      {},
      /not all of cluster default/,
    ],
    ['a zone that the log contradicts', () => whole, { logTimeZone: 'Asia/Tokyo' }, /not in Asia\/Tokyo/],
    [
      'a log from the future',
      () =>
        textOf(
          logOf(
            scenarioOf(at('2031-01-01 00:00'), [steadyApp(at('2031-01-01 01:00'), at('2031-01-01 02:00'))]),
            at('2031-01-02 00:00'),
          ),
        ),
      {},
      /has not begun/,
    ],
  ])('%s is refused', async ([, log, request, message]) => {
    const store = await storeOfWhole();
    const before = stampsOf(store.folder);
    await expect(store.import({ log: log() }, request)).rejects.toThrow(message);
    expect(stampsOf(store.folder)).toEqual(before);
  });

  test('one log under two names is refused', async () => {
    const store = await storeOfWhole();
    const twin = { ...store.task, cluster: { name: 'twin', timeZone: 'UTC' } };
    await expect(importLogs(twin, { locations: [folderOf({ log: whole })] })).rejects.toThrow(/Give --cluster default/);
  });

  test('summaries with no counters are refused', async () => {
    const old = textOf(lines.filter(({ logger }) => logger === SUMMARY)).replace(/,memorySeconds=.*/g, '');
    const store = logStore();
    await expect(store.import({ old })).rejects.toThrow(/no summary lines with counters/);
    expect(filesUnder(store.folder)).toEqual([]);
  });

  test('days outlive their evidence', async () => {
    const store = await storeOfWhole();
    const expected = tableFiles(store.folder);
    rmSync(join(store.folder, 'logs'), { recursive: true });
    await reportDays(store.task, { from: '2026-03-08', to: '2026-03-12' }, store.task.now());
    await expect(rebuildCluster(store.task)).rejects.toThrow(/logs are damaged or gone/);
    await store.import({ log: rotated(lines, [FROM + 2.5 * DAY])[1] });
    expect(tableFiles(store.folder)['apps/day=2026-03-11/default.csv']).toEqual(
      expected['apps/day=2026-03-11/default.csv'],
    );
    await store.import({ log: whole });
    expect(tableFiles(store.folder)).toEqual(expected);
  });

  test('damaged evidence is named, and its advice mends it', async () => {
    const store = await storeOfWhole();
    const expected = tableFiles(store.folder);
    const report = () => reportDays(store.task, { from: '2026-03-08', to: '2026-03-12' }, store.task.now());
    for (const name of filesUnder(store.folder).filter((each) => /digest\/apps|lines\/2026-03-10\/09/.test(each))) {
      writeFileSync(join(store.folder, name), 'damaged');
    }
    await expect(report()).rejects.toThrow(/Run this again/);
    await expect(report()).rejects.toThrow(/2026-03-10\/09.* import the log of that hour again/);
    await store.import({ log: whole });
    await report();
    expect(tableFiles(store.folder)).toEqual(expected);
  });

  test('evidence of a newer format is refused by name', async () => {
    const store = await storeOfWhole();
    writeFileSync(join(store.folder, 'logs/default/imports/000002-a.json.gz'), gzipSync('{"format":2}'));
    await expect(store.import({ log: whole })).rejects.toThrow(/000002-a.json.gz has format version 2/);
  });
});
