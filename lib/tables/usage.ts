import type { HourlyUsageRow } from '../ledger/usage-tally.js';
import { clusterColumn, columnsOf, hourColumn, resourceColumn, type Table } from './table.js';

const { column } = columnsOf<HourlyUsageRow>();

export const usageTable = {
  name: 'usage',
  description: 'A row for each hour, user, queue and resource with any use.',
  columns: [
    clusterColumn,
    hourColumn,
    column('user', 'text', 'The YARN account.', (row) => row.user),
    column('queue', 'text', 'The full path.', (row) => row.queue),
    resourceColumn,
    column('used_seconds', 'integer', 'Resource-seconds allocated, whether busy or not.', (row) => row.seconds),
  ],
} satisfies Table<HourlyUsageRow>;
