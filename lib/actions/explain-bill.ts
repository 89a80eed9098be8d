import { type BillChange, billChanges } from '../analysis/change/bill-change.js';
import { ChangeTally } from '../analysis/change/tally.js';
import { LikeDays } from '../analysis/like-days.js';
import { type Period, periodBefore } from '../analysis/periods.js';
import { type Filters, filterOf, UNPRICED } from '../analysis/usage.js';
import { daysOfMonth } from '../base/month.js';
import { type PeriodRequest, resolvePeriod, surveyPeriods } from './answers/period.js';
import { noCostIn, nothingMatches, noWrittenDaysIn } from './answers/refusals.js';
import { UsageReader } from './answers/usage-reader.js';
import type { StoreTask } from './task.js';

export interface ExplainBillRequest extends PeriodRequest {
  /** Selects whose bill to explain. With no filters, the whole bill is explained. */
  filters: Filters;
}

export interface BillExplanation {
  period: Period;
  before: Period;
  changes: BillChange[];
  notes: string[];
}

/** Says why a bill moved from the period before. By default it takes the month of the newest day in the store. */
export async function explainBill(task: StoreTask, request: ExplainBillRequest): Promise<BillExplanation> {
  const { filters } = request;
  const period = await periodOf(task, request);
  const before = periodBefore(period);
  const reader = await UsageReader.open(task, await surveyPeriods(task, [before, period], request.cluster));
  const tally = new ChangeTally(new LikeDays(period, reader.absences()), filterOf(filters));
  const priced = new Set<Period>();
  const withoutRates: string[] = [];
  for await (const day of reader.days({ detail: 'causes' })) {
    tally.add(day);
    if (day.currency === UNPRICED) continue;
    priced.add(day.date < period.from ? before : period);
    if (!day.rates) withoutRates.push(day.date);
  }
  const notes = reader.notes();
  if (!reader.survey.days.some(({ date }) => date >= period.from))
    throw noWrittenDaysIn(task.store, { ...period, cluster: request.cluster }, reader);
  const unpriced = [period, before].find((each) => !priced.has(each));
  if (unpriced) throw noCostIn(unpriced, notes);
  const changes = billChanges(tally, { isOfTeam: filters.team !== undefined });
  if (changes.length === 0) throw nothingMatches(filters, period, notes);
  if (withoutRates.length > 0) {
    notes.push(
      `The rates of some days from ${withoutRates[0]} to ${withoutRates.at(-1)} were not kept, so a change in them shows as usage.`,
    );
  }
  return { period, before, changes, notes };
}

async function periodOf({ store, now }: StoreTask, request: ExplainBillRequest): Promise<Period> {
  const { from, to, month, day } = request;
  const period = await resolvePeriod(store, request, now());
  return (from ?? to ?? month ?? day) === undefined ? daysOfMonth(period.to.slice(0, 7)) : period;
}
