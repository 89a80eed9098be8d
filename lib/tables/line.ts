import { entryOf } from '../base/collections.js';
import { decimalsOf } from '../base/money.js';
import type { CellCache } from './cell-cache.js';
import { PARSERS } from './cell-values.js';
import type { CellValues, ColumnInfo, ColumnType, TableInfo } from './table.js';

const RETURN = 0x0d;
const QUOTE = 0x22;
const COMMA = 0x2c;
const POINT = 0x2e;
const ZERO = 0x30;
const LONGEST_QUOTED = 40;
/** A number holds this many digits exactly. */
const SAFE_DIGITS = 15;

export class UnreadableRow extends Error {
  constructor(
    problem: string,
    readonly column?: string,
  ) {
    super(problem);
  }
}

/** A column, and its position in a line. */
export interface Field<Type extends ColumnType = ColumnType, MayBeEmpty = boolean>
  extends Omit<ColumnInfo<string, Type, MayBeEmpty>, 'description'> {
  position: number;
}

export type Fields<T extends TableInfo> = {
  [C in T['columns'][number] as C['name']]: Field<C['type'], C['mayBeEmpty']>;
};

const fieldsByTable = new Map<TableInfo, unknown>();

export function fieldsOf<T extends TableInfo>(table: T): Fields<T> {
  const entries = (): [string, Field][] =>
    table.columns.map(({ name, type, mayBeEmpty }, position) => [name, { name, type, mayBeEmpty, position }]);
  return entryOf(fieldsByTable, table, () => Object.fromEntries(entries())) as Fields<T>;
}

type OrEmpty<Value, MayBeEmpty> = Value | (MayBeEmpty extends true ? undefined : never);

/**
 * The line of a table's file that is being read. It finds where the cells are, and converts only those that are asked
 * for. Plain numbers come straight from the bytes, and every other cell goes through the cache and `PARSERS`.
 */
export class Line {
  private bytes: Buffer = Buffer.alloc(0);
  /** Where each cell starts. One more entry follows the last cell, as if there were another. */
  private readonly starts: Int32Array;
  private readonly currencyField: Field<'text'> | undefined;
  private isCurrencyRead = false;
  private lastCurrency = '';
  private decimals = decimalsOf('');

  constructor(
    table: TableInfo,
    /** How many cells the file's header has. An older file lacks the last columns, which then read as empty. */
    private readonly width: number,
    private readonly cache: CellCache,
  ) {
    this.starts = new Int32Array(width + 1);
    this.currencyField = (fieldsOf(table) as { currency?: Field<'text'> }).currency;
  }

  /** Moves to the line between two places, the second of which has its line feed. False if the line is empty. */
  moveTo(bytes: Buffer, start: number, lineFeed: number): boolean {
    // An editor may have changed the line's end.
    const end = bytes[lineFeed - 1] === RETURN ? lineFeed - 1 : lineFeed;
    if (end <= start) return false;
    const { starts } = this;
    let cells = 0;
    for (let index = start; index <= end; index++) {
      starts[cells++] = index;
      if (bytes[index] === QUOTE) index = afterQuotes(bytes, index, end);
      while (index < end && bytes[index] !== COMMA) index++;
    }
    if (cells !== this.width) throw new UnreadableRow(`it has ${cells} cells, and the header has ${this.width}`);
    starts[cells] = end + 1;
    this.bytes = bytes;
    this.isCurrencyRead = false;
    return true;
  }

  isEmpty({ position }: Field): boolean {
    return position >= this.width || this.starts[position] === (this.starts[position + 1] as number) - 1;
  }

  text(field: Field): string {
    if (this.isEmpty(field)) return '';
    const { position } = field;
    return this.cache.textOf(this.bytes, this.starts[position] as number, (this.starts[position + 1] as number) - 1);
  }

  /** As `text`, for a cell that few other lines have, such as an id. In the cache it would only push out others. */
  uniqueText(field: Field): string {
    if (this.isEmpty(field)) return '';
    const { position } = field;
    const end = (this.starts[position + 1] as number) - 1;
    return this.cache.decode(this.bytes.toString('utf8', this.starts[position], end));
  }

  /** The currency of the line's amounts. */
  currency(): string {
    if (this.isCurrencyRead) return this.lastCurrency;
    const currency = this.currencyField ? this.text(this.currencyField) : '';
    if (currency !== this.lastCurrency) [this.lastCurrency, this.decimals] = [currency, decimalsOf(currency)];
    this.isCurrencyRead = true;
    return currency;
  }

  integer<MayBeEmpty>(field: Field<'integer', MayBeEmpty>): OrEmpty<number, MayBeEmpty> {
    const value = this.digits(field as Field, 0);
    return value >= 0 ? value : this.parse(field);
  }

  /** An amount as a number, which is exact only up to 2^53. */
  cents<MayBeEmpty>(field: Field<'money', MayBeEmpty>): OrEmpty<number, MayBeEmpty> {
    const cents = this.digits(field as Field, this.decimalsOfCurrency());
    if (cents >= 0) return cents;
    const parsed = this.parse(field);
    return (parsed === undefined ? parsed : Number(parsed)) as number;
  }

  value<Type extends ColumnType, MayBeEmpty>(field: Field<Type, MayBeEmpty>): OrEmpty<CellValues[Type], MayBeEmpty> {
    const { type } = field as Field;
    if (type === 'integer') return this.integer(field as Field<'integer', false>) as CellValues[Type];
    const cents = type === 'money' ? this.digits(field as Field, this.decimalsOfCurrency()) : -1;
    return cents >= 0 ? (BigInt(cents) as CellValues[Type]) : this.parse(field);
  }

  private parse<Type extends ColumnType, MayBeEmpty>(
    field: Field<Type, MayBeEmpty>,
  ): OrEmpty<CellValues[Type], MayBeEmpty> {
    const { name, type, mayBeEmpty } = field;
    const text = type === 'timestamp' ? this.uniqueText(field as Field) : this.text(field as Field);
    if (text === '' && mayBeEmpty) return undefined as OrEmpty<never, MayBeEmpty>;
    const value = PARSERS[type](text, type === 'money' ? this.decimalsOfCurrency() : 0);
    if (value !== undefined) return value;
    throw new UnreadableRow(`${JSON.stringify(text.slice(0, LONGEST_QUOTED))} is not of type ${type}`, name);
  }

  /** What a cell's digits spell, if it has nothing else but a point before the last `decimals` of them; otherwise -1. */
  private digits({ position }: Field, decimals: number): number {
    if (position >= this.width) return -1;
    const { bytes, starts } = this;
    const start = starts[position] as number;
    const end = (starts[position + 1] as number) - 1;
    const point = decimals > 0 ? end - decimals - 1 : end;
    if (point <= start || end - start > SAFE_DIGITS || (decimals > 0 && bytes[point] !== POINT)) return -1;
    let value = 0;
    for (let index = start; index < end; index++) {
      if (index === point) continue;
      const digit = (bytes[index] as number) - ZERO;
      if (digit < 0 || digit > 9) return -1;
      value = value * 10 + digit;
    }
    return value;
  }

  private decimalsOfCurrency(): number {
    if (!this.isCurrencyRead) this.currency();
    return this.decimals;
  }
}

/** The place after a quoted text's closing mark. A doubled mark closes the text and opens it again. */
function afterQuotes(bytes: Buffer, start: number, end: number): number {
  let index = start;
  while (bytes[index] === QUOTE) {
    index = bytes.indexOf(QUOTE, index + 1) + 1;
    if (index === 0 || index > end) throw new UnreadableRow('a quotation mark is out of place');
  }
  return index;
}
