import { type BudgetStatus, budgetNotes, budgetTable, hasReached, percentOf } from '../../chargeback/budget/status.js';
import type { PageFigures } from '../figures/figures.js';
import { monthName } from '../format.js';
import { type Content, html, section } from '../html.js';
import { type PageColumn, table, withBar } from '../table.js';

/** Of `budgetTable`. */
const USED_COLUMN = 3;

export function budgetsSection({ budgets }: PageFigures): Content {
  const [first] = budgets;
  if (!first) return false;
  const [headings = [], ...rows] = budgetTable(budgets);
  const cellsOf = new Map(budgets.map((standing, index) => [standing, rows[index] ?? []]));
  const isOver = (standing: BudgetStatus): boolean =>
    hasReached(standing, 'reached_100') || hasReached(standing, 'forecast_over');
  const columns = headings.map((heading, column): PageColumn<BudgetStatus> => {
    const isLast = column === headings.length - 1;
    const cell = (standing: BudgetStatus): Content => {
      const text = cellsOf.get(standing)?.[column] ?? '';
      if (isLast && isOver(standing)) return html`<b class="over">${text}</b>`;
      if (column !== USED_COLUMN || standing.spent === undefined) return text;
      return withBar(text, percentOf(standing.spent, standing) / 100, isOver(standing) ? 'up' : '');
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
