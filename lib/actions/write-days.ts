import type { Day } from '../base/calendar.js';
import { entryOf } from '../base/collections.js';
import { joinErrors, UserError } from '../base/errors.js';
import { readAhead } from '../base/read-ahead.js';
import { someOf } from '../base/words.js';
import { PriceLists } from '../chargeback/price-lists.js';
import { CLOCK_SLACK_MS } from '../clusters/clock.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { allLives, livesIn, logsIn, withLives } from '../clusters/lives.js';
import type { KnownCluster } from '../clusters/record.js';
import { closes, type DayWindow, dayBefore, type PollRef, windowOf } from '../ledger/window.js';
import type { StoredPoll } from '../store/poll-format.js';
import { PollLog } from '../store/poll-log.js';
import { type DayPlan, DayWriter, type WriteOptions, type WrittenDay } from './day-writer.js';
import { skipDayOutsideLives } from './outside-day.js';
import type { ClusterTask, DayOutcome, DaysOutcome } from './task.js';

/** Days that share polls share one reading of them. This bounds how many are being written at once. */
const DAYS_PER_PASS = 31;
const POLLS_AHEAD = 2;

/**
 * Computes days, which are in order, from the polls and logs, and writes their files. A day that cannot be written holds
 * up no other: its error is thrown at the end.
 */
export async function writeDays(
  task: ClusterTask,
  known: KnownCluster,
  dates: readonly string[],
  options: WriteOptions = {},
): Promise<DaysOutcome> {
  const outcomes = new Map<string, DayOutcome>();
  const failures = new Map<string, UserError>();
  const lists = new PriceLists(task.store);
  const hasLogs = dates.some((date) => logsIn(known.record, known.calendar.day(date)).length > 0);
  const logs = hasLogs ? await (await import('./replay-logs.js')).replayLogs(task) : undefined;
  const plan = (cluster: KnownCluster, some: readonly string[]): Promise<DayPlan[]> =>
    planDays({ ...options, task, cluster, lists, logs }, some);
  const done = (date: string, { outcome, detail, error }: WrittenDay): void => {
    if (error) failures.set(date, error);
    if (!outcome) return;
    outcomes.set(date, outcome);
    task.onDay?.(outcome, detail);
  };

  let resumeFrom: string | undefined;
  for (let start = 0; start < dates.length && !resumeFrom; start += DAYS_PER_PASS) {
    const written = new Map<string, DayWindow>();
    for await (const [{ day, window }, result] of passOver(
      await plan(known, dates.slice(start, start + DAYS_PER_PASS)),
    )) {
      done(day.date, result);
      if (window && result.outcome?.keys.length && (!window.closed || window.polls.at(-1)?.final))
        written.set(day.date, window);
      resumeFrom = task.outOfTime?.() ? dates.find((date) => date > day.date) : undefined;
      if (resumeFrom) break;
    }
    if (written.size === 0 || options.target) continue;
    // Another run may have closed or reopened a day meanwhile, and our files may have landed on top of its own.
    const latest = (await new ClusterDirectory(task.store, true).find(known.name)) ?? known;
    const overtaken = (await plan(latest, [...written.keys()])).filter(({ day, window }) => {
      const ours = written.get(day.date) as DayWindow;
      return window && (window.closed !== ours.closed || (ours.closed && window.polls.length !== ours.polls.length));
    });
    for await (const [{ day }, result] of passOver(overtaken)) done(day.date, result);
  }
  if (failures.size > 0) throw failureOfDays(known.name, failures);
  return { days: [...outcomes.values()], resumeFrom };
}

/** One cause often stops many days, so each cause is reported once, with its days. */
function failureOfDays(cluster: string, failures: ReadonlyMap<string, UserError>): UserError {
  const datesByCause = new Map<string, string[]>();
  for (const [date, { message }] of failures) entryOf(datesByCause, message, () => []).push(date);
  return joinErrors([...datesByCause].map(([cause, dates]) => new UserError(`${cluster} ${someOf(dates)}: ${cause}`)));
}

async function planDays(shared: Omit<DayPlan, 'day' | 'window'>, dates: readonly string[]): Promise<DayPlan[]> {
  const { task, cluster } = shared;
  const { lives, closeAfterMinutes } = cluster.record;
  const days = dates.map((date) => cluster.calendar.day(date));
  const isKnown = (day: Day): boolean =>
    livesIn(cluster.record, day).length > 0 && day.start <= task.now() + CLOCK_SLACK_MS;
  const [first, last] = [days.find(isKnown), days.findLast(isKnown)];
  let polls: PollRef[] = [];
  if (first && last) {
    const isLast = (ref: PollRef): boolean =>
      withLives([ref], lives).some((each) => closes(each, last, closeAfterMinutes));
    const refs = await new PollLog(task.store, cluster.name).span(
      dayBefore(first).start,
      lives[0]?.firstPoll ?? 0,
      isLast,
    );
    // A poll that came after the record was read may belong to a life that the record lacks.
    polls = withLives(
      refs.filter(({ time }) => time <= cluster.record.lastPoll),
      lives,
    );
  }
  const hasPolls = (day: Day): boolean => (polls.at(-1)?.time ?? 0) >= day.start;
  return days
    .filter((day) => !shared.needsPolls || hasPolls(day))
    .map((day) => {
      if (!isKnown(day)) return { ...shared, day, window: undefined };
      const window = windowOf(
        day,
        polls,
        closeAfterMinutes,
        allLives(cluster.record).map(({ from, to, end }) => ({
          from,
          to: to ?? (end < cluster.record.lastPoll ? end : undefined),
        })),
      );
      // Whatever the ResourceManager's clock says, a day does not close before ours has reached its end.
      window.closed &&= task.now() >= day.end || window.polls.at(-1)?.final === true;
      return { ...shared, day, window };
    });
}

function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}

/** Reads each poll once and hands it to every day whose window holds it. Yields the days in order. */
async function* passOver(plans: readonly DayPlan[]): AsyncGenerator<[DayPlan, WrittenDay]> {
  if (!plans[0]) return;
  const { task, cluster } = plans[0];
  const log = new PollLog(task.store, cluster.name);
  const refs = [...new Set(plans.flatMap(({ window }) => window?.polls ?? []))];
  const polls = readAhead(refs, POLLS_AHEAD, (ref) => log.read(ref).catch(asUserError));
  const writers = new Map<DayPlan, DayWriter | UserError>();
  const writerOf = async (plan: DayPlan): Promise<DayWriter | UserError> => {
    const writer = writers.get(plan) ?? (await DayWriter.open(plan).catch(asUserError));
    writers.set(plan, writer);
    return writer;
  };
  let readUpTo = '';
  let count = 0;
  try {
    for (const plan of plans) {
      const { day, window } = plan;
      while (readUpTo < (window?.polls.at(-1)?.key ?? '')) {
        const [ref, poll] = (await polls.next()).value as [PollRef, StoredPoll | UserError | undefined];
        task.progress?.(`Writing ${cluster.name} ${day.date}: poll ${++count} of ${refs.length}`);
        const holders = await Promise.all(plans.filter((each) => holds(each.window, ref)).map(writerOf));
        await feed(
          holders.filter((writer) => writer instanceof DayWriter),
          ref,
          poll,
        );
        readUpTo = ref.key;
      }
      const writer = window && (await writerOf(plan));
      const writing =
        writer instanceof UserError ? Promise.reject(writer) : (writer?.finish() ?? skipDayOutsideLives(plan));
      const result = await writing.catch((error): WrittenDay => ({ error: asUserError(error) }));
      if (writer instanceof DayWriter) await writer.discard();
      writers.delete(plan);
      yield [plan, result];
    }
  } finally {
    for (const writer of writers.values()) if (writer instanceof DayWriter) await writer.discard();
  }
}

function holds(window: DayWindow | undefined, { key }: PollRef): boolean {
  const [first, last] = [window?.polls[0], window?.polls.at(-1)];
  return first !== undefined && last !== undefined && first.key <= key && key <= last.key;
}

async function feed(writers: DayWriter[], ref: PollRef, poll: StoredPoll | UserError | undefined): Promise<void> {
  if (!poll || poll instanceof UserError) {
    for (const writer of writers) writer.sources.skipPoll(ref, poll);
    return;
  }
  for (const writer of writers) writer.sources.beginPoll(ref, poll.header);
  for (const apps of poll.batches()) {
    for (const writer of writers) {
      writer.sources.polls.addApps(apps);
      if (writer.hasAppsToWrite) await writer.writeApps();
    }
  }
  for (const { sources } of writers) sources.polls.endPoll();
}
