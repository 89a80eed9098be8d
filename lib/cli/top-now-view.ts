import type { TopNow } from '../actions/top-now.js';
import type { AllocationLine } from '../analysis/allocations.js';
import { money } from '../base/money.js';
import { duration, someOf } from '../base/words.js';
import {
  type AnswerView,
  amountField,
  NOT_KNOWN,
  numberCell,
  numberField,
  type OutputRow,
  percentCell,
} from './answer-output.js';
import { alignedLines } from './terminal.js';
import { nameCells, nameFields, nameHeadings, withOthers } from './top-view.js';

export function nowView(top: TopNow, scope: string): AnswerView {
  const { by, polls, total, notes } = top;
  const currencies = [...total.costs.keys()].sort();
  const costOf = ({ costs, isCostWhole }: AllocationLine, currency: string): bigint | undefined =>
    costs.get(currency) ?? (isCostWhole ? 0n : undefined);
  const fieldsOf = (line: AllocationLine): OutputRow => ({
    memory_gb: numberField(line.memory / 1024),
    vcores: line.vcores,
    apps: line.apps,
    running_seconds: numberField(line.seconds, 0),
    share_percent: numberField(100 * line.share, 2),
    // One line can hold clusters of two currencies, which then have a column each.
    ...(currencies.length > 1
      ? Object.fromEntries(currencies.map((each) => [`cost_so_far_${each}`, amountField(costOf(line, each), each)]))
      : {
          cost_so_far: amountField(costOf(line, currencies[0] ?? ''), currencies[0] ?? ''),
          currency: currencies[0] ?? null,
        }),
    cost_is_whole: line.isCostWhole,
  });
  const cellsOf = (line: AllocationLine): string[] => [
    ...nameCells(by, line),
    ...[numberCell(line.memory / 1024, 1), numberCell(line.vcores), numberCell(line.apps), percentCell(line.share)],
    Number.isNaN(line.seconds) ? NOT_KNOWN : duration(line.seconds),
    ...currencies.map((currency) => {
      const cost = costOf(line, currency);
      return cost === undefined ? NOT_KNOWN : `${line.isCostWhole ? '' : 'at least '}${money(cost, currency)}`;
    }),
  ];
  const names = nameHeadings(by);
  const headings = [
    'GB',
    'Vcores',
    'Apps',
    'Of capacity',
    'Running for',
    ...currencies.map((each) => `Cost so far ${each}`),
  ];
  const times = polls.map(({ cluster, time }) => `${cluster} at ${time.slice(0, 16).replace('T', ' ')}`);
  const table = (): string[] =>
    alignedLines(
      [[...names, ...headings], ...[...withOthers(by, top), { ...total, names: ['Total'] }].map(cellsOf)],
      'l'.repeat(names.length) + 'r'.repeat(headings.length),
    );
  return {
    notes,
    about: { by, polls, total: fieldsOf(total) },
    columns: Object.keys({ ...nameFields(by, total), ...fieldsOf(total) }),
    rows: () => withOthers(by, top).map((line) => ({ ...nameFields(by, line), ...fieldsOf(line) })),
    lines: () => [
      `Held at the newest poll: ${someOf(times)}${scope ? `; ${scope}` : ''}`,
      '',
      ...(total.apps > 0 ? table() : [scope ? 'No running app matches.' : 'No app is running.']),
    ],
  };
}
