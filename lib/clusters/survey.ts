import { addDays, Calendar, checkDate, datesBetween } from '../base/calendar.js';
import { entryOf, greatest, least } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { mapAhead } from '../base/read-ahead.js';
import { someOf } from '../base/words.js';
import { checkClusterChoice } from '../settings/settings.js';
import { rebuildRoot, type StoredDay } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { byDateThenCluster, type DayRange, listDays, readSummary, type StoredSummary } from '../tables/stored-days.js';
import { type ChosenCluster, chooseClusters } from './choose.js';
import { ClusterDirectory, READS_AT_ONCE } from './directory.js';
import { discoveryGaps } from './discovery-gaps.js';
import { findDuplicateClusters } from './duplicates.js';
import { dayGap, describeGaps, type Gap, joinGaps, runAgainAdvice } from './gaps.js';
import {
  type DateSpan,
  expectedDates,
  hasClosed,
  isAhead,
  isOutdated,
  isOutsideLives,
  lastHeardOf,
  livesIn,
  stateOf,
} from './lives.js';
import { inAnyZone, inZone } from './named-days.js';
import type { ClusterRecord, KnownCluster } from './record.js';

/** A field that is left out sets no limit. */
export interface DayFilter extends DayRange {
  /** A name, a pattern or a group. */
  cluster?: string;
}

export interface SurveyedDay extends StoredDay {
  summary: StoredSummary;
}

/** Which days of a range the store has, and which it lacks. Every answer starts from a survey, so that all agree. */
export interface Survey {
  days: SurveyedDay[];
  /** Those with a day or a gap, by name. */
  clusters: Map<string, ChosenCluster>;
  /** The problems that the clusters' lives reveal, such as missing days. A day's own status is in its summary. */
  gaps: Gap[];
  /** Clusters that lived in the range, and were taken out of the figures. */
  excluded: string[];
}

export function checkFilter({ from, to, cluster }: DayFilter): void {
  if (cluster !== undefined) checkClusterChoice(cluster);
  for (const date of [from, to]) if (date !== undefined) checkDate(date);
  if (from && to) datesBetween(from, to);
}

export function noSuchDays(store: Store): UserError {
  return new UserError(`${store.locate('')} has no such days. Check the store, the cluster and the dates.`);
}

export function groupsOf({ clusters }: Survey): Record<string, string> {
  return Object.fromEntries([...clusters.values()].map(({ name, group }) => [name, group]));
}

/** The stored days of the chosen clusters, in order of date and then cluster. None is opened. */
export async function chooseDays(
  store: Store,
  filter: DayFilter,
): Promise<{ days: StoredDay[]; chosen: ChosenCluster[] }> {
  checkFilter(filter);
  const listed = await listDays(store, filter);
  const names = listed.map((day) => day.cluster);
  const chosen = await chooseClusters(new ClusterDirectory(store, false), filter.cluster, filter, names);
  const counted = new Map<string, ClusterRecord['rebuild']>();
  const days: StoredDay[] = [];
  for (const { name, known } of chosen) {
    const { excluded, rebuild } = known?.record ?? {};
    if (excluded) continue;
    // Until a rebuild is all in place, the days there are a mixture of old and new.
    if (rebuild) days.push(...(await listDays(store, filter, rebuildRoot(name, rebuild.id))));
    counted.set(name, rebuild);
  }
  const isCounted = ({ cluster, date }: StoredDay): boolean => {
    const rebuild = counted.get(cluster);
    return counted.has(cluster) && !(rebuild && date >= rebuild.from && date <= rebuild.to);
  };
  return { days: days.concat(listed.filter(isCounted)).sort(byDateThenCluster), chosen };
}

/** The filter's days may be `today` or `yesterday`. */
export async function surveyDays(store: Store, filter: DayFilter, now: number): Promise<Survey> {
  const { days: all, chosen } = await chooseDays(store, inAnyZone(filter, now));
  const records = new Map(chosen.map(({ name, known }) => [name, known]));
  const askedOf = (name: string): DayRange => inZone(filter, records.get(name)?.record.timeZone ?? 'UTC', now);
  const stored = all.filter(({ cluster, date }) => {
    const { from = date, to = date } = askedOf(cluster);
    return from <= date && date <= to && !isFalseFuture(records.get(cluster), date, now);
  });
  const summaries = await mapAhead(stored, READS_AT_ONCE, (day) => readSummary(store, day));
  const days = stored.flatMap((day, index) => (summaries[index] ? [{ ...day, summary: summaries[index] }] : []));
  const byCluster = new Map<string, Map<string, StoredSummary>>();
  for (const { cluster, date, summary } of days) entryOf(byCluster, cluster, () => new Map()).set(date, summary);

  const gaps: Gap[] = [];
  const excluded: string[] = [];
  for (const { name, known } of chosen) {
    const own = byCluster.get(name) ?? new Map<string, StoredSummary>();
    gaps.push(...holesInImport(name, own, known));
    if (!known) continue;
    const { calendar, record } = known;
    const today = calendar.dateOf(now);
    const asked = askedOf(name);
    const from =
      asked.from ?? days[0]?.date ?? calendar.dateOf(record.emr?.[0]?.from ?? record.lives[0]?.firstPoll ?? now);
    const range = { from, to: least(asked.to ?? today, today) };
    if (!record.excluded) gaps.push(...gapsInLife(known, range, own, now));
    else if (!record.sameAs && expectedDates(known, range).length > 0) excluded.push(name);
  }
  for (const { names, from, to } of await findDuplicateClusters(store, days)) {
    const detail =
      `it holds the same apps as ${names[0]}, which are so counted twice; ` +
      'take one of the two out with "yarn-usage clusters exclude NAME"';
    gaps.push({ cluster: names[1], from, to, kind: 'doubled', detail });
  }
  if (!chosen.some(({ name }) => name === filter.cluster)) gaps.push(...(await discoveryGaps(store, filter, now)));
  const concerned = new Set([...byCluster.keys(), ...gaps.map((gap) => gap.cluster)]);
  const clusters = new Map(chosen.filter(({ name }) => concerned.has(name)).map((cluster) => [cluster.name, cluster]));
  return { days, clusters, gaps: joinGaps(gaps), excluded };
}

/** A stored day in the future comes from a wrong clock or another zone, unless it is our own clock that is behind. */
function isFalseFuture(cluster: KnownCluster | undefined, date: string, now: number): boolean {
  if (!cluster || date <= cluster.calendar.dateOf(now)) return false;
  return isAhead(cluster.record, now) || livesIn(cluster.record, cluster.calendar.day(date)).length === 0;
}

const NO_REPORT = 'there is no report, so nothing is counted';

function gapsInLife(
  cluster: KnownCluster,
  range: DateSpan,
  stored: ReadonlyMap<string, StoredSummary>,
  now: number,
): Gap[] {
  const { name, record, calendar } = cluster;
  const isSilent = stateOf(record, now) === 'silent';
  const gaps = expectedDates(cluster, range)
    .filter((date) => !stored.has(date))
    .map((date) =>
      isSilent || (record.lives.length === 0 && !record.emr) || hasClosed(record, calendar.day(date))
        ? dayGap(name, date, 'missing', NO_REPORT)
        : dayGap(name, date, 'open', 'the day is still running, so it is not counted yet'),
    );
  for (const [date, summary] of stored) {
    const isOutside = isOutsideLives(cluster, date, summary);
    if (!isOutside && !isOutdated(cluster, date, summary)) continue;
    const cause = isOutside
      ? 'nothing shows that the cluster existed then'
      : 'more is known of the cluster than when it was written';
    gaps.push(dayGap(name, date, 'outdated', `${cause}; ${runAgainAdvice('report', name)}`));
  }
  const doubt = doubtAbout(cluster, range, now);
  // A clock that was ahead leaves days in the future.
  const to = [...stored.keys()].reduce(greatest, range.to);
  if (doubt && range.from <= to) gaps.push({ cluster: name, from: range.from, to, kind: 'outdated', detail: doubt });
  const lastDate = calendar.dateOf(lastHeardOf(record));
  if (isSilent && lastDate <= range.to && range.from <= range.to) {
    const detail =
      `${record.emr ? 'nothing has been heard of it' : 'it has not been polled'} since ${calendar.minute(lastHeardOf(record))}, and nothing after that is known; ` +
      `if it has shut down, run "yarn-usage clusters retire ${name}"`;
    gaps.push(dayGap(name, lastDate, 'silent', detail));
  }
  return gaps;
}

/** Why the lives themselves cannot be trusted, and so no day can be called whole. */
function doubtAbout({ name, record }: KnownCluster, { from }: DateSpan, now: number): string | undefined {
  if (record.isLost)
    return `its record is gone or behind its polls, so what it lacks is not known; run "yarn-usage sweep --from ${from}"`;
  if (isAhead(record, now)) return `a clock was ahead; once it is right, run "yarn-usage clusters repair ${name}"`;
  return undefined;
}

/** The old tool wrote a file for every day, so a cluster existed between any two that were imported. */
function holesInImport(
  name: string,
  stored: ReadonlyMap<string, StoredSummary>,
  known: KnownCluster | undefined,
): Gap[] {
  const imported = [...stored].filter(([, summary]) => summary.source === 'import').map(([date]) => date);
  const gaps: Gap[] = [];
  for (let date = imported[0] ?? ''; date < (imported.at(-1) ?? ''); date = addDays(date, 1)) {
    const isInLife = known && livesIn(known.record, known.calendar.day(date)).length > 0;
    if (!stored.has(date) && !isInLife) gaps.push(dayGap(name, date, 'missing', NO_REPORT));
  }
  return gaps;
}

/** What an answer must say besides which days are missing or partial. */
export function notesOfSurvey(survey: Survey): string[] {
  const gaps = survey.gaps.filter(({ kind }) => kind !== 'missing');
  return [...describeGaps(gaps, groupsOf(survey)), ...exclusionNote(survey.excluded)];
}

export function exclusionNote(excluded: readonly string[]): string[] {
  return excluded.length > 0 ? [`Taken out of the figures with "clusters exclude": ${someOf(excluded)}.`] : [];
}

/** How many days back to look, in turn, so that the answer does not cost all that the store has ever held. */
const REACHES = [35, 400, 0];

/** Some of the days of the chosen clusters, in order, up to the newest. */
export async function newestDays(store: Store, filter: DayFilter, now: number): Promise<StoredDay[]> {
  const end = filter.to ?? Calendar.of('UTC').dateOf(now);
  for (const reach of filter.from === undefined ? REACHES : [0]) {
    const { days } = await chooseDays(store, { ...filter, from: reach > 0 ? addDays(end, -reach) : filter.from });
    if (days.length > 0) return days;
  }
  return [];
}
