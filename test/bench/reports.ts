import { rmSync } from 'node:fs';
import { addDays, DAY_MS, HOUR_MS } from '../../lib/base/calendar.js';
import {
  cpuOf,
  inTurn,
  measure,
  measureCommand,
  NODES,
  newFolder,
  printResult,
  startResourceManager,
} from './measure.js';

const LAST_DAY = '2026-03-12';
const END = Date.parse(`${LAST_DAY}T00:00-04:00`) + DAY_MS;

const CASES = [
  {
    work: 'One day of 1,200 apps; the RM holds 10,000',
    days: 1,
    history: 10,
    appsPerDay: 1100,
    holds: 10_000,
    users: 40,
  },
  { work: 'One day of 100,000 apps', days: 1, history: 1, appsPerDay: 100_000, holds: 100_000, users: 200 },
  { work: 'Seven days; the RM holds 100,000', days: 7, history: 7, appsPerDay: 14_286, holds: 100_000, users: 200 },
];

/** `report` into an empty folder, poll included, in turn with the baseline B. */
export async function reports() {
  for (const { work, days, history, holds, ...workload } of CASES) {
    const manager = await startResourceManager({ ...workload, from: END - history * DAY_MS, days: history }, holds);
    await manager.setTime(END + 2 * HOUR_MS);
    const range = ['--from', addDays(LAST_DAY, 1 - days), '--to', LAST_DAY, '--time-zone', 'America/New_York'];
    for (const { node, label } of NODES) {
      const [baseline, ours] = await inTurn([
        () => measure([node, 'test/bench/baseline.mjs', manager.url]),
        async () => {
          const store = newFolder();
          const result = await measureCommand(['report', '--rm', manager.url, '--store', store, ...range], { node });
          rmSync(store, { recursive: true });
          return result;
        },
      ]);
      const apps = [...ours.stdout.matchAll(/^Apps: +([\d,]+)/gm)].map((match) => match[1]).join(' + ');
      const ratio = `${(ours.seconds / baseline.seconds).toFixed(2)} B`;
      const ofBaseline = `B is ${baseline.seconds.toFixed(2)} s, ${Math.round(baseline.mebibytes)} MiB`;
      printResult(`${work}, ${label}`, ours, `${ratio}; ${cpuOf(ours)}; ${ofBaseline}; ${apps} apps`);
    }
    manager.stop();
  }
}
