import { describe, expect, it } from 'vitest';
import { addDays, datesBetween } from '../../lib/base/calendar.js';
import { budgetStatusesOf, budgetTable, describeBudgetStatus, hasReached } from '../../lib/chargeback/budget/status.js';
import { Random } from '../../lib/demo/random.js';

const weekdayOf = (date) => new Date(date).getUTCDay();
/** November 2026 has 21 working days and 9 others, so this comes to 2,190. */
const office = (date) => (weekdayOf(date) % 6 === 0 ? 10 : 100);

function daysOf(from, to, costOf = office, rest = {}) {
  return datesBetween(from, to).map((date) => ({
    ...{ date, group: 'prod', state: 'whole', life: 'live', lifeId: 'only', currency: 'USD' },
    costs: new Map([['data', BigInt(Math.round(costOf(date)))]]),
    ...rest,
  }));
}

function statusOf(days, today, budget = 2400n) {
  return budgetStatusesOf({ month: '2026-11', today, currency: 'USD', amounts: new Map([['data', budget]]), days })[0];
}

describe('a forecast', () => {
  it.each(['2026-11-01', '2026-11-02', '2026-11-09', '2026-11-30'])('of like weeks is exact on %s', (today) => {
    const { forecast } = statusOf(daysOf('2026-10-03', addDays(today, -1)), today);
    expect(forecast).toEqual({ cost: 2190n, firmCost: 2190n, isRough: false });
  });

  it('takes days that are missing, partial or awaited as usual ones, and learns nothing from them', () => {
    const days = [
      ...daysOf('2026-10-15', '2026-11-08'),
      ...daysOf('2026-11-09', '2026-11-10', () => 0, { state: 'lacking', currency: undefined }),
      ...daysOf('2026-11-11', '2026-11-12', () => 30, { state: 'lacking' }),
    ];
    expect(statusOf(days, '2026-11-13')).toMatchObject({ spent: 590n, lackingDays: 4, forecast: { cost: 2190n } });
  });

  it('does not multiply one dear day', () => {
    const days = daysOf('2026-10-03', '2026-11-02', (date) => (date === '2026-11-02' ? 300 : office(date)));
    expect(statusOf(days, '2026-11-03').forecast.cost).toBe(2390n);
  });

  it('is unknown at first, then rough and no cause for an alert, and then firm', () => {
    const on = (today) => statusOf(daysOf('2026-11-01', addDays(today, -1)), today, 1500n);
    expect(budgetTable([on('2026-11-03')])[1]).toEqual(['data', '15.00', '1.10', '7%', 'unknown', '', 'Not known']);
    expect([describeBudgetStatus(on('2026-11-06')), hasReached(on('2026-11-06'), 'forecast_over')]).toEqual([
      'May go over',
      false,
    ]);
    expect([describeBudgetStatus(on('2026-11-09')), on('2026-11-09').forecast.cost]).toEqual([
      'Forecast to go over',
      2190n,
    ]);
  });

  it('is not diluted by the days before a team began', () => {
    const days = daysOf('2026-10-20', '2026-11-19', (date) => (date < '2026-11-11' ? 0 : 100));
    expect(statusOf(days, '2026-11-20').forecast.cost).toBe(2000n);
  });

  it('does not take a cluster that has had no whole day as free', () => {
    const days = [
      ...daysOf('2026-11-01', '2026-11-10', () => 1),
      ...daysOf('2026-11-01', '2026-11-10', () => 100, { group: 'large', state: 'lacking' }),
    ];
    expect(statusOf(days, '2026-11-11').forecast).toEqual({ cost: 3030n, firmCost: 1030n, isRough: true });
  });

  it('adds nothing for a cluster that has ended', () => {
    const days = [
      ...daysOf('2026-10-15', '2026-11-14'),
      ...daysOf('2026-10-15', '2026-11-13', () => 500, { group: 'old', life: 'ended' }),
    ];
    expect(statusOf(days, '2026-11-15').forecast.cost).toBe(2190n + 13n * 500n);
  });

  it('is unknown where a team has just left its old cluster for a new one', () => {
    const days = [
      ...daysOf('2026-10-15', '2026-11-12', office, { group: 'old', life: 'ended' }),
      ...daysOf('2026-11-13', '2026-11-13'),
    ];
    expect(statusOf(days, '2026-11-14').forecast).toBeUndefined();
  });

  it('goes on with short-lived clusters, whatever their names, until they have stopped for a week', () => {
    const nightly = (to) =>
      daysOf('2026-10-15', to)
        .filter(({ date }) => weekdayOf(date) % 6 > 0)
        .map((day) => ({ ...day, group: day.date, lifeId: day.date, life: 'short' }));
    expect(statusOf(nightly('2026-11-13'), '2026-11-16').forecast.cost).toBe(2100n);
    expect(statusOf(nightly('2026-11-06'), '2026-11-16').forecast.cost).toBe(500n);
  });

  it('does not repeat a cluster that ran once', () => {
    const once = daysOf('2026-11-10', '2026-11-11', () => 900, { group: 'trial', life: 'short' });
    const { forecast } = statusOf([...daysOf('2026-10-15', '2026-11-11'), ...once], '2026-11-12');
    expect(forecast.cost).toBe(2190n + 1800n);
  });

  it('never shows an unknown month as nothing', () => {
    const unpriced = daysOf('2026-11-01', '2026-11-20', () => 0, { state: 'unpriced', currency: undefined });
    expect(statusOf(unpriced, '2026-11-21')).toMatchObject({ spent: undefined, forecast: undefined });
    const holed = [
      ...daysOf('2026-11-01', '2026-11-29'),
      ...daysOf('2026-11-30', '2026-11-30', () => 0, { state: 'lacking' }),
    ];
    expect(describeBudgetStatus(statusOf(holed, '2026-12-05'))).toBe('Within, as far as known');
    const idle = [...daysOf('2026-10-20', '2026-10-25', () => 0), ...unpriced];
    expect(statusOf(idle, '2026-11-21').forecast).toBeUndefined();
  });

  it('keeps cost in another currency apart', () => {
    const days = [
      ...daysOf('2026-10-15', '2026-11-14'),
      ...daysOf('2026-11-01', '2026-11-14', () => 1000, { group: 'eu', currency: 'EUR' }),
    ];
    expect(statusOf(days, '2026-11-15')).toMatchObject({
      spent: 1040n,
      forecast: { cost: 2190n },
      otherCosts: [{ currency: 'EUR', cost: 14_000n }],
    });
  });
});

/** A team with its own week and a weekly job. Days scatter by 30%, one in 30 costs four times as much, and one in 20 is lost. */
function simulatedMonth(seed, growth) {
  const random = new Random(seed);
  const [weekend, weekly, weeklyCost] = [random.next(), random.between(0, 6), 2 * random.next()];
  return daysOf('2026-10-01', '2026-11-30', (date) => {
    const usual = (weekdayOf(date) % 6 === 0 ? weekend : 1) + (weekdayOf(date) === weekly ? weeklyCost : 0);
    const trend = (1 + growth) ** ((Date.parse(date) - Date.parse('2026-10-01')) / (30 * 86_400_000));
    return 10_000 * usual * trend * (0.7 + 0.6 * random.next()) * (random.next() < 1 / 30 ? 4 : 1);
  }).map((day) => ({ ...day, isLost: random.next() < 0.05 }));
}

/** docs/budgets.md gives these figures. */
it.each([
  [0, { 1: [10, 25], 8: [8, 21], 15: [5, 16], 22: [3, 11] }],
  [0.2, { 1: [20, 33], 8: [15, 27], 15: [9, 20], 22: [4, 14] }],
])('has a known error over 200 seeded months that grow by %s', (growth, expected) => {
  const errors = { 1: [], 8: [], 15: [], 22: [] };
  for (let seed = 1; seed <= 200; seed++) {
    const days = simulatedMonth(seed, growth);
    const truth = Number(statusOf(days, '2026-12-01').spent);
    for (const day of Object.keys(errors)) {
      const today = `2026-11-${day.padStart(2, '0')}`;
      // The bill lags by a day.
      const known = days
        .filter(({ date }) => date < today)
        .map((each) =>
          each.isLost || each.date === addDays(today, -1) ? { ...each, state: 'lacking', costs: new Map() } : each,
        );
      errors[day].push(Math.abs(Number(statusOf(known, today).forecast.cost) / truth - 1));
    }
  }
  const percentiles = (values) => [99, 179].map((rank) => Math.round(100 * values.toSorted((a, b) => a - b)[rank]));
  expect(Object.fromEntries(Object.entries(errors).map(([day, values]) => [day, percentiles(values)]))).toEqual(
    expected,
  );
});
