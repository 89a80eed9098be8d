import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { CfnParameter, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { expect, it } from 'vitest';
import { fillPlaceholders } from '../../lib/settings/lambda-contract.js';
import { checkZone } from '../../lib/stack/check-zone.js';
import { YarnUsage } from '../../lib/stack/index.js';
import { EVERYTHING, role, VPC } from './everything.js';
import { folder, inspect, newApp, stackOf } from './support.js';

const withSettings = ({ aws, ...settings }) => ({
  rm: 'rm.internal',
  timeZone: 'UTC',
  ...settings,
  aws: { vpc: VPC, ...aws },
});
const quickSight = { principals: 'arn:aws:quicksight:us-east-1:123456789012:user/default/a', roleArn: role('q') };
const inIreland = (aws) => ({ aws: { region: 'eu-west-1', ...aws } });
const namesOf = (start, count) => Array.from({ length: count }, (_, index) => `${start}${index}`);
const manyWriters = (more) =>
  Object.fromEntries(namesOf('w', 12).map((name) => [name, { clusters: namesOf(`${name}-warehouse`, 6), ...more }]));
const TOPIC = 'arn:aws:sns:us-east-1:123456789012:alarms';
const IDENTITY_CENTER = role('aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Finance_0123456789abcdef');

it("takes every zone under IANA's name", () => {
  const aliases = ['UTC', 'Etc/UTC', 'Etc/GMT+5', 'US/Eastern', 'Asia/Kolkata', 'Europe/Kyiv'];
  for (const name of [...Intl.supportedValuesOf('timeZone'), ...aliases]) {
    expect(() => checkZone('timeZone', name)).not.toThrow();
  }
});

it("warns of a writer's pattern that takes in another writer's cluster, and not of a name that begins alike", () => {
  const writers = { a: { clusters: ['etl', 'lab*'] }, b: { clusters: ['etl-2', 'lab-2'] } };
  const warnings = Annotations.fromStack(stackOf(withSettings({ aws: { writers } }))).findWarning(
    '*',
    Match.stringLikeRegexp('takes in'),
  );
  expect(warnings.map(({ entry }) => entry.data)).toEqual([
    expect.stringContaining('"lab*" takes in another\'s "lab-2"'),
  ]);
});

it('leaves the check of a region to the deploy, where the stack has none', () => {
  const { Rules } = inspect(stackOf(withSettings({ aws: { alarmTopicArn: TOPIC } }))).template;
  expect(Object.values(Rules).flatMap(({ Assertions }) => Assertions)).toContainEqual({
    Assert: { 'Fn::Equals': [{ Ref: 'AWS::Region' }, 'us-east-1'] },
    AssertDescription: expect.stringContaining('alarmTopicArn'),
  });
});

it('refuses more listed clusters than a stack can hold, and points to discovery', () => {
  const clusters = Array.from({ length: 150 }, (_, index) => ({ name: `c${index}`, rm: `rm-${index}.internal` }));
  expect(() => stackOf(withSettings({ rm: undefined, clusters }))).toThrow(/With 150 listed clusters.*"emr"/);
});

it.each([
  [{ timeZone: 'Mars/Olympus' }, 'timeZone'],
  [{ timeZone: undefined }, 'cluster default: timeZone: name the zone'],
  [{ timeZone: '+02:00' }, 'timeZone'],
  [{ timeZone: 'utc' }, 'timeZone: AWS does not take "utc" for a time zone. It is read as UTC'],
  [{ timeZone: 'PST' }, 'It is read as America/Los_Angeles'],
  [{ timeZone: 'America/new_york' }, 'It is read as America/New_York'],
  [{ timeZone: 'Asia/KOLKATA' }, 'AWS does not take'],
  [{ timeZone: 'IST', aws: { polledClusters: [] } }, 'AWS does not take "IST"'],
  [{ clusters: [{ name: 'a', timeZone: 'PST' }] }, 'cluster a: timeZone: AWS does not take'],
  [inIreland({ kmsKeyArn: EVERYTHING.aws.kmsKeyArn }), "aws.kmsKeyArn: it is in us-east-1, and must be in the stack's"],
  [inIreland({ eventBusArn: EVERYTHING.aws.eventBusArn }), 'aws.eventBusArn: it is in us-east-1'],
  [inIreland({ alarmTopicArn: TOPIC }), 'aws.alarmTopicArn: it is in us-east-1'],
  [inIreland({ clusters: { default: EVERYTHING.aws.clusters.linked } }), 'default.privateLink: it is in us-east-1'],
  [{ aws: { alarmTopicArn: `${TOPIC}.fifo` } }, 'cannot publish to a FIFO topic'],
  [{ aws: { tags: { 'aws:team': 'a' } } }, 'aws.tags.aws:team: use up to 128'],
  [{ aws: { tags: { centre: 42 } } }, 'aws.tags.centre: write the value in quotes'],
  [{ aws: { tags: { team: 'R&D' } } }, 'aws.tags.team: use 1 to 256'],
  [{ aws: { writerRoleArns: role('emr') } }, `roleArns: [${role('emr')}], oldRelease: true`],
  [{ aws: { writers: { a: { roleArns: role('emr') } } } }, 'aws.writers.a.clusters'],
  [{ aws: { writers: { a: { clusters: namesOf('warehouse', 14) } } } }, 'aws.writers.a: The managed policy would have'],
  [
    { aws: { account: '210987654321', writers: manyWriters({ roleArns: role('far') }) } },
    "The bucket's policy would have",
  ],
  [{ aws: { writers: manyWriters({ oldRelease: true }) } }, 'The event pattern would have'],
  [{ aws: { writers: { a: { clusters: [] } } } }, 'aws.writers.a: A writer needs its clusters'],
  [{ aws: { writers: { a: { clusters: '*-prod' } } } }, 'a name, or the start of one and a "*"'],
  [{ aws: { writers: { a: { clusters: 'def*' } } } }, '"def*" takes in default, which the stack polls'],
  [{ aws: { readerRoleArns: IDENTITY_CENTER } }, 'belongs to IAM Identity Center'],
  [{ aws: { writers: { a: { clusters: 'a', roleArns: IDENTITY_CENTER } } } }, 'belongs to IAM Identity Center'],
  [{ aws: { quickSight: { ...quickSight, roleArn: role('AWSReservedSSO_Finance_01') } } }, 'Identity Center'],
  [{ pollMinutes: 0 }, 'pollMinutes'],
  [{ pollMinutes: 0.5 }, 'pollMinutes: a schedule counts in whole minutes'],
  [{ rm: 'ftp://rm' }, 'rm'],
  [{ rm: undefined }, "rm: give the ResourceManager's address"],
  [{ cluster: '../up' }, 'name'],
  [
    {
      rm: undefined,
      clusters: [
        { name: 'a', rm: 'x' },
        { name: 'a', rm: 'y' },
      ],
    },
    'clusters',
  ],
  [{ auth: { type: 'kerberos' } }, 'auth: the function has no Kerberos'],
  [{ auth: { type: 'bearer', token: { env: 'TOKEN' } } }, 'auth.token: the function has neither'],
  [{ auth: { type: 'basic', username: 'u', password: { file: 'p' } } }, 'auth.password: the function has neither'],
  [{ tls: { cert: { secretsManager: 'c' }, key: { file: 'key.pem' } } }, 'tls.key: the function has neither'],
  [{ tls: { ca: { file: 'absent.pem' } } }, 'tls.ca: ENOENT'],
  [{ tls: { ca: { file: 'package.json' } } }, 'tls.ca: it holds no PEM certificate'],
  [{ aws: { vpc: undefined } }, 'aws.vpc: not set, so the poller cannot reach rm.internal'],
  [{ aws: { vpc: { id: VPC.id } } }, 'aws.vpc: looking a VPC up needs AWS credentials'],
  [{ aws: { vpc: { ID: VPC.id } } }, 'aws.vpc.ID: there is no such setting'],
  [{ aws: { vpc: { ...VPC, subnetIds: 'subnet-1a2b3c4d, subnet-2a2b3c4d' } } }, 'aws.vpc.subnetIds.0: expected an id'],
  [{ aws: { endpoints: { s3: true } } }, 'aws.vpc.routeTableIds'],
  [{ aws: { alarmEmail: 'a@example.com' } }, 'aws.alarmEmail: there is no such setting'],
  [{ aws: { alarmEmails: 'a@example.com, b@example.com' } }, 'aws.alarmEmails'],
  [{ aws: { clusters: { etl: {} } } }, 'aws.clusters: there is no cluster "etl"'],
  [{ aws: { polledClusters: 'etl' } }, 'aws.polledClusters: there is no cluster "etl"'],
  [{ aws: { name: 'YARN usage' } }, 'aws.name'],
  [{ aws: { prefix: '../*' } }, 'aws.prefix'],
  [{ aws: { existingBucket: 's3://lake' } }, 'aws.existingBucket'],
  [{ aws: { firstDay: '01/02/2026' } }, 'aws.firstDay'],
  [{ aws: { memorySize: 128 } }, 'aws.memorySize'],
  [{ aws: { logRetentionDays: 45 } }, 'aws.logRetentionDays'],
  [{ aws: { kmsKeyArn: 'alias/usage' } }, 'aws.kmsKeyArn'],
  [{ aws: { quickSight: { ...quickSight, principals: [] } } }, 'aws.quickSight.principals'],
  [{ aws: { quickSight: { ...quickSight, tables: 'costs' } } }, 'aws.quickSight.tables: there is no table "costs"'],
])('refuses %j, naming the file and the setting', (settings, message) => {
  expect(() => stackOf(withSettings(settings))).toThrow(
    expect.objectContaining({ name: 'UserError', message: expect.stringMatching(/^yarn-usage\.yaml: [^\n]+$/) }),
  );
  expect(() => stackOf(withSettings(settings))).toThrow(message);
});

it('carries a large team map and a CA file to the function outside its environment, and leaves a private key behind', () => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const file = join(folder, 'ca.pem');
  writeFileSync(file, `${privateKey.export({ type: 'pkcs8', format: 'pem' })}${rootCertificates[0]}\n`);
  const teams = Array.from({ length: 2000 }, (_, index) => ({ name: `team-${index}`, users: [`user-${index}`] }));
  const chargeback = { prices: [{ from: '2026-01-01', perDay: 100 }], teams };
  const { poller, settingsText } = inspect(stackOf(withSettings({ chargeback, tls: { ca: { file } } })));

  expect(JSON.stringify(poller.Environment).length).toBeLessThan(500);
  const carried = JSON.parse(settingsText);
  expect(carried.chargeback).toMatchObject(chargeback);
  expect(carried.clusters[0].tls.ca).toEqual({ pem: `${rootCertificates[0]}\n` });
  expect(settingsText).not.toContain('PRIVATE');
});

it('warns of what is probably a mistake', () => {
  const stack = stackOf(withSettings({ rm: 'localhost:8088', store: 's3://lake/yarn' }));
  for (const text of ['localhost is the function itself', 'store is for the command']) {
    Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp(text));
  }
});

it("takes tokens for an address and a secret, in a project that has none of our cdk.json's flags", () => {
  const stack = new Stack(newApp({}), 'Theirs');
  const host = new CfnParameter(stack, 'Host').valueAsString;
  const auth = { type: 'bearer', token: { secretsManager: new Secret(stack, 'Token').secretArn } };
  const clusters = [{ name: 'emr', rm: `https://${host}:8090`, auth }];
  new YarnUsage(stack, 'Usage', { vpc: new Vpc(stack, 'Vpc'), timeZone: 'UTC', clusters });

  const { poller, settingsText, resources, statementsOf } = inspect(stack);
  const [cluster] = JSON.parse(fillPlaceholders(settingsText, poller.Environment.Variables)).clusters;
  const [secret] = resources('AWS::SecretsManager::Secret');
  expect(cluster).toMatchObject({ rm: ['https://host:8090'], auth: { token: { secretsManager: secret.name } } });
  expect(statementsOf('poller').find((each) => each.Action === 'secretsmanager:GetSecretValue').Resource).toContain(
    secret.name,
  );
  expect(resources('AWS::EC2::SecurityGroup')[0].SecurityGroupEgress.map((rule) => rule.ToPort)).toContain(8090);
});
