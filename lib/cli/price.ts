import { billsToFollow } from '../actions/bill.js';
import { type PriceOutcome, priceDays, priceRange } from '../actions/price.js';
import { recordEmrId } from '../actions/record-emr-id.js';
import { counted } from '../base/words.js';
import { checkDaysAsked, inAnyZone } from '../clusters/named-days.js';
import type { Store } from '../store/store.js';
import { onTrial } from '../store/trial.js';
import type { DayRange } from '../tables/stored-days.js';
import { followBillsNow } from './bill.js';
import { type CommonOptions, openContext } from './common.js';
import { totalLines } from './money-view.js';
import { print, printLines } from './terminal.js';
export interface PriceOptions extends CommonOptions, DayRange {
  month?: string;
  dryRun?: boolean;
}

export async function runPrice(options: PriceOptions): Promise<void> {
  const { task, cluster, tasks } = await openContext(options);
  const { dryRun } = options;
  const range = priceRange(options, task.now());
  checkDaysAsked({ ...range, cluster });
  const reading = { ...inAnyZone(range, task.now()), cluster, readsOnly: true };
  const hasBill = (await billsToFollow(task, reading)).length > 0;
  const price = async (store: Store): Promise<PriceOutcome> => {
    for (const listed of hasBill ? tasks : []) {
      const note = await recordEmrId({ ...listed, store }, options.cluster === listed.cluster.name);
      if (note) print(note);
    }
    if (hasBill) await followBillsNow({ ...task, store }, reading);
    return priceDays({ ...task, store }, { ...range, cluster, dryRun });
  };
  const { priced, totals, notes, error } = await (dryRun && hasBill ? onTrial(task.store, price) : price(task.store));
  print(
    `${dryRun ? 'Would price' : 'Priced'} ${counted(priced, 'day')} from ${range.from}${range.to ? ` to ${range.to}` : ' on'}.`,
  );
  if (totals.length > 0) printLines(['', ...totalLines(totals, ['Before', 'After'])]);
  if (notes.length > 0) printLines(['', ...notes]);
  if (dryRun) print('', 'Nothing was written.');
  if (error) throw error;
}
