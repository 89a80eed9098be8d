import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ArnFormat, Duration, Stack, Token } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Code, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsDestination } from 'aws-cdk-lib/aws-lambda-destinations';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { DISABLE_ASSET_STAGING_CONTEXT } from 'aws-cdk-lib/cx-api';
import { Construct } from 'constructs';
import { SETTINGS_FILE } from '../settings/lambda-contract.js';
import { bundledFunction, bundleFolder, type SharedFunctionProps } from './bundled-function.js';
import type { Network } from './network.js';
import { grantOutsideFiles } from './outside-files.js';
import type { CheckedSettings, PolledCluster } from './poller-settings.js';
import { schedulesOf } from './schedules.js';

export interface PollerProps extends SharedFunctionProps {
  settings: CheckedSettings;
  network: Network | undefined;
  failures: IQueue;
  importFrom: readonly string[] | undefined;
}

const SWEEP_MINUTES = 60;
/** A new poll is accepted at once. This schedule catches polls whose event was lost, and notices a silent writer. */
export const RECEIVE_MINUTES = 15;

/** What Lambda needs to attach a function to a VPC. */
const NETWORK_INTERFACE_ACTIONS = [
  'ec2:AssignPrivateIpAddresses',
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:UnassignPrivateIpAddresses',
];

/** The function that talks to the ResourceManagers, with a schedule for each cluster and one that sweeps the store. */
export class Poller extends Construct {
  readonly function: LambdaFunction;

  constructor(scope: Construct, id: string, props: PollerProps) {
    super(scope, id);
    const { settings, network, failures } = props;
    const folder = mkdtempSync(join(tmpdir(), 'yarn-usage-poller-'));
    cpSync(bundleFolder('poller'), folder, { recursive: true });
    writeFileSync(join(folder, SETTINGS_FILE), JSON.stringify(settings.file));
    this.function = bundledFunction(this, props, {
      functionName: `${props.name}-poller`,
      description: 'Polls YARN ResourceManagers and writes each day of usage.',
      code: Code.fromAsset(folder),
      environment: settings.variables,
      vpc: network?.vpc,
      vpcSubnets: network?.subnets,
      securityGroups: network && [network.securityGroup],
      // Runs held up by throttling would only repeat the newest.
      maxEventAge: Duration.hours(1),
      onFailure: new SqsDestination(failures),
    });
    // CDK has by now copied the folder to its output, unless it was told not to.
    if (!this.node.tryGetContext(DISABLE_ASSET_STAGING_CONTEXT)) rmSync(folder, { recursive: true });

    props.storage.grantPoll(this.function);
    if (network) this.allow({ actions: NETWORK_INTERFACE_ACTIONS, resources: ['*'] });
    if (settings.secretIds.length > 0) this.grantSecrets(settings.secretIds);
    for (const location of props.importFrom ?? []) grantOutsideFiles(this.function, location);
    this.addSchedules(settings.clusters, failures);
  }

  private allow(statement: ConstructorParameters<typeof PolicyStatement>[0]): void {
    this.function.addToRolePolicy(new PolicyStatement(statement));
  }

  private grantSecrets(secretIds: string[]): void {
    const stack = Stack.of(this);
    const arns = secretIds.flatMap((id) => {
      // Secrets Manager ends each ARN with six random characters, which an id may or may not include.
      if (id.startsWith('arn:') || Token.isUnresolved(id)) return [id, `${id}-??????`];
      const name = { resourceName: `${id}-??????`, arnFormat: ArnFormat.COLON_RESOURCE_NAME };
      return stack.formatArn({ service: 'secretsmanager', resource: 'secret', ...name });
    });
    this.allow({ actions: ['secretsmanager:GetSecretValue'], resources: arns });
    // Any KMS key may be used, but only to decrypt these secrets.
    this.allow({
      actions: ['kms:Decrypt'],
      resources: ['*'],
      conditions: {
        StringLike: { 'kms:ViaService': 'secretsmanager.*.amazonaws.com', 'kms:EncryptionContext:SecretARN': arns },
      },
    });
  }

  private addSchedules(clusters: PolledCluster[], failures: IQueue): void {
    const schedule = schedulesOf(this, this.function, failures);
    for (const { name, pollMinutes } of clusters)
      schedule(`poll-${name}`, pollMinutes, { action: 'poll', cluster: name });
    schedule('sweep', SWEEP_MINUTES, { action: 'sweep' });
    schedule('receive', RECEIVE_MINUTES, { action: 'receive' });
  }
}
