import { type Receipt, receiveAll, receiveKey } from '../lib/actions/receive.js';
import { silentWriters } from '../lib/actions/silent-writers.js';
import type { StoreTask } from '../lib/actions/task.js';
import { joinErrors } from '../lib/base/errors.js';
import type { PollerSettings } from '../lib/settings/lambda-contract.js';
import { EMR_ID } from '../lib/settings/settings.js';
import { storeKeyOf } from './bucket-keys.js';
import type { Invocation } from './invocation.js';

/**
 * Given the key of a new file, accepts that cluster's polls. Given no key, accepts all and counts the silent writers.
 */
export async function receiveAction(
  task: StoreTask,
  settings: PollerSettings,
  key: string | undefined,
  { log, measure }: Invocation,
): Promise<Pick<Receipt, 'polls' | 'days' | 'warnings'> & { refusals: string[] }> {
  const receipt = await (key === undefined ? receiveAll(task) : receiveKey(task, storeKeyOf(task.store, key)));
  const { polls, days, warnings, errors } = receipt;
  const refusals = receipt.refusals.map(({ message }) => message);
  if (polls.length > 0) log.info('Took in polls', { keys: polls });
  for (const cause of warnings) log.warn('The poll has a warning', { cause });
  for (const cause of refusals) log.warn("A writer's poll is not billed", { cause });
  if (refusals.length > 0) measure({ RefusedPolls: refusals.length });
  if (key === undefined) {
    const silent = await silentWriters(task, (name) => isPolled(settings, name));
    for (const { cluster, lastPoll } of silent) {
      log.warn('A writer has fallen silent', { cluster, cause: `No poll since ${new Date(lastPoll).toISOString()}.` });
    }
    measure({ SilentWriters: silent.length });
  }
  if (errors.length > 0) throw joinErrors(errors);
  return { polls, days, warnings, refusals };
}

/** The clusters that the stack polls have their own alarms. */
function isPolled({ clusters, emr }: PollerSettings, name: string): boolean {
  return (emr !== undefined && EMR_ID.test(name)) || clusters.some((cluster) => cluster.name === name);
}
