import { parseWithRepeatedKeys } from './repeated-keys.js';

export const MAX_NESTING = 200;
/** A real record has a few kilobytes; one with years of diagnostics, a few megabytes. */
export const MAX_RECORD_BYTES = 32 * 2 ** 20;
/** For an answer that is not a list of apps: a scheduler with 20,000 queues fits. */
export const MAX_DOCUMENT_BYTES = 192 * 2 ** 20;

/** Large enough that JSON.parse's start-up does not count, small enough that its garbage dies young. */
const BATCH_BYTES = 48 * 1024;
/** The apps stand in `{"apps":{"app":[`. */
const LIST_DEPTH = 3;
const LETTERS = 26;
/** Two, as a backslash may be the last byte and skip one. */
const SENTINELS = 2;

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const COLON = 0x3a;
const CAPITAL_A = 0x41;
const CAPITAL_I = 0x49;
const CAPITAL_N = 0x4e;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const ENTRY_KEY = Buffer.from('"entry"');
const NON_FINITE = /^(?:NaN|INF|Infinity)/;
const LONGEST_NON_FINITE = 'Infinity'.length;

export class JsonLimitError extends Error {}

/**
 * Reads a ResourceManager's JSON as it arrives. One pass over the bytes finds where apps end and fixes, in place and
 * never inside a string, the two things that JSON.parse cannot take:
 *
 * - a map's repeated `entry` keys, which become `entry`, `entAB`, `entAC` and so on;
 * - a bare `NaN` or `INF`, which becomes `""`.
 *
 * JSON.parse does the rest, a batch of whole apps at a time, and is what rejects anything malformed. Outside the
 * list of apps, where speed matters less, every other repeated key is kept too.
 */
export class JsonReader {
  private bytes = Buffer.allocUnsafe(4 * BATCH_BYTES);
  private length = 0;
  private position = 0;
  private depth = 0;
  private inString = false;
  private inList = false;
  private wasCut = false;
  /** The last comma between two apps, or 0. While in the list, `bytes` starts with `[`. */
  private lastComma = 0;
  /** The text up to and including the list's opening bracket. */
  private head = '';
  private readonly entriesAtDepth = new Uint16Array(MAX_NESTING + 1);

  constructor(
    private readonly maxDocumentBytes: number = MAX_DOCUMENT_BYTES,
    private readonly batchBytes: number = BATCH_BYTES,
    /** The list of nodes is read as that of apps is. */
    private readonly item: 'app' | 'node' = 'app',
  ) {}

  /** Takes the next bytes and returns the apps that are ready. */
  push(chunk: Uint8Array): unknown[] {
    if (this.length + chunk.length + SENTINELS > this.bytes.length) {
      const larger = Buffer.allocUnsafe(2 * (this.length + chunk.length));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    this.bytes.set(chunk, this.length);
    this.length += chunk.length;

    let apps: unknown[] = [];
    while (this.scanToListEdge()) apps = this.crossListEdge();
    if (this.inList && this.lastComma >= this.batchBytes) {
      this.bytes[this.lastComma] = CLOSE_ARRAY;
      this.wasCut = true;
      apps = this.takeBatch(this.lastComma);
      this.bytes[0] = OPEN_ARRAY;
    }
    const limit = this.inList ? MAX_RECORD_BYTES : this.maxDocumentBytes;
    if (this.length - this.lastComma > limit) {
      throw new JsonLimitError(`${this.inList ? "one app's record" : 'it'} is over ${limit / 2 ** 20} MiB`);
    }
    return apps;
  }

  /** Returns the apps that are left, and the document with its list of apps emptied. */
  end(): { apps: unknown[]; document: unknown } {
    // A scan stops short of a word that the next chunk might complete.
    const apps = this.push(Buffer.alloc(LONGEST_NON_FINITE, SPACE));
    if (this.depth > 0 || this.inString) throw new SyntaxError('the JSON is cut off');
    return { apps, document: parseWithRepeatedKeys(this.head + this.bytes.toString('utf8', 0, this.length)) };
  }

  /** Scans to the end of the bytes, or returns true just past a bracket of the list of apps. */
  private scanToListEdge(): boolean {
    const { bytes, length } = this;
    // These end any string that runs past the bytes, so that the innermost loop needs no test of its own.
    bytes.fill(QUOTE, length, length + SENTINELS);
    let position = nextMark(bytes, this.inString ? pastString(bytes, this.position) : this.position, length);
    for (; position < length; position = nextMark(bytes, this.position, length)) {
      this.inString = false;
      const byte = bytes[position];
      const isWord = byte === CAPITAL_N || byte === CAPITAL_I;
      if (isWord && position + LONGEST_NON_FINITE > length) break;
      this.position = isWord ? this.blankNonFinite(position) : position + 1;
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (this.open(position)) return true;
      } else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && this.depth-- === LIST_DEPTH && this.inList) {
        return true;
      }
    }
    this.inString = position > length;
    this.position = this.inString ? position - 1 : position;
    return false;
  }

  /** Takes the bracket at `index`, and says whether it opens the list of apps. */
  private open(index: number): boolean {
    const { bytes } = this;
    const depth = this.depth++;
    if (depth >= MAX_NESTING) throw new JsonLimitError(`it nests deeper than ${MAX_NESTING} levels`);
    this.entriesAtDepth[this.depth] = 0;
    if (bytes[index] === OPEN_ARRAY)
      return this.depth === LIST_DEPTH && !this.head && this.keyAt(index, Buffer.from(`"${this.item}"`)) > 0;
    const before = this.markBefore(index);
    if (bytes[before] === COLON) this.renameEntry(index, depth);
    else if (bytes[before] === COMMA && depth === LIST_DEPTH && this.inList) this.lastComma = before;
    return false;
  }

  /** The last byte before `index` that is not white space. */
  private markBefore(index: number): number {
    let before = index - 1;
    while ((this.bytes[before] as number) <= SPACE) before--;
    return before;
  }

  private crossListEdge(): unknown[] {
    const bracket = this.position - 1;
    this.inList = !this.inList;
    if (!this.inList) return this.takeBatch(bracket);
    this.head = this.bytes.toString('utf8', 0, this.position);
    this.dropBefore(bracket);
    return [];
  }

  private takeBatch(closingBracket: number): unknown[] {
    const apps: unknown[] = JSON.parse(this.bytes.toString('utf8', 0, closingBracket + 1));
    if (apps.length === 0 && this.wasCut) throw new SyntaxError('a comma has no app beside it');
    this.dropBefore(closingBracket);
    return apps;
  }

  private dropBefore(index: number): void {
    this.bytes.copyWithin(0, index, this.length);
    this.length -= index;
    this.position -= index;
    this.lastComma = 0;
  }

  /** Where the key of the value at `index` starts, if it is the given key; else -1. */
  private keyAt(index: number, key: Buffer): number {
    const { bytes } = this;
    const colon = this.markBefore(index);
    if (bytes[colon] !== COLON) return -1;
    const start = this.markBefore(colon) + 1 - key.length;
    for (let offset = 0; offset < key.length; offset++) if (bytes[start + offset] !== key[offset]) return -1;
    return bytes[start - 1] === BACKSLASH ? -1 : start;
  }

  private renameEntry(index: number, depth: number): void {
    const start = this.keyAt(index, ENTRY_KEY);
    if (start < 0) return;
    const earlier = this.entriesAtDepth[depth] as number;
    this.entriesAtDepth[depth] = earlier + 1;
    if (earlier === 0) return;
    if (earlier >= LETTERS ** 2) throw new JsonLimitError(`a map in it has over ${LETTERS ** 2} entries`);
    this.bytes[start + 4] = CAPITAL_A + Math.floor(earlier / LETTERS);
    this.bytes[start + 5] = CAPITAL_A + (earlier % LETTERS);
  }

  /** Returns where to scan on. */
  private blankNonFinite(index: number): number {
    const word = NON_FINITE.exec(this.bytes.toString('latin1', index, index + LONGEST_NON_FINITE))?.[0];
    if (!word) return index + 1;
    if (this.bytes[index - 1] === MINUS) this.bytes[index - 1] = SPACE;
    this.bytes.write('""'.padEnd(word.length), index, 'latin1');
    return index + word.length;
  }
}

/**
 * The next byte outside a string that can be a bracket or start a bare word; past `length` if a string runs on.
 * It is a small function of its own because V8 then keeps it compiled.
 */
function nextMark(bytes: Buffer, start: number, length: number): number {
  let position = start;
  while (position < length) {
    const byte = bytes[position] as number;
    if (byte === QUOTE) position = pastString(bytes, position + 1);
    else if (byte < CAPITAL_I) position++;
    else break;
  }
  return position;
}

function pastString(bytes: Buffer, start: number): number {
  let position = start;
  for (;;) {
    const byte = bytes[position++];
    if (byte === QUOTE) return position;
    if (byte === BACKSLASH) position++;
  }
}
