import { addDays, datesBetween } from '../base/calendar.js';
import { daysOfMonth, previousMonth } from '../base/month.js';

/** Both days are included. */
export interface Period {
  from: string;
  to: string;
}

/** The month that a period is, if it is exactly one. */
function monthOf({ from, to }: Period): string | undefined {
  const month = from.slice(0, 7);
  const days = daysOfMonth(month);
  return days.from === from && days.to === to ? month : undefined;
}

/** The month before a month. Any other period goes back by whole weeks, so that it keeps its weekdays. */
export function periodBefore(period: Period): Period {
  const month = monthOf(period);
  if (month) return daysOfMonth(previousMonth(month));
  const back = 7 * Math.ceil(datesBetween(period.from, period.to).length / 7);
  return { from: addDays(period.from, -back), to: addDays(period.to, -back) };
}

export function nameOfPeriod(period: Period): string {
  return monthOf(period) ?? (period.from === period.to ? period.from : `${period.from} to ${period.to}`);
}

/** Monday is 0. */
export function weekdayOf(date: string): number {
  return (new Date(date).getUTCDay() + 6) % 7;
}
