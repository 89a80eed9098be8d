import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { buildSync } from 'esbuild';
import { total } from '../../lib/base/collections.js';
import { FolderStore } from '../../lib/store/folder.js';
import { measureFunction, upload, withStack } from './aws.js';
import { inTurn, measure, measureCommand, newFolder, printResult, RUNS } from './measure.js';
import { copyDay, DATE, datesUpTo, reportOnce } from './stores.js';

const YEAR = datesUpTo('2025-12-31', 365);
const RANGE = ['--from', YEAR[0], '--to', YEAR.at(-1)];
const SMALL_TABLES = ['summary', 'cost', 'jobs', 'capacity', 'leader_board', 'queues', 'user_limits'];
const QUESTIONS = [
  ['top', '--by', 'job', ...RANGE],
  ['top', '--by', 'team', ...RANGE],
  ['savings', ...RANGE],
  ['page', ...RANGE],
  ['page', '--team', 'team-7', ...RANGE],
  ['page', '--month', '2025-12'],
  ['explain', '--team', 'team-7', '--month', '2025-12'],
  ['top', '--by', 'app', '--day', YEAR.at(-1)],
];

/** The days come from one poll, and `savings` looks for idle sessions only in days that were watched. */
function markAsWatched(store, days) {
  for (const date of datesUpTo(DATE, days)) {
    const path = join(store, `summary/day=${date}/default.csv`);
    const [row] = parse(readFileSync(path), { columns: true });
    writeFileSync(path, stringify([{ ...row, polls: 288, backfilled: 'false' }], { header: true }));
  }
}

/** All that an answer reads of an old day's `app_cost` is at its top: the apps that span days. */
function cutAppCosts(store, dates) {
  for (const date of dates) {
    const path = join(store, `app_cost/day=${date}/default.csv`);
    const text = readFileSync(path, 'latin1');
    writeFileSync(path, text.slice(0, text.indexOf(',false\n', text.lastIndexOf(',true\n') + 2 ** 19) + 7), 'latin1');
  }
}

/**
 * Some `days` that the product wrote are repeated, so that no day has the rows of the one before. Only the last
 * `daysOfApps` days get the whole of the tables that grow with the apps.
 */
export async function yearOf({ appsPerDay, days, daysOfApps }) {
  const { run, stop } = await reportOnce({ days, users: 2000, appsPerDay, hasOwnJobs: true });
  const { store: source } = await run().finally(stop);
  markAsWatched(source, days);
  const store = newFolder();
  copyDay(source, ['usage'], YEAR.slice(-14), store, 'default', days);
  copyDay(source, ['apps', 'app_cost'], YEAR.slice(-daysOfApps), store, 'default', days);
  cutAppCosts(source, datesUpTo(DATE, days));
  if (daysOfApps < YEAR.length) copyDay(source, ['app_cost'], YEAR.slice(0, -daysOfApps), store, 'default', days);
  copyDay(source, SMALL_TABLES, YEAR, store, 'default', days);
  return store;
}

function duckDbScript() {
  const outfile = 'node_modules/.cache/yarn-usage-bench/duckdb.mjs';
  buildSync({ entryPoints: ['test/bench/duckdb.ts'], outfile, bundle: true, packages: 'external', format: 'esm' });
  return outfile;
}

/** The page is the one answer that the stack gives. */
async function pageByFunction(store) {
  cutAppCosts(store, YEAR);
  const keys = [];
  for await (const key of new FolderStore(store).list('')) if (!/^(apps|leader_board)\//.test(key)) keys.push(key);
  await withStack('127.0.0.1', async (stack) => {
    await upload(stack, store, keys);
    for (const from of [YEAR[0], '2025-12-01']) {
      const result = await measureFunction(stack.combiner, { action: 'page', from, to: YEAR.at(-1) });
      printResult(`The function's page from ${from}`, result, cpuOf(result));
    }
  });
}

const cpuOf = ({ cpuSeconds }) => `${cpuSeconds.toFixed(2)} s of CPU`;

/** A year of 2,000 users and some 3,000 jobs, beside DuckDB's sum over the apps' files; then ten times the apps. */
export async function answers() {
  const runs = Math.min(RUNS, 3);
  const out = (question) => (question[0] === 'page' ? ['--out', join(newFolder(), 'page.html')] : []);
  const askAll = (store) =>
    QUESTIONS.map((question) => () => measureCommand([...question, ...out(question), '--store', store]));
  const nameOf = (question) => question.filter((word) => !RANGE.includes(word)).join(' ');

  const store = await yearOf({ appsPerDay: 20_000, days: 7, daysOfApps: YEAR.length });
  const script = duckDbScript();
  const [duckDb, ...usual] = await inTurn([() => measure([process.execPath, script, store]), ...askAll(store)], runs);
  const ours = await measureCommand(['top', '--format', 'json', ...RANGE, '--store', store]);
  const [expected, actual] = [
    total(JSON.parse(duckDb.stdout).map((row) => row.gb_hours)),
    JSON.parse(ours.stdout).totals[0].memory_gb_hours,
  ];
  if (Math.abs(actual - expected) > 0.01) throw new Error(`top has ${actual} GB-hours, and DuckDB ${expected}.`);
  printResult('DuckDB, the same year of apps', duckDb, cpuOf(duckDb));
  for (const [index, result] of usual.entries()) {
    printResult(
      nameOf(QUESTIONS[index]),
      result,
      `${cpuOf(result)}; ${(result.seconds / duckDb.seconds).toFixed(2)} of DuckDB's time`,
    );
  }
  await pageByFunction(store);
  rmSync(store, { recursive: true });

  // A whole year of these apps would take 30 GB.
  const larger = await yearOf({ appsPerDay: 200_000, days: 2, daysOfApps: 14 });
  for (const [index, result] of (await inTurn(askAll(larger), runs)).entries()) {
    const growth = (result.seconds / usual[index].seconds).toFixed(2);
    printResult(
      `${nameOf(QUESTIONS[index])}, ten times the apps`,
      result,
      `${cpuOf(result)}; ${growth} times the time`,
    );
  }
  rmSync(larger, { recursive: true });
}
