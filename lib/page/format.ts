import { type Period, weekdayOf } from '../analysis/periods.js';
import { entryOf } from '../base/collections.js';
import { decimalsOf, formatMoney } from '../base/money.js';
import type { Resource } from './figures/sums.js';

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
export const UNKNOWN_MARK = '–';

export const UNITS: Record<Resource, { name: string; seconds: number }> = {
  memory: { name: 'GB-hours', seconds: 1024 * 3600 },
  vcores: { name: 'vcore-hours', seconds: 3600 },
  gpus: { name: 'GPU-hours', seconds: 3600 },
};

export function inUnits(resource: Resource, seconds: number): number {
  return seconds / UNITS[resource].seconds;
}

export function amount(value: number): string {
  return (Math.abs(value) < 10 ? SMALL : WHOLE).format(value);
}

export function compact(value: number): string {
  return COMPACT.format(value);
}

export function share(part: number, whole: number): string {
  if (!whole) return UNKNOWN_MARK;
  const percent = (100 * part) / whole;
  return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/** A figure that lacks some of its parts is a lower bound, and one of nothing is unknown. */
export function atLeast(isLacking: boolean, value: number, text: string): string {
  if (!isLacking) return text;
  return value > 0 ? `≥\u00a0${text}` : UNKNOWN_MARK;
}

export function use(resource: Resource, seconds: number, isLacking = false): string {
  return atLeast(isLacking, seconds, amount(inUnits(resource, seconds)));
}

const moneyFormats = new Map<string, (cents: number) => string>();

export function moneyWithSymbol(cents: number, currency: string, isLacking = false): string {
  return atLeast(isLacking, cents, entryOf(moneyFormats, currency, () => moneyIn(currency))(cents));
}

/** For an axis: `$1.5K`. */
export function compactMoney(units: number, currency: string): string {
  return units.toLocaleString('en-US', {
    style: 'currency',
    currency,
    notation: 'compact',
    maximumSignificantDigits: 3,
  });
}

function moneyIn(currency: string): (cents: number) => string {
  const digits = decimalsOf(currency);
  const format = new Intl.NumberFormat('en-US', {
    style: 'currency',
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
  // As text, the amount keeps every digit.
  return (cents) => format.format(formatMoney(BigInt(cents), currency) as `${number}`);
}

export function monthName(date: string): string {
  return MONTHS[Number(date.slice(5, 7)) - 1] as string;
}

/** `9 Mar` */
export function shortDate(date: string): string {
  return `${Number(date.slice(8))} ${monthName(date)}`;
}

/** `Mon 9 Mar 2026` */
export function longDate(date: string): string {
  return `${WEEKDAYS[weekdayOf(date)]} ${dateRange({ from: date, to: date })}`;
}

/** `3 – 9 Mar 2026` */
export function dateRange({ from: first, to: last }: Period): string {
  const whole = (date: string): string => `${shortDate(date)} ${date.slice(0, 4)}`;
  if (first === last) return whole(last);
  if (first.slice(0, 7) === last.slice(0, 7)) return `${Number(first.slice(8))} – ${whole(last)}`;
  return `${first.slice(0, 4) === last.slice(0, 4) ? shortDate(first) : whole(first)} – ${whole(last)}`;
}
