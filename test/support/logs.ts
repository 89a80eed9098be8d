import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { storeLogFiles } from '../../lib/actions/import-log-files.js';
import { importLogs } from '../../lib/actions/import-logs.js';
import { replayLogs } from '../../lib/actions/replay-logs.js';
import { secondsBetween } from '../../lib/demo/model.js';
import { findFiles } from '../../lib/sources/rm-log/files.js';
import { FolderStore } from '../../lib/store/folder.js';
import { ReplayCache } from '../../lib/store/replay-cache.js';
import { linePrinter } from './simulated-log.js';
import { at, temporaryFolder } from './simulation.js';

export const textOf = (lines, layout = 'apache', zone = 'UTC') => [...lines].map(linePrinter(layout, zone)).join('');

export const realLog = (name) => gunzipSync(readFileSync(`test/fixtures/rm-log/${name}.log.gz`)).toString();

/** A new folder with these files, by name. */
export function folderOf(files) {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(folder, name, '..'), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Stores files as evidence and replays them, with no day written. */
export async function replayFiles(files, { timeZone, ...cluster } = {}) {
  const store = new FolderStore(temporaryFolder());
  const task = { store, cluster: { name: 'prod', ...cluster }, now: () => at('2030-01-01 00:00') };
  const stored = await storeLogFiles(task, await findFiles([folderOf(files)]), timeZone);
  const index = await replayLogs(task);
  const apps = [];
  for (const { key } of index?.files ?? []) apps.push(...(await new ReplayCache(store, 'prod').readApps(key)));
  return { ...stored, ...index?.facts, apps: apps.sort((a, b) => a.record.id.localeCompare(b.record.id)) };
}

/** A store of its own, into which files are imported as cluster `default`. */
export function logStore({ timeZone = 'UTC', now = at('2030-01-01 00:00'), ...rest } = {}) {
  const folder = temporaryFolder();
  const task = { store: new FolderStore(folder), cluster: { name: 'default', timeZone }, now: () => now, ...rest };
  return {
    folder,
    task,
    import: (files, request) => importFiles(task, files, request),
    rows: (table, date) => rowsOf(folder, table, date),
  };
}

export const importFiles = (task, files, request) => importLogs(task, { locations: [folderOf(files)], ...request });

export function rowsOf(folder, table, date, cluster = 'default') {
  const path = join(folder, table, `day=${date}`, `${cluster}.csv`);
  return existsSync(path) ? parse(readFileSync(path), { columns: true }) : [];
}

/** Files cut at these times, as rotation cuts them. */
export function rotated(lines, times, layout, zone) {
  const edges = [0, ...times, Number.POSITIVE_INFINITY];
  return edges.slice(1).map((to, index) =>
    textOf(
      lines.filter(({ time }) => time >= edges[index] && time < to),
      layout,
      zone,
    ),
  );
}

/** The share of a day's true usage that a store has on another user, or not at all. */
export function misplaced(scenario, folder, day, column = 'used_MB_seconds', resource = 'memory-mb') {
  const errors = new Map(rowsOf(folder, 'leader_board', day.date).map((row) => [row.user, Number(row[column])]));
  let truth = 0;
  for (const { user, holds } of scenario.apps) {
    const seconds = secondsBetween(holds, day.start, day.end)[resource];
    truth += seconds;
    errors.set(user, (errors.get(user) ?? 0) - seconds);
  }
  return [...errors.values()].reduce((sum, error) => sum + Math.abs(error), 0) / truth;
}

export const statusesOf = ({ days }) => days.map(({ status }) => status);
