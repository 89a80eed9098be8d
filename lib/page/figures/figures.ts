import type { Period } from '../../analysis/periods.js';
import type { Finding } from '../../analysis/savings/finding.js';
import { UNKNOWN } from '../../analysis/usage.js';
import { compare, groupBy } from '../../base/collections.js';
import type { BudgetStatus } from '../../chargeback/budget/status.js';
import { describeGaps, type Gap, groupIn } from '../../clusters/gaps.js';
import { RESERVED_TEAMS } from '../../settings/chargeback.js';
import type { Group, Team } from './breakdown.js';
import type { Capacity } from './capacity.js';
import type { Movers } from './movers.js';
import type { LimitFigures, QueueFigures } from './queues.js';
import { type Daily, sumDaily } from './series.js';
import { type ClusterDay, type DateStatus, lacksOf, statusesOf } from './statuses.js';
import { type Lacks, lacking, largestFirst, type Named, type Sums, sumMoney, sumOf } from './sums.js';

/** Figures that reveal every team's use, and so are never on one team's page. */
export interface ClusterFigures {
  capacity: Capacity;
  queues: QueueFigures[];
  limits: LimitFigures[];
}

export interface Findings {
  period: Period;
  wholeDays: number;
  findings: Finding[];
}

/** All that one reading of the store gives, from which any page of those days is cut. */
export interface Gathered {
  dates: string[];
  /** The name, pattern or group that was asked for. */
  cluster: string | undefined;
  /** By cluster. */
  groupOf: Record<string, string>;
  days: ClusterDay[];
  gaps: Gap[];
  warnings: string[];
  teams: Team[];
  movers: Movers;
  savings: Findings;
  /** For the month of the last day, on all clusters. */
  budgets: BudgetStatus[];
  ofClusters: ClusterFigures;
}

export interface Consumer extends Named {
  daily: Daily;
}

/** All that a page shows. The sections get nothing else. */
export interface PageFigures
  extends Lacks,
    Pick<Gathered, 'dates' | 'cluster' | 'groupOf' | 'gaps' | 'movers' | 'savings' | 'budgets'> {
  /** Set on one team's page. */
  team: string | undefined;
  statuses: DateStatus[];
  clusters: string[];
  timeZones: string[];
  /** What the figures leave out or count twice, besides what the days' statuses say. */
  notes: string[];
  /** The currency of the most days comes first. */
  currencies: string[];
  total: Sums & { daily: Daily };
  /** Each of these is in order, largest first. A person who worked for two teams is one of `people`. */
  teams: Team[];
  people: Consumer[];
  groups: Group[];
  ofClusters: ClusterFigures | undefined;
}

/** The page names these days in its first warning and its list of days. The other kinds need somebody to act. */
const ROUTINE: readonly Gap['kind'][] = [
  'missing',
  'partial',
  'estimated',
  'imported',
  'unpriced',
  'open',
  'provisional',
];

export function isRealTeam(name: string): boolean {
  return name !== UNKNOWN && !RESERVED_TEAMS.includes(name);
}

export function figuresOfAll(gathered: Gathered): PageFigures {
  const { dates, cluster, groupOf, days, warnings, movers, savings, budgets, ofClusters } = gathered;
  const gaps = withoutNeedlessPrices(gathered.gaps, days);
  const pressing = gaps.filter(({ kind }) => !ROUTINE.includes(kind));
  const used = groupsInUse(gathered);
  const teams = gathered.teams.map((team) => {
    const own = daysConcerning(team, gathered, used);
    const { lacksUse, lacksCost } = lacksOf(own.days, own.gaps, true);
    // Capacity that no app held has no usage, so its usage is never marked as incomplete.
    return lacking(team, { lacksUse: lacksUse && team.people.some(isWork), lacksCost });
  });
  return {
    ...{ dates, cluster, groupOf, gaps, movers, savings, budgets, ofClusters, team: undefined },
    ...summed(teams, { dates, groupOf, days, gaps }, false),
    clusters: Object.keys(groupOf).sort(),
    notes: [...describeGaps(pressing, groupOf), ...warnings],
  };
}

/**
 * Takes one team's part. A gap's own words can name other teams' clusters and count their apps, so only the days'
 * statuses are kept. The team's share of idle capacity would tell how much the others used.
 */
export function figuresOfTeam(gathered: Gathered, team: Team): PageFigures {
  const { dates, cluster, groupOf, movers, savings } = gathered;
  const isOwn = (item: { team: string }): boolean => item.team === team.name;
  const clusters = team.groups.flatMap((group) => [...group.clusters].map((name) => [name, group.name] as const));
  const withoutIdle = { ...team, groups: team.groups.map((group) => ({ ...group, idle: {} })) };
  // A finding about a cluster or a group quotes everybody's use of it.
  const ofOthers = groupsOf(gathered.teams.filter((other) => other !== team && other.people.some(isWork)));
  const mayShow = (finding: Finding): boolean =>
    isOwn(finding) && (finding.user !== '' || !ofOthers.has(groupIn(groupOf, finding.subject)));
  return {
    ...{ dates, cluster, gaps: [], team: team.name, notes: [], ofClusters: undefined },
    ...summed([withoutIdle], daysConcerning(team, gathered, groupsInUse(gathered)), true),
    groupOf: Object.fromEntries(clusters),
    clusters: clusters.map(([name]) => name).sort(),
    budgets: gathered.budgets.filter(isOwn),
    movers: { ...movers, moves: movers.moves.filter(isOwn) },
    savings: { ...savings, findings: savings.findings.filter(mayShow) },
  };
}

type Days = Pick<Gathered, 'dates' | 'groupOf' | 'days' | 'gaps'>;

function groupsOf(teams: readonly Team[]): Set<string> {
  return new Set(teams.flatMap(({ groups }) => groups.map(({ name }) => name)));
}

/** The groups in which some team is known to have run an app. */
function groupsInUse({ teams }: Pick<Gathered, 'teams'>): Set<string> {
  return groupsOf(teams.filter(({ name, people }) => name !== UNKNOWN && people.some(isWork)));
}

/** The days of the groups that a team used. Where nobody's use is known, some of it may be this team's too. */
function daysConcerning(team: Team, { dates, groupOf, ...all }: Days, used: ReadonlySet<string>): Days {
  const own = new Set(team.groups.map(({ name }) => name));
  const mayConcern = (group: string): boolean => own.has(group) || !used.has(group);
  const days = all.days.filter(({ group }) => mayConcern(group));
  const gaps = all.gaps.filter((gap) => mayConcern(groupIn(groupOf, gap.cluster)));
  return { dates, groupOf, days, gaps: withoutNeedlessPrices(gaps, days) };
}

function isWork(person: { isWork: boolean }): boolean {
  return person.isWork;
}

/** Without chargeback, no day lacks a price. */
function withoutNeedlessPrices(gaps: Gap[], days: readonly ClusterDay[]): Gap[] {
  return days.some(({ isPriced }) => isPriced) ? gaps : gaps.filter(({ kind }) => kind !== 'unpriced');
}

type Summed = 'currencies' | 'total' | 'teams' | 'people' | 'groups' | 'timeZones' | 'statuses' | keyof Lacks;

function summed(teams: Team[], { dates, groupOf, days, gaps }: Days, isOneTeam: boolean): Pick<PageFigures, Summed> {
  const daysIn = groupBy(days, ({ group }) => group);
  const gapsIn = groupBy(gaps, ({ cluster }) => groupIn(groupOf, cluster));
  const total = { ...sumOf(teams), daily: sumDaily(teams) };
  const datesIn = (currency: string): number => total.daily.get(currency)?.filter(Boolean).length ?? 0;
  const currencies = Object.keys(total.cost).sort((a, b) => datesIn(b) - datesIn(a) || compare(a, b));
  const order = largestFirst(currencies);
  const joined = <Part extends Consumer>(parts: Part[]): [Consumer, Part[]][] =>
    [...groupBy(parts, ({ name }) => name)].map(([name, own]) => [{ name, ...sumOf(own), daily: sumDaily(own) }, own]);
  const groups = joined(teams.flatMap((team) => team.groups)).map(([group, parts]) => ({
    ...lacking(group, lacksOf(daysIn.get(group.name) ?? [], gapsIn.get(group.name) ?? [], isOneTeam)),
    clusters: new Set(parts.flatMap(({ clusters }) => [...clusters])),
    idle: sumMoney(parts.map(({ idle }) => idle)),
  }));
  return {
    ...lacksOf(days, gaps, isOneTeam),
    statuses: statusesOf(dates, days, gaps, isOneTeam),
    timeZones: [...new Set(days.map(({ summary }) => summary.time_zone))].sort(),
    currencies,
    total,
    teams: teams.toSorted(order),
    people: joined(teams.flatMap(({ people }) => people.filter(isWork)))
      .map(([person]) => person)
      .sort(order),
    groups: groups.sort(order),
  };
}
