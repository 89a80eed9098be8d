import { PRIOR_DAYS } from '../lib/actions/days.js';
import { monthsToRefresh, refreshMonth } from '../lib/actions/refresh-month.js';
import { addDays, Calendar } from '../lib/base/calendar.js';
import { UserError } from '../lib/base/errors.js';
import { importLogsAdvice } from '../lib/clusters/gaps.js';
import { dayFolder, parseTableKey, type StoredDay, tableKey } from '../lib/store/keys.js';
import type { Store } from '../lib/store/store.js';
import { costTable } from '../lib/tables/cost.js';
import { TABLES } from '../lib/tables/index.js';
import { readSummary, type StoredSummary } from '../lib/tables/stored-days.js';
import { summaryTable } from '../lib/tables/summary.js';
import { type Announcement, announce, type Bus } from './announce.js';
import { inBucket, storeKeyOf } from './bucket-keys.js';
import type { Invocation } from './invocation.js';

/** Each body is S3's "Object Created" or "Object Deleted" event, as EventBridge passes it on. */
export interface QueueBatch {
  Records: { body: string }[];
}

export interface NewDaysAnswer {
  announced: number;
  keys: string[];
}

export function isQueueBatch(event: unknown): event is QueueBatch {
  const records = (event as Partial<QueueBatch> | null)?.Records;
  return Array.isArray(records) && records.every((record) => typeof record?.body === 'string');
}

/** Announces each new day and refreshes its month. A failure does not stop the other days, but fails the batch. */
export async function handleNewDays(
  batch: QueueBatch,
  bus: Bus,
  invocation: Invocation,
  showInAthena: () => Promise<void> = async () => {},
): Promise<NewDaysAnswer> {
  const { store, log } = invocation;
  const problems = new Set<string>();
  const noteProblem = (error: unknown): never[] => {
    if (!(error instanceof UserError)) throw error;
    problems.add(error.message);
    return [];
  };
  const { written: days, changed } = daysIn(batch, store);
  const described = await Promise.all(days.map((day) => describeDay(day, invocation).catch(noteProblem)));
  const announcements = described.flat();
  // Athena is updated first, because a subscriber may query the day as soon as it is announced.
  if (days.length > 0) await showInAthena().catch(noteProblem);
  await announce(bus, announcements).catch(noteProblem);

  const keys: string[] = [];
  for (const month of await monthsToRefresh(store, changed)) {
    keys.push(...(await refreshMonth(store, month, invocation.now).catch(noteProblem)));
  }
  if (problems.size > 0) throw new UserError([...problems].join(' '));
  log.info('Announced new days and refreshed their months', { days, keys });
  return { announced: announcements.length, keys };
}

/** Returns the days whose summary was written, and those whose summary or cost changed. Other files are ignored. */
function daysIn(batch: QueueBatch, store: Store): { written: StoredDay[]; changed: StoredDay[] } {
  const keys = batch.Records.map(({ body }) => storeKeyOf(store, String(JSON.parse(body).detail?.object?.key)));
  const files = [...new Set(keys)].flatMap((key) => parseTableKey(key) ?? []);
  const written = files
    .filter(({ table }) => table === summaryTable.name)
    .map(({ date, cluster }) => ({ date, cluster }));
  return { written, changed: [...written, ...files.filter(({ table }) => table === costTable.name)] };
}

/** Describes the day as it is stored now, so a late or repeated event never announces a stale status. */
async function describeDay({ date, cluster }: StoredDay, invocation: Invocation): Promise<Announcement[]> {
  const { store, log, measure, now } = invocation;
  const summary = await readSummary(store, { date, cluster });
  if (!summary) return [];
  const { status, reasons, closed } = summary;
  const alarming = isAlarming(date, summary, now());
  measure({ DaysWritten: 1, ...(alarming && { PartialDays: 1 }) });
  if (alarming)
    log.warn('A day is partial', { cluster, day: date, cause: reasons.join('; '), advice: importLogsAdvice(cluster) });

  const keys: string[] = [];
  for (const table of TABLES) {
    const key = tableKey(table, { date, cluster });
    for await (const listed of store.list(dayFolder(table, date), key.slice(0, -1))) {
      if (listed === key) keys.push(inBucket(store, key).key);
      if (listed >= key) break;
    }
  }
  return [{ cluster, day: date, status, reasons, closed, bucket: inBucket(store).bucket, keys }];
}

/**
 * Only a recent day that is over raises an alarm. A day from before the first poll does not, because nobody can fix it.
 */
function isAlarming(date: string, { status, closed, backfilled, time_zone }: StoredSummary, now: number): boolean {
  if (status !== 'partial' || backfilled) return false;
  const today = Calendar.of(time_zone).dateOf(now);
  return date >= addDays(today, -PRIOR_DAYS) && (closed || date < today);
}
