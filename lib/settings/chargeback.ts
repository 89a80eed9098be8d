import type { Patterns } from '../base/patterns.js';
import { GPU } from '../base/resources.js';
/** An amount of money, or a rate. As text it keeps digits that a number would lose. */
export type Amount = number | string;

/** What a cluster costs, from a day until the next price that covers it. Give one of the three amounts, or a bill. */
export interface Price {
  /** The first day, as YYYY-MM-DD. */
  from: string;
  /**
   * Names, patterns or groups. On the same `from`, a price that names a cluster wins over one that names none.
   * @default every cluster in the store
   */
  clusters?: Patterns;
  /** The rate for an hour of one unit of each resource: `vcores`, `memory-gb` (1,024 MB), `yarn.io/gpu`. */
  perHour?: Record<string, Amount>;
  /** The whole cost of each cluster that the price covers. */
  perDay?: Amount;
  /** The whole cost of each cluster that the price covers, spread evenly over the month's days. */
  perMonth?: Amount;
  /**
   * What was really billed: the folder of an AWS cost and usage export, or a CSV file of `cluster,day,amount`. It is
   * an `s3://` address or, for the command, a path.
   */
  bill?: string;
}

/** Gives a team the apps that meet every condition stated. With no condition, it takes all that are left. */
export interface TeamRule {
  name: string;
  /** The person billed: the YARN account, or the one that a service account's `userid=` tag names. */
  users?: Patterns;
  /** Full paths, in which `root.` may be left out. A queue includes the queues below it. */
  queues?: Patterns;
  /** Matched whatever their case, as YARN puts tags in lower case. */
  tags?: Patterns;
  /** Names, patterns or groups. With no other condition, the team owns them, and pays for their idle time too. */
  clusters?: Patterns;
  /** Tags that the cluster must have in EMR, with the values that each may have. Like `clusters`, they make an owner. */
  clusterTags?: Record<string, Patterns>;
  /** The first day, as YYYY-MM-DD. */
  from?: string;
  /** The last day, included. */
  until?: string;
}

/** Names the job of the apps that meet every condition stated. Give `names`, `tags` or both. */
export interface JobRule {
  /** @default the tag that matched */
  name?: string;
  /** The apps' own names. */
  names?: Patterns;
  /** Matched whatever their case. */
  tags?: Patterns;
}

/** By the team's name: its amount for every month, or for each month (YYYY-MM) from which another amount holds. */
export type Budgets = Record<string, Amount | Record<string, Amount>>;

export interface ChargebackSettings {
  /**
   * An ISO 4217 code.
   * @default 'USD'
   */
  currency?: string;
  /** A day that no price covers has no cost, so an empty list turns chargeback off. */
  prices: Price[];
  /**
   * Who pays for unused capacity: the team `(idle)`, or everyone in proportion to their use.
   * @default 'separate'
   */
  idle?: 'separate' | 'shared';
  /** The first rule that matches wins. An app that matches none goes to the team `(unassigned)`. */
  teams?: TeamRule[];
  /** The first rule that matches wins. Any other app's job is its name, with dates, ids and numbers masked. */
  jobs?: JobRule[];
  /**
   * The accounts that are trusted to name the person behind an app in a `userid=` tag.
   * @default ['hive']
   */
  serviceAccounts?: Patterns;
  /**
   * Whether vcores take part in dividing a `perDay` or `perMonth` price.
   * @default they do, except on a day whose polls show that they only count containers
   */
  countVcores?: boolean;
  /** Resource types of your own that `perHour` may price even where a cluster lacks them. */
  customResources?: string[];
  /** What each team may spend in a month, in `currency`. Budgets do not affect any cost. */
  budgets?: Budgets;
}

export const DEFAULT_CURRENCY = 'USD';
export const DEFAULT_SERVICE_ACCOUNTS = ['hive'];

export const IDLE = '(idle)';
export const UNMEASURED = '(unmeasured)';
export const UNASSIGNED = '(unassigned)';
/** In the order in which they follow the real teams. */
export const RESERVED_TEAMS: readonly string[] = [UNASSIGNED, IDLE, UNMEASURED];

/** The queue name in the cost row for the time in which EMR was still starting a cluster. */
export const START_UP = '(start-up)';

/** Any other bill is an export's folder. */
export function isPlainCsv(bill: string): boolean {
  return /\.(csv|tsv|txt)$/i.test(bill);
}

export const MEMORY_GB = 'memory-gb';
/** The resource types that come with Hadoop, as prices name them. */
export const STANDARD_RESOURCES: readonly string[] = ['vcores', MEMORY_GB, GPU, 'yarn.io/fpga', 'nec.com/ve'];
