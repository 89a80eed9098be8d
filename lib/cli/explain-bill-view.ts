import type { BillExplanation } from '../actions/explain-bill.js';
import {
  type BillChange,
  type JobChange,
  largestChangeFirst,
  PARTS,
  type Part,
} from '../analysis/change/bill-change.js';
import type { Move } from '../analysis/change/moves.js';
import { nameOfPeriod } from '../analysis/periods.js';
import { change, decimalsOf, money, sum } from '../base/money.js';
import { counted, someOf } from '../base/words.js';
import { type AnswerView, amountField, nameCell, numberCell, type OutputRow, signedCell } from './answer-output.js';
import { alignedLines, paragraphLines } from './terminal.js';

const HEADINGS: Record<Part, string> = {
  days: 'More or fewer days',
  usage: 'Own usage',
  rates: 'Rates',
  idle: 'Share of idle capacity',
  moves: 'Changes of team',
};

/** One line of the change. The lines of a currency add up to its whole change. */
interface Line {
  part: Part;
  name: string;
  user: string;
  cause: string;
  amount: bigint;
  detail: string;
}

export function billView(
  { period, before, changes, notes }: BillExplanation,
  scope: string,
  limit: number | undefined,
): AnswerView {
  const summaryOf = ({ currency, before: previous, now, parts, wholeDays }: BillChange): object => ({
    currency,
    cost: amountField(now, currency),
    previous_cost: amountField(previous, currency),
    change: amountField(now - previous, currency),
    parts: Object.fromEntries(PARTS.map((part) => [part, amountField(parts[part], currency)])),
    whole_days: wholeDays.now,
    previous_whole_days: wholeDays.before,
  });
  const rowsOf = (bill: BillChange): OutputRow[] =>
    partsOf(bill)
      .flatMap((part) => {
        const details = detailsOf(bill, part.part, limit);
        return details.length > 0 ? details : [part];
      })
      .map(({ amount, detail, ...names }) => ({
        ...names,
        change: amountField(amount, bill.currency),
        currency: bill.currency,
        detail,
      }));
  return {
    notes,
    about: { ...period, before, totals: changes.map(summaryOf) },
    rows: () => changes.flatMap(rowsOf),
    lines: () => [
      `The bill${scope ? ` of ${scope}` : ''}: ${nameOfPeriod(period)} against ${nameOfPeriod(before)}`,
      ...changes.flatMap((bill) => ['', ...billLines(bill, limit)]),
    ],
  };
}

/** The largest first. */
function partsOf(bill: BillChange): Line[] {
  const { currency, wholeDays, notCompared, rateChange, parts } = bill;
  const days = (count: number): string => numberCell(count, Number.isInteger(count) ? 0 : 1);
  const rest =
    notCompared.now + notCompared.before > 0n
      ? `; days that cannot be compared cost ${money(notCompared.now, currency)} against ${money(notCompared.before, currency)}`
      : '';
  const details: Partial<Record<Part, string>> = {
    days: `whole days: ${days(wholeDays.now)} against ${days(wholeDays.before)}${rest}`,
    usage: 'on like days, at the earlier rates',
    idle: parts.idle === 0n ? '' : 'capacity that no app held, at the earlier rates',
    rates:
      parts.rates === 0n
        ? ''
        : `${numberCell(Math.abs(100 * rateChange), 1)}% ${rateChange > 0 ? 'more' : 'less'} for the same usage`,
  };
  return PARTS.map((part) => ({
    part,
    name: '',
    user: '',
    cause: '',
    amount: parts[part],
    detail: details[part] ?? '',
  })).sort(largestChangeFirst);
}

function detailsOf(bill: BillChange, part: Part, limit: number | undefined): Line[] {
  const { currency, jobs = [], moves, otherJobs } = bill;
  const line = { part, user: '', cause: '', detail: '' };
  let lines: Line[] = [];
  if (part === 'moves')
    lines = moves.map((move) => ({ ...line, ...move, cause: move.what, detail: describeMove(move) }));
  if (part === 'usage') {
    lines = jobs.map((job) => ({
      ...line,
      ...job,
      name: job.job,
      user: someOf(job.users, { most: 1 }),
      detail: describeRuns(job, currency),
    }));
  }
  const shown = lines
    .slice(0, limit)
    .map(({ name, user, cause, amount, detail }) => ({ part, name, user, cause, amount, detail }));
  const rest = sum(lines.slice(shown.length).map(({ amount }) => amount)) + (part === 'usage' ? otherJobs : 0n);
  return shown.length > 0 && rest !== 0n
    ? [...shown, { part, name: '(others)', user: '', cause: '', amount: rest, detail: '' }]
    : shown;
}

function describeMove({ cameFrom, leftFor, date }: Move): string {
  return `${[cameFrom && `came from ${cameFrom}`, leftFor && `left for ${leftFor}`].filter(Boolean).join(', and ')} on ${date}`;
}

function describeRuns({ unit, count, each }: JobChange, currency: string): string {
  const decimals = decimalsOf(currency);
  // Runs that cost a few cents need another digit or two to be told apart.
  const extra = Math.min(each.now || Number.POSITIVE_INFINITY, each.before || Number.POSITIVE_INFINITY) < 20 ? 2 : 0;
  const side = (which: 'before' | 'now'): string =>
    count[which] > 0
      ? `${counted(count[which], unit)} at ${numberCell(each[which] / 10 ** decimals, decimals + extra)}`
      : 'none';
  return `${side('now')}, against ${side('before')}`;
}

function billLines(bill: BillChange, limit: number | undefined): string[] {
  const { currency, before, now } = bill;
  const percent = before > 0n ? ` (${signedCell((100 * Number(now - before)) / Number(before))}%)` : '';
  const heading = `${money(now, currency)} ${currency} against ${money(before, currency)}: ${change(now - before, currency)}${percent}`;
  const parts = partsOf(bill).map(({ part, amount, detail }) => [
    `  ${HEADINGS[part]}`,
    change(amount, currency),
    detail,
  ]);
  if (!bill.isCompared) {
    const why = `The two periods have no whole days in ${currency} on the same weekday, so the change cannot be split into causes.`;
    return [heading, '', ...paragraphLines(why, '  ')];
  }
  const table = (title: string, part: Part): string[] => {
    const rows = detailsOf(bill, part, limit).map(({ name, user, cause, amount, detail }) => [
      `  ${nameCell(name)}`,
      ...(part === 'usage' ? [nameCell(user)] : []),
      change(amount, currency),
      cause,
      detail,
    ]);
    return rows.length > 0 ? ['', title, ...alignedLines(rows, part === 'usage' ? 'llrll' : 'lrll')] : [];
  };
  const noJobs = bill.jobs
    ? 'No job changed notably.'
    : 'The jobs behind the usage cannot be named, as some days do not have them.';
  return [
    heading,
    '',
    ...alignedLines(parts, 'lrl'),
    ...(bill.jobs?.length
      ? table('The jobs behind the usage, with the period before scaled to like days:', 'usage')
      : ['', noJobs]),
    ...table('Changes of team:', 'moves'),
  ];
}
