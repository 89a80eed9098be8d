import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMoto } from '../integration/servers/moto.js';
import { deploy } from '../integration/support/deployment.js';
import { CHARGEBACK } from './stores.js';

const PIN_TO_ONE_CORE = `import{execSync}from'node:child_process';execSync('/usr/bin/taskset -a -p -c 0 '+process.pid)`;
const TELL_CPU = `process.on('exit',()=>{const{user,system}=process.cpuUsage();console.log('CPU',(user+system)/1e6)})`;

/** Runs `work` with the stack's bundles, on Node 24, and an empty bucket in moto. */
export async function withStack(rm, work) {
  const moto = await startMoto();
  const stack = await deploy(moto, { rm, timeZone: 'UTC', chargeback: CHARGEBACK });
  try {
    await work(stack);
  } finally {
    stack.remove();
    await moto.stop();
  }
}

export async function upload(stack, folder, keys) {
  for (const key of keys) await stack.store.put(key, readFileSync(join(folder, key)));
}

/** One invocation from a cold start, on one core, as a function of 1,769 MB has. */
export async function measureFunction(lambda, event) {
  const nodeArgs = ['--import', `data:text/javascript,${encodeURIComponent(`${PIN_TO_ONE_CORE};${TELL_CPU}`)}`];
  const { answer, error, initMs, durationMs, maxRssMiB, output } = await lambda.attempt(event, { nodeArgs });
  if (error) throw new Error(error.errorMessage);
  const cpuSeconds = Number(/^CPU (.*)/m.exec(output)[1]);
  return { answer, seconds: (initMs + durationMs) / 1000, cpuSeconds, mebibytes: maxRssMiB };
}
