import { least } from '../../base/collections.js';
import { unlessUserError } from '../../base/errors.js';
import { mapAhead } from '../../base/read-ahead.js';
import { chooseClusters } from '../../clusters/choose.js';
import { endedNames, openNames } from '../../clusters/cluster-index.js';
import { ClusterDirectory, READS_AT_ONCE } from '../../clusters/directory.js';
import { type ChargebackSettings, DEFAULT_CURRENCY } from '../../settings/chargeback.js';
import type { Store } from '../../store/store.js';
import { PriceLists } from '../price-lists.js';
import { termsOf } from '../terms.js';
import { hasBills } from './bills.js';

export interface BillInUse {
  bill: string;
  currency: string;
  /** The first day of its price. */
  from: string;
}

/**
 * Returns the bills that can price a day from `since` on. It omits one that an earlier price for all clusters replaced.
 */
export function billsOf(all: readonly (ChargebackSettings | undefined)[], since: string): BillInUse[] {
  const bills = new Map<string, BillInUse>();
  for (const { prices, currency = DEFAULT_CURRENCY } of all.filter((settings) => settings !== undefined)) {
    for (const { bill, from } of prices) {
      if (bill === undefined || prices.some((later) => !later.clusters && later.from > from && later.from <= since))
        continue;
      bills.set(bill, { bill, currency, from: least(from, bills.get(bill)?.from ?? from) });
    }
  }
  return [...bills.values()];
}

/** The settings in force: those of the clusters that lived since a day, and the store's. */
export async function storedSettings(store: Store, since: string): Promise<(ChargebackSettings | undefined)[]> {
  const lists = new PriceLists(store);
  // There can be thousands of ended clusters, and a store that never had a bill is spared reading their lists.
  const ended = (await hasBills(store)) ? await lists.havingOwn(await endedNames(store, { from: since })) : [];
  const names = [...ended, ...(await openNames(store)), undefined];
  // A damaged list is reported by whatever prices a day with it.
  return mapAhead(names, READS_AT_ONCE, async (name) => (await unlessUserError(lists.current(name)))?.settings);
}

/** The bills that price a choice of clusters in a range, by the given settings or else by each one's own. */
export async function billsOfChoice(
  store: Store,
  given: ChargebackSettings | undefined,
  choice: string,
  range: { from: string; to?: string },
): Promise<Set<string | undefined>> {
  const lists = new PriceLists(store);
  const clusters = await chooseClusters(new ClusterDirectory(store, false), choice, range);
  const bills = await mapAhead(clusters, READS_AT_ONCE, async (cluster) => {
    const settings = given ?? (await unlessUserError(lists.current(cluster.name)))?.settings;
    const changes = (settings?.prices ?? [])
      .map(({ from }) => from)
      .filter((day) => day > range.from && day <= (range.to ?? day));
    return [range.from, ...changes].map((date) => termsOf(settings, cluster, date).price?.bill);
  });
  return new Set(bills.flat());
}
