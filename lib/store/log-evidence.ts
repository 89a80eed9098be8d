import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { UserError } from '../base/errors.js';
import { readAhead } from '../base/read-ahead.js';
import type { LogEvent } from '../ledger/logs/events.js';
import type { Span } from '../ledger/logs/spans.js';
import { logFolder } from './keys.js';
import { NewerFormatError } from './poll-format.js';
import type { Store } from './store.js';

const LOG_FORMAT = 1;
/** Level 1 takes a third of the default's time for a fifth more bytes. */
const GZIP_LEVEL = 1;
const IMPORTS_AHEAD = 8;

export type LineKind = 'main' | 'containers';

/** Up to an hour of one file's events. Its times are stamps, read as if they were UTC. */
export interface Segment {
  key: string;
  from: number;
  to: number;
  /** The offset of the stamps from UTC, if one of the segment's own lines shows it. */
  offset: number | undefined;
  /** The stamps went back at the start of its hour. */
  isRepeated: boolean;
  /** The last stamp at which each epoch was surely the active one. */
  epochs: [epoch: number, stamp: number][];
}

/** An unbroken stretch of one file, from its first stamp to its last. */
export interface Piece {
  from: number;
  to: number;
  /** The last stamp before it, if the file shows that no ResourceManager ran in between. */
  downSince?: number;
  /** Its file has lines from an earlier run of the process. Set only where it begins with an activation. */
  isRestart?: boolean;
  /** The ResourceManager stopped, or stepped down, at its end. */
  endsWithStop?: boolean;
  /** Long times with no line. Where files were joined, one may be lost in there. */
  silences?: Span[];
  /** The end of its file is missing. */
  isCutOff?: boolean;
  /** Each event of its file names an app, as in the result of a search. */
  namesAppsOnly?: boolean;
  /** Its file has a submission. */
  hasSubmissions?: boolean;
  /** The kinds of line that its file has. */
  kinds: LineKind[];
  segments: Segment[];
}

/** What one run of `import` added. A segment counts only once one of these names it. */
export interface LogImport {
  pieces: Piece[];
  /** The time zone that the operator gave for the stamps. The newest import that has one decides. */
  timeZone?: string;
  /** The operator said that the cluster shut down at this time, which was the end of its log. */
  endedAt?: number;
  /** A stamp up to which EMR is known to have copied the log, all of which was read. */
  copiedUntil?: number;
}

export function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 20);
}

export function packLogFile(json: string): Promise<Buffer> {
  return promisify(gzip)(`{"format":${LOG_FORMAT},"content":${json}}\n`, { level: GZIP_LEVEL });
}

/** Undefined if the file is missing or damaged. */
export async function unpackLogFile<Content>(
  store: Store,
  key: string,
  reviver?: (key: string, value: unknown) => unknown,
): Promise<Content | undefined> {
  const compressed = await store.get(key);
  const text = compressed && (await promisify(gunzip)(compressed).catch(unlessDamaged));
  if (!text?.length) return undefined;
  const { format, content } = JSON.parse(text.toString(), reviver);
  if (format > LOG_FORMAT) {
    const problem = `${store.locate(key)} has format version ${format}, and this release reads up to ${LOG_FORMAT}`;
    throw new NewerFormatError(`${problem}. Upgrade hadoop-yarn-usage.`);
  }
  return content;
}

function unlessDamaged(error: NodeJS.ErrnoException): undefined {
  if (!error.code?.startsWith('Z_')) throw error;
}

/** What is kept of one cluster's logs. Files are named by their content, so storing a log twice changes nothing. */
export class LogEvidence {
  private readonly prefix: string;

  constructor(
    private readonly store: Store,
    cluster: string,
  ) {
    this.prefix = logFolder(cluster);
  }

  /** Returns its key: `logs/CLUSTER/lines/2026-03-09/14-HASH.json.gz`, by its first stamp. Replaces a damaged copy. */
  async putSegment(stamp: number, events: readonly LogEvent[]): Promise<string> {
    const json = JSON.stringify(events);
    const hour = new Date(stamp).toISOString().slice(0, 13).replace('T', '/');
    const key = `${this.prefix}lines/${hour}-${hashOf(json)}.json.gz`;
    const [packed, stored] = await Promise.all([packLogFile(json), this.store.get(key)]);
    if (!stored?.equals(packed)) await this.store.put(key, packed);
    return key;
  }

  async readSegment(key: string): Promise<LogEvent[]> {
    return this.require(key, 'Delete it, and import the log of that hour again.');
  }

  async segmentKeys(): Promise<Set<string>> {
    const keys = new Set<string>();
    for await (const key of this.store.list(`${this.prefix}lines/`)) keys.add(key);
    return keys;
  }

  /** In the order in which they were made. */
  async importKeys(): Promise<string[]> {
    const keys: string[] = [];
    for await (const key of this.store.list(`${this.prefix}imports/`)) keys.push(key);
    return keys;
  }

  async readImports(keys: readonly string[]): Promise<LogImport[]> {
    const imports: LogImport[] = [];
    const read = (key: string): Promise<LogImport> => this.require(key, 'Delete it, and import its logs again.');
    for await (const [, each] of readAhead(keys, IMPORTS_AHEAD, read)) imports.push(each);
    return imports;
  }

  /** `earlier` holds the keys of the imports before it. Returns its own. */
  async addImport(earlier: readonly string[], added: LogImport): Promise<string> {
    const json = JSON.stringify(added);
    const number = Number(/(\d+)-\w+\.json\.gz$/.exec(earlier.at(-1) ?? '')?.[1] ?? 0) + 1;
    const key = `${this.prefix}imports/${String(number).padStart(6, '0')}-${hashOf(json)}.json.gz`;
    await this.store.put(key, await packLogFile(json));
    return key;
  }

  private async require<Content>(key: string, advice: string): Promise<Content> {
    const content = await unpackLogFile<Content>(this.store, key);
    if (content === undefined) throw new UserError(`${this.store.locate(key)} is missing or damaged. ${advice}`);
    return content;
  }
}
