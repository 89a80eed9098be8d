import {
  AccessDeniedException,
  ConcurrentModificationException,
  GetTableCommand,
  type GlueClient,
  UpdateTableCommand,
} from '@aws-sdk/client-glue';
import { messageOf, UserError } from '../lib/base/errors.js';
import { csvTableName, DAY_RANGE_PARAMETER, EARLIEST_DAY } from '../lib/settings/lambda-contract.js';
import { parseTableKey, tableFolder } from '../lib/store/keys.js';
import type { Store } from '../lib/store/store.js';
import { TABLES } from '../lib/tables/index.js';
import { summaryTable } from '../lib/tables/summary.js';
import type { Invocation } from './invocation.js';

const ATTEMPTS = 3;

export interface GlueDatabase {
  client: GlueClient;
  database: string;
}

/**
 * Athena looks in a folder for every day of a table's range, so the range should begin with the first stored day. The
 * template begins it with the earliest possible day, so until this has run, queries are slow but correct.
 */
export async function moveFirstDay(catalog: GlueDatabase, { store, log }: Invocation): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await moveOnce(catalog, store);
    } catch (error) {
      if (error instanceof UserError) throw error;
      const cause = `Cannot set the first day of the tables in ${catalog.database}: ${messageOf(error).split('\n')[0]}`;
      // Lake Formation refuses every time, so the range stays as the template has it.
      if (error instanceof AccessDeniedException) return log.warn('Athena keeps its range of days', { cause });
      if (!(error instanceof ConcurrentModificationException) || attempt === ATTEMPTS) throw new UserError(cause);
    }
  }
}

async function moveOnce({ client, database: DatabaseName }: GlueDatabase, store: Store): Promise<void> {
  const answers = await Promise.all(
    TABLES.map((table) => client.send(new GetTableCommand({ DatabaseName, Name: csvTableName(table) }))),
  );
  // This comes after reading the tables, so that our update fails if another run has set an earlier day meanwhile.
  const first = await firstStoredDay(store);
  for (const { Table } of answers) {
    const [from, to] = Table?.Parameters?.[DAY_RANGE_PARAMETER]?.split(',') ?? [];
    if (!Table || !first || !from || first === from || (first > from && from !== EARLIEST_DAY)) continue;
    const { Name, Description, TableType, PartitionKeys, StorageDescriptor, VersionId } = Table;
    const Parameters = { ...Table.Parameters, [DAY_RANGE_PARAMETER]: `${first},${to}` };
    const TableInput = { Name, Description, TableType, PartitionKeys, StorageDescriptor, Parameters };
    await client.send(new UpdateTableCommand({ DatabaseName, TableInput, VersionId, SkipArchive: true }));
  }
}

async function firstStoredDay(store: Store): Promise<string | undefined> {
  for await (const key of store.list(tableFolder(summaryTable))) {
    const date = parseTableKey(key)?.date;
    if (date) return date;
  }
  return undefined;
}
