import { Calendar } from '../base/calendar.js';
import { entryOf } from '../base/collections.js';
import { joinErrors, UserError } from '../base/errors.js';
import { daysOfMonth, previousMonth } from '../base/month.js';
import { someOf } from '../base/words.js';
import { type PriceList, PriceLists, priceListOf } from '../chargeback/price-lists.js';
import { priceStoredDay } from '../chargeback/price-stored-day.js';
import { type TeamTotal, TeamTotals } from '../chargeback/team-totals.js';
import { coversCluster, holdsOn } from '../chargeback/terms.js';
import { type ChosenCluster, chooseClusters } from '../clusters/choose.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { dayGap, describeGaps, type Gap, joinGaps } from '../clusters/gaps.js';
import { inAnyZone } from '../clusters/named-days.js';
import { type DayFilter, groupsOf, noSuchDays, type Survey, type SurveyedDay, surveyDays } from '../clusters/survey.js';
import type { TeamRule } from '../settings/chargeback.js';
import { DamagedFileError } from '../tables/reader.js';
import type { DayRange } from '../tables/stored-days.js';
import { openCluster } from './open-cluster.js';
import { forEachDate } from './price-in-turn.js';
import { type StoreTask, taskFor } from './task.js';

export interface PriceRequest extends DayFilter {
  dryRun?: boolean;
  /** Though the settings name some clusters, they are also those of every cluster that has no list of its own. */
  isForStore?: boolean;
}

export interface PriceOutcome {
  /** How many days now have a cost from these prices. */
  priced: number;
  totals: TeamTotal[];
  /** The days left without a new cost, rules that matched nothing, and whose price list was replaced. */
  notes: string[];
  /** Days that could not be priced. The others were. */
  error?: UserError;
  resumeFrom?: string;
}

/** By default this month and last, which are the ones that have yet to be billed. */
export function priceRange({ from, to, month }: DayRange & { month?: string }, now: number): DayRange {
  if (month !== undefined && (from ?? to) !== undefined)
    throw new UserError('Give either a month, or a first and last day.');
  if (month !== undefined) return daysOfMonth(month);
  if (to !== undefined && from === undefined) throw new UserError('Give the first day as well as the last.');
  return { from: from ?? `${previousMonth(Calendar.of('UTC').dateOf(now).slice(0, 7))}-01`, to };
}

/** Prices stored days from their tables. Settings that are given become the price list of the chosen clusters. */
export async function priceDays(task: StoreTask, request: PriceRequest): Promise<PriceOutcome> {
  const lists = new PriceLists(task.store);
  const given = task.chargeback && priceListOf(task.chargeback);
  const outcome = await priceChosenDays(task, request, lists, given).catch((error) => {
    // Writing the damaged day again may be waiting for these very prices, so they are adopted all the same.
    if (error instanceof DamagedFileError) return error;
    throw error;
  });
  const errors = outcome instanceof DamagedFileError ? [outcome] : outcome.errors;
  const adoption = given && !request.dryRun ? await adopt(task, lists, given, request, errors) : [];
  if (outcome instanceof DamagedFileError) throw new UserError([outcome.message, ...adoption].join(' '));
  const { priced, totals, notes, resumeFrom } = outcome;
  return {
    priced,
    totals,
    notes: [...adoption, ...notes],
    error: errors.length > 0 ? joinErrors(errors) : undefined,
    resumeFrom,
  };
}

async function priceChosenDays(
  task: StoreTask,
  request: PriceRequest,
  lists: PriceLists,
  given: PriceList | undefined,
): Promise<Omit<PriceOutcome, 'error'> & { errors: UserError[] }> {
  const { store } = task;
  const { dryRun } = request;
  let survey = await surveyDays(store, request, task.now());
  const outdated = [...survey.clusters.values()].filter(
    ({ known }) => !dryRun && (known?.record.rebuild || known?.record.isGuessed),
  );
  for (const { name } of outdated) await openCluster(taskFor(task, name));
  if (outdated.length > 0) survey = await surveyDays(store, request, task.now());
  const others: string[] = [];
  for (const name of survey.clusters.keys()) if (!(await isAbout(task, request, lists, name))) others.push(name);
  const notes = others.length > 0 ? [leftOut(others)] : [];
  const days = survey.days.filter(({ cluster, summary }) => summary.source !== 'import' && !others.includes(cluster));
  // A cluster whose list is damaged may have no day yet for that very reason.
  const awaitsList = given && survey.gaps.some(({ cluster }) => !others.includes(cluster));
  if (days.length === 0 && !awaitsList) throw notes[0] ? new UserError(notes[0]) : noSuchDays(store);

  const totals = new TeamTotals();
  const gaps: Gap[] = [];
  const errors: UserError[] = [];
  const usedRules = new Map<PriceList, Set<TeamRule>>();
  let priced = 0;
  const priceDay = async (day: SurveyedDay): Promise<void> => {
    const { cluster: name, date } = day;
    try {
      const list = given ?? (await lists.current(name));
      const cluster = survey.clusters.get(name) as ChosenCluster;
      const result = await priceStoredDay({ store, lists, totals, dryRun }, day, cluster, list);
      if (list && result.usedRules) {
        const used = entryOf(usedRules, list, () => new Set());
        for (const rule of result.usedRules) used.add(rule);
      }
      if (result.kept) gaps.push(dayGap(name, date, 'not priced', result.kept));
      else if (result.hasCost) priced++;
      else if (result.isBilled)
        gaps.push(dayGap(name, date, 'awaiting', 'the bill has nothing for it, so it has no cost'));
      else gaps.push(dayGap(name, date, 'not priced', whyNoCost(list)));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      errors.push(error);
    }
  };

  const resumeFrom = await forEachDate(task, days, priceDay);
  notes.push(...describeGaps(joinGaps(gaps), groupsOf(survey)));
  if (given && request.cluster === undefined && others.length === 0) notes.push(...unusedPrices(given, survey));
  if (!resumeFrom) notes.push(...unusedRules(usedRules, days[0]?.date ?? '', days.at(-1)?.date ?? ''));
  return { priced, totals: totals.all(), notes, errors, resumeFrom };
}

function whyNoCost(list: PriceList | undefined): string {
  if (!list)
    return 'no prices are stored for the cluster; put them under chargeback in ./yarn-usage.yaml, or in a file that you give with --config';
  return list.settings.prices.length === 0 ? 'chargeback is turned off' : 'no price covers the day';
}

/** Whether the settings apply to a cluster. One cluster's settings never change another's prices. */
async function isAbout(
  { listed }: StoreTask,
  request: PriceRequest,
  lists: PriceLists,
  name: string,
): Promise<boolean> {
  return !listed || listed.includes(name) || (request.isForStore === true && !(await lists.hasOwn(name)));
}

function leftOut(names: readonly string[]): string {
  return `The settings do not name ${someOf(names)}. To price those by them too, choose them with --cluster ("*" is all).`;
}

/** Stores the price list for the chosen clusters. If all are chosen, it also becomes the list of future clusters. */
async function adopt(
  task: StoreTask,
  lists: PriceLists,
  list: PriceList,
  request: PriceRequest,
  errors: readonly UserError[],
): Promise<string[]> {
  // A list that cannot price a day would leave the days to come without a cost.
  if (errors.some((error) => !(error instanceof DamagedFileError)))
    return ['No price list was replaced, as some days failed.'];
  const isForAll = (request.cluster ?? '*') === '*' && (!task.listed || request.isForStore);
  const chosen = await chooseClusters(
    new ClusterDirectory(task.store, false),
    request.cluster,
    inAnyZone(request, task.now()),
  );
  const isNewDefault = isForAll && (await lists.adopt(list));
  const changed: string[] = [];
  for (const { name } of chosen) {
    const needsOwn = (await isAbout(task, request, lists, name)) && (!isForAll || (await lists.hasOwn(name)));
    if (needsOwn && (await lists.adopt(list, name))) changed.push(name);
  }
  const whose = [
    changed.length > 0 && someOf(changed),
    isNewDefault && 'every cluster that has none of its own',
  ].filter(Boolean);
  return whose.length > 0 ? [`These settings are now the price list of ${whose.join(', and of ')}.`] : [];
}

function unusedPrices({ settings }: PriceList, { clusters }: Survey): string[] {
  return settings.prices.flatMap((price, index) =>
    [...clusters.values()].some((cluster) => coversCluster(price.clusters, cluster))
      ? []
      : `The price prices[${index}] is for no cluster that lived in these days.`,
  );
}

/** Clusters can have copies of one list, and a rule is unused only if it is so in all of them. */
function unusedRules(used: ReadonlyMap<PriceList, ReadonlySet<TeamRule>>, from: string, to: string): string[] {
  const unused = new Map<string, Map<number, TeamRule>>();
  for (const [{ id, settings }, rules] of used) {
    const entries = [...(settings.teams ?? []).entries()];
    const left = entryOf(unused, id, () => new Map(entries.filter(([, rule]) => holdsOn(rule, from, to))));
    for (const [index, rule] of entries) if (rules.has(rule)) left.delete(index);
  }
  return [...unused.values()].flatMap((left) =>
    [...left].map(([index, { name }]) => `The rule teams[${index}], for ${name}, matched nothing.`),
  );
}
