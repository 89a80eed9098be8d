import { masked } from '../base/mask.js';
import { listOf, matches } from '../base/patterns.js';
import type { JobRule } from '../settings/chargeback.js';

/** Only the start of a name is looked at, as one can be a whole query. */
const LONGEST_NAME = 300;

/** What a tool calls every app unless told otherwise. Such a name alone would join the work of unrelated people. */
const DEFAULT_NAME = new RegExp(
  `^(?:${[
    'HIVE-\\*|Hive on Spark(?: \\(.*)?|PigLatin:DefaultJobName',
    '(?:arrow|airflow)-spark',
    'Spark shell|PySparkShell|pyspark-shell|SparkR|sparklyr|SparkSQL::.*|Apache Toree',
    'livy-(?:session|batch)-\\*',
    'Zeppelin.*|spark-shared_process',
    'QueryResult\\.jar',
    'Flink (?:session|per-job|Application) cluster',
    'distcp(?::.*)?',
    'N/A|\\*?',
  ].join('|')})$`,
  'i',
);

const OOZIE = /^oozie:(?:launcher|action):T=.*?:W=(.*?):A=(.*?):ID=/;
/** The first part of the worker's host name comes before the DAG and the task, and the run's date after them. */
const AIRFLOW = /^Airflow HiveOperator task for [^.]*\.(.+?)\.\d{4}-\d\d-\d\d/;
/** Hive on MapReduce names each stage by its query, cut in the middle. */
const HIVE_STAGE = /\s*\(Stage-\d+\)$/;

export interface NamedApp {
  name: string;
  /** Comma-separated. */
  tags: string;
}

/** The recurring job that an app is a run of. */
export function jobOf(app: NamedApp, person: string, rules: readonly JobRule[] = []): string {
  for (const rule of rules) {
    const name = nameByRule(rule, app);
    if (name) return name;
  }
  const job = scheduledName(app.name) ?? masked(withoutLiterals(app.name).slice(0, LONGEST_NAME)).trim();
  return DEFAULT_NAME.test(job) ? `${job} (${person})`.trimStart() : job;
}

function nameByRule({ name, names, tags }: JobRule, app: NamedApp): string | undefined {
  if (names && !listOf(names).some((pattern) => matches(pattern, app.name))) return undefined;
  if (!tags) return name;
  const tag = app.tags
    .toLowerCase()
    .split(',')
    .map((each) => each.trim())
    // YARN keeps tags as a set, in no order.
    .sort()
    .find((each) => each && listOf(tags).some((pattern) => matches(pattern.toLowerCase(), each)));
  return tag && (name ?? tag);
}

/** Actions, DAGs and tasks have fixed names, so `step1` and `step2` are two jobs. A workflow's name can hold a date. */
function scheduledName(name: string): string | undefined {
  const start = name.slice(0, LONGEST_NAME);
  const [, workflow, action] = OOZIE.exec(start) ?? [];
  if (workflow !== undefined) return `oozie: ${masked(workflow)} / ${action}`;
  const [, task] = AIRFLOW.exec(start) ?? [];
  return task && `airflow: ${task}`;
}

function withoutLiterals(name: string): string {
  const start = name.slice(0, LONGEST_NAME);
  if (!name.endsWith(')') || !HIVE_STAGE.test(name.slice(-20))) return name;
  // Hive's cut can fall inside a literal, so each half is read from the end that was not cut.
  const [head = '', ...rest] = start.replace(HIVE_STAGE, '').split('...');
  const tail = [...rest.join('...')].reverse().join('');
  const blanked = (text: string): string => text.replace(/'[^']*'?|"[^"]*"?/g, "'*'").replace(/\s+/g, ' ');
  return blanked(head) + (rest.length > 0 ? `...${[...blanked(tail)].reverse().join('')}` : '');
}
