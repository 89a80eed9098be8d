import { LikeDays } from '../analysis/like-days.js';
import { nameOfPeriod, type Period, periodBefore } from '../analysis/periods.js';
import { type RankedSection, Ranking } from '../analysis/ranking.js';
import type { Dimension, Filters } from '../analysis/usage.js';
import { UserError } from '../base/errors.js';
import { someOf } from '../base/words.js';
import type { Gap } from '../clusters/gaps.js';
import { type ReadableSurvey, withOpenDays } from './answers/open-days.js';
import { type PeriodRequest, resolveOpenPeriod, resolvePeriod, surveyPeriods } from './answers/period.js';
import { noDaysIn, nothingMatches } from './answers/refusals.js';
import { UsageReader } from './answers/usage-reader.js';
import type { StoreTask } from './task.js';

export interface TopRequest extends PeriodRequest {
  by: readonly Dimension[];
  filters?: Filters;
  compare?: boolean;
  /** @default all */
  limit?: number;
}

export interface Top {
  by: readonly Dimension[];
  period: Period;
  before?: Period;
  sections: RankedSection[];
  gaps: Gap[];
  notes: string[];
}

/** Ranks a period's usage and cost. A month has the days that its statement has; any other period has today so far too. */
export async function top(task: StoreTask, request: TopRequest): Promise<Top> {
  const { by, compare, filters = {}, limit } = request;
  const detail = by.includes('app') || filters.app ? 'apps' : 'jobs';
  if (compare && (detail === 'apps' || by.includes('day'))) {
    throw new UserError('No day or app is in both periods, so --compare cannot go with --by day, --by app or --app.');
  }
  const period = await (compare ? resolvePeriod : resolveOpenPeriod)(task.store, request, task.now());
  const before = compare ? periodBefore(period) : undefined;

  const rank = async (survey: ReadableSurvey): Promise<Top> => {
    const reader = await UsageReader.open(task, survey);
    if (!survey.days.some(({ date }) => date >= period.from))
      throw noDaysIn(task.store, { ...period, cluster: request.cluster }, reader.notes());
    const likeDays = before && new LikeDays(period, reader.absences());
    const ranking = new Ranking({ by, limit, likeDays });
    const filtered = Object.keys(filters) as Dimension[];
    const unfiltered = new Set<string>();
    for await (const day of reader.days({ detail, filters })) {
      const lacks = (dimensions: readonly Dimension[]): boolean => dimensions.some((each) => day.lacks.includes(each));
      if (lacks(filtered)) unfiltered.add(day.date);
      // A day that does not name its jobs is not compared, because every job would look new.
      ranking.add(lacks([...by, ...filtered]) ? { ...day, isWhole: false } : day);
    }
    const sections = ranking.result();
    const notes = reader.notes();
    if (unfiltered.size > 0) {
      notes.unshift(`The filters leave out days that do not name what they ask for: ${someOf([...unfiltered])}.`);
    }
    if (sections.length === 0 && Object.keys(filters).length > 0) throw nothingMatches(filters, period, notes);
    if (before && sections.some(({ total }) => !total.comparable)) {
      notes.push(
        `Where the change is not given, ${nameOfPeriod(before)} and this period have no days to compare. Those must be whole, fall on the same weekday, have the same currency, and know the names that are ranked.`,
      );
    }
    return { by, period, before, sections, gaps: reader.allGaps(), notes };
  };
  const survey = await surveyPeriods(task, before ? [before, period] : [period], request.cluster);
  return request.month === undefined ? withOpenDays(task, survey, rank) : rank(survey);
}
