import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { explainBill } from '../../lib/actions/explain-bill.js';
import { top } from '../../lib/actions/top.js';
import { wholeCents } from '../../lib/analysis/cents.js';
import { findMoves } from '../../lib/analysis/change/moves.js';
import { periodBefore } from '../../lib/analysis/periods.js';
import { total } from '../../lib/base/collections.js';
import { sum } from '../../lib/base/money.js';
import { steadyApp, timesBetween } from '../../lib/demo/causes.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { at, DAY, HOUR, MINUTE, scenarioOf } from '../support/simulation.js';
import { CONTAINER_HOUR, containers, plantedStore, storeOf } from '../support/steady-cluster.js';

const FINANCE = { team: ['finance'] };
const run = (name, time, count = 10) =>
  steadyApp({ user: 'fin_a', name, queue: 'root.finance' }, time, time + HOUR, count);
const adding = (apps) => (scenario) => ({ ...scenario, apps: [...scenario.apps, ...apps] });
const billOf = async (task, period) => (await explainBill(task, { ...period, filters: FINANCE })).changes[0];
const expectOnlyDays = (bill, slack = 0) => {
  expect(sum(Object.values(bill.parts))).toBe(bill.now - bill.before);
  for (const part of ['usage', 'rates', 'idle', 'moves'])
    expect(Math.abs(Number(bill.parts[part])), part).toBeLessThanOrEqual(slack);
  expect(bill.jobs).toEqual([]);
};

test('a month in progress, a weekend and a missing day are put down to the days', async () => {
  const workingDays = timesBetween(at('2026-02-01 20:00'), at('2026-03-04 00:00'), DAY).filter(
    (time) => new Date(time).getUTCDay() % 6,
  );
  const apps = [...workingDays.map((time) => run('office', time, 30)), run('month end', at('2026-02-27 22:00'), 30)];
  const days = { first: '2026-02-01', changed: '2026-03-01', last: '2026-03-03' };
  const { task, folder } = await plantedStore({ ...days, alter: adding(apps) });
  const forget = (date) => rmSync(join(folder, `summary/day=${date}`), { recursive: true });
  // In the end March has only its first day, a Sunday.
  for (const date of ['2026-02-10', '2026-03-03', '2026-03-02']) {
    forget(date);
    const bill = await billOf(task, { month: '2026-03' });
    expectOnlyDays(bill, 3);
    expect(bill.parts.days).toBeLessThan(-30_000n);
    const [{ lines, days: counts }] = (
      await top(task, { month: '2026-03', by: ['job'], compare: true, filters: FINANCE })
    ).sections;
    expect(counts).toMatchObject({ before: 27, isScaled: true });
    for (const { cost, comparable } of lines)
      expect(Math.abs(Number(cost - (comparable?.cost ?? cost)))).toBeLessThanOrEqual(3);
  }
});

test('under a price for the month, a shorter month moves neither the rates nor jobs that follow the month', async () => {
  const monthly = [
    ...['01-15', '02-15'].map((date) => run('closing', at(`2026-${date} 21:00`), 30)),
    ...['01-29', '01-30', '01-31', '02-26', '02-27', '02-28'].map((date) => run('books', at(`2026-${date} 21:00`), 30)),
    ...['01-01', '01-15', '02-01', '02-15'].map((date) => run('wages', at(`2026-${date} 22:00`), 30)),
  ];
  const chargeback = { prices: [{ from: '2020-01-01', perMonth: 50_000 }], idle: 'shared' };
  const days = { first: '2026-01-01', changed: '2026-02-01', last: '2026-02-28' };
  const { task } = await plantedStore({ ...days, chargeback, alter: adding(monthly) });
  const bill = await billOf(task, { month: '2026-02' });
  expectOnlyDays(bill, 60);
  const [{ total: all, days: counts }] = (await top(task, { month: '2026-02', by: ['team'], compare: true })).sections;
  expect([all.cost, all.previous.cost, all.comparable.cost, counts.isScaled]).toEqual([
    5_000_000n,
    5_000_000n,
    5_000_000n,
    false,
  ]);
});

const WEEK = { from: '2026-03-09', to: '2026-03-15' };
function dailyCluster(from, days) {
  const apps = timesBetween(from + HOUR, from + days * DAY, DAY).map((time) => run('ledger', time));
  const created = from - 2 * MINUTE;
  return scenarioOf(created, apps, {
    queues: { 'root.finance': 1 },
    capacity: [{ from: created, size: containers(100) }],
  });
}

test('a job that goes to a dearer cluster has other rates, and no dearer runs', async () => {
  const prices = [
    { from: '2020-01-01', perDay: 288 },
    { from: '2020-01-01', clusters: ['new'], perDay: 576 },
  ];
  const chargeback = { ...DEMO_CHARGEBACK, prices };
  const old = await storeOf(dailyCluster(at('2026-03-02 00:00'), 7), '2026-03-02', '2026-03-07', { chargeback });
  await old.pollAndWriteAt(at('2026-03-08 23:59:59'), { final: true });
  const settings = { chargeback, store: old.store, cluster: 'new' };
  const { task } = await storeOf(dailyCluster(at('2026-03-09 00:00'), 7), WEEK.from, WEEK.to, settings);
  const bill = await billOf(task, WEEK);
  expect(bill.parts).toEqual({ days: 0n, usage: 0n, rates: BigInt(7 * 10 * CONTAINER_HOUR), idle: 0n, moves: 0n });
});

test('a day that cost nothing does not make the runs cheaper', async () => {
  const prices = Object.entries({ '01-01': 288, '03-10': 0, '03-11': 288 }).map(([day, perDay]) => ({
    from: `2026-${day}`,
    perDay,
  }));
  const chargeback = { ...DEMO_CHARGEBACK, prices };
  const { task } = await storeOf(dailyCluster(at('2026-03-02 00:00'), 14), '2026-03-02', WEEK.to, { chargeback });
  expectOnlyDays(await billOf(task, WEEK));
});

test('names jobs that are new, gone or run more often, and sets apart a share of idle capacity', async () => {
  const [first, second] = ['2026-03-02', '2026-03-09'].map((date) =>
    timesBetween(at(`${date} 20:00`), at(`${date} 00:00`) + 7 * DAY, DAY),
  );
  const apps = [
    ...first.flatMap((time) => [run('old', time, 20), run('sync', time)]),
    ...second.flatMap((time) => [run('young', time, 30), run('sync', time), run('sync', time + HOUR)]),
  ];
  const days = { first: '2026-03-02', changed: '2026-03-09', last: '2026-03-15' };
  const { task } = await plantedStore({ ...days, chargeback: { idle: 'shared' }, alter: adding(apps) });
  const bill = await billOf(task, { from: days.changed, to: days.last });
  expect(
    bill.jobs.map(({ job, cause, amount }) => [job, cause, Math.round(Number(amount) / 7 / CONTAINER_HOUR)]),
  ).toEqual([
    ['young', 'new', 30],
    ['old', 'gone', -20],
    ['sync', 'more runs', 10],
  ]);
  expect(bill.parts.idle).toBeGreaterThan(100n);
  expect(bill.parts.rates).toBe(0n);
});

test.for([
  [
    ['2026-03-01', '2026-03-31'],
    ['2026-02-01', '2026-02-28'],
  ],
  [
    ['2026-03-09', '2026-03-10'],
    ['2026-03-02', '2026-03-03'],
  ],
  [
    ['2026-03-11', '2026-03-20'],
    ['2026-02-25', '2026-03-06'],
  ],
])('%j is held against %j', ([[from, to], before]) => {
  expect(Object.values(periodBefore({ from, to }))).toEqual(before);
});

test('a job can change team alone, and one that two teams share has not moved', () => {
  const stay = (team, user, job, first, last) => ({
    team,
    user,
    job,
    first: `2026-03-${first}`,
    last: `2026-03-${last}`,
  });
  const stays = [
    ...[stay('a', 'airflow', 'shared', 10, 28), stay('b', 'airflow', 'shared', 12, 28)],
    ...[stay('a', 'airflow', 'scores', 10, 19), stay('b', 'airflow', 'scores', 20, 28)],
    ...[stay('a', 'ann', 'handed over', 10, 19), stay('b', 'bo', 'handed over', 20, 28)],
    ...[stay('a', 'cy', 'daily', 10, 27), stay('b', 'cy', 'errand', 28, 28)],
    ...[stay('a', 'di', 'etl', 10, 28), stay('b', 'di', 'etl', 28, 28)],
    ...[stay('a', 'ann', 'backfill', 10, 11), stay('b', 'bo', 'backfill', 27, 28)],
    ...[stay('a', 'ann', 'test', 18, 18), stay('b', 'bo', 'test', 21, 21)],
  ];
  expect([...findMoves(stays).values()].map(({ name, leftFor, cameFrom }) => [name, leftFor, cameFrom])).toEqual([
    ['scores', 'b', undefined],
    ['scores', undefined, 'a'],
    ['handed over', 'b', undefined],
    ['handed over', undefined, 'a'],
  ]);
});

test('amounts of either sign round to cents that sum exactly, each within a cent', () => {
  const amounts = fc.array(fc.double({ min: -1e10, max: 1e10, noNaN: true }), { minLength: 1, maxLength: 30 });
  const property = fc.property(amounts, fc.integer(), (some, whole) => {
    const parts = [whole - total(some), ...some];
    const cents = wholeCents(parts, BigInt(whole));
    expect(sum(cents)).toBe(BigInt(whole));
    for (const [index, part] of parts.entries()) expect(Math.abs(Number(cents[index]) - part)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 1 });
});
