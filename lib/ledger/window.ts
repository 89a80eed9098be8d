import { addDays, type Day, MINUTE_MS } from '../base/calendar.js';

/** What a poll's key tells, without the poll being read. */
export interface PollRef {
  key: string;
  time: number;
  final: boolean;
  /** The cluster was retired at this poll. */
  retired?: boolean;
  /** For a final poll, when the name's next life began, if it has one. */
  nextLife?: number;
}

/** A stretch of time in which the cluster existed. One with no `to` has not ended. */
export interface LifeSpan {
  from: number;
  to?: number;
}

/** The polls that a day is computed from. */
export interface DayWindow {
  polls: PollRef[];
  /** The poll that closed the day before, if one has. */
  previousClose: PollRef | undefined;
  closed: boolean;
  lives: readonly LifeSpan[];
}

/** More than the readings that are ignored after a restart. */
const LOOKBACK_MS = 15 * MINUTE_MS;
/** The readings before midnight may be spikes, and each is judged by the readings before it. */
const LOOKBACK_POLLS = 8;

/** The index of the earliest poll needed to know the curves at a time. Negative if the list starts too late to tell. */
export function lookbackIndex(polls: readonly PollRef[], time: number): number {
  const lastBefore = polls.findLast((poll) => poll.time <= time);
  if (!lastBefore) return -1;
  return polls.findIndex((poll) => poll.time >= lastBefore.time - LOOKBACK_MS) - LOOKBACK_POLLS;
}

export function closes(poll: PollRef, day: Day, closeAfterMinutes: number): boolean {
  const isLastOfDay = poll.final && poll.time >= day.start && (poll.nextLife ?? day.end) >= day.end;
  return isLastOfDay || poll.time >= day.end + closeAfterMinutes * MINUTE_MS;
}

export function dayBefore(day: Day): Day {
  return day.calendar.day(addDays(day.date, -1));
}

/** `polls` is in order, and reaches from the look-back of the day before to the day's closing poll, if it has one. */
export function windowOf(
  day: Day,
  polls: readonly PollRef[],
  closeAfterMinutes: number,
  lives: readonly LifeSpan[] = [{ from: 0 }],
): DayWindow {
  const previous = dayBefore(day);
  const previousClose = polls.find((poll) => closes(poll, previous, closeAfterMinutes));
  const closeIndex = polls.findIndex((poll) => closes(poll, day, closeAfterMinutes));
  const first = Math.max(0, lookbackIndex(polls, Math.min(day.start, previousClose?.time ?? day.start)));
  return {
    polls: polls.slice(first, closeIndex < 0 ? undefined : closeIndex + 1),
    previousClose,
    closed: closeIndex >= 0,
    lives,
  };
}
