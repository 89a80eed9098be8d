import { datesBetween } from '../base/calendar.js';
import { entryOf, total } from '../base/collections.js';
import { type Absences, Coverage } from './coverage.js';
import { type Period, periodBefore, weekdayOf } from './periods.js';
import type { UsageDay } from './usage.js';

/** Days that weigh the same in a comparison. There is one object for each kind, so it can be a map's key. */
export interface DayKind {
  isBefore: boolean;
  group: string;
  currency: string;
  weekday: number;
  isWhole: boolean;
}

/** The whole days of each period, as days of the week from Monday. */
type Weeks = Record<'before' | 'now', number[]>;

interface DayCounts {
  fewest: number;
  most: number;
}

/**
 * Makes the previous period comparable with this one, however many days of each are known. Its whole days are scaled to
 * this period's by weekday, so that a month which has had only a weekend is not compared with working days. Only `add`
 * may be called before all days have been added.
 */
export class LikeDays {
  readonly before: Period;
  private readonly coverage: Coverage;
  private readonly kinds = new Map<string, DayKind>();
  private readonly weeks = new Map<string, Weeks>();
  private readonly counts = new Map<string, Record<keyof Weeks, DayCounts>>();

  constructor(
    readonly now: Period,
    absences: Absences,
  ) {
    this.before = periodBefore(now);
    this.coverage = new Coverage(absences);
  }

  add(day: UsageDay): DayKind {
    this.coverage.add(day);
    const { date, group, currency, isWhole } = day;
    const kind = { isBefore: date < this.now.from, group, currency, weekday: weekdayOf(date), isWhole };
    return entryOf(this.kinds, JSON.stringify(kind), () => kind);
  }

  /** Whether days of this kind are whole, and the other period has a whole day on the same weekday. */
  isCompared({ group, currency, weekday, isWhole, isBefore }: DayKind): boolean {
    return isWhole && (this.weeksOf(group, currency)[isBefore ? 'now' : 'before'][weekday] as number) > 0;
  }

  /** How many of this period's days one compared day of the period before stands for. */
  weightOf({ group, currency, weekday }: DayKind): number {
    const { before, now } = this.weeksOf(group, currency);
    return (now[weekday] as number) / (before[weekday] as number);
  }

  /** How many whole days of a kind's weekday its own period has. */
  daysLike({ group, currency, weekday, isBefore }: DayKind): number {
    return this.weeksOf(group, currency)[isBefore ? 'before' : 'now'][weekday] as number;
  }

  /** The most whole days that any group has in each period. */
  wholeDays(currency: string): Record<keyof Weeks, number> {
    const days = this.daysIn(currency);
    return { before: days.before.most, now: days.now.most };
  }

  /** Whether all that has this currency is known in full on every day of a period. */
  isWhole(currency: string, side: keyof Weeks): boolean {
    return this.daysIn(currency)[side].fewest === datesBetween(this[side].from, this[side].to).length;
  }

  private daysIn(currency: string): Record<keyof Weeks, DayCounts> {
    return entryOf(this.counts, currency, () => {
      const groups = new Set(
        [...this.kinds.values()].flatMap((kind) => (kind.currency === currency ? kind.group : [])),
      );
      const countsOf = (side: keyof Weeks): DayCounts => {
        const days = [...groups].map((group) => total(this.weeksOf(group, currency)[side]));
        return { fewest: Math.min(...days), most: Math.max(...days) };
      };
      return { before: countsOf('before'), now: countsOf('now') };
    });
  }

  private weeksOf(group: string, currency: string): Weeks {
    const weekOf = (period: Period): number[] => {
      const week = Array.from({ length: 7 }, () => 0);
      for (const [date, share] of this.coverage.shares(group, currency, period)) {
        week[weekdayOf(date)] = (week[weekdayOf(date)] as number) + share;
      }
      return week;
    };
    return entryOf(this.weeks, `${group}\n${currency}`, () => ({ before: weekOf(this.before), now: weekOf(this.now) }));
  }
}
