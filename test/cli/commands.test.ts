import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { watch } from '../../lib/cli/watch.js';
import { serve } from '../../lib/demo/server.js';
import { useCommand } from '../support/command.js';
import { at, DAY, HOUR, scenarioOf, simulate, steadyApp, tableFiles, temporaryFolder } from '../support/simulation.js';

const yarnUsage = useCommand();
const START = at('2026-03-09 00:00');
const ONE_DAY = ['--from', '2026-03-09', '--to', '2026-03-09'];

async function cluster(user = 'etl') {
  const size = { 'memory-mb': 4e8, vcores: 99_000 };
  // It has forgotten the first of these, so that the days before the second are partial.
  const old = [9, 3].map((days) => steadyApp(START - days * DAY - HOUR, START - days * DAY - HOUR + 1000));
  const simulation = await simulate(
    scenarioOf(START - 10 * DAY, [...old, steadyApp(START + HOUR, START + 23 * HOUR, { user, size })], {
      remembers: 2,
    }),
  );
  simulation.cluster.now = START + DAY + HOUR;
  return {
    ...simulation,
    simulation,
    flags: ['--rm', simulation.url, '--store', simulation.folder, '--time-zone', 'UTC'],
  };
}

async function deadAddress() {
  const server = await serve(() => {});
  await server.close();
  return server.url;
}

test("report prints the prior 7 days by the RM's clock, within 120 columns, and partial days are no failure", async () => {
  const { flags, folder } = await cluster(`\x1b[2J${'long'.repeat(40)}`);
  const { code, stdout, stderr } = await yarnUsage(['report', ...flags]);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.match(/^2026-03-.*(?= {2}cluster)/gm)).toEqual(
    ['03 to 2026-03-04 (2 days)', '05', '06 to 2026-03-08 (3 days)', '09', '10'].map((days) => `2026-03-${days}`),
  );
  for (const text of [
    'Analysis time: 2026-03-10 01:00',
    'unknown, not zero',
    'the cluster was idle',
    'First start:   2026-03-09 01:00',
  ]) {
    expect(stdout).toContain(text);
  }
  expect(stdout.split('\n').filter((line) => line.length > 120 || line.includes('\x1b'))).toEqual([]);

  const written = tableFiles(folder);
  expect(await yarnUsage(['report', '--store', folder, ...ONE_DAY], { env: { TZ: 'Asia/Tokyo' } })).toMatchObject({
    code: 0,
  });
  expect(tableFiles(folder)).toEqual(written);
});

test("a folder takes the machine's zone, and a report writes its days and no others", async () => {
  const { url } = await cluster();
  const cwd = temporaryFolder();
  await yarnUsage(['report', '--rm', url.replace('http://', ''), ...ONE_DAY], { cwd, env: { TZ: 'Asia/Tokyo' } });
  const files = tableFiles(join(cwd, 'yarn-usage'));
  expect(files['summary/day=2026-03-09/default.csv']).toContain('Asia/Tokyo');
  expect(Object.keys(files).filter((key) => !key.includes('2026-03-09'))).toEqual([]);
});

test('combine writes a file and names the partial days on stderr', async () => {
  const { flags, folder } = await cluster();
  await yarnUsage(['poll', ...flags]);
  const out = join(temporaryFolder(), 'all.csv');
  const { code, stderr } = await yarnUsage(['combine', '--store', folder, '--out', out]);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Partial: default 2026-03-03, 2026-03-04, 2026-03-05')]);
  expect(readFileSync(out, 'utf8')).toContain(
    tableFiles(folder)['leader_board/day=2026-03-09/default.csv'].split('\n')[1],
  );
  expect((await yarnUsage(['combine', '--store', folder])).stdout).toBe(readFileSync(out, 'utf8'));
});

test('with a settings file, one cluster being down does not stop the other', async () => {
  const { url } = await cluster();
  const folder = temporaryFolder();
  const config = join(folder, 'settings.yaml');
  writeFileSync(
    config,
    `store: data\ntimeZone: UTC\nclusters:\n  - { name: down, rm: "${await deadAddress()}" }\n  - { name: up, rm: ["${url}"] }\n`,
  );
  const { code, stderr } = await yarnUsage(['poll', '--config', config]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^yarn-usage: down: http.*refused[^\n]*\n$/)]);
  expect(existsSync(join(folder, 'data/leader_board/day=2026-03-09/up.csv'))).toBe(true);
  expect((await yarnUsage(['poll', '--config', config, '--cluster', 'other'])).stderr).toContain(
    'other has no ResourceManager',
  );
});

test.for([
  [['poll'], 'Give --rm'],
  [['report'], 'has no polls'],
  [['combine'], 'has no such days'],
  [['page'], 'has no day'],
  [['watch'], 'Give --rm'],
  [['poll', '--rm', 'a b'], 'is not a ResourceManager address'],
  [['poll', '--time-zone', 'Mars/Olympus'], 'is not an IANA time zone'],
  [['poll', '--config', 'absent.yaml'], 'Cannot read the settings in absent.yaml'],
  [['combine', '--table', 'leaderboard'], 'Choose from leader_board, apps'],
  [['demo', '--store', 's3://bucket'], 'never to a bucket'],
])('%j fails in one line', async ([args, message]) => {
  const { code, stdout, stderr } = await yarnUsage(args, { cwd: temporaryFolder() });
  expect([code, stdout, stderr.split('\n')]).toEqual([1, '', [expect.stringContaining(message), '']]);
});

test('watch polls at once, goes on after a failure, and stops cleanly on a signal', async () => {
  const { simulation, flags, folder } = await cluster();
  const config = join(temporaryFolder(), 'settings.json');
  writeFileSync(config, '{"pollMinutes": 0.002}');
  let requests = 0;
  simulation.intercept = (_, response, answer) => (++requests === 1 ? response.writeHead(404).end() : answer());
  const child = spawn(process.execPath, [yarnUsage.path, 'watch', ...flags, '--config', config]);
  const stderr = child.stderr.toArray();
  await vi.waitFor(() => {
    expect(readdirSync(join(folder, 'polls/default/2026-03-10')).length).toBeGreaterThan(2);
    expect(tableFiles(folder)).toHaveProperty(['summary/day=2026-03-09/default.csv']);
  }, 60_000);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect((await stderr).join('')).toMatch(/^[^\n]*HTTP 404[^\n]*\n$/);
});

test('watch sweeps when the RM has gone', async () => {
  const { simulation, cluster: clock } = await cluster();
  await simulation.pollAndWriteAt(START + 6 * HOUR);
  simulation.intercept = (_, response) => {
    clock.now = Math.min(clock.now + 6 * HOUR, START + DAY + 12 * HOUR);
    response.writeHead(404).end();
  };
  for (const stream of [process.stdout, process.stderr]) vi.spyOn(stream, 'write').mockReturnValue(true);
  const stop = new AbortController();
  const days = [];
  const task = {
    ...simulation.task,
    cluster: { ...simulation.task.cluster, pollMinutes: 0.0005 },
    onDay: (day) => days.push(day) && stop.abort(),
  };
  await watch(task, [task], stop.signal, 50).finally(() => vi.restoreAllMocks());
  expect(days).toMatchObject([{ date: '2026-03-09', status: 'partial', closed: false }]);
});
