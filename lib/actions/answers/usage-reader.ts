import type { Absences } from '../../analysis/coverage.js';
import {
  type CapacityHour,
  type Charge,
  type Filters,
  filterOf,
  UNPRICED,
  type UsageDay,
  type UsageRow,
} from '../../analysis/usage.js';
import { datesBetween } from '../../base/calendar.js';
import { least, total } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { expectShortLivedObjects } from '../../base/heap.js';
import { readAhead } from '../../base/read-ahead.js';
import { MEMORY } from '../../base/resources.js';
import { billGaps } from '../../chargeback/bill/gaps.js';
import { PriceLists } from '../../chargeback/price-lists.js';
import { isLeftover, sumToCharges } from '../../chargeback/same-charges.js';
import { gapOf, statusGapOf } from '../../chargeback/statement/gaps.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import { dayGap, type Gap, joinGaps, MEASURE_AGAIN, runAgainAdvice } from '../../clusters/gaps.js';
import { exclusionNote, groupsOf } from '../../clusters/survey.js';
import { UNMEASURED } from '../../settings/chargeback.js';
import { capacityTable } from '../../tables/capacity.js';
import { costTable } from '../../tables/cost.js';
import { jobsTable } from '../../tables/jobs.js';
import { leaderBoardTable } from '../../tables/leader-board.js';
import { prefetched } from '../../tables/prefetch.js';
import type { TableFiles } from '../../tables/reader.js';
import type { StoreTask } from '../task.js';
import { readHours, readRates, readStartUpCost } from './day-rates.js';
import {
  type DayFiles,
  leftoverRow,
  readAccountRows,
  readAppCharges,
  readAppRows,
  readCharges,
  readJobRows,
  readPayerRows,
} from './day-rows.js';
import { describeManyGaps } from './notes.js';
import type { ReadableDay, ReadableSurvey } from './open-days.js';
import { currentTerms } from './terms.js';

/** Bytes that wait longer than a few large days are freed late. A fleet's days are many and small. */
const DATES_AHEAD = 3;
const MOST_DAYS_AHEAD = 16;
const MANY_DAYS = 14;
/** A day with a gap of these kinds is too low or too high, and so is not compared. */
const NOT_WHOLE: readonly Gap['kind'][] = ['doubled', 'unfinished', 'awaiting', 'unbilled'];

export interface UsageRequest {
  /**
   * `jobs` gives a row for each job and payer. `causes` adds failures, idle shares, rates and capacity by the hour.
   * `apps` gives a row for each app, and alone takes longer the more apps there are.
   */
  detail: 'jobs' | 'causes' | 'apps';
  filters?: Filters;
  /** Adds what only the page shows: each job's largest app, and the parts of each charge. */
  itemized?: boolean;
}

interface LoadedDay {
  files: DayFiles;
  usage: UsageDay;
  charges: Charge[] | undefined;
  hasJobs: boolean;
}

/**
 * The one way in which answers read a survey's days. A priced day's rows always sum to its `cost`, team by team, and so
 * to the statement: where the finer tables are missing or disagree, the rows come from `cost` itself.
 */
export class UsageReader {
  private readonly lists: PriceLists;
  /** By their own text, as two readings of a day can find the same. */
  private readonly gaps = new Map<string, Gap>();
  /** By `cluster/date`, as is the next. */
  private readonly ofBill: Set<string>;
  private readonly notWhole = new Set<string>();
  /** All amounts so far, without their signs. No sum of them can be larger. */
  private allCents = 0;

  static async open(task: StoreTask, survey: ReadableSurvey): Promise<UsageReader> {
    return new UsageReader(task, survey, await billGaps(task.store, survey));
  }

  private constructor(
    private readonly task: StoreTask,
    readonly survey: ReadableSurvey,
    ofBill: Gap[],
  ) {
    this.lists = new PriceLists(task.store);
    this.ofBill = new Set(ofBill.flatMap(keysOf));
    for (const gap of [...survey.gaps, ...ofBill]) this.note(gap);
  }

  /** In order of date and then cluster. With `apps`, a day comes in several pieces. */
  async *days(request: UsageRequest): AsyncGenerator<UsageDay> {
    if (this.survey.days.length > MANY_DAYS) expectShortLivedObjects();
    const { detail, filters = {} } = request;
    const passes = Object.keys(filters).length > 0 ? filterOf(filters) : undefined;
    const filtered = (usage: UsageDay, rows: UsageRow[]): UsageDay => ({
      ...usage,
      rows: passes ? rows.filter(passes) : rows,
    });
    const tables = [costTable, jobsTable, ...(detail === 'causes' ? [capacityTable] : [])];
    const fetch = (day: ReadableDay): Promise<TableFiles> =>
      prefetched(day.scratch ?? this.task.store, day, day.summary.source === 'import' ? [leaderBoardTable] : tables);
    const { days } = this.survey;
    const perDate = Math.ceil(days.length / new Set(days.map(({ date }) => date)).size);
    for await (const [day, store] of readAhead(days, Math.min(DATES_AHEAD * perDate, MOST_DAYS_AHEAD), fetch)) {
      this.task.progress?.(`Reading ${day.cluster} ${day.date}`);
      const loaded = await this.load(store, day, request);
      const { usage } = loaded;
      if (detail !== 'apps' || !loaded.hasJobs) yield filtered(usage, usage.rows);
      else for await (const rows of this.appRows(loaded)) yield filtered(usage, rows);
    }
  }

  /** Every day that is not complete. To be called once the days are read. */
  allGaps(): Gap[] {
    return joinGaps([...this.gaps.values()]);
  }

  /** All that a reader must know before trusting the figures. To be called once the days are read. */
  notes(): string[] {
    const { survey } = this;
    return [
      ...(survey.warnings ?? []),
      // Each of two periods can name the same silence.
      ...new Set(describeManyGaps(this.allGaps(), groupsOf(survey))),
      ...exclusionNote(survey.excluded),
    ];
  }

  absences(): Absences {
    const { days, gaps, clusters } = this.survey;
    const groupOf = (cluster: string): string => this.clusterNamed(cluster).group;
    const missing = gaps
      .filter(({ kind }) => kind === 'missing' || kind === 'open')
      .flatMap(({ cluster, from, to }) => datesBetween(from, to).map((date) => ({ group: groupOf(cluster), date })));
    const knownUntil = new Map<string, string>();
    const limit = (group: string, date: string): unknown =>
      knownUntil.set(group, least(knownUntil.get(group) ?? date, date));
    for (const cluster of clusters.values()) limit(cluster.group, this.todayOf(cluster) ?? days.at(-1)?.date ?? '');
    for (const { cluster, kind, from } of gaps) if (kind === 'silent') limit(groupOf(cluster), from);
    // Before the store's first day nothing was measured, which is not to say that nothing ran.
    const first = days[0]?.date ?? '';
    return { missing, wasOff: (group, date) => date >= first && date < (knownUntil.get(group) ?? '') };
  }

  clusterNamed(name: string): ChosenCluster {
    return this.survey.clusters.get(name) as ChosenCluster;
  }

  private todayOf({ known }: ChosenCluster): string | undefined {
    return known?.calendar.dateOf(this.task.now());
  }

  note(gap: Gap): void {
    this.gaps.set(JSON.stringify(gap), gap);
    if (NOT_WHOLE.includes(gap.kind)) for (const key of keysOf(gap)) this.notWhole.add(key);
  }

  private async load(store: TableFiles, day: ReadableDay, { detail, itemized }: UsageRequest): Promise<LoadedDay> {
    const { date, summary } = day;
    const cluster = this.clusterNamed(day.cluster);
    const { name, group } = cluster;
    const files = { store, day, group };
    const isImported = summary.source === 'import';
    const [charges, jobs] = isImported
      ? []
      : await Promise.all([readCharges(files, itemized), readJobRows(files, detail === 'causes', itemized)]);
    this.noteStatus(day, charges);

    const hasJobs = jobs !== undefined && (charges ? agree(jobs, charges) : isUnpricedUse(jobs, day));
    if (!hasJobs && !isImported && summary.apps) this.noteNoJobs(day, jobs === undefined);
    const work = hasJobs ? jobs : await (charges ? readPayerRows(files) : readAccountRows(files));
    const leftovers = (charges ?? []).filter(isLeftover).map((charge) => leftoverRow(files, charge));
    const hours = detail === 'causes' && !isImported ? await this.readHours(files) : undefined;
    const isOver = summary.closed && date !== this.todayOf(cluster);
    const usage: UsageDay = {
      cluster: name,
      group,
      date,
      currency: charges?.[0]?.currency ?? UNPRICED,
      isWhole: isOver && summary.status !== 'partial' && !this.notWhole.has(`${name}/${date}`),
      lacks:
        hasJobs || work.length === 0 ? [] : ['job', 'app', 'type', ...(charges ? [] : (['team', 'queue'] as const))],
      cost: this.costOf(charges ?? []),
      rows: work.concat(leftovers),
      charges: itemized ? charges : undefined,
    };
    if (hours) {
      usage.hours = hours;
      usage.startUpCost = await readStartUpCost(files);
      // Hours that were billed outside the cluster's life bought none of its capacity.
      const outside = summary.status === 'partial' ? [] : leftovers.filter(({ team }) => team === UNMEASURED);
      const cost = usage.cost - usage.startUpCost - total(outside.map((row) => row.cost));
      usage.rates = charges && (await readRates(files, { lists: this.lists, cluster, hours, cost }));
    }
    return { files, usage, charges: detail === 'apps' ? charges : undefined, hasJobs };
  }

  private async readHours(files: DayFiles): Promise<CapacityHour[]> {
    const hours = await readHours(files);
    const { cluster, date, summary } = files.day;
    const memorySeconds = total(hours.map(({ offered }) => offered[MEMORY] ?? 0));
    if (memorySeconds !== (summary.capacity_MB_seconds ?? memorySeconds)) {
      this.note(dayGap(cluster, date, 'unfinished', `its capacity and its summary disagree; ${MEASURE_AGAIN}`));
    }
    return hours;
  }

  private costOf(charges: readonly Charge[]): number {
    let cost = 0;
    for (const charge of charges) {
      cost += charge.cost;
      this.allCents += Math.abs(charge.cost);
    }
    if (Number.isSafeInteger(this.allCents)) return cost;
    throw new UserError(
      "These days cost more than 2^53 of their currency's smallest unit, which only a statement sums exactly. Check the prices, or ask for fewer days.",
    );
  }

  private noteStatus(day: ReadableDay, charges: Charge[] | undefined): void {
    const gap = gapOf(day, charges);
    if (gap?.kind === 'unpriced' && day.scratch) gap.detail = 'no price covers it, so it has no cost';
    // A statement says only that a day is unpriced. An answer counts its usage, so it also reports the day's status.
    const ofUsage = gap?.kind === 'unpriced' ? statusGapOf(day) : undefined;
    const isToldByBill = gap?.kind === 'unpriced' && this.ofBill.has(`${day.cluster}/${day.date}`);
    for (const each of [isToldByBill ? undefined : gap, ofUsage]) if (each) this.note(each);
  }

  private noteNoJobs({ cluster, date }: ReadableDay, isMissing: boolean): void {
    const advice = runAgainAdvice('price', cluster);
    this.note(
      isMissing
        ? dayGap(cluster, date, 'outdated', `its jobs and runs are not stored, and show as (unknown); ${advice}`)
        : dayGap(cluster, date, 'unfinished', `its tables disagree, so its jobs show as (unknown); ${advice}`),
    );
  }

  private async *appRows({ files, usage, charges }: LoadedDay): AsyncGenerator<UsageRow[]> {
    const { day } = files;
    const appCharges = charges ? await readAppCharges(files) : [];
    if (!appCharges || (charges && !sumToCharges(appCharges, charges))) {
      this.noteNoJobs(day, false);
      return yield usage.rows;
    }
    yield usage.rows.filter((row) => !row.isWork);
    const terms = await currentTerms({}, this.lists, this.clusterNamed(day.cluster), day.date);
    let memorySeconds = 0;
    for await (const rows of readAppRows(files, appCharges, terms)) {
      memorySeconds += total(rows.map((row) => row.memorySeconds));
      yield rows;
    }
    if (memorySeconds === (day.summary.used_MB_seconds ?? 0)) return;
    const detail = `its apps and its summary disagree; ${MEASURE_AGAIN}`;
    this.note(dayGap(day.cluster, day.date, 'unfinished', detail));
  }
}

function keysOf({ cluster, from, to }: Gap): string[] {
  return datesBetween(from, to).map((date) => `${cluster}/${date}`);
}

function agree(jobs: readonly UsageRow[], charges: readonly Charge[]): boolean {
  const memorySeconds = total(jobs.map((job) => job.memorySeconds));
  return memorySeconds === total(charges.map((row) => row.used_MB_seconds)) && sumToCharges(jobs, charges);
}

/** Jobs with a cost on a day that has none are left from a run that was cut short. */
function isUnpricedUse(jobs: readonly UsageRow[], { summary }: ReadableDay): boolean {
  const memorySeconds = total(jobs.map((job) => job.memorySeconds));
  return memorySeconds === (summary.used_MB_seconds ?? 0) && jobs.every((job) => job.cost === 0);
}
