import { compare, groupBy, total } from '../base/collections.js';
import { divideRounded, roundTogether, sum } from '../base/money.js';
import { type Amounts, addAmounts } from '../base/resources.js';
import { IDLE, START_UP, UNMEASURED } from '../settings/chargeback.js';
import type { AppCostRow } from '../tables/app-cost.js';
import type { CostRow, Payee } from '../tables/cost.js';
import type { JobRow } from '../tables/jobs.js';
import type { AppList } from './app-list.js';
import type { Tariff } from './tariffs.js';
import { compareTeams } from './teams.js';

export interface JobAccount {
  row: JobRow;
  /** Places in the day's `AppList`. */
  apps: number[];
  largestApp: number;
}

/** One person's jobs for one team in one queue. */
export interface Account extends Pick<Payee, 'team' | 'user' | 'queue'> {
  jobs: readonly JobAccount[];
}

export interface DayCharges {
  cost: CostRow[];
  appCosts: Iterable<AppCostRow>;
  /** Vcores moved money on this day. */
  restsOnVcores: boolean;
}

export interface DivisionRules {
  currency: string;
  priceList: string;
  group: string;
  sharesIdle: boolean;
  /** The team that owns the whole cluster. */
  owner: string | undefined;
  isPartial: boolean;
}

/** A row of `cost` before rounding. */
interface Unrounded {
  account: Account;
  failed: bigint;
  killed: bigint;
  rest: bigint;
  idle: bigint;
  startUp: bigint;
}

export function comparePayees(a: Account, b: Account): number {
  return compareTeams(a.team, b.team) || compare(a.user, b.user) || compare(a.queue, b.queue);
}

/**
 * Rounds the day, then its teams, their rows, the rows' jobs and the jobs' apps. Each level sums to the one above, and
 * each amount is within a cent of its exact value, however many small parts it has.
 */
export function divideDay(
  accounts: readonly Account[],
  apps: AppList,
  tariff: Tariff,
  rules: DivisionRules,
): { jobs: JobRow[]; charges: DayCharges } {
  const { rows, denominator, markUp } = withLeftovers(
    accounts.map((account) => ownCost(account, apps, tariff)),
    tariff,
    rules,
  );
  const division = new Division(apps, tariff, rules, denominator, markUp);
  const cost = roundRows(rows, denominator).map(([row, rowCost]) => division.chargeRow(row, rowCost));
  const jobs = accounts.flatMap((account) => account.jobs);
  return {
    jobs: jobs.map(({ row }) => row),
    charges: {
      cost,
      appCosts: { [Symbol.iterator]: () => division.appCosts(jobs) },
      restsOnVcores: tariff.restsOnVcores ?? false,
    },
  };
}

/** Hands each rounded row of `cost` down to its jobs, whose rows get their charge, and on to their apps. */
class Division {
  private readonly costOfApp: BigInt64Array;
  private readonly idleOfApp: BigInt64Array;

  constructor(
    private readonly apps: AppList,
    private readonly tariff: Tariff,
    private readonly rules: DivisionRules,
    private readonly denominator: bigint,
    private readonly markUp: bigint,
  ) {
    this.costOfApp = new BigInt64Array(apps.size);
    this.idleOfApp = new BigInt64Array(apps.size);
  }

  chargeRow({ account, failed, killed, rest, idle, startUp }: Unrounded, cost: bigint): CostRow {
    const { team, user, queue, jobs } = account;
    const parts = roundTogether([failed, killed, rest, idle, startUp], this.denominator, cost);
    const [failedCost = 0n, killedCost = 0n, , idleCost = 0n, startUpCost = 0n] = parts;
    const sharedIdleCost = team === IDLE ? 0n : idleCost + startUpCost;
    const { costs, idles } = this.divide(
      jobs.map((job) => job.apps),
      cost,
      sharedIdleCost,
    );
    const used: Amounts = {};
    for (const [index, job] of jobs.entries()) {
      job.row.charge = this.chargeJob(job, costs[index] ?? 0n, idles[index] ?? 0n);
      addAmounts(used, job.row.used);
    }
    return {
      team,
      user,
      queue,
      apps: total(jobs.map((job) => job.row.apps)),
      used,
      cost,
      failedCost,
      killedCost,
      sharedIdleCost,
      startUpCost,
      billState: this.tariff.billState,
      currency: this.rules.currency,
      basis: this.tariff.basis,
      priceList: this.rules.priceList,
      group: this.rules.group,
    };
  }

  *appCosts(jobs: readonly JobAccount[]): Generator<AppCostRow> {
    // A reader that follows apps over midnight needs only the start of the file.
    for (const spansDays of [true, false]) {
      for (const { row, apps } of jobs) {
        for (const app of apps) if (this.apps.spansDays(app) === spansDays) yield this.appCost(row, app);
      }
    }
  }

  private appCost({ team, user, queue, job }: JobRow, app: number): AppCostRow {
    return {
      id: this.apps.idOf(app),
      team,
      user,
      queue,
      job,
      cost: this.costOfApp[app] ?? 0n,
      sharedIdleCost: this.idleOfApp[app] ?? 0n,
      currency: this.rules.currency,
      outcome: this.apps.outcomeOf(app),
      spansDays: this.apps.spansDays(app),
    };
  }

  private chargeJob({ apps, largestApp }: JobAccount, cost: bigint, sharedIdleCost: bigint): JobRow['charge'] {
    const { currency } = this.rules;
    const charge = { cost, sharedIdleCost, failedCost: 0n, killedCost: 0n, largestAppCost: 0n, currency };
    const { costs, idles } = this.divide(
      apps.map((app) => [app]),
      cost,
      sharedIdleCost,
    );
    apps.forEach((app, member) => {
      const appCost = costs[member] ?? 0n;
      const appIdle = idles[member] ?? 0n;
      this.costOfApp[app] = appCost;
      this.idleOfApp[app] = appIdle;
      if (app === largestApp) charge.largestAppCost = appCost;
      const outcome = this.apps.outcomeOf(app);
      if (outcome === 'failed') charge.failedCost += appCost - appIdle;
      if (outcome === 'killed') charge.killedCost += appCost - appIdle;
    });
    return charge;
  }

  /** Divides a rounded amount among sets of apps. Its idle part follows the cost, so it never passes it. */
  private divide(members: number[][], cost: bigint, idle: bigint): { costs: bigint[]; idles: bigint[] } {
    const exact = members.map((some) => this.tariff.costOf(some) * this.markUp);
    const costs = roundTogether(exact, this.denominator, cost);
    if (idle <= 0n) return { costs, idles: [] };
    const exactIdles = costs.map((each) => each * idle);
    return { costs, idles: roundTogether(exactIdles, cost, idle) };
  }
}

function ownCost(account: Account, apps: AppList, tariff: Tariff): Unrounded {
  const byOutcome: Record<'failed' | 'killed' | 'rest', number[]> = { failed: [], killed: [], rest: [] };
  for (const job of account.jobs) {
    for (const app of job.apps) {
      const outcome = apps.outcomeOf(app);
      byOutcome[outcome === 'failed' || outcome === 'killed' ? outcome : 'rest'].push(app);
    }
  }
  const { costOf } = tariff;
  const { failed, killed, rest } = byOutcome;
  return { account, failed: costOf(failed), killed: costOf(killed), rest: costOf(rest), idle: 0n, startUp: 0n };
}

/**
 * Assigns the cost of the capacity that no known app held. An app's charge is its own cost × `markUp` ÷ `denominator`.
 */
function withLeftovers(
  own: Unrounded[],
  tariff: Tariff,
  { owner, sharesIdle, isPartial }: DivisionRules,
): { rows: Unrounded[]; denominator: bigint; markUp: bigint } {
  const { startUp } = tariff;
  const idle = isPartial ? 0n : tariff.unused;
  const unmeasured = tariff.unknown + tariff.unused - idle;
  const inUse = sum(own.map(exactOf));
  const isShared = sharesIdle && owner === undefined && inUse > 0n;
  // Sharing in proportion divides by the cost of all use, so everything else is multiplied by it.
  const scale = isShared ? inUse : 1n;
  const rows = own.map((row) => ({
    account: row.account,
    failed: row.failed * scale,
    killed: row.killed * scale,
    rest: row.rest * scale,
    idle: isShared ? exactOf(row) * idle : 0n,
    startUp: isShared ? exactOf(row) * startUp : 0n,
  }));
  if (!isPartial && !isShared) rows.push(leftover(owner ?? IDLE, '', { idle }));
  // No app can have run while the cluster was starting, so that time is known even on a partial day.
  if (startUp > 0n && !isShared) rows.push(leftover(owner ?? IDLE, START_UP, { startUp }));
  if (isPartial || unmeasured > 0n) rows.push(leftover(UNMEASURED, '', { rest: unmeasured * scale }));
  return {
    rows: rows.sort((a, b) => comparePayees(a.account, b.account)),
    denominator: tariff.denominator * scale,
    markUp: isShared ? inUse + idle + startUp : 1n,
  };
}

function leftover(team: string, queue: string, { rest = 0n, idle = 0n, startUp = 0n }): Unrounded {
  return { account: { team, user: '', queue, jobs: [] }, failed: 0n, killed: 0n, rest, idle, startUp };
}

function exactOf({ failed, killed, rest, idle, startUp }: Unrounded): bigint {
  return failed + killed + rest + idle + startUp;
}

function roundRows(rows: readonly Unrounded[], denominator: bigint): [Unrounded, bigint][] {
  const byTeam = groupBy(rows, (row) => row.account.team);
  const teams = [...byTeam.values()];
  const exactTeams = teams.map((members) => sum(members.map(exactOf)));
  const teamCosts = roundTogether(exactTeams, denominator, divideRounded(sum(exactTeams), denominator));
  return teams.flatMap((members, team) => {
    const costs = roundTogether(members.map(exactOf), denominator, teamCosts[team] ?? 0n);
    return members.map((row, member): [Unrounded, bigint] => [row, costs[member] ?? 0n]);
  });
}
