import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { total } from '../../lib/base/collections.js';
import { TABLES } from '../../lib/tables/index.js';
import { serveAsBucket } from './counting-s3.js';
import { cpuOf, inTurn, measureCommand, newFolder, printResult, RUNS } from './measure.js';
import { copyDay, datesUpTo, oneDay } from './stores.js';

const NAMES_A_DAY = 40;
const MONTH = ['--month', '2026-11'];
const ANSWERS = [
  ['statement', ...MONTH],
  ['top', '--by', 'job', ...MONTH],
  ['savings', ...MONTH],
  ['page', ...MONTH],
  ['explain', '--team', '(unassigned)', ...MONTH],
  ['explain', '--user', 'etl', '--day', '2026-11-12'],
];
const CHORES = [['price', '--dry-run', ...MONTH], ['clusters'], ['sweep']];

/** A month of 1,200 clusters that lived a day each, after 15,000 more that ran up to its start. */
export async function fleetStore() {
  const source = await oneDay({ users: 5, appsPerDay: 20 });
  const store = newFolder();
  const tables = TABLES.map(({ name }) => name);
  for (const date of datesUpTo('2026-11-30', 30 + 375)) {
    for (let index = 0; index < NAMES_A_DAY; index++) copyDay(source, tables, [date], store, `etl-${date}-${index}`);
  }
  return store;
}

/** Times each answer in a folder. It then asks the same of the folder served as a bucket, to count the requests. */
export async function fleet() {
  const store = await fleetStore();
  const bucket = await serveAsBucket(store);
  const page = join(newFolder(), 'page.html');
  const run = (command, location, options) =>
    measureCommand([...command, ...(command[0] === 'page' ? ['--out', page] : []), '--store', location], options);
  for (const command of [...ANSWERS, ...CHORES]) {
    const [result] = await inTurn([() => run(command, store)], Math.min(RUNS, 3));
    const notes = [cpuOf(result)];
    if (ANSWERS.includes(command)) {
      const { stdout } = await run(command, bucket.location, { env: bucket.env });
      if (stdout !== result.stdout) throw new Error(`${command.join(' ')} answers otherwise from the bucket.`);
      const counts = bucket.takeCounts();
      const parts = [...counts].map(([kind, count]) => `${kind} ${count}`);
      notes.push(`${total(counts.values())} S3 requests (${parts.join(', ')})`);
    }
    printResult(command.join(' '), result, notes.join('; '));
  }
  await bucket.close();
  rmSync(store, { recursive: true });
}
