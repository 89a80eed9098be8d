import { addDays } from '../../base/calendar.js';
import { total } from '../../base/collections.js';
import { counted, groupDigits } from '../../base/words.js';
import { amountInWords, type Finding, type Monthly } from './finding.js';
import { dayNumber, type JobDay, type JobOwner } from './job-history.js';
import { isInteractive } from './sessions.js';

/** A job keeps failing if this share of its runs do, and a sound one would fail so often only by a rare chance. */
const FAILING_SHARE = 0.3;
const SOUND_SHARE = 0.1;
const RARE_CHANCE = 0.01;
const FEWEST_FAILURES = 3;
/** What its failures cost a month is taken from this many days up to the last one. */
export const PACE_DAYS = 28;
/** A job counts as fixed if the runs since its last failure had less than this chance of succeeding by luck. */
const FIXED_BELOW = 0.05;
/** A change must have held for this many of a job's days, after as many without it. */
const FEWEST_DAYS = 3;
const DEARER_BY = 1.5;
/** What has held for fewer days may be the month's end or a passing fault, and is only a hint. */
const DAYS_TO_BE_SURE = 7;
/** Student's t. It is high because every day of every job is tried as the day of a change. */
const BEYOND_CHANCE = 6;
/** A job has stopped if it has missed two of its usual runs, and has not run for a week. */
export const STOPPED_AFTER_DAYS = 7;

interface Context {
  monthly: Monthly;
  /** The newest whole day. */
  lastDate: string;
}

function dateOf(day: number): string {
  return addDays('1970-01-01', day);
}

/** What there is to cut in one job as it runs now. */
export function jobFindings(owner: JobOwner, days: readonly JobDay[], context: Context): Finding[] {
  const [first, last] = [days[0] as JobDay, days.at(-1) as JobDay];
  const interval = (last.day - first.day) / Math.max(1, days.length - 1);
  if (dayNumber(context.lastDate) - last.day > Math.max(STOPPED_AFTER_DAYS, 2 * interval)) return [];
  const { job: subject, team, user, currency } = owner;
  // What somebody types into a shell is not the same work twice, and its waste is counted as an idle session.
  if (isInteractive(subject)) return [];
  return [failing(owner, days, context), dearer(owner, days, context)].flatMap((found) => {
    if (!found) return [];
    const { firstDay, ...finding } = found;
    const heldFor = last.day - firstDay + 1;
    const isHint = heldFor < DAYS_TO_BE_SURE;
    const doubt = isHint ? ` This has held for only ${counted(heldFor, 'day')}, and may be temporary.` : '';
    return { ...finding, evidence: finding.evidence + doubt, subject, team, user, currency, isHint };
  });
}

type Found = (Pick<Finding, 'kind' | 'monthly' | 'evidence' | 'advice'> & { firstDay: number }) | undefined;

/** The days without a run before one with a run belong to it, or a weekly job would seem to run more often. */
function startOf(days: readonly JobDay[], index: number): string | undefined {
  const before = days[index - 1];
  if (before) return dateOf(before.day + 1);
  const [first, second = first] = days as [JobDay, JobDay?];
  return dateOf(first.day - Math.max(0, second.day - first.day - 1));
}

/** Looks at the stretch up to the end in which failures most outrun `FAILING_SHARE`. */
function failing(owner: JobOwner, days: readonly JobDay[], { monthly }: Context): Found {
  let [excess, most, start] = [0, 0, days.length];
  for (let index = days.length - 1; index >= 0; index--) {
    const { failedRuns, runs } = days[index] as JobDay;
    excess += failedRuns - FAILING_SHARE * runs;
    if (excess > most) [most, start] = [excess, index];
  }
  // The first run that failed may have begun on an earlier day.
  while (start < days.length && (days[start - 1]?.failed ?? 0) > 0 && days[start - 1]?.failedRuns === 0) start--;
  const stretch = days.slice(start);
  const failures = total(stretch.map((day) => day.failedRuns));
  const failedOn = stretch.filter((day) => day.failedRuns > 0);
  if (failures < FEWEST_FAILURES || failedOn.length < 2) return undefined;
  const runs = Math.max(failures, total(stretch.map((day) => day.runs)));
  if (chanceOfFailures(failures, runs) > RARE_CHANCE) return undefined;
  const runsSince = total(stretch.slice(stretch.indexOf(failedOn.at(-1) as JobDay) + 1).map((day) => day.runs));
  if ((1 - failures / Math.max(failures, runs - runsSince)) ** runsSince < FIXED_BELOW) return undefined;
  const paceFrom = Math.max(
    start,
    days.findIndex(({ day }) => day > (failedOn.at(-1) as JobDay).day - PACE_DAYS),
  );
  const wasted = total(days.slice(paceFrom).map((day) => day.failed));
  return {
    kind: 'failing job',
    firstDay: (stretch[0] as JobDay).day,
    monthly: monthly(wasted, owner, startOf(days, paceFrom)),
    evidence:
      `${groupDigits(failures)} of its ${counted(runs, 'run')} since ${dateOf((stretch[0] as JobDay).day)} failed, the last on ` +
      `${dateOf((failedOn.at(-1) as JobDay).day)}. The failed runs${paceFrom > start ? ' of its last four weeks' : ''} took ${amountInWords(wasted, owner.currency)}.`,
    advice: 'Fix what makes it fail, or stop scheduling it. "yarn logs -applicationId" has the cause of each failure.',
  };
}

/** The chance that a healthy job fails exactly this often. Far above `SOUND_SHARE`, that is nearly the whole tail. */
function chanceOfFailures(failures: number, runs: number): number {
  let logarithm = failures * Math.log(SOUND_SHARE) + (runs - failures) * Math.log(1 - SOUND_SHARE);
  for (let count = 1; count <= failures; count++) logarithm += Math.log((runs - failures + count) / count);
  return Math.exp(logarithm);
}

/** Finds the one step that best explains the cost of its runs at fixed rates. Failed runs are left to `failing`. */
function dearer(owner: JobOwner, all: readonly JobDay[], { monthly }: Context): Found {
  const days = byRun(all).filter(({ own, failed, runs, failedRuns }) => own > failed && runs > failedRuns);
  if (days.length < 2 * FEWEST_DAYS) return undefined;
  const fixedOf = ({ fixed, failed, own }: JobDay): number => fixed * (1 - failed / own);
  const runsOf = ({ runs, failedRuns }: JobDay): number => runs - failedRuns;
  const step = findStep(days.map((day) => Math.log(fixedOf(day) / runsOf(day))));
  if (step === undefined) return undefined;

  const [before, after] = [days.slice(0, step), days.slice(step)];
  const perRun = (some: readonly JobDay[]): number => total(some.map(fixedOf)) / total(some.map(runsOf));
  const ratio = perRun(after) / perRun(before);
  if (ratio < DEARER_BY || perRun(days.slice(-FEWEST_DAYS)) < DEARER_BY * perRun(before)) return undefined;
  const since = startOf(days, step) as string;
  const [first, last] = [days[0] as JobDay, all.at(-1) as JobDay];
  const perDay = (some: readonly JobDay[], from: number, to: number): number =>
    total(some.map(fixedOf)) / (to - from + 1);
  const growth =
    perDay(after, dayNumber(since), last.day) /
    perDay(before, dayNumber(startOf(days, 0) ?? dateOf(first.day)), dayNumber(since) - 1);
  // Fewer and larger runs of the same work cost no more.
  if (growth < (1 + DEARER_BY) / 2) return undefined;
  const paid = total(after.map(({ own, failed }) => own - failed));
  const each = paid / total(after.map(runsOf));
  const words = (amount: number): string => amountInWords(amount, owner.currency);
  return {
    kind: 'dearer job',
    firstDay: (after[0] as JobDay).day,
    monthly: monthly(paid * (1 - 1 / Math.min(ratio, growth)), owner, since),
    evidence:
      `Since ${dateOf((after[0] as JobDay).day)} ${isLongLived(all) ? 'a day of it' : 'a run'} takes ${words(each)}, which is ${ratio.toFixed(1)} times ` +
      `the ${words(each / ratio)} of the ${counted(before.length, 'day')} before, at the same rates.`,
    advice: 'Find what changed that day: its code, its input, or the size and number of its containers.',
  };
}

/** Gives each day on which no run began to the run before it. An app that lives for days counts as a run on each. */
function byRun(days: readonly JobDay[]): JobDay[] {
  if (isLongLived(days)) return days.map((day) => ({ ...day, runs: day.apps }));
  const joined: JobDay[] = [];
  for (const day of days) {
    if (day.runs > 0) joined.push(day);
    else if (joined.length > 0) joined.push(withCostsOf(joined.pop() as JobDay, day));
  }
  return joined;
}

function withCostsOf(day: JobDay, later: JobDay): JobDay {
  const joined = { ...day };
  for (const field of ['own', 'fixed', 'failed', 'failedRuns'] as const) joined[field] += later[field];
  return joined;
}

function isLongLived(days: readonly JobDay[]): boolean {
  return days.filter(({ runs }) => runs > 0).length < 2 * FEWEST_DAYS;
}

/** Where some values step up by more than their scatter explains. */
function findStep(values: readonly number[]): number | undefined {
  const count = values.length;
  const mean = total(values) / count;
  const scatter = total(values.map((value) => (value - mean) ** 2));
  let [below, explained, step] = [0, 0, 0];
  for (let index = 1; index <= count - FEWEST_DAYS; index++) {
    below += mean - (values[index - 1] as number);
    const byStep = (below ** 2 * count) / (index * (count - index));
    if (index >= FEWEST_DAYS && below > 0 && byStep > explained) [explained, step] = [byStep, index];
  }
  return step > 0 && explained * (count - 2) > BEYOND_CHANCE ** 2 * (scatter - explained) ? step : undefined;
}
