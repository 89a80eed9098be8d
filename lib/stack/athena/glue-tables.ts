import type { CfnTable } from 'aws-cdk-lib/aws-glue';
import { csvTableName, DAY_RANGE_PARAMETER } from '../../settings/lambda-contract.js';
import { UNUSED_ESCAPE } from '../../tables/csv.js';
import type { TableInfo } from '../../tables/table.js';
import { LIVES_VIEW, RECORDS_TABLE } from './lives-view.js';
import { DAY_COLUMN, SQL_TYPES, type ViewColumn } from './views.js';

const TEXT_FILES = {
  inputFormat: 'org.apache.hadoop.mapred.TextInputFormat',
  outputFormat: 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat',
  numberOfBuckets: -1,
};

/** Glue takes a comment of up to 255 characters on one line. */
function glueColumn(name: string, type: string, description: string): CfnTable.ColumnProperty {
  return { name, type, comment: description.length > 255 ? `${description.slice(0, 252)}...` : description };
}

/** The table over the raw files. The CSV reader accepts an empty cell only as a string, so every column is a string. */
export function csvTableInput(table: TableInfo, location: string, firstDay: string): CfnTable.TableInputProperty {
  return {
    name: csvTableName(table),
    description: `${table.description} All text: the view ${table.name} has the types.`,
    tableType: 'EXTERNAL_TABLE',
    partitionKeys: [glueColumn(DAY_COLUMN.name, 'string', DAY_COLUMN.description)],
    parameters: {
      EXTERNAL: 'TRUE',
      classification: 'csv',
      'skip.header.line.count': '1',
      'projection.enabled': 'true',
      'projection.day.type': 'date',
      'projection.day.format': 'yyyy-MM-dd',
      // NOW is in UTC, and east of Greenwich it can already be tomorrow.
      [DAY_RANGE_PARAMETER]: `${firstDay},NOW+1DAY`,
      'projection.day.interval': '1',
      'projection.day.interval.unit': 'DAYS',
      'storage.location.template': `${location}day=\${day}/`,
    },
    storageDescriptor: {
      location,
      columns: table.columns.map((column) => glueColumn(column.name.toLowerCase(), 'string', column.description)),
      ...TEXT_FILES,
      serdeInfo: {
        serializationLibrary: 'org.apache.hadoop.hive.serde2.OpenCSVSerde',
        parameters: { separatorChar: ',', quoteChar: '"', escapeChar: UNUSED_ESCAPE },
      },
    },
  };
}

/** Each cluster's record is one line of JSON. */
export function recordsTableInput(location: string): CfnTable.TableInputProperty {
  return {
    name: RECORDS_TABLE,
    description: `The clusters' records, as text. The view ${LIVES_VIEW} reads them.`,
    tableType: 'EXTERNAL_TABLE',
    partitionKeys: [],
    parameters: { EXTERNAL: 'TRUE' },
    storageDescriptor: {
      location,
      columns: [glueColumn('record', 'string', 'JSON.')],
      ...TEXT_FILES,
      serdeInfo: { serializationLibrary: 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' },
    },
  };
}

/**
 * A view in the form in which Athena's own CREATE VIEW stores it. It has no description, which the engine would take
 * for the `comment` that marks it as a view.
 */
export function viewInput(
  view: string,
  sql: string,
  columns: readonly Omit<ViewColumn, 'expression'>[],
  database: string,
): CfnTable.TableInputProperty {
  const definition = JSON.stringify({
    originalSql: sql,
    catalog: 'awsdatacatalog',
    schema: database,
    columns: columns.map(({ name, type }) => ({ name, type: SQL_TYPES[type].trino })),
  });
  return {
    name: view,
    tableType: 'VIRTUAL_VIEW',
    // Trino refuses a view that has no owner. Athena goes by the IAM rights of whoever queries.
    owner: 'hadoop',
    parameters: { presto_view: 'true', comment: 'Presto View' },
    partitionKeys: [],
    viewOriginalText: `/* Presto View: ${Buffer.from(definition).toString('base64')} */`,
    viewExpandedText: '/* Presto View */',
    storageDescriptor: {
      columns: columns.map(({ name, type, description }) => glueColumn(name, SQL_TYPES[type].hive, description)),
      numberOfBuckets: 0,
      serdeInfo: {},
    },
  };
}
