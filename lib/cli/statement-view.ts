import type { Reconciliation } from '../chargeback/bill/reconciliation.js';
import { budgetNotes, budgetTable } from '../chargeback/budget/status.js';
import { changeNotes, completenessNotes, ratesOf, reasonNotes } from '../chargeback/statement/notes.js';
import { type Section, type Statement, sectionsOf } from '../chargeback/statement/statement.js';
import {
  billTable,
  completenessOf,
  groupTable,
  type Row,
  scopeOf,
  sectionTable,
  titleOf,
} from '../chargeback/statement/tables.js';
import { NAME_WIDTH, totalLines } from './money-view.js';
import { alignedLines, safeText, shorten, wrap } from './terminal.js';

const WIDTH = 120;

function indented({ kind, cells: [name = '', ...figures] }: Row): string[] {
  return [kind === 'detail' ? `  ${name}` : name, ...figures];
}

function withShortName([name = '', ...figures]: string[]): string[] {
  return [shorten(safeText(name), NAME_WIDTH), ...figures];
}

function sectionLines(statement: Statement, section: Section): string[] {
  const { headings, rows } = sectionTable(statement, section);
  const cells = rows.map((row) => withShortName(indented(row)));
  const lines = alignedLines([headings, ...cells], `l${'r'.repeat(headings.length - 1)}`);
  const rule = '-'.repeat(lines[0]?.length ?? 0);
  return ['', ...lines.slice(0, 1), rule, ...lines.slice(1, -1), rule, ...lines.slice(-1)];
}

function changeLines({ since }: Statement): string[] {
  if (!since || since.changes.length === 0) return [];
  const totals = since.changes.map(({ issued, now, ...team }) => ({ ...team, before: issued, after: now }));
  // Only the teams that changed are listed, so their sum is not the statement's total.
  return totalLines(totals, [`Revision ${since.revision.number}`, 'Now'], 'Together');
}

function budgetLines({ budgets = [] }: Statement): string[] {
  if (budgets.length === 0) return [];
  const table = budgetTable(budgets).map(withShortName);
  const alignment = `l${'r'.repeat((table[0]?.length ?? 0) - 2)}l`;
  return ['', ...alignedLines(table, alignment), ...bulleted(budgetNotes(budgets))];
}

function groupLines(statement: Statement): string[] {
  const table = groupTable(statement).map(withShortName);
  return table.length > 0 ? ['', ...alignedLines(table, 'lrrl')] : [];
}

function reconciliationLines(statement: Statement, reconciliation: Reconciliation): string[] {
  const { title, rows, note } = billTable(statement, reconciliation);
  return ['', `${title}:`, ...alignedLines(rows.map(indented), 'lr'), ...(note ? wrap(note, WIDTH) : [])];
}

function bulleted(notes: readonly string[]): string[] {
  return notes.flatMap((note) =>
    wrap(note, WIDTH, '    ').map((line, index) => (index === 0 ? `  - ${line.trimStart()}` : line)),
  );
}

export function statementLines(statement: Statement): string[] {
  const rates = ratesOf(statement);
  return [
    titleOf(statement),
    ...[...reasonNotes(statement), scopeOf(statement)].flatMap((text) => wrap(text, WIDTH)),
    completenessOf(statement),
    ...bulleted(completenessNotes(statement)),
    ...changeNotes(statement).flatMap((note) => ['', ...wrap(note, WIDTH)]),
    ...changeLines(statement),
    ...sectionsOf(statement).flatMap((section) => sectionLines(statement, section)),
    ...budgetLines(statement),
    ...(statement.bills ?? []).flatMap((bill) => reconciliationLines(statement, bill)),
    ...groupLines(statement),
    ...(rates.length > 0 ? ['', 'Prices:', ...bulleted(rates)] : []),
  ];
}
