import { Calendar, HOUR_MS } from '../base/calendar.js';
import { greatest, least, total } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { shortHash } from '../base/json.js';
import { formatMoney } from '../base/money.js';
import { daysAround, daysOfMonth } from '../base/month.js';
import { extractedMonths } from '../chargeback/bill/bills.js';
import type { BillInUse } from '../chargeback/bill/in-use.js';
import { isLookDue, readProgress, storeProgress } from '../chargeback/bill/progress.js';
import { versionOf } from '../sources/bill/deliveries.js';
import type { BillExtract } from '../sources/bill/extract.js';
import { listBillFiles, MidDeliveryError, NoBillError } from '../sources/bill/files.js';
import type { BillRequest, BillWork, ReadDelivery } from './bill.js';
import { priceBilledDays } from './bill-pricing.js';
import { type AvailableMonth, availableMonths } from './bill-reading.js';
import type { StoreTask } from './task.js';

/** No delivery takes this long, so one that still looks unfinished needs somebody's attention. */
const LONGEST_DELIVERY_MS = 3 * HOUR_MS;
/** EMR lists ended clusters for two months, so the days of the newest months can change though their bill does not. */
const RECENT_MONTHS = 3;

/** Updates one bill's extracts, and then the days that it prices. Failures are added to `work`. */
export async function followBill(
  task: StoreTask,
  inUse: BillInUse,
  request: BillRequest,
  work: BillWork,
): Promise<void> {
  const { store, now } = task;
  const { bill } = inUse;
  const { from, to, isInPassing, readsOnly } = request;
  const progress = await readProgress(store, bill);
  // A run for a range leaves other months unread, so it is not recorded as a check of the whole bill.
  const isWhole = !readsOnly && (from ?? to) === undefined;
  let isDone = true;
  const refused = (error: unknown): never[] => {
    if (!(error instanceof UserError)) throw error;
    isDone = false;
    const isUnderWay = error instanceof MidDeliveryError && now() - (error.since ?? now()) < LONGEST_DELIVERY_MS;
    if (isInPassing && isUnderWay) work.warnings.push(error.message);
    else work.errors.push(error);
    return [];
  };
  // Days can be priced again, and a statement issued, long after the export has been deleted.
  const unlisted = async (error: unknown): Promise<never[]> => {
    if (!(error instanceof NoBillError) || from === undefined || !(await extractedMonths(store, bill)).length)
      return refused(error);
    work.warnings.push(`There is no longer a bill at ${bill}, so what was read of it before is used.`);
    return [];
  };

  const files = await listBillFiles(bill).catch(unlisted);
  const look = { files: shortHash([inUse, versionOf(files)]), looked: now() };
  if (isInPassing && !isLookDue(progress, look.files, now())) return;
  if (isWhole) await storeProgress(store, bill, { ...progress, ...look, isDone: false });

  const available = isDone ? await availableMonths(task, inUse, files).catch(refused) : [];
  const today = Calendar.of('UTC').dateOf(now());
  const begun = available.filter(({ month }) => daysAround(month).to >= inUse.from && daysAround(month).from <= today);
  const due = begun.filter(({ month, version }, index) => {
    const days = daysAround(month);
    if (!isWhole) return days.to >= (from ?? '') && days.from <= (to ?? days.from);
    return index >= begun.length - RECENT_MONTHS || progress.months[month] !== version;
  });
  const taken: AvailableMonth[] = [];
  const take = async (billMonth: AvailableMonth): Promise<void> => {
    const extract = await billMonth.read();
    if (extract) work.deliveries.push(describe(bill, extract));
    taken.push(billMonth);
  };
  // A neighbouring month covers only a few hours of the wanted days, so its failure is only a warning. A day that lacks
  // those hours reports that itself.
  const refusedIn = (month: string, error: unknown): void => {
    const days = daysOfMonth(month);
    const isBeside = days.to < greatest(inUse.from, from ?? '') || days.from > (to ?? days.from);
    if (isBeside && error instanceof UserError) work.warnings.push(error.message);
    else refused(error);
  };
  for (const billMonth of due) {
    if (task.outOfTime?.()) isDone = false;
    else await take(billMonth).catch((error) => refusedIn(billMonth.month, error));
  }
  const [first, last] = [taken[0], taken.at(-1)];
  if (first && last && !readsOnly) {
    const [start, end] = [daysAround(first.month).from, daysAround(last.month).to];
    const range = { from: greatest(start, from ?? start), to: least(end, to ?? end) };
    const failures = work.errors.length;
    const hasFinished = await priceBilledDays(task, range, work).catch((error) => void refused(error));
    if (!hasFinished || work.errors.length > failures) isDone = false;
    else for (const { month, version } of taken) progress.months[month] = version;
  }
  if (isWhole) await storeProgress(store, bill, { ...progress, ...look, isDone });
}

function describe(bill: string, { month, isInvoiced, clusters, currency }: BillExtract): ReadDelivery {
  const cents = total(clusters.flatMap(([, spans]) => spans.map(([, , spanCents]) => spanCents)));
  return { bill, month, invoiced: isInvoiced, total: formatMoney(BigInt(cents), currency), currency };
}
