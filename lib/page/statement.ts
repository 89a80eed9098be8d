import { change, money } from '../base/money.js';
import { budgetNotes, budgetTable } from '../chargeback/budget/status.js';
import { changeNotes, completenessNotes, ratesOf, reasonNotes } from '../chargeback/statement/notes.js';
import { type Statement, sectionsOf } from '../chargeback/statement/statement.js';
import {
  billTable,
  completenessOf,
  groupTable,
  type Row,
  scopeOf,
  sectionTable,
  titleOf,
} from '../chargeback/statement/tables.js';
import { type Content, Html, html } from './html.js';

/** Black on white, and no wider than A4 or Letter. Headings repeat on each sheet, and the total stands once. */
const STYLE = `
@page { margin: 16mm 14mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif } }
body { font: 10.5pt/1.4 system-ui, sans-serif; color: #111; background: #fff; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5em; margin: 0 }
h2 { font-size: 1.15em; margin: 1.6em 0 .4em; break-after: avoid }
h1, h2, p, li { overflow-wrap: anywhere }
p, ul { margin: .4em 0 }
section { overflow-x: auto }
.due { font-size: 1.3em; font-weight: 600; margin: .8em 0 }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
tr { break-inside: avoid }
th, td { padding: .2em 0 .2em .9em; text-align: right; vertical-align: top; white-space: nowrap }
th { border-bottom: 1.5px solid; vertical-align: bottom }
tr > :first-child { text-align: left; padding-left: 0; white-space: normal; overflow-wrap: anywhere; min-width: 9em }
.line td { border-top: 1px solid #bbb }
.nested .line { font-weight: 600 }
.line:has(+ .detail) { break-after: avoid }
tr.detail > :first-child { padding-left: 1.2em }
.total { font-weight: 700; break-before: avoid }
.total td { border-top: 1.5px solid }
@media print { body { font-size: 8.5pt; max-width: none; margin: 0; padding: 0 } section { overflow: visible } }
`;

function table(headings: readonly string[], rows: readonly Row[]): Html {
  const isNested = rows.some(({ kind }) => kind !== 'line');
  const body = rows.map(
    ({ kind, cells }) => html`<tr class="${kind}">${cells.map((cell) => html`<td>${cell}</td>`)}</tr>\n`,
  );
  const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
  return html`<table class="${isNested ? 'nested' : 'flat'}"><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table>`;
}

function flatTable([headings = [], ...rows]: readonly string[][]): Html {
  return table(
    headings,
    rows.map((cells) => ({ kind: 'line', cells })),
  );
}

function list(items: readonly string[]): Content {
  return items.length > 0 && html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

function part(title: string, ...body: Content[]): Html {
  return html`<section><h2>${title}</h2>${body}</section>\n`;
}

function paragraphs(texts: readonly string[]): Content {
  return texts.map((text) => html`<p>${text}</p>`);
}

function changes({ since }: Statement): Content {
  if (!since?.changes.length) return undefined;
  const rows = since.changes.map(({ team, currency, issued, now }) => [
    team,
    money(issued, currency),
    money(now, currency),
    change(now - issued, currency),
    currency,
  ]);
  const revision = `revision ${since.revision.number}`;
  return part(`Changes since ${revision}`, flatTable([['Team', `In ${revision}`, 'Now', 'Difference', ''], ...rows]));
}

/** The statement as one file to read or print. It has no script, and loads nothing. */
export function statementHtml(statement: Statement): string {
  const { budgets = [], bills = [] } = statement;
  const [sections, groups, rates] = [sectionsOf(statement), groupTable(statement), ratesOf(statement)];
  const costs = sections.map((section) => {
    const { headings, rows } = sectionTable(statement, section);
    return part(`Cost in ${section.name}`, table(headings, rows));
  });
  const reconciliations = bills.map((bill) => {
    const { title, rows, note } = billTable(statement, bill);
    return part(title, table(['', bill.currency], rows), note && html`<p>${note}</p>`);
  });
  const totals = sections.map(({ name, cost }) => `${money(cost, name)} ${name}`);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${titleOf(statement)}</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<h1>${titleOf(statement)}</h1>
${paragraphs([...reasonNotes(statement), scopeOf(statement)])}
${totals.length > 0 && html`<p class="due">Total: ${totals.join(' and ')}</p>`}
<p>${completenessOf(statement)}</p>
${list(completenessNotes(statement))}
${paragraphs(changeNotes(statement))}${changes(statement)}
${budgets.length > 0 && part('Budget', flatTable(budgetTable(budgets)), list(budgetNotes(budgets)))}
${costs}
${reconciliations}
${groups.length > 0 && part('Cost by group of clusters', flatTable(groups))}
${rates.length > 0 && part('Prices', list(rates))}
</body>
</html>
`.markup;
}
