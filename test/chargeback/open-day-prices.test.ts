import { expect, test } from 'vitest';
import { reportDays } from '../../lib/actions/days.js';
import { centsIn } from '../support/billed-days.js';
import { at, DAY, HOUR, scenarioOf, simulate, steadyApp } from '../support/simulation.js';

const START = at('2026-03-02 00:00');
const perDay = (amount) => ({ prices: [{ from: '2026-01-01', perDay: amount }] });

test.for([
  ["the cluster's current list", perDay(1000), [1000, 1000]],
  ['that same list if the cluster has none, and no later day does', undefined, [8, 0]],
])('an open day that "report --from" has priced closes by %s', async ([, current, costs]) => {
  const scenario = scenarioOf(START, [steadyApp(START, Infinity, { user: 'ann' })]);
  const run = await simulate(scenario, { chargeback: current, newCluster: true });
  const costOf = async (date) => centsIn(await run.rows('cost', date), 'cost') / 100;
  await run.pollAndWriteAt(START + 1000);
  run.task.chargeback = undefined;
  await run.pollAndWriteAt(START + 12 * HOUR);
  await reportDays({ ...run.task, chargeback: perDay(8) }, { from: 'today' }, START + 12 * HOUR);
  expect(await costOf('2026-03-02')).toBe(4);

  for (const days of [1, 2]) await run.pollAndWriteAt(START + days * DAY + HOUR);
  expect([await costOf('2026-03-02'), await costOf('2026-03-03')]).toEqual(costs);
});
