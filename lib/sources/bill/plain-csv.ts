import papa from 'papaparse';
import { DAY_MS } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { type DecimalMark, readAmount, signsOf, type WrittenAmount } from '../spreadsheet/amounts.js';
import { DELIMITERS, HEADER_WITHIN_LINES, TOTAL } from '../spreadsheet/layout.js';
import { isScientific } from '../spreadsheet/numbers.js';
import { TimeReader } from '../spreadsheet/times.js';
import { type MonthBill, plainKey } from './extract.js';
import { exactAmount, SpanTally } from './span-tally.js';

export const MAX_PLAIN_BYTES = 32 * 2 ** 20;
/** How a spreadsheet labels a group's subtotal, as in "prod Total". */
const SUBTOTAL = /\stotal$/i;
const MAX_AMOUNT = 1e12;
const MARKS: readonly DecimalMark[] = ['.', ','];

const HEADINGS = {
  cluster: /^cluster([ _-]?(name|id))?$/i,
  day: /^(day|date)$/i,
  amount: /^amount(?:[ _]*\(?([a-z]{3}|\p{Sc})\)?)?$/iu,
  currency: /^currency$/i,
};
type Field = keyof typeof HEADINGS;
const NEEDED: readonly Field[] = ['cluster', 'day', 'amount'];

interface Row {
  line: number;
  cluster: string;
  /** As `TimeReader` codes it. */
  day: number;
  text: string;
  amount: WrittenAmount;
}

/** Reads `cluster,day,amount` as it was typed or as a spreadsheet saved it, and gives each month that it has a day of. */
export class PlainCsvReader {
  private readonly rows: Row[] = [];
  private readonly times = new TimeReader();
  private readonly signs: string[];
  private at = {} as Record<Field, number>;
  private width = 0;

  constructor(
    private readonly file: string,
    private readonly currency: string,
  ) {
    this.signs = signsOf(currency).map(plainKey);
  }

  read(bytes: Uint8Array): MonthBill[] {
    const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
    const { index, delimiter } = this.findHeader(lines);
    const { data, errors } = papa.parse<string[]>(lines.slice(index).join('\n'), { delimiter, newline: '\n' });
    if (errors[0]) this.refuse(index + 1 + (errors[0].row ?? 0), 'a quotation mark is out of place, or never closed');
    for (const [offset, record] of data.entries()) {
      const [line, cells] = [index + 1 + offset, record.map((cell) => cell.trim())];
      // A header may come again, where files were joined.
      if (isHeader(cells)) this.useHeader(line, cells);
      else this.addRow(line, cells);
    }
    if (this.rows.length === 0) throw new UserError(`${this.file} has no rows below its header.`);
    return this.months();
  }

  private findHeader(lines: readonly string[]): { index: number; delimiter: string } {
    for (const [index, line] of lines.slice(0, HEADER_WITHIN_LINES).entries()) {
      const delimiter = DELIMITERS.find((each) =>
        isHeader(line.split(each).map((cell) => cell.replaceAll('"', '').trim())),
      );
      if (delimiter) return { index, delimiter };
    }
    throw new UserError(
      `${this.file} has no header with the columns cluster, day and amount. Save it as CSV in UTF-8, with those three. ` +
        'For an export from AWS, name its folder.',
    );
  }

  private useHeader(line: number, cells: readonly string[]): void {
    for (const [field, heading] of Object.entries(HEADINGS) as [Field, RegExp][]) {
      if (cells.filter((cell) => heading.test(cell)).length > 1) this.refuse(line, `two columns could be the ${field}`);
      this.at[field] = cells.findIndex((cell) => heading.test(cell));
    }
    this.checkCurrency(line, HEADINGS.amount.exec(cells[this.at.amount] ?? '')?.[1]);
    this.width = cells.findLastIndex(Boolean) + 1;
  }

  private addRow(line: number, cells: readonly string[]): void {
    const [cluster = '', date = '', text = ''] = NEEDED.map((field) => cells[this.at[field]]);
    const isTotal = cells.some((cell) => TOTAL.test(cell) || SUBTOTAL.test(cell)) || (!cluster && !date);
    // Empty rows, totals and notes have no day. A note may have a comma, but no amount.
    if (!/\d/.test(date) && (isTotal || !/\d/.test(text))) return;
    if (TOTAL.test(cluster)) return;
    if (cells.slice(this.width).some(Boolean)) {
      this.refuse(line, `it has more cells than the header's ${this.width}. Put an amount that has a comma in quotes`);
    }
    if (!cluster) this.refuse(line, 'the cluster is empty');
    if (/[\0\uFFFD]/.test(cluster)) this.refuse(line, 'it is not UTF-8. Save the file again as "CSV UTF-8"');
    if (isScientific(cluster) && cluster.includes('+'))
      this.refuse(line, `a spreadsheet took the cluster for a number, ${cluster}`);
    const day = this.times.read(date.replace(/Z$/, ''), '');
    if (day === undefined) this.refuse(line, `the day is ${JSON.stringify(date)}. Write it as YYYY-MM-DD`);
    const amount = readAmount(text.normalize('NFKC'));
    if (!MARKS.some((mark) => Math.abs(amount[mark] ?? MAX_AMOUNT) < MAX_AMOUNT)) {
      this.refuse(line, `the amount is ${JSON.stringify(text)}. Write it as a number such as 1234.50, or 0`);
    }
    for (const sign of [amount.sign, cells[this.at.currency]]) this.checkCurrency(line, sign);
    this.rows.push({ line, cluster, day, text, amount });
  }

  private checkCurrency(line: number, sign: string | undefined): void {
    if (!sign || this.signs.includes(plainKey(sign).replace(/\.$/, ''))) return;
    this.refuse(
      line,
      `it is in ${sign}, and the prices are in ${this.currency}. If that is the invoice's currency, set chargeback.currency, ` +
        'as nothing is converted. If not, write a plain number such as -1234.50',
    );
  }

  /** The one that fits every amount. Where both do, they must agree. */
  private decimalMark(): DecimalMark {
    const [againstPoint, againstComma] = MARKS.map((mark) =>
      this.rows.find(({ amount }) => amount[mark] === undefined),
    );
    if (againstPoint && againstComma) {
      const other = `${againstComma.text} on line ${againstComma.line}`;
      this.refuse(
        againstPoint.line,
        `${againstPoint.text} has a decimal comma, and ${other} a point. Use one throughout`,
      );
    }
    if (againstPoint ?? againstComma) return againstPoint ? ',' : '.';
    const doubtful = this.rows.find(({ amount }) => amount['.'] !== amount[',']);
    if (!doubtful) return '.';
    this.refuse(doubtful.line, `${doubtful.text} can be thousands or have three decimals. Write it as 1234 or 1.2340`);
  }

  private months(): MonthBill[] {
    const { currency } = this;
    const mark = this.decimalMark();
    const timeOf = this.times.resolve(undefined);
    if (typeof timeOf === 'string') {
      throw new UserError(
        `${this.file}: ${timeOf} can be read with the day or the month first. Write the days as YYYY-MM-DD.`,
      );
    }
    const tallies = new Map<string, SpanTally>();
    const lines = new Map<string, number>();
    for (const { line, cluster, day, amount } of this.rows) {
      const start = timeOf(day);
      if (start % DAY_MS !== 0) this.refuse(line, 'the day has a time. Give one row for each whole day');
      const date = new Date(start).toISOString().slice(0, 10);
      const first = entryOf(lines, `${date} ${plainKey(cluster)}`, () => line);
      if (first !== line)
        this.refuse(line, `${cluster} has an amount for ${date} on line ${first} too. Add them up, or remove one`);
      const tally = entryOf(tallies, date.slice(0, 7), () => new SpanTally());
      tally.add(plainKey(cluster), start, start + DAY_MS, exactAmount(amount[mark] as number), 0);
    }
    return [...tallies].map(([month, tally]) => ({
      month,
      currency,
      isByDate: true,
      isInvoiced: true,
      reach: 0,
      clusters: tally.inCents(currency),
      leftOut: 0,
    }));
  }

  private refuse(line: number, problem: string): never {
    throw new UserError(`${this.file}, line ${line}: ${problem}.`);
  }
}

function isHeader(cells: readonly string[]): boolean {
  return NEEDED.every((field) => cells.some((cell) => HEADINGS[field].test(cell)));
}
