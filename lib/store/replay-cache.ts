import type { Day } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import type { LogFacts, LoggedApp } from '../ledger/logs/history.js';
import type { ReplayState } from '../ledger/logs/replay.js';
import type { Span } from '../ledger/logs/spans.js';
import { replayCacheFolder } from './keys.js';
import { hashOf, packLogFile, unpackLogFile } from './log-evidence.js';
import type { Store } from './store.js';

/** Some apps, and the time from the first one's start to the last one's end. */
export interface AppsFile extends Span {
  key: string;
}

/** The result of replaying all of a cluster's logs. */
export interface LogIndex {
  /** A hash of the imports and the release that it was made from. */
  source: string;
  /** A hash of the pieces whose stored lines were missing then, if any were. */
  lacking?: string;
  facts: LogFacts;
  files: AppsFile[];
}

/** A replay, stopped at a time. */
export interface Checkpoint {
  time: number;
  /** A hash of the logs before that time, and of the release. */
  source: string;
  state: ReplayState;
  files: AppsFile[];
}

function withPlainCollections(_: string, value: unknown): unknown {
  if (value instanceof Map) return { $map: [...value] };
  return value instanceof Set ? { $set: [...value] } : value;
}

function withCollections(_: string, value: unknown): unknown {
  const { $map, $set } = (value ?? {}) as { $map?: [unknown, unknown][]; $set?: unknown[] };
  if ($map) return new Map($map);
  return $set ? new Set($set) : value;
}

/**
 * The apps that a replay makes of one cluster's log evidence, filed so that a day reads only its own.
 * All of it can be made again, so an index or a checkpoint that is missing or damaged is undefined.
 */
export class ReplayCache {
  private readonly prefix: string;

  constructor(
    private readonly store: Store,
    cluster: string,
  ) {
    this.prefix = replayCacheFolder(cluster);
  }

  readIndex(): Promise<LogIndex | undefined> {
    return unpackLogFile(this.store, `${this.prefix}index.json.gz`);
  }

  /** Deletes the files of apps that only the index before it named. */
  async putIndex(index: LogIndex, previous: LogIndex | undefined): Promise<void> {
    await this.store.put(`${this.prefix}index.json.gz`, await packLogFile(JSON.stringify(index)));
    const current = new Set(index.files.map(({ key }) => key));
    for (const { key } of previous?.files ?? []) if (!current.has(key)) await this.store.delete(key);
  }

  readCheckpoint(): Promise<Checkpoint | undefined> {
    return unpackLogFile(this.store, `${this.prefix}checkpoint.json.gz`, withCollections);
  }

  async putCheckpoint(checkpoint: Checkpoint): Promise<void> {
    const json = JSON.stringify(checkpoint, withPlainCollections);
    await this.store.put(`${this.prefix}checkpoint.json.gz`, await packLogFile(json));
  }

  async readApps(key: string): Promise<LoggedApp[]> {
    const apps = await unpackLogFile<LoggedApp[]>(this.store, key);
    if (apps) return apps;
    await this.forget();
    throw new UserError(`${this.store.locate(key)} is missing or damaged. Run this again, and it is made anew.`);
  }

  async putApps(apps: readonly LoggedApp[]): Promise<AppsFile> {
    const json = JSON.stringify(apps);
    const key = `${this.prefix}apps/${hashOf(json)}.json.gz`;
    await this.store.put(key, await packLogFile(json));
    const from = apps.reduce((earliest, { record }) => Math.min(earliest, record.started), Number.POSITIVE_INFINITY);
    return { key, from, to: apps.reduce((latest, { record }) => Math.max(latest, record.readAt), from) };
  }

  /** For each date, a hash of what the log had of it when it was last written. */
  async readWritten(): Promise<Record<string, string>> {
    return (await unpackLogFile(this.store, `${this.prefix}written.json.gz`)) ?? {};
  }

  async putWritten(hashes: Record<string, string>): Promise<void> {
    await this.store.put(`${this.prefix}written.json.gz`, await packLogFile(JSON.stringify(hashes)));
  }

  /** Deletes the cache, so that the next replay starts from the first line. */
  private async forget(): Promise<void> {
    await this.store.delete(`${this.prefix}checkpoint.json.gz`);
    await this.store.delete(`${this.prefix}index.json.gz`);
  }
}

export function filesOfDay(files: readonly AppsFile[], { start, end }: Day): AppsFile[] {
  return files.filter(({ from, to }) => from <= end && to >= start);
}
