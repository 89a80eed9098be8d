import { formatMoney } from '../base/money.js';
import { clusterColumn, columnsOf, dateColumn, type Table } from './table.js';

/** An app's outcome as of its day's close. */
export type Outcome = 'succeeded' | 'failed' | 'killed' | 'running';

export interface AppCostRow {
  id: string;
  team: string;
  user: string;
  queue: string;
  job: string;
  cost: bigint;
  sharedIdleCost: bigint;
  currency: string;
  outcome: Outcome;
  spansDays: boolean;
}

const { column } = columnsOf<AppCostRow>();

export const appCostTable = {
  name: 'app_cost',
  description:
    'A row for each app on a day that has a price, or for each of its queues if it was moved. The rows sum to `jobs`.',
  isPriced: true,
  columns: [
    clusterColumn,
    dateColumn,
    column('application_id', 'text', "YARN's id.", (row) => row.id),
    column('team', 'text', 'The team that pays, or (unassigned).', (row) => row.team),
    column('user', 'text', 'The person billed.', (row) => row.user),
    column('queue', 'text', "The queue's full path.", (row) => row.queue),
    column('job', 'text', 'The recurring job that the app is a run of.', (row) => row.job),
    column('cost', 'money', 'What the app is charged for the day.', (row) => formatMoney(row.cost, row.currency)),
    column('currency', 'text', 'The ISO 4217 code.', (row) => row.currency),
    column('shared_idle_cost', 'money', 'The part of cost that is idle capacity, shared out.', (row) =>
      formatMoney(row.sharedIdleCost, row.currency),
    ),
    column('outcome', 'text', "succeeded, failed, killed or running, at the day's close.", (row) => row.outcome),
    column('spans_days', 'boolean', 'The app also ran on another day. These rows come first.', (row) => row.spansDays),
  ],
} satisfies Table<AppCostRow>;
