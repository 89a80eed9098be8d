import { compare, entryOf } from '../../base/collections.js';
import { decimalsOf, divideRounded, roundTogether, sum } from '../../base/money.js';
import { detached } from './detached.js';
import type { CostSpan, MonthBill } from './extract.js';

/** AWS writes amounts with ten decimals. Whole numbers of that unit add up alike in any order. */
const EXACT_DECIMALS = 10;

export function exactAmount(amount: number): bigint {
  const whole = Math.trunc(amount);
  return BigInt(whole) * 10n ** BigInt(EXACT_DECIMALS) + BigInt(Math.round((amount - whole) * 10 ** EXACT_DECIMALS));
}

function centOf(currency: string): bigint {
  return 10n ** BigInt(EXACT_DECIMALS - decimalsOf(currency));
}

export function roundToCents(exact: bigint, currency: string): bigint {
  return exact < 0n ? -roundToCents(-exact, currency) : divideRounded(exact, centOf(currency));
}

interface ExactSpan {
  start: number;
  end: number;
  exact: bigint;
  parts: number;
}

/** Adds up a month's amounts by cluster and time. */
export class SpanTally {
  private readonly clusters = new Map<string, Map<number, ExactSpan[]>>();

  add(key: string, start: number, end: number, exact: bigint, parts: number): void {
    const byStart = this.clusters.get(key) ?? entryOf(this.clusters, detached(key), () => new Map());
    const spans = entryOf(byStart, start, () => []);
    const span = spans.find((each) => each.end === end);
    if (!span) return void spans.push({ start, end, exact, parts });
    span.exact += exact;
    span.parts |= parts;
  }

  /**
   * Rounds the month once, and divides it among its clusters by largest remainder. Within a cluster the running total
   * is rounded, so that however the hours are divided into days, no cent is lost and no error builds up.
   */
  inCents(currency: string): MonthBill['clusters'] {
    const clusters = [...this.clusters]
      .sort(([a], [b]) => compare(a, b))
      .map(([key, byStart]) => {
        const spans = [...byStart.values()].flat().sort((a, b) => a.start - b.start || a.end - b.end);
        return { key, spans, exact: sum(spans.map((span) => span.exact)) };
      });
    const cent = centOf(currency);
    const exacts = clusters.map(({ exact }) => exact);
    // Rounding together needs amounts that are not negative, so all are lifted by the same number of cents.
    const lift = sum(exacts.map((exact) => (exact < 0n ? 1n - exact / cent : 0n)));
    const totals = roundTogether(
      exacts.map((exact) => exact + lift * cent),
      cent,
      roundToCents(sum(exacts), currency) + lift * BigInt(exacts.length),
    );
    return clusters.map(({ key, spans, exact }, index) => {
      const [nearest, total] = [roundToCents(exact, currency), (totals[index] as bigint) - lift];
      let [running, charged] = [0n, 0n];
      const inCents = spans.map(({ start, end, exact, parts }): CostSpan => {
        running += exact;
        const rounded = roundToCents(running, currency);
        const cents = (rounded === nearest ? total : rounded) - charged;
        charged += cents;
        return [start, end, Number(cents), parts];
      });
      return [key, inCents];
    });
  }
}
