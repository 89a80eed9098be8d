import { type Charge, UNKNOWN, type UsageRow } from '../../analysis/usage.js';
import { Calendar } from '../../base/calendar.js';
import { type Amounts, GPU, MEMORY, VCORES } from '../../base/resources.js';
import { readAppUses } from '../../chargeback/app-use.js';
import { jobOf } from '../../chargeback/job-names.js';
import { isLeftover } from '../../chargeback/same-charges.js';
import { Teams } from '../../chargeback/teams.js';
import type { Terms } from '../../chargeback/terms.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import { IDLE, UNMEASURED } from '../../settings/chargeback.js';
import { appCostTable } from '../../tables/app-cost.js';
import { costTable } from '../../tables/cost.js';
import { jobsTable } from '../../tables/jobs.js';
import { leaderBoardTable } from '../../tables/leader-board.js';
import { fieldsOf, type Line } from '../../tables/line.js';
import { joinBatches, makeBatches, readRows, type TableFiles } from '../../tables/reader.js';

/** One cluster's day, and the store that has its tables. */
export interface DayFiles {
  store: TableFiles;
  day: SurveyedDay;
  group: string;
}

const COST = fieldsOf(costTable);
const JOB = fieldsOf(jobsTable);
const APP_COST = fieldsOf(appCostTable);

// Reading is most of an answer's time, so rows are made straight from the lines, of only the cells that it needs.
export function readCharges({ store, day }: DayFiles, itemized = false): Promise<Charge[] | undefined> {
  return joinBatches(makeBatches(store, costTable, day, (line) => chargeOf(line, itemized)));
}

function chargeOf(line: Line, itemized: boolean): Charge {
  return {
    team: line.text(COST.team),
    user: line.text(COST.user),
    queue: line.text(COST.queue),
    cost: line.cents(COST.cost),
    currency: line.currency(),
    apps: line.integer(COST.apps),
    used_MB_seconds: line.integer(COST.used_MB_seconds),
    failedCost: itemized ? line.cents(COST.failed_cost) : 0,
    killedCost: itemized ? line.cents(COST.killed_cost) : 0,
    sharedIdleCost: itemized ? line.cents(COST.shared_idle_cost) : 0,
  };
}

function blankRow({ day, group }: DayFiles, name = UNKNOWN): UsageRow {
  return {
    team: name,
    user: name,
    job: name,
    app: name,
    queue: name,
    type: name,
    cluster: day.cluster,
    group,
    day: day.date,
    isWork: true,
    cost: 0,
    idleCost: 0,
    failedCost: 0,
    memorySeconds: 0,
    failedMemorySeconds: 0,
    vcoreSeconds: 0,
    otherSeconds: undefined,
    runs: Number.NaN,
    failedRuns: 0,
    apps: 0,
    appName: undefined,
    hasEnded: undefined,
    killedCost: 0,
    largestApp: undefined,
  };
}

function withGpus(gpuSeconds: number, others: Amounts | undefined): Amounts | undefined {
  return gpuSeconds ? { ...others, [GPU]: gpuSeconds } : others;
}

/** `withCauses` adds what tells why a job cost what it did: its failures, its share of idle capacity and its GPUs. */
export function readJobRows(files: DayFiles, withCauses: boolean, itemized = false): Promise<UsageRow[] | undefined> {
  const makeRow = (line: Line): UsageRow => {
    const row = jobRow(files, line);
    if (withCauses) addCauses(row, line);
    if (itemized) addItems(row, line);
    return row;
  };
  return joinBatches(makeBatches(files.store, jobsTable, files.day, makeRow));
}

function jobRow(files: DayFiles, line: Line): UsageRow {
  const row = blankRow(files);
  row.team = line.text(JOB.team);
  row.user = line.text(JOB.user);
  row.job = line.text(JOB.job);
  row.queue = line.text(JOB.queue);
  row.type = line.text(JOB.application_type) || UNKNOWN;
  row.cost = line.cents(JOB.cost) ?? 0;
  row.memorySeconds = line.integer(JOB.used_MB_seconds);
  row.vcoreSeconds = line.integer(JOB.used_vcore_seconds);
  row.runs = line.integer(JOB.runs);
  return row;
}

function addCauses(row: UsageRow, line: Line): void {
  const others = line.isEmpty(JOB.used_other_seconds) ? undefined : line.value(JOB.used_other_seconds);
  row.otherSeconds = withGpus(line.integer(JOB.used_gpu_seconds), others);
  row.idleCost = line.cents(JOB.shared_idle_cost) ?? 0;
  row.failedCost = line.cents(JOB.failed_cost) ?? 0;
  row.failedMemorySeconds = line.integer(JOB.failed_MB_seconds) ?? 0;
  row.failedRuns = line.integer(JOB.failed_runs);
  row.apps = line.integer(JOB.apps);
}

function addItems(row: UsageRow, line: Line): void {
  row.killedCost = line.cents(JOB.killed_cost) ?? 0;
  if (line.isEmpty(JOB.largest_app_id)) return;
  row.largestApp = {
    id: line.uniqueText(JOB.largest_app_id),
    memorySeconds: line.integer(JOB.largest_app_MB_seconds) ?? 0,
    cost: line.cents(JOB.largest_app_cost) ?? 0,
  };
}

/** Whichever dimension is asked for, the row is named by its kind: idle, start-up or unmeasured. */
export function leftoverRow(files: DayFiles, { team, queue, cost }: Charge): UsageRow {
  const name = team === UNMEASURED ? UNMEASURED : queue || IDLE;
  return { ...blankRow(files, name), team, isWork: false, cost, idleCost: cost, runs: 0 };
}

/** Reads a row for each payer, for a priced day whose jobs are not known. */
export async function readPayerRows(files: DayFiles): Promise<UsageRow[]> {
  const stored = (await readRows(files.store, costTable, files.day)) ?? [];
  return stored
    .filter((row) => !isLeftover(row))
    .map((row) => ({
      ...blankRow(files),
      team: row.team,
      user: row.user,
      queue: row.queue,
      cost: Number(row.cost),
      idleCost: Number(row.shared_idle_cost),
      memorySeconds: row.used_MB_seconds,
      vcoreSeconds: row.used_vcore_seconds,
      otherSeconds: withGpus(row.used_gpu_seconds, row.used_other_seconds),
      apps: row.apps,
    }));
}

/** Reads a row for each YARN account. Imported days, and unpriced days from release 0.1.0, have nothing finer. */
export async function readAccountRows(files: DayFiles): Promise<UsageRow[]> {
  const columns = ['user', 'used_MB_seconds', 'used_vcore_seconds'] as const;
  return ((await readRows(files.store, leaderBoardTable, files.day, { columns })) ?? []).map((leader) => ({
    ...blankRow(files),
    user: leader.user,
    memorySeconds: leader.used_MB_seconds,
    vcoreSeconds: leader.used_vcore_seconds,
  }));
}

export type AppCharge = Pick<UsageRow, 'app' | 'team' | 'user' | 'queue' | 'job' | 'cost'>;

export function readAppCharges({ store, day }: DayFiles): Promise<AppCharge[] | undefined> {
  const makeRow = (line: Line): AppCharge => ({
    app: line.uniqueText(APP_COST.application_id),
    team: line.text(APP_COST.team),
    user: line.text(APP_COST.user),
    queue: line.text(APP_COST.queue),
    job: line.text(APP_COST.job),
    cost: line.cents(APP_COST.cost),
  });
  return joinBatches(makeBatches(store, appCostTable, day, makeRow));
}

/** A row for each app and queue, in batches. On a day with no price, `terms` names its payer and its job. */
export async function* readAppRows(
  files: DayFiles,
  charges: readonly AppCharge[],
  terms: Terms,
): AsyncGenerator<UsageRow[]> {
  const { store, day } = files;
  const unmatched = new Map(charges.map((charge) => [`${charge.app}\n${charge.queue}`, charge]));
  const teams = new Teams(terms);
  for await (const apps of readAppUses(store, day, Calendar.of(day.summary.time_zone).day(day.date))) {
    const rows: UsageRow[] = [];
    for (const app of apps) {
      for (const [index, { queue, used }] of app.queues.entries()) {
        const key = `${app.id}\n${queue}`;
        const charge = unmatched.get(key);
        unmatched.delete(key);
        const { team, user } = charge ?? teams.payerOf(app, queue);
        const row = blankRow(files);
        row.team = team;
        row.user = user;
        row.job = charge?.job ?? jobOf(app, user, terms.jobs);
        row.app = app.id;
        row.queue = queue;
        row.type = app.type || UNKNOWN;
        row.cost = charge?.cost ?? 0;
        row.memorySeconds = used[MEMORY] ?? 0;
        row.vcoreSeconds = used[VCORES] ?? 0;
        row.runs = Number(index === 0 && app.startedInDay);
        row.appName = app.name;
        row.hasEnded = app.endedInDay;
        rows.push(row);
      }
    }
    yield rows;
  }
  // Charges without an app are yielded too, so that none is lost. The caller notices from the sums that tables
  // disagree.
  yield [...unmatched.values()].map((charge) => ({ ...blankRow(files), ...charge }));
}
