import { cpSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

/**
 * For a history that several tests start from. `start` makes a simulation or a store with an empty `folder`, and `play`
 * fills it. Only the first call plays; each call gets a start of its own, with a copy of the files and the cluster's time.
 */
export function playedOnce(start, play) {
  let played;
  async function playAndKeep() {
    const run = await start();
    await play(run);
    const folder = mkdtempSync(join(inject('scratch'), 'played-'));
    cpSync(run.folder, folder, { recursive: true });
    return { folder, now: run.cluster?.now };
  }
  return async () => {
    played ??= playAndKeep();
    const { folder, now } = await played;
    const run = await start();
    cpSync(folder, run.folder, { recursive: true });
    if (run.cluster) run.cluster.now = now;
    return run;
  };
}
