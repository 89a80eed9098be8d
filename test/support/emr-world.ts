import { setImmediate as tick } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { writeClosedDays } from '../../lib/actions/days.js';
import { asOneCluster } from '../../lib/actions/emr/names.js';
import { runRound } from '../../lib/actions/emr/round.js';
import { pollThenWrite } from '../../lib/actions/poll-then-write.js';
import { groupBy } from '../../lib/base/collections.js';
import { readEmrFacts } from '../../lib/clusters/emr-facts.js';
import { readRecord } from '../../lib/clusters/record.js';
import { SimulatedCluster } from '../../lib/demo/cluster.js';
import { resourceManagerOf } from '../../lib/demo/server.js';
import { parseSettings } from '../../lib/settings/schema.js';
import { clustersOf, discoveryOf } from '../../lib/settings/settings.js';
import { FolderStore } from '../../lib/store/folder.js';
import { listDays, readSummary } from '../../lib/tables/stored-days.js';
import { serveEmr } from './emr.js';
import { textOf } from './logs.js';
import { logOf } from './simulated-log.js';
import { MINUTE, NO_WAITS, scenarioOf, serveForTest, temporaryFolder } from './simulation.js';

export const LOG_URI = 's3n://logs/emr/';
export const STARTING_MS = 6 * MINUTE;

/** A ResourceManager's log in EMR's layout up to a time, at which it may stop. */
export function emrLog(scenario, until, { stops = true } = {}) {
  const stop = { time: until, logger: 'ResourceManager', message: 'Transitioning to standby state' };
  return textOf([...logOf(scenario, until), ...(stops ? [stop] : [])], 'emr');
}

/** EMR, its clusters and a store on one clock, which waiting for a turn at EMR's API moves on. */
export async function emrWorld(start, given = {}) {
  const now = () => world.time;
  const emr = await serveEmr({ now });
  for (const [name, value] of Object.entries({
    ENDPOINT_URL: emr.url,
    ACCESS_KEY_ID: 'test',
    SECRET_ACCESS_KEY: 'test',
  }))
    vi.stubEnv(`AWS_${name}`, value);
  onTestFinished(() => emr.close().finally(() => vi.unstubAllEnvs()));
  const folder = temporaryFolder();
  const store = new FolderStore(folder);

  const sleepers = [];
  let isWaking = false;
  const wake = async () => {
    isWaking = true;
    do {
      await tick();
      const { time, resolve } = sleepers.sort((a, b) => a.time - b.time).shift();
      const calls = emr.calls.length;
      world.time = Math.max(world.time, time);
      resolve();
      // Each wait ends in a call, which must arrive before the clock moves again.
      while (emr.calls.length === calls) await tick();
    } while (sleepers.length > 0);
    isWaking = false;
  };

  const world = {
    time: start,
    emr,
    folder,
    store,
    given: { timeZone: 'UTC', emr: {}, ...given },
    get settings() {
      return parseSettings(world.given, 'test');
    },
    get task() {
      return { store, now, chargeback: world.settings.chargeback, retryDelaysMs: NO_WAITS };
    },
    sleep: (ms) =>
      new Promise((resolve) => {
        sleepers.push({ time: world.time + ms, resolve });
        if (!isWaking) wake();
      }),
    /** An address at which `answers` says who answers: a scenario, "standby", or nobody, which hangs up. */
    async address(answers) {
      const simulated = new Map();
      return serveForTest((request, response) => {
        const scenario = answers();
        if (!scenario) return request.socket.destroy();
        if (scenario === 'standby') return response.end('This is standby RM.');
        if (!simulated.has(scenario)) simulated.set(scenario, new SimulatedCluster(scenario));
        resourceManagerOf(Object.assign(simulated.get(scenario), { now: world.time }))(request, response);
      });
    },
    /** A cluster whose ResourceManager starts six minutes after it is created, and answers until it is `stopping`. */
    async launch(created, apps, { hasRoute = true, scenario: rest, ...options } = {}) {
      const scenario = scenarioOf(created + STARTING_MS, apps, rest);
      const isUp = () => cluster.hasRoute && world.time >= scenario.created && !(world.time >= cluster.stopping);
      const url = await world.address(() => isUp() && scenario);
      const cluster = Object.assign(emr.add({ created, rm: url, logUri: LOG_URI, ...options }), {
        scenario,
        url,
        hasRoute,
      });
      return cluster;
    },
    /** Its ResourceManager stops at a time, and EMR ends it five minutes later. */
    terminate(cluster, stopping, { uploads = true } = {}) {
      Object.assign(cluster, { stopping, ended: stopping + 5 * MINUTE });
      if (uploads) cluster.lastLog = emrLog(cluster.scenario, stopping);
      world.pending.push(cluster);
    },
    /** Its log up to a time as EMR keeps it: a file for each hour that has a line, and none from an idle cluster. */
    uploadHours(cluster, until, options) {
      const lines = emrLog(cluster.scenario, until, options).split(/^(?=\d{4}-)/m);
      const said = lines.filter((line) => !line.includes('cleaned up'));
      const hours = [...groupBy(said, (line) => line.slice(0, 13).replace(' ', '-'))];
      for (const [index, [hour, own]] of hours.entries()) {
        emr.uploadLog(cluster, own.join(''), index < hours.length - 1 ? { hour } : {});
      }
    },
    pending: [],
    async round(time = world.time, request = {}) {
      world.time = Math.max(world.time, time);
      for (const cluster of world.pending.filter(({ stopping, lastLog }) => lastLog && stopping <= world.time)) {
        emr.uploadLog(cluster, cluster.lastLog);
        cluster.lastLog = undefined;
      }
      const [visits, errors] = [[], []];
      const outcome = await runRound(world.task, discoveryOf(world.settings), {
        ...request,
        sleep: world.sleep,
        onVisited: (visit) => visits.push(visit),
        onFailure: (error, cluster) => errors.push(`${cluster}: ${error.message}`),
      });
      return { ...outcome, visits, errors };
    },
    /** Rounds up to a time, none of which may fail. */
    async runUntil(end, interval = 5 * MINUTE) {
      const visits = [];
      for (let time = world.time + interval; time <= end; time += interval) {
        const outcome = await world.round(time);
        if (outcome.errors.length > 0) throw new Error(outcome.errors.join('\n'));
        visits.push(...outcome.visits);
      }
      return visits;
    },
    /** What `poll` does for the first listed cluster. */
    pollListed(time = world.time, final = false) {
      world.time = time;
      return asOneCluster({ ...world.task, cluster: clustersOf(world.settings)[0] }, async (task) => {
        const write = () => writeClosedDays(task);
        const { pollError } = await pollThenWrite(task, { final, adoptsPrices: true, onPoll() {}, write });
        if (pollError) throw pollError;
        return task.cluster.name;
      });
    },
    facts: (id) => readEmrFacts(store, id),
    record: (name) => readRecord(store, name),
    summary: (cluster, date) => readSummary(store, { cluster, date }),
    days: async () => (await listDays(store, {})).map(({ cluster, date }) => `${cluster} ${date}`),
  };
  return world;
}
