import { createReadStream, type Stats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { fileFailure, UserError } from '../../base/errors.js';
import { FolderStore } from '../../store/folder.js';
import { isS3 } from '../../store/open.js';

/** One version of a file of a bill. Reading it fails once the file has been replaced. */
export interface BillFile {
  /** Its path below the bill's folder, with `/` as the separator. */
  path: string;
  /** Its full path or `s3://` address, for messages. */
  address: string;
  size: number;
  modified: number;
  /** Changes with its content. */
  tag: string;
  slice(start: number, end: number): Promise<ArrayBuffer>;
  stream(): AsyncIterable<Uint8Array>;
}

/** This error goes away when the delivery is finished. `since` is when its newest file was written. */
export class MidDeliveryError extends UserError {
  constructor(
    problem: string,
    readonly since?: number,
  ) {
    super(`The bill is in the middle of a delivery: ${problem}. Nothing of it was taken. Try again when it is done.`);
  }
}

export function replacedWhileRead(address: string): MidDeliveryError {
  return new MidDeliveryError(`${address} was replaced while the bill was being read`);
}

export class NoBillError extends UserError {}

export async function wholeFile(file: BillFile): Promise<Buffer> {
  return file.size === 0 ? Buffer.alloc(0) : Buffer.from(await file.slice(0, file.size));
}

/** The one file of a plain CSV, or every file under an export's folder. None is opened. */
export async function listBillFiles(location: string): Promise<BillFile[]> {
  const files = isS3(location) ? await (await import('./s3-files.js')).filesInS3(location) : await filesAt(location);
  if (files.length > 0) return files;
  throw new NoBillError(`There is no bill at ${location}. Check the address. A new export can take a day to arrive.`);
}

async function filesAt(location: string): Promise<BillFile[]> {
  const found = await statOf(location);
  if (!found?.isDirectory()) return found ? [localFile('', location, found)] : [];
  const folder = new FolderStore(location);
  const files: BillFile[] = [];
  for await (const path of folder.list('')) {
    const stats = await statOf(folder.locate(path));
    if (stats) files.push(localFile(path, folder.locate(path), stats));
  }
  return files;
}

function statOf(path: string): Promise<Stats | undefined> {
  return stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    throw fileFailure('read', path, error);
  });
}

function tagOf(stats: Stats | undefined): string {
  return `${stats?.size} ${stats?.mtimeMs}`;
}

function localFile(path: string, address: string, stats: Stats): BillFile {
  const tag = tagOf(stats);
  const checkUnchanged = async (): Promise<void> => {
    if (tagOf(await statOf(address)) !== tag) throw replacedWhileRead(address);
  };
  const failure = async (cause: unknown): Promise<never> => {
    await checkUnchanged();
    throw fileFailure('read', address, cause);
  };
  return {
    path,
    address,
    size: stats.size,
    modified: stats.mtimeMs,
    tag,
    async slice(start, end) {
      const bytes = new Uint8Array(end - start);
      const handle = await open(address).catch(failure);
      await handle
        .read(bytes, 0, bytes.length, start)
        .finally(() => handle.close())
        .catch(failure);
      await checkUnchanged();
      return bytes.buffer;
    },
    async *stream() {
      try {
        yield* createReadStream(address);
      } catch (error) {
        await failure(error);
      }
      await checkUnchanged();
    },
  };
}
