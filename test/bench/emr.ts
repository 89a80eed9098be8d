import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { discover } from '../../lib/actions/emr/discover.js';
import { SimulatedCluster } from '../../lib/demo/cluster.js';
import { resourceManagerOf, serve } from '../../lib/demo/server.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { discoveryOf } from '../../lib/settings/settings.js';
import { FolderStore } from '../../lib/store/folder.js';
import { serveEmr } from '../support/emr.js';
import { linePrinter, logOf } from '../support/simulated-log.js';
import { cpuOf, inTurn, measureCommand, newFolder, printResult, SEED } from './measure.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

async function withEmr(work) {
  const emr = await serveEmr();
  emr.hasQuotas = false;
  Object.assign(process.env, { AWS_ENDPOINT_URL: emr.url, AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test' });
  const config = join(newFolder(), 'yarn-usage.yaml');
  writeFileSync(config, 'timeZone: UTC\nemr: {}\n');
  await work(emr, (store, ...args) => measureCommand([...args, '--config', config, '--store', store]));
  await emr.close();
}

/** One `poll` of many live clusters, and the closing of one busy cluster from its hourly logs. */
export async function emrDiscovery() {
  for (const count of [5, 500]) {
    await withEmr(async (emr, run) => {
      const start = Date.now() - 20 * MINUTE;
      const cluster = new SimulatedCluster(
        generateScenario({ seed: SEED, from: start, days: 1, appsPerDay: 2000, users: 10 }),
      );
      cluster.now = Date.now();
      const rm = await serve(resourceManagerOf(cluster));
      for (let index = 0; index < count; index++) emr.add({ created: cluster.epoch - 6 * MINUTE, rm: rm.url });
      const store = newFolder();
      // Meeting them takes most of an hour at EMR's quotas, so that is done here without the waiting.
      const discovery = discoveryOf({ emr: {} });
      await discover(
        { store: new FolderStore(store), discovery, now: Date.now, sleep: async () => {}, onVisit() {} },
        { withinMs: Infinity },
      );
      const poll = () => {
        cluster.now = Date.now();
        return run(store, 'poll');
      };
      const [result] = await inTurn([poll], 1);
      printResult(`poll, ${count} live EMR clusters`, result, cpuOf(result));
      await rm.close();
    });
  }
  await withEmr(async (emr, run) => {
    const start = Date.now() - 48 * HOUR;
    const scenario = generateScenario({ seed: SEED, from: start, days: 1, appsPerDay: 10_000, users: 50 });
    const end = start + 24 * HOUR;
    const cluster = emr.add({ created: scenario.created - 6 * MINUTE, ended: end + 5 * MINUTE, logUri: 's3://logs/' });
    const [hours, print] = [new Map(), linePrinter('emr', 'UTC')];
    for (const line of logOf(scenario, end)) {
      const hour = new Date(line.time).toISOString().slice(0, 13).replace('T', '-');
      hours.set(hour, (hours.get(hour) ?? '') + print(line));
    }
    for (const [hour, text] of hours) emr.uploadLog(cluster, text, { hour });
    const [result] = await inTurn([() => run(newFolder(), 'import', '--emr')], 1);
    const megabytes = Math.round([...hours.values()].reduce((sum, text) => sum + text.length, 0) / 1e6);
    printResult(`import --emr, a cluster with ${megabytes} MB of log`, result, cpuOf(result));
  });
}
