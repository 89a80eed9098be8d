import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { at, DAY, HOUR, MINUTE, scenarioOf, simulate, steadyApp } from '../../support/simulation.js';

const START = at('2026-03-09 00:00');
const node = (memory, vcores, rest) => ({
  state: 'RUNNING',
  usedMemoryMB: 512,
  usedVirtualCores: 1,
  resourceUtilization: { aggregatedContainersPhysicalMemoryMB: memory, containersCPUUsage: vcores },
  ...rest,
});
const listOf = (nodes) => (response) => response.end(JSON.stringify({ nodes: { node: nodes } }));

/** Polls through 01:00 to 02:00, while an app holds 1,024 MB and 2 vcores, and gives that hour's cells. */
async function measure(answer, settings) {
  const app = steadyApp(START, START + DAY, { size: { 'memory-mb': 1024, vcores: 2 } });
  const simulation = await simulate(scenarioOf(START - HOUR, [app]), settings);
  let asked = 0;
  simulation.intercept = (request, response, answerNormally) => {
    if (!request.url.includes('/nodes')) return answerNormally();
    asked++;
    answer(response);
  };
  await simulation.pollEvery(5 * MINUTE, START + HOUR, START + 2 * HOUR);
  await simulation.report('2026-03-09');
  const rows = await simulation.rows('capacity', '2026-03-09');
  const cells = (hour) =>
    rows
      .filter((row) => row.hour_start.includes(`T${hour}`))
      .map((row) =>
        [row.used_seconds, row.sampled_seconds, row.really_used_seconds].map((cell) => cell && cell / 3600),
      );
  return { asked, hour: cells('01'), unpolled: cells('00') };
}

const UNKNOWN = [
  [1024, '', ''],
  [2, '', ''],
];

test('sums the nodes, and knows nothing of an hour without a reading', async () => {
  expect(await measure(listOf([node(400, 1.5), node(100, 0)]))).toEqual({
    asked: 13,
    hour: [
      [1024, 1024, 500],
      [2, 2, 1.5],
    ],
    unpolled: UNKNOWN,
  });
});

test('leaves out the allocation of a node that measured nothing, and a lost one', async () => {
  const { hour } = await measure(listOf([node(400, 0.5), node(0, 0), node(300, 1, { state: 'LOST' })]));
  expect(hour).toEqual([
    [1024, 512, 400],
    [2, 1, 0.5],
  ]);
});

test('asks 5,000 nodes every half hour, and never stands for more than the apps held', async () => {
  const { asked, hour } = await measure(listOf(Array(5000).fill(node(128, 0.5))));
  expect([asked, ...hour]).toEqual([3, [1024, 1024, 256], [2, 2, 1]]);
});

test.for([
  ['a monitor that is off', listOf([node(0, 0)]), 13],
  ['Hadoop 2.7', listOf([node(0, 0, { resourceUtilization: undefined })]), 13],
  ['junk figures', listOf([node(-1, 1), node(1e300, 1), node('NaN', 1), null]), 13],
  ['a refusal', (response) => response.writeHead(403).end(), 3],
  ['a login page', (response) => response.end('<html>'), 3],
  [
    'a list that is cut off',
    (response) => response.end(`{"nodes":{"node":[${`${JSON.stringify(node(1, 1))},`.repeat(999)}`),
    3,
  ],
  ['damaged gzip', (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end('{}'), 3],
  ['a hang-up', (response) => response.destroy(), 3],
  ['silence', () => {}, 3, { timeoutSeconds: 1 }],
])('%s gives unknown, and costs no poll', async ([, answer, asked, settings]) => {
  expect(await measure(answer, settings)).toEqual({ asked, hour: UNKNOWN, unpolled: UNKNOWN });
});

test('a slow answer does not move the time of the poll, and a restart meanwhile does not cost it', async () => {
  const restarts = [{ time: START + HOUR + 10_000, recovers: false }];
  const simulation = await simulate(scenarioOf(START - HOUR, [steadyApp(START, START + DAY)], { restarts }));
  // A poll begins and ends with /info. The nodes come after the second, or after ten seconds if that waits for them.
  let infos = 0;
  simulation.intercept = async (request, response, answerNormally) => {
    if (request.url.includes('/info')) infos++;
    if (!request.url.includes('/nodes')) return answerNormally();
    for (let waited = 0; infos < 2 && waited < 10_000; waited += 10) await sleep(10);
    simulation.cluster.now += 29_000;
    listOf([node(400, 1)])(response);
  };
  expect(await simulation.pollAt(START + HOUR)).toMatchObject({ time: START + HOUR, liveApps: 1 });
});

test('a final poll does not wait the whole timeout for the nodes', { timeout: 45_000 }, async () => {
  const simulation = await simulate(scenarioOf(START - HOUR, [steadyApp(START, START + DAY)]), { timeoutSeconds: 60 });
  simulation.intercept = (request, _response, answerNormally) => request.url.includes('/nodes') || answerNormally();
  expect(await simulation.pollAt(START + HOUR, { final: true })).toMatchObject({ liveApps: 1 });
});
