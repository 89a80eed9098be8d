import { expect, test } from 'vitest';
import { findSavings } from '../../lib/actions/savings.js';
import { total } from '../../lib/base/collections.js';
import { steadyApp, timesBetween } from '../../lib/demo/causes.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { at, DAY, HOUR, scenarioOf } from '../support/simulation.js';
import { CONTAINER_HOUR, containers, storeOf } from '../support/steady-cluster.js';

const START = at('2026-03-02 00:00');
const run = (name, from, hours, count, rest) =>
  steadyApp({ user: 'etl', name, queue: 'root.default', ...rest }, from, from + hours * HOUR, count);
/** The first reading comes 31 minutes after the first poll, so 29 minutes of the three days are not measured. */
const UNMEASURED_HOURS = (29 * 10) / 60;
const MONTH_HOURS = 720 - UNMEASURED_HOURS;
const base = run('base', START - HOUR, 100, 40);

async function findingsOf(apps, busyShare, { chargeback = DEMO_CHARGEBACK, hoursApart = 1, request = {} } = {}) {
  const created = START - 2 * HOUR;
  const scenario = scenarioOf(created, apps, { capacity: [{ from: created, size: containers(100) }], busyShare });
  const { task } = await storeOf(scenario, '2026-03-02', '2026-03-04', { chargeback, hoursApart, pollMinutes: 60 });
  return (await findSavings(task, request)).findings;
}

test('containers that use a quarter of their size could do with half of it, with or without prices', async () => {
  const findings = await findingsOf([base], 0.25);
  expect(findings).toMatchObject([
    { kind: 'unused allocation', isHint: true, monthly: Math.round(20 * MONTH_HOURS * CONTAINER_HOUR) },
  ]);
  expect(findings[0].evidence).toMatch(/25% of the memory and 25% of the vcores .* measured 99% /);
  expect(await findingsOf([base], 0.25, { chargeback: { prices: [] } })).toMatchObject([
    { currency: '', monthly: Math.round(20 * MONTH_HOURS * 8192 * 3600) },
  ]);
});

test('a cluster that has just got its first price is named once', async () => {
  const prices = [{ ...DEMO_CHARGEBACK.prices[0], from: '2026-03-04' }];
  expect(await findingsOf([base], 0.25, { chargeback: { ...DEMO_CHARGEBACK, prices } })).toMatchObject([
    { kind: 'unused allocation', currency: 'USD', monthly: 20 * 720 * CONTAINER_HOUR },
  ]);
});

test('nothing is assumed of the hours that were not measured', async () => {
  const [finding] = await findingsOf([base], 0.25, { hoursApart: 4 });
  expect(finding.monthly).toBeCloseTo(20 * (720 / 4 - UNMEASURED_HOURS) * CONTAINER_HOUR);
  expect(finding.evidence).toContain('measured 24% ');
});

test.for([0.5, 0])('a busy share of %d gives no finding', async (busyShare) => {
  expect(await findingsOf([base], busyShare)).toEqual([]);
});

test("a failing job's money is not counted again, and no team is told of the whole cluster", async () => {
  const failing = timesBetween(START, START + 3 * DAY, DAY).map((time) =>
    run('load', time + HOUR, 4, 20, { outcome: 'FAILED' }),
  );
  const findings = await findingsOf([base, ...failing], 0.25);
  expect(findings.map(({ kind }) => kind)).toEqual(['unused allocation', 'failing job']);
  expect(total(findings.map(({ monthly }) => monthly))).toBeCloseTo((20 * MONTH_HOURS + 10 * 4 * 30) * CONTAINER_HOUR);
  const own = await findingsOf([base, ...failing], 0.25, { request: { filters: { user: ['etl'] } } });
  expect(own.map(({ kind }) => kind)).toEqual(['failing job']);
});
