import { type StoredDay, tableKey } from '../store/keys.js';
import type { Store } from '../store/store.js';
import type { TableFiles } from './reader.js';
import type { TableInfo } from './table.js';

/**
 * A store's files, with some of a day's already fetched. Days are fetched ahead as bytes, and parsed only in their
 * turn: rows that waited would outlive the young heap, which doubles an answer's time.
 */
export async function prefetched(store: Store, day: StoredDay, tables: readonly TableInfo[]): Promise<TableFiles> {
  const keys = tables.map((table) => tableKey(table, day));
  const bodies = await Promise.all(keys.map((key) => store.get(key)));
  return {
    locate: (key) => store.locate(key),
    stream: async (key) => {
      if (!keys.includes(key)) return store.stream(key);
      const body = bodies[keys.indexOf(key)];
      return body && [body];
    },
  };
}
