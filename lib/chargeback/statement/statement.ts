import { compare, entryOf } from '../../base/collections.js';
import { type Gap, groupIn } from '../../clusters/gaps.js';
import { RESERVED_TEAMS, START_UP } from '../../settings/chargeback.js';
import type { Reconciliation } from '../bill/reconciliation.js';
import type { BudgetStatus } from '../budget/status.js';
import { TeamTotals } from '../team-totals.js';

export interface StatementScope {
  /** YYYY-MM. */
  month: string;
  /**
   * A name, a pattern or a group.
   * @default every cluster
   */
  cluster?: string;
}

export const MONEY_FIGURES = ['cost', 'failedCost', 'killedCost', 'sharedIdleCost'] as const;
const USAGE_FIGURES = ['vcoreSeconds', 'memorySeconds', 'gpuSeconds'] as const;
export const FIGURES = [...MONEY_FIGURES, ...USAGE_FIGURES];

/** Money is in cents, and memory in megabyte-seconds. */
export type StatementFigures = Record<(typeof FIGURES)[number], bigint>;

/** A month of the `cost` table's rows for one cluster, team, user and queue. */
export interface MonthCharge extends StatementFigures {
  cluster: string;
  currency: string;
  team: string;
  user: string;
  queue: string;
  firstDay: string;
  lastDay: string;
}

export type UserCost = Pick<MonthCharge, 'currency' | 'team' | 'user' | 'cost'>;

/** A price, in words, and the first and last day of a group's clusters that it priced. */
export interface Rate {
  group: string;
  price: string;
  from: string;
  to: string;
  /** The teams that it charged. Clusters of one group can have different prices, and different teams. */
  teams: string[];
}

export interface Revision {
  number: number;
  /** ISO time, in UTC. */
  issuedAt: string;
  /** Why it was made, in the words of whoever issued it. */
  reason?: string;
}

export interface TeamChange {
  currency: string;
  team: string;
  issued: bigint;
  now: bigint;
}

export interface Statement extends StatementScope {
  /** Set if this is one team's part, with nothing of any other. */
  team?: string;
  /** The clusters with a day in the month, or that should have had one. */
  clusters: string[];
  /** The time zone of each cluster that has a charge. */
  timeZones: Record<string, string>;
  gaps: Gap[];
  charges: MonthCharge[];
  /** Each cluster's group. This and the next three are lacking in a revision that release 0.1.0 issued. */
  groups?: Record<string, string>;
  /** Clusters that were taken out of the figures. */
  excluded?: string[];
  rates?: Rate[];
  /** Days whose cost the current settings would not give, or that rests on a guess. */
  priceDoubts?: Gap[];
  /** One for each bill that is the price of a day. */
  bills?: Reconciliation[];
  /** Budgets cover all clusters, even if the statement does not. A change of budget makes no new revision. */
  budgets?: BudgetStatus[];
  previous: { month: string; hasGaps: boolean; costs: UserCost[] };
  /** Undefined for a draft. */
  revision?: Revision;
  /** How this differs from the newest revision before it. */
  since?: { revision: Revision; changes: TeamChange[] };
}

export interface StatementLine extends StatementFigures {
  name: string;
  /** Undefined if the month before has no cost at all in this currency. */
  previousCost: bigint | undefined;
}

export interface TeamLine extends StatementLine {
  users: StatementLine[];
}

/** Amounts in different currencies are never added, so each has a section. Its `name` is the currency. */
export interface Section extends StatementLine {
  teams: TeamLine[];
}

export function noFigures(): StatementFigures {
  return {
    cost: 0n,
    failedCost: 0n,
    killedCost: 0n,
    sharedIdleCost: 0n,
    vcoreSeconds: 0n,
    memorySeconds: 0n,
    gpuSeconds: 0n,
  };
}

function totalOf(name: string, lines: readonly StatementLine[]): StatementLine {
  const total: StatementLine = { name, ...noFigures(), previousCost: undefined };
  for (const line of lines) {
    for (const figure of FIGURES) total[figure] += line[figure];
    if (line.previousCost !== undefined) total.previousCost = (total.previousCost ?? 0n) + line.previousCost;
  }
  return total;
}

function largestFirst(a: StatementLine, b: StatementLine): number {
  const byKind = RESERVED_TEAMS.indexOf(a.name) - RESERVED_TEAMS.indexOf(b.name);
  return byKind || compare(b.cost, a.cost) || compare(a.name, b.name);
}

/** Start-up has a line of its own under its team, like a user. */
function lineNameOf({ user, queue }: MonthCharge): string {
  return queue === START_UP ? START_UP : user;
}

export function currenciesOf({ charges }: { charges: readonly UserCost[] }): string[] {
  return [...new Set(charges.map((charge) => charge.currency))].sort();
}

/** Whoever was charged in either month has a line, so that both months' columns add up. */
export function sectionsOf(statement: Statement): Section[] {
  // A team that has nothing this month still sees what it had.
  const isEmptyPart = statement.team !== undefined && statement.charges.length === 0;
  return currenciesOf(isEmptyPart ? { charges: statement.previous.costs } : statement).map((currency) => {
    const previous = statement.previous.costs.filter((each) => each.currency === currency);
    const teams = new Map<string, Map<string, StatementLine>>();
    const lineOf = ({ team, user }: UserCost): StatementLine =>
      entryOf(
        entryOf(teams, team, () => new Map()),
        user,
        () => ({ name: user, ...noFigures(), previousCost: previous.length > 0 ? 0n : undefined }),
      );
    for (const each of previous) lineOf(each).previousCost = each.cost;
    for (const charge of statement.charges) {
      if (charge.currency !== currency) continue;
      const line = lineOf({ ...charge, user: lineNameOf(charge) });
      for (const figure of FIGURES) line[figure] += charge[figure];
    }
    const teamLines = [...teams].map(([team, byUser]) => {
      const users = [...byUser.values()].sort(largestFirst);
      return { ...totalOf(team, users), users };
    });
    return { ...totalOf(currency, teamLines), teams: teamLines.sort(largestFirst) };
  });
}

export function costsByUser(charges: readonly MonthCharge[]): UserCost[] {
  const costs = new Map<string, UserCost>();
  for (const charge of charges) {
    const { currency, team, cost } = charge;
    const user = lineNameOf(charge);
    entryOf(costs, `${currency}\n${team}\n${user}`, () => ({ currency, team, user, cost: 0n })).cost += cost;
  }
  return [...costs.values()];
}

export interface GroupLine {
  group: string;
  clusters: number;
  currency: string;
  cost: bigint;
}

/** Largest first. */
export function costsByGroup({ charges, groups = {} }: Statement): GroupLine[] {
  const lines = new Map<string, GroupLine & { names: Set<string> }>();
  for (const { cluster, currency, cost } of charges) {
    const group = groupIn(groups, cluster);
    const line = entryOf(lines, `${currency}\n${group}`, () => ({
      group,
      currency,
      clusters: 0,
      cost: 0n,
      names: new Set<string>(),
    }));
    line.clusters = line.names.add(cluster).size;
    line.cost += cost;
  }
  return [...lines.values()].sort(
    (a, b) => compare(a.currency, b.currency) || compare(b.cost, a.cost) || compare(a.group, b.group),
  );
}

/** The teams whose totals differ. */
export function teamChanges(issued: readonly MonthCharge[], now: readonly MonthCharge[]): TeamChange[] {
  const totals = new TeamTotals();
  totals.add('before', issued);
  totals.add('after', now);
  return totals
    .all()
    .flatMap(({ currency, team, before, after }) =>
      before === after ? [] : { currency, team, issued: before, now: after },
    );
}

/** Seconds as hours with a fixed number of decimals. */
export function hoursOf(seconds: bigint, decimals: number, perUnit = 1): string {
  return (Number(seconds) / 3600 / perUnit).toFixed(decimals);
}
