import { ErrorWithNotes, messageOf, UserError } from '../base/errors.js';

const PROGRESS_INTERVAL_MS = 150;
const CLEAR_LINE = '\r\x1b[K';
const WIDEST_LINE = 110;

let progressShownAt = 0;
let isProgressShown = false;

/** Names come from the cluster's users. Control and direction characters in them must not steer the terminal. */
export function safeText(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, ' ');
}

export function showProgress(text: string): void {
  if (!process.stderr.isTTY || performance.now() - progressShownAt < PROGRESS_INTERVAL_MS) return;
  progressShownAt = performance.now();
  isProgressShown = true;
  process.stderr.write(CLEAR_LINE + safeText(text).slice(0, (process.stderr.columns || 80) - 1));
}

export function clearProgress(): void {
  if (isProgressShown) process.stderr.write(CLEAR_LINE);
  isProgressShown = false;
}

/** Prints lines on standard output, each made safe. */
export function print(...lines: string[]): void {
  printLines(lines);
}

export function printLines(lines: readonly string[]): void {
  clearProgress();
  process.stdout.write(`${lines.map(safeText).join('\n')}\n`);
}

export function warn(text: string): void {
  clearProgress();
  process.stderr.write(`${safeText(text)}\n`);
}

/** Reports a failure in one line and any notes in a line each, or a mistake in the program with its stack. */
export function tellError(error: unknown, prefix: string): void {
  const [first, ...rest] = linesOf(error);
  for (const line of [prefix + first, ...rest]) warn(line);
}

function linesOf(error: unknown): string[] {
  if (error instanceof ErrorWithNotes) return error.lines;
  const isExpected = error instanceof UserError || !(error instanceof Error) || 'syscall' in error;
  return isExpected ? [messageOf(error)] : String(error.stack).split('\n');
}

/** Also makes the command exit with 1 when it ends. */
export function fail(error: unknown, about = ''): void {
  tellError(error, `yarn-usage: ${about}`);
  process.exitCode = 1;
}

/** The library takes 20 ms to start, which a report of plain names need not wait for. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return (require('string-width') as typeof import('string-width')).default(text);
}

export function shorten(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const characters = [...text].slice(0, width - 1);
  while (widthOf(characters.join('')) >= width) characters.pop();
  return `${characters.join('')}…`;
}

/** Rows as lines of aligned columns. `alignment` has an `l` or an `r` for each column. */
export function alignedLines(rows: readonly (readonly string[])[], alignment: string): string[] {
  const widths = [...alignment].map((_, index) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[index] ?? '')), 0),
  );
  return rows.map((row) =>
    widths
      .map((width, index) => {
        const cell = row[index] ?? '';
        const padding = ' '.repeat(width - widthOf(cell));
        return alignment[index] === 'r' ? padding + cell : cell + padding;
      })
      .join('  ')
      .trimEnd(),
  );
}

/** Breaks a paragraph into lines at spaces. */
export function wrap(text: string, width: number, indent = ''): string[] {
  const wrapAnsi = (require('wrap-ansi') as typeof import('wrap-ansi')).default;
  const lines = text.trim() ? wrapAnsi(safeText(text), width - indent.length).split('\n') : [];
  return lines.map((line) => indent + line);
}

/** A paragraph as wide as the terminal. In a pipe it stays on one line, for grep. */
export function paragraphLines(text: string, indent = ''): string[] {
  if (!process.stdout.isTTY) return [indent + text];
  return wrap(text, Math.max(40, Math.min(WIDEST_LINE, process.stdout.columns || 80)), indent);
}
