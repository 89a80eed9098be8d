import { once } from 'node:events';
import { promisify } from 'node:util';
import { createGzip, gunzip, gzipSync } from 'node:zlib';
import { UserError } from '../base/errors.js';
import { parseJson } from '../base/json.js';
import { type Amounts, amountsOf, MEMORY, VCORES } from '../base/resources.js';
import type { AppRecord, PollHeader } from '../ledger/poll.js';

const POLL_FORMAT = 1;
/** Some five million apps. */
const MAX_POLL_BYTES = 2 ** 30;
/** Level 1 takes a third of the default's time for a fifth more bytes. */
const GZIP_LEVEL = 1;
const QUEUED_BYTES = 2 ** 20;
const NEWLINE = 0x0a;
const GZIP_TRAILER_BYTES = 8;

/** What few apps have. */
interface Extras {
  used?: Amounts;
  held?: Amounts;
  pending?: Amounts;
  unmanaged?: true;
  retried?: boolean;
  diagnostics?: string;
}

/** By position: without the names, a poll is half the size and twice as fast to read. */
type Row = [
  id: string,
  user: string,
  name: string,
  queue: string,
  type: string,
  tags: string,
  state: string,
  finalStatus: string,
  started: number,
  launchedAfter: number | null,
  readAfter: number,
  hasFinishTime: 0 | 1,
  containers: number,
  memorySeconds: number,
  vcoreSeconds: number,
  heldMemory: number,
  heldVcores: number,
  preemptedContainers: number,
  preemptedMasters: number,
  preemptedMemorySeconds: number | null,
  preemptedVcoreSeconds: number | null,
  extras?: Extras,
];

interface StoredHeader extends PollHeader {
  format: number;
  /** Of the lines after this one. Gzip's own check passes a file that is cut between its two members. */
  bodyBytes: number;
}

export interface StoredPoll {
  header: PollHeader;
  batches(): Generator<AppRecord[]>;
}

export class NewerFormatError extends UserError {}

export class DamagedPollError extends Error {}

/** Compresses a poll's apps as they arrive. The header is known last, and goes first as a gzip member of its own. */
export class PollEncoder {
  private readonly chunks: Buffer[] = [];
  private readonly gzip = createGzip({ level: GZIP_LEVEL, chunkSize: QUEUED_BYTES / 4 });
  private lines: string[] = [];
  private queued = 0;
  private bodyBytes = 0;

  constructor() {
    this.gzip.on('data', (chunk: Buffer) => this.chunks.push(chunk));
  }

  async add(apps: AppRecord[]): Promise<void> {
    const line = JSON.stringify(apps.map(toRow));
    this.lines.push(line);
    this.queued += line.length;
    if (this.queued >= QUEUED_BYTES) await this.flush();
  }

  async finish(header: PollHeader): Promise<Buffer> {
    await this.flush();
    await once(this.gzip.end(), 'end');
    const stored: StoredHeader = { format: POLL_FORMAT, ...header, bodyBytes: this.bodyBytes };
    return Buffer.concat([gzipSync(`${JSON.stringify(stored)}\n`), ...this.chunks]);
  }

  /** Waits only for the write before this one, so that compression runs beside the parsing. */
  private async flush(): Promise<void> {
    if (this.lines.length === 0) return;
    const bytes = Buffer.from(`${this.lines.join('\n')}\n`);
    this.lines = [];
    this.queued = 0;
    this.bodyBytes += bytes.length;
    if (this.bodyBytes > MAX_POLL_BYTES / 2) {
      throw new UserError(
        `The ResourceManager listed over ${MAX_POLL_BYTES / 2 ** 21} MiB of apps, more than a poll holds.`,
      );
    }
    if (this.gzip.writableNeedDrain) await once(this.gzip, 'drain');
    this.gzip.write(bytes);
  }
}

/** The same apps under another header. */
export async function withHeader(compressed: Buffer, header: PollHeader): Promise<Buffer> {
  const encoder = new PollEncoder();
  for (const apps of (await decodePoll(compressed, 'The poll')).batches()) await encoder.add(apps);
  return encoder.finish(header);
}

/** The whole poll is checked before any of it is used. `name` is for the refusal of a newer format. */
export async function decodePoll(compressed: Buffer, name: string, maxBytes = MAX_POLL_BYTES): Promise<StoredPoll> {
  if (compressed.length < GZIP_TRAILER_BYTES) throw new DamagedPollError();
  // The last member ends with its size. Told it, zlib fills one buffer and copies nothing.
  const chunkSize =
    Math.min(compressed.readUInt32LE(compressed.length - 4), compressed.length * 50, maxBytes) + 64 * 1024;
  const text = await promisify(gunzip)(compressed, { maxOutputLength: maxBytes, chunkSize }).catch((error) => {
    throw /^Z_|^ERR_BUFFER_TOO_LARGE$/.test(error.code) ? new DamagedPollError() : error;
  });
  const bodyStart = text.indexOf(NEWLINE) + 1;
  const stored = parseJson(text.toString('utf8', 0, bodyStart || undefined)) ?? {};
  const { format, bodyBytes, ...header } = stored as unknown as StoredHeader;
  if (format > POLL_FORMAT) {
    const problem = `${name} has format version ${format}, and this release reads up to ${POLL_FORMAT}`;
    throw new NewerFormatError(`${problem}. Upgrade hadoop-yarn-usage.`);
  }
  if (format !== POLL_FORMAT || bodyBytes !== text.length - bodyStart) throw new DamagedPollError();
  return {
    header,
    *batches(): Generator<AppRecord[]> {
      for (let start = bodyStart; start < text.length; ) {
        const end = text.indexOf(NEWLINE, start);
        yield (JSON.parse(text.toString('utf8', start, end)) as Row[]).map(fromRow);
        start = end + 1;
      }
    },
  };
}

function customPart(amounts: Amounts): Amounts | undefined {
  let custom: Amounts | undefined;
  for (const resource in amounts) {
    if (resource !== MEMORY && resource !== VCORES) custom = { ...custom, [resource]: amounts[resource] as number };
  }
  return custom;
}

function toRow(app: AppRecord): Row {
  const row: Row = [
    app.id,
    app.user,
    app.name,
    app.queue,
    app.type,
    app.tags,
    app.state,
    app.finalStatus,
    app.started,
    app.launched > 0 ? app.launched - app.started : null,
    app.readAt - app.started,
    app.finished > 0 ? 1 : 0,
    app.containers,
    app.used[MEMORY] ?? 0,
    app.used[VCORES] ?? 0,
    app.held[MEMORY] ?? 0,
    app.held[VCORES] ?? 0,
    app.preemptedContainers,
    app.preemptedMasters,
    app.preemptedMemorySeconds ?? null,
    app.preemptedVcoreSeconds ?? null,
  ];
  const [used, held] = [customPart(app.used), customPart(app.held)];
  const { pending, unmanaged, retried, diagnostics } = app;
  if (used || held || pending || unmanaged || retried !== undefined || diagnostics) {
    row.push({
      used,
      held,
      pending,
      unmanaged: unmanaged || undefined,
      retried,
      diagnostics: diagnostics || undefined,
    });
  }
  return row;
}

function fromRow(row: Row): AppRecord {
  const started = row[8];
  const extras = row[21];
  const used = amountsOf(row[13], row[14]);
  const held = amountsOf(row[15], row[16]);
  return {
    id: row[0],
    user: row[1],
    name: row[2],
    queue: row[3],
    type: row[4],
    tags: row[5],
    state: row[6],
    finalStatus: row[7],
    started,
    launched: row[9] === null ? 0 : started + row[9],
    finished: row[11] ? started + row[10] : 0,
    readAt: started + row[10],
    containers: row[12],
    used: extras?.used ? Object.assign(used, extras.used) : used,
    held: extras?.held ? Object.assign(held, extras.held) : held,
    pending: extras?.pending,
    preemptedContainers: row[17],
    preemptedMasters: row[18],
    preemptedMemorySeconds: row[19] ?? undefined,
    preemptedVcoreSeconds: row[20] ?? undefined,
    unmanaged: extras?.unmanaged ?? false,
    retried: extras?.retried,
    diagnostics: extras?.diagnostics ?? '',
  };
}
