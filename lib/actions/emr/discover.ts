import { setTimeout as sleep } from 'node:timers/promises';
import { Calendar, checkDate, DAY_MS, HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { UserError, unlessUserError } from '../../base/errors.js';
import { mapAhead } from '../../base/read-ahead.js';
import { namesUnder, openNames } from '../../clusters/cluster-index.js';
import { READS_AT_ONCE } from '../../clusters/directory.js';
import { givenNameOf, readEmrFacts, storedNameOf } from '../../clusters/emr-facts.js';
import { EASTERNMOST, inAnyZone } from '../../clusters/named-days.js';
import { EMR_ID, type EmrSelection } from '../../settings/settings.js';
import type { Phase } from '../../sources/emr/answers.js';
import { EmrClient, EmrRefusalError } from '../../sources/emr/client.js';
import { OutOfCallsError, RateLimiter } from '../../sources/emr/rate-limiter.js';
import { archiveNote, followAgain, followedNote, listedNote } from '../../store/emr-notes.js';
import { EMR } from '../../store/keys.js';
import type { Store } from '../../store/store.js';
import { type EmrAccess, FollowedCluster } from './followed-cluster.js';
import type { Visit } from './visit.js';

/** A new cluster may take a moment to show in the list. */
const LIST_OVERLAP_MS = 10 * MINUTE_MS;
const TAGS_EVERY_MS = HOUR_MS;
/** For how long after a cluster's end more of its log is looked for. */
const LATE_LOGS_MS = 7 * DAY_MS;
/** The share of the time between two runs in which one makes calls, so that runs do not overlap. */
const BUSY_SHARE = 0.8;
const LONGEST_RUN_MS = 4 * MINUTE_MS;
const PRIORITY = { live: 0, justEnded: 1, old: 2 };

export interface DiscoveryTask {
  store: Store;
  discovery: EmrSelection;
  now: () => number;
  sleep?: (ms: number) => Promise<unknown>;
  progress?: (text: string) => void;
  /** Starts the cluster's own run. It is called as soon as enough is known of the cluster. */
  onVisit(visit: Visit): void;
}

export interface DiscoveryRequest {
  /** Looks at this cluster alone. */
  only?: string;
  /** Also includes the clusters that were created since this time and have ended. */
  since?: number;
  /** For how long calls may be made. */
  withinMs?: number;
  /** For how long the lists may be read, if that is longer. */
  listsWithinMs?: number;
}

export interface DiscoveryOutcome {
  /** How many selected clusters have not ended. */
  live: number;
  /** How many clusters are new, whether selected or not. */
  found: number;
  passedOver: number;
  /** How many clusters need a call that the API quota did not allow. The next run continues with them. */
  waiting: number;
  failures: { cluster: string; cause: string }[];
}

/**
 * Asks EMR what is new, stores it, and requests a visit of each cluster that needs one. It calls no ResourceManager.
 */
export async function discover(task: DiscoveryTask, request: DiscoveryRequest = {}): Promise<DiscoveryOutcome> {
  const { now, discovery } = task;
  const { withinMs = Math.min(LONGEST_RUN_MS, BUSY_SHARE * discovery.pollMinutes * MINUTE_MS) } = request;
  const { listsWithinMs = withinMs } = request;
  const began = now();
  const emr = new EmrClient(
    new RateLimiter(
      { now, sleep: task.sleep ?? sleep },
      (operation) => began + (operation === 'ListClusters' ? listsWithinMs : withinMs),
    ),
  );
  try {
    return await new DiscoveryRun({ ...task, emr, region: await emr.region() }).run(request);
  } finally {
    emr.close();
  }
}

/** Returns the start of a day in the easternmost zone, so that no zone's day is cut short. With no day, returns 0. */
export function sinceOf(from: string | undefined, now: number): number {
  const date = inAnyZone({ from }, now).from;
  return date === undefined ? 0 : Calendar.of(EASTERNMOST).day(checkDate(date)).start;
}

class DiscoveryRun {
  private live = new Map<string, Phase>();
  private doubted = new Set<string>();
  private readonly waiting = new Set<string>();
  private readonly failures = new Map<string, string>();
  private readonly dropped = new Set<string>();
  private listedAt = 0;

  constructor(private readonly task: DiscoveryTask & EmrAccess) {}

  async run({ only, since }: DiscoveryRequest): Promise<DiscoveryOutcome> {
    const { store, now } = this.task;
    this.doubted = new Set(await namesUnder(store, EMR.doubted));
    const { ids, found } = only === undefined ? await this.list(since) : { ids: [only], found: 0 };
    const opened = await mapAhead(ids, READS_AT_ONCE, (id) => this.attempt(id, FollowedCluster.open(this.task, id)));
    // API calls go first to the clusters that can be polled, then to those that have just ended, and last to old ones.
    const rank = ({ id, facts }: FollowedCluster): number =>
      PRIORITY[this.live.has(id) ? 'live' : facts ? 'justEnded' : 'old'];
    const clusters = opened
      .flatMap((cluster) => (cluster?.isInRegion ? cluster : []))
      .sort((a, b) => rank(a) - rank(b));
    if (only !== undefined) for (const { note } of clusters) note.since = now();
    await Promise.all(clusters.map((cluster) => this.step(cluster, () => this.update(cluster, only !== undefined))));

    // Work that is not urgent gets the remaining calls, longest overdue first.
    const oldestFirst = (time: 'describedAt' | 'instancesAt'): FollowedCluster[] =>
      clusters.filter(({ id }) => !this.failures.has(id)).sort((a, b) => (a.note[time] ?? 0) - (b.note[time] ?? 0));
    const hasOldTags = ({ id, note }: FollowedCluster): boolean =>
      this.live.has(id) && now() - (note.describedAt ?? now()) >= TAGS_EVERY_MS;
    await Promise.all([
      this.inTurn(oldestFirst('describedAt').filter(hasOldTags), (cluster) => this.describe(cluster)),
      this.inTurn(
        oldestFirst('instancesAt').filter(({ needsInstances }) => needsInstances),
        (cluster) => this.listInstances(cluster),
      ),
    ]);
    return {
      live: clusters.filter(({ facts }) => facts && facts.ended === undefined).length,
      found,
      passedOver: clusters.filter(({ note }) => note.passedOver === 'tags').length,
      waiting: this.waiting.size,
      failures: [...this.failures].map(([cluster, cause]) => ({ cluster, cause })),
    };
  }

  /** Starts following each new cluster. One can start and end between two runs, or drop out of a filtered list. */
  private async list(since: number | undefined): Promise<{ ids: string[]; found: number }> {
    const { store, emr, discovery, region, now } = this.task;
    const before = await listedNote(store, region).read();
    this.listedAt = now();
    this.live = await emr.listClusters();
    const lastListed = before?.at ?? (await this.newestCreation()) ?? this.listedAt;
    const recent = [...(await emr.listClusters(lastListed - LIST_OVERLAP_MS)).keys()];
    const past = since === undefined ? [] : [...(await emr.listClusters(since)).keys()];
    const followed = new Set(await namesUnder(store, EMR.followed));
    const met = new Set(before?.ids);
    const named = await mapAhead(discovery.emrIds, READS_AT_ONCE, async (id) =>
      followed.has(id) || givenNameOf(await unlessUserError(readEmrFacts(store, id))) ? [] : [id],
    );
    const unfinished = (await openNames(store)).filter((name) => EMR_ID.test(name));
    const candidates = [...this.live.keys(), ...recent.filter((id) => !met.has(id)), ...named.flat(), ...unfinished];
    const fresh = [...new Set([...candidates, ...past])].filter((id) => !followed.has(id));
    await mapAhead(fresh, READS_AT_ONCE, (id) => followedNote(store, id).write({ since: now(), region }));
    // Importing a cluster again makes us look for its logs again.
    await mapAhead(
      past.filter((id) => followed.has(id) && !this.live.has(id)),
      READS_AT_ONCE,
      (id) => followAgain(store, id, now()),
    );
    await listedNote(store, region).write({ at: this.listedAt, ids: recent });
    return { ids: [...followed, ...fresh].filter((id) => EMR_ID.test(id)), found: fresh.length };
  }

  /** Replaces a lost note of how far the list was read. Returns undefined in the first run. */
  private async newestCreation(): Promise<number | undefined> {
    const { store, region } = this.task;
    const ids = await namesUnder(store, EMR.facts, '.json');
    const all = await mapAhead(ids, READS_AT_ONCE, (id) => unlessUserError(readEmrFacts(store, id)));
    return all.flatMap((facts) => (facts?.region === region ? facts.created : [])).sort((a, b) => b - a)[0];
  }

  private async update(cluster: FollowedCluster, isAskedFor: boolean): Promise<void> {
    const { store, now } = this.task;
    const { id, note } = cluster;
    const listed = this.live.get(id);
    const isOver = cluster.facts?.ended !== undefined && note.phase === 'ended';
    const isDescribed = !isOver && (listed === undefined || listed !== note.phase || cluster.hasOtherSettings);
    const seen = isDescribed ? now() : this.listedAt;
    if (isDescribed) await this.describe(cluster);
    const { facts } = cluster;
    if (!facts) {
      const isGivenUp = note.passedOver === 'refused' && listed === undefined;
      return note.phase === 'ended' || isGivenUp ? this.drop(cluster) : undefined;
    }
    const awaitsName = this.task.discovery.emrIds.includes(id) && !givenNameOf(facts);
    if (facts.ended !== undefined) return this.updateEnded(cluster, facts.ended, isAskedFor || awaitsName);
    if (note.phase === 'starting') return;
    if (note.primariesAt === undefined || this.doubted.has(id)) {
      await this.listPrimaries(cluster);
      if (this.doubted.has(id)) await store.delete(EMR.doubted + id);
    }
    this.task.onVisit({ id, seen, confirmed: note.primariesAt ?? 0 });
  }

  private async updateEnded(cluster: FollowedCluster, ended: number, isAskedFor: boolean): Promise<void> {
    const { store, now } = this.task;
    const { id, note, facts } = cluster;
    const stored = await archiveNote(store, id).read();
    const progress = facts && stored?.cluster === storedNameOf(facts) ? stored : undefined;
    if (progress?.isClosed && !progress.isUnfinished && progress.lookedAt >= note.since && !isAskedFor) {
      const age = progress.lookedAt - ended;
      if (progress.isWhole || age > LATE_LOGS_MS) return cluster.needsInstances ? undefined : this.drop(cluster);
      // The later it gets, the less likely a log is to come.
      if (now() - progress.lookedAt < age / 4) return;
    }
    // The list of primaries shows whose logs are still to come. After a day, no more are expected.
    const needsPrimaries = facts?.primaries?.length !== 1 && (note.primariesAt ?? 0) < ended && now() - ended < DAY_MS;
    if (needsPrimaries) await this.listPrimaries(cluster);
    this.task.onVisit({ id, seen: 0, confirmed: 0 });
  }

  private async describe(cluster: FollowedCluster): Promise<void> {
    try {
      await cluster.describe();
    } catch (error) {
      if (!(error instanceof EmrRefusalError)) throw error;
      const cause =
        `${error.message} It may be in another region or account, hidden by VisibleToAllUsers, ` +
        'or over two months past its end.';
      if (cluster.facts) throw new UserError(cause);
      Object.assign(cluster.note, {
        passedOver: 'refused',
        phase: this.live.get(cluster.id),
        describedAt: this.task.now(),
      });
      this.failures.set(cluster.id, cause);
    }
  }

  /** A failure here is not fatal: the cluster still gets its record, and its logs are still found. */
  private async listPrimaries(cluster: FollowedCluster): Promise<void> {
    await cluster.listPrimaries().catch((error) => {
      if (error instanceof OutOfCallsError || !(error instanceof UserError)) throw error;
      this.failures.set(cluster.id, error.message);
    });
  }

  private async listInstances(cluster: FollowedCluster): Promise<void> {
    this.task.progress?.(`Listing the instances of ${cluster.id}`);
    await cluster.listInstances().catch((error) => {
      // A marker from an earlier run may have lapsed.
      if (error instanceof EmrRefusalError) cluster.note.listing = undefined;
      throw error;
    });
  }

  private async drop({ id }: FollowedCluster): Promise<void> {
    this.dropped.add(id);
    await followedNote(this.task.store, id).delete();
    if (this.doubted.has(id)) await this.task.store.delete(EMR.doubted + id);
  }

  private async inTurn(clusters: FollowedCluster[], work: (cluster: FollowedCluster) => Promise<void>): Promise<void> {
    for (const cluster of clusters.filter(({ id }) => !this.dropped.has(id))) {
      await this.step(cluster, () => work(cluster));
    }
  }

  private async step(cluster: FollowedCluster, work: () => Promise<void>): Promise<void> {
    await this.attempt(cluster.id, work());
    if (!this.dropped.has(cluster.id)) await this.attempt(cluster.id, cluster.saveNote());
  }

  /** One cluster's failure does not stop the others. */
  private attempt<Result>(id: string, work: Promise<Result>): Promise<Result | undefined> {
    return work.catch((error) => {
      if (error instanceof OutOfCallsError) this.waiting.add(id);
      else if (error instanceof UserError) this.failures.set(id, error.message);
      else throw error;
      return undefined;
    });
  }
}
