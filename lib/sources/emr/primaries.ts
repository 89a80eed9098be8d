import { joinErrors, UserError } from '../../base/errors.js';
import type { Cluster } from '../../settings/settings.js';
import { ResourceManagerClient } from '../yarn/client.js';
import { loadCredentials } from '../yarn/credentials.js';
import { type ActiveManager, askAddress } from '../yarn/failover.js';
import { ResourceManagerError } from '../yarn/failures.js';

/**
 * Asks every address at once for an active ResourceManager that passes `verify`, which throws if it is not the wanted
 * one. A standby's redirect is not followed, since the active one is among the addresses.
 */
export async function findPrimary(cluster: Cluster, verify: (manager: ActiveManager) => void): Promise<ActiveManager> {
  if (cluster.rm.length === 0) throw new UserError('EMR lists no running primary node of it.');
  const client = new ResourceManagerClient(cluster, await loadCredentials(cluster));
  try {
    return await Promise.any(
      client.addresses.map(async (roots) => {
        const manager = await askAddress(client, roots);
        verify(manager);
        return manager;
      }),
    );
  } catch (error) {
    const failures: Error[] = (error as AggregateError).errors;
    // Most addresses are expected to fail, so the error of one that answered but failed `verify` is the most useful.
    throw failures.find((failure) => !(failure instanceof ResourceManagerError)) ?? joinErrors(failures);
  } finally {
    await client.close();
  }
}
