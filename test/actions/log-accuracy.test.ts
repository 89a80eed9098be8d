import { expect, test } from 'vitest';
import { Calendar } from '../../lib/base/calendar.js';
import { capacityBetween } from '../../lib/demo/model.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { logStore, misplaced, textOf } from '../support/logs.js';
import { logOf } from '../support/simulated-log.js';
import { at, DAY, HOUR } from '../support/simulation.js';

const UTC = Calendar.of('UTC');
const FROM = at('2026-03-09 00:00');

test.for([1, 2])('logs alone put usage on the right user and day (seed %i)', async (seed, { annotate }) => {
  const restarts = [{ time: FROM + 1.4 * DAY, recovers: true }];
  const large = { ...generateScenario({ seed, from: FROM, days: 2, appsPerDay: 800 }), restarts };
  const store = logStore();
  const { days } = await store.import({ 'rm.log': textOf(logOf(large, FROM + 2 * DAY + HOUR)) });
  const day = UTC.day('2026-03-10');
  expect(days[2]).toEqual({ date: day.date, action: 'added', status: 'complete', reasons: [] });
  const errors = [
    misplaced(large, store.folder, day),
    misplaced(large, store.folder, day, 'used_vcore_seconds', 'vcores'),
  ];
  const [summary] = store.rows('summary', day.date);
  const capacityError = Math.abs(
    summary.capacity_MB_seconds / capacityBetween(large, day.start, day.end)['memory-mb'] - 1,
  );
  await annotate(
    `usage off by ${errors.map((error) => `${(100 * error).toFixed(6)}%`)}, capacity by ${(100 * capacityError).toFixed(4)}%`,
  );
  expect(Math.max(...errors)).toBeLessThan(0.001);
  expect(capacityError).toBeLessThan(0.005);
});
