import { DAY_MS, HOUR_MS } from '../../base/calendar.js';
import { canonicalJson, shortHash } from '../../base/json.js';
import { changeEmrFacts, type EmrFacts, readEmrFacts } from '../../clusters/emr-facts.js';
import type { EmrSelection } from '../../settings/settings.js';
import type { InstancePage } from '../../sources/emr/answers.js';
import type { EmrClient, InstanceFilter } from '../../sources/emr/client.js';
import { groupOfEmrCluster, isWanted } from '../../sources/emr/selection.js';
import { type Followed, followedNote } from '../../store/emr-notes.js';
import type { Store } from '../../store/store.js';

/** EMR lists no more instances than this for one filter, and none that ended over 30 days ago. */
const MOST_LISTED = 2000;
const INSTANCES_KEPT_MS = 30 * DAY_MS;
const INSTANCES_EVERY_MS = 6 * HOUR_MS;
const MANY_INSTANCES_EVERY_MS = HOUR_MS;
const LIVE = ['AWAITING_FULFILLMENT', 'PROVISIONING', 'BOOTSTRAPPING', 'RUNNING'] as const;
/** The first filter is enough unless it reaches EMR's limit on listed instances. */
const FILTERS: InstanceFilter[] = [
  {},
  ...(['CORE', 'TASK'] as const).flatMap((role): InstanceFilter[] => [
    { role, states: [...LIVE] },
    { role, states: ['TERMINATED'] },
  ]),
];

export interface EmrAccess {
  store: Store;
  emr: EmrClient;
  discovery: EmrSelection;
  region: string;
  now: () => number;
}

/** One cluster in a run of discovery: what is stored of it, and the calls that bring that up to date. */
export class FollowedCluster {
  private stored: string | undefined;

  static async open(access: EmrAccess, id: string): Promise<FollowedCluster> {
    const [note, facts] = await Promise.all([followedNote(access.store, id).read(), readEmrFacts(access.store, id)]);
    // If the facts were deleted, the note's times are dropped. Otherwise they would stop the facts being fetched again.
    const isUsable = note && (facts || note.passedOver);
    const cluster = new FollowedCluster(
      access,
      id,
      isUsable ? note : { since: note?.since ?? access.now(), region: note?.region },
      facts,
    );
    cluster.stored = note && canonicalJson(note);
    return cluster;
  }

  private constructor(
    private readonly access: EmrAccess,
    readonly id: string,
    readonly note: Followed,
    public facts: EmrFacts | undefined,
  ) {}

  /** Once a cluster is stored it is still followed, even if its tags change. */
  async describe(): Promise<void> {
    const { emr, discovery, region, now } = this.access;
    const { phase, ...told } = await emr.describe(this.id);
    const isTaken = this.facts !== undefined || isWanted(told, discovery);
    if (isTaken) {
      await this.change((known) => ({
        ...(known ?? { instances: [], volumes: [] }),
        ...told,
        region,
        ready: known?.ready ?? told.ready,
        // If two runs overlap, the later one may bring the older answer.
        ended: known?.ended ?? (phase === 'ended' ? (told.ended ?? now()) : undefined),
        failure: known?.failure ?? told.failure,
        group: groupOfEmrCluster(told, discovery),
      }));
    }
    const passedOver = isTaken ? undefined : 'tags';
    Object.assign(this.note, { describedAt: now(), phase, passedOver, selection: this.selection });
  }

  /** A store can serve the discovery of several regions, each of which leaves the others' clusters alone. */
  get isInRegion(): boolean {
    const { region } = this.access;
    return (this.facts?.region ?? this.note.region ?? region) === region;
  }

  /** The settings that choose and group clusters have changed since it was described. */
  get hasOtherSettings(): boolean {
    return this.note.selection !== undefined && this.note.selection !== this.selection;
  }

  private get selection(): string {
    const { tags, groupBy, emrIds } = this.access.discovery;
    return shortHash([tags, groupBy, emrIds.includes(this.id)]);
  }

  async listPrimaries(): Promise<void> {
    const { emr, now } = this.access;
    const facts = this.facts as EmrFacts;
    const found: InstancePage['instances'] = [];
    let [marker, isListed]: [string | undefined, boolean] = [undefined, this.isForgotten];
    while (!isListed) {
      const page: InstancePage = await emr.listInstances(facts, { role: 'MASTER' }, marker);
      found.push(...page.instances);
      [marker, isListed] = [page.marker, !page.marker];
    }
    const listedAt = now();
    await this.change((known = facts) => {
      const primaries = new Map(known.primaries?.map((each) => [each.instance, { ...each, isGone: true }]));
      for (const { instance, address, host, isGone } of found) {
        const old = primaries.get(instance);
        primaries.set(instance, { instance, address: address ?? old?.address, host: host ?? old?.host, isGone });
      }
      return { ...withInstances(known, found), primaries: [...primaries.values()] };
    });
    this.note.primariesAt = listedAt;
  }

  get needsInstances(): boolean {
    const { facts, note } = this;
    if (!facts || this.isForgotten || note.phase === 'starting') return false;
    const { instancesAt = 0, instanceCount = 0 } = note;
    if (facts.ended !== undefined) return instancesAt < Math.min(facts.ended, note.describedAt ?? facts.ended);
    const interval = instanceCount >= MOST_LISTED / 2 ? MANY_INSTANCES_EVERY_MS : INSTANCES_EVERY_MS;
    return this.access.now() - instancesAt >= interval;
  }

  /** Adds to the known instances, because Spot instances come and go. Progress is kept if the API quota runs out. */
  async listInstances(): Promise<void> {
    const { emr, now } = this.access;
    const { note } = this;
    const facts = this.facts as EmrFacts;
    const found: InstancePage['instances'] = [];
    note.listing ??= { began: now(), filter: 0, count: 0 };
    const { listing } = note;
    try {
      while (listing.filter < FILTERS.length) {
        const page = await emr.listInstances(facts, FILTERS[listing.filter] as InstanceFilter, listing.marker);
        found.push(...page.instances);
        listing.count += page.count;
        listing.marker = page.marker;
        if (!page.marker) listing.filter = listing.count < MOST_LISTED ? FILTERS.length : listing.filter + 1;
      }
      Object.assign(note, { listing: undefined, instancesAt: listing.began, instanceCount: listing.count });
    } finally {
      await this.change((known = facts) => withInstances(known, found)).catch((error) => {
        Object.assign(note, { listing: undefined, instancesAt: undefined });
        throw error;
      });
    }
  }

  async saveNote(): Promise<void> {
    const text = canonicalJson(this.note);
    if (text !== this.stored) await followedNote(this.access.store, this.id).write(this.note);
    this.stored = text;
  }

  private get isForgotten(): boolean {
    return this.access.now() - (this.facts?.ended ?? Number.POSITIVE_INFINITY) > INSTANCES_KEPT_MS;
  }

  private async change(change: (known: EmrFacts | undefined) => EmrFacts): Promise<void> {
    this.facts = await changeEmrFacts(this.access.store, this.id, change);
  }
}

function withInstances(facts: EmrFacts, found: InstancePage['instances']): EmrFacts {
  const union = (known: string[], more: string[]): string[] => [...new Set([...known, ...more])].sort();
  const [instances, volumes] = [found.map(({ instance }) => instance), found.flatMap((each) => each.volumes)];
  return { ...facts, instances: union(facts.instances, instances), volumes: union(facts.volumes, volumes) };
}
