import { daysOfMonth } from '../../base/month.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import { type Gap, joinGaps } from '../../clusters/gaps.js';
import { groupsOf, type SurveyedDay, surveyDays } from '../../clusters/survey.js';
import type { Store } from '../../store/store.js';
import type { TeamDays } from '../budget/team-days.js';
import { PriceLists } from '../price-lists.js';
import type { StoredCost } from '../stored-cost.js';
import { BillTally } from './bill-tally.js';
import { type GivenList, PricingTally } from './pricing.js';
import { readMonthCharges } from './read-charges.js';
import type { Statement, StatementScope } from './statement.js';

export type MonthFigures = Omit<
  Statement,
  keyof StatementScope | 'team' | 'budgets' | 'previous' | 'revision' | 'since'
>;

export interface MonthOptions {
  given?: GivenList;
  /** Only its costs and gaps are wanted, and neither its bills nor its late failures. */
  isForComparing?: boolean;
  /** Collects each day's costs for the budgets. */
  teamDays?: TeamDays;
}

/** A month as the store has it now. A day counts only once its summary is written. */
export async function readMonth(
  store: Store,
  { month, cluster }: StatementScope,
  now: number,
  { given = () => undefined, isForComparing = false, teamDays }: MonthOptions = {},
): Promise<MonthFigures> {
  const survey = await surveyDays(store, { ...daysOfMonth(month), cluster }, now);
  const silent = new Set(
    survey.gaps.filter(({ kind }) => kind === 'silent').map((gap) => `${gap.cluster}/${gap.from}`),
  );
  const lists = new PriceLists(store);
  const pricing = new PricingTally(lists, given, { month, cluster });
  const billing = new BillTally(lists);
  const timeZones: Record<string, string> = {};
  const gaps: Gap[] = [...survey.gaps];
  const addDay = async (day: SurveyedDay, cost: StoredCost | undefined): Promise<void> => {
    const chosen = survey.clusters.get(day.cluster) as ChosenCluster;
    const { isBilled, billGap, gap } = await billing.addDay(day, chosen, cost);
    teamDays?.add(day, cost, [gap, billGap]);
    // A silent cluster's last day is always open, which needs no second note.
    if (gap && !(gap.kind === 'open' && silent.has(`${day.cluster}/${day.date}`))) gaps.push(gap);
    if (cost) timeZones[day.cluster] = day.summary.time_zone;
    await pricing.addDay(day, chosen, cost, isBilled);
  };
  const { charges, gaps: ofApps } = await readMonthCharges(store, survey.days, addDay, !isForComparing);
  const bills = isForComparing ? [] : await billing.reconciliations({ month, cluster }, survey);
  return {
    clusters: [...survey.clusters.keys()],
    groups: groupsOf(survey),
    excluded: survey.excluded,
    timeZones,
    gaps: joinGaps([...gaps, ...billing.gaps, ...ofApps]),
    ...(bills.length > 0 && { bills }),
    charges,
    rates: pricing.rates(),
    priceDoubts: pricing.doubts(),
  };
}
