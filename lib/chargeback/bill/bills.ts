import { isDeepStrictEqual } from 'node:util';
import { entryOf } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { shortHash } from '../../base/json.js';
import { type BillExtract, type CostSpan, decodeExtract } from '../../sources/bill/extract.js';
import { FOLDERS } from '../../store/keys.js';
import type { Store } from '../../store/store.js';

export function billFolder(bill: string): string {
  return `${FOLDERS.bills}${shortHash(bill)}/`;
}

export function extractKey(bill: string, month: string): string {
  return `${billFolder(bill)}${month}.json.gz`;
}

export async function extractedMonths(store: Store, bill: string): Promise<string[]> {
  const months: string[] = [];
  for await (const key of store.list(billFolder(bill))) months.push(...(/\d{4}-\d\d(?=\.json\.gz$)/.exec(key) ?? []));
  return months;
}

export async function hasBills(store: Store): Promise<boolean> {
  return (await store.folders(FOLDERS.bills)).length > 0;
}

export interface BillMonth extends Omit<BillExtract, 'clusters'> {
  clusters: ReadonlyMap<string, readonly CostSpan[]>;
}

/** Reads the stored extracts of the bills. Each is cached, so an instance must serve only one run. */
export class Bills {
  private readonly months = new Map<string, Promise<BillMonth | undefined>>();
  private readonly bodies = new Map<string, Buffer | undefined>();

  constructor(private readonly store: Store) {}

  /** Whether any extract that was read has since changed in the store. */
  async haveChanged(): Promise<boolean> {
    for (const [key, body] of this.bodies) if (!isDeepStrictEqual(body, await this.store.get(key))) return true;
    return false;
  }

  /** Undefined if no delivery of that billing month has been read. */
  month(bill: string, month: string): Promise<BillMonth | undefined> {
    const key = extractKey(bill, month);
    return entryOf(this.months, key, async () => {
      const body = await this.store.get(key);
      this.bodies.set(key, body);
      if (!body) return undefined;
      const address = this.store.locate(key);
      const extract = decodeExtract(body, address)?.extract;
      if (extract) return { ...extract, clusters: new Map(extract.clusters) };
      throw new UserError(`${address} is damaged. "yarn-usage sweep --from ${month}-01" makes it again from ${bill}.`);
    });
  }
}
