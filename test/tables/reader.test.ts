import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatMoney } from '../../lib/base/money.js';
import { FolderStore } from '../../lib/store/folder.js';
import { DamagedFileError, readRows } from '../../lib/tables/reader.js';
import { columnsOf } from '../../lib/tables/table.js';
import { temporaryFolder } from '../support/simulation.js';

const { column, optional } = columnsOf();
const declare = (declaration, types) =>
  Object.entries(types).map(([name, type]) => declaration(name, type, '', () => ''));
const table = {
  name: 't',
  columns: [
    ...declare(column, { name: 'text', n: 'integer', cost: 'money', currency: 'text', ok: 'boolean', more: 'amounts' }),
    ...declare(optional, { at: 'timestamp', share: 'decimal' }),
  ],
};
const HEADER = 'name,n,cost,currency,ok,more,at,share\n';
const ROW = '"\'=a,""b""",12,1.50,USD,true,x.y/z=7,2026-03-09T10:00:00+01:00,0.5\n';

async function read(text, options) {
  const store = new FolderStore(temporaryFolder());
  await store.put('t/day=2026-03-09/prod.csv', text);
  return readRows(store, table, { date: '2026-03-09', cluster: 'prod' }, options);
}

test('gives each cell the type of its column, also after an editor has changed the line ends', async () => {
  const row = { name: '=a,"b"', n: 12, cost: 150n, currency: 'USD', ok: true, more: { 'x.y/z': 7 } };
  const rows = [{ ...row, at: '2026-03-09T10:00:00+01:00', share: 0.5 }];
  expect(await read(HEADER + ROW)).toEqual(rows);
  expect(await read(`\uFEFF${(HEADER + ROW).replaceAll('\n', '\r\n')}`)).toEqual(rows);
});

test('reads a file from before columns were added, and one from after', async () => {
  expect(await read('name,n,cost,currency,ok\na,1,7,JPY,false\n')).toEqual([
    { name: 'a', n: 1, cost: 7n, currency: 'JPY', ok: false, more: {}, at: undefined, share: undefined },
  ]);
  expect(await read(HEADER.replace('\n', ',new\n') + ROW.replace('\n', ',x\n'), { columns: ['n'] })).toEqual([
    { n: 12 },
  ]);
});

test.for([
  [ROW.replace(',12,', ',1x,'), 'line 9002, column n: "1x" is not of type integer'],
  [ROW.replace(',12,', ',,'), 'line 9002, column n: "" is not of type integer'],
  [ROW.replace('1.50', '1.505'), 'line 9002, column cost'],
  [ROW.replace('true', 'TRUE'), 'line 9002, column ok'],
  [ROW.replace('=7', '=seven'), 'line 9002, column more'],
  [ROW.replace('T10', ' 10'), 'line 9002, column at'],
  [ROW.replace(',0.5', ''), 'line 9002: it has 7 cells, and the header has 8'],
  [ROW.replace('""",', '"",'), 'line 9002: a quotation mark is out of place'],
  [ROW.slice(0, -1), 'line 9002: it is cut off'],
])('names the file, line and column of %j', async ([row, problem]) => {
  const error = await read(HEADER + ROW.repeat(9000) + row).catch((failure) => failure);
  expect(error).toBeInstanceOf(DamagedFileError);
  expect(error.message).toContain(`t/day=2026-03-09/prod.csv is damaged (${problem}`);
});

test('reads any text as another CSV reader does, however it is quoted', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab,"; é名😀'), maxLength: 6 });
  const rows = fc.array(fc.tuple(text, fc.bigInt(-(10n ** 17n), 10n ** 17n), fc.constantFrom('USD', 'JPY', 'KWD')));
  const property = fc.asyncProperty(rows, fc.boolean(), async (cells, quoted) => {
    const records = cells.map(([name, cents, currency]) => [
      name,
      cents % 1000n,
      formatMoney(cents, currency),
      currency,
    ]);
    const file = stringify([['name', 'n', 'cost', 'currency'], ...records], { quoted, quoted_empty: quoted });
    const expected = parse(file, { columns: true }).map(({ name, n }, index) => {
      return { name, n: Number(n), cost: cells[index][1] };
    });
    expect(await read(file, { columns: ['name', 'n', 'cost'] })).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('tells apart more names than its cache holds, and names longer than that', async () => {
  const names = Array.from({ length: 70_000 }, (_, index) => `job-${index % 40_000}`);
  names.splice(50_000, 0, 'x'.repeat(3_000_000), 'after');
  const rows = await read(`name\n${names.join('\n')}\n`, { columns: ['name'] });
  expect(rows.map(({ name }) => name).join() === names.join()).toBe(true);
});

test('finds the lines that hold a text in any script, and stops where it is told to', async () => {
  const file = 'name,n\né,1\n"名,前",2\nplain,3\n"名,前",4\n';
  const numbers = async (options) => (await read(file, { columns: ['n'], ...options })).map(({ n }) => n);
  expect(await numbers({ containing: ['名,前'] })).toEqual([2, 4]);
  expect(await numbers({ containing: ['é', 'plain'] })).toEqual([1, 3]);
  expect(await numbers({ until: (_, rows) => rows === 2 })).toEqual([1, 2]);
});
