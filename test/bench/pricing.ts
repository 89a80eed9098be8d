import { rmSync } from 'node:fs';
import { TABLES } from '../../lib/tables/index.js';
import { measureFunction, upload, withStack } from './aws.js';
import { cpuOf, inTurn, measureCommand, printResult, RUNS } from './measure.js';
import { copyDay, datesUpTo, oneDay, settingsFile, withPrice } from './stores.js';

const SIZES = [
  { size: 'small', users: 10, appsPerDay: 1000 },
  { size: 'large', users: 2000, appsPerDay: 20_000 },
];

/** `price` for a month, each time with another price, so that every file is written. */
export async function pricing() {
  for (const { size, ...workload } of SIZES) {
    const tables = TABLES.map(({ name }) => name);
    const { store, keys } = copyDay(await oneDay(workload), tables, datesUpTo('2026-11-30', 30));
    let perMonth = 50_000;
    const price = (...more) => {
      const config = settingsFile({ chargeback: withPrice(perMonth++) });
      return measureCommand(['price', '--config', config, '--store', store, '--month', '2026-11', ...more]);
    };
    const [written, tried] = await inTurn([() => price(), () => price('--dry-run')], Math.min(RUNS, 3));
    printResult(`price, ${size}`, written, `${cpuOf(written)}; ${written.stdout.split('\n')[0]}`);
    printResult(`price --dry-run, ${size}`, tried, cpuOf(tried));

    await withStack('127.0.0.1', async (stack) => {
      await upload(stack, store, keys);
      const result = await measureFunction(stack.poller, { action: 'price', month: '2026-11' });
      printResult(`price, function, ${size}`, result, `${cpuOf(result)}; ${result.answer.priced} days`);
    });
    rmSync(store, { recursive: true });
  }
}
