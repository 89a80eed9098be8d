import { parseJson } from '../base/json.js';
import { EMR } from './keys.js';
import type { Store } from './store.js';

/** When discovery last asked EMR about a cluster, so that no call is spent twice. Losing it costs only calls. */
export interface Followed {
  /** When discovery first saw it, or when it was asked for again. */
  since: number;
  region?: string;
  describedAt?: number;
  /** A hash of the settings by which it was then taken or passed over. */
  selection?: string;
  phase?: string;
  /** Its tags are not the wanted ones, or EMR would not describe it. */
  passedOver?: 'tags' | 'refused';
  primariesAt?: number;
  instancesAt?: number;
  /** How many its last listing had. */
  instanceCount?: number;
  /** Where a listing that ran out of time goes on. */
  listing?: { began: number; filter: number; marker?: string; count: number };
}

/** How far EMR's list of new clusters has been read. */
export interface Listed {
  at: number;
  /** The ids that the next listing will return again, because the two overlap. */
  ids: string[];
}

/** What has been read of a cluster's archived logs. Losing it costs only reading them again. */
export interface ArchiveProgress {
  /** The name under which they are stored. */
  cluster: string;
  lookedAt: number;
  /** The files that will not change. */
  read: string[];
  /** The last run stopped for lack of time. */
  isUnfinished?: boolean;
  /** Some of it could not be read. */
  hasFailed?: boolean;
  /** The cluster has ended, and its days are written. */
  isClosed?: boolean;
  /** No more of its log is to be expected. */
  isWhole?: boolean;
}

/** A small JSON file that only saves work, so one that is damaged counts as absent. */
class Note<Content> {
  constructor(
    private readonly store: Store,
    readonly key: string,
    private readonly required: keyof Content & string,
  ) {}

  async read(): Promise<Content | undefined> {
    const body = await this.store.get(this.key);
    const content = body && parseJson(body);
    return Number.isFinite(content?.[this.required]) ? (content as Content) : undefined;
  }

  write(content: Content): Promise<void> {
    return this.store.put(this.key, `${JSON.stringify(content)}\n`);
  }

  delete(): Promise<void> {
    return this.store.delete(this.key);
  }
}

export function followedNote(store: Store, id: string): Note<Followed> {
  return new Note(store, EMR.followed + id, 'since');
}

/** Has discovery look at a cluster again, and at its log, though it had finished with it. */
export async function followAgain(store: Store, id: string, now: number): Promise<void> {
  const note = followedNote(store, id);
  await note.write({ ...(await note.read()), since: now });
}

export function listedNote(store: Store, region: string): Note<Listed> {
  return new Note(store, `${EMR.listed}${region}.json`, 'at');
}

export function archiveNote(store: Store, id: string): Note<ArchiveProgress> {
  return new Note(store, `${EMR.archives}${id}.json`, 'lookedAt');
}
