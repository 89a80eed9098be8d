import { MINUTE_MS } from '../base/calendar.js';
import { UserError, unlessUserError } from '../base/errors.js';
import { parseJson } from '../base/json.js';
import { partsOfId } from '../ledger/origins.js';
import type { PollHeader } from '../ledger/poll.js';
import { INDEX } from '../store/keys.js';
import type { StoredPoll } from '../store/poll-format.js';
import { PollLog } from '../store/poll-log.js';
import type { Store } from '../store/store.js';
import type { ClusterAccess } from './access.js';
import { openNames } from './cluster-index.js';
import { areTwoInEmr, OtherNameError } from './other-name.js';
import { type ClusterRecord, readRecord } from './record.js';

/** The two ResourceManagers of a high-availability pair have separate clocks. */
const FAILOVER_SLACK_MS = MINUTE_MS;
/** A run that claimed an epoch this long ago, and has stored nothing, failed. */
const CLAIM_LAPSES_MS = 15 * MINUTE_MS;

export type LastSeen = Pick<PollHeader, 'epoch' | 'began' | 'origins' | 'clockAheadMs'>;

interface Claim {
  cluster: string;
  at: number;
  /** The time of the poll that made the claim, which shows which life it belongs to. */
  polled: number | undefined;
  body: Buffer;
}

async function readClaim(store: Store, epoch: number): Promise<Claim | undefined> {
  const body = await store.get(INDEX.epochs + epoch);
  const { cluster, at, polled } = (body && parseJson(body)) ?? {};
  return (
    body && {
      cluster: typeof cluster === 'string' ? cluster : '',
      at: Number(at) || 0,
      polled: Number(polled) || undefined,
      body,
    }
  );
}

/** Records that an epoch belongs to this cluster. Returns false if another claim came first. */
export function claimEpoch(
  store: Store,
  { epoch, time }: Pick<PollHeader, 'epoch' | 'time'>,
  cluster: string,
  at: number,
  over?: Claim,
): Promise<boolean> {
  return store.swap(INDEX.epochs + epoch, over?.body, `${JSON.stringify({ cluster, at, polled: time })}\n`);
}

/** Returns the other cluster that has claimed an epoch, unless that cluster is excluded. */
export async function otherOwnerOf(store: Store, epoch: number, cluster: string): Promise<string | undefined> {
  const owner = (await readClaim(store, epoch))?.cluster;
  const record = owner && owner !== cluster ? await recordOf(store, owner) : undefined;
  return record && !record.excluded ? owner : undefined;
}

/** Returns the poll's own epoch, and the epochs from which its ResourceManager has recovered apps. */
function epochsOf({ epoch, origins }: LastSeen): number[] {
  return [...new Set([epoch, ...(origins?.appEpochs ?? [])])];
}

export interface ClusterPast {
  record: ClusterRecord | undefined;
  /** The epoch of the previous poll, if that can be read. */
  previousEpoch: number | undefined;
  /** The last sighting of the current life, which a restart must come after. Undefined if no life is going on. */
  lastSeen: LastSeen | undefined;
}

export interface NewPoll {
  header: PollHeader;
  /** The addresses at which the poll was taken. */
  rm: string[];
  open: () => Promise<StoredPoll>;
}

/**
 * Refuses a poll that would put another cluster's usage under this name, or this usage under a second name. If both
 * names are already being polled, it only warns, because refusing either could lose the one that is wanted.
 */
export async function checkIdentity(
  access: ClusterAccess,
  { record, previousEpoch, lastSeen }: ClusterPast,
  poll: NewPoll,
): Promise<string[]> {
  const { store, cluster, now } = access;
  const { name } = cluster;
  if (record?.excluded) {
    throw new UserError(
      `Cluster ${name} was taken out of the figures, so it is not polled. Stop this poller, or undo that with ` +
        `"yarn-usage clusters include ${name}".`,
    );
  }
  if (poll.header.epoch === previousEpoch) return [];
  const epochs = epochsOf(poll.header);
  const claims = await Promise.all(epochs.map((epoch) => readClaim(store, epoch)));
  const isAlive = lastSeen !== undefined;
  const isOurs = (claim: Claim | undefined): boolean => claim?.cluster === name && !isOfEarlierLife(claim, record);
  if (isAlive && !claims.some(isOurs)) refuseOtherManager(name, lastSeen, poll.header);

  let [own] = claims;
  const isEstablished =
    isAlive && record !== undefined && (record.rm?.some((address) => poll.rm.includes(address)) ?? true);
  const warnings = new Set<string>();
  const check = async (made: Claim | undefined): Promise<void> => {
    const claim = made && (await passedOn(store, made, epochs));
    if (!claim || claim.cluster === name || areTwoInEmr(name, claim.cluster)) return;
    if (!(await isSameManager(access, claim, poll))) return;
    const remedy = `take one out of the figures with "yarn-usage clusters exclude NAME"`;
    if (isEstablished) {
      warnings.add(`Its ResourceManager is also polled as ${claim.cluster}, so all is billed twice: ${remedy}.`);
      return;
    }
    const advice = isOfEarlierLife(claim, await recordOf(store, claim.cluster))
      ? 'That name has moved on, and what came before is billed under it. Poll this one into another store'
      : `Give --cluster ${claim.cluster}, or ${remedy}`;
    throw new OtherNameError(
      claim.cluster,
      `This ResourceManager is cluster ${claim.cluster} in ${store.locate('')}. As ${name} too, everyone would pay twice, ` +
        `so the poll was not stored. ${advice}.`,
    );
  };
  for (const claim of claims) await check(claim);
  if ((isAlive && isOurs(own)) || warnings.size > 0) return [...warnings];
  // The epochs of recovered apps are claimed too, so that their logs are recognised as this cluster's.
  for (const [index, epoch] of epochs.entries()) {
    if (index > 0 && !claims[index]) await claimEpoch(store, { epoch, time: poll.header.time }, name, now());
  }
  // If two first polls race, one gets the claim, and the other is checked against it.
  if (!(await claimEpoch(store, poll.header, name, now(), own))) {
    own = await readClaim(store, poll.header.epoch);
    await check(own);
  }
  return [...warnings];
}

async function recordOf(store: Store, name: string): Promise<Partial<ClusterRecord> | undefined> {
  return name ? unlessUserError(readRecord(store, name)) : undefined;
}

/** A name can move to a new cluster, and a claim from its earlier life does not count for the current one. */
function isOfEarlierLife({ polled = Infinity }: Claim, record: Partial<ClusterRecord> | undefined): boolean {
  return polled <= (record?.lives?.at(-2)?.to ?? 0);
}

/** A claim that is damaged, or whose name was taken out of the figures, passes to the cluster that polls the epoch. */
async function passedOn(store: Store, claim: Claim, epochs: readonly number[]): Promise<Claim | undefined> {
  if (claim.cluster && !(await recordOf(store, claim.cluster))?.excluded) return claim;
  for (const cluster of await openNames(store)) {
    const { excluded, epoch = 0 } = (await recordOf(store, cluster)) ?? {};
    if (!excluded && epochs.includes(epoch)) return { ...claim, cluster };
  }
  return undefined;
}

/**
 * Refuses a new epoch that cannot be a restart. A restart follows the last poll, or recovers the cluster's own apps.
 */
function refuseOtherManager(name: string, previous: LastSeen, header: PollHeader): void {
  const [own, epochs] = [epochsOf(previous), epochsOf(header)];
  const oldest = Math.min(...epochs);
  // The last poll's time as the ResourceManager's clock would now tell it, if that clock was set back since.
  const setBack = (previous.clockAheadMs ?? 0) - Math.max(0, header.clockAheadMs ?? 0);
  const lastPolled = previous.began - Math.max(0, setBack);
  if (epochs.some((epoch) => own.includes(epoch)) || oldest >= lastPolled - FAILOVER_SLACK_MS) return;
  throw new UserError(
    `This is not the ResourceManager of cluster ${name}: it has been running since ${new Date(oldest).toISOString()}, ` +
      `before the last poll of ${name}. The poll was not stored. Check the address. To move the name to it on purpose, ` +
      `run "yarn-usage clusters retire ${name}" and poll again.`,
  );
}

/** Two clusters can start in the same millisecond, so a shared epoch counts only if their apps do not contradict it. */
async function isSameManager({ store, now }: ClusterAccess, claim: Claim, poll: NewPoll): Promise<boolean> {
  const record = await recordOf(store, claim.cluster);
  const log = new PollLog(store, claim.cluster);
  const newest = claim.cluster ? (await log.newest(poll.header.time)).at(-1) : undefined;
  if (!newest) return record !== undefined || now() - claim.at < CLAIM_LAPSES_MS;
  const theirs = await log.read(newest);
  if (theirs?.header.epoch !== poll.header.epoch) return true;

  const starts = new Map<string, number>();
  const newestNumber = (each: StoredPoll, visit: (id: string, started: number) => void): number => {
    let highest = 0;
    for (const apps of each.batches()) {
      for (const { id, started } of apps) {
        const { epoch, number } = partsOfId(id);
        if (epoch === poll.header.epoch) highest = Math.max(highest, number);
        if (started > 0) visit(id, started);
      }
    }
    return highest;
  };
  const theirNewest = newestNumber(theirs, (id, started) => starts.set(id, started));
  let [agree, differ] = [0, 0];
  const ourNewest = newestNumber(await poll.open(), (id, started) => {
    if (starts.get(id) === started) agree++;
    else if (starts.has(id)) differ++;
  });
  return agree + differ > 0 ? agree > differ : ourNewest >= theirNewest;
}
