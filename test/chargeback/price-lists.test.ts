import { expect, test } from 'vitest';
import { PriceLists, priceListOf } from '../../lib/chargeback/price-lists.js';
import { FolderStore } from '../../lib/store/folder.js';
import { temporaryFolder } from '../support/simulation.js';

const perDay = (amount) => priceListOf({ prices: [{ from: '2026-01-01', perDay: amount }] });

test("a fleet's current lists take few reads, and a cluster's own is found however late it is asked for", async () => {
  const store = new FolderStore(temporaryFolder());
  const [shared, own] = [perDay(10), perDay(20)];
  await new PriceLists(store).adopt(shared);
  for (const name of ['etl-3', 'etl-900']) await new PriceLists(store).adopt(own, name);
  let reads = 0;
  const get = (key) => {
    reads++;
    return store.get(key);
  };
  const lists = new PriceLists(Object.assign(Object.create(store), { get }));

  const names = Array.from({ length: 1000 }, (_, index) => `etl-${index}`);
  const found = await Promise.all(names.map((name) => lists.current(name)));
  expect(names.filter((_, index) => found[index].id !== shared.id)).toEqual(['etl-3', 'etl-900']);
  expect(found[900].id).toBe(own.id);
  expect(reads).toBeLessThan(60);
});
