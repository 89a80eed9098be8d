import papa from 'papaparse';
import { isDate } from '../../base/calendar.js';
import { UserError } from '../../base/errors.js';
import { type Amounts, MEMORY, VCORES } from '../../base/resources.js';
import type { LeaderUser } from '../../tables/leader-board.js';
import { DELIMITERS, HEADER_WITHIN_LINES, TOTAL } from '../spreadsheet/layout.js';
import { hasLostDigits, isScientific, wholeNumber } from '../spreadsheet/numbers.js';
import { type DateOrder, TimeReader } from '../spreadsheet/times.js';
import { type NumberedUser, PackedUsers } from './packed-users.js';

/** The percentage columns are not needed, because they are computed again. So a spreadsheet may have changed them. */
const COLUMNS = {
  year: 'jobs_year',
  month: 'jobs_month',
  day: 'jobs_day',
  vcoreCapacity: 'cluster_daily_vcore_seconds',
  memoryCapacity: 'cluster_daily_megabyte_memory_seconds',
  user: 'user',
  vcoreSeconds: 'used_vcore_seconds',
  memorySeconds: 'used_MB_seconds',
  firstStart: 'user_first_task_started_time',
  lastFinish: 'user_last_task_finished_time',
} as const;
type Field = keyof typeof COLUMNS;
const DAY_FIELDS = ['year', 'month', 'day', 'vcoreCapacity', 'memoryCapacity'] as const;
const SHARE_COLUMN = 'percent_used_of_all_used_vcore_seconds';

/** One day of the old tool. Its times are wall-clock times, counted as if in UTC. */
export interface OldDay {
  date: string;
  file: string;
  capacity: Amounts;
  users: PackedUsers;
  /** A figure whose last digits a spreadsheet dropped, as the file has it. */
  rounded: string | undefined;
  /** What the file's own shares of all use add up to; NaN if they cannot be read. */
  sharesTotal: number;
}

export class NotALeaderBoardError extends UserError {}

function noHeader(file: string): NotALeaderBoardError {
  return new NotALeaderBoardError(
    `${file} has no header with jobs_year and ${COLUMNS.memorySeconds}. Save a leader board as CSV in UTF-8.`,
  );
}

/** Earlier releases of the old tool ended the two times' names in `_ms`, and had no `user_` before the last. */
function headingOf(cell: string): string {
  const name = cell
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
  return name.replace(/_time_ms$/, '_time').replace(/^last_task/, 'user_last_task');
}

export function isSameUser(a: LeaderUser, b: LeaderUser | undefined): boolean {
  return a.vcoreSeconds === b?.vcoreSeconds && a.memorySeconds === b.memorySeconds;
}

/** Reads a daily or a combined file of the old tool, as it wrote it or as a spreadsheet saved it again. */
export class OldFileReader {
  private readonly days = new Map<string, OldDay>();
  private readonly times = new TimeReader();
  private delimiter: string | undefined;
  private at = {} as Record<Field | 'share', number>;
  private width = 0;
  private line = 0;
  private cells: string[] = [];
  /** Rows of one day come in runs, and the cells that they share need reading only once. */
  private run: { cells: string[]; day: OldDay } | undefined;

  /** `namedDate` is the day in a daily file's name. Through `names`, one copy of a user's name serves every file. */
  constructor(
    private readonly file: string,
    private readonly namedDate: string | undefined,
    private readonly names: Map<string, string>,
  ) {}

  addLines(lines: readonly string[]): void {
    let start = 0;
    while (!this.delimiter && start < lines.length) this.seekHeader(lines[start++] as string);
    if (!this.delimiter || start === lines.length) return;
    for (const cells of this.recordsIn(lines.slice(start), this.delimiter)) {
      this.line++;
      this.cells = cells;
      this.addRow();
    }
  }

  finish(order: DateOrder | undefined): OldDay[] {
    if (!this.delimiter) throw noHeader(this.file);
    const timeOf = this.times.resolve(order);
    if (typeof timeOf === 'string') {
      throw new UserError(
        `${this.file}: ${timeOf} can be read with the day or the month first. Give --date-order dmy or mdy.`,
      );
    }
    for (const day of this.days.values()) this.resolveRows(day, timeOf);
    // The old tool writes the header alone for a day on which nothing ran.
    if (this.days.size === 0 && this.namedDate) this.addDay(this.namedDate);
    return [...this.days.values()];
  }

  private resolveRows({ date, users }: OldDay, timeOf: (code: number) => number): void {
    const seen = new Map<string, NumberedUser>();
    for (const row of users.take()) {
      const earlier = seen.get(row.user);
      // The old tool's combiner takes in every CSV in its folder, a stray copy too.
      if (isSameUser(row, earlier)) continue;
      this.line = row.line;
      if (earlier) this.refuse(`${row.user} already has other figures on ${date}. Import one cluster at a time.`);
      seen.set(row.user, row);
      if (row.firstStart !== undefined) row.firstStart = timeOf(row.firstStart);
      if (row.lastFinish !== undefined) row.lastFinish = timeOf(row.lastFinish);
      users.add(row);
    }
  }

  private recordsIn(lines: readonly string[], delimiter: string): string[][] {
    const { data, errors } = papa.parse<string[]>(lines.join('\n'), { delimiter, newline: '\n' });
    if (!errors[0]) return data;
    this.line += (errors[0].row ?? 0) + 1;
    this.refuse('a quotation mark is out of place, or never closed.');
  }

  private seekHeader(line: string): void {
    if (++this.line > HEADER_WITHIN_LINES) throw noHeader(this.file);
    for (const delimiter of DELIMITERS) {
      const headings = line.replaceAll('"', '').split(delimiter).map(headingOf);
      if (!headings.includes(COLUMNS.year)) continue;
      this.useHeader(headings);
      this.delimiter = delimiter;
      return;
    }
  }

  private useHeader(headings: string[]): void {
    if (headings.includes('cluster')) this.refuse('it has a cluster column, so it is not from the old tool.');
    for (const [field, name] of Object.entries(COLUMNS) as [Field, string][]) {
      this.at[field] = headings.indexOf(name.toLowerCase());
      if (headings.lastIndexOf(name.toLowerCase()) > this.at[field]) this.refuse(`two columns are named ${name}.`);
      if (this.at[field] < 0 && !name.endsWith('_time')) this.refuse(`the column ${name} is missing.`);
    }
    this.at.share = headings.indexOf(SHARE_COLUMN);
    this.width = headings.findLastIndex(Boolean) + 1;
    this.run = undefined;
  }

  private addRow(): void {
    if (!/^\d/.test(this.text('year')) && this.isPassedOver()) return;
    const { cells, width } = this;
    // Some spreadsheets leave out an empty last cell.
    if (cells.length < width - 1 || (cells.length > width && cells.slice(width).join('').trim())) {
      this.refuse(`it has ${cells.length} cells, and the header has ${width}.`);
    }
    const day = this.dayOfRow();
    day.users.add({
      user: this.userOfRow(),
      vcoreSeconds: this.count('vcoreSeconds', day),
      memorySeconds: this.count('memorySeconds', day),
      firstStart: this.time('firstStart', day),
      lastFinish: this.time('lastFinish', day),
      line: this.line,
    });
    day.sharesTotal += Number.parseFloat(this.text('share').replace(',', '.'));
  }

  /** Skips empty rows, totals and notes. The header may be repeated where files were joined. */
  private isPassedOver(): boolean {
    const headings = this.cells.map(headingOf);
    if (headings.includes(COLUMNS.year)) {
      this.useHeader(headings);
      return true;
    }
    const user = this.text('user');
    return TOTAL.test(this.text('year')) || ((!user || TOTAL.test(user)) && !/\d/.test(this.text('day')));
  }

  private dayOfRow(): OldDay {
    const { cells, at, run } = this;
    if (run && DAY_FIELDS.every((field) => cells[at[field]] === run.cells[at[field]])) return run.day;
    const date = (['year', 'month', 'day'] as const)
      .map((field) => String(this.count(field)).padStart(2, '0'))
      .join('-');
    if (!isDate(date)) this.refuse(`${date} is not a day.`);
    if (this.namedDate && date !== this.namedDate)
      this.refuse(`it is for ${date}, but the file's name says ${this.namedDate}.`);
    const day = this.days.get(date) ?? this.addDay(date);
    const capacity: Amounts = {
      [VCORES]: this.count('vcoreCapacity', day),
      [MEMORY]: this.count('memoryCapacity', day),
    };
    if (day.users.size > 0 && [VCORES, MEMORY].some((name) => day.capacity[name] !== capacity[name])) {
      this.refuse(`the cluster's capacity differs from the earlier rows of ${date}. Import one cluster at a time.`);
    }
    day.capacity = capacity;
    this.run = { cells, day };
    return day;
  }

  private addDay(date: string): OldDay {
    const day = { date, file: this.file, capacity: {}, users: new PackedUsers(), rounded: undefined, sharesTotal: 0 };
    this.days.set(date, day);
    return day;
  }

  private userOfRow(): string {
    const user = this.text('user');
    const known = this.names.get(user);
    if (known) return known;
    if (!user) this.refuse('user is empty.');
    if (/[\0\uFFFD]/.test(user)) this.refuse('it is not UTF-8. Save the file again as "CSV UTF-8".');
    if (isScientific(user) && user.includes('+')) {
      this.refuse(`a spreadsheet took the user for a number, ${user}. Use the original file.`);
    }
    this.names.set(user, user);
    return user;
  }

  private count(field: Field, day?: OldDay): number {
    const text = this.text(field);
    const value = wholeNumber(text, this.cells);
    if (value === undefined) {
      this.refuse(
        `${COLUMNS[field]} is ${JSON.stringify(text)}. It must be a whole number of 0 or more, in plain digits.`,
      );
    }
    if (day && !day.rounded && hasLostDigits(text, value)) day.rounded = text;
    return value;
  }

  private time(field: Field, day: OldDay): number | undefined {
    const text = this.text(field);
    if (!text) return undefined;
    return (
      this.times.read(text, day.date) ??
      this.refuse(`${COLUMNS[field]} is ${JSON.stringify(text)}. Write it as YYYY-MM-DD HH:MM, or leave it empty.`)
    );
  }

  private text(field: Field | 'share'): string {
    return this.cells[this.at[field]]?.trim() ?? '';
  }

  private refuse(problem: string): never {
    throw new UserError(`${this.file}, line ${this.line}: ${problem}`);
  }
}
