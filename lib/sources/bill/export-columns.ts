import { entryOf } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';
import { detached } from './detached.js';

export type CellReader = (place: number) => unknown;

/** The columns as CUR 2.0 names them. The legacy report's names differ only in case and punctuation. */
const NEEDED = {
  start: 'line_item_usage_start_date',
  end: 'line_item_usage_end_date',
  type: 'line_item_line_item_type',
  product: 'line_item_product_code',
  resource: 'line_item_resource_id',
  currency: 'line_item_currency_code',
  cost: 'line_item_unblended_cost',
  invoice: 'bill_invoice_id',
} as const;
/** An export has most of these only if its account has such discounts or commitments. */
const OPTIONAL = {
  usageType: 'line_item_usage_type',
  netCost: 'line_item_net_unblended_cost',
  planCost: 'savings_plan_savings_plan_effective_cost',
  netPlanCost: 'savings_plan_net_savings_plan_effective_cost',
  reservedCost: 'reservation_effective_cost',
  netReservedCost: 'reservation_net_effective_cost',
  clusterTag: 'resource_tags_aws_elasticmapreduce_job_flow_id',
  resourceTags: 'resource_tags',
  tags: 'tags',
} as const;
const NAMES = { ...NEEDED, ...OPTIONAL };
export type BillField = keyof typeof NAMES;

/** A user's own tag of that name has `user` before it, and does not count. */
const CLUSTER_TAG = /^(resourcetags)?awselasticmapreducejobflowid$/;
const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?:Z|\+00(?::00)?)?$/;

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, '');
}

/** Reads the cells of one export file, in either format. It points at one row at a time. */
export class ExportColumns {
  /** The file's own names of the columns that are read. */
  readonly wanted: string[] = [];
  private readonly places = new Map<BillField, number>();
  private readonly times = new Map<string, number>();
  private readonly isClusterTag = new Map<string, boolean>();
  private cell: CellReader = () => undefined;

  constructor(
    readonly address: string,
    names: readonly string[],
  ) {
    const byLetters = new Map(names.map((name) => [lettersOf(name), name]));
    for (const [field, name] of Object.entries(NAMES) as [BillField, string][]) {
      const own = byLetters.get(lettersOf(name));
      // Both maps hold the resource's tags, and they are the slowest columns to read.
      if (own && !(field === 'tags' && this.has('resourceTags'))) this.places.set(field, this.wanted.push(own) - 1);
    }
    const missing = Object.entries(NEEDED).filter(([field]) => !this.has(field as BillField));
    if (missing.length === 0) return;
    throw this.lacks(...missing.map(([field]) => field as BillField));
  }

  at(cell: CellReader): this {
    this.cell = cell;
    return this;
  }

  has(field: BillField): boolean {
    return this.places.has(field);
  }

  text(field: BillField): string {
    return String(this.value(field) ?? '');
  }

  /** In milliseconds. An export's times are in UTC, whether or not they say so. */
  time(field: BillField): number {
    const value = this.value(field);
    if (typeof value === 'number') return value;
    const text = String(value ?? '');
    const known = this.times.get(text);
    if (known !== undefined) return known;
    const [, date, clock] = TIME.exec(text) ?? [];
    const time = Date.parse(`${date}T${clock}Z`);
    if (!date || Number.isNaN(time))
      throw this.refusal(`has ${JSON.stringify(text)} as ${NAMES[field]}, which is no time`);
    return entryOf(this.times, detached(text), () => time);
  }

  /** Undefined if the cell is empty, or the file has no such column. */
  amount(field: BillField): number | undefined {
    const value = this.value(field) ?? '';
    if (value === '') return undefined;
    if (Number.isFinite(Number(value))) return Number(value);
    throw this.refusal(`has ${JSON.stringify(String(value))} as ${NAMES[field]}, which is no amount`);
  }

  neededAmount(field: BillField): number {
    const amount = this.amount(field);
    if (amount !== undefined) return amount;
    throw this.has(field) ? this.refusal(`has a row of a cluster with no value in ${NAMES[field]}`) : this.lacks(field);
  }

  /** The EMR id in the cost allocation tag that EMR puts on a cluster's instances. */
  taggedCluster(): string | undefined {
    const own = this.text('clusterTag');
    if (own) return own;
    const value = this.value('resourceTags') ?? this.value('tags');
    // In a CSV the map is JSON, and most rows need not be parsed.
    const tags =
      typeof value === 'string' ? value.includes('"j-') && parseJson(value) : (value as Record<string, unknown>);
    if (!tags) return undefined;
    for (const key in tags) {
      const isWanted = entryOf(this.isClusterTag, key, () => CLUSTER_TAG.test(lettersOf(key)));
      if (isWanted && tags[key]) return String(tags[key]);
    }
    return undefined;
  }

  lacks(...fields: BillField[]): UserError {
    return this.refusal(
      `lacks the column ${fields.map((field) => NAMES[field]).join(', ')}. ` +
        'It must be a CUR 2.0 or legacy export with resource ids and all its columns',
    );
  }

  refusal(problem: string): UserError {
    return new UserError(`${this.address} ${problem}.`);
  }

  private value(field: BillField): unknown {
    const place = this.places.get(field);
    return place === undefined ? undefined : this.cell(place);
  }
}
