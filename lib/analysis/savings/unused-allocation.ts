import { groupBy, total } from '../../base/collections.js';
import { type Amounts, addAmounts, MEMORY, VCORES } from '../../base/resources.js';
import { counted } from '../../base/words.js';
import { valueAt } from '../rates.js';
import { UNPRICED, type UsageDay } from '../usage.js';
import { amountInWords, type Finding, type Monthly, ownAmount } from './finding.js';

/** The nodes do not tell whose containers they measured. */
export const ALL_TEAMS = '(all)';
/** A container must hold its peak, and the readings give a mean. */
const HEADROOM = 2;
const FEWEST_HOURS = 6;
/** Smaller containers must save this share of what the apps cost to be worth the trouble. */
const WORTH_IT = 0.1;

export interface RealUseDay extends Pick<UsageDay, 'cluster' | 'group' | 'currency' | 'date'> {
  hours: number;
  /** Resource-seconds: all that apps held, the part of it that the nodes measured, and what was used of that part. */
  held: Amounts;
  sampled: Amounts;
  reallyUsed: Amounts;
  /** What the apps' own use came to, and how much less it would with smaller containers. */
  own: number;
  spare: number;
}

/** Undefined if the nodes measured nothing in the day. Only what they measured counts, and nothing is assumed of the rest. */
export function realUseDay(day: UsageDay): RealUseDay | undefined {
  const { cluster, group, currency, date, rates, rows, hours = [] } = day;
  const measured = hours.filter((hour) => hour.sampled[MEMORY] !== undefined);
  const pricing =
    currency === UNPRICED
      ? (seconds: Amounts) => seconds[MEMORY] ?? 0
      : rates && ((seconds: Amounts) => valueAt(rates, seconds));
  if (measured.length === 0 || !pricing) return undefined;

  const [held, sampled, reallyUsed]: [Amounts, Amounts, Amounts] = [{}, {}, {}];
  for (const hour of hours) {
    addAmounts(held, hour.used);
    addAmounts(sampled, hour.sampled);
    addAmounts(reallyUsed, hour.reallyUsed);
  }
  // Over the day and not by the hour: a container that is idle at night needs its size by day.
  const needed = { ...held };
  for (const [resource, seconds] of Object.entries(sampled)) {
    needed[resource] = (held[resource] ?? 0) - Math.max(0, seconds - HEADROOM * (reallyUsed[resource] ?? 0));
  }
  const own = total(rows.filter((row) => row.isWork).map((row) => ownAmount(row, currency)));
  const saved = pricing(held) - pricing(needed);
  // Where apps held more than there was, each paid less than the rates say.
  const spare = saved > 0 ? saved * Math.min(1, own / pricing(held)) : 0;
  return { cluster, group, currency, date, hours: measured.length, held, sampled, reallyUsed, own, spare };
}

/**
 * A finding for each group of clusters. The unused allocation may be that of the very jobs in `ofJobs`, so all that
 * those count is taken off. The findings about a cluster's size count only capacity that no app held.
 */
export function unusedAllocationFindings(
  days: readonly RealUseDay[],
  ofJobs: readonly Finding[],
  { monthly, currentFrom }: { monthly: Monthly; currentFrom: string },
): Finding[] {
  const groups = [...groupBy(days, ({ group, currency }) => `${group}\n${currency}`).values()]
    .filter(
      (own) =>
        isWorthNaming(own) &&
        isWorthNaming(
          own.filter(({ date }) => date >= currentFrom),
          1,
        ),
    )
    .map((own) => {
      const first = own[0] as RealUseDay;
      const { group, currency } = first;
      return { own, group, currency, amount: monthly(total(own.map(({ spare }) => spare)), first, first.date) };
    });
  return groups.map(({ own, group, currency, amount }) => {
    const whole = total(groups.filter((each) => each.currency === currency).map((each) => each.amount));
    const claimed = total(ofJobs.filter((each) => each.currency === currency).map((each) => each.monthly));
    const overlap = amount * Math.min(1, claimed / whole);
    return {
      ...{ kind: 'unused allocation', subject: group, team: ALL_TEAMS, user: '', currency },
      monthly: amount - overlap,
      isHint: true,
      evidence: evidenceOf(own, overlap > 0 ? amountInWords(overlap, currency) : undefined),
      advice:
        'Compare the container sizes of the largest jobs ("top --by job") with their peak use, and ask for less. The nodes do not tell which jobs these are.',
    };
  });
}

function isWorthNaming(days: readonly RealUseDay[], fewestHours = FEWEST_HOURS): boolean {
  const spare = total(days.map((day) => day.spare));
  return total(days.map(({ hours }) => hours)) >= fewestHours && spare > WORTH_IT * total(days.map(({ own }) => own));
}

function evidenceOf(days: readonly RealUseDay[], overlap: string | undefined): string {
  const sumOf = (figure: 'held' | 'sampled' | 'reallyUsed', resource: string): number =>
    total(days.map((day) => day[figure][resource] ?? 0));
  const percent = (part: number, whole: number): string =>
    part < whole / 200 ? 'under 1%' : `${Math.round((100 * part) / whole)}%`;
  const usedOf = (resource: string): string => percent(sumOf('reallyUsed', resource), sumOf('sampled', resource));
  const vcores = sumOf('sampled', VCORES) > 0 ? ` and ${usedOf(VCORES)} of the vcores` : '';
  return [
    `Containers really used ${usedOf(MEMORY)} of the memory${vcores} that they were allocated.`,
    `The nodes measured ${percent(sumOf('sampled', MEMORY), sumOf('held', MEMORY))} of the allocated memory on ${counted(new Set(days.map(({ date }) => date)).size, 'day')}.`,
    'The amount leaves containers twice their mean use, as peaks are not seen.',
    ...(overlap ? [`It leaves out ${overlap} a month that the findings about jobs may count already.`] : []),
  ].join(' ');
}
