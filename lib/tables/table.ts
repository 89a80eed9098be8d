import type { Day } from '../base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';

/**
 * What a cell of each type is read as. Times are written from milliseconds and read as their text: a `timestamp` is
 * local ISO time with its offset, and a `minute` local `YYYY-MM-DD HH:MM`. Money is in cents of the row's `currency`.
 * `amounts` is a figure for each of some resources.
 */
export interface CellValues {
  text: string;
  integer: number;
  decimal: number;
  money: bigint;
  boolean: boolean;
  timestamp: string;
  minute: string;
  amounts: Amounts;
}

export type ColumnType = keyof CellValues;

/** `decimal`, `money` and `amounts` cells arrive formatted. */
export type Cell = string | number | boolean;

/** Whose file is being written. */
export interface FileScope {
  cluster: string;
  day: Day;
}

export interface ColumnInfo<Name = string, Type = ColumnType, MayBeEmpty = boolean> {
  name: Name;
  type: Type;
  description: string;
  /** An empty cell then means unknown or none. A column that older files lack must allow it. */
  mayBeEmpty: MayBeEmpty;
}

export interface Column<Row, Name = string, Type = ColumnType, MayBeEmpty = boolean>
  extends ColumnInfo<Name, Type, MayBeEmpty> {
  cell: (row: Row, scope: FileScope) => Cell | undefined;
}

/** What the reader, the Glue tables and the column reference need of a table. */
export interface TableInfo {
  name: string;
  description: string;
  /** The pricing stage writes it, from the other tables. */
  isPriced?: boolean;
  columns: readonly ColumnInfo[];
}

/** Athena binds columns by position, so a new column goes at the end. */
export interface Table<Row> extends TableInfo {
  columns: readonly Column<Row>[];
}

/** A row as it is read back, by the names and types that its table declares. */
export type StoredRow<T extends TableInfo> = {
  [C in T['columns'][number] as C['name']]: CellValues[C['type']] | (C['mayBeEmpty'] extends true ? undefined : never);
};

type Declare<Row, MayBeEmpty extends boolean> = <Name extends string, Type extends ColumnType>(
  name: Name,
  type: Type,
  description: string,
  cell: (row: Row, scope: FileScope) => Cell | (MayBeEmpty extends true ? undefined : never),
) => Column<Row, Name, Type, MayBeEmpty>;

/** Declares the columns of a table whose rows are written from `Row`. Empty text and amounts need no `optional`. */
export function columnsOf<Row>(): { column: Declare<Row, false>; optional: Declare<Row, true> } {
  return {
    column: (name, type, description, cell) => ({ name, type, description, cell, mayBeEmpty: false }),
    optional: (name, type, description, cell) => ({ name, type, description, cell, mayBeEmpty: true }),
  };
}

const { column } = columnsOf<unknown>();

export const clusterColumn = column('cluster', 'text', 'The cluster.', (_, scope) => scope.cluster);

/** Not named `day`, which Athena takes from the file's path. */
export const dateColumn = column('report_date', 'text', 'The local day, as YYYY-MM-DD.', (_, scope) => scope.day.date);

export const hourColumn = columnsOf<{ hourStart: number }>().column(
  'hour_start',
  'timestamp',
  'The start of the local hour.',
  (row) => row.hourStart,
);

export const resourceColumn = columnsOf<{ resource: string }>().column(
  'resource',
  'text',
  '`memory-mb`, `vcores` or a custom one such as `yarn.io/gpu`.',
  (row) => row.resource,
);

/** The custom resources in one cell: `nec.com/ve=60;yarn.io/gpu=7200`. `except` has a column of its own. */
export function otherResources(amounts: Amounts, except?: string): string {
  let pairs: string[] | undefined;
  for (const resource in amounts) {
    if (resource === MEMORY || resource === VCORES || resource === except || !amounts[resource]) continue;
    pairs = [...(pairs ?? []), `${resource}=${amounts[resource]}`];
  }
  return pairs ? pairs.sort().join(';') : '';
}
