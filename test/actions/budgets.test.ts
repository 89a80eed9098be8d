import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { followBills } from '../../lib/actions/bill.js';
import { draftStatement, issueStatement, outlineOf, readRevision } from '../../lib/actions/statement.js';
import { datesBetween } from '../../lib/base/calendar.js';
import { amountsIn, budgetListOf } from '../../lib/chargeback/budget/budgets.js';
import { readBudgetStatuses } from '../../lib/chargeback/budget/read-statuses.js';
import { budgetTable } from '../../lib/chargeback/budget/status.js';
import { readSettingsFile } from '../../lib/settings/file.js';
import { listedNote } from '../../lib/store/emr-notes.js';
import { MemoryStore } from '../simulation/memory-store.js';
import { storeBilledDays } from '../support/billed-days.js';
import { billedStore } from '../support/billed-fleet.js';
import { setBudgets, storeLiveDays } from '../support/budgets.js';
import { at, temporaryFolder } from '../support/simulation.js';

const november = { month: '2026-11' };

function read(text) {
  const path = join(temporaryFolder(), 'settings.yaml');
  writeFileSync(path, text);
  return readSettingsFile(path);
}

describe('the setting', () => {
  const amounts = (budgets, month = '2026-11') => {
    const { chargeback } = read(`chargeback:\n  prices: []\n  teams: [{ name: Data Eng }]\n  budgets: ${budgets}\n`);
    return [...amountsIn(budgetListOf(chargeback), month).values()];
  };

  it('takes an amount, or one for each month from which it holds', () => {
    expect(
      ['{ Data Eng: 5000 }', '{ Data Eng: "12.50" }', '{ Data Eng: 12.5000 }', ''].map((each) => amounts(each)),
    ).toEqual([[500_000n], [1250n], [1250n], []]);
    const rising = '{ Data Eng: { 2026-11: 20, 2026-02: 10 } }';
    expect(['2026-01', '2026-10', '2026-11', '2027-03'].map((month) => amounts(rising, month))).toEqual([
      [],
      [1000n],
      [2000n],
      [2000n],
    ]);
  });

  it.each([
    ['{ data-eng: 5000 }', 'it is spelt Data Eng there'],
    ['{ Data Eng: 5,000 }', 'no comma in the amount'],
    ['{ Data Eng: 5.000 }', 'is ambiguous'],
    ['{ Data Eng: { 2026-11: 5.000 } }', 'is ambiguous'],
    ['{ Data Eng: { 2026-11: 5,000 } }', 'one for each month'],
    ['{ Data Eng: $5000 }', 'currency sign'],
    ['{ Data Eng: 0 }', 'more than 0'],
    ['{ Data Eng: 0.001 }', 'more decimals than USD'],
    ['{ Data Eng: { 2026-11-15: 5 } }', 'one for each month'],
    ['[{ team: Data Eng, perMonth: 5 }]', 'such as { finance: 5000'],
  ])('refuses %s', (budgets, message) => {
    expect(() => amounts(budgets)).toThrow(message);
  });

  it('is as the manual shows it', () => {
    const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/budgets.md', 'utf8'));
    expect(amountsIn(budgetListOf(read(example).chargeback), '2026-11').size).toBe(2);
  });
});

it('changes no price list and makes no revision, and a revision keeps the budget that it had', async () => {
  const store = new MemoryStore();
  const task = { store, now: () => at('2026-12-02 09:00') };
  await storeBilledDays(store, '2026-11-01', '2026-11-30');
  await setBudgets(store, { finance: 800 });
  await issueStatement(task, november);
  expect(await setBudgets(store, { finance: 1000 })).toBe(false);
  const { statement, isNew } = await issueStatement(task, november);
  expect(isNew).toBe(false);
  expect(outlineOf(statement)).toMatchObject({ notes: [], budgets: [{ budget: '1000.00', spent: '900.00' }] });
  expect((await readRevision(store, november, 1)).budgets).toMatchObject([{ budget: 80_000n, spent: 90_000n }]);
});

describe('several settings files in one store', () => {
  const inForce = async (store) =>
    (await readBudgetStatuses(store, '2026-11', at('2026-12-02 09:00'))).map(({ team, budget }) => `${team} ${budget}`);

  it("leave each other's budgets alone, and take away their own", async () => {
    const store = new MemoryStore();
    await setBudgets(store, { finance: 8 });
    await setBudgets(store, { finance: 8 }, { cluster: 'prod' });
    await Promise.all([
      setBudgets(store, { risk: 5 }, { cluster: 'dev' }),
      setBudgets(store, undefined, { cluster: 'test' }),
    ]);
    expect(await inForce(store)).toEqual(['finance 800', 'risk 500']);
    await setBudgets(store, undefined, { cluster: 'prod' });
    expect(await inForce(store)).toEqual(['risk 500']);
    await setBudgets(store, {});
    expect(await inForce(store)).toEqual([]);
  });

  it('do not take turns where they differ about a team', async () => {
    const store = new MemoryStore();
    await setBudgets(store, { finance: 8 }, { cluster: 'prod' });
    await setBudgets(store, { finance: 9 }, { cluster: 'dev' });
    await setBudgets(store, { finance: 8 }, { cluster: 'prod' });
    expect(await inForce(store)).toEqual(['finance 900']);
  });

  it('keep their own currencies', async () => {
    const store = new MemoryStore();
    await storeBilledDays(store, '2026-11-01', '2026-11-01');
    await storeBilledDays(store, '2026-11-01', '2026-11-01', { cluster: 'jp', chargeback: { currency: 'JPY' } });
    await setBudgets(store, { finance: 80 }, { cluster: 'prod' });
    await setBudgets(store, { risk: 50 }, { cluster: 'jp', currency: 'JPY' });
    const table = budgetTable(await readBudgetStatuses(store, '2026-11', at('2026-12-02 09:00')));
    expect(table.map((row) => row.slice(0, 3).join(' '))).toEqual([
      'Team Budget Spent',
      'finance 80.00 USD 30.00',
      'risk 50 JPY 30',
    ]);
  });
});

it.each([
  ['a monthly price over a longer month', [{ from: '2020-01-01', perMonth: 42_000 }], 4_200_000n],
  [
    'a price that halves later in the month',
    [
      { from: '2020-01-01', perDay: 100 },
      { from: '2026-12-11', perDay: 50 },
    ],
    205_000n,
  ],
  [
    'hourly rates that have doubled',
    [
      { from: '2020-01-01', perHour: { vcores: 1 } },
      { from: '2026-12-01', perHour: { vcores: 2 } },
    ],
    620_000n,
  ],
])("forecasts a cluster's owner to the cent under %s", async (_, prices, cost) => {
  const store = new MemoryStore();
  const chargeback = { prices, teams: [{ name: 'finance', clusters: 'prod' }] };
  const now = await storeLiveDays(store, '2026-11-15', '2026-12-02', { chargeback });
  await setBudgets(store, { finance: 42_000 }, chargeback);
  expect(await readBudgetStatuses(store, '2026-12', now)).toMatchObject([{ forecast: { cost } }]);
});

it('is held against all clusters in the statement of one, and knows of a missing day', async () => {
  const store = new MemoryStore();
  await storeLiveDays(store, '2026-10-20', '2026-11-10', { cluster: 'dev' });
  const now = await storeLiveDays(store, '2026-10-20', '2026-11-10');
  await store.delete('summary/day=2026-11-05/prod.csv');
  await setBudgets(store, { finance: 2000 });
  const { budgets } = outlineOf(await draftStatement(store, { ...november, cluster: 'dev' }, now));
  expect(budgets).toMatchObject([{ spent: '570.00', forecast: '1800.00', lackingDays: 1, through: '2026-11-10' }]);
});

it('forecasts nightly clusters from their bill, which has yet to reach the last of them', async () => {
  const fleet = await billedStore(temporaryFolder(), {
    bill: 'invoice.csv',
    teams: [{ name: 'night', clusters: '*' }],
  });
  const dates = datesBetween('2026-11-01', '2026-11-12');
  for (const date of dates) await fleet.cluster(`run-${date}`, at(`${date} 01:00`), at(`${date} 04:00`));
  writeFileSync(
    fleet.bill,
    `cluster,day,amount\n${dates
      .slice(0, -1)
      .map((date) => `run-${date},${date},10\n`)
      .join('')}`,
  );
  const now = at('2026-11-13 00:30');
  await followBills({ store: fleet.store, now: () => now }, {});
  const standings = await readBudgetStatuses(fleet.store, '2026-11', now, { prices: [], budgets: { night: 250 } });
  expect(standings).toMatchObject([{ spent: 11_000n, lackingDays: 1, forecast: { cost: 30_000n, isRough: false } }]);

  // With discovery down since then, the nights that follow are unknown, and not free.
  await fleet.store.put(listedNote(fleet.store, 'us-east-1').key, JSON.stringify({ format: 1, at: now }));
  const later = await readBudgetStatuses(fleet.store, '2026-11', at('2026-11-21 00:30'), {
    prices: [],
    budgets: { night: 250 },
  });
  expect(later).toMatchObject([{ lackingDays: 9, forecast: { cost: 30_000n } }]);
});
