import { existsSync } from 'node:fs';
import type { UserError } from '../base/errors.js';
import type { Settings } from '../settings/settings.js';
import { warn } from './terminal.js';

export const DEFAULT_STORE = './yarn-usage';
/** The file that `cdk deploy` reads too. */
const DEFAULT_FILE = './yarn-usage.yaml';

interface Chosen {
  settings: Settings;
  priceError?: UserError;
}

interface Flags {
  config?: string;
  rm?: string[];
  store?: string;
}

/**
 * Returns the settings that the flags choose. If the default file is used, it says so and names the store, because they
 * decide what the command does. It also says when `--rm` turns that file off, because the next command may use it.
 */
export async function chosenSettings({ config, rm, store }: Flags): Promise<Chosen> {
  if (config !== undefined) return readFile(config);
  if (store !== undefined || !existsSync(DEFAULT_FILE)) return { settings: {} };
  if (rm !== undefined) {
    warn(`${DEFAULT_FILE} is not used, because --rm is given. To use both, add --config ${DEFAULT_FILE}.`);
    return { settings: {} };
  }
  const read = await readFile(DEFAULT_FILE);
  const { aws, store: ownStore } = read.settings;
  warn(`Using the settings in ${DEFAULT_FILE}${ownStore ? `, with the store ${ownStore}` : ''}.`);
  if (aws && !ownStore) {
    warn(
      `They name no store, so the store is ${DEFAULT_STORE} and not the stack's bucket. ` +
        `For that, give --store with the stack's output "Store", or set "store" to it.`,
    );
  }
  return read;
}

async function readFile(path: string): Promise<Chosen> {
  return (await import('../settings/file.js')).readSettingsForPolling(path);
}
