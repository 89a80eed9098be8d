import { datesBetween } from '../base/calendar.js';
import { entryOf, total } from '../base/collections.js';
import type { Period } from './periods.js';
import type { UsageDay } from './usage.js';

/** What the clusters' lives say of the days that the store lacks. */
export interface Absences {
  /** One for each cluster's day that is missing, or is still running and not written. */
  missing: { group: string; date: string }[];
  /** Whether a date on which a group has no day at all is known to have cost nothing. */
  wasOff(group: string, date: string): boolean;
}

/** How much of each date is known in full. It goes by group, because a short-lived cluster has no week of its own. */
export class Coverage {
  /** By group and date, the currency of each cluster's day; undefined for one that is not whole. */
  private readonly groups = new Map<string, Map<string, (string | undefined)[]>>();

  constructor(private readonly absences: Absences) {
    for (const { group, date } of absences.missing) this.daysOn(group, date).push(undefined);
  }

  add({ group, date, currency, isWhole }: UsageDay): void {
    this.daysOn(group, date).push(isWhole ? currency : undefined);
  }

  /** Each date of a period, with the share of the group's clusters whose day is whole and in the currency. */
  shares(group: string, currency: string, { from, to }: Period): [date: string, share: number][] {
    return datesBetween(from, to).map((date) => {
      const days = this.groups.get(group)?.get(date);
      if (!days) return [date, this.absences.wasOff(group, date) ? 1 : 0];
      return [date, days.filter((each) => each === currency).length / days.length];
    });
  }

  /** How many days of a period are known in full. */
  days(group: string, currency: string, period: Period): number {
    return total(this.shares(group, currency, period).map(([, share]) => share));
  }

  private daysOn(group: string, date: string): (string | undefined)[] {
    return entryOf(
      entryOf(this.groups, group, () => new Map()),
      date,
      () => [],
    );
  }
}
