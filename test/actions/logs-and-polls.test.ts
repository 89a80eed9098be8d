import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rebuildCluster } from '../../lib/actions/rebuild.js';
import { secondsBetween } from '../../lib/demo/model.js';
import { useCommand } from '../support/command.js';
import { folderOf, importFiles, logStore, rowsOf, textOf } from '../support/logs.js';
import { logOf } from '../support/simulated-log.js';
import { at, DAY, HOUR, MINUTE, scenarioOf, simulate, steadyApp, sumOf, tableFiles } from '../support/simulation.js';

const FROM = at('2026-03-09 00:00');
const DATES = ['2026-03-09', '2026-03-10', '2026-03-11', '2026-03-12', '2026-03-13'];
const chargeback = { prices: [{ from: '2020-01-01', perDay: 240 }] };
const yarnUsage = useCommand();

const hourly = (from, to, rest) =>
  Array.from({ length: (to - from) / HOUR }, (_, hour) =>
    steadyApp(from + hour * HOUR + 10 * MINUTE, from + hour * HOUR + 30 * MINUTE, rest),
  );
const logBetween = (scenario, from, to) => textOf([...logOf(scenario, to)].filter(({ time }) => time >= from));

test.for([
  ['before the first poll', false],
  ['after the polls', true],
])("a long app's days add up where its log ends in a gap, imported %s", async ([, isLater]) => {
  const long = steadyApp(FROM + 5 * HOUR, FROM + 4.5 * DAY, { user: 'long' });
  long.holds.push({ from: FROM + DAY, to: FROM + 1.4 * DAY, count: 10, size: { 'memory-mb': 8192, vcores: 1 } });
  const scenario = scenarioOf(FROM, [long, ...hourly(FROM, FROM + 5 * DAY)]);
  const run = await simulate(scenario, { chargeback });
  const importLog = () => importFiles(run.task, { log: logBetween(scenario, 0, FROM + 2.5 * DAY + 20 * MINUTE) });
  run.cluster.now = FROM + 3 * DAY;
  if (!isLater) await importLog();
  for (let time = FROM + 3.8 * DAY; time < FROM + 5.1 * DAY; time += HOUR) await run.pollAndWriteAt(time);
  if (isLater) await importLog();
  const rows = DATES.flatMap((date) => rowsOf(run.folder, 'apps', date)).filter(({ user }) => user === 'long');
  expect(sumOf(rows, 'used_MB_seconds') / secondsBetween(long.holds, 0, Infinity)['memory-mb']).toBeCloseTo(1, 4);
});

test("an open day with a live cluster's log lacks only what comes after its last poll", async () => {
  const scenario = scenarioOf(FROM + HOUR, [steadyApp(FROM + 61 * MINUTE, FROM + DAY)]);
  const run = await simulate(scenario, { newCluster: true });
  await run.pollAt(FROM + 65 * MINUTE);
  run.cluster.now += 2 * MINUTE;
  await importFiles(run.task, { log: logBetween(scenario, 0, run.cluster.now) });
  for (const minute of [68, 70]) {
    await run.pollAt(FROM + minute * MINUTE);
    await run.report(DATES[0]);
    expect(await run.summary(DATES[0])).toMatchObject({
      status: 'partial',
      reasons: [expect.stringContaining('polls reach only to'), 'the day is not closed yet'],
      used_MB_seconds: (minute - 61) * 60 * 1024,
    });
  }
});

test('the days between two lives go once the file with the second start comes', async () => {
  const apps = [...hourly(FROM, FROM + 1.5 * DAY), ...hourly(FROM + 4 * DAY, FROM + 6 * DAY)];
  const scenario = scenarioOf(FROM, apps, { restarts: [{ time: FROM + 4 * DAY, recovers: false }] });
  const [a, b, c] = [
    [0, 1.55],
    [4, 5],
    [5, 6.1],
  ].map(([from, to]) => logBetween(scenario, FROM + from * DAY, FROM + to * DAY));
  const [atOnce, inParts] = [logStore({ chargeback }), logStore({ chargeback })];
  await atOnce.import({ a, b, c });
  await inParts.import({ a, c });
  expect(inParts.rows('cost', DATES[2])).not.toEqual([]);
  await inParts.import({ b });
  expect(tableFiles(inParts.folder)).toEqual(tableFiles(atOnce.folder));
});

test('lost lines are made good by the file as it has grown since', async () => {
  const scenario = scenarioOf(FROM, hourly(FROM, FROM + 3 * DAY));
  const [fresh, damaged] = [logStore(), logStore()];
  await damaged.import({ log: logBetween(scenario, 0, FROM + DAY + 20 * MINUTE) });
  rmSync(join(damaged.folder, 'logs/default/lines'), { recursive: true });
  for (const store of [fresh, damaged]) await store.import({ log: logBetween(scenario, 0, FROM + 3 * DAY) });
  expect(tableFiles(damaged.folder)).toEqual(tableFiles(fresh.folder));
});

test("another cluster's older log is undone by deleting it and rebuilding with --force", async () => {
  const run = await simulate(scenarioOf(FROM + 3 * DAY, hourly(FROM + 3 * DAY, FROM + 5 * DAY)), { chargeback });
  for (let time = FROM + 3 * DAY; time < FROM + 4.1 * DAY; time += HOUR) await run.pollAndWriteAt(time);
  const before = tableFiles(run.folder);
  await importFiles(run.task, { log: logBetween(scenarioOf(FROM, hourly(FROM, FROM + 2 * DAY)), 0, FROM + 2 * DAY) });
  expect(rowsOf(run.folder, 'cost', DATES[0])).not.toEqual([]);
  rmSync(join(run.folder, 'logs'), { recursive: true });
  await rebuildCluster(run.task, { force: true });
  expect(tableFiles(run.folder)).toEqual(before);
});

test('a day whose size no line gives says that its price falls on nobody', async () => {
  const lines = [...logOf(scenarioOf(FROM, hourly(FROM, FROM + 2 * DAY)), FROM + 2 * DAY)];
  const log = textOf(lines.filter(({ message }) => !/Added node|assignedContainer queue=root/.test(message)));
  const { days } = await logStore({ chargeback }).import({ log });
  expect(days[0]).toMatchObject({ status: 'estimated', reasons: [expect.stringContaining('falls on nobody')] });
});

test("a log of the epoch before prod's first poll is refused under no name, and under another", async () => {
  const restarts = [{ time: FROM + DAY, recovers: true }];
  const scenario = scenarioOf(FROM, hourly(FROM, FROM + 2 * DAY), { restarts });
  const run = await simulate(scenario, { cluster: 'prod' });
  await run.pollAt(FROM + 2 * DAY);
  const command = ['import', folderOf({ log: logBetween(scenario, 0, FROM + DAY - HOUR) }), '--store', run.folder];
  expect((await yarnUsage(command)).stderr).toContain('The store has prod. Say with --cluster');
  expect((await yarnUsage([...command, '--cluster', 'other'])).stderr).toContain('are of cluster prod');
});
