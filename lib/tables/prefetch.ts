import { Readable } from 'node:stream';
import { type StoredDay, tableKey } from '../store/keys.js';
import type { Store } from '../store/store.js';
import type { TableInfo } from './table.js';

/**
 * The store, with some of a day's files already fetched. Days are fetched ahead as bytes, and parsed only in their
 * turn: rows that waited would outlive the young heap, which doubles an answer's time.
 */
export async function prefetched(store: Store, day: StoredDay, tables: readonly TableInfo[]): Promise<Store> {
  const keys = tables.map((table) => tableKey(table, day));
  const bodies = await Promise.all(keys.map((key) => store.get(key)));
  const stream: Store['stream'] = async (key) => {
    if (!keys.includes(key)) return store.stream(key);
    const body = bodies[keys.indexOf(key)];
    return body && Readable.from([body]);
  };
  return Object.assign(Object.create(store), { stream });
}
