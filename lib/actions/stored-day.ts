import { total } from '../base/collections.js';
import { readCost, type StoredCost } from '../chargeback/stored-cost.js';
import { isOutdated } from '../clusters/lives.js';
import type { KnownCluster } from '../clusters/record.js';
import type { Status } from '../ledger/day.js';
import type { Store } from '../store/store.js';
import { leaderBoardTable } from '../tables/leader-board.js';
import { readRows, unlessDamaged } from '../tables/reader.js';
import { readSummary, type StoredSummary } from '../tables/stored-days.js';
import type { SummaryRow } from '../tables/summary.js';
import type { SourcedFacts } from './day-sources.js';

/** What the store has of a day that is about to be written. A damaged file counts as absent. */
export interface DayInStore {
  summary: StoredSummary | undefined;
  cost: StoredCost | undefined;
  /** The summary no longer fits the cluster's record. */
  isOutdated: boolean;
  /** The usage that the day's files show, which is known even if its summary is lost. */
  memorySeconds: number;
}

export async function readDayInStore(store: Store, cluster: KnownCluster, date: string): Promise<DayInStore> {
  const day = { date, cluster: cluster.name };
  const [summary, cost] = await Promise.all([
    unlessDamaged(readSummary(store, day)),
    unlessDamaged(readCost(store, day)),
  ]);
  const leaders = summary
    ? undefined
    : await unlessDamaged(readRows(store, leaderBoardTable, day, { columns: ['used_MB_seconds'] }));
  const memorySeconds = summary?.used_MB_seconds ?? total((leaders ?? cost ?? []).map((row) => row.used_MB_seconds));
  return { summary, cost, memorySeconds, isOutdated: summary !== undefined && isOutdated(cluster, date, summary) };
}

const RANK: Record<Status, number> = { partial: 0, estimated: 1, complete: 2 };

/**
 * Returns why the stored day must be kept, if the new one has less evidence behind it. The status alone does not
 * decide: with all its polls, a day that an older release called complete may rightly turn out not to be.
 */
export function reasonToKeep(
  stored: DayInStore,
  fresh: SummaryRow,
  { lost, usesLog }: Pick<SourcedFacts, 'lost' | 'usesLog'>,
): string | undefined {
  const { summary } = stored;
  if (summary?.source === 'import') {
    return fresh.status === 'partial'
      ? `the imported day is kept, as the ${fresh.source} know only part of it`
      : undefined;
  }
  const kept = (what: string): string =>
    `the stored day is kept, as ${what} that it came from are damaged or gone; --force replaces it`;
  if (summary && usesLog) {
    // A log that improves the status makes up for lost polls. Lost log lines are not counted, so they show only as less
    // usage.
    if (RANK[fresh.status] > RANK[summary.status]) return undefined;
    const hasLess =
      summary.status === 'complete'
        ? (fresh.everyone?.memorySeconds ?? 0) < stored.memorySeconds
        : (fresh.apps ?? 0) < (summary.apps ?? 0);
    if (fresh.status === 'partial' && summary.status !== 'partial' && hasLess) return kept(lost ?? 'logs');
  }
  return isWorse(stored, fresh, lost !== undefined) ? kept(lost ?? 'polls') : undefined;
}

function isWorse(
  { summary, isOutdated, memorySeconds }: DayInStore,
  fresh: SummaryRow,
  hasLostPolls: boolean,
): boolean {
  const knowsLess = (fresh.everyone?.memorySeconds ?? 0) < memorySeconds || (fresh.apps ?? 0) < (summary?.apps ?? 0);
  if (!summary || isOutdated) return hasLostPolls && knowsLess;
  if (summary.closed && !fresh.closed) return true;
  if (!hasLostPolls && fresh.polls >= summary.polls) return false;
  return knowsLess || (summary.closed && (fresh.polls <= summary.polls || RANK[fresh.status] < RANK[summary.status]));
}
