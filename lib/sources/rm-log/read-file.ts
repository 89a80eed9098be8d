import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { HOUR_MS } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { fileFailure, UserError } from '../../base/errors.js';
import { counted } from '../../base/words.js';
import type { LogEvent } from '../../ledger/logs/events.js';
import type { Piece, Segment } from '../../store/log-evidence.js';
import type { SourceFile } from './files.js';
import { LineScanner, MAX_LINE_BYTES } from './scanner.js';
import { type Run, Segmenter } from './segmenter.js';

/** The limit on a file's unzipped size. Hadoop rotates its logs at 256 MiB. */
const MAX_FILE_BYTES = 64 * 2 ** 30;
/** A file with no stamped line in this much is no log. */
const PROBE_BYTES = 4 * 2 ** 20;
/** One chunk is unzipped on another thread while the previous one is scanned. */
const UNZIP_BYTES = 768 * 1024;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const TAR_MAGIC = 'ustar';
const TAR_MAGIC_AT = 257;
/** Files in a container's folder were written by an app, even if they look like a ResourceManager's log. */
const CONTAINER_FOLDER = /[\\/]container_(?:e\d+_)?\d+_\d+_\d+_\d+[\\/]/;

export interface LogReadOptions {
  keepDiagnostics: boolean;
  /** Set if the file is known to be a ResourceManager's main log, with what is known of the files beside it. */
  mainLog?: { mayBeStandby: boolean; isHourly: boolean };
  /** Stores a segment's events, and gives their key. */
  keep(stamp: number, events: LogEvent[]): Promise<string>;
  progress?(bytes: number): void;
}

export interface LogFile {
  /** None if the file is not a ResourceManager's log, or cannot be used. */
  pieces: Piece[];
  /** It gives some container's size, or some app's counters. */
  hasFigures: boolean;
  warnings: string[];
}

/** Reads one file of any kind, plain or gzipped. */
export async function readLogFile(file: SourceFile, options: LogReadOptions): Promise<LogFile> {
  const { name } = file;
  const segmenter = new Segmenter(options.keepDiagnostics);
  const scanner = new LineScanner(segmenter);
  const runs = new Map<Run, Segment[]>();
  let storing: Promise<unknown> | undefined;
  const keepSegments = async (): Promise<void> => {
    for (const { run, events, ...segment } of segmenter.segments.splice(0)) {
      // Only the one before it is waited for, so that storing runs beside the reading.
      await storing;
      storing = options
        .keep(segment.from, events)
        .then((key) => entryOf(runs, run, () => []).push({ key, ...segment }));
      storing.catch(() => {});
    }
  };
  if (CONTAINER_FOLDER.test(name)) return passedOver();

  let input: Readable | undefined;
  const warnings: string[] = [];
  let bytes = 0;
  try {
    input = await file.open();
    for await (const chunk of input ? await unzipped(input) : []) {
      if (bytes === 0 && chunk.toString('latin1', TAR_MAGIC_AT, TAR_MAGIC_AT + TAR_MAGIC.length) === TAR_MAGIC) {
        return passedOver(`${name} is a tar archive, and was left out. Unpack it, and import the folder.`);
      }
      bytes += chunk.length;
      if (bytes > PROBE_BYTES && !segmenter.hasLines) break;
      if (bytes > MAX_FILE_BYTES) throw new UserError(`${name} is over the limit of 64 GiB. Split it at a line's end.`);
      scanner.add(chunk);
      await keepSegments();
      options.progress?.(bytes);
    }
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall) return passedOver(`${fileFailure('read', name, error).message} It was left out.`);
    // A failed checksum makes the whole file unreliable, but a file that is merely cut off is good up to the cut.
    if (code === 'Z_DATA_ERROR') return passedOver(`${name} is a damaged gzip file, and was left out.`);
    if (code !== 'Z_BUF_ERROR') throw error;
    warnings.push(`${name} is cut off, and was read as far as it goes. Import it again once you have all of it.`);
  } finally {
    input?.destroy();
    await storing;
  }
  const endsInLine = scanner.finish();
  segmenter.cut();
  const { mainLog } = options;
  if (mainLog) segmenter.cutQuiet(mainLog.mayBeStandby);
  await keepSegments();
  await storing;

  const isCutOff = endsInLine || warnings.length > 0;
  if (segmenter.hasEvents && endsInLine && warnings.length === 0) {
    warnings.push(`${name} ends in the middle of a line, which was left out.`);
  }
  if (segmenter.hasEvents && scanner.longLines > 0) {
    warnings.push(
      `${name}: ${counted(scanner.longLines, 'line')} over the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB had to be left out.`,
    );
  }
  const kinds = [...segmenter.kinds].sort();
  const { namesAppsOnly, hasSubmissions } = segmenter;
  const pieces = [...runs].map(
    ([run, segments]): Piece => ({ ...run, isCutOff, namesAppsOnly, hasSubmissions, kinds, segments }),
  );
  const [first] = pieces;
  // An hour's file has every line of its hour, so none was written before its first.
  if (first && first.isRestart === undefined && !segmenter.hasStarted && mainLog?.isHourly && !mainLog.mayBeStandby)
    first.from -= first.from % HOUR_MS;
  return { pieces, hasFigures: segmenter.hasFigures, warnings };
}

function passedOver(...warnings: string[]): LogFile {
  return { pieces: [], hasFigures: false, warnings };
}

async function unzipped(input: Readable): Promise<AsyncIterable<Buffer>> {
  const chunks = input[Symbol.asyncIterator]();
  const first: IteratorResult<Buffer> = await chunks.next();
  async function* whole(): AsyncGenerator<Buffer> {
    if (first.done) return;
    yield first.value;
    yield* chunks;
  }
  const isGzip = !first.done && first.value.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC);
  // A failure reaches the reader through the stream that is returned.
  return isGzip ? pipeline(whole(), createGunzip({ chunkSize: UNZIP_BYTES }), () => {}) : whole();
}
