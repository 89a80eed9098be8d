import { type BillOutcome, type BillRequest, followBills } from '../actions/bill.js';
import type { StoreTask } from '../actions/task.js';
import { counted } from '../base/words.js';
import { print, warn } from './terminal.js';

/** Says what was read and priced, and then fails if any of the bill was refused. */
export function tellBills({ deliveries, priced, warnings, error }: BillOutcome, tell: (line: string) => void): void {
  for (const { bill, month, invoiced, total, currency } of deliveries) {
    tell(
      `Read the bill for ${month}${invoiced ? '' : ', which has no invoice yet,'} from ${bill}: ${total} ${currency}.`,
    );
  }
  if (priced > 0) tell(`Priced ${counted(priced, 'day')} by the bill.`);
  for (const warning of warnings) warn(warning);
  if (error) throw error;
}

/** Reads each new delivery, and compares the recent days with the bill even if there is no new one. */
export async function followBillsNow(task: StoreTask, request?: BillRequest): Promise<BillOutcome> {
  const outcome = await followBills(task, request);
  tellBills(outcome, print);
  return outcome;
}

/** Reads the bills only if they have changed, for frequent runs such as `poll`. */
export async function followBillsInPassing(task: StoreTask): Promise<void> {
  // With a mistake in its chargeback settings, a run does not know which bill is meant.
  if (!task.priceError) await followBillsNow(task, { isInPassing: true });
}
