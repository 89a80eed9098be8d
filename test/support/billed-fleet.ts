// Clusters whose measured days are in a store, for tests of the bill.
import { join } from 'node:path';
import { followBills } from '../../lib/actions/bill.js';
import { draftStatement, outlineOf } from '../../lib/actions/statement.js';
import { datesBetween, hourIndex } from '../../lib/base/calendar.js';
import { PriceLists, priceListOf } from '../../lib/chargeback/price-lists.js';
import { markEnded } from '../../lib/clusters/cluster-index.js';
import { encodeEmrFacts } from '../../lib/clusters/emr-facts.js';
import { daysOfLives, livedSeconds } from '../../lib/clusters/lives.js';
import { encodeRecord, knownCluster } from '../../lib/clusters/record.js';
import { FolderStore } from '../../lib/store/folder.js';
import { emrKey, INDEX, recordKey } from '../../lib/store/keys.js';
import { appsTable } from '../../lib/tables/apps.js';
import { capacityTable } from '../../lib/tables/capacity.js';
import { csvLines } from '../../lib/tables/csv.js';
import { writeTable } from '../../lib/tables/stored-days.js';
import { summaryTable } from '../../lib/tables/summary.js';

const BLANKS = { integer: '0', decimal: '0', boolean: 'false' };

function putRows(store, table, date, cluster, rows) {
  const cells = (row) =>
    table.columns.map(({ name, type, mayBeEmpty }) => String(row[name] ?? (mayBeEmpty ? '' : (BLANKS[type] ?? ''))));
  return store.put(
    `${table.name}/day=${date}/${cluster}.csv`,
    csvLines([table.columns.map(({ name }) => name), ...rows.map(cells)]),
  );
}

/** Stores a cluster that has ended, with its days and no cost. `shares` gives each user's percentage of its memory. */
export async function storeCluster(store, name, start, end, options = {}) {
  const { timeZone = 'UTC', shares = { ann: 60 }, status = 'complete', startingSeconds, facts, ...more } = options;
  const [from, to] = [new Date(start).getTime(), new Date(end).getTime()];
  const lives = [{ from, firstPoll: from, to, endedBy: 'final poll' }];
  const cluster = knownCluster(name, { timeZone, closeAfterMinutes: 15, lives, lastPoll: to, ...more });
  await store.put(recordKey(name), encodeRecord(cluster, daysOfLives(cluster)));
  await markEnded(store, cluster, undefined);
  await store.put(INDEX.complete, '');
  if (facts)
    await store.put(emrKey(name), encodeEmrFacts({ id: name, name, tags: {}, created: from, volumes: [], ...facts }));
  const { calendar } = cluster;
  for (const [index, date] of datesBetween(calendar.dateOf(from), calendar.dateOf(to)).entries()) {
    const day = calendar.day(date);
    const lived = livedSeconds(cluster.record, day);
    const time = calendar.iso(Math.max(from, day.start));
    const apps = Object.entries(shares).map(([user, share], number) => ({
      ...{ application_id: `application_${from}_000${number}`, user, queue: 'root.default', name: 'job' },
      ...{ state: 'FINISHED', started_time: time, finished_time: time, used_MB_seconds: share * lived },
    }));
    const capacity = { 'memory-mb': 100 * lived };
    await putRows(store, appsTable, date, name, apps);
    const hours = day.hourEdges.slice(0, -1).map((start, hour) => ({
      ...{ hour_start: calendar.iso(start), resource: 'memory-mb' },
      capacity_seconds: hour === hourIndex(day, from) ? 100 * lived : 0,
    }));
    await putRows(store, capacityTable, date, name, hours);
    const everyone = { vcoreSeconds: 0, memorySeconds: apps.reduce((sum, app) => sum + app.used_MB_seconds, 0) };
    const summary = {
      ...{ status, reasons: [], closed: true, source: 'polls', backfilled: false, final: to < day.end },
      ...{ apps: apps.length, users: apps.length, polls: 9, everyone, capacity, settingsHash: '' },
      ...{ livedSeconds: lived, lastPoll: to, vcoresCountContainers: false },
      startingSeconds: index === 0 ? startingSeconds : undefined,
    };
    await writeTable(store, summaryTable, [summary], { cluster: name, day });
  }
}

/** A store whose prices are a bill, by default an export in `exportFolder`. */
export async function billedStore(folder, { bill = 'export', ...settings } = {}) {
  const store = new FolderStore(join(folder, 'store'));
  const location = bill.startsWith('s3:') ? bill : join(folder, bill);
  const chargeback = {
    prices: [{ from: '2026-01-01', bill: location }],
    teams: [{ name: 'finance', users: 'ann' }],
    ...settings,
  };
  await new PriceLists(store).adopt(priceListOf(chargeback));
  const fleet = {
    store,
    chargeback,
    bill: location,
    time: Date.parse('2026-12-20'),
    task: { store, now: () => fleet.time },
    cluster: (...args) => storeCluster(store, ...args),
    follow: (request) => followBills(fleet.task, request),
    statement: (month = '2026-11', cluster = undefined) => draftStatement(store, { month, cluster }, fleet.time),
    /** The parts of the reconciliation that are not nothing. */
    async parts(...args) {
      const [{ parts }] = outlineOf(await fleet.statement(...args)).bills;
      return Object.fromEntries(
        Object.entries(parts).flatMap(([part, cost]) => (Number(cost) ? [[part, Number(cost)]] : [])),
      );
    },
    gaps: async (...args) =>
      (await fleet.statement(...args)).gaps.map(({ cluster, from, kind }) => `${cluster} ${from} ${kind}`),
  };
  return fleet;
}
