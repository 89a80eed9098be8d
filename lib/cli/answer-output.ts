import { UserError } from '../base/errors.js';
import { formatMoney } from '../base/money.js';
import { groupDigits } from '../base/words.js';
import { cleanText, csvLines } from '../tables/csv.js';
import { checkOutName, withOutput } from './output.js';
import { clearProgress, paragraphLines, safeText, shorten, warn } from './terminal.js';

const FORMATS = ['table', 'csv', 'json'] as const;
const DEFAULT_LINES = 20;
const NAME_WIDTH = 48;
/** How a table shows a figure that is not known. */
export const NOT_KNOWN = '?';

export type Format = (typeof FORMATS)[number];

export interface OutputOptions {
  format?: string;
  out?: string;
  limit?: string;
}

/** An exact amount. JSON has it as text, which no reader rounds, and a CSV file as a number. */
class Amount {
  constructor(private readonly text: string) {}

  toJSON(): string {
    return this.text;
  }
}

/** What is not known is null in JSON and empty in CSV. */
export type OutputValue = string | number | boolean | Amount | null;
export type OutputRow = Record<string, OutputValue>;

export interface AnswerView {
  /** The table, without the notes. */
  lines(): string[];
  /** All have the same fields. */
  rows(): OutputRow[];
  /** The CSV header if there are no rows. */
  columns?: string[];
  /** What JSON has beside the rows and notes. */
  about: object;
  notes: readonly string[];
}

export function formatOf({ format, out }: OutputOptions): Format {
  const wanted = format ?? /\.(csv|json)$/i.exec(out ?? '')?.[1]?.toLowerCase() ?? 'table';
  const known = FORMATS.find((each) => each === wanted);
  if (!known) throw new UserError(`--format ${JSON.stringify(format)} is not table, csv or json.`);
  checkOutName(out, known === 'table' ? 'txt' : known);
  return known;
}

/** Undefined for no limit. */
export function limitOf({ limit }: OutputOptions, format: Format): number | undefined {
  if (limit === undefined) return format === 'table' ? DEFAULT_LINES : undefined;
  if (limit === 'all') return undefined;
  if (!/^[1-9]\d{0,8}$/.test(limit)) throw new UserError('--limit takes a number from 1, or "all".');
  return Number(limit);
}

export async function writeAnswer(view: AnswerView, format: Format, out: string | undefined): Promise<void> {
  clearProgress();
  await withOutput(out, (write) => write(textOf(view, format)));
  // Whoever sends a file on must not have to open it to learn that days are missing.
  if (format === 'csv' || out) for (const note of view.notes) warn(`Note: ${note}`);
}

export function tableLines(view: AnswerView): string[] {
  const notes = view.notes.flatMap((note) => paragraphLines(`Note: ${note}`));
  return [...view.lines(), ...(notes.length > 0 ? ['', ...notes] : [])].map(safeText);
}

function textOf(view: AnswerView, format: Format): string {
  if (format === 'table') return `${tableLines(view).join('\n')}\n`;
  const rows = view.rows();
  if (format === 'json') return `${JSON.stringify({ ...view.about, notes: view.notes, rows }, null, 1)}\n`;
  const cellOf = (field: OutputValue): string => {
    if (typeof field === 'string') return cleanText(field);
    return field instanceof Amount ? field.toJSON() : String(field ?? '');
  };
  return csvLines([view.columns ?? Object.keys(rows[0] ?? {}), ...rows.map((row) => Object.values(row).map(cellOf))]);
}

export function amountField(cents: bigint | undefined, currency: string): OutputValue {
  return cents === undefined || !currency ? null : new Amount(formatMoney(cents, currency));
}

export function numberField(value: number | undefined, decimals = 3): number | null {
  return value === undefined || !Number.isFinite(value) ? null : Number(value.toFixed(decimals));
}

export function gigabyteHoursOf(megabyteSeconds: number): number {
  return megabyteSeconds / 1024 / 3600;
}

/** `1,234.5` */
export function numberCell(value: number | undefined, decimals = 0): string {
  if (value === undefined || !Number.isFinite(value)) return NOT_KNOWN;
  return (numberField(value, decimals) || 0).toFixed(decimals).replace(/\d+/, (whole) => groupDigits(BigInt(whole)));
}

/** A small amount must not be rounded to look like zero. */
export function hoursCell(hours: number): string {
  return hours > 0 && hours < 0.05 ? '<0.1' : numberCell(hours, 1);
}

export function signedCell(value: number, decimals = 0): string {
  return ((numberField(value, decimals) ?? 0) > 0 ? '+' : '') + numberCell(value, decimals);
}

export function percentCell(share: number): string {
  return Number.isFinite(share) ? `${numberCell(100 * share, 1)}%` : '';
}

export function nameCell(name: string): string {
  return shorten(safeText(name), NAME_WIDTH);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
