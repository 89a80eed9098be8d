import { monthsBetween } from '../base/month.js';
import { mapAhead } from '../base/read-ahead.js';
import { CLUSTER_NAME } from '../settings/settings.js';
import { EMR, FOLDERS, INDEX } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { READS_AT_ONCE } from './directory.js';
import { type DateSpan, daysOfLives } from './lives.js';
import type { KnownCluster } from './record.js';

export async function namesUnder(store: Store, folder: string, suffix = ''): Promise<string[]> {
  const names: string[] = [];
  for await (const key of store.list(folder)) {
    const name = key.slice(folder.length, key.length - suffix.length);
    if (key.endsWith(suffix) && CLUSTER_NAME.test(name)) names.push(name);
  }
  return names;
}

export function recordedNames(store: Store): Promise<string[]> {
  return namesUnder(store, FOLDERS.records, '.json');
}

/** The clusters for which the store has polls, logs or facts from EMR. */
export async function evidencedNames(store: Store): Promise<string[]> {
  const names = await Promise.all([FOLDERS.polls, FOLDERS.logs, EMR.names].map((folder) => store.folders(folder)));
  return names.flat().filter((name) => CLUSTER_NAME.test(name));
}

/** The clusters that have not ended, or whose last days are still to be written. */
export function openNames(store: Store): Promise<string[]> {
  return namesUnder(store, INDEX.open);
}

/** The clusters with a life that has ended and that touches the months of a range. */
export async function endedNames(store: Store, { from, to }: Partial<DateSpan>): Promise<string[]> {
  const names = new Set<string>();
  for await (const key of store.list(INDEX.ended, from && INDEX.ended + from.slice(0, 7))) {
    const [month = '', name = ''] = key.slice(INDEX.ended.length).split('/');
    if (to && month > to) break;
    if (CLUSTER_NAME.test(name)) names.add(name);
  }
  return [...names];
}

export function revivedNames(store: Store): Promise<string[]> {
  return namesUnder(store, INDEX.revived);
}

/** False for a store that release 0.1.0 wrote, until a poll or a sweep has indexed it. */
export async function isIndexed(store: Store): Promise<boolean> {
  return (await store.get(INDEX.complete)) !== undefined;
}

export async function markOpen(store: Store, name: string): Promise<void> {
  if (!(await store.get(INDEX.open + name))) await store.put(INDEX.open + name, '');
}

export function unmarkOpen(store: Store, name: string): Promise<void> {
  return store.delete(INDEX.open + name);
}

function hasEnded(cluster: KnownCluster): boolean {
  return daysOfLives(cluster).every(({ ended }) => ended);
}

function endedMonths(cluster: KnownCluster | undefined): string[] {
  const spans = cluster ? daysOfLives(cluster).filter(({ ended }) => ended) : [];
  return spans.flatMap(({ from, to }) => monthsBetween(from, to));
}

/** Indexes the lives that have ended since `before`. A stale entry costs only one read, so none is ever removed. */
export async function markEnded(store: Store, cluster: KnownCluster, before: KnownCluster | undefined): Promise<void> {
  const known = new Set(endedMonths(before));
  const months = [...new Set(endedMonths(cluster))].filter((month) => !known.has(month));
  if (before && hasEnded(before) && !hasEnded(cluster)) await store.put(INDEX.revived + cluster.name, '');
  await mapAhead(months, READS_AT_ONCE, (month) => store.put(`${INDEX.ended}${month}/${cluster.name}`, ''));
}
