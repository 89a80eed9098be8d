import type { LoggedReading } from '../ledger/app-readings.js';
import { loggedReadingsOf } from '../ledger/logs/logged-readings.js';
import { LONGEST_WATCHED_GAP_MS } from '../ledger/status.js';
import type { DayWindow } from '../ledger/window.js';
import { ReplayCache } from '../store/replay-cache.js';
import type { DayPlan } from './day-writer.js';

/** Returns each app's readings from a log that ends in a long gap between polls, to make prorating more exact. */
export async function readLoggedReadings(plan: DayPlan, { polls }: DayWindow): Promise<Map<string, LoggedReading[]>> {
  const { task, cluster, day } = plan;
  const ends = (cluster.record.logged ?? [])
    .map(({ to }) => to)
    .filter((end) => {
      const next = polls.findIndex(({ time }) => time > end);
      const [before = 0, after = 0] = [polls[next - 1]?.time, polls[next]?.time];
      return after > day.start && before < day.end && after - before > LONGEST_WATCHED_GAP_MS;
    });
  const readings = new Map<string, LoggedReading[]>();
  if (ends.length === 0) return readings;
  const index = plan.logs ?? (await (await import('./replay-logs.js')).replayLogs(task));
  const cache = new ReplayCache(task.store, cluster.name);
  for (const { key } of (index?.files ?? []).filter(({ from, to }) => ends.some((end) => from <= end && end <= to))) {
    for (const app of await cache.readApps(key)) {
      const own = ends.includes(app.record.readAt) ? loggedReadingsOf(app) : [];
      if (own.length > 0) readings.set(app.record.id, own);
    }
  }
  return readings;
}
