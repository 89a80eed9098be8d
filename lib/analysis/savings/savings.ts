import { addDays } from '../../base/calendar.js';
import { compare, greatest, groupBy } from '../../base/collections.js';
import { type Absences, Coverage } from '../coverage.js';
import type { Period } from '../periods.js';
import { compareCurrencies, UNKNOWN, UNPRICED, type UsageDay, type UsageRow } from '../usage.js';
import { type Finding, MONTH_DAYS, type Monthly } from './finding.js';
import { JobHistory } from './job-history.js';
import { jobFindings, STOPPED_AFTER_DAYS } from './jobs.js';
import { type ShortDay, type ShortLife, shortDay, shortLivedFindings } from './short-lived.js';
import { type ClusterLoad, type SizedDay, sizedDay, sizeFinding, sizeOf } from './size.js';
import { type RealUseDay, realUseDay, unusedAllocationFindings } from './unused-allocation.js';

/** A finding is not worth listing if it is below one unit of the currency, or one GB-hour, a month. */
const LEAST_CENTS = 100;
const LEAST_MB_SECONDS = 1024 * 3600;

/**
 * Gathers a period's whole days, which it is given unfiltered and in order of date. A new kind of finding gets a file
 * in this folder, takes what it needs in `add`, and joins the list in `findings`.
 */
export class SavingsTally {
  readonly jobs = new JobHistory();
  /** The dates that have a whole day, in order. */
  readonly dates = new Set<string>();
  private readonly coverage: Coverage;
  private readonly sized: SizedDay[] = [];
  private readonly short: ShortDay[] = [];
  private readonly measured: RealUseDay[] = [];

  constructor(
    private readonly period: Period,
    absences: Absences,
    private readonly isWanted: (owner: Pick<UsageRow, 'team' | 'user'>) => boolean,
  ) {
    this.coverage = new Coverage(absences);
  }

  /** Gives the rows of the jobs that were looked at. */
  add(day: UsageDay, life: ShortLife | undefined): UsageRow[] {
    this.coverage.add(day);
    // The old tool's days have neither jobs nor hours.
    if (!day.isWhole || !day.hours) return [];
    this.dates.add(day.date);
    const rows = day.rows.filter((row) => row.isWork && row.job !== UNKNOWN && this.isWanted(row));
    this.jobs.add(day, rows);
    this.measured.push(...[realUseDay(day) ?? []].flat());
    if (life) this.short.push(shortDay(day, life));
    else this.sized.push(...[sizedDay(day) ?? []].flat());
    return rows;
  }

  /** Less than a week does not show what a month is like. */
  get isShort(): boolean {
    return this.dates.size < 7;
  }

  get lastDate(): string {
    return [...this.dates].at(-1) ?? this.period.to;
  }

  readonly monthly: Monthly = (amount, { group, currency }, since = this.period.from) => {
    const days = this.coverage.days(group, currency, { from: greatest(since, this.period.from), to: this.lastDate });
    return (amount * MONTH_DAYS) / Math.max(1, days);
  };

  sizes(): ClusterLoad[] {
    return [...groupBy(this.sized, ({ cluster }) => cluster).values()].flatMap((days) => sizeOf(days) ?? []);
  }

  /** By currency, and in each the largest first. `more` are those that needed other tables. */
  findings(more: readonly Finding[]): Finding[] {
    const { monthly, lastDate } = this;
    const ofJobs: Finding[] = [];
    for (const [owner, days] of this.jobs.jobs()) ofJobs.push(...jobFindings(owner, days, { monthly, lastDate }));
    const byCluster = [...groupBy(inLastCurrency(this.sized), ({ cluster }) => cluster).values()];
    const byGroup = [...groupBy(this.short, ({ group, team, currency }) => `${group}\n${team}\n${currency}`).values()];
    // There is nothing to cut in clusters that have stopped running.
    const isCurrent = (days: readonly { date: string }[]): boolean =>
      (days.at(-1)?.date ?? '') >= addDays(lastDate, -STOPPED_AFTER_DAYS);
    const ofClusters = [
      ...byCluster.filter(isCurrent).flatMap((days) => sizeFinding(days) ?? []),
      ...byGroup.filter(isCurrent).flatMap((days) => shortLivedFindings(days, monthly)),
      ...unusedAllocationFindings(inLastCurrency(this.measured), [...ofJobs, ...more], {
        monthly,
        currentFrom: addDays(lastDate, -STOPPED_AFTER_DAYS),
      }),
    ];
    return [...ofJobs, ...more, ...ofClusters.filter(this.isWanted)]
      .map((finding) => ({ ...finding, monthly: Math.round(finding.monthly), isHint: finding.isHint || this.isShort }))
      .filter(({ monthly: amount, currency }) => amount >= (currency === UNPRICED ? LEAST_MB_SECONDS : LEAST_CENTS))
      .sort(
        (a, b) => compareCurrencies(a.currency, b.currency) || b.monthly - a.monthly || compare(a.subject, b.subject),
      );
  }
}

/** A cluster whose currency changed, or that got its first price, is one finding and not two. */
function inLastCurrency<Day extends Pick<UsageDay, 'cluster' | 'currency'>>(days: readonly Day[]): Day[] {
  const last = new Map(days.map(({ cluster, currency }) => [cluster, currency]));
  return days.filter(({ cluster, currency }) => currency === last.get(cluster));
}
