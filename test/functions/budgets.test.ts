import { text } from 'node:stream/consumers';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { expect, it } from 'vitest';
import { checkBudgets } from '../../functions/budgets.js';
import { sendAlerts } from '../../lib/actions/budget-alerts.js';
import { refreshMonth } from '../../lib/actions/refresh-month.js';
import { readBudgetStatuses } from '../../lib/chargeback/budget/read-statuses.js';
import { MemoryStore } from '../simulation/memory-store.js';
import { recordsOf, storeBilledDays } from '../support/billed-days.js';
import { setBudgets, storeLiveDays } from '../support/budgets.js';
import { at, HOUR, serveForTest } from '../support/simulation.js';
import { invocationOf } from './support.js';

/** Finance costs 30 a day, and so 900 in November. */
async function november(budgets) {
  const store = new MemoryStore();
  const clock = { now: 0 };
  const world = { store, clock, taken: [], refuses: (_detail) => false };
  const endpoint = await serveForTest(async (request, response) => {
    const Entries = JSON.parse(await text(request)).Entries.map(({ Detail }) =>
      world.refuses(JSON.parse(Detail))
        ? { ErrorCode: 'AccessDeniedException' }
        : { EventId: String(world.taken.push(JSON.parse(Detail))) },
    );
    response.end(JSON.stringify({ Entries }));
  });
  const client = new EventBridgeClient({ endpoint, credentials: { accessKeyId: 'a', secretAccessKey: 'b' } });
  await setBudgets(store, budgets);
  return Object.assign(world, {
    async upTo(day, options = {}) {
      clock.now = await storeLiveDays(store, '2026-11-01', `2026-11-${day}`, options);
    },
    async check() {
      const { alerts } = await checkBudgets({ client, name: 'default' }, invocationOf({ store, cluster: clock }));
      return alerts.map(({ level }) => level);
    },
  });
}

it('tells of the forecast, of 80% and of 100%, each once and on its day', async () => {
  const world = await november({ finance: 600, risk: 5000 });
  const sent = {};
  for (const day of ['01', '07', '08', '15', '16', '19', '20', '21']) {
    await world.upTo(day);
    for (const level of [...(await world.check()), ...(await world.check())]) sent[`${day} ${level}`] = true;
  }
  expect(Object.keys(sent)).toEqual(['08 forecast_over', '16 reached_80', '20 reached_100']);
  expect(world.taken).toHaveLength(3);
  expect(world.taken[1]).toMatchObject({
    ...{ team: 'finance', month: '2026-11', budget: '600.00', spent: '480.00', forecast: '900.00' },
    files: 'store/teams/finance/2026-11/',
    message: expect.stringContaining('the team finance has reached 80% of its budget of 600.00 USD for 2026-11.'),
  });
});

it('sends nothing twice when runs overlap, or the cost falls and rises again', async () => {
  const world = await november({ finance: 600 });
  await world.upTo('21');
  await Promise.all([world.check(), world.check(), world.check()]);
  await world.upTo('21', { shares: { ann: 1 } });
  await world.check();
  await world.upTo('21');
  await world.check();
  expect(world.taken.map(({ level }) => level).sort()).toEqual(['reached_100', 'reached_80']);
});

it('tries again with an alert that was refused, and with that one alone', async () => {
  const world = await november({ finance: 600 });
  await world.upTo('21');
  world.refuses = ({ level }) => level === 'reached_100';
  await expect(world.check()).rejects.toThrow('AccessDeniedException');
  world.refuses = () => false;
  expect(await world.check()).toEqual(['reached_100']);
  expect(world.taken).toHaveLength(2);
});

it('sends an alert whose run died, once that run can no longer be alive', async () => {
  const world = await november({ finance: 700 });
  await world.upTo('03', { shares: { ann: 99 }, chargeback: { prices: [{ from: '2020-01-01', perDay: 200 }] } });
  const { store, clock } = world;
  const standings = await readBudgetStatuses(store, '2026-11', clock.now);
  await new Promise(
    (hung) => void sendAlerts({ store, now: () => clock.now }, '2026-11', standings, () => new Promise(() => hung(0))),
  );
  expect(await world.check()).toEqual([]);
  clock.now += HOUR;
  expect(await world.check()).toEqual(['reached_80']);
});

it('tells again after a budget is raised only if the team has been below the new level', async () => {
  const world = await november({ finance: 600 });
  await world.upTo('21');
  await world.check();
  for (const finance of [700, 500, 700]) {
    await setBudgets(world.store, { finance });
    await world.check();
  }
  await world.upTo('24');
  await world.check();
  const sent = world.taken.map(({ level, budget }) => `${level} ${budget}`);
  expect(sent.slice(2)).toEqual(['forecast_over 700.00', 'reached_100 500.00', 'reached_100 700.00']);
});

it("tells of a month in the week after its end, and never of a backfill's old months", async () => {
  const world = await november({ finance: 890 });
  await storeBilledDays(world.store, '2026-09-01', '2026-11-30');
  world.clock.now = at('2026-12-09 06:00');
  expect(await world.check()).toEqual([]);
  world.clock.now = at('2026-12-02 06:00');
  await world.check();
  expect(world.taken.map(({ month }) => month)).toEqual(['2026-11', '2026-11']);
});

it('puts a new budget in the stored files with no new day, and otherwise leaves them alone', async () => {
  const world = await november({ finance: 5000 });
  await world.upTo('10');
  const key = 'teams/finance/2026-11/draft.csv';
  const budgets = async () => recordsOf(await world.store.get(key)).flatMap(({ budget }) => budget || []);
  await world.check();
  const written = await world.store.get(key);
  const stamp = await world.store.get('combined/month=2026-11/refreshed.json');
  await world.check();
  expect(await world.store.get('combined/month=2026-11/refreshed.json')).toBe(stamp);
  await refreshMonth(world.store, '2026-11', () => world.clock.now);
  expect(await world.store.get(key)).toBe(written);
  await setBudgets(world.store, { finance: 6000 });
  await world.check();
  expect(await budgets()).toEqual(['6000.00']);
  await setBudgets(world.store, undefined);
  await world.check();
  expect(await budgets()).toEqual([]);
});
