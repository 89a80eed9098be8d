import type { LoggedDayOutcome } from '../actions/import-log-days.js';
import type { LogOutcome } from '../actions/import-logs.js';
import { counted, groupDigits } from '../base/words.js';
import { dayGap, describeDates, describeGaps, joinGaps } from '../clusters/gaps.js';
import { alignedLines, shorten, wrap } from './terminal.js';

const WIDTH = 120;
const DATES_WIDTH = 90;
const MOST_EXPLAINED = 10;

const ROWS: [label: string, dryLabel: string, test: (day: LoggedDayOutcome) => boolean][] = [
  ['Added', 'Would add', ({ action }) => action === 'added'],
  ['Healed', 'Would heal', ({ action, status }) => action === 'healed' && status !== 'partial'],
  ['Kept', 'Would keep', ({ action }) => action === 'kept'],
  ['Still partial', 'Still partial', ({ status }) => status === 'partial'],
];

/** The closing table, and why any day is not complete. `boards` counts the other files that are imported after all. */
export function logLines(cluster: string, outcome: LogOutcome, boards: number, dryRun = false): string[] {
  const { logFiles, passedOver, days, liveApps } = outcome;
  const others = passedOver.length - boards;
  const rows = ROWS.map(([label, dryLabel, test]) => {
    const chosen = days.filter(test);
    const runs = joinGaps(chosen.map(({ date }) => dayGap(cluster, date, 'imported', '')));
    return [
      dryRun ? dryLabel : label,
      groupDigits(chosen.length),
      shorten(runs.map(describeDates).join(', '), DATES_WIDTH),
    ];
  });
  const flawed = (['partial', 'estimated'] as const).flatMap((kind) =>
    describeGaps(
      joinGaps(
        days
          .filter(({ status }) => status === kind)
          .map(({ date, reasons }) => dayGap(cluster, date, kind, reasons.join('; '))),
      ),
    ),
  );
  const notes = [
    ...flawed.slice(0, MOST_EXPLAINED),
    ...(flawed.length > MOST_EXPLAINED ? ["Each other day's summary gives its reasons."] : []),
    ...(liveApps > 0
      ? [
          `${counted(liveApps, 'app')} still ran at the last line. The log gives an app's name and tags only at its end, so import again then.`,
        ]
      : []),
  ];
  return [
    `Read ${counted(logFiles, 'log file')} of cluster ${cluster}${others > 0 ? `, and passed over ${counted(others, 'other file')}` : ''}.`,
    '',
    ...alignedLines([['', 'Days', ''], ...rows], 'lrl'),
    '',
    ...notes.flatMap((note) => wrap(note, WIDTH, '  ').map((line, index) => (index === 0 ? line.trimStart() : line))),
  ];
}
