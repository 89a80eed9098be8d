import type { Period } from '../../analysis/periods.js';
import { addDays, Calendar, DAY_MS, dateNamed, isNamedDay } from '../../base/calendar.js';
import { compare, greatest } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { daysOfMonth } from '../../base/month.js';
import { chooseClusters } from '../../clusters/choose.js';
import { ClusterDirectory } from '../../clusters/directory.js';
import type { KnownCluster } from '../../clusters/record.js';
import {
  checkFilter,
  chooseDays,
  type DayFilter,
  newestDays,
  noSuchDays,
  type Survey,
  surveyDays,
} from '../../clusters/survey.js';
import type { Store } from '../../store/store.js';
import type { StoreTask } from '../task.js';

/** Four whole weeks, so that every weekday weighs the same. */
const DEFAULT_DAYS = 28;

/** The date flags as they were typed. */
export interface PeriodRequest extends DayFilter {
  month?: string;
  day?: string;
}

/** The chosen clusters that were still polled within a day of the newest poll. */
async function currentClusters(store: Store, cluster: string | undefined, now: number): Promise<KnownCluster[]> {
  const to = addDays(Calendar.of('UTC').dateOf(now), 1);
  const chosen = await chooseClusters(new ClusterDirectory(store, false), cluster, { from: addDays(to, -3), to });
  const known = chosen.flatMap((each) => each.known ?? []);
  const newest = known.reduce((latest, { record }) => Math.max(latest, record.lastPoll), 0);
  return known.filter(({ record }) => record.lastPoll > newest - DAY_MS);
}

/** Where the clusters' dates differ, `today` is the earliest: it has begun for all, whichever was polled last. */
async function calendarOf(store: Store, cluster: string | undefined, now: number): Promise<Calendar> {
  const calendars = (await currentClusters(store, cluster, now)).map(({ calendar }) => calendar);
  return calendars.sort((a, b) => compare(a.dateOf(now), b.dateOf(now)))[0] ?? Calendar.of('UTC');
}

/** What a young store's polls cover, before any day is written. Only the last two of their days can still be open. */
async function polledPeriod(store: Store, cluster: string | undefined, now: number): Promise<Period> {
  const dates = (await currentClusters(store, cluster, now)).flatMap(({ calendar, record }) =>
    record.lives
      .slice(0, 1)
      .flatMap(({ from }) => [Math.max(from, record.lastPoll - DAY_MS), record.lastPoll])
      .map((time) => calendar.dateOf(time)),
  );
  const [from = Calendar.of('UTC').dateOf(now), ...later] = dates.sort();
  return { from, to: later.at(-1) ?? from };
}

/** Any command's `--from`, `--to`, `--day` and `--month` as dates. What was not given stays undefined. */
export async function datesOf(store: Store, request: PeriodRequest, now: number): Promise<DayFilter> {
  const { month, day, cluster } = request;
  if ([month, day, request.from ?? request.to].filter((flag) => flag !== undefined).length > 1) {
    throw new UserError('Give only one of --month, --day, and --from with --to.');
  }
  if (month !== undefined) return { ...daysOfMonth(month), cluster };
  const flags = [request.from ?? day, request.to ?? day].map((flag) => flag?.trim());
  const calendar = flags.some(isNamedDay) ? await calendarOf(store, cluster, now) : Calendar.of('UTC');
  const [from, to] = flags.map((flag) => (flag === undefined ? undefined : dateNamed(flag, calendar, now)));
  checkFilter({ from, to, cluster });
  return { from, to, cluster };
}

/** By default, a period ends with the newest day in the store and has four weeks. */
export async function resolvePeriod(store: Store, request: PeriodRequest, now: number): Promise<Period> {
  const filter = await datesOf(store, request, now);
  const { from, cluster } = filter;
  const to = filter.to ?? (await newestDays(store, { cluster }, now)).at(-1)?.date;
  if (to === undefined) {
    const polled = await polledPeriod(store, cluster, now);
    return from ? { from, to: greatest(from, polled.to) } : polled;
  }
  if (from) return { from, to: greatest(from, to) };
  const fourWeeksBack = addDays(to, 1 - DEFAULT_DAYS);
  // A store that is younger than that starts with its first day.
  const [first] = (await chooseDays(store, { cluster, from: addDays(fourWeeksBack, -DEFAULT_DAYS), to })).days;
  const start = first?.date ?? (await polledPeriod(store, cluster, now)).from;
  if (start > to) throw noSuchDays(store);
  return { from: greatest(start, fourWeeksBack), to };
}

/**
 * Like `resolvePeriod`, for an answer that can show open days. In a store's first four weeks, the default period runs
 * to the newest poll.
 */
export async function resolveOpenPeriod(store: Store, request: PeriodRequest, now: number): Promise<Period> {
  const period = await resolvePeriod(store, request, now);
  if ((request.from ?? request.to ?? request.day ?? request.month) !== undefined) return period;
  const polled = (await currentClusters(store, request.cluster, now)).map(({ calendar, record }) =>
    calendar.dateOf(record.lastPoll),
  );
  const to = polled.reduce(greatest, period.to);
  return to < addDays(period.from, DEFAULT_DAYS) ? { ...period, to } : period;
}

/** One survey of some periods, which are in order and may have days between them. */
export async function surveyPeriods(
  { store, now }: StoreTask,
  periods: readonly Period[],
  cluster: string | undefined,
): Promise<Survey> {
  const surveys = await Promise.all(periods.map((period) => surveyDays(store, { ...period, cluster }, now())));
  return {
    days: surveys.flatMap(({ days }) => days),
    clusters: new Map(surveys.flatMap(({ clusters }) => [...clusters])),
    gaps: surveys.flatMap(({ gaps }) => gaps),
    excluded: [...new Set(surveys.flatMap(({ excluded }) => excluded))],
  };
}
