import { DAY_MS, HOUR_MS } from '../../base/calendar.js';
import { UserError } from '../../base/errors.js';
import { nextMonth, utcMonth } from '../../base/month.js';
import { detached } from './detached.js';
import { type BillField, type CellReader, ExportColumns } from './export-columns.js';
import { HAS_FEE, HAS_INSTANCES, type MonthBill, NO_CLUSTER } from './extract.js';
import { exactAmount, roundToCents, SpanTally } from './span-tally.js';

const EMR = 'ElasticMapReduce';
const EC2 = 'AmazonEC2';
const CLUSTER_RESOURCE = /(?:^|:cluster\/)(j-[0-9A-Z]+)$/i;
const MACHINE_RESOURCE = /(?:^|\/)((?:i|vol)-\w+)$/;
/** EMR Serverless and EMR on EKS share EMR's product code. */
const OTHER_KIND_OF_EMR = /serverless|emr-containers|emr-eks/i;

type CostFields = [net: BillField, gross: BillField];
const PLAIN_COST: CostFields = ['netCost', 'cost'];
/** For each type of usage, the columns of its amortized cost. The net one has a value only where there are discounts. */
const USAGE_COSTS = new Map<string, CostFields>([
  ['Usage', PLAIN_COST],
  ['SavingsPlanCoveredUsage', ['netPlanCost', 'planCost']],
  ['DiscountedUsage', ['netReservedCost', 'reservedCost']],
]);
/** A commitment's cost is amortized over the usage that it covers, and the unused rest belongs to no cluster. */
const COMMITMENT = /^(SavingsPlan(Negation|UpfrontFee|RecurringFee)|RIFee|Fee)$/;

function isDiscount(type: string): boolean {
  return type.endsWith('Discount');
}

/** Takes the rows of a file whose columns have these names. `cell` gives a row's value at a place among `wanted`. */
export type RowReader = (names: readonly string[]) => { wanted: string[]; addRow(cell: CellReader): void };

/** Finds the clusters' cost among the rows of one delivery of a cost and usage export. */
export class LineItems {
  readonly passedOver = new Set<string>();
  rows = 0;
  private readonly tally = new SpanTally();
  private readonly start: number;
  private readonly end: number;
  private readonly reach = new Map<string, number>();
  private leftOut = 0n;
  private hasInvoice = false;
  private lacksInvoice = false;
  private hasCost = false;
  /** A file in which a cluster's usage has a gross cost, and a net cost of 0. */
  private zeroedIn: string | undefined;

  /** `owners` gives the EMR id of each instance and volume that is known to be a cluster's. */
  constructor(
    private readonly month: string,
    private readonly currency: string,
    private readonly owners: ReadonlyMap<string, string>,
  ) {
    this.start = Date.parse(`${month}-01`);
    this.end = Date.parse(`${nextMonth(month)}-01`);
  }

  readerFor(address: string): RowReader {
    return (names) => {
      const columns = new ExportColumns(address, names);
      return { wanted: columns.wanted, addRow: (cell) => this.add(columns.at(cell)) };
    };
  }

  /** True if no row has an invoice. It is false for a month that is invoiced in part. */
  get isBeforeInvoice(): boolean {
    return !this.hasInvoice;
  }

  finish(): MonthBill {
    const { month, currency } = this;
    if (this.zeroedIn && !this.hasCost) {
      throw new UserError(
        `${this.zeroedIn} has 0 as the net cost of all its clusters, though they have a cost before discounts. ` +
          'If the account has no discounts, leave the net columns out of the export.',
      );
    }
    return {
      month,
      currency,
      isByDate: false,
      isInvoiced: this.hasInvoice && !this.lacksInvoice,
      reach: Math.min(this.reach.get(EMR) ?? 0, this.reach.get(EC2) ?? this.end),
      clusters: this.tally.inCents(currency),
      leftOut: Number(roundToCents(this.leftOut, currency)),
    };
  }

  private add(row: ExportColumns): void {
    this.rows++;
    const product = row.text('product');
    const resource = row.text('resource');
    const type = row.text('type');
    if (COMMITMENT.test(type)) return;
    const isEmr = product === EMR;
    // Discounts have rows of their own that name no resource, so only net costs can give a cluster its part of them.
    if ((isEmr || product === EC2) && isDiscount(type) && !row.has('netCost')) throw row.lacks('netCost');
    const isUsage = USAGE_COSTS.has(type);
    const machine = MACHINE_RESOURCE.exec(resource)?.[1];
    const isInstance = product === EC2 && machine?.startsWith('i-') === true;
    // A purchase has an invoice of its own long before the month's usage has one.
    if (isUsage && (isEmr || product === EC2)) this.hasInvoice ||= row.text('invoice') !== '';
    if (isUsage && isInstance) this.noteReach(EC2, row);

    const isOtherKind = isEmr && OTHER_KIND_OF_EMR.test(resource + row.text('usageType'));
    const cluster =
      (isEmr ? CLUSTER_RESOURCE.exec(resource)?.[1]?.replace(/^J/, 'j') : undefined) ??
      row.taggedCluster() ??
      this.owners.get(machine ?? '');
    if (!cluster && machine && !this.passedOver.has(machine)) this.passedOver.add(detached(machine));
    if (!cluster && !isEmr) return;

    const exact = exactAmount(this.costOf(row, type));
    if (isOtherKind || type === 'Tax' || (!cluster && !isUsage)) {
      if (isEmr) this.leftOut += exact;
      return;
    }
    this.lacksInvoice ||= row.text('invoice') === '';
    const [start, end] = [row.time('start'), row.time('end')];
    if (isUsage && isEmr) {
      if (end - start > DAY_MS) throw row.refusal('has a row for a whole month. Export by the hour, or by the day');
      this.noteReach(EMR, row);
    }
    const parts = isUsage ? (isEmr ? HAS_FEE : 0) | (isInstance ? HAS_INSTANCES : 0) : 0;
    // A correction of another month is in this month's total, and in none of its days.
    if (start < this.start || start >= this.end)
      this.tally.add(`a correction of ${cluster ?? 'EMR'} for ${utcMonth(start)}`, this.start, this.end, exact, 0);
    else this.tally.add(cluster ?? NO_CLUSTER, start, Math.min(Math.max(end, start + 1), this.end), exact, parts);
  }

  private costOf(row: ExportColumns, type: string): number {
    const currency = row.text('currency');
    if (currency !== this.currency) {
      throw new UserError(
        `${row.address} is in ${currency || 'no currency'}, and the prices are in ${this.currency}. ` +
          'Nothing is converted, so set chargeback.currency to that of the bill.',
      );
    }
    // Net costs have the discounts in them already.
    if (isDiscount(type)) return 0;
    const [net, gross] = USAGE_COSTS.get(type) ?? PLAIN_COST;
    if (!row.has(net) && row.amount('netCost') !== undefined) throw row.lacks(net);
    const cost = row.amount(net) ?? row.neededAmount(gross);
    if (USAGE_COSTS.has(type)) {
      if (cost !== 0) this.hasCost = true;
      else if (row.amount(gross)) this.zeroedIn = row.address;
    }
    return cost;
  }

  /** A row for a day may hold only its first hours. */
  private noteReach(product: string, row: ExportColumns): void {
    const [start, end] = [row.time('start'), row.time('end')];
    this.reach.set(product, Math.max(this.reach.get(product) ?? 0, end - start > HOUR_MS ? start : end));
  }
}
