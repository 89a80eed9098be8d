import { Calendar } from '../../base/calendar.js';
import { total } from '../../base/collections.js';
import { duration } from '../../base/words.js';
import { AM_DELAYS, isWithin } from '../../ledger/scheduler-snapshot.js';
import type { StoredDay } from '../../store/keys.js';
import type { PollLog } from '../../store/poll-log.js';
import type { Store } from '../../store/store.js';
import { storedText } from '../../tables/csv.js';
import { queuesTable } from '../../tables/queues.js';
import { readRows } from '../../tables/reader.js';
import { readSummary, type StoredSummary } from '../../tables/stored-days.js';
import { userLimitsTable } from '../../tables/user-limits.js';
import { explainLimits } from './limits.js';
import { explainQueue, findQueue } from './queue.js';
import { explainApps, explainSurroundings, type PersonOf, readUserDay } from './user.js';
import type { Changes } from './what-if.js';
import { figure, list, paragraph, type StoredLimit, type StoredQueue } from './words.js';

/** A user, a queue, or a user's apps in a queue. */
export interface Question {
  user?: string;
  queue?: string;
  changes?: Changes;
  /** The person that an app is billed to, who is then found behind a service account too. */
  personOf?: PersonOf;
}

/** Below this share of the day, the answer says how much of it the polls saw. */
const WELL_OBSERVED = 0.95;

export interface Explanation {
  /** A heading, and then the paragraphs. */
  paragraphs: string[];
  memorySeconds: number;
}

/** Answers from a day's tables. Undefined if the day does not know the user or queue. */
export async function explain(
  store: Store,
  day: StoredDay,
  log: PollLog,
  question: Question,
): Promise<Explanation | undefined> {
  const { date, cluster } = day;
  const { changes = {} } = question;
  const summary = await readSummary(store, day);
  if (!summary) return undefined;
  const [queues = [], allLimits = []] = await Promise.all([
    readRows(store, queuesTable, day),
    readRows(store, userLimitsTable, day),
  ]);
  const queue = question.queue === undefined ? undefined : findQueue(queues, storedText(question.queue));
  if (question.queue !== undefined && !queue) return undefined;
  const user = question.user === undefined ? undefined : storedText(question.user);
  const isWanted = (path: string): boolean => !queue || isWithin(path, queue.queue);
  const userDay = user === undefined ? undefined : await readUserDay(store, day, user, isWanted, question.personOf);
  const limits = allLimits.filter(
    (row) =>
      isWanted(row.queue) && (row.user === (user ?? row.user) || userDay?.accounts.get(row.user)?.has(row.queue)),
  );
  if (userDay?.apps === 0 && limits.length === 0) return undefined;

  const subject = [user && `User ${user}`, queue && `${user ? 'in queue' : 'Queue'} ${queue.queue}`].filter(Boolean);
  const isNeverHeld =
    limits.length > 0 && limits.every((row) => figure(row, 'at_limit_seconds') === 0 && !row.bound_by);
  const paragraphs = [
    `${subject.join(' ')} on ${date}, cluster ${cluster}`,
    ...(userDay ? explainApps(userDay, summary.closed) : explainQueue(queue as StoredQueue, summary.closed)),
    ...paragraph(
      isNeverHeld &&
        `No poll saw ${user === undefined ? 'a user' : [...new Set(limits.map((row) => row.user))].join(' or ')} at the user limit with work pending.`,
    ),
    ...(await explainLimits(log, limits, changes)),
    ...(userDay ? explainSurroundings(userDay, queues) : []),
    ...(userDay ? [] : amDelays(summary)),
    ...caveats(date, summary, queues, limits),
  ];
  return { paragraphs, memorySeconds: userDay ? total(userDay.used.values()) : (queue?.used_MB_seconds ?? 0) };
}

/** These delays distinguish a wait in the queue from slow nodes and slow application masters. */
function amDelays(summary: StoredSummary): string[] {
  const delays = AM_DELAYS.flatMap((delay) => {
    const ms = figure(summary, `am_${delay}_delay_sampled_mean_ms`);
    return ms >= 0 ? [`${delay} ${ms < 1000 ? `${Math.round(ms)} ms` : duration(ms / 1000)}`] : [];
  });
  return paragraph(
    delays.length > 0 && `The application master delays sampled across the cluster were, on average: ${list(delays)}.`,
  );
}

/** What the answer could not know. */
function caveats(
  date: string,
  summary: StoredSummary,
  queues: readonly StoredQueue[],
  limits: readonly StoredLimit[],
): string[] {
  const { start, end } = Calendar.of(summary.time_zone).day(date);
  const [root] = queues;
  const observed = figure(root, 'observed_seconds') || 0;
  const sampled = 'limits, starvation and borrowing';
  return paragraph(
    summary.status === 'partial' && `The day is partial: ${summary.reasons.join('; ')}.`,
    summary.status !== 'partial' && !summary.closed && 'The day is still open.',
    observed === 0 && `The polls did not watch the scheduler that day, so ${sampled} are unknown.`,
    observed > 0 &&
      observed < (WELL_OBSERVED * (end - start)) / 1000 &&
      `The polls watched the scheduler for ${duration(observed)} of the day, and ${sampled} cover only that.`,
    root?.scheduler === 'fair' && 'The Fair scheduler has no user limit.',
    root?.scheduler === 'fifo' && 'The Fifo scheduler has one queue and no user limit: apps are served in order.',
    limits.some((row) => row.at_limit_seconds === undefined) &&
      'This ResourceManager does not tell enough to know who was at the user limit.',
  );
}
