import { CfnResource, Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { CfnEventInvokeConfig, CfnEventSourceMapping, CfnPermission } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import { CfnQueuePolicy } from 'aws-cdk-lib/aws-sqs';
import type { Construct, IConstruct } from 'constructs';
import { UserError } from '../base/errors.js';

/** CloudFormation's limit. */
const MOST_RESOURCES = 500;
const WIRING = [CfnRule, CfnQueuePolicy, CfnEventSourceMapping, CfnPermission, CfnEventInvokeConfig];

/** All that carries a new file's event from the bucket to a function. */
export function eventWiring(scope: Construct, bucket: IBucket): IConstruct[] {
  const wiring = scope.node.findAll().filter((each) => WIRING.some((kind) => each instanceof kind));
  // An existing bucket's events are turned on by a custom resource.
  return [...wiring, bucket.node.tryFindChild('Notifications') ?? []].flat();
}

/** Creates the schedules last, because they fire at once, and S3 never repeats an event that nothing received. */
export function holdSchedules(scope: Construct, until: IConstruct[]): void {
  for (const each of scope.node.findAll()) if (each instanceof CfnSchedule) each.node.addDependency(...until);
}

export function checkSize(scope: Construct, listedClusters: number): void {
  const stack = Stack.of(scope);
  const resources = stack.node.findAll().filter((each) => each instanceof CfnResource && each.stack === stack).length;
  // CDK adds one of its own at synthesis.
  if (resources < MOST_RESOURCES) return;
  throw new UserError(
    `With ${listedClusters} listed clusters the stack has ${resources + 1} resources, and CloudFormation takes ` +
      `${MOST_RESOURCES}. Let the setting "emr" find the clusters on EMR, which makes no resource for each, or have ` +
      'some poll themselves (aws.writers), or divide them between two installations (aws.name).',
  );
}
