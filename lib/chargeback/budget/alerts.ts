import { MINUTE_MS } from '../../base/calendar.js';
import { money } from '../../base/money.js';
import { type BudgetStatus, budgetNotes, hasReached, type Level, percentOf } from './status.js';

const LEVELS: readonly Level[] = ['reached_80', 'reached_100', 'forecast_over'];
/** This is longer than a Lambda function can run, so an older claim belongs to a run that died. */
const CLAIM_MS = 20 * MINUTE_MS;

/** One team's alert of one level in a month, which has been sent or is being sent. */
export interface AlertMark {
  team: string;
  level: Level;
  /** The id stays the same if the alert has to be sent again. */
  id: string;
  currency: string;
  /** The highest budget under which the level was reached, in cents. */
  budget: string;
  /** Absent once the alert is sent. */
  claim?: { run: string; at: number };
}

export interface AlertClaim {
  run: string;
  now: number;
}

function isDue(status: BudgetStatus, level: Level): boolean {
  // Once the budget is spent, there is no need to send a forecast.
  return hasReached(status, level) && !(level === 'forecast_over' && hasReached(status, 'reached_100'));
}

function nextMark(
  mark: AlertMark | undefined,
  status: BudgetStatus,
  level: Level,
  { run, now }: AlertClaim,
): AlertMark | undefined {
  const { team, month, currency, budget } = status;
  if (mark?.claim && mark.claim.run !== run && Math.abs(now - mark.claim.at) < CLAIM_MS) return mark;
  if (!mark || mark.claim) {
    if (!isDue(status, level)) return mark?.claim?.run === run ? undefined : mark;
    const id = mark?.id ?? `${month}/${level}/${budget}${currency}/${team}`;
    return { team, level, id, currency, budget: String(budget), claim: { run, at: now } };
  }
  // An alert is not repeated if the cost falls and rises again, but only if a new budget put the team below the level.
  const isRaised = currency !== mark.currency || budget > BigInt(mark.budget);
  if (!isRaised) return mark;
  return hasReached(status, level) ? { ...mark, currency, budget: String(budget) } : undefined;
}

/** The month's marks, in which this run has claimed the alerts that are due. */
export function claimAlerts(
  marks: readonly AlertMark[],
  statuses: readonly BudgetStatus[],
  claim: AlertClaim,
): AlertMark[] {
  const byName = new Map(marks.map((mark) => [`${mark.level}/${mark.team}`, mark]));
  for (const status of statuses) {
    for (const level of LEVELS) {
      const name = `${level}/${status.team}`;
      const mark = nextMark(byName.get(name), status, level, claim);
      if (mark) byName.set(name, mark);
      else byName.delete(name);
    }
  }
  return [...byName.values()];
}

/** The alert as one line of text. */
export function alertText(status: BudgetStatus, level: Level): string {
  const { team, month, currency, budget, spent, forecast } = status;
  const amount = (cents: bigint): string => `${money(cents, currency)} ${currency}`;
  const ofBudget = `its budget of ${amount(budget)} for ${month}`;
  const news =
    level === 'forecast_over'
      ? `is forecast to go over ${ofBudget}`
      : `has ${level === 'reached_80' ? 'reached 80% of' : 'used up'} ${ofBudget}`;
  return [
    `YARN usage: the team ${team} ${news}.`,
    spent === undefined ? [] : `It has spent ${amount(spent)}, which is ${percentOf(spent, status)}%.`,
    forecast ? `The forecast for the whole month is ${forecast.isRough ? '~' : ''}${amount(forecast.cost)}.` : [],
    budgetNotes([status]),
  ]
    .flat()
    .join(' ');
}
