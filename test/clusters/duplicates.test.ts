import { expect, test } from 'vitest';
import { findDuplicateClusters } from '../../lib/clusters/duplicates.js';
import { tableKey } from '../../lib/store/keys.js';
import { appsTable } from '../../lib/tables/apps.js';
import { csvHeader } from '../../lib/tables/csv.js';
import { MemoryStore } from '../simulation/memory-store.js';

const EPOCH = 1_772_000_000_000;
const APP = { application_id: `application_${EPOCH}_0001`, user: 'ann', started_time: '2026-03-01T00:00:00+00:00' };

async function dayWithApp(store, cluster, date, timeZone) {
  const day = { cluster, date, summary: { apps: 1, app_epochs: String(EPOCH), time_zone: timeZone } };
  const cells = appsTable.columns.map(({ name }) => APP[name] ?? '');
  await store.put(tableKey(appsTable, day), `${csvHeader(appsTable)}${cells.join(',')}\n`);
  return day;
}

test.each([
  ['2026-03-11', [{ names: ['east', 'west'], from: '2026-03-09', to: '2026-03-09' }]],
  ['2026-03-12', []],
])(
  "9 March in the westernmost zone is compared with the easternmost zone's %s if they overlap",
  async (date, found) => {
    const store = new MemoryStore();
    const days = [
      await dayWithApp(store, 'west', '2026-03-09', 'Etc/GMT+12'),
      await dayWithApp(store, 'east', date, 'Etc/GMT-14'),
    ];
    expect(await findDuplicateClusters(store, days)).toEqual(found);
  },
);
