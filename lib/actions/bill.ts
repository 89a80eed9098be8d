import { addDays, Calendar } from '../base/calendar.js';
import { joinErrors, type UserError } from '../base/errors.js';
import { type BillInUse, billsOf, billsOfChoice, storedSettings } from '../chargeback/bill/in-use.js';
import { type TeamTotal, TeamTotals } from '../chargeback/team-totals.js';
import type { DayRange } from '../tables/stored-days.js';
import type { StoreTask } from './task.js';

/** AWS can change a month for weeks after its end, and EMR lists ended clusters for two months. */
const RECENT_DAYS = 92;

export interface BillRequest extends DayRange {
  /** Only the bills that price these clusters are read. */
  cluster?: string;
  /**
   * The read is a side effect of other work, so an unchanged bill is skipped and an unfinished delivery is no error.
   */
  isInPassing?: boolean;
  /** Stores the extracts, and leaves pricing the days to the caller. */
  readsOnly?: boolean;
}

export interface ReadDelivery {
  bill: string;
  month: string;
  invoiced: boolean;
  /** The month's cost of all clusters. */
  total: string;
  currency: string;
}

export interface BillOutcome {
  deliveries: ReadDelivery[];
  /** How many days were priced again. */
  priced: number;
  totals: TeamTotal[];
  warnings: string[];
  /** Deliveries that were refused, and days that could not be priced. The others were taken. */
  error?: UserError;
}

/** Collects the outcome while the bills are read. */
export interface BillWork extends Omit<BillOutcome, 'totals' | 'error'> {
  totals: TeamTotals;
  errors: UserError[];
}

export async function billsToFollow({ store, chargeback, now }: StoreTask, request: BillRequest): Promise<BillInUse[]> {
  const since = request.from ?? addDays(Calendar.of('UTC').dateOf(now()), -RECENT_DAYS);
  // A poll or `price` uses only its own settings. A sweep uses the stored ones too.
  const isOwnOnly = chargeback && (request.isInPassing ?? request.readsOnly);
  const bills = billsOf([...(isOwnOnly ? [] : await storedSettings(store, since)), chargeback], since);
  if (request.cluster === undefined || bills.length === 0) return bills;
  const needed = await billsOfChoice(store, chargeback, request.cluster, { from: since, to: request.to });
  return bills.filter(({ bill }) => needed.has(bill));
}

/** Reads each new delivery of the bills that the prices name, and prices the days that it changes. */
export async function followBills(task: StoreTask, request: BillRequest = {}): Promise<BillOutcome> {
  const bills = await billsToFollow(task, request);
  const work: BillWork = { deliveries: [], priced: 0, totals: new TeamTotals(), warnings: [], errors: [] };
  for (const bill of bills) await (await import('./bill-follower.js')).followBill(task, bill, request, work);
  const { totals, errors, ...outcome } = work;
  return { ...outcome, totals: totals.all(), error: errors.length > 0 ? joinErrors(errors) : undefined };
}
