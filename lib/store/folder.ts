import { closeSync, createReadStream, fstatSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { fileFailure } from '../base/errors.js';
import { FileDraft } from './file-draft.js';
import { checkKey, type Store, writeWhole } from './store.js';

const READ_CHUNK_BYTES = 256 * 1024;

/** Whole reads are synchronous: years of days are thousands of them, and the thread pool triples their time. */
export class FolderStore implements Store {
  private readonly root: string;

  constructor(folder: string) {
    this.root = resolve(folder);
  }

  locate(key: string): string {
    return join(this.root, checkKey(key));
  }

  async get(key: string): Promise<Buffer | undefined> {
    // Timers and signals need a turn during a long run of reads.
    await setImmediate();
    return this.unlessAbsent(key, (path) => readFileSync(path));
  }

  stream(key: string): Promise<Readable | undefined> {
    return this.unlessAbsent(key, (path) => {
      const fd = openSync(path, 'r');
      if (fstatSync(fd).size > READ_CHUNK_BYTES) return createReadStream(path, { fd, highWaterMark: READ_CHUNK_BYTES });
      try {
        return Readable.from([readFileSync(fd)], { objectMode: false });
      } finally {
        closeSync(fd);
      }
    });
  }

  put(key: string, body: string | Uint8Array): Promise<void> {
    return writeWhole(this.draft(key), [body]);
  }

  putIfAbsent(key: string, body: string | Uint8Array): Promise<boolean> {
    return this.swap(key, undefined, body);
  }

  async swap(key: string, expected: Buffer | undefined, body: string | Uint8Array): Promise<boolean> {
    const draft = this.draft(key);
    try {
      await draft.write(body);
      return await (expected ? draft.commitOver(expected) : draft.commitIfAbsent());
    } finally {
      await draft.discard();
    }
  }

  draft(key: string): FileDraft {
    return new FileDraft(this.locate(key), true);
  }

  async *list(prefix: string, after = ''): AsyncGenerator<string> {
    for (const key of await this.entries(prefix)) {
      if (!key.endsWith('/')) {
        if (key > after) yield key;
      } else if (key > after || after.startsWith(key)) {
        yield* this.list(key, after);
      }
    }
  }

  async folders(prefix: string): Promise<string[]> {
    return (await this.entries(prefix)).filter((key) => key.endsWith('/')).map((key) => key.slice(prefix.length, -1));
  }

  async delete(key: string): Promise<void> {
    await rm(this.locate(key), { force: true });
  }

  /** In order. A folder's key ends in a slash. */
  private async entries(prefix: string): Promise<string[]> {
    const entries = await this.unlessAbsent(prefix, (path) => readdirSync(path, { withFileTypes: true }));
    const keys: string[] = [];
    for (const entry of entries ?? []) {
      if (entry.name.startsWith('.')) continue;
      const key = prefix + entry.name;
      // Old days may have been moved to another disk and linked back.
      const isFolder = (entry.isSymbolicLink() ? statSync(this.locate(key)) : entry).isDirectory();
      keys.push(isFolder ? `${key}/` : key);
    }
    return keys.sort();
  }

  private async unlessAbsent<T>(key: string, read: (path: string) => T | Promise<T>): Promise<T | undefined> {
    const path = this.locate(key);
    try {
      return await read(path);
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw fileFailure('read', path, cause);
    }
  }
}
