import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse } from 'csv-parse/sync';
import { inject, onTestFinished } from 'vitest';
import { reportDays, writeClosedDays } from '../../lib/actions/days.js';
import { takePoll } from '../../lib/actions/poll.js';
import { pollThenWrite } from '../../lib/actions/poll-then-write.js';
import { SimulatedCluster } from '../../lib/demo/cluster.js';
import type { Scenario, SimulatedApp } from '../../lib/demo/model.js';
import { resourceManagerOf, serve } from '../../lib/demo/server.js';
import { clustersOf } from '../../lib/settings/settings.js';
import { FolderStore } from '../../lib/store/folder.js';
import { readSummary } from '../../lib/tables/stored-days.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
/** As many retries of a poll as the product makes, without the waits. */
export const NO_WAITS = [0, 0];

/** `at('2026-03-09 14:00')`, in UTC unless an offset follows. */
export const at = (text) => Date.parse(/[+-]\d\d:\d\d$/.test(text) ? text : `${text}Z`);

export function temporaryFolder() {
  const folder = mkdtempSync(join(inject('scratch'), 'test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Serves until the test ends. */
export async function serveForTest(handler) {
  const server = await serve(handler);
  onTestFinished(() => server.close());
  return server.url;
}

/** An app that holds one container, by default of 1,024 MB and 1 vcore, from its start to its end. */
export function steadyApp(from, to, { size = { 'memory-mb': 1024, vcores: 1 }, ...rest } = {}): SimulatedApp {
  const names = { user: 'etl', name: 'job', queue: 'root.default', type: 'SPARK', tags: '' };
  const holds = [{ from, to, count: 1, size }];
  return { ...names, started: from, launched: from, finished: to, outcome: 'SUCCEEDED', holds, ...rest };
}

/** A cluster of 100 vcores and 400 GB. */
export function scenarioOf(created, apps, rest = {}): Scenario {
  const capacity = [{ from: created, size: { 'memory-mb': 409_600, vcores: 100 } }];
  return { created, apps, capacity, queues: { 'root.default': 1 }, ...rest };
}

/** The text of every file under a folder, by key. */
export function allFiles(folder, ending = '') {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(
    (file) => file.isFile() && file.name.endsWith(ending),
  );
  const paths = files.map((file) => join(file.parentPath, file.name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}

export const tableFiles = (folder) => allFiles(folder, '.csv');

export function copyOf(folder) {
  const copy = temporaryFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** A stored file's rows as text, read by another parser than the product's. */
export async function storedRows(store, table, date, cluster) {
  return parse((await store.get(`${table}/day=${date}/${cluster}.csv`)) ?? '', { columns: true });
}

export const sumOf = (rows, column) => rows.reduce((sum, row) => sum + Number(row[column]), 0);

/**
 * The real pipeline, over HTTP, against a simulated cluster, into a temporary folder.
 * Set `intercept` to a function of (request, response, answerNormally) to play faults.
 */
export async function simulate(scenario: Scenario, { store: givenStore, chargeback, ...settings } = {}) {
  const cluster = new SimulatedCluster(scenario);
  const answer = resourceManagerOf(cluster);
  const url = await serveForTest((request, response) =>
    simulation.intercept
      ? simulation.intercept(request, response, () => answer(request, response))
      : answer(request, response),
  );
  const folder = temporaryFolder();
  const store = givenStore ?? new FolderStore(folder);
  const [options] = clustersOf({ rm: url, timeZone: 'UTC', ...settings });
  const task = { store, cluster: options, chargeback, now: () => cluster.now, retryDelaysMs: NO_WAITS };

  const simulation = {
    cluster,
    url,
    folder,
    store,
    task,
    intercept: undefined,
    /** Stores one poll. */
    pollAt(time, pollOptions) {
      cluster.now = time;
      return takePoll(task, pollOptions);
    },
    /** Stores polls, both ends included. */
    async pollEvery(interval, from, to) {
      for (let time = from; time <= to; time += interval) await simulation.pollAt(time);
    },
    /** What `yarn-usage poll` does. */
    async pollAndWriteAt(time, pollOptions) {
      cluster.now = time;
      const write = () => writeClosedDays(task);
      const { pollError, ...outcome } = await pollThenWrite(task, {
        ...pollOptions,
        adoptsPrices: true,
        onPoll() {},
        write,
      });
      if (pollError) throw pollError;
      return outcome;
    },
    /** Writes days from the stored polls. */
    async report(from, to = from) {
      return (await reportDays(task, { from, to }, cluster.now)).days;
    },
    rows: (table, date) => storedRows(store, table, date, options.name),
    async summary(date) {
      const summary = await readSummary(store, { date, cluster: options.name });
      return summary && { ...summary, cells: (await simulation.rows('summary', date))[0] };
    },
  };
  return simulation;
}
