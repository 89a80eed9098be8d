import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { compare } from '../../base/collections.js';
import { fileFailure, UserError } from '../../base/errors.js';
import { isS3, openStore } from '../../store/open.js';
import type { Store } from '../../store/store.js';

const READ_BYTES = 256 * 1024;

export interface SourceFile {
  /** Its path or `s3://` address. */
  name: string;
  /** Undefined if an object has gone since it was listed. */
  open(): Promise<Readable | undefined>;
}

/** Every file at or under each of the paths and S3 addresses, once, in order of name. */
export async function findFiles(locations: readonly string[]): Promise<SourceFile[]> {
  const files = new Map<string, SourceFile>();
  for (const location of locations) {
    const found = isS3(location) ? await filesInS3(location) : await filesAt(location, new Set());
    for (const file of found) files.set(file.name, file);
  }
  return [...files.values()].sort((a, b) => compare(a.name, b.name));
}

/** `seen` holds the folders so far, as a link can lead back to one. */
async function filesAt(path: string, seen: Set<string>): Promise<SourceFile[]> {
  const fail = (error: NodeJS.ErrnoException): undefined => {
    // A path that was asked for must be there. Inside a folder, a link may dangle.
    if (seen.size === 0 || error.code !== 'ENOENT') throw fileFailure('read', path, error);
  };
  const found = await stat(path).catch(fail);
  if (!found?.isDirectory()) {
    const open = async (): Promise<Readable> => createReadStream(path, { highWaterMark: READ_BYTES });
    return found?.isFile() ? [{ name: path, open }] : [];
  }
  const folder = await realpath(path);
  if (seen.has(folder)) return [];
  seen.add(folder);
  const names = await readdir(path).catch((error: Error) => error);
  // The error is reported when the entry is opened, as for a file that cannot be read.
  if (names instanceof Error) return [{ name: path, open: () => Promise.reject(names) }];
  const files: SourceFile[][] = [];
  for (const name of names) files.push(await filesAt(join(path, name), seen));
  return files.flat();
}

async function openS3(address: string): Promise<{ store: Store; path: string }> {
  const [scheme, , bucket, ...parts] = address.split('/');
  return { store: await openStore(`${scheme}//${bucket ?? ''}`), path: parts.filter(Boolean).join('/') };
}

function objectAt(store: Store, key: string): SourceFile {
  return { name: store.locate(key), open: () => store.stream(key) };
}

/** The objects under an S3 prefix, which may be none. */
export async function filesUnder(address: string): Promise<SourceFile[]> {
  const { store, path } = await openS3(address);
  const files: SourceFile[] = [];
  // Hidden files are left out: Hadoop's checksums are among them, and none is a log.
  for await (const key of store.list(path && `${path}/`))
    if (!/(?:^|\/)\.|\/$|\\/.test(key)) files.push(objectAt(store, key));
  return files;
}

async function filesInS3(address: string): Promise<SourceFile[]> {
  const files = await filesUnder(address);
  if (files.length > 0) return files;
  const { store, path } = await openS3(address);
  const object = path === '' ? undefined : await store.stream(path);
  if (!object) throw new UserError(`There is nothing at ${address}. Check the bucket and the prefix.`);
  object.destroy();
  return [objectAt(store, path)];
}
