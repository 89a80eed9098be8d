import { UserError } from '../base/errors.js';
import type { ClusterAccess } from '../clusters/access.js';
import { ResourceManagerClient } from '../sources/yarn/client.js';
import { type Credentials, loadCredentials } from '../sources/yarn/credentials.js';
import { checkApps } from './apps.js';
import { checkConnection } from './connection.js';
import { checkInbox } from './inbox.js';
import { type CheckResult, failureOf, LINKS, result } from './result.js';
import { checkPollLog, checkStore } from './store.js';

export type { CheckResult };

/** Tests each link from a cluster to the store. A broken link is a result, not an error, and no poll is stored. */
export async function checkCluster(access: ClusterAccess): Promise<CheckResult[]> {
  access.progress?.(`Checking ${access.cluster.name}`);
  const { results, time } = await checkResourceManager(access);
  results.push(...(await checkStorage(access, time ?? access.now())));
  return LINKS.flatMap((link) => {
    const found = results.filter((one) => one.link === link);
    return found.length > 0 ? found : result(link, 'skipped', 'Another link failed first.');
  });
}

export async function checkStorage(access: ClusterAccess, time: number): Promise<CheckResult[]> {
  const { store, cluster } = access;
  const stored = await (cluster.pollsOnly ? checkInbox(access) : checkStore(store, cluster.name)).catch(
    failureOf('store'),
  );
  return stored.status === 'ok' ? [stored, await checkPollLog(access, time).catch(failureOf('poll log'))] : [stored];
}

/** `time` is the ResourceManager's, if it answered. */
async function checkResourceManager({
  cluster,
  now,
}: ClusterAccess): Promise<{ results: CheckResult[]; time?: number }> {
  let credentials: Credentials;
  try {
    credentials = await loadCredentials(cluster);
  } catch (error) {
    return { results: [failureOf('secrets')(error)] };
  }
  const secrets = result(
    'secrets',
    'ok',
    cluster.auth || cluster.tls ? 'All secrets could be read.' : 'No secrets are set.',
  );
  let client: ResourceManagerClient;
  try {
    if (cluster.rm.length === 0) throw new UserError('No address is set. Give --rm, or "rm" in the settings.');
    client = new ResourceManagerClient(cluster, credentials);
  } catch (error) {
    return { results: [secrets, failureOf('address')(error)] };
  }

  try {
    const { results, manager, caller } = await checkConnection(client, cluster);
    const time = manager?.time ?? now();
    const apps = manager ? await checkApps(client, manager, cluster, { time, caller }).catch(failureOf('poll')) : [];
    return { results: [secrets, results, apps].flat(), time };
  } finally {
    await client.close();
  }
}
