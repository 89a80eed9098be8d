import { UserError, unlessUserError } from '../../base/errors.js';
import type { EmrFacts } from '../../clusters/emr-facts.js';
import { EMR_CLOCK_SLACK_MS } from '../../clusters/emr-lives.js';
import { otherOwnerOf } from '../../clusters/identity.js';
import { areTwoInEmr } from '../../clusters/other-name.js';
import type { Cluster, Discovery } from '../../settings/settings.js';
import { addressesOf, isAddressOf } from '../../sources/emr/addresses.js';
import { findPrimary } from '../../sources/emr/primaries.js';
import { ResourceManagerClient } from '../../sources/yarn/client.js';
import { loadCredentials } from '../../sources/yarn/credentials.js';
import { withActiveManager } from '../../sources/yarn/failover.js';
import type { StoreTask } from '../task.js';

export class WrongEmrIdError extends UserError {
  constructor(name: string, id: string) {
    super(
      `Cluster ${name} has the emrId ${id}, but its rm is another cluster's ResourceManager. Correct one of the two. ` +
        `Until then, ${id} is stored under its id.`,
    );
  }
}

/**
 * Returns whether a listed cluster's `emrId` is confirmed yet, and throws if it is wrong. Merging two clusters cannot
 * be undone, so if EMR does not list the address, the ResourceManager there is asked to identify itself.
 */
export async function confirmsEmrId(
  { store }: StoreTask,
  discovery: Discovery,
  listed: Cluster,
  facts: EmrFacts,
): Promise<boolean> {
  const { id, created, ended, primaries = [] } = facts;
  if (listed.rm.length === 0 || isAddressOf(listed.rm, primaries)) return true;
  const epoch = await unlessUserError(epochOf(listed));
  if (epoch === undefined) return ended !== undefined;
  const rm = ended === undefined && !discovery.logsOnly ? addressesOf(facts, discovery) : [];
  const primary = await unlessUserError(findPrimary({ ...discovery.options, name: id, rm }, () => {}));
  // An RM that still answers must have started during the cluster's life or, if it is a successor, after the end.
  const isOlder = epoch < (ended ?? created) - EMR_CLOCK_SLACK_MS;
  const isAnother = primary ? primary.epoch !== epoch : areTwoInEmr(id, (await otherOwnerOf(store, epoch, id)) ?? id);
  if (isOlder || isAnother) throw new WrongEmrIdError(listed.name, id);
  return true;
}

async function epochOf(cluster: Cluster): Promise<number> {
  const client = new ResourceManagerClient(cluster, await loadCredentials(cluster));
  return withActiveManager(client, async ({ epoch }) => epoch).finally(() => client.close());
}
