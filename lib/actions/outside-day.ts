import type { Day } from '../base/calendar.js';
import { readCost } from '../chargeback/stored-cost.js';
import { allLives, isOutsideLives } from '../clusters/lives.js';
import type { KnownCluster } from '../clusters/record.js';
import { tableKey } from '../store/keys.js';
import { unlessDamaged } from '../tables/reader.js';
import { deleteDay } from '../tables/stored-days.js';
import { summaryTable } from '../tables/summary.js';
import type { DayPlan, WrittenDay } from './day-writer.js';
import { readDayInStore } from './stored-day.js';

/** A day outside every life is not written. If the store has it with nothing measured, it can be removed. */
export async function skipDayOutsideLives({
  task,
  cluster,
  day,
  force,
  distrustsStored,
  removesOutside,
}: DayPlan): Promise<WrittenDay> {
  const reasons = [whyUnknown(cluster, day, task.now())];
  const stored = { date: day.date, cluster: cluster.name };
  if (removesOutside && (await task.store.get(tableKey(summaryTable, stored)))) {
    const { summary, memorySeconds } = await readDayInStore(task.store, cluster, day.date);
    // With its summary damaged, the day's other files tell whether anything was measured.
    const isEmpty = summary ? isOutsideLives(cluster, day.date, summary) : memorySeconds === 0;
    if (summary?.source !== 'import' && (force || distrustsStored || isEmpty)) {
      task.totals?.add('before', await unlessDamaged(readCost(task.store, stored)));
      await deleteDay(task.store, stored);
      reasons.push('what was stored for it is removed');
    } else if (!summary) {
      reasons.push('its summary is damaged and cannot be made again, so restore it or remove the day with --force');
    }
  }
  return { outcome: { ...stored, status: 'unknown', reasons, closed: false, apps: 0, keys: [], backfilled: false } };
}

function whyUnknown({ record, calendar }: KnownCluster, day: Day, now: number): string {
  if (day.start > now) return 'the day has not begun';
  const before = allLives(record).findLast((life) => life.from < day.start);
  if (!before) return 'nothing shows that the cluster existed yet';
  if (before.to !== undefined) return `the cluster shut down at ${calendar.minute(before.to)}`;
  if (before.end !== record.lastPoll) return `the cluster's log ends at ${calendar.minute(before.end)}`;
  return `the cluster was last polled at ${calendar.minute(record.lastPoll)}`;
}
