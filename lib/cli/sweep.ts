import { sweepStore } from '../actions/sweep.js';
import { checkDaysAsked, inAnyZone } from '../clusters/named-days.js';
import type { DayRange } from '../tables/stored-days.js';
import { followBillsNow } from './bill.js';
import { type CommonOptions, openContext } from './common.js';
import { tellingDays } from './day-view.js';
import { fail, print } from './terminal.js';
export async function runSweep(options: CommonOptions & DayRange): Promise<void> {
  const { task, cluster } = await openContext(options);
  const { from, to } = options;
  checkDaysAsked({ from, to, cluster });
  // The bills are still read if one cluster's days cannot be written.
  const days = await sweepStore(tellingDays(task), { from, to, cluster }).catch(fail);
  if (days?.length === 0) print('No day was due.');
  await followBillsNow(task, inAnyZone({ from, to }, task.now()));
}
