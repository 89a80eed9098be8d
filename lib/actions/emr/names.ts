/** A cluster that is found in EMR, and is also listed by hand or polls itself, is stored under one name. */
import { Calendar, HOUR_MS } from '../../base/calendar.js';
import { UserError, unlessUserError } from '../../base/errors.js';
import { mapAhead } from '../../base/read-ahead.js';
import { endedNames, markOpen, openNames } from '../../clusters/cluster-index.js';
import { ClusterDirectory, READS_AT_ONCE } from '../../clusters/directory.js';
import { changeEmrFacts, type EmrFacts, givenNameOf, readEmrFacts, storedNameOf } from '../../clusters/emr-facts.js';
import { EMR_CLOCK_SLACK_MS, withEmrFacts } from '../../clusters/emr-lives.js';
import { daysOfLives } from '../../clusters/lives.js';
import { OtherNameError } from '../../clusters/other-name.js';
import {
  type ClusterRecord,
  encodeRecord,
  type KnownCluster,
  knownCluster,
  readRecord,
} from '../../clusters/record.js';
import { dayRulesOf } from '../../clusters/time-zone.js';
import { NEVER } from '../../ledger/logs/spans.js';
import { type Discovery, EMR_ID } from '../../settings/settings.js';
import { isAddressOf } from '../../sources/emr/addresses.js';
import { followAgain } from '../../store/emr-notes.js';
import { EMR, emrIdsFolder, FOLDERS, recordKey } from '../../store/keys.js';
import { setExcluded } from '../exclude.js';
import { openCluster } from '../open-cluster.js';
import { type ClusterTask, type StoreTask, taskFor } from '../task.js';
import { confirmsEmrId } from './listed-id.js';

/**
 * A first poll takes all that the ResourceManager remembers, so a name whose polls start this much later loses nothing.
 */
const LONGEST_HEAD_START_MS = HOUR_MS;

async function recordOf({ store }: StoreTask, name: string): Promise<ClusterRecord | undefined> {
  // Looking for a cluster that has no record would list every day in the store.
  if (!(await store.get(recordKey(name)))) return undefined;
  return (await new ClusterDirectory(store, true).find(name))?.record;
}

/** Adds EMR's facts to the cluster's record. `seen` is when EMR last reported that the cluster had not ended. */
export async function recordEmrFacts(task: ClusterTask, facts: EmrFacts, seen = 0): Promise<KnownCluster> {
  const { store, cluster } = task;
  const { name } = cluster;
  const blank = (): ClusterRecord => ({ ...dayRulesOf(task, undefined), lives: [], lastPoll: 0, group: cluster.group });
  const change = (record: ClusterRecord): ClusterRecord => withEmrFacts(record, name, facts, seen);
  const mark = emrIdsFolder(name) + facts.id;
  if (!(await store.get(mark))) {
    if (name === facts.id) {
      // The store can have no days under a new id, so none are searched for.
      const first = knownCluster(name, change(blank()));
      await markOpen(store, name);
      await store.putIfAbsent(recordKey(name), encodeRecord(first, daysOfLives(first)));
    }
    await store.put(mark, '');
  }
  return openCluster(task, change, (await store.get(recordKey(name))) ? undefined : blank());
}

/** The name in the settings or the store that is known to stand for a cluster, by its id or by its address. */
export async function otherNameOf(
  task: StoreTask,
  discovery: Discovery,
  facts: EmrFacts,
  searchesStore: boolean,
): Promise<string | undefined> {
  const { listed } = discovery;
  const named = listed.find(({ emrId }) => emrId === facts.id);
  if (named) return (await confirmsEmrId(task, discovery, named, facts)) ? named.name : undefined;
  const running = facts.ended === undefined ? (facts.primaries ?? []).filter(({ isGone }) => !isGone) : [];
  for (const cluster of listed.filter(({ emrId, rm }) => !emrId && isAddressOf(rm, running))) {
    if (!(await endedOwnerOf({ ...task, cluster }))) return cluster.name;
  }
  if (!searchesStore) return undefined;
  const { store } = task;
  const days = Calendar.of('UTC');
  const range = { from: days.dateOf(facts.created - 24 * HOUR_MS), to: days.dateOf(task.now()) };
  const stored = [...(await openNames(store)), ...(await endedNames(store, range))];
  const names = [...new Set([...stored, ...(await store.folders(FOLDERS.inbox))])].filter((name) => !EMR_ID.test(name));
  const idIn = (name: string): string | undefined => /(?<![A-Za-z0-9])j-[0-9A-Z]{8,}(?![A-Za-z0-9])/.exec(name)?.[0];
  const others = names.filter((name) => !idIn(name));
  const records = await mapAhead(others, READS_AT_ONCE, (name) => unlessUserError(recordOf(task, name)));
  return names.find((name) => idIn(name) === facts.id) ?? others.find((_, index) => isRecordOf(records[index], facts));
}

/** Whether the record has the cluster's id, or was last polled at a primary's address while the cluster ran. */
function isRecordOf(record: ClusterRecord | undefined, facts: EmrFacts): boolean {
  if (!record || record.excluded) return false;
  const { emrId, earlierEmrIds = [], rm = [], epoch = 0, lastPoll } = record;
  const { id, created, ended = NEVER, primaries = [] } = facts;
  const isOfItsTime = epoch >= created - EMR_CLOCK_SLACK_MS && lastPoll <= ended;
  return [emrId, ...earlierEmrIds].includes(id) || (!emrId && isOfItsTime && isAddressOf(rm, primaries));
}

/**
 * Merges a name that the user gave with an id that discovery found, and returns the cluster's facts. The cluster is
 * stored under the name, unless the id has the longer history. `since` is the name's first poll, if that is not stored
 * yet.
 */
export async function joinNames(task: StoreTask, name: string, known: EmrFacts, since = task.now()): Promise<EmrFacts> {
  const { store, now } = task;
  const { id } = known;
  const [found, given] = await Promise.all([recordOf(task, id), recordOf(task, name)]);
  const isTaken = given !== undefined && (await standsForAnother(task, given, known, found));
  const life = isTaken
    ? undefined
    : given?.lives.find(({ to = given.lastPoll }) => to >= (known.ready ?? known.created));
  const began = found?.lives[0]?.firstPoll ?? Number.POSITIVE_INFINITY;
  const keepsId = isTaken || began < Math.min(since, life?.firstPoll ?? since) - LONGEST_HEAD_START_MS;
  const facts = await changeEmrFacts(store, id, (stored = known) =>
    givenNameOf(stored) ? stored : { ...stored, [keepsId ? 'listedAs' : 'storedAs']: name },
  );
  if (facts.listedAs === name) {
    if (!(await store.get(EMR.aliases + name))?.equals(Buffer.from(id))) await store.put(EMR.aliases + name, id);
    if (life && given?.lives.length === 1 && !given.excluded) await mergeInto(task, name, id);
  } else if (facts.storedAs === name && known.storedAs !== name) {
    // Its logs and its days are now due under the other name.
    await followAgain(store, id, now());
  }
  await retireId(task, facts);
  return facts;
}

/** A name cannot hold two clusters that run at the same time, as when it is moved to a successor early. */
async function standsForAnother(
  { store }: StoreTask,
  given: ClusterRecord,
  { id, created, ready = created }: EmrFacts,
  found: ClusterRecord | undefined,
): Promise<boolean> {
  const other = given.emr?.findLast((life) => life.id !== id && life.from < created);
  const otherEnd = other && ((await readEmrFacts(store, other.id))?.ended ?? other.to ?? NEVER);
  if (otherEnd !== undefined && otherEnd > ready) return true;
  const { epoch = NEVER, lastPoll } = given;
  if (lastPoll >= ready && epoch < created - EMR_CLOCK_SLACK_MS) return true;
  // They ran side by side if each was polled after the other's ResourceManager had started.
  return found?.epoch !== undefined && found.epoch !== epoch && found.epoch < lastPoll && epoch < found.lastPoll;
}

/** Excludes what was stored under the id before the cluster's other name was known. */
export async function retireId(task: StoreTask, facts: EmrFacts): Promise<void> {
  const record = facts.storedAs === undefined ? undefined : await recordOf(task, facts.id);
  if (record && !(record.excluded && record.sameAs)) await mergeInto(task, facts.id, storedNameOf(facts));
}

async function mergeInto(storeTask: StoreTask, name: string, holder: string): Promise<void> {
  const task = taskFor(storeTask, name);
  await setExcluded(task, true);
  await openCluster(task, (record) => ({ ...record, sameAs: holder, emr: undefined, emrId: undefined }));
}

/**
 * Merges the two names when a poll was refused because discovery has already stored its ResourceManager. Returns the
 * name under which the cluster is now stored, or undefined if the poll is still refused.
 */
export async function joinAfterRefusal(
  task: StoreTask,
  name: string,
  error: unknown,
  since?: number,
): Promise<string | undefined> {
  const isFound = error instanceof OtherNameError && EMR_ID.test(error.owner);
  const facts = isFound ? await readEmrFacts(task.store, error.owner) : undefined;
  return facts && holderFor(name, await joinNames(task, name, facts, since));
}

function holderFor(name: string, { id, storedAs, listedAs }: EmrFacts): string | undefined {
  return storedAs === name ? name : listedAs === name ? id : undefined;
}

/** Returns the EMR cluster that had a listed cluster's id or private address, if it has ended. */
async function endedOwnerOf(task: ClusterTask): Promise<EmrFacts | undefined> {
  const { store, cluster } = task;
  const facts = await factsOfListed(task);
  if (facts?.ended === undefined || !(await store.get(recordKey(storedNameOf(facts))))) return undefined;
  return cluster.emrId || isAddressOf(cluster.rm, facts.primaries ?? []) ? facts : undefined;
}

/** Returns the facts for the cluster's `emrId`, or else for the newest EMR cluster that has had its name. */
async function factsOfListed({ store, cluster: { name, emrId } }: ClusterTask): Promise<EmrFacts | undefined> {
  if (emrId) return readEmrFacts(store, emrId);
  const record = await unlessUserError(readRecord(store, name));
  const ids = [
    record && 'lives' in record && record.emr?.at(-1)?.id,
    (await store.get(EMR.aliases + name))?.toString(),
  ];
  const all = await Promise.all(ids.map((id) => (id && EMR_ID.test(id) ? readEmrFacts(store, id) : undefined)));
  return all.flatMap((facts) => facts ?? []).sort((a, b) => b.created - a.created)[0];
}

/** Runs a listed cluster's poll under the name that the cluster is stored under. */
export async function asOneCluster<Result>(
  task: ClusterTask,
  work: (task: ClusterTask) => Promise<Result>,
): Promise<Result> {
  const { cluster } = task;
  const { name } = cluster;
  if (cluster.pollsOnly) return work(task);
  const gone = await unlessUserError(endedOwnerOf(task));
  if (gone) {
    throw new UserError(
      `EMR ended cluster ${name} (${gone.id}) at ${new Date(gone.ended ?? 0).toISOString()}, and its address may now be ` +
        "another cluster's, so it is not polled. Take it out of the settings, or give its successor's rm and emrId.",
    );
  }
  const under = (holder = name): ClusterTask => {
    if (holder === name) return task;
    const rules = { group: undefined, timeZone: undefined, closeAfterMinutes: undefined };
    return { ...task, cluster: { ...cluster, ...rules, name: holder, emrId: holder, newCluster: true } };
  };
  const facts = await unlessUserError(factsOfListed(task));
  const holder = facts && facts.ended === undefined ? holderFor(name, facts) : undefined;
  try {
    return await work(under(holder));
  } catch (error) {
    const joined = await joinAfterRefusal(task, name, error);
    if (!joined) throw error;
    return work(under(joined));
  }
}
