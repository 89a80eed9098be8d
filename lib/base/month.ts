import { addDays, isDate } from './calendar.js';
import { UserError } from './errors.js';

/** A month is written YYYY-MM. */
export function checkMonth(text: string): string {
  if (!isDate(`${text}-01`)) throw new UserError(`${JSON.stringify(text)} is not a month. Write it as YYYY-MM.`);
  return text;
}

/** The month that a time lies in by UTC, which is how AWS bills. */
export function utcMonth(time: number): string {
  return new Date(time).toISOString().slice(0, 7);
}

export function previousMonth(month: string): string {
  return addDays(`${month}-01`, -1).slice(0, 7);
}

export function nextMonth(month: string): string {
  return addDays(`${month}-01`, 31).slice(0, 7);
}

export function lastDayOf(month: string): string {
  return addDays(`${nextMonth(month)}-01`, -1);
}

export function daysInMonth(month: string): number {
  return Number(lastDayOf(month).slice(8));
}

/** The months that a range of days touches. */
export function monthsBetween(from: string, to: string): string[] {
  const months: string[] = [];
  for (let month = from.slice(0, 7); month <= to; month = nextMonth(month)) months.push(month);
  return months;
}

/** The local days that a month of UTC can touch, in any zone. */
export function daysAround(month: string): { from: string; to: string } {
  return { from: addDays(`${month}-01`, -1), to: `${nextMonth(month)}-01` };
}

export function daysOfMonth(month: string): { from: string; to: string } {
  return { from: `${checkMonth(month)}-01`, to: lastDayOf(month) };
}
