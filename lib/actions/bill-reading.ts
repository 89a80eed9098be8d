import { Calendar } from '../base/calendar.js';
import { compare } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { shortHash } from '../base/json.js';
import { daysAround } from '../base/month.js';
import { mapAhead } from '../base/read-ahead.js';
import { billKeysOf } from '../chargeback/bill/billed-day.js';
import { extractedMonths, extractKey } from '../chargeback/bill/bills.js';
import type { BillInUse } from '../chargeback/bill/in-use.js';
import { chooseClusters } from '../clusters/choose.js';
import { ClusterDirectory, READS_AT_ONCE } from '../clusters/directory.js';
import { readEmrFacts } from '../clusters/emr-facts.js';
import type { KnownCluster } from '../clusters/record.js';
import { isPlainCsv } from '../settings/chargeback.js';
import { EMR_ID } from '../settings/settings.js';
import {
  checkIsWhole,
  checkRowCount,
  type Delivery,
  findDeliveries,
  MissingFileError,
  versionOf,
} from '../sources/bill/deliveries.js';
import { type BillExtract, decodeExtract, encodeExtract, type MonthBill } from '../sources/bill/extract.js';
import { type BillFile, wholeFile } from '../sources/bill/files.js';
import { LineItems } from '../sources/bill/line-items.js';
import { readExportFiles } from '../sources/bill/read-export.js';
import { changeFile } from '../store/change-file.js';
import type { Store } from '../store/store.js';
import type { StoreTask } from './task.js';

/** A billing month as the bill has it now. */
export interface AvailableMonth {
  month: string;
  version: string;
  /** Stores the month's extract, and returns it if it is new. */
  read(): Promise<BillExtract | undefined>;
}

/** Returns the months in order. A month that has left the bill keeps its extract, which still prices its days. */
export async function availableMonths(
  task: StoreTask,
  inUse: BillInUse,
  files: readonly BillFile[],
): Promise<AvailableMonth[]> {
  const kept = (await extractedMonths(task.store, inUse.bill)).map((month) => ({
    month,
    version: 'kept',
    read: async () => undefined,
  }));
  const months = new Map([...kept, ...(await monthsInFiles(task, inUse, files))].map((offer) => [offer.month, offer]));
  return [...months.values()].sort((a, b) => compare(a.month, b.month));
}

async function monthsInFiles(task: StoreTask, inUse: BillInUse, files: readonly BillFile[]): Promise<AvailableMonth[]> {
  if (!files[0]) return [];
  if (isPlainCsv(inUse.bill)) return plainMonths(task, inUse, files[0]);
  return findDeliveries(inUse.bill, files).map((delivery) => ({
    month: delivery.month,
    version: versionOf([delivery.manifest]),
    read: () => readDelivery(task, inUse, delivery),
  }));
}

async function clustersIn(store: Store, month: string): Promise<KnownCluster[]> {
  const clusters = await chooseClusters(new ClusterDirectory(store, false), undefined, daysAround(month));
  return clusters.flatMap(({ known }) => known ?? []);
}

/** Maps each instance and volume to the EMR id of its cluster, for the clusters that lived in a billing month. */
async function ownersIn(store: Store, month: string): Promise<Map<string, string>> {
  const ids = (await clustersIn(store, month))
    .flatMap((cluster) => billKeysOf(cluster, false))
    .filter((key) => EMR_ID.test(key));
  const facts = await mapAhead([...new Set(ids)], READS_AT_ONCE, (id) => readEmrFacts(store, id));
  return new Map(
    facts.flatMap((each) =>
      each ? [...each.instances, ...each.volumes].map((resource) => [resource, each.id] as const) : [],
    ),
  );
}

async function storedExtract(store: Store, key: string): Promise<ReturnType<typeof decodeExtract>> {
  const body = await store.get(key);
  return body && decodeExtract(body, store.locate(key));
}

/** Fails if the source file has been replaced, so that a slow run never overwrites a newer delivery. */
function storeExtract(store: Store, key: string, newBody: Buffer, source: BillFile): Promise<void> {
  return changeFile(store, key, async () => {
    await source.slice(0, 1);
    return { result: undefined, newBody };
  });
}

/** A delivery is read again only if some of its instances have since turned out to belong to a cluster. */
async function readDelivery(
  { store, progress }: StoreTask,
  { bill, currency }: BillInUse,
  { month, manifest, open }: Delivery,
): Promise<BillExtract | undefined> {
  const key = extractKey(bill, month);
  const stored = await storedExtract(store, key);
  const manifestVersion = versionOf([manifest]);
  const isManifestRead = stored?.extract.manifestVersion === manifestVersion;
  const contents = await open().catch((error) => {
    // A bucket's lifecycle rules can delete old data files and leave their manifest.
    if (!(error instanceof MissingFileError && isManifestRead)) throw error;
  });
  if (!contents) return undefined;
  const { files } = contents;
  const versions = { version: versionOf([manifest, ...files]), manifestVersion };
  const owners = await ownersIn(store, month);
  if (stored?.extract.version !== versions.version) {
    checkIsWhole(manifest, files, isManifestRead);
  } else if (stored.extract.currency === currency && !stored.passedOver().some((id) => owners.has(id))) {
    return undefined;
  }
  progress?.(`Reading the bill for ${month}`);
  const items = new LineItems(month, currency, owners);
  await readExportFiles(files, items);
  checkRowCount(manifest, contents, items.rows);
  if (stored?.extract.isInvoiced && items.isBeforeInvoice) {
    throw new UserError(
      `${manifest.address} is of an older or an empty delivery: it has no invoice, and ${month} has been read with one. ` +
        `Restore the newest delivery or, to take this one, delete ${store.locate(key)}.`,
    );
  }
  const extract = { ...items.finish(), ...versions };
  await storeExtract(store, key, encodeExtract(extract, items.passedOver), manifest);
  return extract;
}

/**
 * Refuses a day that has one amount under a cluster's name and another under its EMR id, which the CSV reader cannot
 * notice. Amounts under two ids are allowed, because a day can hold two lives.
 */
async function checkEachDayOnce(store: Store, bill: string, { month, clusters }: MonthBill): Promise<void> {
  const days = new Map(clusters.map(([key, spans]) => [key, spans.map(([start]) => start)]));
  for (const cluster of await clustersIn(store, month)) {
    const [name = '', ...ids] = billKeysOf(cluster, true);
    const twice = days.get(name)?.find((day) => ids.some((id) => days.get(id)?.includes(day)));
    if (twice === undefined) continue;
    throw new UserError(
      `${bill} has an amount for ${cluster.name} on ${Calendar.of('UTC').dateOf(twice)} under its name, and another under its EMR id. ` +
        'Add them up, or remove one.',
    );
  }
}

async function plainMonths(
  { store }: StoreTask,
  { bill, currency }: BillInUse,
  file: BillFile,
): Promise<AvailableMonth[]> {
  const { MAX_PLAIN_BYTES, PlainCsvReader } = await import('../sources/bill/plain-csv.js');
  if (file.path !== '') throw new UserError(`${bill} is a folder, though it is named like a file.`);
  if (file.size > MAX_PLAIN_BYTES) {
    throw new UserError(
      `${bill} is over ${MAX_PLAIN_BYTES / 2 ** 20} MiB. Leave out the months that it has already given.`,
    );
  }
  return new PlainCsvReader(file.address, currency).read(await wholeFile(file)).map((monthBill) => {
    const extract = { ...monthBill, version: shortHash(monthBill), manifestVersion: '' };
    const key = extractKey(bill, extract.month);
    const read = async (): Promise<BillExtract | undefined> => {
      if ((await storedExtract(store, key))?.extract.version === extract.version) return undefined;
      await checkEachDayOnce(store, bill, extract);
      await storeExtract(store, key, encodeExtract(extract, []), file);
      return extract;
    };
    return { month: extract.month, version: extract.version, read };
  });
}
