import { stringify } from 'csv-stringify/sync';
import { UserError } from '../base/errors.js';
import type { Cell, Column, ColumnInfo, FileScope, Table, TableInfo } from './table.js';

/** Athena's CSV reader must have an escape character. It gets this private-use one, which no cell ever holds. */
export const UNUSED_ESCAPE = '\uE000';

const ROWS_PER_PIECE = 500;
/** Printable ASCII with no comma, quote or semicolon, which does not start like a formula. */
const PLAIN_TEXT = /^[\w(*][ !#-+\--:<-~]*$/;
/** What would break a line, or turn the text around it backwards. */
const CONTROLS = /\r\n|[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
/** Where a spreadsheet would start a formula. In much of the world, it starts a new cell at each semicolon. */
const FORMULA = /(^|;)(?='*[\s"]*[=+\-@])/g;
const GUARDED_FORMULA = /(^|;)'(?='*[\s"]*[=+\-@])/g;

/** Text as it is read back from a cell. */
export function storedText(text: string): string {
  return /^[ -~]*$/.test(text) ? text : text.toWellFormed().replace(CONTROLS, ' ').replaceAll(UNUSED_ESCAPE, '\uFFFD');
}

/** Makes text safe for a cell: on one line, and never a formula to a spreadsheet. */
export function cleanText(text: string): string {
  return storedText(text).replace(FORMULA, "$1'");
}

/** A cell's text without the apostrophes that keep a spreadsheet from running it. */
export function originalText(cell: string): string {
  return cell.includes("'") ? cell.replace(GUARDED_FORMULA, '$1') : cell;
}

/** Cells that are already formatted and cleaned, as CSV lines. */
export function csvLines(records: readonly (readonly string[])[]): string {
  return stringify(records as string[][]);
}

export function csvHeader(table: Pick<TableInfo, 'columns'>): string {
  return csvLines([table.columns.map((column) => column.name)]);
}

export function csvRows<Row>({ columns }: Table<Row>, rows: readonly Row[], scope: FileScope): string {
  const values: (Cell | undefined)[] = columns.map(() => undefined);
  const cells = columns.map(() => '');
  const lines = rows.map((row) => {
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index] as Column<Row>;
      const value = column.cell(row, scope);
      // Most cells repeat the one above them.
      if (value === values[index]) continue;
      values[index] = value;
      cells[index] = formatCell(column, value, scope);
    }
    return cells.join(',');
  });
  lines.push('');
  return lines.join('\n');
}

/** A whole file, header first, in pieces small enough to stream. */
export function* csvFile<Row>(table: Table<Row>, rows: Iterable<Row>, scope: FileScope): Generator<string> {
  let text = csvHeader(table);
  let batch: Row[] = [];
  for (const row of rows) {
    if (batch.push(row) < ROWS_PER_PIECE) continue;
    yield text + csvRows(table, batch, scope);
    text = '';
    batch = [];
  }
  yield text + csvRows(table, batch, scope);
}

/** csv-stringify takes eight times as long over a row as joining it does, so it gets only the cells that need it. */
function textCell(text: string): string {
  return text === '' || PLAIN_TEXT.test(text) ? text : stringify([[cleanText(text)]], { eof: false });
}

function formatCell(column: ColumnInfo, cell: Cell | undefined, { day }: FileScope): string {
  if (cell === undefined) return '';
  switch (column.type) {
    case 'text':
    case 'amounts':
      return textCell(String(cell));
    case 'timestamp':
      return day.calendar.iso(Number(cell));
    case 'minute':
      return day.calendar.minute(Number(cell));
    case 'integer':
      if (typeof cell === 'number' && !Number.isSafeInteger(cell)) {
        throw new UserError(`${column.name} on ${day.date} is ${cell}, not a whole number below 2^53, so not exact.`);
      }
      return String(cell);
    default:
      return String(cell);
  }
}
