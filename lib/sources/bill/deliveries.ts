import * as z from 'zod';
import { UserError } from '../../base/errors.js';
import { parseJson, shortHash } from '../../base/json.js';
import { someOf } from '../../base/words.js';
import { type BillFile, MidDeliveryError, wholeFile } from './files.js';

/** Where CUR 2.0 and the legacy report keep a billing month's newest manifest. Older ones lie a folder deeper. */
const MANIFEST =
  /^(?<root>(?:.*\/)?)(?:metadata\/billing_period=(?<period>\d{4}-\d\d)|(?<first>\d{6})01-\d{8})\/[^/]*-manifest\.json$/i;
/** A copy of a whole delivery may write its files in any order. AWS's own deliveries are hours apart. */
const COPY_SLACK_MS = 30_000;

const manifestSchema = z.object({
  dataFiles: z.array(z.string()).optional(),
  reportKeys: z.array(z.string()).optional(),
  additionalInfo: z.object({ rowCount: z.number().optional() }).nullish(),
});

/** What a manifest says of its delivery. */
export interface Contents {
  files: BillFile[];
  /** The number of rows, which only CUR 2.0 gives. */
  rows: number | undefined;
}

/** What an export holds now of one billing month. */
export interface Delivery {
  month: string;
  manifest: BillFile;
  open(): Promise<Contents>;
}

export class MissingFileError extends MidDeliveryError {}

export function versionOf(files: readonly BillFile[]): string {
  return shortHash(files.map(({ path, tag, modified }) => [path, tag, modified]));
}

export function findDeliveries(location: string, files: readonly BillFile[]): Delivery[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const exports = new Set<string>();
  const deliveries = files.flatMap((manifest): Delivery[] => {
    const { root, period, first = '' } = MANIFEST.exec(manifest.path)?.groups ?? {};
    if (root === undefined) return [];
    exports.add(root + manifest.path.slice(manifest.path.lastIndexOf('/') + 1));
    const month = period ?? `${first.slice(0, 4)}-${first.slice(4)}`;
    return [{ month, manifest, open: () => contentsOf(manifest, (path) => byPath.get(root + path)) }];
  });
  if (exports.size > 1) {
    throw new UserError(`${location} holds several exports (${someOf([...exports])}). Name the folder of one.`);
  }
  if (deliveries.length > 0) return deliveries;
  throw new UserError(
    `${location} has no manifest of a cost and usage export, without which a whole delivery cannot be told from a part. ` +
      'Name the folder that holds metadata/ and data/, or the folders such as 20261101-20261201/, or a plain .csv file.',
  );
}

async function contentsOf(manifest: BillFile, find: (path: string) => BillFile | undefined): Promise<Contents> {
  const said = manifestSchema.safeParse(parseJson(await wholeFile(manifest))).data;
  const listed = said?.dataFiles ?? said?.reportKeys;
  if (!listed?.length) {
    throw new UserError(`${manifest.address} is damaged, or lists no files under dataFiles or reportKeys.`);
  }
  // The manifest has the addresses at which AWS wrote the files, and the export may have been copied since.
  const files = listed.map((address) => {
    const parts = address.split('/');
    const file = parts.map((_, index) => find(parts.slice(index).join('/'))).find(Boolean);
    if (file) return file;
    throw new MissingFileError(`${manifest.address} lists ${address}, which is not there`, manifest.modified);
  });
  return { files: [...new Set(files)], rows: said?.additionalInfo?.rowCount };
}

/** AWS writes the manifest last, so a file that came after it belongs to the next delivery. */
export function checkIsWhole(manifest: BillFile, files: readonly BillFile[], isManifestRead: boolean): void {
  const newest = files.reduce((a, b) => (b.modified > a.modified ? b : a));
  if (newest.modified < manifest.modified + (isManifestRead ? 0 : COPY_SLACK_MS)) return;
  throw new MidDeliveryError(
    `${newest.address} is newer than ${manifest.address}, which is written last (when you copy an export, copy it last too)`,
    newest.modified,
  );
}

/** Copying gives files new times, so a copy that was made during a delivery shows only in its number of rows. */
export function checkRowCount(manifest: BillFile, { rows }: Contents, found: number): void {
  if (rows === undefined || rows === found) return;
  throw new MidDeliveryError(`${manifest.address} counts ${rows} rows, and its files have ${found}`, manifest.modified);
}
