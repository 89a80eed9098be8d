import { entryOf } from '../../base/collections.js';
import { type Amounts, addAmounts } from '../../base/resources.js';
import type { DayKind, LikeDays } from '../like-days.js';
import { FixedRates, secondsOf, valueAt } from '../rates.js';
import { UNPRICED, type UsageDay, type UsageRow } from '../usage.js';
import type { TeamPeriod } from './moves.js';

/** Some days of one kind. The amounts besides `cost` are in cents too, but not whole ones. */
export interface CostSums {
  cost: number;
  /** What the cost would be if every month had the same number of days. */
  inEvenMonths: number;
  /** The cost of its own use, and its share of idle capacity, at fixed rates. */
  own: number;
  idle: number;
  seconds: Amounts;
  runs: number;
  apps: number;
  /** The number of dates, and the first and the last of them. */
  dates: number;
  first: string;
  last: string;
}

/** What one person's job, or some capacity that no app held, cost one team in both periods. */
export interface JobCosts extends TeamPeriod {
  currency: string;
  isWork: boolean;
  /** Only for the bill that is being explained. The other accounts serve to find who moved. */
  byKind?: Map<DayKind, CostSums>;
}

/** Gathers both periods' days, which it is given unfiltered and in order of date. */
export class ChangeTally {
  private readonly byKey = new Map<string, JobCosts>();
  private readonly rates = new FixedRates();
  /** By group and currency: the whole days before, as they were billed and at the fixed rates. */
  private readonly levels = new Map<string, { billed: number; fixed: number }>();

  constructor(
    readonly likeDays: LikeDays,
    private readonly isOnBill: (row: UsageRow) => boolean,
  ) {}

  add(given: UsageDay): void {
    // A day that credits made free has no rates by which its usage could be valued.
    const isFree = given.cost === 0 && given.rates?.charges === 'dearest resource';
    const day = isFree ? { ...given, isWhole: false } : given;
    const kind = this.likeDays.add(day);
    const { date, currency } = day;
    if (currency === UNPRICED) return;
    const rates = day.isWhole ? this.rates.on(day) : undefined;
    const level = entryOf(this.levels, `${day.group}\n${currency}`, () => ({ billed: 0, fixed: 0 }));
    for (const row of day.rows) {
      const isOnBill = this.isOnBill(row);
      const key = `${row.team}\n${row.user}\n${row.job}\n${currency}\n${row.isWork}\n${isOnBill}`;
      const account = this.byKey.get(key) ?? this.open(key, row, day, isOnBill);
      account.last = date;
      const inEvenMonths = row.cost * (rates?.calendar ?? 1);
      const own = (row.cost - row.idleCost) * (rates?.work(row) ?? 1);
      const idle = row.idleCost * (rates?.idle ?? 1);
      if (kind.isBefore && rates) {
        level.billed += inEvenMonths;
        level.fixed += own + idle;
      }
      if (!account.byKind) continue;
      const sums = entryOf(account.byKind, kind, () => noSums(date));
      sums.cost += row.cost;
      sums.inEvenMonths += inEvenMonths;
      sums.own += own;
      sums.idle += idle;
      sums.runs += row.runs;
      sums.apps += row.apps;
      addAmounts(sums.seconds, secondsOf(row));
      if (date > sums.last) sums.dates++;
      sums.last = date;
    }
  }

  accounts(): JobCosts[] {
    return [...this.byKey.values()];
  }

  /** Turns an amount at the fixed rates, which are one day's, into one at the average rates of the period before. */
  levelOf({ group, currency }: DayKind): number {
    const { billed = 0, fixed = 0 } = this.levels.get(`${group}\n${currency}`) ?? {};
    return billed > 0 && fixed > 0 ? billed / fixed : 1;
  }

  /** What some resource-seconds would have cost in a kind's group, at the average rates of the period before. */
  valueIn(kind: DayKind, seconds: Amounts): number {
    const rates = this.rates.of(kind);
    return rates ? valueAt(rates, seconds) * this.levelOf(kind) : 0;
  }

  private open(key: string, { isWork }: UsageRow, { date, currency }: UsageDay, isOnBill: boolean): JobCosts {
    const [team = '', user = '', job = ''] = key.split('\n');
    const byKind = isOnBill ? new Map() : undefined;
    return entryOf(this.byKey, key, () => ({ team, user, job, currency, isWork, first: date, last: date, byKind }));
  }
}

function noSums(date: string): CostSums {
  return {
    cost: 0,
    inEvenMonths: 0,
    own: 0,
    idle: 0,
    seconds: {},
    runs: 0,
    apps: 0,
    dates: 1,
    first: date,
    last: date,
  };
}
