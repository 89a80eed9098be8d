import { UserError } from '../base/errors.js';
import { canonicalJson, parseJson } from '../base/json.js';
import { changeFile } from '../store/change-file.js';
import { emrIdsFolder, emrKey } from '../store/keys.js';
import type { Store } from '../store/store.js';

const FORMAT = 1;

export interface Primary {
  instance: string;
  /** Its private address and DNS name. Once it is gone, they may be another node's. */
  address?: string;
  host?: string;
  isGone?: boolean;
}

/**
 * What EMR has reported of a cluster. It is stored because EMR forgets instances after 30 days, and clusters after 60.
 */
export interface EmrFacts {
  id: string;
  /** EMR's own name for it, which is any text. */
  name: string;
  tags: Record<string, string>;
  created: number;
  /** When it could first run a step. */
  ready?: number;
  ended?: number;
  /** EMR's code for the cause, if it broke down and was not shut down. */
  failure?: string;
  /** Every EC2 instance and EBS volume that it has had, by which the bill's rows are found. */
  instances: string[];
  volumes: string[];
  /** Every primary node that it has had. */
  primaries?: Primary[];
  region?: string;
  hasFleets?: boolean;
  logUri?: string;
  /** The group that the settings derive from its name and tags. */
  group?: string;
  /** The name under which it is stored, if that is not its id. */
  storedAs?: string;
  /**
   * A name that it was given after its id already had a history. It stays stored under the id, with this as its group.
   */
  listedAs?: string;
}

function decode(store: Store, id: string, body: Buffer): EmrFacts {
  const { format, ...facts } = parseJson(body) ?? {};
  const isSound = Number.isFinite(facts.created) && [facts.instances, facts.volumes].every(Array.isArray);
  if (format === FORMAT && facts.id === id && isSound) return facts as unknown as EmrFacts;
  throw new UserError(
    `${store.locate(emrKey(id))} is damaged, or from a newer version of yarn-usage. Restore it, or delete it while EMR still lists the cluster.`,
  );
}

export async function readEmrFacts(store: Store, id: string): Promise<EmrFacts | undefined> {
  const body = await store.get(emrKey(id));
  return body && decode(store, id, body);
}

export function encodeEmrFacts(facts: EmrFacts): string {
  return `${JSON.stringify({ format: FORMAT, ...facts })}\n`;
}

/** `change` is called again if another run changes the facts meanwhile. */
export function changeEmrFacts(
  store: Store,
  id: string,
  change: (stored: EmrFacts | undefined) => EmrFacts,
): Promise<EmrFacts> {
  return changeFile(store, emrKey(id), (body) => {
    const stored = body && decode(store, id, body);
    const facts = change(stored);
    if (canonicalJson(facts) === canonicalJson(stored)) return { result: facts };
    return { result: facts, newBody: encodeEmrFacts(facts) };
  });
}

export function storedNameOf({ id, storedAs = id }: EmrFacts): string {
  return storedAs;
}

/** The name that someone gave it, once the two are known to be one cluster. */
export function givenNameOf(facts: EmrFacts | undefined): string | undefined {
  return facts?.storedAs ?? facts?.listedAs;
}

/** Returns the facts of each EMR cluster that has had a name, oldest first. They restore a deleted record. */
export async function emrFactsOfName(store: Store, name: string): Promise<EmrFacts[]> {
  const all: EmrFacts[] = [];
  for await (const key of store.list(emrIdsFolder(name))) {
    const facts = await readEmrFacts(store, key.slice(emrIdsFolder(name).length));
    if (facts) all.push(facts);
  }
  return all.sort((a, b) => a.created - b.created);
}
