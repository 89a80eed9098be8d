// The ResourceManager quotes an app's diagnostics unescaped, including its stderr. So an app can write lines that look
// like the log's own, even the line that ends the quoted text. But it cannot write after the real ending line, so the
// last candidate is the real one.
import { HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { stampAt, stampsAfter } from './stamps.js';

/** Hadoop cuts diagnostics to 64 KiB, and prints them twice. */
export const LONGEST_DIAGNOSTICS_BYTES = 160 * 1024;
/** Threads stamp their lines and then queue to write them, so stamps are out of order by up to a pause of the JVM. */
export const DISORDER_MS = MINUTE_MS;
/** Four times what a NodeManager passes on of an app's stderr. */
const LONGEST_FOREIGN_BYTES = 16 * 1024;
/** The lines about one failure are written within this time. A later repeat comes from a restart's recovery. */
const BURST_MS = 5000;

const FAILED = 'Failing the application.';
const APP_FAILED = /^(?:Unmanaged a|A)pplication (application_\d+_\d+) failed/;
const AUDITED_FAILURE =
  /^USER=[^\t]*\tOPERATION=Application Finished - Failed\t.*?\tPERMISSIONS=(?:(?:Unmanaged a|A)pplication (application_\d+_\d+) failed)?/;
const OPENS_QUOTE = /\d failed |\tRESULT=FAILURE|Recovering container/;
const RECOVERED_CONTAINER = /^Recovering container \[(container_\w+),/;

/** Where the text that a line quotes ends: a position in its last line, or `start` if the line quotes nothing. */
export function endOfDiagnostics(text: string, start: number, message: string, stamp: number): number {
  const audited = AUDITED_FAILURE.exec(message);
  const app = (audited ?? APP_FAILED.exec(message))?.[1];
  const container = RECOVERED_CONTAINER.exec(message)?.[1];
  if (!audited && !app && !container) return start;

  const ahead = text.slice(0, start + LONGEST_DIAGNOSTICS_BYTES);
  const opener = container ? `Recovering container [${container},` : `pplication ${app} failed`;
  const find = (marker: string): number[] => placesOf(marker, { text: ahead, start, stamp, opener });
  const closerBefore = (closer: string, places: number[]): number =>
    Math.max(start, places.length > 0 ? ahead.lastIndexOf(closer, places.at(-1)) : ahead.indexOf(closer, start));
  if (container) return closerBefore(', ExitStatus: ', find(`${container} Container Transitioned from NEW`));
  const auditEnd = (): number | undefined => find(`${FAILED}\tAPPID=${app}`).at(-1);
  if (audited) return auditEnd() ?? closerBefore('\tAPPID=', []);
  const changes = find(`${app} State change from FINAL_SAVING to FAILED`);
  // If the line appears twice, one is forged, and the forgery also appears in the audit line's copy of the text.
  return Math.max(closerBefore(FAILED, changes), (changes.length > 1 && auditEnd()) || start);
}

interface Quote {
  text: string;
  start: number;
  stamp: number;
  /** Text that is found in the first line of the quotation, and of each repeat of it. */
  opener: string;
}

/** Finds each position of a marker, ignoring a restart's repeat of the quotation and the escaped copy in a summary. */
function placesOf(marker: string, { text, start, stamp, opener }: Quote): number[] {
  const lineOf = (at: number): number => text.lastIndexOf('\n', at) + 1;
  const places: number[] = [];
  for (let at = text.indexOf(marker, start); at >= 0; at = text.indexOf(marker, at + 1)) {
    const opened = stampAt(text, lineOf(text.lastIndexOf(opener, at))) ?? stamp;
    const [[, next] = [0, opened]] = stampsAfter(text, at, text.length);
    const isRepeat = opened > stamp + BURST_MS && next > opened - BURST_MS;
    if (!isRepeat && !text.slice(lineOf(at), at).includes(',diagnostics=')) places.push(at);
  }
  return places;
}

/**
 * Skips quoted lines that are recognised only by a jump in their stamps. Returns the start of the line at which the log
 * returns to its own time, or undefined if the jump is real.
 */
export function endOfForeignLines(text: string, start: number, stamp: number, clock: number): number | undefined {
  if (mayBeClockChange(clock, stamp)) return undefined;
  // The stamps in a known quotation must not cast doubt on the true lines before it.
  const quoteAt = text.slice(start, start + LONGEST_FOREIGN_BYTES).search(OPENS_QUOTE);
  const lines = [...stampsAfter(text, start, start + (quoteAt < 0 ? LONGEST_FOREIGN_BYTES : quoteAt))];
  let previous = stamp;
  for (const [index, [next, nextStamp]] of lines.entries()) {
    if (mayBeClockChange(previous, nextStamp)) return undefined;
    const isRightBack = Math.abs(nextStamp - previous) > DISORDER_MS && Math.abs(nextStamp - clock) <= DISORDER_MS;
    // No change of the clocks is by more than an hour, and a quiet log may have moved on meanwhile.
    const isFarBack = nextStamp >= clock && Math.max(stamp - nextStamp, clock - stamp) > HOUR_MS + DISORDER_MS;
    const staysBack = stamp < clock || (lines[index + 1]?.[1] ?? nextStamp) < stamp;
    if (staysBack && (isRightBack || (isFarBack && Math.abs(nextStamp - previous) > HOUR_MS))) return next;
    previous = nextStamp;
  }
  return undefined;
}

/** Clocks go back at night, to the start of the hour that is ending. */
function mayBeClockChange(before: number, after: number): boolean {
  const hour = Math.floor(before / HOUR_MS);
  return after < before - DISORDER_MS && Math.floor(after / HOUR_MS) === hour && (hour + 1) % 24 <= 4;
}
