import type { Top } from '../actions/top.js';
import { nameOfPeriod } from '../analysis/periods.js';
import type { RankedLine, RankedSection } from '../analysis/ranking.js';
import { type Dimension, UNPRICED } from '../analysis/usage.js';
import { change, money } from '../base/money.js';
import { counted, groupDigits } from '../base/words.js';
import {
  type AnswerView,
  amountField,
  capitalised,
  gigabyteHoursOf,
  hoursCell,
  NOT_KNOWN,
  nameCell,
  numberCell,
  numberField,
  type OutputRow,
  percentCell,
  signedCell,
} from './answer-output.js';
import { alignedLines, paragraphLines } from './terminal.js';

interface Named {
  names: string[];
  appName?: string;
}

export function topView(top: Top, scope: string): AnswerView {
  const { by, period, before, sections, notes } = top;
  const heading = `By ${by.join(', ')}: ${nameOfPeriod(period)}${before ? ` against ${nameOfPeriod(before)}` : ''}`;
  const nothing: RankedLine = { names: [], cost: 0n, memorySeconds: 0, vcoreSeconds: 0, runs: 0 };
  return {
    notes,
    about: { by, ...period, before, totals: sections.map((section) => figureFields(top, section, section.total)) },
    columns: Object.keys({
      ...nameFields(by, nothing),
      ...figureFields(top, { currency: '', total: nothing }, nothing),
    }),
    rows: () =>
      sections.flatMap((section) =>
        withOthers(by, section).map((line) => ({ ...nameFields(by, line), ...figureFields(top, section, line) })),
      ),
    lines: () => [
      heading + (scope ? `, ${scope}` : ''),
      ...(sections.length === 0 ? ['', 'No app is known to have run.'] : []),
      ...sections.flatMap((section) => ['', ...sectionLines(top, section)]),
    ],
  };
}

/** The lines past the limit follow as one, so that every column still sums to its total. */
export function withOthers<Line extends Named>(
  by: readonly Dimension[],
  { lines, others }: { lines: Line[]; others?: Line & { count: number } },
): Line[] {
  return others
    ? [...lines, { ...others, names: by.map((_, at) => (at > 0 ? '' : `(${groupDigits(others.count)} more)`)) }]
    : lines;
}

export function nameFields(by: readonly Dimension[], { names, appName }: Named): OutputRow {
  const fields = Object.fromEntries(by.map((dimension, index) => [dimension, names[index] ?? '']));
  return by.includes('app') ? { ...fields, app_name: appName ?? '' } : fields;
}

export function nameCells(by: readonly Dimension[], line: Named): string[] {
  return Object.values(nameFields(by, line)).map((name) => nameCell(String(name)));
}

export function nameHeadings(by: readonly Dimension[]): string[] {
  return nameCells(by, { names: by.map(capitalised), appName: 'Name' });
}

type Totalled = Pick<RankedSection, 'currency' | 'total'>;

function shareOf({ currency, total }: Totalled, line: RankedLine): number {
  return currency === UNPRICED ? line.memorySeconds / total.memorySeconds : Number(line.cost) / Number(total.cost);
}

function withUnknownUse(line: RankedLine): RankedLine {
  return line.isUnmeasured ? { ...line, memorySeconds: Number.NaN, vcoreSeconds: Number.NaN, runs: Number.NaN } : line;
}

function figureFields({ before }: Top, section: Totalled, ranked: RankedLine): OutputRow {
  const line = withUnknownUse(ranked);
  const { currency } = section;
  const { previous, comparable } = line;
  const hours = (seconds: number | undefined): number | null => numberField(gigabyteHoursOf(seconds ?? Number.NaN));
  const fields = {
    cost: amountField(line.cost, currency),
    currency: currency || null,
    memory_gb_hours: hours(line.memorySeconds),
    vcore_hours: numberField(line.vcoreSeconds / 3600),
    runs: numberField(line.runs),
    share_percent: numberField(100 * shareOf(section, line), 2),
  };
  if (!before) return fields;
  return {
    ...fields,
    previous_cost: amountField(previous?.cost, currency),
    comparable_cost: amountField(comparable?.cost, currency),
    cost_change: amountField(comparable && line.cost - comparable.cost, currency),
    previous_memory_gb_hours: hours(previous?.memorySeconds),
    comparable_memory_gb_hours: hours(comparable?.memorySeconds),
    memory_gb_hours_change: hours(comparable && line.memorySeconds - comparable.memorySeconds),
  };
}

function sectionLines({ by, before, sections }: Top, section: RankedSection): string[] {
  const { currency, total, days } = section;
  const isPriced = currency !== UNPRICED;
  const isScaled = days?.isScaled === true && total.comparable !== undefined;
  const measureCell = (measures: RankedLine['previous']): string => {
    if (!measures) return NOT_KNOWN;
    return isPriced ? money(measures.cost, currency) : hoursCell(gigabyteHoursOf(measures.memorySeconds));
  };
  const changeCells = ({ cost, memorySeconds, comparable }: RankedLine): string[] => {
    if (!comparable) return [NOT_KNOWN, ''];
    const [now, then] = isPriced ? [Number(cost), Number(comparable.cost)] : [memorySeconds, comparable.memorySeconds];
    return [
      isPriced ? change(cost - comparable.cost, currency) : signedCell(gigabyteHoursOf(now - then), 1),
      then > 0 ? `${signedCell((100 * (now - then)) / then)}%` : '',
    ];
  };
  const rowOf = (line: RankedLine): string[] => [
    ...nameCells(by, line),
    ...(isPriced ? [money(line.cost, currency)] : []),
    hoursCell(gigabyteHoursOf(line.memorySeconds)),
    hoursCell(line.vcoreSeconds / 3600),
    numberCell(line.runs),
    percentCell(shareOf(section, line)),
    ...(before
      ? [measureCell(line.previous), ...(isScaled ? [measureCell(line.comparable)] : []), ...changeCells(line)]
      : []),
  ];
  const names = nameHeadings(by);
  const headings = [
    ...(isPriced ? [`Cost ${currency}`] : []),
    ...['GB-hours', 'Vcore-hours', 'Runs', 'Share'],
    ...(before ? [isPriced ? 'Cost before' : 'GB-hours before', ...(isScaled ? ['Like days'] : []), 'Change', ''] : []),
  ];
  const rows = [...withOthers(by, section), { ...total, names: ['Total'] }].map(withUnknownUse).map(rowOf);
  const scaling =
    days &&
    `The change is against "Like days": the ${counted(days.before, 'whole day')} before, scaled weekday by weekday to ` +
      `this period's ${counted(days.now, 'whole day')}. Other days add no change.`;
  return [
    ...(!isPriced && sections.length > 1 ? ['Days with no price, whose cost is not known:'] : []),
    ...alignedLines([[...names, ...headings], ...rows], 'l'.repeat(names.length) + 'r'.repeat(headings.length)),
    ...(isScaled && scaling ? ['', ...paragraphLines(scaling)] : []),
  ];
}
