import type { Day } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { allSettled } from '../base/read-ahead.js';
import { useOf } from '../chargeback/app-use.js';
import { billedDay, keepsStoredCost } from '../chargeback/bill/billed-day.js';
import { chooseList, type ListChoice, NOT_COVERED } from '../chargeback/choose-list.js';
import { DayPricer, type PricedDay } from '../chargeback/day-pricer.js';
import { type PriceLists, priceListOf } from '../chargeback/price-lists.js';
import { priceStoredDay } from '../chargeback/price-stored-day.js';
import { chargesTheSame, isCostOf, writePriced } from '../chargeback/stored-cost.js';
import { pricedCluster } from '../chargeback/terms.js';
import type { KnownCluster } from '../clusters/record.js';
import type { LoggedReading } from '../ledger/app-readings.js';
import type { AppDay, DayFacts, DayTally } from '../ledger/day.js';
import type { DayWindow } from '../ledger/window.js';
import { type StoredDay, tableKey } from '../store/keys.js';
import type { LogIndex } from '../store/replay-cache.js';
import type { Draft, Store } from '../store/store.js';
import { appsTable } from '../tables/apps.js';
import { csvFile, csvHeader, csvRows } from '../tables/csv.js';
import { TABLES } from '../tables/index.js';
import { deleteTables, type StoredSummary, writeTable } from '../tables/stored-days.js';
import { type SummaryRow, summaryTable } from '../tables/summary.js';
import type { FileScope } from '../tables/table.js';
import { DayMeasurer, type MeasuredDay } from './day-measurer.js';
import { DaySources } from './day-sources.js';
import { readLoggedReadings } from './logged-readings.js';
import { type DayInStore, readDayInStore, reasonToKeep } from './stored-day.js';
import type { ClusterTask, DayDetail, DayOutcome } from './task.js';

/** Small enough that the waiting rows are freed by the young generation's cheap garbage collection. */
const APPS_PER_WRITE = 250;

export interface WriteOptions {
  /** Replace a stored day even with one that knows less. */
  force?: boolean;
  /** The stored days came from wrong polls, so they are replaced even if they hold more usage. */
  distrustsStored?: boolean;
  /** A log or the end of a life is new, so a day's cost may change with its usage, under the prices that it had. */
  hasNewEvidence?: boolean;
  /** A closed day's cost may change. */
  reprices?: boolean;
  /** Remove stored days that lie outside every life. */
  removesOutside?: boolean;
  /** Leave out a day whose polls are all gone. */
  needsPolls?: boolean;
  /** Where the files go, if not in their own place. The stored days are then left as they are. */
  target?: { store: Store; root?: string };
  /** Refuse a day that would come out worse than what the store has, or without its cost. */
  refusesLoss?: boolean;
  /** This day is worked out and priced, and nothing of it is stored. */
  onlyShows?: string;
}

export interface DayPlan extends WriteOptions {
  task: ClusterTask;
  cluster: KnownCluster;
  lists: PriceLists;
  /** Undefined if none of the days has a log. */
  logs: LogIndex | undefined;
  day: Day;
  /** Undefined for a day outside every life. */
  window: DayWindow | undefined;
}

export interface WrittenDay {
  outcome?: DayOutcome;
  detail?: DayDetail;
  /** With an outcome, the day was measured and could not be priced. */
  error?: UserError;
}

/** Turns one day's evidence into its files: `apps` while it streams past, the others at the end, `summary` last. */
export class DayWriter {
  readonly sources: DaySources;
  private readonly measurer: DayMeasurer;
  private readonly pricer: DayPricer;
  private readonly store: Store;
  private readonly scope: FileScope & StoredDay;
  private unwrittenApps: AppDay[] = [];
  private appsDraft: Draft | undefined;
  private failure: UserError | undefined;

  static async open(plan: DayPlan): Promise<DayWriter> {
    const { task, cluster, lists, day, reprices, force } = plan;
    const stored = await readDayInStore(task.store, cluster, day.date);
    stored.isOutdated ||= plan.distrustsStored === true;
    const wanted = task.chargeback ? priceListOf(task.chargeback) : await lists.current(cluster.name);
    const named = pricedCluster({ ...cluster, known: cluster }, day.date);
    const mayChange = reprices === true || stored.summary?.closed === false;
    const choice = await chooseList(lists, wanted, { cluster: named, date: day.date, cost: stored.cost, mayChange });
    // A cost is fixed only for the usage that it came from. Without a summary to show that, its own list reprices it.
    const isUnproven = !stored.summary && choice.list?.id === stored.cost?.[0]?.price_list;
    choice.costStands &&= !force && !stored.isOutdated && !isUnproven && !plan.hasNewEvidence;
    const window = plan.window as DayWindow;
    return new DayWriter(plan, window, stored, choice, await readLoggedReadings(plan, window));
  }

  private constructor(
    private readonly plan: DayPlan,
    window: DayWindow,
    private readonly stored: DayInStore,
    private readonly choice: ListChoice,
    loggedReadings: ReadonlyMap<string, readonly LoggedReading[]>,
  ) {
    const { task, cluster, day, target } = plan;
    this.store = target?.store ?? task.store;
    this.scope = { cluster: cluster.name, day, date: day.date, root: target?.root };
    this.measurer = new DayMeasurer(cluster, day);
    this.pricer = new DayPricer(choice.list, pricedCluster({ ...cluster, known: cluster }, day.date), day.date);
    const apps: DayTally = {
      addApp: (appDay) => {
        this.unwrittenApps.push(appDay);
        this.pricer.addApp(useOf(appDay, day));
      },
    };
    this.sources = new DaySources(plan, window, [apps, ...this.measurer.tallies], loggedReadings);
    const lastPoll = stored.summary?.last_poll;
    if (lastPoll && !plan.distrustsStored) this.sources.expectPollAt(Date.parse(lastPoll));
  }

  private get isOnlyShown(): boolean {
    return this.plan.onlyShows === this.scope.date;
  }

  get hasAppsToWrite(): boolean {
    return this.unwrittenApps.length >= APPS_PER_WRITE;
  }

  /** A failure is kept for `finish`, as other days are reading the same polls. */
  async writeApps(): Promise<void> {
    const apps = this.unwrittenApps.splice(0);
    if (this.failure || this.isOnlyShown) return;
    try {
      if (!this.appsDraft) {
        this.appsDraft = this.store.draft(tableKey(appsTable, this.scope));
        await this.appsDraft.write(csvHeader(appsTable));
      }
      await this.appsDraft.write(csvRows(appsTable, apps, this.scope));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.failure = error;
    }
  }

  async finish(): Promise<WrittenDay> {
    const { plan, stored } = this;
    const facts = await this.sources.finish(() => (this.hasAppsToWrite ? this.writeApps() : undefined));
    const measured = this.measurer.finish(facts);
    const { summary } = measured;
    if (this.isOnlyShown) return this.show(facts, measured);
    // Formatted first, so that a sum too large to be exact is refused before any file changes.
    const summaryText = [...csvFile(summaryTable, [summary], this.scope)].join('');
    if (measured.isKnown) await this.writeApps();
    if (this.failure) throw this.failure;
    if (plan.refusesLoss && facts.lost) throw new UserError(`Some of its ${facts.lost} are damaged or gone.`);
    const isInPlace = !plan.target;
    const whyKept = isInPlace && !plan.force && reasonToKeep(stored, summary, facts);
    if (whyKept) return this.keep(whyKept);

    const { priced, error, lacksExtract } = await this.price(facts, summary);
    const { cost } = stored;
    const isSameUsage = cost && isCostOf(cost, summary.apps, summary.everyone?.memorySeconds);
    // If the bill's extract is gone, an unchanged day keeps its cost, and a changed day waits for the bill.
    const keepsUnbilled = lacksExtract && isSameUsage && stored.summary?.closed;
    const wouldLoseCost =
      keepsUnbilled || (!priced.charges && (error !== undefined || this.choice.isUncovered || !this.choice.list));
    const leavesCost = cost && (this.choice.costStands ? !chargesTheSame(cost, priced.charges?.cost) : wouldLoseCost);
    if (plan.refusesLoss && lacksExtract)
      throw new UserError(
        'Its bill has not been read, so its cost would be lost. "yarn-usage sweep --from DAY" reads it.',
      );
    if (plan.refusesLoss && (error || leavesCost))
      throw error ?? new UserError('The prices do not cover it, so its cost would be lost.');
    // Readers notice a cost that belongs to other usage, but not one that belongs to a longer or shorter life.
    const isOtherLength = (stored.summary?.lived_seconds ?? summary.livedSeconds) !== summary.livedSeconds;
    const needsItsDay = isSameUsage ? isOtherLength : stored.summary?.closed && this.choice.costStands;
    if (isInPlace && leavesCost && needsItsDay) {
      const why =
        'the stored day is kept, as its cost would change; to price it anew, run ' +
        `"yarn-usage report --cluster ${this.scope.cluster} --from ${this.scope.date} --to ${this.scope.date}" with settings that cover it`;
      return { ...(await this.keep(why)), error };
    }

    const writesPriced = !isInPlace || !leavesCost || (!isSameUsage && priced.charges !== undefined);
    const keys = await this.writeTables(measured, writesPriced ? priced : undefined);
    const summaryKey = tableKey(summaryTable, this.scope);
    await this.store.put(summaryKey, summaryText);
    // A day that is written for the first time has not changed, unless a rebuild has made it of other days.
    if (stored.summary || cost || !isInPlace) {
      plan.task.totals?.add('before', cost);
      plan.task.totals?.add('after', writesPriced ? priced.charges?.cost : cost);
    }
    const reasons = [...summary.reasons, ...(this.choice.isUncovered && plan.reprices ? [NOT_COVERED] : [])];
    const detail = { ...measured, cost: writesPriced ? priced.charges?.cost : isSameUsage ? cost : undefined };
    return { outcome: this.outcomeOf({ ...summary, reasons }, [...keys, summaryKey]), detail, error };
  }

  private async show(facts: DayFacts, measured: MeasuredDay): Promise<WrittenDay> {
    const { summary } = measured;
    const { priced, error } = await this.price(facts, summary);
    const reasons = [...summary.reasons, ...(error ? [error.message] : [])];
    const detail = { ...measured, cost: priced.charges?.cost };
    return { outcome: this.outcomeOf({ ...summary, reasons }, []), detail };
  }

  async discard(): Promise<void> {
    await this.appsDraft?.discard();
  }

  private async price(
    facts: DayFacts,
    summary: SummaryRow,
  ): Promise<{ priced: PricedDay; error?: UserError; lacksExtract?: boolean }> {
    const { cluster, day, lists } = this.plan;
    try {
      const billed = await billedDay(lists.bills, this.pricer.terms, cluster, day.date);
      const priced = this.pricer.finish({
        cluster: cluster.name,
        date: day.date,
        isPartial: summary.status === 'partial',
        capacity: facts.capacity,
        livedSeconds: summary.livedSeconds ?? 0,
        startingSeconds: summary.startingSeconds,
        billed,
        daySeconds: (day.end - day.start) / 1000,
        vcoresCountContainers: summary.vcoresCountContainers,
      });
      return { priced, lacksExtract: keepsStoredCost(billed, this.stored.cost) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { priced: this.pricer.unpriced(), error };
    }
  }

  /** If `priced` is undefined, the stored cost tables are left as they are. */
  private async writeTables(measured: MeasuredDay, priced: PricedDay | undefined): Promise<string[]> {
    const { store, scope, appsDraft, pricer } = this;
    if (priced?.charges && pricer.list && store === this.plan.task.store) await this.plan.lists.keep(pricer.list);
    const writes = measured.eachTable((table, rows) => writeTable(store, table, rows, scope));
    if (appsDraft) writes.push(appsDraft.commit().then(() => tableKey(appsTable, scope)));
    const keys = await allSettled(writes);
    const mayHaveOthers =
      !this.plan.target && (this.stored.summary ?? this.stored.cost ?? this.stored.memorySeconds > 0);
    // An unknown day has no jobs, and a cost only so that the month adds up.
    if (priced && (measured.isKnown || priced.charges)) keys.push(...(await writePriced(store, scope, priced, false)));
    const others = TABLES.filter((table) => table !== summaryTable && (priced || !table.isPriced));
    if (mayHaveOthers)
      await deleteTables(
        store,
        scope,
        others.filter((table) => !keys.includes(tableKey(table, scope))),
      );
    return keys;
  }

  /** Keeps the stored usage. If repricing was asked for, the day is still repriced from its tables. */
  private async keep(why: string): Promise<WrittenDay> {
    const { task, cluster, lists, reprices } = this.plan;
    const { summary } = this.stored;
    if (!summary)
      throw new UserError(
        'Its summary is damaged or gone, and so are polls that it came from. Restore either, or give --force.',
      );
    const reasons = [...summary.reasons, why];
    if (reprices && summary.source !== 'import') {
      const wanted = task.chargeback ? priceListOf(task.chargeback) : await lists.current(cluster.name);
      const note = await priceStoredDay(
        { ...task, lists },
        { ...this.scope, summary },
        { ...cluster, known: cluster },
        wanted,
      );
      if (note.kept) reasons.push(note.kept);
    }
    return { outcome: this.outcomeOf({ ...summary, reasons }, []) };
  }

  private outcomeOf(summary: SummaryRow | StoredSummary, keys: string[]): DayOutcome {
    const { status, reasons, closed, apps = 0, backfilled } = summary;
    return { cluster: this.scope.cluster, date: this.scope.date, status, reasons, closed, apps, keys, backfilled };
  }
}
