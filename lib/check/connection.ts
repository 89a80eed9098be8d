import { messageOf } from '../base/errors.js';
import type { Cluster } from '../settings/settings.js';
import type { ResourceManagerClient } from '../sources/yarn/client.js';
import { type ActiveManager, askAddress, withActiveManager } from '../sources/yarn/failover.js';
import { type FailureKind, ResourceManagerError } from '../sources/yarn/failures.js';
import { asRecord, asText } from '../sources/yarn/values.js';
import { type CheckResult, LINKS, type Link, result } from './result.js';

const LINK_OF_FAILURE: Record<FailureKind, Link> = {
  address: 'address',
  answer: 'address',
  tls: 'TLS',
  login: 'login',
  standby: 'active',
  version: 'poll',
};

/** How far one configured address got. */
interface Attempt {
  root: URL;
  manager?: ActiveManager;
  failure?: { link: Link; message: string };
  /** The links that it passed. */
  passed: readonly Link[];
}

export interface Connection {
  results: CheckResult[];
  manager?: ActiveManager;
  /** The user that the ResourceManager sees us as. Hadoop reports it from 3.1.4 on. */
  caller?: string;
}

/** Tries every address, not only the active one's: a standby that is out of reach fails on the day of a failover. */
export async function checkConnection(client: ResourceManagerClient, cluster: Cluster): Promise<Connection> {
  const attempts = await Promise.all(client.addresses.map((roots) => attempt(client, roots)));
  let manager = attempts.find((tried) => tried.manager)?.manager;
  const results: CheckResult[] = [];
  if (!manager && attempts.some(({ failure }) => failure?.link === 'active')) {
    try {
      manager = await withActiveManager(client, async (found) => found);
    } catch (error) {
      results.push(result('active', 'failed', messageOf(error)));
    }
  }
  const userInfo = manager && (await client.getIfPossible(manager.root, '/userinfo'));
  const caller = asText(asRecord(userInfo?.clusterUserInfo ?? userInfo).requestedUser) || undefined;

  const whenPassed = {
    address: (roots: URL[]) => result('address', 'ok', `Reached ${roots.map((root) => root.origin).join(', ')}.`),
    TLS: (roots: URL[]) => judgeTls(roots, cluster),
    login: () =>
      result(
        'login',
        'ok',
        caller ? `The ResourceManager takes us for "${caller}".` : 'The ResourceManager accepted the request.',
      ),
  };
  for (const link of ['address', 'TLS', 'login'] as const) {
    const passed = attempts.filter((tried) => tried.passed.includes(link));
    if (passed.length > 0) results.push(whenPassed[link](passed.map(({ root }) => root)));
    for (const { failure } of attempts) {
      if (failure?.link === link) results.push(result(link, manager ? 'warning' : 'failed', failure.message));
    }
  }
  if (manager) results.push(judgeActive(client, manager));
  return { results, manager, caller };
}

async function attempt(client: ResourceManagerClient, roots: URL[]): Promise<Attempt> {
  const root = roots[0] as URL;
  try {
    return { root, manager: await askAddress(client, roots), passed: LINKS };
  } catch (error) {
    const message = messageOf(error);
    // With no Kerberos ticket, no request was sent.
    if (!(error instanceof ResourceManagerError)) return { root, failure: { link: 'login', message }, passed: [] };
    const link = LINK_OF_FAILURE[error.details.kind];
    return { root, failure: { link, message }, passed: LINKS.slice(0, (LINKS as readonly Link[]).indexOf(link)) };
  }
}

function judgeTls(roots: URL[], { auth, tls }: Cluster): CheckResult {
  const plain = roots.filter((root) => root.protocol === 'http:').map((root) => root.origin);
  if (plain.length === 0) return result('TLS', 'ok', 'The certificate is trusted.');
  const remedy = `${plain.join(', ')} is plain HTTP. Give an https:// address.`;
  if (auth && auth.type !== 'kerberos') return result('TLS', 'warning', `The login travels unencrypted: ${remedy}`);
  if (tls) return result('TLS', 'warning', `The "tls" setting has no effect: ${remedy}`);
  return result('TLS', 'ok', 'TLS is not in use, as the address is plain HTTP.');
}

function judgeActive(client: ResourceManagerClient, { root, hadoopVersion }: ActiveManager): CheckResult {
  const found = `${root.origin} is active and runs Hadoop ${hadoopVersion}.`;
  if (client.isConfigured(root)) return result('active', 'ok', found);
  return result('active', 'warning', `${found} Only a standby's redirect leads there: add it to the addresses.`);
}
