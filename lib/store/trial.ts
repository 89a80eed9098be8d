import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { FolderStore } from './folder.js';
import type { Draft, Store } from './store.js';

/** Runs a dry run: `work` reads the real store, but its writes go to a temporary folder that is then removed. */
export async function onTrial<Result>(store: Store, work: (trial: Store) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'yarn-usage-trial-'));
  try {
    return await work(new TrialStore(store, new FolderStore(folder)));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

class TrialStore implements Store {
  private readonly deleted = new Set<string>();

  constructor(
    private readonly real: Store,
    private readonly scratch: Store,
  ) {}

  locate(key: string): string {
    return this.real.locate(key);
  }

  async get(key: string): Promise<Buffer | undefined> {
    return (await this.scratch.get(key)) ?? (this.deleted.has(key) ? undefined : this.real.get(key));
  }

  async stream(key: string): Promise<Readable | undefined> {
    return (await this.scratch.stream(key)) ?? (this.deleted.has(key) ? undefined : this.real.stream(key));
  }

  put(key: string, body: string | Uint8Array): Promise<void> {
    return this.scratch.put(key, body);
  }

  async putIfAbsent(key: string, body: string | Uint8Array): Promise<boolean> {
    return (await this.get(key)) === undefined && this.scratch.putIfAbsent(key, body);
  }

  async swap(key: string, expected: Buffer | undefined, body: string | Uint8Array): Promise<boolean> {
    const isExpected = isDeepStrictEqual(await this.get(key), expected);
    if (isExpected) await this.put(key, body);
    return isExpected;
  }

  draft(key: string): Draft {
    return this.scratch.draft(key);
  }

  async *list(prefix: string, after?: string): AsyncGenerator<string> {
    const keys = new Set<string>();
    for await (const key of this.real.list(prefix, after)) if (!this.deleted.has(key)) keys.add(key);
    for await (const key of this.scratch.list(prefix, after)) keys.add(key);
    yield* [...keys].sort();
  }

  async folders(prefix: string): Promise<string[]> {
    return [...new Set([...(await this.real.folders(prefix)), ...(await this.scratch.folders(prefix))])];
  }

  delete(key: string): Promise<void> {
    this.deleted.add(key);
    return this.scratch.delete(key);
  }
}
