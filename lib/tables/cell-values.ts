import { parseDecimal } from '../base/money.js';
import type { Amounts } from '../base/resources.js';
import type { CellValues, ColumnType } from './table.js';

/** Each gives undefined for text that is not of its type. `decimals` are those of the row's currency. */
export const PARSERS: { [Type in ColumnType]: (text: string, decimals: number) => CellValues[Type] | undefined } = {
  text: (text) => text,
  integer: (text) => (/^-?\d{1,19}$/.test(text) ? Number(text) : undefined),
  decimal: (text) => (/^-?\d+(\.\d+)?(e[+-]\d+)?$/.test(text) ? Number(text) : undefined),
  money: parseDecimal,
  boolean: (text) => (text === 'true' || text === 'false' ? text === 'true' : undefined),
  timestamp: (text) => (/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d$/.test(text) ? text : undefined),
  minute: (text) => (/^\d{4}-\d\d-\d\d \d\d:\d\d$/.test(text) ? text : undefined),
  amounts: parseAmounts,
};

function parseAmounts(text: string): Amounts | undefined {
  const amounts: Amounts = {};
  if (text === '') return amounts;
  for (const pair of text.split(';')) {
    const [, resource, seconds] = /^(.+)=(-?\d+)$/.exec(pair) ?? [];
    if (resource === undefined) return undefined;
    amounts[resource] = Number(seconds);
  }
  return amounts;
}
