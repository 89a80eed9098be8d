import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { answerTo, headersOf, serve } from '../../../lib/demo/server.js';
import { ResourceManagerClient } from '../../../lib/sources/yarn/client.js';
import { at, HOUR, scenarioOf, serveForTest, simulate, steadyApp } from '../../support/simulation.js';

const START = at('2026-03-09 00:00');
const NOW = START + 30 * HOUR;
const STANDBY_TEXT = 'This is standby RM. The redirect url is: elsewhere';

const gpuApp = steadyApp(START + HOUR, START + 2 * HOUR, { size: { 'memory-mb': 1024, 'yarn.io/gpu': 2, vcores: 1 } });
const twoApps = (rest, settings) =>
  simulate(scenarioOf(START - HOUR, [gpuApp, steadyApp(START, Number.POSITIVE_INFINITY)], rest), settings);

const bodyFor = ({ cluster }, request) => [...(answerTo(cluster, request.url) ?? ['{}'])].join('');
const onApps = (play) => (request, response, answer) =>
  request.url.includes('/apps') ? play(request, response, answer) : answer();

async function expectRefusal(simulation, pattern) {
  const error = await simulation.pollAt(NOW).catch((failure) => failure);
  expect(error.message).toMatch(pattern);
  expect(error.message).toContain(new URL(simulation.task.cluster.rm[0]).host);
  expect(error.message).not.toContain('\n');
  expect(readdirSync(simulation.folder)).toEqual([]);
}

test.for(['2.10.2', '3.3.6', '3.5.0'])("reads Hadoop %s's JSON", async (version) => {
  const simulation = await twoApps({ version });
  expect(await simulation.pollAt(START - HOUR)).toMatchObject({ liveApps: 0, endedApps: 0 });
  expect(await simulation.pollAt(NOW)).toMatchObject({ liveApps: 1, endedApps: 1, time: NOW });
  await simulation.report('2026-03-09');
  expect(await simulation.rows('apps', '2026-03-09')).toMatchObject([
    { queue: 'root.default', used_vcore_seconds: '3600', used_other_seconds: 'yarn.io/gpu=7200' },
    { queue: 'root.default', used_vcore_seconds: '86400', used_other_seconds: '' },
  ]);
});

test('asks for gzip, sends user.name, and takes the time from a doubled Date header', async () => {
  const simulation = await twoApps({}, { user: 'ops & co' });
  const users = new Set();
  simulation.task.now = () => NOW + HOUR;
  simulation.intercept = (request, response) => {
    users.add(
      `${new URL(request.url, simulation.url).searchParams.get('user.name')}, ${request.headers['accept-encoding']}`,
    );
    const { date } = headersOf(simulation.cluster);
    response
      .writeHead(200, { date: [date, date], 'content-encoding': 'gzip' })
      .end(gzipSync(bodyFor(simulation, request)));
  };
  expect(await simulation.pollAt(NOW)).toMatchObject({ liveApps: 1, endedApps: 1, time: NOW });
  expect([...users]).toEqual(['ops & co, gzip']);
});

test('finds the API behind a gateway with or without /ws', async () => {
  const simulation = await twoApps();
  simulation.task.cluster.rm = [`${simulation.url}/gateway/yarn/`];
  simulation.intercept = (request, _, answer) => {
    request.url = request.url.replace('/gateway/yarn/v1', '/ws/v1');
    answer();
  };
  expect(await simulation.pollAt(NOW)).toMatchObject({ endedApps: 1 });
});

test.for([new TypeError('a slip'), new Error('a slip')])(
  'a %s of ours is neither disguised nor dropped',
  async (slip) => {
    const headersFor = () => Promise.reject(slip);
    const client = new ResourceManagerClient({ rm: [await serveForTest(() => {})], timeoutSeconds: 1 }, { headersFor });
    const [[root]] = client.addresses;
    await expect(client.getIfPossible(root, '/scheduler')).rejects.toBe(slip);
    await expect(client.apps(root, {}).next()).rejects.toBe(slip);
    await client.close();
  },
);

test('a failing /scheduler or /jmx does not fail the poll', async () => {
  const simulation = await twoApps();
  simulation.intercept = (request, response, answer) => {
    if (request.url.includes('/scheduler')) response.end('{"scheduler":{"sched');
    else if (request.url.includes('/jmx')) response.writeHead(403).end();
    else answer();
  };
  expect(await simulation.pollAt(NOW)).toMatchObject({ endedApps: 1 });
});

test("an old Capacity scheduler's size comes from its nodes, as /metrics leaves out the labelled ones", async () => {
  const simulation = await twoApps();
  const node = { usedMemoryMB: 1000, availMemoryMB: 24, usedVirtualCores: 3, availableVirtualCores: -1 };
  simulation.intercept = (request, response, answer) => {
    if (request.url.includes('/metrics')) response.end('{"clusterMetrics":{"totalMB":1024,"totalVirtualCores":3}}');
    else if (request.url.includes('/nodes')) response.end(JSON.stringify({ nodes: { node: [node, node] } }));
    else answer();
  };
  await simulation.pollAt(NOW);
  await simulation.report('2026-03-09');
  const { cells } = await simulation.summary('2026-03-09');
  expect(cells).toMatchObject({ capacity_vcore_seconds: `${4 * 86_400}`, capacity_MB_seconds: `${2048 * 86_400}` });
});

describe('failover', () => {
  const standby = (answerOther) =>
    serveForTest((request, response) => {
      if (request.url.includes('/info')) response.end('{"clusterInfo":{"id":1,"state":"STARTED","haState":"STANDBY"}}');
      else answerOther(request, response);
    });
  const path = (request) => request.url.split('?')[0];

  test.for([
    [
      '2.6: 200 with Refresh',
      (url) => (request, response) =>
        response.writeHead(200, { refresh: `3; url=${url}${path(request)}` }).end(STANDBY_TEXT),
    ],
    [
      '2.7: 307 without the query',
      (url) => (request, response) => response.writeHead(307, { location: url + path(request) }).end(STANDBY_TEXT),
    ],
    [
      '2.8 and later: 307',
      (url) => (request, response) => response.writeHead(307, { location: url + request.url }).end(STANDBY_TEXT),
    ],
  ])('follows a standby of Hadoop %s', async ([, answering]) => {
    const simulation = await twoApps();
    simulation.task.cluster.rm = [await standby(answering(simulation.url))];
    expect(await simulation.pollAt(NOW)).toMatchObject({ liveApps: 1, endedApps: 1 });
  });

  test.for([
    [
      '307 without Location',
      (request, response) =>
        response.writeHead(307, { refresh: `4; url=${path(request)}?next.fresh.interval=1` }).end(),
    ],
    ['200 with text', (_, response) => response.end('This is standby RM. Can not find any active RM. Please check.')],
  ])('says so when no RM is active: %s', async ([, answer]) => {
    const simulation = await twoApps();
    simulation.task.cluster.rm = [await standby(answer)];
    await expectRefusal(simulation, /standby and knows of no active one/);
  });

  test('passes over a dead address, a silent one and a standby', async () => {
    const simulation = await twoApps();
    const dead = await serve(() => {});
    await dead.close();
    simulation.task.cluster.rm = [
      dead.url,
      await serveForTest(() => {}),
      await standby((_, response) => response.end(STANDBY_TEXT)),
      simulation.url,
    ];
    expect(await simulation.pollAt(NOW)).toMatchObject({ endedApps: 1 });
  });

  test('does not take the short list of an RM that is still recovering', async () => {
    const simulation = await twoApps();
    simulation.intercept = (request, response) =>
      response.end(bodyFor(simulation, request).replace('ACTIVE', 'INITIALIZING'));
    await expectRefusal(simulation, /INITIALIZING/);
  });

  test('starts again when the epoch changes in mid-poll', async () => {
    const simulation = await twoApps({ restarts: [{ time: NOW + 1000, recovers: false }] });
    simulation.intercept = onApps((request, _, answer) => {
      if (request.url.includes('finishedTimeBegin')) simulation.cluster.now = NOW + 2000;
      answer();
    });
    expect(await simulation.pollAt(NOW)).toMatchObject({ liveApps: 0, endedApps: 0, time: NOW + 2000 });
  });
});

describe('a bad answer stores nothing and gives one line', () => {
  const cutOff = (response, body, headers) => {
    response.writeHead(200, headers).write(body.slice(0, -9), () => response.destroy());
  };
  test.for([
    ['an HTML page', (_, response) => response.end('<html>Sign in</html>'), /an HTML or XML page.*web address/],
    ['other JSON', (_, response) => response.end('{"error":"quota"}'), /other JSON/],
    ['an empty body', (_, response) => response.end(), /cut off or damaged/],
    ['a dropped connection', (body, response) => cutOff(response, body), /cut off or damaged/],
    ['a body that ends early', (body, response) => response.end(body.slice(0, -3)), /cut off or damaged/],
    [
      'gzip that ends early',
      (body, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(body).subarray(0, -9)),
      /cut off or damaged/,
    ],
    ['something other than HTTP', (_, response) => response.socket.end('SSH-2.0\r\n'), /cut off or damaged/],
    ['HTTP 503', (_, response) => response.writeHead(503).end(), /HTTP 503/],
    [
      'a Kerberos challenge',
      (_, response) => response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end(),
      /Kerberos/,
    ],
    [
      'a login page',
      (_, response) => response.writeHead(302, { location: '/sso?token=x' }).end(),
      /redirects to a page/,
    ],
    [
      'Hadoop 2.4',
      (body, response) => response.end(body.replace(/"(memory|vcore)Seconds":\d+,/g, '')),
      /does not count resource-seconds.*2\.6/,
    ],
    ['silence', () => {}, /timed out/, { timeoutSeconds: 1 }],
  ])('%s', async ([, play, pattern, settings]) => {
    const simulation = await simulate(scenarioOf(START, [steadyApp(START, Number.POSITIVE_INFINITY)]), settings);
    simulation.intercept = onApps((request, response) => play(bodyFor(simulation, request), response));
    await expectRefusal(simulation, pattern);
  });

  test('a body that drips for ever', async () => {
    const simulation = await twoApps({}, { timeoutSeconds: 0.4 });
    simulation.intercept = onApps((_, response) => {
      response.write('{"apps":{"app":[');
      const dripping = setInterval(() => response.write(' '), 20);
      response.on('close', () => clearInterval(dripping));
    });
    await expectRefusal(simulation, /timed out/);
  });
});

test('a passing failure is retried, and its half list is dropped', async () => {
  const simulation = await twoApps();
  let failures = 2;
  simulation.intercept = (request, response, answer) => {
    if (request.url.includes('finishedTimeBegin') && failures-- > 0)
      response.end(bodyFor(simulation, request).slice(0, -2));
    else answer();
  };
  expect(await simulation.pollAt(NOW)).toMatchObject({ liveApps: 1, endedApps: 1 });
});
