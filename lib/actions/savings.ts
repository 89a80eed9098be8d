import type { Period } from '../analysis/periods.js';
import type { Finding } from '../analysis/savings/finding.js';
import { PACE_DAYS } from '../analysis/savings/jobs.js';
import { SavingsTally } from '../analysis/savings/savings.js';
import type { ShortLife } from '../analysis/savings/short-lived.js';
import type { ClusterLoad } from '../analysis/savings/size.js';
import { type Filters, filterOf, UNPRICED, type UsageDay } from '../analysis/usage.js';
import { addDays, DAY_MS, datesBetween } from '../base/calendar.js';
import { lateFailures, unreadAppsGap } from '../chargeback/late-failures.js';
import type { ChosenCluster } from '../clusters/choose.js';
import { livesIn } from '../clusters/lives.js';
import type { SurveyedDay } from '../clusters/survey.js';
import { IdleSessions } from './answers/idle-sessions.js';
import { type PeriodRequest, resolvePeriod, surveyPeriods } from './answers/period.js';
import { nothingMatches, noWholeDaysIn, noWrittenDaysIn } from './answers/refusals.js';
import { UsageReader } from './answers/usage-reader.js';
import type { StoreTask } from './task.js';

/** A cluster that ended within this time of its start is short-lived. */
const SHORT_LIFE_MS = 2 * DAY_MS;

export interface SavingsRequest extends PeriodRequest {
  /** Selects whose findings to list. */
  filters?: Pick<Filters, 'team' | 'user'>;
}

export interface Savings {
  period: Period;
  /** The dates that have a whole day. No other day is looked at. */
  wholeDays: number;
  findings: Finding[];
  /** Of each cluster that has a week of whole days, whether or not it is too large. */
  sizes: ClusterLoad[];
  notes: string[];
}

export async function findSavings(task: StoreTask, request: SavingsRequest): Promise<Savings> {
  const { filters = {} } = request;
  const period = await resolvePeriod(task.store, request, task.now());
  const reader = await UsageReader.open(task, await surveyPeriods(task, [period], request.cluster));
  if (reader.survey.days.length === 0)
    throw noWrittenDaysIn(task.store, { ...period, cluster: request.cluster }, reader);
  const search = new SavingsSearch(task, reader, period, filters);
  const isWanted = filterOf(filters);
  let isKnown = Object.keys(filters).length === 0;
  for await (const day of reader.days({ detail: 'causes' })) {
    search.add(day);
    isKnown ||= day.rows.some(isWanted);
  }
  const savings = await search.finish();
  if (!isKnown) throw nothingMatches(filters, period, savings.notes);
  if (savings.wholeDays === 0) throw noWholeDaysIn(period, reader.notes());
  return savings;
}

/** Takes a reader's days with their causes, unfiltered, and then reads what little else the findings need. */
export class SavingsSearch {
  private readonly tally: SavingsTally;
  private readonly sessions: IdleSessions;
  private readonly surveyed: Map<string, SurveyedDay>;
  private readonly priced: SurveyedDay[] = [];

  constructor(
    private readonly task: Pick<StoreTask, 'store'>,
    private readonly reader: UsageReader,
    private readonly period: Period,
    private readonly filters: Pick<Filters, 'team' | 'user'> = {},
  ) {
    const days = reader.survey.days.filter(({ date, scratch }) => date >= period.from && !scratch);
    this.tally = new SavingsTally(period, reader.absences(), filterOf(filters));
    this.sessions = new IdleSessions(task.store, days);
    this.surveyed = new Map(days.map((day) => [`${day.cluster}/${day.date}`, day]));
  }

  add(day: UsageDay): void {
    const surveyed = this.surveyed.get(`${day.cluster}/${day.date}`);
    if (!surveyed) return;
    const life = shortLifeOn(surveyed, this.reader.clusterNamed(day.cluster), (date) =>
      this.surveyed.get(`${day.cluster}/${date}`),
    );
    this.sessions.add(day, this.tally.add(day, life));
    if (day.currency !== UNPRICED && !day.lacks.includes('app')) this.priced.push(surveyed);
  }

  async finish(): Promise<Savings> {
    const { tally, reader, period } = this;
    // A job's last failure can be some weeks before the end.
    const recent = this.priced.filter(({ date }) => date > addDays(tally.lastDate, -2 * PACE_DAYS));
    const onUnread = (day: SurveyedDay): void => reader.note(unreadAppsGap(day));
    for await (const failure of lateFailures(this.task.store, recent, onUnread)) {
      if (failure.outcome !== 'failed') continue;
      const { group } = reader.clusterNamed(failure.cluster);
      tally.jobs.addLateFailure({ ...failure, group }, failure.date, Number(failure.cost));
    }
    const findings = tally.findings(await this.sessions.findings({ monthly: tally.monthly, lastDate: tally.lastDate }));
    // A cluster's size would reveal every team's use, so it is left out of a filtered answer.
    const sizes = Object.keys(this.filters).length > 0 ? [] : tally.sizes();
    const notes = [...reader.notes(), ...this.sessions.notes];
    if (tally.isShort)
      notes.push("With less than a week of whole days, every finding is a hint, and no cluster's size is judged.");
    return { period, wholeDays: tally.dates.size, findings, sizes, notes };
  }
}

/** Returns undefined unless all the day's lives were short. Several lives are treated as one. */
function shortLifeOn(
  { date, summary }: SurveyedDay,
  { known }: ChosenCluster,
  dayOn: (date: string) => SurveyedDay | undefined,
): ShortLife | undefined {
  if (!known) return undefined;
  const day = known.calendar.day(date);
  const lives = livesIn(known.record, day);
  const [life] = lives;
  if (!life || lives.some(({ from, to }) => to === undefined || to - from > SHORT_LIFE_MS)) return undefined;
  const days = datesBetween(known.calendar.dateOf(life.from), known.calendar.dateOf(life.end - 1)).map(dayOn);
  const timesOf = (column: 'first_start' | 'last_finish'): number[] =>
    days.map((each) => Date.parse(each?.summary[column] ?? '')).filter((time) => time >= life.from && time <= life.end);
  const isAlone = lives.length === 1;
  const startingSeconds = summary.starting_seconds ?? 0;
  return {
    startingSeconds,
    from: Math.max(life.from, day.start) + startingSeconds * 1000,
    to: Math.min(life.end, day.end),
    begins: isAlone && life.from >= day.start,
    ends: isAlone && life.end < day.end,
    // Where a day of the life is not at hand, it may have had apps.
    firstStart: isAlone && days[0] ? timesOf('first_start')[0] : life.from,
    lastFinish: isAlone && days.at(-1) ? timesOf('last_finish').at(-1) : life.end,
  };
}
