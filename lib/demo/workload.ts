import { DAY_MS, HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { type Amounts, GPU, MEMORY, VCORES } from '../base/resources.js';
import type { Containers, Scenario, SimulatedApp } from './model.js';
import { Random } from './random.js';

export interface Workload {
  seed: number;
  /** A local midnight. */
  from: number;
  days: number;
  appsPerDay: number;
  /** By default, one for each kind of account below. */
  users?: number;
  /** Queues beyond the usual five. */
  extraQueues?: number;
  meanAppMinutes?: number;
  /** Apps that run throughout and change size. */
  longLivedApps?: number;
  /** The users beyond the usual ones each have jobs of their own, about three for every two users. */
  hasOwnJobs?: boolean;
}

interface Account {
  user: string;
  queue: string;
  type: string;
  tasks: string[];
  size: Amounts;
  mostContainers: number;
  /** The local hour around which it submits most, on working days if that is in office hours. */
  busiestHour: number;
  /** Whom a service account works for. */
  actsFor?: string[];
}

export const MASTER: Amounts = { [MEMORY]: 2048, [VCORES]: 1 };
export const NODE: Amounts = { [MEMORY]: 131_072, [VCORES]: 32 };
const SMALL: Amounts = { [MEMORY]: 4096, [VCORES]: 1 };
const MEDIUM: Amounts = { [MEMORY]: 8192, [VCORES]: 2 };
const LARGE: Amounts = { [MEMORY]: 24_576, [VCORES]: 3 };
const WITH_GPU: Amounts = { [MEMORY]: 32_768, [VCORES]: 4, [GPU]: 1 };
const SCALING_INTERVAL_MS = 37 * MINUTE_MS;
const HEADROOM = 1.1;

const QUEUES = {
  'root.etl.batch': 0.35,
  'root.etl.streaming': 0.15,
  'root.finance': 0.15,
  'root.ml': 0.15,
  'root.adhoc': 0.2,
};

// biome-ignore format: a table reads best with a row on a line
const ACCOUNTS: Account[] = [
  { user: 'etl', queue: 'root.etl.batch', type: 'SPARK', tasks: ['load-orders', 'compact-events', 'build-sessions'], size: MEDIUM, mostContainers: 24, busiestHour: 2 },
  { user: 'hive', queue: 'root.adhoc', type: 'TEZ', tasks: ['HIVE-query'], size: SMALL, mostContainers: 30, busiestHour: 14, actsFor: ['analyst_1', 'analyst_2', 'fin_planning'] },
  { user: 'fin_reports', queue: 'root.finance', type: 'SPARK', tasks: ['ledger-rollup', 'revenue, by region'], size: MEDIUM, mostContainers: 16, busiestHour: 7 },
  { user: 'airflow', queue: 'root.etl.batch', type: 'MAPREDUCE', tasks: ['distcp', 'risk-scores'], size: SMALL, mostContainers: 40, busiestHour: 22 },
  { user: 'analyst_1', queue: 'root.adhoc', type: 'SPARK', tasks: ['notebook', 'churn-cohorts'], size: LARGE, mostContainers: 8, busiestHour: 11 },
  { user: 'ml_train', queue: 'root.ml', type: 'SPARK', tasks: ['train-ranker', 'tune-embeddings'], size: WITH_GPU, mostContainers: 4, busiestHour: 16 },
  { user: 'ml_features', queue: 'root.ml', type: 'SPARK', tasks: ['feature-backfill'], size: LARGE, mostContainers: 10, busiestHour: 19 },
  { user: 'fin_planning', queue: 'root.finance', type: 'TEZ', tasks: ['forecast'], size: SMALL, mostContainers: 20, busiestHour: 10 },
  { user: 'analyst_2', queue: 'root.adhoc', type: 'SPARK', tasks: ['notebook'], size: MEDIUM, mostContainers: 10, busiestHour: 15 },
  { user: 'sandbox', queue: 'root.adhoc', type: 'SPARK', tasks: ['spark-shell'], size: MEDIUM, mostContainers: 6, busiestHour: 13 },
];

/** Batch jobs in stages, long-lived apps that change size, and a cluster that scales with them. */
export function generateScenario(workload: Workload): Scenario {
  const { seed, from, days, appsPerDay, users = ACCOUNTS.length, extraQueues = 0, longLivedApps = 3 } = workload;
  const random = new Random(seed);
  const extra = Array.from({ length: extraQueues }, (_, index) => `root.projects.p${index}`);
  const accounts = Array.from({ length: users }, (_, index): Account => {
    const kind = ACCOUNTS[index % ACCOUNTS.length] as Account;
    if (index < ACCOUNTS.length) return kind;
    return {
      ...kind,
      user: `${kind.user}_${index}`,
      queue: extra[index % extraQueues] ?? kind.queue,
      tasks: workload.hasOwnJobs ? kind.tasks.map((task) => `${task}-${inLetters(index)}`) : kind.tasks,
      actsFor: undefined,
    };
  });

  const end = from + days * DAY_MS;
  const apps: SimulatedApp[] = [];
  for (let index = 0; index < longLivedApps; index++) apps.push(longLivedApp(random, index, from, end));
  while (apps.length < longLivedApps + days * appsPerDay) {
    const account = random.favouring(accounts);
    const started = random.between(from, end - 1);
    if (random.next() > eagerness(account, started, from)) continue;
    apps.push(batchApp(random, account, started, (workload.meanAppMinutes ?? 20) * MINUTE_MS));
  }

  const extraShare = extraQueues > 0 ? 0.2 : 0;
  const queues = Object.fromEntries([
    ...Object.entries(QUEUES).map(([queue, share]) => [queue, share * (1 - extraShare)]),
    ...extra.map((queue) => [queue, extraShare / extraQueues]),
  ]);
  const created = from - HOUR_MS;
  return { created, apps, queues, capacity: scaleTo(apps, created, end + DAY_MS) };
}

/** Digits would be masked, and so would not tell jobs apart. */
function inLetters(number: number): string {
  return String(number).replace(/\d/g, (digit) => 'ghijklmnop'.charAt(Number(digit)));
}

/** From 0 to 1: how readily an account submits at a time. */
function eagerness({ busiestHour }: Account, time: number, midnight: number): number {
  const hour = ((time - midnight) % DAY_MS) / HOUR_MS;
  const nearness = (1 + Math.cos(((hour - busiestHour) / 12) * Math.PI)) / 2;
  const weekday = new Date(time - (hour - 12) * HOUR_MS).getUTCDay();
  const isOff = (weekday === 0 || weekday === 6) && busiestHour >= 7 && busiestHour <= 19;
  return (0.1 + 0.9 * nearness ** 2) * (isOff ? 0.2 : 1);
}

function batchApp(random: Random, account: Account, started: number, meanLength: number): SimulatedApp {
  const launched = started + Math.round(500 + random.exponential(4000));
  const finished = launched + Math.round(5000 + random.exponential(meanLength));
  const holds: Containers[] = [{ from: launched, to: finished, count: 1, size: MASTER }];
  let stageStart = launched + 2000;
  for (let left = random.between(1, 3); left > 0; left--) {
    const to = left === 1 ? finished : random.between(stageStart, finished);
    holds.push({ from: stageStart, to, count: random.between(1, account.mostContainers), size: account.size });
    stageStart = to;
  }
  const luck = random.next();
  const name = random.favouring(account.tasks);
  const person = account.actsFor && `userid=${random.favouring(account.actsFor)}`;
  return {
    user: account.user,
    name,
    queue: account.queue,
    type: account.type,
    tags: person ?? (name === 'risk-scores' ? 'team:risk' : ''),
    started,
    launched,
    finished,
    outcome: luck < 0.05 ? 'FAILED' : luck < 0.07 ? 'KILLED' : 'SUCCEEDED',
    holds,
  };
}

function longLivedApp(random: Random, index: number, from: number, end: number): SimulatedApp {
  const started = from - random.between(MINUTE_MS, 50 * MINUTE_MS);
  const launched = started + 3000;
  const finished = Number.POSITIVE_INFINITY;
  const holds: Containers[] = [{ from: launched, to: finished, count: 1, size: MASTER }];
  for (let time = launched; time < end; ) {
    const to = time + random.between(2 * HOUR_MS, 14 * HOUR_MS);
    holds.push({ from: time, to: to < end ? to : finished, count: random.between(1, 8), size: MEDIUM });
    time = to;
  }
  const kind = { user: 'streaming', queue: 'root.etl.streaming', type: 'Apache Flink', tags: '' };
  return { ...kind, name: `event-stream-${index + 1}`, started, launched, finished, outcome: 'SUCCEEDED', holds };
}

/** An autoscaler with foresight: whole nodes, enough for the busiest minute of each interval. */
export function scaleTo(apps: SimulatedApp[], from: number, to: number): Scenario['capacity'] {
  const minutes = Math.ceil((to - from) / MINUTE_MS);
  const minuteOf = (time: number): number => Math.max(0, Math.min(minutes, Math.round((time - from) / MINUTE_MS)));
  const demandFor = (resource: string): Float64Array => {
    const changes = new Float64Array(minutes + 1);
    for (const { holds } of apps) {
      for (const hold of holds) {
        const amount = hold.count * (hold.size[resource] ?? 0);
        const [first, last] = [minuteOf(hold.from), minuteOf(hold.to)];
        changes[first] = (changes[first] as number) + amount;
        changes[last] = (changes[last] as number) - amount;
      }
    }
    let demand = 0;
    return changes.map((change) => {
      demand += change;
      return demand;
    });
  };
  const peakOf = (demand: Float64Array): number => demand.reduce((most, amount) => Math.max(most, amount), 0);
  const memory = demandFor(MEMORY);
  const gpus = demandFor(GPU);
  const hasGpus = peakOf(gpus) > 0;
  const nodesFor = (megabytes: number): number => Math.ceil((megabytes * HEADROOM) / (NODE[MEMORY] as number));
  const fewestNodes = Math.max(1, Math.ceil(nodesFor(peakOf(memory)) / 3));

  const steps: Scenario['capacity'] = [];
  for (let time = from; time < to; time += SCALING_INTERVAL_MS) {
    const busiest = (demand: Float64Array): number =>
      peakOf(demand.subarray(minuteOf(time), minuteOf(time + SCALING_INTERVAL_MS) + 1));
    const nodes = Math.max(fewestNodes, nodesFor(busiest(memory)));
    const size = { [MEMORY]: nodes * (NODE[MEMORY] as number), [VCORES]: nodes * (NODE[VCORES] as number) };
    steps.push({ from: time, size: hasGpus ? { ...size, [GPU]: Math.max(1, busiest(gpus)) } : size });
  }
  return steps;
}
