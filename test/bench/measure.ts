import { execFileSync, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { NODE_24 } from '../../scripts/test-server-paths.mjs';

const options = { seed: { type: 'string', default: '1' }, runs: { type: 'string', default: '7' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });

export const SUITES = positionals;
export const SEED = Number(values.seed);
export const RUNS = Number(values.runs);
export const COMMAND = join(process.env.BENCH_FOLDER, 'command', 'yarn-usage.js');

export const newFolder = () => mkdtempSync(join(process.env.BENCH_FOLDER, 'store-'));

/** Runs a whole process. Its peak memory comes from GNU time, so nothing is loaded into it. */
export async function measure(command, { env, oneCore = false } = {}) {
  const report = join(process.env.BENCH_FOLDER, 'peak');
  const pinned = oneCore ? ['taskset', '--cpu-list', '0', ...command] : command;
  const started = performance.now();
  const child = spawn('/usr/bin/time', ['--format=%M %U %S', `--output=${report}`, ...pinned], {
    env: { ...process.env, ...env },
  });
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, 'close'),
  ]);
  const seconds = (performance.now() - started) / 1000;
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}: ${stderr.join('')}`);
  const [kibibytes, user, system] = readFileSync(report, 'utf8').split(' ').map(Number);
  return { seconds, cpuSeconds: user + system, mebibytes: kibibytes / 1024, stdout: stdout.join('') };
}

export const measureCommand = (args, options) =>
  measure([options?.node ?? process.execPath, COMMAND, ...args], options);

/** This Node and, where the integration tests have installed it, Node 24, whose heap grows differently. */
export const NODES = [...new Set([process.execPath, NODE_24])].filter(existsSync).map((node) => ({
  node,
  label: `Node ${/\d+/.exec(execFileSync(node, ['--version'], { encoding: 'utf8' }))}`,
}));

export const cpuOf = ({ cpuSeconds }) => `${cpuSeconds.toFixed(2)} s of CPU`;

/** Runs the contenders in turn, after one round to warm the caches. Gives each one's median time and highest memory. */
export async function inTurn(contenders, runs = RUNS) {
  const results = contenders.map(() => []);
  for (let round = 0; round <= runs; round++) {
    for (const [index, run] of contenders.entries()) {
      const result = await run();
      if (round > 0) results[index].push(result);
    }
  }
  return results.map((all) => ({
    ...all.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(all.length / 2)],
    mebibytes: Math.max(...all.map(({ mebibytes }) => mebibytes)),
  }));
}

export function printResult(work, { seconds, mebibytes }, comparison = '') {
  console.log(`| ${work} | ${seconds.toFixed(2)} s | ${Math.round(mebibytes)} MiB | ${comparison} |`);
}

export async function startResourceManager(workload, remembers) {
  const script = new URL('resource-manager.mjs', import.meta.url);
  const child = fork(script, [JSON.stringify({ workload: { seed: SEED, ...workload }, remembers })], {
    execArgv: ['--max-old-space-size=8192'],
  });
  const [{ url }] = await once(child, 'message');
  return {
    url,
    async setTime(time) {
      child.send(time);
      return (await once(child, 'message'))[0];
    },
    stop: () => child.disconnect(),
  };
}
