import { type BudgetStatus, budgetNotes, budgetTable, hasReached, percentOf } from '../../chargeback/budget/status.js';
import type { PageFigures } from '../figures/figures.js';
import { monthName } from '../format.js';
import { type Content, html, section } from '../html.js';
import { type PageColumn, table, withBar } from '../table.js';

/** The position of the column "Used" in `budgetTable`. */
const USED_COLUMN = 3;

export function budgetsSection({ budgets }: PageFigures): Content {
  const [first] = budgets;
  if (!first) return false;
  const [headings = [], ...rows] = budgetTable(budgets);
  const cellsOf = new Map(budgets.map((status, index) => [status, rows[index] ?? []]));
  const isOver = (status: BudgetStatus): boolean =>
    hasReached(status, 'reached_100') || hasReached(status, 'forecast_over');
  const columns = headings.map((heading, column): PageColumn<BudgetStatus> => {
    const isLast = column === headings.length - 1;
    const cell = (status: BudgetStatus): Content => {
      const text = cellsOf.get(status)?.[column] ?? '';
      if (isLast && isOver(status)) return html`<b class="over">${text}</b>`;
      if (column !== USED_COLUMN || status.spent === undefined) return text;
      return withBar(text, percentOf(status.spent, status) / 100, isOver(status) ? 'up' : '');
    };
    return { heading, isText: column === 0 || isLast, cell };
  });
  const title = `${budgets.length > 1 ? 'Budgets' : 'Budget'} for ${monthName(first.month)} ${first.month.slice(0, 4)}`;
  const worstFirst = budgets.toSorted((a, b) => Number(isOver(b)) - Number(isOver(a)));
  return section(
    'budgets',
    title,
    budgetNotes(budgets).join(' '),
    table(worstFirst, columns, { noun: 'budget', shown: 10 }),
  );
}
