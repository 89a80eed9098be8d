import { entryOf } from '../base/collections.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';
import type { UsageDay, UsageRow } from './usage.js';

/** What a second of each resource cost on one cluster's day. */
export interface Rates {
  /** In cents. */
  perSecond: Amounts;
  /** Hourly rates charge every resource. A whole cluster's price charges an app for its dearest one alone. */
  charges: 'every resource' | 'dearest resource';
  /** The resource-seconds on offer. */
  capacity: Amounts;
  /** Where the price is for a month, that month's days. A day of a short month costs more, but no rate has changed. */
  monthDays?: number;
}

export function valueAt({ perSecond, charges }: Rates, seconds: Amounts): number {
  let value = 0;
  for (const resource in perSecond) {
    const part = (perSecond[resource] as number) * (seconds[resource] ?? 0);
    value = charges === 'every resource' ? value + part : Math.max(value, part);
  }
  return value;
}

export function secondsOf(row: UsageRow): Amounts {
  return { [MEMORY]: row.memorySeconds, [VCORES]: row.vcoreSeconds, ...row.otherSeconds };
}

/** Turns one day's costs into what they would have been at other rates. */
export interface Revaluation {
  /** The factor for the length of the month alone. */
  calendar: number;
  /** These factors include `calendar`. */
  idle: number;
  work(row: UsageRow): number;
}

const UNCHANGED: Revaluation = { calendar: 1, idle: 1, work: () => 1 };

/** Fixes each group's rates at those of its first day, so that only usage can change the cost. */
export class FixedRates {
  private readonly first = new Map<string, Rates>();

  on({ group, currency, rates }: UsageDay): Revaluation {
    if (!rates || valueAt(rates, rates.capacity) === 0) return UNCHANGED;
    const fixed = entryOf(this.first, `${group}\n${currency}`, () => rates);
    const calendar = rates.monthDays && fixed.monthDays ? rates.monthDays / fixed.monthDays : 1;
    const ratioFor = (seconds: Amounts): number => {
      const [actual, atFixed] = [valueAt(rates, seconds), valueAt(fixed, seconds)];
      return actual > 0 ? atFixed / actual : calendar;
    };
    const idle = ratioFor(rates.capacity);
    const isAlike = (resource: string): boolean =>
      Math.abs((rates.perSecond[resource] ?? 0) * idle - (fixed.perSecond[resource] ?? 0)) <=
      1e-9 * (fixed.perSecond[resource] ?? 0);
    // Mostly all rates have moved together or not at all, and then every row has the same ratio.
    if (rates.charges === fixed.charges && Object.keys({ ...rates.perSecond, ...fixed.perSecond }).every(isAlike)) {
      return { calendar, idle, work: () => idle };
    }
    return { calendar, idle, work: (row) => ratioFor(secondsOf(row)) };
  }

  /** Undefined if none of the group's days had rates. */
  of({ group, currency }: Pick<UsageDay, 'group' | 'currency'>): Rates | undefined {
    return this.first.get(`${group}\n${currency}`);
  }
}
