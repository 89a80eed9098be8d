import { expect, test } from 'vitest';
import { masked } from '../../lib/base/mask.js';
import { jobOf } from '../../lib/chargeback/job-names.js';

const job = (name, tags = '', rules) => jobOf({ name, tags }, 'ann', rules);

test.for([
  ['load-orders', 'load-orders'],
  ['load_orders_2026-03-09', 'load_orders_*'],
  ['load 2026-03-09T10:00:00.123+01:00 (eu)', 'load * (eu)'],
  ['load_20260309T100000Z', 'load_*'],
  ['report Mon Mar 9 10:00:00 UTC 2026', 'report *'],
  ['export_09Mar2026_full', 'export_*_full'],
  ['market-7 summary', 'market-* summary'],
  ['train-3f2a9c1e-abcd-4e0f-beef-0123456789ab', 'train-*'],
  ['build 9fceb02d0ae598e95dc970b74767f19372d61af8', 'build *'],
  ['copy-s3-to-hdfs', 'copy-s*-to-hdfs'],
  ['com.example.SparkPi', 'com.example.SparkPi'],
  ['oozie:launcher:T=spark:W=billing:A=rate:ID=0000123-260309-oozie-oozi-W', 'oozie: billing / rate'],
  ['oozie:action:T=spark:W=billing:A=rate:ID=0000124-260309-oozie-oozi-W', 'oozie: billing / rate'],
  ['Airflow HiveOperator task for worker-3.sales.load.2026-03-09T00:00:00+00:00', 'airflow: sales.load'],
  ['Airflow HiveOperator task for w1.sales.eu.load2.2026-03-09T00:00:00+00:00', 'airflow: sales.eu.load2'],
  ['oozie:action:T=hive2:W=daily-2026-03-10:A=step2:ID=0000124-260309-oozie-oozi-W', 'oozie: daily-* / step2'],
  ['report Mon Apr 6 02:00:00 CEST 2026', 'report *'],
  ['Hive on Spark', 'Hive on Spark (ann)'],
  ["SELECT a FROM t WHERE c = 'de' AND n > 5 (Stage-1)", "SELECT a FROM t WHERE c = '*' AND n > *"],
  ["INSERT INTO t SELECT 'cut he...re' AND d='fr' (Stage-12)", "INSERT INTO t SELECT '*'...'*' AND d='*'"],
  ['HIVE-6f1c2d3e-0a1b-4c5d-8e9f-001122334455', 'HIVE-* (ann)'],
  ['arrow-spark', 'arrow-spark (ann)'],
  ['Spark shell', 'Spark shell (ann)'],
  ['livy-session-41', 'livy-session-* (ann)'],
  ['Flink session cluster', 'Flink session cluster (ann)'],
  ['distcp: nightly', 'distcp: nightly (ann)'],
  ['', '(ann)'],
])('%j is a run of %j', ([name, expected]) => {
  expect(job(name)).toBe(expected);
});

test('the first rule that matches names the job, by its own name or by the tag', () => {
  const rules = [
    { name: 'nightly', names: 'load *', tags: 'ENV:prod' },
    { tags: 'dag:*' },
    { name: 'loads', names: 'load *' },
  ];
  expect(job('load 1', 'dag:sales,env:prod', rules)).toBe('nightly');
  expect(job('load 1', 'dag:sales', rules)).toBe('dag:sales');
  expect([job('load 1', '', rules), job('other 1', '', rules)]).toEqual(['loads', 'other *']);
});

test.for([
  ['prod', 'prod'],
  ['etl-2026-03-09-17', 'etl-*'],
  ['etl-j-2AXXXXXXGAPLF', 'etl-j-*'],
  ['j-ABCDEFGHIJKLM', 'j-*'],
])('the cluster %s is in the group %s', ([name, group]) => {
  expect(masked(name)).toBe(group);
});

test('a name of any length takes no time to speak of', () => {
  const began = process.cpuUsage();
  for (const unit of ['1a', 'a', '1-', "'", ' ', 'mar ', 'oozie:launcher:T=:W=:A=', 'Airflow HiveOperator task for a.'])
    job(`${unit.repeat(100_000)}(Stage-1)`);
  // In CPU time, which a loaded machine does not stretch.
  expect(process.cpuUsage(began).user / 1000).toBeLessThan(2000);
});
