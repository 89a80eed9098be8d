import { readdirSync } from 'node:fs';
import { DAY_MS } from '../../lib/base/calendar.js';
import { measureFunction, upload, withStack } from './aws.js';
import { cpuOf, measureCommand, newFolder, printResult, startResourceManager } from './measure.js';
import { START } from './stores.js';

/** A first poll of a small and a very large list: stored directly, handed in, and taken in by the poller. */
export async function writers() {
  for (const apps of [1000, 100_000]) {
    const manager = await startResourceManager({ from: START, days: 1, appsPerDay: 2 * apps }, apps);
    await manager.setTime(START + 0.9 * DAY_MS);
    const poll = (store, ...flags) =>
      measureCommand(['poll', '--rm', manager.url, '--time-zone', 'UTC', '--store', store, ...flags]);
    const direct = await poll(newFolder());
    printResult(`A poll of ${apps} apps, stored directly`, direct, cpuOf(direct));
    const store = newFolder();
    const handedIn = await poll(store, '--polls-only');
    printResult('The same with --polls-only', handedIn, cpuOf(handedIn));
    await withStack(manager.url, async (stack) => {
      const key = readdirSync(store, { recursive: true }).find((each) => each.endsWith('.gz'));
      await upload(stack, store, [key]);
      const taken = await measureFunction(stack.poller, { action: 'receive', key });
      if (taken.answer.polls.length !== 1) throw new Error(JSON.stringify(taken.answer));
      printResult('Taking it in, function', taken);
    });
    manager.stop();
  }
}
