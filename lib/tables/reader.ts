import { isUtf8 } from 'node:buffer';
import type Papa from 'papaparse';
import { UserError } from '../base/errors.js';
import { type StoredDay, tableKey } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { CellCache } from './cell-cache.js';
import { cleanText, csvLines, originalText } from './csv.js';
import { type Field, fieldsOf, Line, UnreadableRow } from './line.js';
import type { StoredRow, TableInfo } from './table.js';

const LINE_FEED = 0x0a;

/** What the reader needs of a store. */
export interface TableFiles extends Pick<Store, 'locate'> {
  stream(key: string): Promise<AsyncIterable<Buffer> | Iterable<Buffer> | undefined>;
}

export class DamagedFileError extends UserError {
  constructor(store: TableFiles, table: TableInfo, day: StoredDay, problem: string) {
    const { date, cluster } = day;
    const range = `--cluster ${cluster} --from ${date} --to ${date}`;
    super(
      `${store.locate(tableKey(table, day))} is damaged (${problem}). ` +
        `Restore it, or write it again with "yarn-usage ${table.isPriced ? 'price' : 'report'} ${range}".`,
    );
  }
}

/** Columns are only ever added at the end, so the header of any release agrees with ours as far as both go. */
export function fitsHeader({ columns }: TableInfo, header: readonly string[]): boolean {
  return columns.every(({ name }, index) => (header[index] ?? name) === name);
}

export interface LineOptions {
  /** Lines that hold none of these texts, as a cell or a part of one, may be passed over unparsed. */
  containing?: readonly string[];
  /** The reading stops before the first line for which this holds. `rows` counts those that were made so far. */
  until?: (line: Line, rows: number) => boolean;
}

export interface ReadOptions<Name> extends LineOptions {
  /** @default all */
  columns?: readonly Name[];
}

type RowMaker<Row> = (line: Line) => Row;

let parsing: Promise<{ papa: typeof Papa; cache: CellCache }> | undefined;

/** Papa Parse undoes the quoting, of a header or of one cell. It loads when the first file is read. */
function loadParsing(): NonNullable<typeof parsing> {
  parsing ??= import('papaparse').then(({ default: papa }) => ({
    papa,
    cache: new CellCache((cell) => originalText(cell.startsWith('"') ? (splitCells(papa, cell)[0] as string) : cell)),
  }));
  return parsing;
}

function splitCells(papa: typeof Papa, text: string): string[] {
  const { data, errors } = new papa.Parser({ delimiter: ',', newline: '\n' }).parse(text, 0, false);
  if (errors.length > 0) throw new UnreadableRow('a quotation mark is out of place');
  return data[0] ?? [''];
}

/** Streams one file's rows in batches, of which there is at least one; none if there is no such file. */
export async function* makeBatches<Row>(
  store: TableFiles,
  table: TableInfo,
  day: StoredDay,
  makeRow: RowMaker<Row>,
  { containing, until }: LineOptions = {},
): AsyncGenerator<Row[]> {
  const body = await store.stream(tableKey(table, day));
  if (!body) return;
  const { papa, cache } = await loadParsing();
  const sought = containing && patternFor(containing);
  let line: Line | undefined;
  let lineNumber = 0;
  let made = 0;
  let rest: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      const bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
      // A spreadsheet may have saved it in another encoding, and a name that is misread goes to the wrong team.
      if (!isUtf8(bytes.subarray(0, bytes.lastIndexOf(LINE_FEED) + 1))) {
        throw new DamagedFileError(store, table, day, 'it is not UTF-8');
      }
      const searched = sought ? bytes.toString('latin1') : '';
      const rows: Row[] = [];
      let start = 0;
      let found = sought ? -1 : 0;
      // Our files have one record a line.
      for (let end = bytes.indexOf(LINE_FEED); end >= 0; start = end + 1, end = bytes.indexOf(LINE_FEED, start)) {
        lineNumber++;
        if (!line) {
          // An editor may have put a byte order mark before the header, and a carriage return after it.
          const header = splitCells(papa, bytes.toString('utf8', 0, end).trim());
          if (!fitsHeader(table, header)) throw new UnreadableRow("the header is not the table's");
          line = new Line(table, header.length, cache);
          continue;
        }
        if (sought && found < start) {
          sought.lastIndex = start;
          found = sought.exec(searched)?.index ?? bytes.length;
        }
        if (found > end || !line.moveTo(bytes, start, end)) continue;
        if (until?.(line, made + rows.length)) return yield rows;
        rows.push(makeRow(line));
      }
      rest = bytes.subarray(start);
      made += rows.length;
      yield rows;
    }
    if (rest.length === 0 && lineNumber > 0) return;
    lineNumber++;
    throw new UnreadableRow('it is cut off');
  } catch (error) {
    if (!(error instanceof UnreadableRow)) throw error;
    const column = error.column ? `, column ${error.column}` : '';
    throw new DamagedFileError(store, table, day, `line ${lineNumber}${column}: ${error.message}`);
  }
}

/** Finds any of some texts as a file spells them, in the file's bytes taken one to a character. */
function patternFor(texts: readonly string[]): RegExp {
  const spelled = texts.map((text) => csvLines([[cleanText(text)]]).replace(/^"|"?\n$/g, ''));
  const pattern = spelled.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  return new RegExp(Buffer.from(pattern).toString('latin1'), 'g');
}

/** As `makeBatches`, with rows that have the columns' own names. */
export function readBatches<T extends TableInfo, Name extends keyof StoredRow<T> = keyof StoredRow<T>>(
  store: TableFiles,
  table: T,
  day: StoredDay,
  { columns, ...options }: ReadOptions<Name> = {},
): AsyncGenerator<Pick<StoredRow<T>, Name>[]> {
  const fields = Object.values<Field>(fieldsOf(table)).filter(({ name }) => columns?.includes(name as Name) ?? true);
  // Rows that are copied from one object share its shape.
  const blank: Record<string, unknown> = Object.fromEntries(fields.map(({ name }) => [name, undefined]));
  const makeRow: RowMaker<Pick<StoredRow<T>, Name>> = (line) => {
    const cells = { ...blank };
    for (const field of fields) cells[field.name] = line.value(field);
    return cells as Pick<StoredRow<T>, Name>;
  };
  return makeBatches(store, table, day, makeRow, options);
}

/** Undefined if there is no batch, which means that there is no such file. */
export async function joinBatches<Row>(batches: AsyncIterable<Row[]>): Promise<Row[] | undefined> {
  const all = [];
  for await (const rows of batches) all.push(rows);
  // `flat` is many times slower.
  return all[0]?.concat(...all.slice(1));
}

/** A small file's rows; undefined if there is no such file. */
export function readRows<T extends TableInfo, Name extends keyof StoredRow<T> = keyof StoredRow<T>>(
  store: TableFiles,
  table: T,
  day: StoredDay,
  options?: ReadOptions<Name>,
): Promise<Pick<StoredRow<T>, Name>[] | undefined> {
  return joinBatches(readBatches(store, table, day, options));
}

/** For a writer, a damaged file is as good as none: it is about to be replaced. */
export function unlessDamaged<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error) => {
    if (error instanceof DamagedFileError) return undefined;
    throw error;
  });
}
