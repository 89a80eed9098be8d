import type { DayDetail, DayOutcome } from '../actions/task.js';
import { addDays } from '../base/calendar.js';
import { money, sum } from '../base/money.js';
import { counted } from '../base/words.js';
import { dayLine, dayLines, reasonLines } from './day-view.js';
import { dayFigureCells } from './leader-view.js';
import { printLines } from './terminal.js';

/** Consecutive days without apps that have the same status and reasons. */
interface Run {
  first: DayOutcome;
  last: string;
  days: number;
  likeness: string;
  costs: bigint[];
  currency: string | undefined;
}

/**
 * Prints one cluster's days as they come: a day with apps in full, and a run of like days without any as one line.
 * Where it `isBrief`, a day with apps is one line too, and days outside the cluster's life are left out.
 */
export class ReportView {
  private run: Run | undefined;

  constructor(
    private readonly now: number,
    private readonly isBrief: boolean,
  ) {}

  add(outcome: DayOutcome, detail: DayDetail | undefined): void {
    const { date, status, closed, reasons, apps } = outcome;
    if (status === 'unknown' && this.isBrief) return;
    // A stored day that was kept was not measured here, and one from the old tool has usage but no apps.
    if (apps > 0 || (!detail && status !== 'unknown')) {
      this.finish();
      printLines(this.isBrief ? [dayLine(outcome, dayFigureCells(detail))] : dayLines(outcome, detail, this.now));
      return;
    }
    const currency = detail?.cost?.[0]?.currency;
    const likeness = JSON.stringify([status, closed, reasons, currency]);
    if (this.run?.likeness !== likeness || addDays(this.run.last, 1) !== date) this.finish();
    this.run ??= { first: outcome, last: date, days: 0, likeness, costs: [], currency };
    this.run.last = date;
    this.run.days++;
    this.run.costs.push(...(detail?.cost ?? []).map(({ cost }) => cost));
  }

  finish(): void {
    if (this.run) printLines([...runLines(this.run), ...(this.isBrief ? [] : [''])]);
    this.run = undefined;
  }
}

function runLines({ first, last, days, costs, currency }: Run): string[] {
  const { cluster, date, status, closed } = first;
  const dates = days === 1 ? date : `${date} to ${last} (${counted(days, 'day')})`;
  const verdict = status === 'partial' ? 'the usage is unknown, not zero' : 'the cluster was idle';
  const facts = [
    status,
    ...(status === 'unknown' ? [] : [...(closed ? [] : ['open']), verdict]),
    ...(currency === undefined ? [] : [`cost ${money(sum(costs), currency)} ${currency}`]),
  ];
  return [`${dates}  cluster ${cluster}: ${facts.join(', ')}`, ...reasonLines(first, '  ')];
}
