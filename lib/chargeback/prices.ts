import { UserError } from '../base/errors.js';
import { decimalsOf, divideRounded, PRICE_DECIMALS, parseDecimal } from '../base/money.js';
import { daysInMonth } from '../base/month.js';
import type { Amount, Price } from '../settings/chargeback.js';

/** What `exactCents` multiplies by. */
export const PRICE_SCALE = 10n ** BigInt(PRICE_DECIMALS);

/** Of the prices that cover a cluster, the one that holds on a day. */
export function priceOn(prices: readonly Price[], date: string): Price | undefined {
  let current: Price | undefined;
  for (const price of prices) {
    if (price.from > date) continue;
    // Checking the settings cannot find this overlap, because it depends on the cluster's group.
    if (price.from === current?.from && price.clusters && current.clusters) {
      throw new UserError(`Two prices from ${price.from} cover one cluster, by its name and by its group. Keep one.`);
    }
    if (!current || price.from > current.from || (price.from === current.from && price.clusters)) current = price;
  }
  return current;
}

/** An amount in cents, times `PRICE_SCALE`. */
export function exactCents(amount: Amount, currency: string): bigint {
  const scaled = parseDecimal(String(amount), PRICE_DECIMALS + decimalsOf(currency));
  if (scaled === undefined) throw new UserError(`The price ${JSON.stringify(amount)} is not a decimal number.`);
  return scaled;
}

/** A day's part of a `perDay` or `perMonth` price. The month's running total is rounded, so no cent is lost. */
export function centsForDay(price: Price, date: string, currency: string): bigint {
  const amount = exactCents(price.perMonth ?? price.perDay ?? 0, currency);
  const days = price.perMonth === undefined ? 1n : BigInt(daysInMonth(date.slice(0, 7)));
  const through = (day: bigint): bigint => divideRounded(amount * day, days * PRICE_SCALE);
  const day = BigInt(date.slice(8));
  return through(day) - through(day - 1n);
}
