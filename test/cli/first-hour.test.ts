import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { combine } from '../../lib/actions/combine.js';
import { reportDays } from '../../lib/actions/days.js';
import { priceDays } from '../../lib/actions/price.js';
import { useCommand } from '../support/command.js';
import { at, DAY, HOUR, scenarioOf, simulate, steadyApp, tableFiles, temporaryFolder } from '../support/simulation.js';

const yarnUsage = useCommand();
const START = at('2026-03-09 00:00');
const chargeback = { currency: 'USD', prices: [{ from: '2026-01-01', perHour: { 'memory-gb': 1 } }] };

/** A folder whose yarn-usage.yaml names a cluster on which apps have run for two hours. */
async function youngCluster(settings = {}, apps = [{ user: 'alice' }]) {
  const running = apps.map((app) => steadyApp(START + 10 * HOUR, Number.POSITIVE_INFINITY, app));
  const { cluster, url } = await simulate(scenarioOf(START + 9 * HOUR, running));
  cluster.now = START + 12 * HOUR;
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, 'yarn-usage.yaml'), JSON.stringify({ rm: url, timeZone: 'UTC', chargeback, ...settings }));
  return { cwd, url, cluster };
}

test('report takes ./yarn-usage.yaml, shows today so far with its cost, and stores nothing of it', async () => {
  const { cwd } = await youngCluster({ store: 'mine' });
  const { code, stdout, stderr } = await yarnUsage(['report'], { cwd });
  expect(code).toBe(0);
  expect(stderr).toMatch(/^Using the settings in \.\/yarn-usage\.yaml, with the store \S+mine\.\n$/);
  expect(stdout).toMatch(/^2026-03-02 to 2026-03-08 \(7 days\) {2}cluster default: unknown\n/);
  expect(stdout).toMatch(/^2026-03-09 [\s\S]*\(open\)[\s\S]*^Cost so far: [\s\S]*^alice +2\.00 .* 2\.00$/m);
  expect(existsSync(join(cwd, 'mine', 'polls'))).toBe(true);
  expect(tableFiles(join(cwd, 'mine'))).toEqual({});
});

test("the stack's file says whose store is meant, and a flag turns the file off", async () => {
  const { cwd, url } = await youngCluster({ aws: { vpc: { id: 'vpc-1' } } });
  expect((await yarnUsage(['report'], { cwd })).stderr).toContain("./yarn-usage and not the stack's bucket");
  for (const [flags, notice] of [
    [['--rm', url], expect.stringContaining('./yarn-usage.yaml is not used, because --rm is given')],
    [['--store', 'yarn-usage'], ''],
  ]) {
    const { code, stdout, stderr } = await yarnUsage(['report', ...flags], { cwd });
    expect([code, stderr, stdout.includes('USD')]).toEqual([0, notice, false]);
  }
});

test('top and page show today so far beside the days that have closed', async () => {
  const { cwd, cluster } = await youngCluster();
  cluster.now = START + DAY + 3 * HOUR;
  await yarnUsage(['report'], { cwd });
  const { stdout } = await yarnUsage(['top', '--by', 'day'], { cwd });
  expect(stdout).toMatch(/^2026-03-09 [\s\S]*^2026-03-10 [\s\S]*2026-03-10 silent: partial so far/m);
  expect((await yarnUsage(['page', '--out', '-'], { cwd })).stdout).toContain('<title>YARN usage, 9 – 10 Mar 2026');
});

test('a day that is written for the first time is no change of cost', async () => {
  const { cwd, cluster } = await youngCluster();
  for (const days of [1, 2, 3]) {
    cluster.now = START + days * DAY + HOUR;
    const { stdout } = await yarnUsage(['report', ...(days === 3 ? ['--from', '2026-03-09'] : [])], { cwd });
    expect([stdout.match(/^Cost: /gm).length, stdout.includes('has changed')]).toEqual([days, false]);
  }
});

test("an account is not shown with the cost of the person behind another's apps", async () => {
  const { cwd } = await youngCluster({}, [{ user: 'alice' }, { user: 'hive', tags: 'userid=alice' }, { user: 'bob' }]);
  const { stdout } = await yarnUsage(['report'], { cwd });
  const costs = [...stdout.matchAll(/^(alice|bob|hive) .* (\S+)$/gm)].map(([, user, cost]) => [user, cost]);
  expect(Object.fromEntries(costs)).toEqual({ alice: '*', hive: '*', bob: '2.00' });
  expect(stdout).toContain('"top --cluster default --day 2026-03-09"');
});

test("yesterday is each cluster's own", async () => {
  const scenario = (created) => scenarioOf(created, [steadyApp(START - 3 * DAY, Number.POSITIVE_INFINITY)]);
  const east = await simulate(scenario(START - 4 * DAY), { cluster: 'east', timeZone: 'Asia/Tokyo', chargeback });
  const { store } = east;
  const west = await simulate(scenario(START - 5 * DAY), { cluster: 'west', timeZone: 'America/Denver', store });
  const request = { from: 'yesterday', to: 'Yesterday' };
  const written = [];
  for (const each of [east, west]) {
    await each.pollAt(START + HOUR);
    await each.report('2026-03-07', '2026-03-09');
    written.push(...(await reportDays(each.task, request, START + HOUR)).days.map(({ date }) => date));
  }
  expect(written).toEqual(['2026-03-08', '2026-03-07']);
  let text = '';
  const write = async (chunk) => {
    text += chunk;
  };
  await combine(store, { ...request, table: 'summary' }, write, START + HOUR);
  expect(text.match(/^(east|west),[\d-]+/gm)).toEqual(['west,2026-03-07', 'east,2026-03-08']);
  expect((await priceDays(east.task, { ...request, dryRun: true })).priced).toBe(2);
});

test.for([
  [['--from', 'today', '--to', 'yesterday'], 'starts (today) after it ends'],
  [['--from', 'tomorrow'], 'is not a day'],
])('%j is refused before any poll', async ([flags, message]) => {
  const { cwd } = await youngCluster();
  expect((await yarnUsage(['report', ...flags], { cwd })).stderr).toContain(message);
  expect(existsSync(join(cwd, 'yarn-usage'))).toBe(false);
});
