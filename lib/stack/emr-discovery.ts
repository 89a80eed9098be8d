import { Annotations, CfnOutput, Duration, Stack } from 'aws-cdk-lib';
import type { ISecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { EventBus, type EventPattern, type IEventBus, Rule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Code, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import {
  CLUSTER_CHANGED,
  EMR_EVENT_SOURCE,
  SELECTION_VARIABLE,
  STEP_CHANGED,
  VISIT_DUE,
} from '../settings/emr-contract.js';
import { EVENT_BUS_VARIABLE, EVENT_SOURCE } from '../settings/lambda-contract.js';
import { type Discovery, EMR_PORTS, type EmrSelection, type EmrSettings } from '../settings/settings.js';
import { EMR, FOLDERS } from '../store/keys.js';
import { bundledFunction, bundleFolder, type SharedFunctionProps } from './bundled-function.js';
import { PropError } from './check-props.js';
import type { Network } from './network.js';
import { schedulesOf } from './schedules.js';

export interface EmrProps extends Readonly<EmrSettings> {
  /**
   * Security groups of the primary nodes, such as `ElasticMapReduce-Master-Private`. Each gets a rule that admits the
   * poller to the ResourceManager's ports alone.
   * @default - no rule is added; admit `YarnUsage.securityGroup` yourself
   */
  readonly securityGroups?: readonly ISecurityGroup[];
  /**
   * The KMS keys that encrypt the clusters' archived logs, which the poller may then use through S3.
   * @default - none
   */
  readonly logKeys?: readonly IKey[];
}

export interface EmrDiscoveryProps extends SharedFunctionProps {
  emr: EmrProps;
  discovery: Discovery;
  poller: LambdaFunction;
  network: Network | undefined;
  failures: IQueue;
}

/** The function mostly waits for EMR's API, so it needs little memory. */
const MEMORY_MB = 512;

/** The function that finds EMR's clusters from outside the VPC, and starts a run of the poller for each. */
export class EmrDiscovery extends Construct {
  readonly function: LambdaFunction;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: EmrDiscoveryProps,
  ) {
    super(scope, id);
    const { name, emr, discovery, poller } = props;
    const stack = Stack.of(this);
    // On a bus of its own, nobody else's rules see these events, and nobody else's events start the poller.
    const bus = new EventBus(this, 'Visits', { eventBusName: `${name}-discovery` });
    // By its name, as moto cannot deploy a reference to a bus.
    const named = EventBus.fromEventBusName(this, 'BusByName', `${name}-discovery`);
    const selection: EmrSelection = {
      tags: emr.tags,
      groupBy: emr.groupBy,
      emrIds: discovery.emrIds,
      pollMinutes: discovery.pollMinutes,
    };
    this.function = bundledFunction(
      this,
      { ...props, memorySize: MEMORY_MB },
      {
        functionName: `${name}-discovery`,
        description: 'Finds EMR clusters, and starts the poller for each.',
        code: Code.fromAsset(bundleFolder('discovery')),
        environment: { [SELECTION_VARIABLE]: stack.toJsonString(selection), [EVENT_BUS_VARIABLE]: named.eventBusName },
        // The next scheduled run does all that a retry would, and within EMR's quotas.
        retryAttempts: 0,
        maxEventAge: Duration.minutes(discovery.pollMinutes),
      },
    );
    bus.grantPutEventsTo(this.function);
    this.grantDiscovery();
    this.grantLogs();
    this.openPorts();
    schedulesOf(this, this.function, props.failures)('discover', discovery.pollMinutes, { action: 'discover' });
    const states = ['RUNNING', 'WAITING', 'TERMINATED', 'TERMINATED_WITH_ERRORS', 'COMPLETED', 'FAILED'];
    const changes = { source: [EMR_EVENT_SOURCE], detailType: [CLUSTER_CHANGED, STEP_CHANGED] };
    this.addRule('Changes', this.function, { ...changes, detail: { state: states } });
    this.addRule('Due', poller, { source: [EVENT_SOURCE], detailType: [VISIT_DUE] }, named).node.addDependency(bus);
    new CfnOutput(scope, 'CheckEmr', {
      description: "Tests discovery's calls to EMR",
      value:
        `aws lambda invoke --region ${stack.region} --function-name ${name}-discovery --cli-read-timeout 0 ` +
        `--cli-binary-format raw-in-base64-out --payload '{"action":"check"}' /dev/stdout`,
    });
  }

  private grantDiscovery(): void {
    const { storage } = this.props;
    const clusters = Stack.of(this).formatArn({ service: 'elasticmapreduce', resource: 'cluster', resourceName: '*' });
    const allow = (resource: string, ...calls: string[]): void =>
      this.function.addToRolePolicy(
        new PolicyStatement({ actions: calls.map((call) => `elasticmapreduce:${call}`), resources: [resource] }),
      );
    allow('*', 'ListClusters');
    allow(clusters, 'DescribeCluster', 'ListInstances');
    storage.grantList(this.function);
    storage.grantFolders(this.function, ['s3:GetObject'], [FOLDERS.emr]);
    storage.grantFolders(this.function, ['s3:PutObject'], [EMR.facts]);
    storage.grantFolders(this.function, ['s3:GetObject', 's3:PutObject', 's3:DeleteObject'], [EMR.notes]);
    storage.grantKey(this.function, 'kms:Decrypt', 'kms:GenerateDataKey');
  }

  /** Each cluster names its own log bucket, so the poller may read ResourceManagers' logs in any of the account's. */
  private grantLogs(): void {
    const { storage, poller, emr } = this.props;
    const { partition, account } = Stack.of(this);
    const inAccount = { StringEquals: { 'aws:ResourceAccount': account } };
    const statements = [
      {
        actions: ['s3:ListBucket'],
        resources: [`arn:${partition}:s3:::*`],
        conditions: { ...inAccount, StringLike: { 's3:prefix': ['j-*/node/*', '*/j-*/node/*'] } },
      },
      {
        actions: ['s3:GetObject'],
        resources: [`arn:${partition}:s3:::*/j-*/node/*/applications/hadoop-yarn/*-resourcemanager-*`],
        conditions: inAccount,
      },
      ...(emr.logKeys ?? []).map(({ keyArn }) => ({
        actions: ['kms:Decrypt'],
        resources: [keyArn],
        conditions: { StringLike: { 'kms:ViaService': 's3.*.amazonaws.com' } },
      })),
    ];
    for (const statement of statements) poller.addToRolePolicy(new PolicyStatement(statement));
    storage.grantFolders(poller, ['s3:PutObject'], [FOLDERS.emr]);
  }

  private openPorts(): void {
    const { network, discovery, emr } = this.props;
    const { securityGroups = [] } = emr;
    if (!network && securityGroups.length > 0) {
      throw new PropError("vpc: not set, but the security groups of EMR's primary nodes need one.");
    }
    if (!network && !emr.logsOnly) {
      Annotations.of(this).addWarningV2(
        'hadoop-yarn-usage:emr-logs-only',
        'With no VPC the poller cannot reach a cluster, so each is read from its archived log alone. Give a VPC, or set emr.logsOnly.',
      );
    }
    if (discovery.logsOnly) return;
    for (const port of discovery.port ? [discovery.port] : Object.values(EMR_PORTS)) {
      for (const group of [undefined, ...securityGroups]) network?.allowTo(port, group);
    }
  }

  private addRule(id: string, target: LambdaFunction, eventPattern: EventPattern, eventBus?: IEventBus): Rule {
    const targets = [new LambdaTarget(target, { maxEventAge: Duration.minutes(this.props.discovery.pollMinutes) })];
    return new Rule(this, id, {
      description: `YARN usage: ${eventPattern.detailType?.join(', ')}`,
      eventBus,
      eventPattern,
      targets,
    });
  }
}
