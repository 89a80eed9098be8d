import { rmSync } from 'node:fs';
import { TABLES } from '../../lib/tables/index.js';
import { measureFunction, upload, withStack } from './aws.js';
import { cpuOf, measureCommand, printResult } from './measure.js';
import { copyDay, datesUpTo, oneDay, settingsFile, withPrice } from './stores.js';

const SIZES = [
  { size: 'small', users: 10, appsPerDay: 1000 },
  { size: '10,000 users', users: 10_000, appsPerDay: 60_000 },
];
const teams = Array.from({ length: 200 }, (_, team) => ({
  name: `team-${team}`,
  users: [0, 1, 2, 3, 4].map((part) => `*${String(5 * team + part).padStart(3, '0')}`),
}));
const budgets = Object.fromEntries(teams.map(({ name }) => [name, 100]));

/** A month's statement beside the month before, for 200 teams that each have a budget and a folder. */
export async function statements() {
  for (const { size, ...workload } of SIZES) {
    const tables = TABLES.map(({ name }) => name).filter((name) => name !== 'apps');
    const source = await oneDay(workload);
    const config = settingsFile({ chargeback: { ...withPrice(42_000), teams, budgets } });
    await measureCommand(['price', '--config', config, '--store', source, '--month', '2026-03']);
    const { store, keys } = copyDay(source, tables, datesUpTo('2026-11-30', 61));
    const statement = (...more) => measureCommand(['statement', '--store', store, '--month', '2026-11', ...more]);
    printResult(`statement --team, ${size}`, await statement('--team', 'team-0'));
    printResult(`statement --issue, ${size}`, await statement('--issue'));
    printResult(`statement --issue again, ${size}`, await statement('--issue'));

    await withStack('127.0.0.1', async (stack) => {
      await upload(stack, store, [...keys, 'settings/budgets.json']);
      const result = await measureFunction(stack.combiner, { action: 'refresh', month: '2026-11' });
      printResult(`a month's refresh, function, ${size}`, result, cpuOf(result));
    });
    rmSync(store, { recursive: true });
  }
}
