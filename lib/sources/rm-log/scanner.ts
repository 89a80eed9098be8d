import { DISORDER_MS, endOfDiagnostics, endOfForeignLines, LONGEST_DIAGNOSTICS_BYTES } from './diagnostics.js';
import { MESSAGE_STARTS } from './messages.js';
import { STAMP, stampAt } from './stamps.js';

export const MAX_LINE_BYTES = 2 ** 20;
/** A window is mostly under 1 MB, above which Node makes a string that is slow to free. */
const BYTES_AT_ONCE = 2 ** 19;
const NEWLINE = 0x0a;
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

/** The logger's name is whole or cut short. EMR puts the thread after it, HDP the method, and some the thread before. */
const HEAD = new RegExp(
  String.raw`${STAMP} [A-Z]+ +(?:\[[^\]\n]*\] +)?([^ :\n]+)(?: \([^\n]{0,200}?\))?(?::| -) `,
  'y',
);
/** This is separate from `HEAD`, because a combined pattern would backtrack over the logger's name on every miss. */
const MESSAGE_START = new RegExp(MESSAGE_STARTS.join('|'), 'y');
/** Only such a line shows that a ResourceManager was logging its apps. A name that is cut short has lost its package. */
const OWN_HEAD = new RegExp(
  String.raw`${STAMP} INFO +(?:\[[^\]\n]*\] +)?(?:\S*\.)?(?:resourcemanager\.|ResourceManager\b|ClientRMService|RM(?:App|Audit|ContainerImpl|NodeImpl)|\w*(?:(?:Yarn|Capacity|Fair|Fifo)Scheduler|SchedulerNode|(?:Parent|Leaf)Queue))`,
  'y',
);
/** Lines this soon after one that fits OWN_HEAD are not tested, which spares nearly all of a busy log's. */
const OWN_FOR_MS = 1000;

export interface LineReader {
  /** Called for each INFO line of a ResourceManager, before `read`. */
  tick(stamp: number): void;
  /** Called for each stamped line of another level or program. */
  pass(stamp: number): void;
  /** Called for the lines that may matter. `logger` is the class's name without its package. */
  read(stamp: number, logger: string, message: string): void;
}

/** Finds a file's own lines among the bytes that it is given, and passes over the text that they quote. */
export class LineScanner {
  /** Lines over the limit, which are left out. */
  longLines = 0;
  private chunks: Buffer[] = [];
  private bytes = 0;
  private isInLongLine = false;
  private clock: number | undefined;
  private lastOwnStamp = 0;

  constructor(private readonly reader: LineReader) {}

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.bytes += chunk.length;
    if (this.bytes >= BYTES_AT_ONCE + LONGEST_DIAGNOSTICS_BYTES) this.scan(LONGEST_DIAGNOSTICS_BYTES);
  }

  /** Returns whether the file ends in the middle of a line. That line is left out: its figures may be cut short. */
  finish(): boolean {
    this.scan(0);
    return this.bytes > 0;
  }

  /** `lookahead` bytes are left for the next time, so that a line can be judged by what follows it. */
  private scan(lookahead: number): void {
    const buffer = Buffer.concat(this.chunks);
    // One character for each byte, so that positions hold for both. Only the lines that matter are decoded properly.
    const text = buffer.toString('latin1');
    let start = this.clock === undefined && text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
    while (start < text.length - lookahead) {
      const end = text.indexOf('\n', start);
      const isLong = (end < 0 ? text.length : end) - start > MAX_LINE_BYTES;
      if (isLong && !this.isInLongLine) this.longLines++;
      if (isLong || this.isInLongLine) {
        this.isInLongLine = end < 0;
        start = end < 0 ? text.length : end + 1;
      } else if (end < 0) break;
      else start = this.scanLine(buffer, text, start, end);
    }
    this.chunks = [buffer.subarray(start)];
    this.bytes = buffer.length - start;
  }

  /** Returns where the next line of the log's own starts. */
  private scanLine(buffer: Buffer, text: string, start: number, end: number): number {
    const stamp = stampAt(text, start);
    if (stamp === undefined) return end + 1;
    const clock = this.clock ?? stamp;
    const resumed = Math.abs(stamp - clock) > DISORDER_MS ? endOfForeignLines(text, start, stamp, clock) : undefined;
    if (resumed !== undefined) return resumed;
    this.clock = stamp;
    const isOwn = this.isOwn(text, start, stamp);
    if (isOwn) this.reader.tick(stamp);
    else this.reader.pass(stamp);

    HEAD.lastIndex = start;
    if (!HEAD.test(text)) return end + 1;
    MESSAGE_START.lastIndex = HEAD.lastIndex;
    if (!MESSAGE_START.test(text)) return end + 1;
    HEAD.lastIndex = start;
    const logger = HEAD.exec(text)?.[1] as string;
    const message = buffer.toString('utf8', HEAD.lastIndex, end).trimEnd();
    if (isOwn) this.reader.read(stamp, logger.slice(logger.lastIndexOf('.') + 1), message);
    const quoteEnd = endOfDiagnostics(text, start, message, stamp);
    return quoteEnd > end ? buffer.indexOf(NEWLINE, quoteEnd) + 1 || buffer.length : end + 1;
  }

  private isOwn(text: string, start: number, stamp: number): boolean {
    if (Math.abs(stamp - this.lastOwnStamp) < OWN_FOR_MS) return true;
    OWN_HEAD.lastIndex = start;
    if (!OWN_HEAD.test(text)) return false;
    this.lastOwnStamp = stamp;
    return true;
  }
}
