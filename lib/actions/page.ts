import { addDays, Calendar } from '../base/calendar.js';
import { greatest, least } from '../base/collections.js';
import { describeGaps } from '../clusters/gaps.js';
import { groupsOf, surveyDays } from '../clusters/survey.js';
import { periodOf } from '../page/commands.js';
import { figuresOfAll, figuresOfTeam, type Gathered, isRealTeam, type PageFigures } from '../page/figures/figures.js';
import { renderPage } from '../page/page.js';
import type { Store } from '../store/store.js';
import { type ReadableSurvey, withOpenDays } from './answers/open-days.js';
import { type PeriodRequest, resolveOpenPeriod, resolvePeriod } from './answers/period.js';
import { noDaysIn, nothingMatches } from './answers/refusals.js';
import { gather } from './page-figures.js';
import type { StoreTask } from './task.js';

export interface PageRequest extends PeriodRequest, Pick<StoreTask, 'chargeback' | 'progress'> {
  /** One team's exact name. The page then holds nothing of any other team. */
  team?: string;
  /** Text to show above the heading. */
  notice?: string;
  /** Includes today so far, from the polls. Without it the page has only the stored days, as a statement does. */
  measuresOpenDays?: boolean;
}

/** One self-contained HTML page. By default it covers the last four weeks that the store has. */
export async function writePage(store: Store, request: PageRequest, now: number): Promise<string> {
  return renderPage(await gatherFigures(store, request, now), request.notice);
}

export interface TeamPage {
  /** Undefined for the page of all teams. It is the users' text, and not fit for a key as it stands. */
  team: string | undefined;
  page: string;
}

/** The page of all teams and then each team's own, from one reading. Only one page is in memory at a time. */
export async function* writeAllPages(
  store: Store,
  request: Omit<PageRequest, 'team'>,
  now: number,
): AsyncGenerator<TeamPage> {
  const gathered = await gatherRange(store, request, now);
  yield { team: undefined, page: renderPage(figuresOfAll(gathered), request.notice) };
  for (const team of gathered.teams.filter(({ name }) => isRealTeam(name))) {
    yield { team: team.name, page: renderPage(figuresOfTeam(gathered, team), request.notice) };
  }
}

export async function gatherFigures(store: Store, request: PageRequest, now: number): Promise<PageFigures> {
  const gathered = await gatherRange(store, request, now);
  if (request.team === undefined) return figuresOfAll(gathered);
  const team = gathered.teams.find(({ name }) => name === request.team);
  if (team) return figuresOfTeam(gathered, team);
  throw nothingMatches({ team: [request.team] }, periodOf(gathered), describeGaps(gathered.gaps, gathered.groupOf));
}

async function gatherRange(store: Store, request: PageRequest, now: number): Promise<Gathered> {
  const { cluster, chargeback, progress } = request;
  const task = { store, now: () => now, chargeback, progress };
  const settle = request.measuresOpenDays ? resolveOpenPeriod : resolvePeriod;
  const scope = { ...(await settle(store, request, now)), cluster };
  const read = (survey: ReadableSurvey): Promise<Gathered> => {
    if (survey.days.length === 0) throw noDaysIn(store, scope, describeGaps(survey.gaps, groupsOf(survey)));
    return gather(task, survey, { ...scope, to: least(scope.to, lastBegun(survey, now)) });
  };
  const survey = await surveyDays(store, scope, now);
  return request.measuresOpenDays ? withOpenDays(task, survey, read) : read(survey);
}

/** The rest of a month that is still running would look like days without use. No zone is a whole day behind UTC. */
function lastBegun({ days, gaps }: ReadableSurvey, now: number): string {
  const known = [...days.map(({ date }) => date), ...gaps.map(({ to }) => to)];
  return known.reduce(greatest, addDays(Calendar.of('UTC').dateOf(now), -1));
}
