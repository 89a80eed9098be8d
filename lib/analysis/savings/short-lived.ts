import { total } from '../../base/collections.js';
import { MEMORY } from '../../base/resources.js';
import { counted, duration } from '../../base/words.js';
import type { UsageDay } from '../usage.js';
import { amountInWords, type Finding, type Monthly } from './finding.js';
import { idleCapacityOf } from './idle-capacity.js';

/** Start-up or an idle tail is named if it is this share of what a group's short-lived clusters cost. */
const WORTH_IT = 0.05;
/** Fewer clusters than this do not show a habit that would repeat over a month. */
const FEWEST_LIVES = 3;

/** One day of a short life, in milliseconds since 1970. */
export interface ShortLife {
  /** The part of the life that lies in the day, after the `startingSeconds` in which EMR started the cluster. */
  startingSeconds: number;
  from: number;
  to: number;
  begins: boolean;
  ends: boolean;
  /** Of the whole life, whichever of its days they fall in. Undefined if no app started, or none finished. */
  firstStart?: number;
  lastFinish?: number;
}

interface Waste {
  amount: number;
  seconds: number;
}

export interface ShortDay extends Pick<UsageDay, 'group' | 'currency' | 'date'> {
  team: string;
  whole: number;
  begins: boolean;
  ends: boolean;
  startUp: Waste;
  tail: Waste;
}

export function shortDay(day: UsageDay, life: ShortLife): ShortDay {
  const { from, to, begins, ends, firstStart, lastFinish } = life;
  const { whole, idle, startUp, team } = idleCapacityOf(day);
  const busyUntil = Math.max(lastFinish ?? from, from);
  // An app that ran until the cluster was shut down has no finish.
  const isBusyToEnd =
    (firstStart !== undefined && lastFinish === undefined) ||
    (day.hours ?? []).some(({ start, used }) => Date.parse(start) >= busyUntil && used[MEMORY]);
  const wasteOf = (ms: number, most: number): Waste => ({
    seconds: Math.max(0, ms) / 1000,
    amount: ms > 0 ? Math.min(most, (whole * ms) / (to - from)) : 0,
  });
  const tail = wasteOf(isBusyToEnd ? 0 : to - busyUntil, idle);
  const wait = wasteOf(Math.min(firstStart ?? from, to) - from, idle - tail.amount);
  const { group, currency, date } = day;
  return {
    ...{ group, currency, date, team, whole: whole + startUp, begins, ends, tail },
    startUp: { seconds: wait.seconds + life.startingSeconds, amount: wait.amount + startUp },
  };
}

/** For the days of one group's short-lived clusters, with one owner and currency. */
export function shortLivedFindings(days: readonly ShortDay[], monthly: Monthly): Finding[] {
  if (days.filter((day) => day.ends).length < FEWEST_LIVES) return [];
  const first = days[0] as ShortDay;
  const { group, currency, team } = first;
  const whole = total(days.map((day) => day.whole));
  const sumOf = (part: 'startUp' | 'tail', lives: number): { amount: number; words: string; mean: string } => {
    const amount = total(days.map((day) => day[part].amount));
    const share = `${Math.round((100 * amount) / whole)}% of what they took`;
    const mean = duration(total(days.map((day) => day[part].seconds)) / Math.max(1, lives));
    return { amount, mean, words: `${amountInWords(amount, currency)} over ${counted(lives, 'cluster')}, ${share}` };
  };
  const startUp = sumOf('startUp', days.filter((day) => day.begins).length);
  const tail = sumOf('tail', days.filter((day) => day.ends).length);
  const about = { subject: group, team, user: '', currency };
  const found: [amount: number, Omit<Finding, 'monthly'>][] = [
    [
      tail.amount,
      {
        ...about,
        kind: 'idle tail',
        isHint: false,
        evidence: `Its clusters stayed up for ${tail.mean} on average after their last app. That took ${tail.words}.`,
        advice: 'Shut each cluster down after its last step, or shorten its idle timeout.',
      },
    ],
    [
      startUp.amount,
      {
        ...about,
        kind: 'start-up',
        // This is only a hint, because start-up can be shortened but not avoided.
        isHint: true,
        evidence: `Its clusters were up for ${startUp.mean} on average before their first app. That took ${startUp.words}.`,
        advice:
          'Give each cluster more steps, so that fewer are started, or shorten the bootstrap with a prepared image.',
      },
    ],
  ];
  return found.flatMap(([amount, finding]) =>
    amount > 0 && amount >= WORTH_IT * whole ? { ...finding, monthly: monthly(amount, first) } : [],
  );
}
