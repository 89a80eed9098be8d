/** `today` and `yesterday` in a range of days. Each cluster's own time zone says which dates they are. */
import { Calendar, checkDate, dateNamed, datesBetween, isNamedDay } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { checkClusterChoice } from '../settings/settings.js';
import type { DayRange } from '../tables/stored-days.js';

/** The zones in which a date ends last and begins first. Their names have the opposite sign of their offsets. */
export const WESTERNMOST = 'Etc/GMT+12';
export const EASTERNMOST = 'Etc/GMT-14';

/** Refuses what is wrong with a request before any cluster's zone is known. */
export function checkDaysAsked({ from, to, cluster }: DayRange & { cluster?: string }): void {
  if (cluster !== undefined) checkClusterChoice(cluster);
  for (const day of [from, to]) if (day !== undefined && !isNamedDay(day)) checkDate(day);
  if (!from || !to) return;
  if (!isNamedDay(from) && !isNamedDay(to)) datesBetween(from, to);
  if (from.toLowerCase() === 'today' && to.toLowerCase() === 'yesterday')
    throw new UserError('The range starts (today) after it ends (yesterday).');
}

function dateIn(timeZone: string, day: string | undefined, now: number): string | undefined {
  return day !== undefined && isNamedDay(day) ? dateNamed(day, Calendar.of(timeZone), now) : day;
}

export function inZone<Range extends DayRange>(range: Range, timeZone: string, now: number): Range {
  return { ...range, from: dateIn(timeZone, range.from, now), to: dateIn(timeZone, range.to, now) };
}

/** Widens a range to cover it in every zone, for finding the clusters and files that it may concern. */
export function inAnyZone<Range extends DayRange>(range: Range, now: number): Range {
  return { ...range, from: dateIn(WESTERNMOST, range.from, now), to: dateIn(EASTERNMOST, range.to, now) };
}
