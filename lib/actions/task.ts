import type { Day } from '../base/calendar.js';
import type { UserError } from '../base/errors.js';
import type { StoredCost } from '../chargeback/stored-cost.js';
import type { TeamTotals } from '../chargeback/team-totals.js';
import type { ClusterAccess } from '../clusters/access.js';
import type { Status } from '../ledger/day.js';
import type { UserTotals } from '../ledger/user-tally.js';
import type { ChargebackSettings } from '../settings/chargeback.js';
import { clustersOf } from '../settings/settings.js';
import type { CostRow } from '../tables/cost.js';
import type { LeaderRow } from '../tables/leader-board.js';

/** All that work on a store needs from outside. */
export interface StoreTask extends Omit<ClusterAccess, 'cluster'> {
  /** When undefined, each cluster's stored price list is used. */
  chargeback?: ChargebackSettings;
  /** The clusters that the settings name, if they name any and the run was not told which to take. */
  listed?: readonly string[];
  /** An error in the chargeback settings. It is thrown only after the poll is stored. */
  priceError?: UserError;
  /** Asked after each day. Once it is true, the work stops and says where to resume. */
  outOfTime?: () => boolean;
  /** Called for each finished day, with the details if the day was written. */
  onDay?: (day: DayOutcome, detail: DayDetail | undefined) => void;
  /** Gathers the cost of the days that are priced again. */
  totals?: TeamTotals;
}

export type ClusterTask = StoreTask & ClusterAccess;

/** For a cluster that is known from the store alone. */
export function taskFor(task: StoreTask, name: string): ClusterTask {
  return { ...task, cluster: clustersOf({ cluster: name })[0] as ClusterTask['cluster'] };
}

export interface DayOutcome {
  cluster: string;
  date: string;
  /** `unknown`: the day lies in the future or outside the cluster's life, and nothing was written. */
  status: Status | 'unknown';
  reasons: string[];
  closed: boolean;
  apps: number;
  /** The files written. Empty if the stored day was better and was kept. */
  keys: string[];
  /** The day began before the cluster's first poll. */
  backfilled: boolean;
}

export interface DayDetail {
  day: Day;
  everyone: UserTotals;
  leaders: LeaderRow[];
  /** The day's rows of `cost`, new or as they stand in the store. Undefined if it has no price. */
  cost?: readonly CostRow[] | StoredCost;
}

export interface DaysOutcome {
  days: DayOutcome[];
  /** The first day left undone for lack of time. */
  resumeFrom?: string;
}
