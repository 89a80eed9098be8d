// Large stores for the benchmarks: days that the product wrote, copied to as many dates as are needed.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addDays, DAY_MS, HOUR_MS } from '../../lib/base/calendar.js';
import { daysOfLives } from '../../lib/clusters/lives.js';
import { encodeRecord, knownCluster } from '../../lib/clusters/record.js';
import { FOLDERS, INDEX, recordKey } from '../../lib/store/keys.js';
import { measureCommand, newFolder, startResourceManager } from './measure.js';

export const DATE = '2026-03-12';
export const START = Date.parse(DATE);

/** A whole-cluster price, which makes the cost table keep a figure for each app, and 100 teams. */
export const CHARGEBACK = {
  prices: [{ from: '2020-01-01', perMonth: 42_000 }],
  teams: Array.from({ length: 100 }, (_, team) => ({
    name: `team-${team}`,
    users: [`*${String(team).padStart(2, '0')}`],
  })),
};

export const withPrice = (perMonth) => ({ ...CHARGEBACK, prices: [{ from: '2020-01-01', perMonth }] });

export function settingsFile(settings) {
  const path = join(newFolder(), 'settings.json');
  writeFileSync(path, JSON.stringify({ timeZone: 'UTC', chargeback: CHARGEBACK, ...settings }));
  return path;
}

/** Reports days up to DATE into a new folder, from one poll. */
export async function reportOnce(workload) {
  const { days } = workload;
  const manager = await startResourceManager({ from: START - (days - 1) * DAY_MS, ...workload }, 1e7);
  await manager.setTime(START + DAY_MS + HOUR_MS);
  const config = settingsFile({ rm: manager.url });
  const run = async () => {
    const store = newFolder();
    const range = ['--from', addDays(DATE, 1 - days), '--to', DATE];
    return { store, ...(await measureCommand(['report', '--config', config, '--store', store, ...range])) };
  };
  return { run, stop: manager.stop };
}

export async function oneDay(workload) {
  const { run, stop } = await reportOnce({ days: 1, ...workload });
  await run();
  return (await run().finally(stop)).store;
}

export const datesUpTo = (last, count) => Array.from({ length: count }, (_, index) => addDays(last, index + 1 - count));

/** Records a cluster that lived through some days and ended, with the index entries that lead to it. */
export function recordLife(folder, name, dates) {
  const [from, to] = [Date.parse(dates[0]), Date.parse(dates.at(-1)) + DAY_MS - 1];
  const lives = [{ from, firstPoll: from, to, endedBy: 'final poll' }];
  const cluster = knownCluster(name, { timeZone: 'UTC', closeAfterMinutes: 15, lives, lastPoll: to });
  const entries = new Set(dates.map((date) => `${INDEX.ended}${date.slice(0, 7)}/${name}`));
  write(folder, recordKey(name), encodeRecord(cluster, daysOfLives(cluster)));
  for (const key of [...entries, INDEX.complete]) write(folder, key, '');
  return [recordKey(name), ...entries, INDEX.complete];
}

function write(folder, key, text) {
  mkdirSync(dirname(join(folder, key)), { recursive: true });
  writeFileSync(join(folder, key), text, 'latin1');
}

let copies = 0;

/** The source's last `days` days take turns over the dates. Returns the new store and its keys. */
export function copyDay(source, tables, dates, store = newFolder(), cluster = 'default', days = 1) {
  const numbersOf = (date) => `\n${date.split('-').map(Number)},`;
  const keys = [];
  // Each turn of each copy gets apps of its own, or it would count as a second name for one cluster.
  const epoch = String(JSON.parse(readFileSync(join(source, recordKey('default')), 'utf8')).epoch);
  copies++;
  for (const table of tables) {
    for (const date of dates) {
      const back = Math.abs((START - Date.parse(date)) / DAY_MS) % days;
      const model = addDays(DATE, -back);
      const text = readFileSync(join(source, `${table}/day=${model}/default.csv`), 'latin1');
      const key = `${table}/day=${date}/${cluster}.csv`;
      const dated = text
        .replaceAll(addDays(model, 1), '\0')
        .replaceAll(model, date)
        .replaceAll('\0', addDays(date, 1))
        .replaceAll(numbersOf(model), numbersOf(date))
        .replaceAll('\ndefault,', `\n${cluster},`);
      write(store, key, dated.replaceAll(epoch, String(Date.parse(date) + back * DAY_MS + copies)));
      keys.push(key);
    }
  }
  cpSync(join(source, FOLDERS.settings), join(store, FOLDERS.settings), { recursive: true });
  keys.push(...recordLife(store, cluster, dates));
  return { store, keys };
}
