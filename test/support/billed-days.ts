import papa from 'papaparse';
import { Calendar, datesBetween } from '../../lib/base/calendar.js';
import { total } from '../../lib/base/collections.js';
import { DayPricer } from '../../lib/chargeback/day-pricer.js';
import { PriceLists, priceListOf } from '../../lib/chargeback/price-lists.js';
import { writePriced } from '../../lib/chargeback/stored-cost.js';
import { readRecord } from '../../lib/clusters/record.js';
import { writeTable } from '../../lib/tables/stored-days.js';
import { summaryTable } from '../../lib/tables/summary.js';

export const TEAMS = [
  { name: 'finance', users: ['ann', 'bo'] },
  { name: 'risk', users: 'cy' },
];

/** An app as the pricer takes it. */
export function appUse(user, used, { queue = 'root.default', ...rest } = {}) {
  const names = { id: 'application_1772000000000_0001', user, name: 'job', type: 'SPARK', tags: '' };
  return { ...names, outcome: 'succeeded', startedInDay: true, endedInDay: true, queues: [{ queue, used }], ...rest };
}

export function priceApps(settings, apps, { cluster = 'prod', date = '2026-03-09', ...measure }) {
  const pricer = new DayPricer(priceListOf(settings), { name: cluster, group: cluster }, date);
  for (const app of apps) pricer.addApp(app);
  const wholeDay = { isPartial: false, livedSeconds: 86_400, daySeconds: 86_400, vcoresCountContainers: false };
  return pricer.finish({ cluster, date, ...wholeDay, ...measure });
}

/** Stores priced days without polls, in a life that spans all that are stored. `shares` gives each user's percentage. */
export async function storeBilledDays(store, from, to, options = {}) {
  const {
    cluster = 'prod',
    timeZone = 'UTC',
    shares = { ann: 20, bo: 10, cy: 30 },
    chargeback,
    keepsRecord,
    ...summary
  } = options;
  const settings = { prices: [{ from: '2020-01-01', perDay: 100 }], teams: TEAMS, ...chargeback };
  const capacity = { vcores: 360_000, 'memory-mb': 368_640_000 };
  const apps = Object.entries(shares).map(([user, share]) =>
    appUse(
      user,
      { vcores: share * 3600, 'memory-mb': share * 3_686_400 },
      { outcome: user === 'bo' ? 'failed' : 'succeeded' },
    ),
  );
  const everyone = { vcoreSeconds: 0, memorySeconds: total(Object.values(shares)) * 3_686_400 };
  const row = {
    ...{ status: 'complete', reasons: [], closed: true, source: 'polls', backfilled: false, final: false },
    ...{ apps: apps.length, users: apps.length, polls: 288, everyone, capacity, settingsHash: '' },
    ...summary,
  };
  const calendar = new Calendar(timeZone);
  await new PriceLists(store).keep(priceListOf(settings));
  for (const date of datesBetween(from, to)) {
    const scope = { cluster, day: calendar.day(date) };
    await writePriced(
      store,
      scope,
      priceApps(settings, apps, { cluster, date, capacity, isPartial: row.status === 'partial' }),
      true,
    );
    await writeTable(store, summaryTable, [row], scope);
  }
  if (keepsRecord) return;
  const [known] = (await readRecord(store, cluster))?.lives ?? [];
  const start = Math.min(known?.from ?? Infinity, calendar.day(from).start);
  const end = Math.max(known?.to ?? 0, calendar.day(to).end - 1);
  const lives = [{ from: start, firstPoll: start, to: end, endedBy: 'final poll' }];
  await store.put(
    `clusters/${cluster}.json`,
    JSON.stringify({ format: 2, timeZone, closeAfterMinutes: 15, lives, lastPoll: end }),
  );
}

export const recordsOf = (csv) => papa.parse(String(csv), { header: true, skipEmptyLines: true }).data;

/** A money column's sum, in cents. */
export const centsIn = (rows, column) => rows.reduce((sum, row) => sum + Number(row[column].replace('.', '')), 0);
