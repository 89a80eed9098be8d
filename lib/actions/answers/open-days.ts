import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { datesBetween } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import { someOf } from '../../base/words.js';
import { ClusterDirectory } from '../../clusters/directory.js';
import { type Gap, joinGaps } from '../../clusters/gaps.js';
import { hasClosed } from '../../clusters/lives.js';
import type { KnownCluster } from '../../clusters/record.js';
import type { Survey, SurveyedDay } from '../../clusters/survey.js';
import { FolderStore } from '../../store/folder.js';
import type { Store } from '../../store/store.js';
import { byDateThenCluster, readSummary } from '../../tables/stored-days.js';
import { type StoreTask, taskFor } from '../task.js';

export interface ReadableDay extends SurveyedDay {
  /** Where its tables are, if it was measured for this answer alone. */
  scratch?: Store;
}

export interface ReadableSurvey extends Survey {
  days: ReadableDay[];
  warnings?: string[];
}

/** A question writes nothing to the store, so what it measures goes to a folder that is then removed. */
export async function withScratch<Result>(work: (scratch: Store) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'yarn-usage-'));
  try {
    return await work(new FolderStore(folder));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Measures days from the polls as they stand. Somebody who may not read the polls gets a warning, and still an answer. */
export async function measureInto(
  scratch: Store,
  task: StoreTask,
  known: KnownCluster,
  dates: readonly string[],
): Promise<string | undefined> {
  const { writeDays } = await import('../write-days.js');
  try {
    const current = (await new ClusterDirectory(task.store, true).find(known.name)) ?? known;
    await writeDays(taskFor(task, known.name), current, dates, { target: { store: scratch } });
    return undefined;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `${known.name}: ${someOf(dates)} could not be brought up to date. ${error.message}`;
  }
}

/** By cluster, the days that have not closed and of which the polls know more than the tables. */
function openDates({ days, gaps, clusters }: Survey): Map<string, string[]> {
  const open = new Map<string, string[]>();
  for (const { cluster, date, summary } of days.filter((day) => !day.summary.closed)) {
    // The summary's time is cut to the second.
    const isCurrent = Date.parse(summary.last_poll ?? '') + 1000 > (clusters.get(cluster)?.known?.record.lastPoll ?? 0);
    if (!isCurrent) entryOf(open, cluster, () => []).push(date);
  }
  for (const { cluster, kind, from, to } of gaps) {
    const known = clusters.get(cluster)?.known;
    // A silent cluster's last day is called missing, though it has not closed either.
    if (!known || (kind !== 'open' && kind !== 'missing') || known.record.lives.length === 0) continue;
    const dates = datesBetween(from, to).filter((date) => !hasClosed(known.record, known.calendar.day(date)));
    if (dates.length > 0) entryOf(open, cluster, () => []).push(...dates);
  }
  return open;
}

/** Runs `work` on a survey whose open days, stored or not, are measured up to the newest poll. */
export async function withOpenDays<Result>(
  task: StoreTask,
  survey: Survey,
  work: (survey: ReadableSurvey) => Promise<Result>,
): Promise<Result> {
  const open = openDates(survey);
  if (open.size === 0) return work(survey);

  return withScratch(async (scratch) => {
    const days = new Map(survey.days.map((day): [string, ReadableDay] => [`${day.cluster}/${day.date}`, day]));

    const warnings: string[] = [];
    for (const [cluster, dates] of open) {
      const known = survey.clusters.get(cluster)?.known;
      const warning = known && (await measureInto(scratch, task, known, dates.sort()));
      if (warning) warnings.push(warning);
      if (warning || !known) continue;

      for (const date of dates) {
        const summary = await readSummary(scratch, { cluster, date });
        if (!summary) continue;
        days.set(`${cluster}/${date}`, { cluster, date, summary, scratch });
      }
    }
    const stillLacking = (gap: Gap): Gap[] =>
      datesBetween(gap.from, gap.to).flatMap((date) =>
        days.has(`${gap.cluster}/${date}`) ? [] : { ...gap, from: date, to: date },
      );
    const gaps = joinGaps(
      survey.gaps.flatMap((gap) => (gap.kind === 'open' || gap.kind === 'missing' ? stillLacking(gap) : gap)),
    );
    return work({ ...survey, days: [...days.values()].sort(byDateThenCluster), gaps, warnings });
  });
}
