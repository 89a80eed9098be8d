import { addDays, Calendar, DAY_MS, datesBetween } from '../../base/calendar.js';
import { entryOf, groupBy, least } from '../../base/collections.js';
import { daysOfMonth } from '../../base/month.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import type { Gap } from '../../clusters/gaps.js';
import { allLives, type KnownLife, stateOf } from '../../clusters/lives.js';
import { type Survey, surveyDays } from '../../clusters/survey.js';
import type { ChargebackSettings } from '../../settings/chargeback.js';
import type { Store } from '../../store/store.js';
import { PriceLists } from '../price-lists.js';
import { BillTally } from '../statement/bill-tally.js';
import { readCosts } from '../statement/read-charges.js';
import { compareTeams } from '../teams.js';
import { amountsIn, budgetListOf, storedBudgets } from './budgets.js';
import { readDayPrices } from './day-prices.js';
import { type CostedDay, HISTORY_DAYS, SHORT_LIFE_DAYS } from './forecast.js';
import { type BudgetDay, type BudgetStatus, budgetStatusesOf } from './status.js';
import { type TeamDay, TeamDays } from './team-days.js';

const STATES: Partial<Record<Gap['kind'], CostedDay['state']>> = {
  estimated: 'whole',
  provisional: 'whole',
  unpriced: 'unpriced',
  imported: 'unpriced',
};

/**
 * Returns each team's budget status for a month, for statements, pages and alerts alike. The budgets come from the
 * settings if they have any, and otherwise from the store. If there are none, no day is read.
 */
export async function readBudgetStatuses(
  store: Store,
  month: string,
  now: number,
  settings?: ChargebackSettings,
  teamDays = new TeamDays(),
): Promise<BudgetStatus[]> {
  const given = budgetListOf(settings);
  const budgets = new Map(
    (given ? [given] : await storedBudgets(store)).flatMap((list) =>
      [...amountsIn(list, month)].map(([team, amount]) => [team, { team, amount, currency: list.currency }] as const),
    ),
  );
  if (budgets.size === 0) return [];
  const { from, to } = daysOfMonth(month);
  // No zone is a whole day behind UTC.
  const earliestToday = addDays(Calendar.of('UTC').dateOf(now), -1);
  const first = earliestToday > to ? from : least(from, addDays(earliestToday, -HISTORY_DAYS - 1));
  const survey = await surveyDays(store, { from: first, to }, now);
  const todays = [...survey.clusters.values()].flatMap(({ known }) => known?.calendar.dateOf(now) ?? []);
  const today = todays.reduce(least, todays[0] ?? addDays(earliestToday, 1));
  const lists = new PriceLists(store);
  await readTheRest(lists, survey, teamDays);
  const undiscovered = survey.gaps.filter(({ kind }) => kind === 'undiscovered').map((gap) => gap.from);
  const known = {
    month,
    today,
    discoveredUntil: undiscovered.reduce(least, today),
    isDoubled: survey.gaps.some((gap) => gap.kind === 'doubled' && gap.to >= from),
    days: daysOf(survey, teamDays, now),
    dayPrices: today > to ? undefined : await readDayPrices(lists, survey, now),
  };
  return [...groupBy([...budgets.values()], ({ currency }) => currency)]
    .flatMap(([currency, own]) =>
      budgetStatusesOf({ ...known, currency, amounts: new Map(own.map(({ team, amount }) => [team, amount])) }),
    )
    .sort((a, b) => compareTeams(a.team, b.team));
}

async function readTheRest(lists: PriceLists, { days, clusters }: Survey, teamDays: TeamDays): Promise<void> {
  const billing = new BillTally(lists);
  for await (const [day, cost] of readCosts(
    lists.store,
    days.filter((day) => !teamDays.get(day)),
  )) {
    const { gap, billGap } = await billing.addDay(day, clusters.get(day.cluster) as ChosenCluster, cost);
    teamDays.add(day, cost, [gap, billGap]);
  }
}

function daysOf(survey: Survey, teamDays: TeamDays, now: number): BudgetDay[] {
  const days = new Map<string, BudgetDay>();
  const lives = new Map<string, KnownLife[]>();
  const dayOf = (name: string, date: string): BudgetDay =>
    entryOf(days, `${name}/${date}`, () => {
      const cluster = survey.clusters.get(name) as ChosenCluster;
      const own = entryOf(lives, name, () => (cluster.known ? allLives(cluster.known.record) : []));
      const life = lifeOn(cluster, own, date, now);
      return { date, group: cluster.group, ...life, state: 'whole', currency: undefined, costs: new Map() };
    });
  const gaps = survey.gaps.filter(({ kind }) => kind === 'missing' || kind === 'open' || kind === 'silent');
  for (const day of survey.days) {
    const { costs, currency, gaps: own } = teamDays.get(day) as TeamDay;
    Object.assign(dayOf(day.cluster, day.date), { costs, currency });
    gaps.push(...own);
  }
  for (const { cluster, from, to, kind } of gaps) {
    const state = STATES[kind] ?? 'lacking';
    if (state !== 'whole') for (const date of datesBetween(from, to)) dayOf(cluster, date).state = state;
  }
  return [...days.values()];
}

function lifeOn(
  { name, known }: ChosenCluster,
  lives: readonly KnownLife[],
  date: string,
  now: number,
): Pick<CostedDay, 'life' | 'lifeId'> {
  const life = known && lives.findLast(({ from }) => from < known.calendar.day(date).end);
  const lifeId = `${name}/${life?.from}`;
  if (!known || !life) return { lifeId, life: 'ended' };
  if (life === lives.at(-1) && stateOf(known.record, now) !== 'ended') return { lifeId, life: 'live' };
  return { lifeId, life: life.end - life.from < SHORT_LIFE_DAYS * DAY_MS ? 'short' : 'ended' };
}
