import type { DayDetail, DayOutcome, StoreTask } from '../actions/task.js';
import { counted, groupDigits } from '../base/words.js';
import { dayGap, describeGaps, importLogsAdvice, joinGaps } from '../clusters/gaps.js';
import { groupOf } from '../clusters/record.js';
import { costInWords, leaderLines } from './leader-view.js';
import { print, wrap } from './terminal.js';

const WIDTH = 120;

function withAdvice({ cluster, status, closed, reasons }: DayOutcome): string[] {
  return status === 'partial' && closed ? [...reasons, importLogsAdvice(cluster)] : reasons;
}

/** Describes a day in one line. */
export function dayLine(outcome: DayOutcome, figures: readonly string[] = []): string {
  const { cluster, date, status, closed, apps } = outcome;
  const reasons = withAdvice(outcome);
  const why = reasons.length > 0 ? ` (${reasons.join('; ')})` : '';
  if (status === 'unknown') return `${cluster} ${date}: unknown${why}`;
  return `${cluster} ${date}: ${status}${closed ? '' : ', open'}, ${[counted(apps, 'app'), ...figures].join(', ')}${why}`;
}

/** For too many days to list: how many are whole, and the others by group. */
export function countedLines(outcomes: readonly DayOutcome[]): string[] {
  const days = outcomes.filter(({ status }) => status !== 'unknown');
  if (days.length === 0) return [];
  const gaps = days.flatMap(({ cluster, date, status, closed, reasons }) => {
    const kind = status === 'partial' || status === 'estimated' ? status : 'open';
    return status === 'complete' && closed ? [] : [dayGap(cluster, date, kind, reasons.join('; '))];
  });
  const groups = Object.fromEntries(days.map(({ cluster }) => [cluster, groupOf(cluster)]));
  return [
    `${counted(days.length, 'day')} of ${counted(Object.keys(groups).length, 'cluster')}, ${groupDigits(days.length - gaps.length)} complete.`,
    ...describeGaps(joinGaps(gaps), groups),
  ];
}

export function tellingDays<Task extends StoreTask>(task: Task): Task {
  const onDay: StoreTask['onDay'] = (day, detail) => {
    print(dayLine(day));
    task.onDay?.(day, detail);
  };
  return { ...task, onDay };
}

export function reasonLines(outcome: DayOutcome, indent: string): string[] {
  return withAdvice(outcome).flatMap((reason) => wrap(`- ${reason}`, WIDTH, indent));
}

/** A day's heading, status and leader board. */
export function dayLines(outcome: DayOutcome, detail: DayDetail | undefined, now: number): string[] {
  const { cluster, date, status, closed, apps } = outcome;
  const lines = [
    `${date}  cluster ${cluster}${detail ? `  (${detail.day.calendar.timeZone})` : ''}`,
    ...(detail ? [`Analysis time: ${detail.day.calendar.minute(now)}`] : []),
    `Status:        ${status}${closed ? '' : ' (open)'}`,
    ...reasonLines(outcome, ' '.repeat(15)),
  ];
  if (!detail) return [...lines, ''];
  const { day, everyone } = detail;
  const minute = (time: number | undefined): string => (time === undefined ? 'none' : day.calendar.minute(time));
  const cost = costInWords(detail);
  return [
    ...lines,
    `Apps:          ${groupDigits(apps)}`,
    `First start:   ${minute(everyone.firstStart)}`,
    `Last finish:   ${minute(everyone.lastFinish)}`,
    ...(cost ? [`${closed ? 'Cost:       ' : 'Cost so far:'}   ${cost}`] : []),
    '',
    ...leaderLines(cluster, detail),
    '',
  ];
}
