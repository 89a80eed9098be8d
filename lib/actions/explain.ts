import { addDays, Calendar, dateNamed } from '../base/calendar.js';
import { entryOf, total } from '../base/collections.js';
import { counted, someOf } from '../base/words.js';
import { PriceLists } from '../chargeback/price-lists.js';
import { Teams } from '../chargeback/teams.js';
import type { ChosenCluster } from '../clusters/choose.js';
import { expectedDates } from '../clusters/lives.js';
import { chooseDays, newestDays } from '../clusters/survey.js';
import { type Explanation, explain, type Question } from '../queues/explain/explain.js';
import { gigabyteHours } from '../queues/explain/words.js';
import type { StoredDay } from '../store/keys.js';
import { PollLog } from '../store/poll-log.js';
import { readSummary } from '../tables/stored-days.js';
import { measureInto, withScratch } from './answers/open-days.js';
import { currentTerms } from './answers/terms.js';
import type { StoreTask } from './task.js';

/** With more clusters than this, the others are summed by group. */
const MOST_TOLD = 3;

export interface DayExplanation {
  /** The days that were looked at; none if no such cluster has polls. */
  dates: string[];
  /** Each is a heading and its paragraphs. */
  explanations: string[][];
  warnings: string[];
}

/**
 * Explains a day of the chosen clusters, and writes nothing to the store. With no day given, it tries the newest
 * written day, and then the day of the newest poll if the first lacks the user or queue.
 */
export async function explainDay(
  task: StoreTask,
  { cluster: choice, day }: { cluster?: string; day?: string },
  question: Question,
): Promise<DayExplanation> {
  const { store, now } = task;
  const answer: DayExplanation = { dates: [], explanations: [], warnings: [] };

  for (const wanted of day === undefined ? await newestDates(task, choice) : [day]) {
    const near = dateNamed(wanted, Calendar.of('UTC'), now());
    const { days, chosen } = await chooseDays(store, {
      cluster: choice,
      from: addDays(near, -1),
      to: addDays(near, 1),
    });
    const found: (Explanation & { group: string })[] = [];
    if (chosen.length === 0 && (await newestDays(store, { cluster: choice }, now())).length > 0)
      answer.dates.push(near);
    for (const cluster of chosen.filter(({ known }) => known && !known.record.excluded)) {
      const date = dateNamed(wanted, cluster.known?.calendar ?? Calendar.of('UTC'), now());
      if (!answer.dates.includes(date)) answer.dates.push(date);
      const stored = days.find((each) => each.cluster === cluster.name && each.date === date);
      // Of a fleet's clusters of the month, few lived on the day, and the others must cost no request.
      if (!stored && !livedOn(cluster, date)) continue;
      const explanation = await explainCluster(
        task,
        cluster,
        stored ?? { date, cluster: cluster.name },
        question,
        answer.warnings,
      );
      if (explanation) found.push({ ...explanation, group: cluster.group });
    }
    if (found.length === 0) continue;
    if (found.length > MOST_TOLD) found.sort((a, b) => b.memorySeconds - a.memorySeconds);
    answer.explanations = [
      ...found.slice(0, MOST_TOLD).map(({ paragraphs }) => paragraphs),
      ...summed(found.slice(MOST_TOLD)),
    ];
    break;
  }
  return answer;
}

async function newestDates({ store, now }: StoreTask, choice: string | undefined): Promise<Set<string>> {
  const written = (await newestDays(store, { cluster: choice }, now())).at(-1)?.date;
  const { chosen } = await chooseDays(store, { cluster: choice, from: written });
  const polled = chosen.flatMap(({ known }) => (known ? known.calendar.dateOf(known.record.lastPoll) : [])).sort();
  return new Set([written, polled.at(-1)].filter((date) => date !== undefined));
}

function livedOn({ known }: ChosenCluster, date: string): boolean {
  return known !== undefined && expectedDates(known, { from: date, to: date }).length > 0;
}

/** A day that is not stored as closed is measured from the polls as they stand. */
async function explainCluster(
  task: StoreTask,
  cluster: ChosenCluster,
  day: StoredDay,
  asked: Question,
  warnings: string[],
): Promise<Explanation | undefined> {
  const { store } = task;
  const { name, known } = cluster;
  const { date } = day;
  const log = new PollLog(store, name);
  const teams = new Teams(await currentTerms(task, new PriceLists(store), cluster, date));
  const question: Question = { ...asked, personOf: (app) => teams.payerOf(app, app.queue).user };
  const summary = await readSummary(store, day);
  if (summary?.closed || !known || !livedOn(cluster, date)) return explain(store, day, log, question);
  return withScratch(async (scratch) => {
    const warning = await measureInto(scratch, { ...task, chargeback: { prices: [] } }, known, [date]);
    if (!warning) return explain(scratch, { date, cluster: name }, log, question);
    warnings.push(warning);
    return explain(store, day, log, question);
  });
}

function summed(others: readonly (Explanation & { group: string })[]): string[][] {
  if (others.length === 0) return [];
  const byGroup = new Map<string, number[]>();
  for (const { group, memorySeconds } of others) entryOf(byGroup, group, () => []).push(memorySeconds);
  const sums = [...byGroup].map(
    ([group, used]) => `${group} (${counted(used.length, 'cluster')}) ${gigabyteHours(total(used))}`,
  );
  return [
    [
      `And ${counted(others.length, 'cluster')} with less use`,
      `${someOf(sums, { most: 10 })}. Name one with --cluster to see its explanation.`,
    ],
  ];
}
