import { HOUR_MS } from '../../base/calendar.js';
import { total } from '../../base/collections.js';
import type { Amounts } from '../../base/resources.js';
import type { LoggedReading } from '../app-readings.js';
import { type LoggedApp, QUARTER_MS } from './history.js';

/**
 * Returns what a still-running app had used by the log's end, and at each quarter of the hour before. The polls then
 * prorate only the rest of its counter. Returns nothing if the log may have missed some of its usage.
 */
export function loggedReadingsOf({ record, usage, flaws, isSeenFromStart, isRecovered }: LoggedApp): LoggedReading[] {
  if (record.finished > 0 || !isSeenFromStart || isRecovered || flaws.length > 0) return [];
  const readings: LoggedReading[] = [];
  const first = Math.ceil(Math.max(record.started, record.readAt - HOUR_MS) / QUARTER_MS);
  for (let quarter = first; quarter * QUARTER_MS < record.readAt; quarter++) {
    const used: Amounts = {};
    for (const { resource, firstQuarter, seconds } of usage) {
      used[resource] = (used[resource] ?? 0) + total(seconds.slice(0, Math.max(0, quarter - firstQuarter)));
    }
    readings.push({ time: quarter * QUARTER_MS, used });
  }
  return [...readings, { time: record.readAt, used: record.used }];
}
