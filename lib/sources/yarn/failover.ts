import { setTimeout as sleep } from 'node:timers/promises';
import { notResourceManager, type ResourceManagerClient, standbyFailure } from './client.js';
import { ResourceManagerError } from './failures.js';
import { asNumber, asRecord, asText } from './values.js';

const RETRY_DELAYS_MS = [300, 1500];
const MAX_REDIRECTS = 3;

export interface ActiveManager {
  root: URL;
  epoch: number;
  hadoopVersion: string;
  keepsState: boolean;
  /** Its clock when it answered. */
  time: number | undefined;
}

/** Runs `work` against the active ResourceManager, and again from the start after a failure that may pass. */
export async function withActiveManager<T>(
  client: ResourceManagerClient,
  work: (manager: ActiveManager) => Promise<T>,
  retryDelaysMs: readonly number[] = RETRY_DELAYS_MS,
): Promise<T> {
  let addresses = client.addresses;
  for (let attempt = 0; ; attempt++) {
    try {
      return await work(await findActive(client, addresses));
    } catch (error) {
      const delay = retryDelaysMs[attempt];
      if (!(error instanceof ResourceManagerError && error.details.transient) || delay === undefined) throw error;
      const { redirect } = error.details;
      // After a failover during the poll, the redirect says where the active ResourceManager is.
      addresses = redirect && attempt === 0 ? [[redirect]] : client.addresses;
      await sleep(delay);
    }
  }
}

/** Fails unless the ResourceManager at `root` is the active one. */
export async function askIfActive(client: ResourceManagerClient, root: URL): Promise<ActiveManager> {
  const { body, time } = await client.get(root, '/info');
  const info = asRecord(body.clusterInfo);
  const epoch = asNumber(info.id);
  if (epoch === undefined) throw notResourceManager(root, '/info', 'other JSON');
  const state = asText(info.haState) || 'ACTIVE';
  if (state === 'ACTIVE') {
    const keepsState = !/(?:^|NullRMStateStore)$/.test(asText(info.rmStateStoreName));
    return { root, epoch, hadoopVersion: asText(info.resourceManagerVersion), keepsState, time };
  }
  if (state === 'STANDBY') {
    // A standby answers /info itself. Any other resource makes it name the active one.
    await client.get(root, '/metrics');
    throw standbyFailure(root);
  }
  // While it recovers its apps, it lists only some of them.
  throw new ResourceManagerError(root, `it is ${state}, not ACTIVE. Try again once it has started.`, {
    kind: 'standby',
    transient: true,
  });
}

/** Asks all addresses at once, so that a dead host costs no time. */
async function findActive(client: ResourceManagerClient, addresses: URL[][]): Promise<ActiveManager> {
  const failures: Error[] = [];
  let candidates = addresses;
  const asked = new Set<string>();
  for (let hop = 0; hop <= MAX_REDIRECTS && candidates.length > 0; hop++) {
    for (const root of candidates.flat()) asked.add(root.href);
    try {
      return await Promise.any(candidates.map((roots) => askAddress(client, roots)));
    } catch (error) {
      failures.push(...(error as AggregateError).errors);
    }
    // Redirects come last: they carry the cluster's own host names, which may not resolve here and get no secrets.
    candidates = failures
      .map((failure) => (failure instanceof ResourceManagerError ? failure.details.redirect : undefined))
      .flatMap((root) => (root && !asked.has(root.href) ? [[root]] : []));
  }
  throw asOneFailure(failures);
}

export async function askAddress(client: ResourceManagerClient, [root, ...others]: URL[]): Promise<ActiveManager> {
  try {
    return await askIfActive(client, root as URL);
  } catch (error) {
    if (others.length === 0 || !(error instanceof ResourceManagerError) || error.details.status !== 404) throw error;
    return askAddress(client, others);
  }
}

function asOneFailure(failures: Error[]): Error {
  const known = failures.filter((failure) => failure instanceof ResourceManagerError);
  if (known.length < failures.length)
    return failures.find((failure) => !(failure instanceof ResourceManagerError)) as Error;
  const telling = known.find(({ details }) => details.kind !== 'standby') ?? (known[0] as ResourceManagerError);
  if (known.length > 1) {
    telling.message = `No active ResourceManager. ${[...new Set(known.map(({ message }) => message))].join(' ')}`;
    telling.details.transient = known.some(({ details }) => details.transient);
  }
  telling.details.redirect = undefined;
  return telling;
}
