import { DAY_MS, isDate, MINUTE_MS } from '../../base/calendar.js';

export type DateOrder = 'dmy' | 'mdy';

const MINUTES_PER_DAY = 1440;
const AS_WRITTEN = /^(\d{4}-\d\d-\d\d) (\d\d):(\d\d)$/;
const DATE_AND_TIME = /^(.+?)(?:,?[\sT]+(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)?\s*(?:([AP])\.?M\.?)?)?$/i;
/** Days since the end of 1899, which is how a spreadsheet shows a time that has lost its format. */
const SERIAL = /^\d{5}(?:[.,]\d+)?$/;
const SERIAL_OF_1970 = 25_569;
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

/** What a written date means in each order, as YYYY-MM-DD. */
type Readings = Record<DateOrder, string | undefined>;

function isoDate(year = '', month = '', day = ''): string | undefined {
  const named = MONTHS.indexOf(month.slice(0, 3).toLowerCase()) + 1;
  const date = [year.length === 2 ? `20${year}` : year, String(named || month).padStart(2, '0'), day.padStart(2, '0')];
  return isDate(date.join('-')) ? date.join('-') : undefined;
}

function readingsOf(text: string): Readings {
  const [first, second, third, ...rest] = text.split(/[-/.,\s]+/);
  if (rest.length > 0) return { dmy: undefined, mdy: undefined };
  if (first?.length === 4 && /^\d/.test(first)) {
    const date = isoDate(first, second, third);
    return { dmy: date, mdy: date };
  }
  return { dmy: isoDate(third, second, first), mdy: isoDate(third, first, second) };
}

/**
 * Reads one file's times. Only the file as a whole shows whether 3/4/2019 is in March or April, so `read` returns a
 * code for each cell, and `resolve` later turns the codes into times.
 */
export class TimeReader {
  private readonly dates: (Readings & { text: string })[] = [];
  private readonly positions = new Map<string, number>();
  /** Nearly every time is on its row's own day, which the row gives in three columns. */
  private readonly onOwnDay = { dmy: 0, mdy: 0 };

  /** Undefined if the text is no time. */
  read(text: string, rowDate: string): number | undefined {
    const [, date = '', hours = '0', minutes = '0', half] =
      AS_WRITTEN.exec(text) ?? DATE_AND_TIME.exec(fromSerial(text)) ?? [];
    const hour = half ? (Number(hours) % 12) + (half.toUpperCase() === 'P' ? 12 : 0) : Number(hours);
    let position = this.positions.get(date);
    if (position === undefined) {
      position = this.dates.push({ text: date, ...readingsOf(date) }) - 1;
      this.positions.set(date, position);
    }
    const { dmy, mdy } = this.dates[position] as Readings;
    if (!(dmy || mdy) || hour > 23 || Number(minutes) > 59) return undefined;
    if (dmy === rowDate) this.onOwnDay.dmy++;
    if (mdy === rowDate) this.onOwnDay.mdy++;
    return position * MINUTES_PER_DAY + hour * 60 + Number(minutes);
  }

  /**
   * Returns a function from codes to wall-clock times, counted as if in UTC. If the order is ambiguous, returns an
   * ambiguous date instead.
   */
  resolve(given: DateOrder | undefined): ((code: number) => number) | string {
    const doubtful = this.dates.filter(({ dmy, mdy }) => dmy && mdy && dmy !== mdy);
    const order = given ?? this.evidentOrder();
    if (doubtful[0] && !order) return doubtful[0].text;
    const midnights = this.dates.map((date) => Date.parse(date[order ?? 'dmy'] ?? date.dmy ?? date.mdy ?? ''));
    return (code) => (midnights[Math.floor(code / MINUTES_PER_DAY)] as number) + (code % MINUTES_PER_DAY) * MINUTE_MS;
  }

  private evidentOrder(): DateOrder | undefined {
    const possible = (['dmy', 'mdy'] as const).filter((order) => this.dates.every((date) => date[order]));
    if (possible.length < 2) return possible[0];
    const { dmy, mdy } = this.onOwnDay;
    if (dmy === mdy) return undefined;
    return dmy > mdy ? 'dmy' : 'mdy';
  }
}

function fromSerial(text: string): string {
  if (!SERIAL.test(text)) return text;
  const minutes = Math.round(((Number(text.replace(',', '.')) - SERIAL_OF_1970) * DAY_MS) / MINUTE_MS);
  return new Date(minutes * MINUTE_MS).toISOString().slice(0, 16);
}
