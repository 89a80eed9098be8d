import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const MEMORY_FOLDER = '/dev/shm';
/** A container often has only 64 MB there. */
const ROOM_BYTES = 2 ** 30;

function hasRoomInMemory() {
  if (!existsSync(MEMORY_FOLDER)) return false;
  const { bavail, bsize } = statfsSync(MEMORY_FOLDER);
  return bavail * bsize >= ROOM_BYTES;
}

/** Once for each run: makes the folder for temporary stores, and builds the command, so that no test runs a stale one. */
export default function setup(project) {
  // A store waits for the disk at every write. The integration suite does so, as users do.
  const parent = project.name !== 'integration' && hasRoomInMemory() ? MEMORY_FOLDER : tmpdir();
  const scratch = mkdtempSync(join(parent, 'yarn-usage-tests-'));
  // Unlike a teardown, this also follows Ctrl-C.
  process.once('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  const build = () => execFileSync(process.execPath, ['scripts/build-command.mjs', join(scratch, 'command')]);
  writeFileSync(join(scratch, 'package.json'), '{"type":"module"}');
  build();
  project.onTestsRerun(build);
  project.provide('scratch', scratch);
}
