import { formatMoney } from '../base/money.js';
import { type Amounts, GPU, MEMORY, VCORES } from '../base/resources.js';
import { type Column, clusterColumn, columnsOf, dateColumn, otherResources, type Table } from './table.js';

export type Basis = 'hourly_rates' | 'largest_share' | 'largest_share_without_vcores';

export type BillState = 'final' | 'provisional' | 'partial';

export interface Payee {
  team: string;
  /** Empty, like `queue`, for cost that no app caused. */
  user: string;
  queue: string;
  apps: number;
  used: Amounts;
}

/** Money is in cents. The failed, killed and shared idle costs are parts of `cost` that do not overlap. */
export interface CostRow extends Payee {
  cost: bigint;
  failedCost: bigint;
  killedCost: bigint;
  sharedIdleCost: bigint;
  startUpCost: bigint;
  billState: BillState | undefined;
  currency: string;
  basis: Basis;
  priceList: string;
  group: string;
}

const { column, optional } = columnsOf<CostRow>();
const use = columnsOf<Payee>().column;

function money<Name extends string>(
  name: Name,
  description: string,
  cents: (row: CostRow) => bigint,
): Column<CostRow, Name, 'money', false> {
  return column(name, 'money', description, (row) => formatMoney(cents(row), row.currency));
}

export const useColumns = [
  use('apps', 'integer', 'The apps alive in the day. One that was moved counts in its last queue.', (row) => row.apps),
  use('used_vcore_seconds', 'integer', 'Vcore-seconds allocated.', (row) => row.used[VCORES] ?? 0),
  use('used_MB_seconds', 'integer', 'Megabyte-seconds of memory allocated.', (row) => row.used[MEMORY] ?? 0),
  use('used_gpu_seconds', 'integer', 'Seconds of yarn.io/gpu allocated.', (row) => row.used[GPU] ?? 0),
  use('used_other_seconds', 'amounts', 'Any other resources.', (row) => otherResources(row.used, GPU)),
];

export const costTable = {
  name: 'cost',
  description: "A row for each team, user and queue on a day that has a price. The rows sum to the day's cost.",
  isPriced: true,
  columns: [
    clusterColumn,
    dateColumn,
    column('team', 'text', 'The team, or (unassigned), (idle) or (unmeasured).', (row) => row.team),
    column('user', 'text', 'The person billed. Empty for idle and unmeasured capacity.', (row) => row.user),
    column(
      'queue',
      'text',
      "The queue's full path. Empty for idle and unmeasured capacity, and `(start-up)` for the time in which EMR started the cluster.",
      (row) => row.queue,
    ),
    money('cost', 'What the row is charged.', (row) => row.cost),
    column('currency', 'text', 'The ISO 4217 code.', (row) => row.currency),
    money('failed_cost', "The part of cost for apps that had failed by the day's close.", (row) => row.failedCost),
    money('killed_cost', "The part of cost for apps that were killed by the day's close.", (row) => row.killedCost),
    money(
      'shared_idle_cost',
      "The part of cost that is idle capacity, shared out or charged to the cluster's owner.",
      (row) => row.sharedIdleCost,
    ),
    ...useColumns,
    column(
      'basis',
      'text',
      'How the day was priced: hourly_rates, largest_share or largest_share_without_vcores.',
      (row) => row.basis,
    ),
    column(
      'price_list',
      'text',
      'The settings that priced the day, kept as `settings/price-lists/ID.json`. Empty on days from release 0.1.0.',
      (row) => row.priceList,
    ),
    column(
      'cluster_group',
      'text',
      "The cluster's group when the day was priced. Empty on days from release 0.1.0.",
      (row) => row.group,
    ),
    optional(
      'start_up_cost',
      'money',
      "The part of the idle capacity's cost, shared out or not, that is for the time in which EMR started the cluster.",
      (row) => formatMoney(row.startUpCost, row.currency),
    ),
    column(
      'bill_state',
      'text',
      'Empty unless the price is a bill: `final`, `provisional` until the invoice, or `partial` if the bill lacks some of the day.',
      (row) => row.billState ?? '',
    ),
  ],
} satisfies Table<CostRow>;
