import { expect, test } from 'vitest';
import { findSavings } from '../../lib/actions/savings.js';
import { top } from '../../lib/actions/top.js';
import { dayNumber } from '../../lib/analysis/savings/job-history.js';
import { jobFindings } from '../../lib/analysis/savings/jobs.js';
import { addDays } from '../../lib/base/calendar.js';
import { total } from '../../lib/base/collections.js';
import { steadyApp, timesBetween } from '../../lib/demo/causes.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { Random } from '../../lib/demo/random.js';
import { at, DAY, HOUR, MINUTE, scenarioOf, simulate } from '../support/simulation.js';
import { CONTAINER_HOUR, containers, storeOf } from '../support/steady-cluster.js';

const START = at('2026-03-02 00:00');
const END = START + 14 * DAY;
const run = (name, from, hours, count, rest) =>
  steadyApp({ user: 'etl', name, queue: 'root.default', ...rest }, from, from + hours * HOUR, count);
const clusterOf = (apps, created = START - HOUR) =>
  scenarioOf(created, apps, { capacity: [{ from: created, size: containers(100) }] });
const twoWeeks = (apps, chargeback = DEMO_CHARGEBACK) =>
  storeOf(clusterOf(apps), '2026-03-02', '2026-03-15', { chargeback });

test('a cluster that is too large gets a size, with the hours that would have passed it', async () => {
  const { task } = await twoWeeks([run('base', START, 14 * 24, 40), run('burst', START + DAY, 5, 50)]);
  const { findings, sizes } = await findSavings(task, {});
  expect(sizes).toMatchObject([{ peak: 90 * 8192, percentile95: 40 * 8192, meanCapacity: 100 * 8192, idleHours: [] }]);
  // It keeps 44 of 100 containers, and the burst's work is not saved.
  const saved = (331 * 56 + 5 * 10) * CONTAINER_HOUR;
  expect(findings).toMatchObject([{ kind: 'cluster size', isHint: false, monthly: Math.round((saved * 30) / 14) }]);
  expect(findings[0].evidence).toMatch(/had 800 GB\. .* Capped at 352 GB .* passed that cap in 5 of 336 hours/);
});

test('a cluster that works office hours gets a schedule, with or without prices', async () => {
  const mornings = timesBetween(START + 8 * HOUR, END, DAY).filter((time) => new Date(time).getUTCDay() % 6);
  const apps = mornings.map((time) => run('office', time, 10, 95));
  const idleHours = (168 - 50) * 2;
  const [finding] = (await findSavings((await twoWeeks(apps)).task, {})).findings;
  expect(finding.monthly).toBe(Math.round((idleHours * 90 * CONTAINER_HOUR * 30) / 14));
  expect(finding.advice).toBe('Scale it down to 80 GB on Mon-Fri 00:00-08:00 and 18:00-24:00; Sat-Sun all day.');
  const { findings } = await findSavings((await twoWeeks(apps, { prices: [] })).task, {});
  expect(findings).toMatchObject([{ currency: '', monthly: Math.round((idleHours * 90 * 8192 * 3600 * 30) / 14) }]);
});

test('no money is counted twice where a job both fails and grows on a cluster that is too large', async () => {
  const apps = timesBetween(START + 22 * HOUR, END - DAY, DAY).flatMap((time) => {
    const isLater = time > START + 6 * DAY;
    // The failing run passes midnight, so its first day does not know that it failed.
    return [
      run('load', time - 9 * HOUR, isLater ? 6 : 2, 10),
      run('load', time, isLater ? 4 : 2, 10, { outcome: isLater ? 'FAILED' : 'SUCCEEDED' }),
    ];
  });
  const { task } = await twoWeeks(apps, { ...DEMO_CHARGEBACK, idle: 'shared' });
  const period = { from: '2026-03-02', to: '2026-03-14' };
  const { findings } = await findSavings(task, period);
  expect(findings.map(({ kind }) => kind).sort()).toEqual(['cluster size', 'dearer job', 'failing job']);
  expect(findings.find(({ kind }) => kind === 'failing job').evidence).toContain(
    `took ${((6 * 4 * 10 * CONTAINER_HOUR) / 100).toFixed(2)} USD`,
  );
  const ofJob = findings.filter(({ user }) => user).map(({ monthly }) => monthly);
  expect(total(ofJob)).toBeLessThan(30 * 10 * 10 * CONTAINER_HOUR);
  const [{ total: all }] = (await top(task, { ...period, by: ['team'] })).sections;
  expect(total(findings.map(({ monthly }) => monthly))).toBeLessThan((Number(all.cost) * 30) / 13);
});

test('a job that has grown past midnight is found, and a cluster that has been made smaller is not', async () => {
  const nightly = timesBetween(START + 22 * HOUR, END, DAY).map((time) =>
    run('load', time, time > START + 7 * DAY ? 4 : 2, 5),
  );
  const scenario = clusterOf([run('base', START, 14 * 24, 40), ...nightly]);
  scenario.capacity.push({ from: START + 6 * DAY, size: containers(48) });
  const { task } = await storeOf(scenario, '2026-03-02', '2026-03-15', { chargeback: DEMO_CHARGEBACK });
  const { findings, sizes } = await findSavings(task, {});
  expect(findings).toMatchObject([{ kind: 'dearer job', subject: 'load' }]);
  expect(sizes).toMatchObject([{ recentCapacity: 48 * 8192, idleHours: [] }]);
});

test('forgotten sessions are found under an account that runs other things beside them', async () => {
  const livy = (name, from, hours, count) => run(name, from, hours, count, { user: 'livy' });
  const apps = [
    ...[livy('livy-session-1', START - HOUR, Infinity, 10), livy('livy-session-2', START + 10 * HOUR, Infinity, 5)],
    ...timesBetween(START, START + 4 * DAY, 2 * HOUR).map((time, index) =>
      livy(`livy-session-${index + 3}`, time, 1, 4),
    ),
  ];
  const chargeback = { prices: [{ from: '2020-01-01', perDay: 288 }], idle: 'shared' };
  const { task } = await storeOf(clusterOf(apps), '2026-03-02', '2026-03-04', { chargeback, hoursApart: 1 });
  expect((await findSavings(task, {})).findings).toMatchObject([
    { kind: 'idle session', user: 'livy', isHint: true, monthly: 30 * 24 * 15 * CONTAINER_HOUR },
  ]);
});

test.for([2, 21, 23.75])('short-lived clusters from hour %d show their start-up and their idle tail', async (hour) => {
  let [store, task] = [];
  for (const day of [0, 1, 2]) {
    const created = START + day * DAY + hour * HOUR;
    const settings = {
      store,
      cluster: `etl-${day}`,
      newCluster: true,
      chargeback: { prices: [{ from: '2020-01-01', perDay: 2400 }] },
    };
    const simulation = await simulate(clusterOf([run('step', created + 30 * MINUTE, 2, 90)], created), settings);
    await simulation.pollEvery(HOUR, created + MINUTE, created + 3 * HOUR + MINUTE);
    await simulation.pollAndWriteAt(created + 4 * HOUR, { final: true });
    ({ store, task } = simulation);
  }
  const { findings } = await findSavings({ ...task, now: () => START + 4 * DAY + HOUR }, {});
  // Lives that pass midnight reach into a fourth day.
  const lives = hour > 20 ? (30 * 3) / 4 : 30;
  expect(findings).toMatchObject([
    {
      kind: 'idle tail',
      isHint: true,
      subject: 'etl-*',
      monthly: lives * 15_000,
      evidence: expect.stringContaining('1 h 30 min'),
    },
    { kind: 'start-up', isHint: true, monthly: lives * 5000 },
  ]);
});

const OWNER = { job: 'load', team: 't', user: 'u', group: 'g', currency: 'USD' };
function findingsFor(dayAt, days = 28) {
  const history = Array.from({ length: days }, (_, index) => {
    const { runs = 4, each = 1000, failedRuns = 0 } = dayAt(index) ?? { runs: 0 };
    return {
      day: dayNumber('2026-03-01') + index,
      own: runs * each,
      fixed: runs * each,
      failed: failedRuns * each,
      runs,
      failedRuns,
      apps: runs,
    };
  });
  const context = { monthly: (amount) => amount, lastDate: addDays('2026-03-01', days - 1) };
  return jobFindings(
    OWNER,
    history.filter(({ runs }) => runs > 0),
    context,
  );
}
const kindsFor = (dayAt) => findingsFor(dayAt).map(({ kind }) => kind);

test.for([
  ['began to fail three days ago', (day) => ({ failedRuns: day >= 25 ? 4 : 0 }), ['failing job']],
  ['was mended', (day) => ({ failedRuns: day < 24 ? 4 : 0 }), []],
  ['was mended two days ago', (day) => ({ failedRuns: day < 26 ? 4 : 0 }), []],
  ['was switched off', (day) => (day < 15 ? { failedRuns: 4 } : undefined), []],
  ['had one bad day', (day) => ({ failedRuns: day === 27 ? 4 : 0 }), []],
  ['grew', (day) => ({ each: day >= 20 ? 2200 : 1000 }), ['dearer job']],
  ['grew and shrank again', (day) => ({ each: day >= 10 && day < 25 ? 2200 : 1000 }), []],
  ['had one large day', (day) => ({ each: day === 27 ? 50_000 : 1000 }), []],
  ['does the same work in fewer runs', (day) => (day >= 14 ? { runs: 1, each: 4000 } : {}), []],
])('a job that %s', ([, dayAt, kinds]) => expect(kindsFor(dayAt)).toEqual(kinds));

test('a change is a hint until it has held for a week, as the end of a month does not', () => {
  const isHint = (from) => findingsFor((day) => ({ each: day >= from ? 5000 : 1000 }))[0].isHint;
  expect([isHint(24), isHint(21)]).toEqual([true, false]);
});

test('chance alone names few of 2,000 daily jobs that fail one run in ten', () => {
  const random = new Random(3);
  const named = Array.from({ length: 2000 }, () =>
    findingsFor(() => ({ runs: 1, failedRuns: Number(random.next() < 0.1) })),
  ).flat();
  expect(named.length).toBeLessThan(50);
});

test('chance alone names hardly any of 2,000 erratic jobs as dearer', () => {
  const random = new Random(3);
  const named = Array.from({ length: 2000 }, () =>
    kindsFor(() => ({ runs: 1, each: 1 + random.exponential(1000) })),
  ).flat();
  expect(named.length).toBeLessThanOrEqual(2);
});
