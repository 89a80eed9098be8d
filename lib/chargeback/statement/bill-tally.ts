import { daysAround, daysOfMonth } from '../../base/month.js';
import { type ChosenCluster, chooseClusters } from '../../clusters/choose.js';
import { ClusterDirectory } from '../../clusters/directory.js';
import type { Gap } from '../../clusters/gaps.js';
import type { Survey, SurveyedDay } from '../../clusters/survey.js';
import { billingOf } from '../bill/day-billing.js';
import { billGapOf, doubledGap } from '../bill/gaps.js';
import { type Reconciliation, reconcileAll, type StoredDayCost, storedDayCost } from '../bill/reconciliation.js';
import type { PriceLists } from '../price-lists.js';
import type { StoredCost } from '../stored-cost.js';
import { gapOf, statusGapOf } from './gaps.js';
import type { StatementScope } from './statement.js';

/** Collects how a month's days compare with the bills that price them. */
export class BillTally {
  readonly gaps: Gap[] = [];
  private readonly currencies = new Map<string, string>();
  private readonly days = new Map<string, StoredDayCost>();

  constructor(private readonly lists: PriceLists) {}

  /** Returns whether a bill prices the day, with any gap in the bill (`billGap`) and any other gap (`gap`). */
  async addDay(
    day: SurveyedDay,
    cluster: ChosenCluster,
    cost: StoredCost | undefined,
  ): Promise<{ isBilled: boolean; billGap?: Gap; gap: Gap | undefined }> {
    const billing = await billingOf(this.lists, day, cluster, cost);
    this.days.set(`${day.cluster}/${day.date}`, storedDayCost(billing?.bill, billing && cost));
    if (!billing) return { isBilled: false, gap: gapOf(day, cost) };
    this.currencies.set(billing.bill, billing.currency);
    const billGap = billGapOf(day, billing, cost);
    if (billGap) this.gaps.push(billGap);
    return { isBilled: true, billGap, gap: cost ? gapOf(day, cost) : statusGapOf(day) };
  }

  async reconciliations({ month, cluster: choice }: StatementScope, survey: Survey): Promise<Reconciliation[]> {
    if (this.currencies.size === 0) return [];
    // The first and last hours of a billing month can belong to a cluster that lived only in the month beside it.
    const chosen = await chooseClusters(
      new ClusterDirectory(this.lists.store, false),
      choice,
      daysAround(month),
      survey.clusters.keys(),
    );
    const clusters = chosen.flatMap(({ known }) => (known && !known.record.excluded ? known : []));
    const inStore = { month, clusters, days: this.days, isWhole: (choice ?? '*') === '*' };
    const all = await reconcileAll(this.lists.bills, this.currencies, inStore);
    for (const [first, ...others] of all.flatMap(({ doubled }) => doubled)) {
      for (const cluster of others) this.gaps.push(doubledGap(cluster, first as string, daysOfMonth(month)));
    }
    return all;
  }
}
