import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { S3Store } from '../../../lib/store/s3.js';
import { VPC } from '../../stack/everything.js';
import { serveEmr } from '../../support/emr.js';
import { clusterRows, deliver } from '../../support/exports.js';
import { textOf } from '../../support/logs.js';
import { logOf } from '../../support/simulated-log.js';
import { at, MINUTE, scenarioOf, steadyApp, storedRows, sumOf } from '../../support/simulation.js';
import { amountsIn, countersOf } from '../hadoop/site.js';
import { HADOOP_3_3, type Hadoop, startHadoop } from '../servers/hadoop.js';
import { type Moto, startMoto } from '../servers/moto.js';
import { clockFrom, type Deployment, deploy } from '../support/deployment.js';
import { statementsOfRole } from '../support/template.js';
import { startGate } from './gate.js';
import { alarmsFedBy, bucketEvents, queueFor } from './support.js';

const DATE = '2026-06-01';
const MONTH = '2026-06';
const clock = (time) => at(`${DATE} ${time}-04:00`);
const exportFolder = mkdtempSync(join(tmpdir(), 'yarn-usage-bill-'));

let moto: Moto;
let hadoop: Hadoop;
let deployment: Deployment;
let emr;
let dueClusters;
let newDays;
const gates = {};
const clusters = {};
let longApp: string;

/** Runs a bundle on Hadoop's clock, with no more rights than its role has in the template. */
async function run(name, event) {
  const outcome = await deployment[name].attempt(event, { env: gates[name].env, nodeArgs: clockFrom(hadoop.now()) });
  expect(outcome.error, outcome.output).toBeUndefined();
  return outcome;
}

/** A run of discovery, and the runs of the poller that the template's rule starts for it. */
async function discover(event = { action: 'discover' }) {
  await run('discovery', event);
  const visits = await Promise.all((await dueClusters()).map((body) => run('poller', JSON.parse(body))));
  return Object.fromEntries(visits.map((visit) => [visit.answer.cluster, visit]));
}

const upload = (path, body) => new S3Store(`s3://${path.split('/')[0]}`).put(path.slice(path.indexOf('/') + 1), body);
const rows = (table, { id }) => storedRows(deployment.store, table, DATE, id);
const statement = async (request) =>
  (await run('combiner', { action: 'statement', month: MONTH, ...request })).answer.statement;

/** An hour of a cluster is 0.30 for the fee and the volume, and its instance's price. The rows carry no tag. */
async function deliverBill(spotPrice, options) {
  const billed = ({ id, instances: [primary] }, from, hours, instance) =>
    clusterRows(id, clock(from), hours, {
      instance,
      instanceId: primary.id,
      volumeId: primary.volumes[0],
      isTagged: false,
    });
  const bill = [
    ...billed(clusters.polled, '10:00', 2, spotPrice),
    ...billed(clusters.brief, '10:00', 1, 0.7),
    ...billed(clusters.unread, '10:00', 1, 1.7),
    ...clusterRows(clusters.unselected.id, clock('10:00'), 3),
  ];
  for (const path of await deliver(exportFolder, MONTH, bill, options)) {
    await upload(`billing/exports/cur/${path}`, readFileSync(join(exportFolder, path)));
  }
  return (await run('combiner', { action: 'bill' })).answer;
}

beforeAll(async () => {
  moto = await startMoto();
  [hadoop, deployment] = await Promise.all([
    startHadoop({ version: HADOOP_3_3, startTime: clock('10:05') }),
    deploy(moto, {
      timeZone: 'America/New_York',
      emr: { tags: { env: 'prod' }, groupBy: 'pipeline' },
      chargeback: {
        prices: [{ from: '2026-01-01', bill: 's3://billing/exports/cur' }],
        teams: ['risk', 'growth'].map((name) => ({ name, clusterTags: { team: name } })),
      },
      aws: { vpc: VPC },
    }),
  ]);
  emr = await serveEmr({ now: () => hadoop.now() });
  for (const Bucket of ['logs', 'billing'])
    await new S3Client(moto.clientConfig).send(new CreateBucketCommand({ Bucket }));
  for (const name of ['discovery', 'poller', 'combiner']) {
    const statements = statementsOfRole(deployment.resources, name === 'discovery' ? 'emrrole' : `${name}role`);
    gates[name] = await startGate(moto, statements, { elasticmapreduce: emr.url });
  }
  const due = deployment.resources('AWS::Events::Rule').find(({ EventBusName }) => EventBusName);
  dueClusters = await queueFor(moto, 'due', due.EventPattern, due.EventBusName);
  newDays = (await bucketEvents(moto, deployment, 'newsummary')).take;

  // Only the first has an address, which is Hadoop's on 127.0.0.1.
  const add = (tags, from, rest) =>
    emr.add({ tags: { env: 'prod', ...tags }, created: clock(from), logUri: 's3n://logs/emr/', ...rest });
  clusters.polled = add({ team: 'risk', pipeline: 'scoring' }, '10:00', { ready: clock('10:08'), rm: hadoop.url });
  clusters.brief = add({ team: 'growth', pipeline: 'mail' }, '10:20', { ready: clock('10:25'), ended: clock('10:28') });
  clusters.unread = add({ team: 'risk' }, '10:20', { ready: clock('10:25'), ended: clock('10:40'), logUri: undefined });
  clusters.unselected = add({ env: 'dev' }, '10:00');
});

afterAll(async () => {
  await Promise.all([emr, ...Object.values(gates)].map((server) => server?.close()));
  await Promise.all([hadoop?.stop(), moto?.stop()]);
  deployment?.remove();
  rmSync(exportFolder, { recursive: true });
});

it('finds the running cluster that has the tags, and polls it', async () => {
  await run('poller', { action: 'sweep' });
  hadoop.setTime(clock('10:10'));
  longApp = await hadoop.submit({ user: 'alice', containers: 2 });
  await hadoop.untilRunning(longApp, 2);
  const visits = await discover();
  expect(Object.keys(visits)).toEqual([clusters.polled.id]);
  expect(visits[clusters.polled.id].answer).toMatchObject({ state: 'live', poll: expect.stringMatching(/^polls\//) });
});

it('reads a life of three minutes from its log, and sounds the alarm for a cluster that left none', async () => {
  const { brief, unread } = clusters;
  const life = scenarioOf(clock('10:24'), [steadyApp(clock('10:25'), clock('10:27'), { user: 'carol' })]);
  await upload(emr.logKey(brief), gzipSync(textOf(logOf(life, brief.ended), 'emr')));
  hadoop.setTime(clock('10:55'));
  const visits = await discover();
  expect(await rows('apps', brief)).toMatchObject([{ user: 'carol', used_vcore_seconds: '120' }]);
  expect(alarmsFedBy(deployment, visits[brief.id].metrics)).toEqual([]);
  expect(alarmsFedBy(deployment, visits[unread.id].metrics)).toEqual(['yarn-usage-unread-emr-clusters']);
});

it("closes the polled cluster from Hadoop's own log, with an app that no poll saw", async () => {
  const { polled } = clusters;
  const late = await hadoop.submit({ user: 'bob', containers: 1 });
  await hadoop.untilRunning(late, 1);
  hadoop.setTime(clock('11:20'));
  const expected = {};
  for (const id of [longApp, late]) {
    hadoop.finish(id);
    await hadoop.untilEnded(id);
    const { vcores, 'memory-mb': memory } = await countersOf(hadoop, id);
    // Hadoop rounds each container down, and the log has each to the millisecond.
    expected[id] = { vcores: expect.closeTo(vcores, -1), 'memory-mb': expect.closeTo(memory, -2) };
  }
  await hadoop.crash();
  polled.ended = hadoop.now();
  await upload(emr.logKey(polled), gzipSync(readFileSync(join(hadoop.folder, 'rm1.log'))));
  hadoop.setTime(polled.ended + 16 * MINUTE);
  const detail = { clusterId: polled.id, state: 'TERMINATED' };
  const visits = await discover({ source: 'aws.emr', 'detail-type': 'EMR Cluster State Change', detail });

  expect(visits[polled.id].answer.state).toBe('ended');
  const apps = await rows('apps', polled);
  expect(Object.fromEntries(apps.map((row) => [row.application_id, amountsIn(row)]))).toEqual(expected);
  expect(await rows('summary', polled)).toMatchObject([{ closed: 'true' }]);
});

it('announces the three days, and calls none of them free before the bill has come', async () => {
  const { answer } = await run('combiner', { Records: (await newDays()).map((body) => ({ body })) });
  expect(answer.announced).toBe(3);
  expect(await statement()).toMatchObject({
    whole: false,
    notes: expect.arrayContaining([expect.stringMatching(/awaiting/i)]),
  });
});

it('prices the days by the first delivery, as provisional', async () => {
  hadoop.setTime(at('2026-07-01 12:00'));
  expect(await deliverBill(1.7)).toMatchObject({ priced: 3 });
  expect(await statement({ issue: true })).toMatchObject({
    revision: 1,
    totals: { USD: '7.00' },
    bills: [{ state: 'provisional', parts: { billing_month: '10.00', unmatched: '3.00', difference: '0.00' } }],
  });
});

it('prices the days again by a revised delivery, and issues a statement that equals the bill', async () => {
  const issued = await deployment.store.get(`statements/${MONTH}/revision-1.csv`);
  hadoop.setTime(at('2026-07-04 12:00'));
  await deliverBill(2.07, { invoice: 'EUINUS26-1' });
  expect((await statement()).changes).toEqual([{ team: 'risk', currency: 'USD', issued: '4.50', now: '5.24' }]);
  const final = await statement({ issue: true, reason: 'The invoice has come.' });
  // The unread cluster's first 5 of 20 minutes were start-up, which its team pays. Nothing is known of the other 15.
  const parts = { teams: '6.24', idle: '0.00', unmeasured: '1.50', unmatched: '3.00', difference: '0.00' };
  expect(final).toMatchObject({
    revision: 2,
    bills: [{ state: 'invoiced', parts: { billing_month: '10.74', ...parts } }],
  });
  const cents = async (cluster) => Math.round(100 * sumOf(await rows('cost', cluster), 'cost'));
  expect(await Promise.all(Object.values(clusters).map(cents))).toEqual([474, 100, 200, 0]);
  expect(await deployment.store.get(`statements/${MONTH}/revision-1.csv`)).toEqual(issued);
});

it('was refused nothing by its roles', () => {
  expect(Object.values(gates).flatMap(({ refused }) => refused)).toEqual([]);
  expect(emr.calls.filter(({ isThrottled }) => isThrottled)).toEqual([]);
});
