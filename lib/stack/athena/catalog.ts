import { Duration, Stack } from 'aws-cdk-lib';
import { CfnNamedQuery, CfnWorkGroup } from 'aws-cdk-lib/aws-athena';
import { CfnDatabase, CfnTable } from 'aws-cdk-lib/aws-glue';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Bucket } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import { EARLIEST_DAY } from '../../settings/lambda-contract.js';
import { FOLDERS, tableFolder } from '../../store/keys.js';
import { TABLES } from '../../tables/index.js';
import { ABORT_ABANDONED_UPLOADS, privateBucket, type Storage } from '../storage.js';
import { csvTableInput, recordsTableInput, viewInput } from './glue-tables.js';
import { LIVES_COLUMNS, LIVES_VIEW, livesSql } from './lives-view.js';
import { SAVED_QUERIES } from './saved-queries.js';
import { viewColumns, viewSql } from './views.js';

export interface CatalogProps {
  name: string;
  storage: Storage;
  firstDay: string | undefined;
}

const QUERY_ACTIONS = [
  'athena:BatchGetNamedQuery',
  'athena:BatchGetQueryExecution',
  'athena:GetNamedQuery',
  'athena:GetQueryExecution',
  'athena:GetQueryResults',
  'athena:GetQueryResultsStream',
  'athena:GetWorkGroup',
  'athena:ListNamedQueries',
  'athena:ListQueryExecutions',
  'athena:StartQueryExecution',
  'athena:StopQueryExecution',
];

/** The Glue database, with a table and a typed view for each of the store's tables, and the Athena workgroup. */
export class Catalog extends Construct {
  readonly databaseName: string;
  readonly workGroupName: string;
  private readonly storage: Storage;
  /** A separate bucket, so that results expire even if the store is a bucket whose lifecycle rules are not ours. */
  private readonly results: Bucket;

  constructor(scope: Construct, id: string, { name, storage, firstDay = EARLIEST_DAY }: CatalogProps) {
    super(scope, id);
    this.storage = storage;
    this.workGroupName = name;
    this.databaseName = name.replaceAll('-', '_');
    const catalogId = Stack.of(this).account;
    const database = new CfnDatabase(this, 'Database', {
      catalogId,
      databaseInput: { name: this.databaseName, description: 'Daily usage of YARN clusters' },
    });
    for (const table of TABLES) {
      const inputs = [
        csvTableInput(table, storage.url(tableFolder(table)), firstDay),
        viewInput(table.name, viewSql(table, this.databaseName), viewColumns(table), this.databaseName),
      ];
      for (const tableInput of inputs) {
        new CfnTable(this, `${tableInput.name}`, { catalogId, databaseName: database.ref, tableInput });
      }
    }

    const lives = viewInput(LIVES_VIEW, livesSql(this.databaseName), LIVES_COLUMNS, this.databaseName);
    for (const tableInput of [recordsTableInput(storage.url(FOLDERS.records)), lives]) {
      new CfnTable(this, `${tableInput.name}`, { catalogId, databaseName: database.ref, tableInput });
    }

    const { encryptionKey } = storage;
    this.results = privateBucket(this, 'QueryResults', {
      encryptionKey,
      lifecycleRules: [ABORT_ABANDONED_UPLOADS, { id: 'QueryResults', expiration: Duration.days(30) }],
    });
    const workGroup = new CfnWorkGroup(this, 'WorkGroup', {
      name,
      description: `Queries of the database ${this.databaseName}`,
      recursiveDeleteOption: true,
      workGroupConfiguration: {
        enforceWorkGroupConfiguration: true,
        engineVersion: { selectedEngineVersion: 'Athena engine version 3' },
        resultConfiguration: {
          outputLocation: this.results.s3UrlForObject('results/'),
          encryptionConfiguration: {
            encryptionOption: encryptionKey ? 'SSE_KMS' : 'SSE_S3',
            kmsKey: encryptionKey?.keyArn,
          },
        },
      },
    });
    for (const query of SAVED_QUERIES) {
      new CfnNamedQuery(this, query.name, {
        name: query.name,
        description: query.description,
        queryString: query.sql,
        database: database.ref,
        workGroup: workGroup.ref,
      });
    }
  }

  /** The combiner moves the start of each table's range of days to the first day that is stored. */
  grantMoveFirstDay(grantee: IGrantable): void {
    Grant.addToPrincipal({
      grantee,
      actions: ['glue:GetTable', 'glue:UpdateTable'],
      resourceArns: this.glueArns('*_csv'),
    });
  }

  private glueArns(tables: string): string[] {
    const paths = ['catalog', `database/${this.databaseName}`, `table/${this.databaseName}/${tables}`];
    return paths.map((resource) => Stack.of(this).formatArn({ service: 'glue', resource }));
  }

  grantQuery(grantee: IGrantable): void {
    const arn = (service: string, resource: string): string => Stack.of(this).formatArn({ service, resource });
    const grant = (actions: string[], resourceArns: string[]): Grant =>
      Grant.addToPrincipal({ grantee, actions, resourceArns });
    this.storage.grantRead(grantee);
    this.storage.grantKey(grantee, 'kms:GenerateDataKey');
    // The console and QuickSight list these first, and such lists cannot be narrowed.
    grant(['athena:ListDataCatalogs', 'athena:ListEngineVersions', 'athena:ListWorkGroups'], ['*']);
    grant(QUERY_ACTIONS, [arn('athena', `workgroup/${this.workGroupName}`)]);
    grant(
      ['athena:GetDataCatalog', 'athena:GetTableMetadata', 'athena:ListDatabases', 'athena:ListTableMetadata'],
      [arn('athena', 'datacatalog/AwsDataCatalog')],
    );
    grant(
      [
        'glue:GetDatabase',
        'glue:GetDatabases',
        'glue:GetTable',
        'glue:GetTables',
        'glue:GetPartition',
        'glue:GetPartitions',
      ],
      this.glueArns('*'),
    );
    grant(['s3:GetBucketLocation', 's3:ListBucket', 's3:ListBucketMultipartUploads'], [this.results.bucketArn]);
    grant(
      ['s3:GetObject', 's3:PutObject', 's3:AbortMultipartUpload', 's3:ListMultipartUploadParts'],
      [this.results.arnForObjects('results/*')],
    );
  }
}
