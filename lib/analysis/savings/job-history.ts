import { DAY_MS } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { FixedRates } from '../rates.js';
import type { UsageDay, UsageRow } from '../usage.js';
import { failedAmount, ownAmount } from './finding.js';

/** A job that ran on one day, and not again for this long, is no recurring one. Ad hoc queries would fill the memory. */
const FORGET_AFTER_DAYS = 35;

/** One job's day. `fixed` is `own` at fixed rates, and `failed` a part of `own`. */
export type JobDay = Record<(typeof FIELDS)[number], number>;
const FIELDS = ['day', 'own', 'fixed', 'failed', 'runs', 'failedRuns', 'apps'] as const;
const [DAY, OWN, FIXED, FAILED, RUNS, FAILED_RUNS, APPS] = [0, 1, 2, 3, 4, 5, 6];

export type JobOwner = Pick<UsageRow, 'job' | 'team' | 'user' | 'group'> & Pick<UsageDay, 'currency'>;

/** Days since 1970. */
export function dayNumber(date: string): number {
  return Date.parse(date) / DAY_MS;
}

/** A year of thousands of jobs is millions of days, so they are packed. Seven digits are enough for an estimate. */
class Series {
  private values = new Float32Array(FIELDS.length);
  private end = 0;
  lastDay: number | undefined;

  constructor(readonly owner: JobOwner) {}

  get length(): number {
    return this.end / FIELDS.length;
  }

  /** Starts a day, unless it is the newest. */
  open(day: number): void {
    if (this.lastDay === day) return;
    if (this.end === this.values.length) {
      const larger = new Float32Array(2 * this.end);
      larger.set(this.values);
      this.values = larger;
    }
    this.lastDay = day;
    this.values[this.end + DAY] = day;
    this.end += FIELDS.length;
  }

  add(field: number, amount: number, start = this.end - FIELDS.length): void {
    this.values[start + field] = this.at(start + field) + amount;
  }

  addFailed(day: number, amount: number): void {
    for (let start = 0; start < this.end; start += FIELDS.length) {
      if (this.values[start + DAY] === day) this.add(FAILED, amount, start);
    }
  }

  days(): JobDay[] {
    const days: JobDay[] = [];
    for (let start = 0; start < this.end; start += FIELDS.length) {
      const own = this.at(start + OWN);
      days.push({
        day: this.at(start + DAY),
        own,
        fixed: this.at(start + FIXED),
        failed: Math.min(own, this.at(start + FAILED)),
        runs: this.at(start + RUNS),
        failedRuns: this.at(start + FAILED_RUNS),
        apps: this.at(start + APPS),
      });
    }
    return days;
  }

  private at(place: number): number {
    return this.values[place] as number;
  }
}

/** Each job's whole days, which it is given in order of date. */
export class JobHistory {
  /** By job and then by user. One key joined from all five names would take most of the time. */
  private readonly series = new Map<string, Map<string, Series[]>>();
  private readonly rates = new FixedRates();
  private sweptOn = 0;

  add(day: UsageDay, rows: readonly UsageRow[]): void {
    const { currency } = day;
    const number = dayNumber(day.date);
    const rates = this.rates.on(day);
    for (const row of rows) {
      const series = this.find(row, currency) ?? this.open(row, currency);
      const own = ownAmount(row, currency);
      series.open(number);
      series.add(OWN, own);
      series.add(FIXED, own * rates.work(row));
      series.add(FAILED, failedAmount(row, currency));
      series.add(RUNS, row.runs);
      series.add(FAILED_RUNS, row.failedRuns);
      series.add(APPS, row.apps);
    }
    if (number < this.sweptOn + 7) return;
    this.sweptOn = number;
    const isForgotten = ({ length, lastDay = 0 }: Series): boolean =>
      length === 1 && lastDay < number - FORGET_AFTER_DAYS;
    for (const [job, byUser] of this.series) {
      for (const [user, own] of byUser) if (own.every(isForgotten)) byUser.delete(user);
      if (byUser.size === 0) this.series.delete(job);
    }
  }

  /** An earlier day's cost of a run that went on to fail. */
  addLateFailure(owner: JobOwner, date: string, cents: number): void {
    this.find(owner, owner.currency)?.addFailed(dayNumber(date), cents);
  }

  *jobs(): Generator<[JobOwner, JobDay[]]> {
    for (const byUser of this.series.values()) {
      for (const series of [...byUser.values()].flat()) yield [series.owner, series.days()];
    }
  }

  private find({ job, user, team, group }: Omit<JobOwner, 'currency'>, currency: string): Series | undefined {
    const own = this.series.get(job)?.get(user);
    return own?.find(({ owner }) => owner.team === team && owner.group === group && owner.currency === currency);
  }

  private open({ job, user, team, group }: UsageRow, currency: string): Series {
    const series = new Series({ job, user, team, group, currency });
    const byUser = entryOf(this.series, series.owner.job, () => new Map());
    entryOf(byUser, series.owner.user, () => []).push(series);
    return series;
  }
}
