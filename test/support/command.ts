import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { inject } from 'vitest';

/** Gives a function that runs the command, as global-setup.ts built it for this run. */
export function useCommand() {
  const path = join(inject('scratch'), 'command', 'yarn-usage.js');
  const run = (args, { env, nodeArgs = [], ...options } = {}) =>
    new Promise((resolve) => {
      const all = { maxBuffer: 2 ** 28, env: { ...process.env, ...env }, ...options };
      execFile(process.execPath, [...nodeArgs, path, ...args], all, (error, stdout, stderr) =>
        resolve({ code: error ? (error.signal ?? error.code) : 0, stdout, stderr }),
      );
    });
  return Object.assign(run, { path });
}
