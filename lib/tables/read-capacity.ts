import { Calendar } from '../base/calendar.js';
import type { StoredDay } from '../store/keys.js';
import { capacityTable } from './capacity.js';
import { DamagedFileError, readRows, type TableFiles } from './reader.js';
import type { StoredRow } from './table.js';

/** A day's `capacity`, which has a row for every hour and resource. Undefined if there is no such file. */
export async function readCapacityRows(
  store: TableFiles,
  day: StoredDay,
  timeZone: string,
): Promise<StoredRow<typeof capacityTable>[] | undefined> {
  const rows = await readRows(store, capacityTable, day);
  if (!rows) return undefined;
  const hours = Calendar.of(timeZone).day(day.date).hourEdges.length - 1;
  if (rows.length === hours * new Set(rows.map(({ resource }) => resource)).size) return rows;
  throw new DamagedFileError(
    store,
    capacityTable,
    day,
    `it does not have one row for each resource in each of ${hours} hours`,
  );
}
