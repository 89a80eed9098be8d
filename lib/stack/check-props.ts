import { Aws, CfnRule, Fn, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { isDate } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { TABLES } from '../tables/index.js';
import type { YarnUsageProps } from './props.js';

export const DEFAULT_NAME = 'yarn-usage';

/** A mistake in one of the construct's own props, which a settings file holds under `aws`. */
export class PropError extends UserError {}

function demand(holds: unknown, setting: string, rule: string): void {
  if (!holds) throw new PropError(`${setting}: ${rule}.`);
}

export function checkName(name = DEFAULT_NAME): string {
  demand(
    /^[a-z][a-z0-9-]{0,39}$/.test(name),
    'name',
    'use up to 40 small letters, digits and "-", starting with a letter',
  );
  return name;
}

/** S3, an alarm, PutEvents and an endpoint each take only what is in their own region, and most say so only when used. */
function checkRegions(scope: Construct, props: YarnUsageProps): void {
  const { region } = Stack.of(scope);
  const { encryptionKey, alarmTopic, budgetTopic, eventBus, clusters } = props;
  const inArn = (arn: string | undefined): string | undefined => arn?.split(':')[3];
  const regions = [
    ['kmsKeyArn', inArn(encryptionKey?.keyArn)],
    ['alarmTopicArn', inArn(alarmTopic?.topicArn)],
    ['budgetTopicArn', inArn(budgetTopic?.topicArn)],
    ['eventBusArn', inArn(eventBus?.eventBusArn)],
    ...clusters.map(({ name, privateLink }) => [
      `clusters.${name}.privateLink`,
      /\.vpce\.([a-z0-9-]+)\./.exec(privateLink?.serviceName ?? '')?.[1],
    ]),
  ];
  for (const [setting = '', theirs] of regions) {
    if (!theirs || Token.isUnresolved(theirs)) continue;
    const rule = `it is in ${theirs}, and must be in the stack's region`;
    if (Token.isUnresolved(region)) {
      // The region is known only at deployment, so a CloudFormation rule checks it before anything is created.
      const assertion = { assert: Fn.conditionEquals(Aws.REGION, theirs), assertDescription: `${setting}: ${rule}.` };
      new CfnRule(scope, `Region-${setting}`, { assertions: [assertion] });
    } else demand(theirs === region, setting, `${rule}, ${region}`);
  }
}

/** Refuses now what CloudFormation would refuse half-way through a deploy, or accept and get wrong. */
export function checkProps(scope: Construct, props: YarnUsageProps): void {
  const { name, prefix, firstDay, memorySize, alarmEmails = [], quickSight, endpoints } = props;
  checkName(name);
  checkRegions(scope, props);
  demand(!props.alarmTopic?.topicArn.endsWith('.fifo'), 'alarmTopicArn', 'an alarm cannot publish to a FIFO topic');
  demand(!props.budgetTopic?.topicArn.endsWith('.fifo'), 'budgetTopicArn', 'use a standard topic, not a FIFO one');
  demand(
    !prefix || /^([A-Za-z0-9][\w.=-]*(\/|$))+$/.test(prefix),
    'prefix',
    'use folder names of letters, digits, ".", "_", "=" and "-", each starting with a letter or digit',
  );
  demand(firstDay === undefined || isDate(firstDay), 'firstDay', 'write a day as YYYY-MM-DD');
  demand(
    memorySize === undefined || (Number.isInteger(memorySize) && memorySize >= 512 && memorySize <= 10_240),
    'memorySize',
    'give a whole number of MB from 512 to 10240',
  );
  for (const address of alarmEmails) {
    demand(
      Token.isUnresolved(address) || /^[^\s@,;]+@[^\s@,;]+$/.test(address),
      'alarmEmails',
      `${JSON.stringify(address)} is not one mail address`,
    );
  }
  for (const location of props.importFrom ?? []) {
    demand(
      /^s3:\/\/[^/*]+(\/[^*]*)?$/.test(location),
      'importFrom',
      `write ${JSON.stringify(location)} as s3://bucket/prefix`,
    );
  }
  demand(props.vpc || !(endpoints?.s3 || endpoints?.secretsManager), 'endpoints', 'endpoints need a vpc');
  if (!quickSight) return;
  demand(
    quickSight.principals.length > 0 &&
      quickSight.principals.every((arn) => Token.isUnresolved(arn) || /^arn:[\w-]+:quicksight:/.test(arn)),
    'quickSight.principals',
    'give the ARN of at least one QuickSight user or group, or nobody will see the data sets',
  );
  const known = TABLES.map((table) => table.name);
  for (const table of quickSight.tables ?? []) {
    demand(
      known.includes(table),
      'quickSight.tables',
      `there is no table ${JSON.stringify(table)}; choose among ${known.join(', ')}`,
    );
  }
}
