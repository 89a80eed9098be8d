import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import type { EventPattern } from 'aws-cdk-lib/aws-events';
import { Grant, type IGrantable, ManagedPolicy, type PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import {
  BlockPublicAccess,
  Bucket,
  BucketEncryption,
  type BucketProps,
  type CfnBucket,
  type IBucket,
} from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import { exclusionKey, FOLDERS, pollFolder, recordKey, replayCacheFolder, tableFolder } from '../store/keys.js';
import { inboxFolder, refusalKey } from '../store/poll-inbox.js';
import { TEAMS_FOLDER, teamFolder } from '../store/team-keys.js';
import { TABLES } from '../tables/index.js';
import type { WriterProps, YarnUsageProps } from './props.js';

const TABLE_FOLDERS = TABLES.map((table) => tableFolder(table));
/** The folders that can be made again, and may therefore be deleted. */
const DELETABLE_FOLDERS = [
  ...TABLE_FOLDERS,
  FOLDERS.checks,
  FOLDERS.rebuilds,
  FOLDERS.excluded,
  FOLDERS.index,
  replayCacheFolder('*'),
];
/** All but the polls and logs, which name every app and can hold diagnostics. */
const REPORT_FOLDERS = [
  ...TABLE_FOLDERS,
  FOLDERS.records,
  exclusionKey(''),
  FOLDERS.index,
  FOLDERS.rebuilds,
  FOLDERS.settings,
  FOLDERS.combined,
  FOLDERS.statements,
  FOLDERS.bills,
  TEAMS_FOLDER,
];
const PUT = ['s3:PutObject', 's3:AbortMultipartUpload'];

export const ABORT_ABANDONED_UPLOADS = {
  id: 'AbandonedUploads',
  abortIncompleteMultipartUploadAfter: Duration.days(1),
};

export function privateBucket(scope: Construct, id: string, props: BucketProps): Bucket {
  const bucket = new Bucket(scope, id, {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    encryption: props.encryptionKey ? BucketEncryption.KMS : BucketEncryption.S3_MANAGED,
    bucketKeyEnabled: props.encryptionKey && true,
    enforceSSL: true,
    removalPolicy: RemovalPolicy.RETAIN,
    ...props,
  });
  // A bucket that outlives the stack must go on demanding TLS, and admitting the writers of other accounts.
  bucket.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN);
  Validations.of(bucket).acknowledge({
    id: 'AwsSolutions-S1',
    reason: 'Access logs would outnumber the reports. CloudTrail data events, or a bucket of your own, give them.',
  });
  return bucket;
}

/** The store: its bucket, and who may touch which folder of it. */
export class Storage extends Construct {
  readonly bucket: IBucket;
  readonly encryptionKey: IKey | undefined;
  /** Empty, or ending in a slash. */
  readonly prefix: string;
  /** Statements for the bucket's policy, which CDK places only where it made the bucket. */
  readonly unplacedStatements: PolicyStatement[] = [];

  constructor(scope: Construct, id: string, props: Pick<YarnUsageProps, 'bucket' | 'prefix' | 'encryptionKey'>) {
    super(scope, id);
    this.prefix = props.prefix ? props.prefix.replace(/\/?$/, '/') : '';
    this.encryptionKey = props.encryptionKey ?? props.bucket?.encryptionKey;
    this.bucket = props.bucket ?? this.createBucket();
    props.bucket?.enableEventBridgeNotification();
  }

  url(key = ''): string {
    return `s3://${this.bucket.bucketName}/${this.prefix}${key}`;
  }

  /** The pattern of S3's events about the keys with these beginnings. */
  eventsUnder(beginnings: string[], detailType: string[]): EventPattern {
    const key = beginnings.map((beginning) => ({ prefix: this.prefix + beginning }));
    return { source: ['aws.s3'], detailType, detail: { bucket: { name: [this.bucket.bucketName] }, object: { key } } };
  }

  grantRead(grantee: IGrantable): void {
    this.grantList(grantee);
    this.grant(grantee, ['s3:GetBucketLocation'], [this.bucket.bucketArn]);
    this.grantFolders(grantee, ['s3:GetObject'], REPORT_FOLDERS);
    this.grantKey(grantee, 'kms:Decrypt');
  }

  /** One team's folder. The names of the other folders are those of other teams, so it cannot list them. */
  grantTeamRead(grantee: IGrantable, team: string): void {
    this.grantListOf(grantee, [teamFolder(team)]);
    this.grantFolders(grantee, ['s3:GetObject'], [teamFolder(team)]);
    this.grantKey(grantee, 'kms:Decrypt');
  }

  /** A writer adds polls to its own clusters' inboxes. It reads their polls and records, to go on where the last left off. */
  grantUpload(grantee: IGrantable, { clusters, oldRelease }: WriterProps): void {
    const folders = clusters.flatMap((name) => [inboxFolder(name), pollFolder(name)]);
    const files = clusters.flatMap((name) => [recordKey(name), refusalKey(name)]);
    this.grantListOf(grantee, folders);
    this.grant(grantee, ['s3:GetObject'], this.arnsOf([...folders.map((folder) => `${folder}*`), ...files]));
    this.grant(grantee, ['s3:PutObject'], this.arnsOf(clusters.map((name) => `${inboxFolder(name)}*`)), {
      Null: { 's3:if-none-match': 'false' },
    });
    if (oldRelease) {
      this.grant(grantee, ['s3:PutObject'], this.arnsOf(clusters.map((name) => `${pollFolder(name)}*.jsonl.gz`)));
    }
    this.grantKey(grantee, 'kms:Decrypt', 'kms:GenerateDataKey');
  }

  /** What the poller needs, to poll and to write days. Nothing that cannot be rebuilt can be deleted. */
  grantPoll(grantee: IGrantable): void {
    this.grantFolders(grantee, PUT, [FOLDERS.polls, FOLDERS.logs, FOLDERS.refused]);
    this.grantFolders(grantee, ['s3:GetObject', 's3:DeleteObject'], [FOLDERS.inbox]);
    this.grantSweep(grantee);
  }

  /** For whoever runs the command against the store. As for the poller, what cannot be rebuilt cannot be deleted. */
  grantOperate(grantee: IGrantable): void {
    this.grantList(grantee);
    this.grantFolders(grantee, ['s3:GetObject', ...PUT], ['']);
    this.grantFolders(grantee, ['s3:DeleteObject'], [...DELETABLE_FOLDERS, FOLDERS.inbox]);
    this.grantKey(grantee, 'kms:Decrypt', 'kms:GenerateDataKey');
  }

  private grantSweep(grantee: IGrantable): void {
    this.grantFolders(grantee, ['s3:GetObject'], [FOLDERS.polls, FOLDERS.logs, FOLDERS.emr, FOLDERS.bills]);
    this.grantList(grantee);
    this.grantFolders(grantee, ['s3:GetObject', ...PUT, 's3:DeleteObject'], DELETABLE_FOLDERS);
    this.grantFolders(grantee, ['s3:GetObject', ...PUT], [FOLDERS.records, FOLDERS.settings]);
    this.grantKey(grantee, 'kms:Decrypt', 'kms:GenerateDataKey');
  }

  /** Issuing a statement sweeps first, which writes days. */
  grantCombine(grantee: IGrantable): void {
    this.grantRead(grantee);
    this.grantSweep(grantee);
    this.grantFolders(grantee, PUT, [FOLDERS.combined, FOLDERS.statements, FOLDERS.bills, TEAMS_FOLDER]);
  }

  /** S3 answers "forbidden" for a missing key, unless the role may list the whole bucket. */
  grantList(grantee: IGrantable): void {
    this.grant(grantee, ['s3:ListBucket'], [this.bucket.bucketArn]);
  }

  grantFolders(grantee: IGrantable, actions: string[], folders: string[]): void {
    this.grant(grantee, actions, this.arnsOf(folders.map((folder) => `${folder}*`)));
  }

  grantKey(grantee: IGrantable, ...actions: string[]): void {
    const key = this.encryptionKey;
    if (key && grantee instanceof ManagedPolicy) Grant.addToPrincipal({ grantee, actions, resourceArns: [key.keyArn] });
    else key?.grant(grantee, ...actions);
  }

  private grantListOf(grantee: IGrantable, folders: string[]): void {
    this.grant(grantee, ['s3:ListBucket'], [this.bucket.bucketArn], {
      StringLike: { 's3:prefix': folders.map((folder) => `${this.prefix}${folder}*`) },
    });
  }

  private arnsOf(keys: string[]): string[] {
    return keys.map((key) => this.bucket.arnForObjects(this.prefix + key));
  }

  private grant(
    grantee: IGrantable,
    actions: string[],
    resourceArns: string[],
    conditions?: Record<string, Record<string, unknown>>,
  ): void {
    const options = { grantee, actions, resourceArns, conditions };
    // A policy is no principal, so the bucket's policy cannot name it.
    const grant =
      grantee instanceof ManagedPolicy
        ? Grant.addToPrincipal(options)
        : Grant.addToPrincipalOrResource({ ...options, resource: this.bucket });
    if (grant.principalStatements.length === 0) this.unplacedStatements.push(...grant.resourceStatements);
  }

  private createBucket(): Bucket {
    const bucket = privateBucket(this, 'Bucket', {
      encryptionKey: this.encryptionKey,
      versioned: true,
      lifecycleRules: [
        ABORT_ABANDONED_UPLOADS,
        ...Object.entries({ ReplacedCombined: FOLDERS.combined, ReplacedTeamFiles: TEAMS_FOLDER }).map(
          ([id, folder]) => ({
            id,
            prefix: this.prefix + folder,
            noncurrentVersionExpiration: Duration.days(7),
          }),
        ),
        {
          id: 'ReceivedPolls',
          prefix: `${this.prefix}${FOLDERS.inbox}`,
          noncurrentVersionExpiration: Duration.days(1),
          // Each accepted poll leaves a delete marker, and many markers make a listing slow.
          expiredObjectDeleteMarker: true,
        },
      ],
    });
    // The `eventBridgeEnabled` prop would do this through a third function.
    (bucket.node.defaultChild as CfnBucket).notificationConfiguration = {
      eventBridgeConfiguration: { eventBridgeEnabled: true },
    };
    return bucket;
  }
}
