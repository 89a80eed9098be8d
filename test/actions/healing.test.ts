import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rebuildCluster } from '../../lib/actions/rebuild.js';
import { Calendar } from '../../lib/base/calendar.js';
import { secondsBetween } from '../../lib/demo/model.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { importFiles, misplaced, rotated, rowsOf, textOf } from '../support/logs.js';
import { playedOnce } from '../support/played-once.js';
import { logOf } from '../support/simulated-log.js';
import { at, DAY, HOUR, MINUTE, scenarioOf, simulate, steadyApp, sumOf, tableFiles } from '../support/simulation.js';

const UTC = Calendar.of('UTC');
const FROM = at('2026-03-09 00:00');
const DATES = ['2026-03-09', '2026-03-10', '2026-03-11'];
const END = FROM + 3 * DAY + HOUR;
const STEP = 30 * MINUTE;
const PRICES = { prices: [{ from: '2020-01-01', perDay: 240 }] };

async function start(scenario, settings) {
  const run = await simulate(scenario, settings);
  run.heal = (log = textOf(logOf(scenario, END))) => importFiles(run.task, { log });
  run.statuses = () => DATES.map((date) => rowsOf(run.folder, 'summary', date)[0].status);
  return run;
}

/** Polls the three days, except between some pairs of times. Off the minute, so that none falls on a midnight. */
async function pollThrough(run, outages = [], from = FROM - 47.3 * MINUTE) {
  for (let time = from; time <= END; time += STEP) {
    if (!outages.some(([begins, ends]) => time > begins && time < ends)) await run.pollAt(time);
  }
  await run.report(DATES[0], DATES[2]);
  return run;
}

const polled = async (scenario, outages, { from, ...settings } = {}) =>
  pollThrough(await start(scenario, settings), outages, from);

/** By how many MB-seconds each ended app's days differ from what it truly used; also that no day has one twice. */
function errorsOfApps({ folder, cluster }) {
  const billed = new Map();
  for (const date of DATES) {
    const rows = rowsOf(folder, 'apps', date);
    expect(new Set(rows.map((row) => row.application_id)).size).toBe(rows.length);
    for (const row of rows)
      billed.set(row.application_id, (billed.get(row.application_id) ?? 0) + Number(row.used_MB_seconds));
  }
  return cluster.scenario.apps
    .filter(({ started, finished }) => started >= FROM && finished < FROM + 3 * DAY)
    .map((app) => Math.abs((billed.get(cluster.idOf(app)) ?? 0) - secondsBetween(app.holds, 0, END)['memory-mb']));
}

const busy = (seed, rest) => ({
  ...generateScenario({ seed, from: FROM, days: 3, appsPerDay: 120, meanAppMinutes: 70 }),
  remembers: 12,
  ...rest,
});
const withMiddayOutage = playedOnce(
  () => start(busy(1)),
  (run) => pollThrough(run, [[FROM + 1.3 * DAY, FROM + 1.7 * DAY]]),
);
const filesOf = ({ folder }, date) => Object.entries(tableFiles(folder)).filter(([key]) => key.includes(date));

test.for([
  ['in the middle of a day', 1.3, 1.7],
  ['that starts just after a midnight', 1.015, 1.5],
  ['that ends just before one', 1.5, 1.97],
])('an outage %s is healed, and the complete days beside it stay', async ([, begins, ends]) => {
  const scenario = busy(1);
  const run = await polled(scenario, [[FROM + begins * DAY, FROM + ends * DAY]], { chargeback: PRICES });
  expect(run.statuses()).toEqual(['complete', 'partial', 'complete']);
  const untouched = [filesOf(run, DATES[0]), filesOf(run, DATES[2])];

  const { days } = await run.heal();
  expect(days.slice(1).map(({ action, status }) => `${action} ${status}`)).toEqual([
    'kept complete',
    'healed complete',
    'kept complete',
  ]);
  expect(days[2].reasons).toEqual([
    expect.stringMatching(/^healed from the ResourceManager's log, which gave \d+ apps that the polls missed/),
  ]);
  expect([filesOf(run, DATES[0]), filesOf(run, DATES[2])]).toEqual(untouched);
  expect(Math.max(...errorsOfApps(run))).toBeLessThan(2);
  expect(misplaced(scenario, run.folder, UTC.day(DATES[1]))).toBeLessThan(0.002);
  const cost = rowsOf(run.folder, 'cost', DATES[1]);
  expect(sumOf(cost, 'used_MB_seconds')).toBe(Number(rowsOf(run.folder, 'summary', DATES[1])[0].used_MB_seconds));
  expect(JSON.stringify(cost)).not.toContain('(unmeasured)');

  const healed = tableFiles(run.folder);
  await run.report(DATES[0], DATES[2]);
  await rebuildCluster(run.task);
  expect(tableFiles(run.folder)).toEqual(healed);
});

test('an outage over a midnight is healed on both sides', async () => {
  const scenario = busy(2);
  const run = await polled(scenario, [[FROM + 0.7 * DAY, FROM + 1.5 * DAY]]);
  expect(run.statuses()).toEqual(['partial', 'partial', 'complete']);
  await run.heal();
  expect(run.statuses()).toEqual(['complete', 'complete', 'complete']);
  expect(Math.max(...errorsOfApps(run))).toBeLessThan(2);
  for (const date of DATES) expect(misplaced(scenario, run.folder, UTC.day(date))).toBeLessThan(0.002);
});

test('a ResourceManager that forgets apps between any two polls is healed', async () => {
  const run = await polled(busy(3, { remembers: 1 }));
  expect(run.statuses()).toEqual(['partial', 'partial', 'partial']);
  await run.heal();
  expect(run.statuses()).toEqual(['complete', 'complete', 'complete']);
  expect(Math.max(...errorsOfApps(run))).toBeLessThan(2);
});

test('apps that ACLs hide are added', async () => {
  const scenario = busy(4, { remembers: 1000 });
  for (const [index, app] of scenario.apps.entries())
    if (index % 9 === 5) app.access = index % 2 ? 'hidden' : 'unlisted';
  const run = await polled(scenario);
  expect(run.statuses()).toEqual(['partial', 'partial', 'partial']);
  await run.heal();
  expect(run.statuses()).toEqual(['complete', 'complete', 'complete']);
  expect(Math.max(...errorsOfApps(run))).toBeLessThan(2);
});

test('the past before the first poll is the same whether the log or the poll comes first', async () => {
  const scenario = busy(5);
  const from = FROM + 1.55 * DAY;
  const log = textOf(logOf(scenario, from + HOUR));
  const pollsFirst = await polled(scenario, [], { from });
  await pollsFirst.heal(log);
  expect(pollsFirst.statuses()).toEqual(['complete', 'complete', 'complete']);
  expect(DATES.map((date) => rowsOf(pollsFirst.folder, 'summary', date)[0].source)).toEqual(['logs', 'polls', 'polls']);
  for (const date of DATES) expect(misplaced(scenario, pollsFirst.folder, UTC.day(date))).toBeLessThan(0.002);
  expect(Math.max(...errorsOfApps(pollsFirst))).toBeLessThan(2);

  const logFirst = await simulate(scenario);
  logFirst.cluster.now = from + HOUR;
  await importFiles(logFirst.task, { log });
  for (let time = from; time <= END; time += STEP) await logFirst.pollAndWriteAt(time);
  for (const date of DATES.slice(1)) expect(filesOf(logFirst, date)).toEqual(filesOf(pollsFirst, date));
  expect(filesOf(logFirst, `usage/day=${DATES[0]}`)).toEqual(filesOf(pollsFirst, `usage/day=${DATES[0]}`));
});

test('a log that covers only part of the loss leaves the day partial, with more in it', async () => {
  const run = await withMiddayOutage();
  const { scenario } = run.cluster;
  const [before] = rowsOf(run.folder, 'summary', DATES[1]);
  await run.heal(rotated([...logOf(scenario, END)], [FROM + 1.5 * DAY])[0]);
  const [summary] = rowsOf(run.folder, 'summary', DATES[1]);
  expect(summary).toMatchObject({
    status: 'partial',
    reasons: expect.stringMatching(/there is no log from 2026-03-10 1[12]:/),
  });
  expect(Number(summary.apps)).toBeGreaterThan(Number(before.apps));
});

test('a log of just the outage heals it, though older apps outlive that log', async () => {
  const run = await withMiddayOutage();
  const { scenario } = run.cluster;
  await run.heal(rotated([...logOf(scenario, END)], [FROM + 1.2 * DAY, FROM + 1.8 * DAY])[1]);
  expect(run.statuses()).toEqual(['complete', 'estimated', 'complete']);
  expect(misplaced(scenario, run.folder, UTC.day(DATES[1]))).toBeLessThan(0.005);
});

test('a day whose polls were deleted stays if it is complete, and is healed if it is not', async () => {
  const run = await withMiddayOutage();
  const complete = filesOf(run, DATES[0]);
  for (const date of DATES.slice(0, 2)) rmSync(join(run.folder, 'polls/default', date), { recursive: true });
  await run.heal();
  expect(run.statuses()).toEqual(['complete', 'complete', 'complete']);
  expect(filesOf(run, DATES[0])).toEqual(complete);
});

test('an app of the log that the polls show was not there is left out', async () => {
  const real = [0, 1, 2].map((index) =>
    steadyApp(FROM + 26 * HOUR + index * MINUTE, FROM + 26 * HOUR + (index + 0.5) * MINUTE),
  );
  const scenario = scenarioOf(FROM - HOUR, real, { remembers: 1 });
  const run = await polled(scenario);
  const invented = steadyApp(FROM + 30 * HOUR, FROM + 40 * HOUR, { user: 'victim' });
  await run.heal(textOf(logOf({ ...scenario, apps: [...real, invented] }, END)));
  expect(rowsOf(run.folder, 'leader_board', DATES[1]).map(({ user }) => user)).toEqual(['etl']);
  expect(rowsOf(run.folder, 'summary', DATES[1])[0].reasons).toMatch(/1 app of the log left out/);
});

test("the log of another cluster is refused by the polls' epoch", async () => {
  const run = await polled(scenarioOf(FROM - HOUR, []));
  const other = scenarioOf(FROM + HOUR, [steadyApp(FROM + 2 * HOUR, FROM + 3 * HOUR)]);
  await expect(run.heal(textOf(logOf(other, END)))).rejects.toThrow(/not all of cluster default/);
});
