import { entryOf } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { parseJson, shortHash } from '../base/json.js';
import type { ChargebackSettings } from '../settings/chargeback.js';
import { currentPricesKey, FOLDERS, priceListKey } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { Bills } from './bill/bills.js';
import { adoptBudgets, type BudgetList, budgetListOf } from './budget/budgets.js';

const FORMAT = 1;
/** Past this many reads, one listing tells which clusters have a list of their own. In a fleet, few do. */
const MANY_READS = 50;

/** Chargeback settings, named by their content. */
export interface PriceList {
  id: string;
  settings: ChargebackSettings;
  /** The budgets of the same settings. They affect no cost, so they are not part of the list's id or file. */
  budgets?: BudgetList;
}

export function priceListOf(given: ChargebackSettings): PriceList {
  const { budgets: _, ...settings } = given;
  return { id: shortHash(settings), settings, budgets: budgetListOf(given) };
}

function encode({ settings }: PriceList): string {
  return `${JSON.stringify({ format: FORMAT, chargeback: settings }, null, 1)}\n`;
}

/** Undefined if the file is damaged, or in a later format. */
function decode(body: Buffer): PriceList | undefined {
  const { format, chargeback } = parseJson(body) ?? {};
  const isSound = format === FORMAT && Array.isArray((chargeback as ChargebackSettings | undefined)?.prices);
  return isSound ? priceListOf(chargeback as ChargebackSettings) : undefined;
}

async function keysUnder(store: Store, folder: string): Promise<Set<string>> {
  const keys = new Set<string>();
  for await (const key of store.list(folder)) keys.add(key);
  return keys;
}

/** The store's price lists and bills, each read once, so one of these serves a single run. */
export class PriceLists {
  private readonly bodies = new Map<string, Promise<Buffer | undefined>>();
  private readonly lists = new Map<string, PriceList | undefined>();
  private readonly kept = new Map<string, Promise<void>>();
  private listing: Promise<Set<string>> | undefined;

  readonly bills: Bills;

  constructor(readonly store: Store) {
    this.bills = new Bills(store);
  }

  /** The list in force for a cluster: its own, or else the store's. */
  async current(cluster: string | undefined): Promise<PriceList | undefined> {
    const own = currentPricesKey(cluster);
    const mayHaveOwn = this.bodies.size < MANY_READS || this.bodies.has(own) || (await this.storedKeys()).has(own);
    for (const key of mayHaveOwn ? [own, currentPricesKey()] : [currentPricesKey()]) {
      const list = await this.read(key);
      if (list) return list;
      if (!(await this.bodyOf(key))) continue;
      throw new UserError(
        `${this.store.locate(key)} is damaged, or from a newer version of yarn-usage. ` +
          'Upgrade, or replace it with "yarn-usage price --config FILE".',
      );
    }
    return undefined;
  }

  /** Returns a list that has priced a day, or undefined if it is gone or its content no longer matches its id. */
  async named(id: string): Promise<PriceList | undefined> {
    const list = id === '' ? undefined : await this.read(priceListKey(id));
    return list?.id === id ? list : undefined;
  }

  /** To be called before a day is priced with the list. */
  keep(list: PriceList): Promise<void> {
    return entryOf(this.kept, list.id, async () => {
      if (!(await this.named(list.id))) await this.store.put(priceListKey(list.id), encode(list));
    });
  }

  /** Those of some clusters that have a list of their own, found without a read for each. */
  async havingOwn(clusters: readonly string[]): Promise<string[]> {
    const keys = await this.storedKeys();
    return clusters.filter((cluster) => keys.has(currentPricesKey(cluster)));
  }

  async hasOwn(cluster: string): Promise<boolean> {
    return (await this.bodyOf(currentPricesKey(cluster))) !== undefined;
  }

  /**
   * Puts a list in force for one cluster or, with none named, for all that have none of their own.
   * False if it already was.
   */
  async adopt(list: PriceList, cluster?: string): Promise<boolean> {
    await adoptBudgets(this.store, list.budgets, cluster);
    const key = currentPricesKey(cluster);
    const old = await this.read(key);
    if (old?.id === list.id) return false;
    // Release 0.1.0 kept no other copy of the list that priced its days.
    if (old) await this.keep(old);
    await this.store.put(key, encode(list));
    this.lists.set(key, list);
    return true;
  }

  private storedKeys(): Promise<Set<string>> {
    this.listing ??= keysUnder(this.store, FOLDERS.settings);
    return this.listing;
  }

  private bodyOf(key: string): Promise<Buffer | undefined> {
    return entryOf(this.bodies, key, () => this.store.get(key));
  }

  private async read(key: string): Promise<PriceList | undefined> {
    const body = await this.bodyOf(key);
    return entryOf(this.lists, key, () => body && decode(body));
  }
}
