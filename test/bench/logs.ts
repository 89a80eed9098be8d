import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../lib/base/calendar.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { linePrinter, logOf } from '../support/simulated-log.js';
import { inTurn, measure, measureCommand, newFolder, printResult, RUNS, SEED } from './measure.js';

const FROM = Date.parse('2026-01-05T00:00Z');
/** With these, four days are a little over 1 GB. */
const APPS_PER_DAY = 5400;
const ROTATE_BYTES = 256 * 2 ** 20;

/** A folder of gzipped logs, rotated as Apache Hadoop does. */
async function writeLogs(days, level) {
  const folder = newFolder();
  const print = linePrinter('apache', 'Europe/Berlin');
  const scenario = generateScenario({ seed: SEED, from: FROM, days, appsPerDay: APPS_PER_DAY, users: 200 });
  let [bytes, text, gzip] = [0, '', undefined];
  const close = () => gzip && once(gzip.stdin.end() && gzip, 'close');
  const flush = async () => {
    if (!gzip || Math.floor(bytes / ROTATE_BYTES) !== Math.floor((bytes + text.length) / ROTATE_BYTES)) {
      await close();
      gzip = spawn('gzip', [level], { stdio: ['pipe', openSync(join(folder, `rm.log.${bytes}.gz`), 'w'), 'inherit'] });
    }
    if (!gzip.stdin.write(text)) await once(gzip.stdin, 'drain');
    bytes += text.length;
    text = '';
  };
  for (const line of logOf(scenario, FROM + days * DAY_MS + 60_000)) {
    text += print(line);
    if (text.length > 2 ** 20) await flush();
  }
  await flush();
  await close();
  return { folder, size: `${(bytes / 1e9).toFixed(2)} GB` };
}

async function measureImport(folder, days) {
  const store = newFolder();
  const result = await measureCommand(['import', folder, '--store', store, '--time-zone', 'UTC']);
  if (!new RegExp(`Added +${days + 2} [^]*Still partial +1 `).test(result.stdout))
    throw new Error(`Days are missing:\n${result.stdout}`);
  rmSync(store, { recursive: true });
  return result;
}

export async function logs() {
  const { folder, size } = await writeLogs(4, '-6');
  const grep = () => measure(['sh', '-c', 'gzip -dc "$1"/*.gz | grep -c ApplicationSummary', 'sh', folder]);
  const [baseline, ours] = await inTurn([grep, () => measureImport(folder, 4)], Math.min(RUNS, 3));
  const times = (field) => (ours[field] / baseline[field]).toFixed(1);
  printResult(`gzip -dc and grep -c, ${size} of log`, baseline, `${baseline.cpuSeconds.toFixed(1)} s of CPU`);
  printResult(
    `Import, ${size} of log`,
    ours,
    `${times('seconds')} times as long, ${times('cpuSeconds')} times the CPU`,
  );
}

export async function logGrowth() {
  for (const days of [4, 40]) {
    const { folder, size } = await writeLogs(days, '-1');
    const result = await measureImport(folder, days);
    printResult(`Import, ${size} of log`, result, `${result.cpuSeconds.toFixed(1)} s of CPU`);
    rmSync(folder, { recursive: true });
  }
}
