import { formatMoney } from '../../base/money.js';
import { cleanText, csvLines } from '../../tables/csv.js';
import { budgetFiguresOf, budgetNotes, describeBudgetStatus } from '../budget/status.js';
import { type BillLine, billLines } from './bill-lines.js';
import { notesOf, ratesOf } from './notes.js';
import { hoursOf, type Statement, type StatementLine, sectionsOf } from './statement.js';

/** Teams and users have columns of their own, so that summing a column counts nothing twice. */
const COLUMNS = [
  'month',
  'revision',
  'line',
  'team',
  'user',
  'currency',
  'cost',
  'previous_cost',
  'change',
  'team_cost',
  'team_previous_cost',
  'team_change',
  'team_change_since_issue',
  'failed_cost',
  'killed_cost',
  'shared_idle_cost',
  'vcore_hours',
  'memory_gb_hours',
  'gpu_hours',
  'note',
] as const;
/** Only a statement with a bill has these. The bill's side and ours each have a column, and the two have one sum. */
const BILL_COLUMNS = ['bill_part', 'bill_amount', 'bill_accounted'] as const;

/** Only a statement with budgets has these. */
const BUDGET_COLUMNS = ['budget', 'budget_spent', 'budget_forecast'] as const;

type Cells = Partial<Record<(typeof COLUMNS | typeof BILL_COLUMNS | typeof BUDGET_COLUMNS)[number], string>>;

function budgetRows({ budgets = [] }: Statement): Cells[] {
  return budgets.map((status) => {
    const { team, currency, budget, spent: budget_spent, forecast: budget_forecast } = budgetFiguresOf(status);
    const note = cleanText([`${describeBudgetStatus(status)}.`, ...budgetNotes([status])].join(' '));
    return { line: 'budget', team: cleanText(team), currency, note, budget, budget_spent, budget_forecast };
  });
}

function billRows(statement: Statement): Cells[] {
  return (statement.bills ?? []).flatMap((reconciliation) => {
    const { bill, currency } = reconciliation;
    const { sources, uses } = billLines(statement, reconciliation);
    const rows = (lines: BillLine[], column: keyof Cells): Cells[] =>
      lines.map(({ part, label, cost }) => ({
        line: 'bill',
        currency,
        note: cleanText(`${label}: ${bill}`),
        bill_part: part,
        [column]: formatMoney(cost, currency),
      }));
    return [...rows(sources, 'bill_amount'), ...rows(uses, 'bill_accounted')];
  });
}

function comparison({ cost, previousCost }: StatementLine, currency: string): string[] {
  const amounts = previousCost === undefined ? [cost] : [cost, previousCost, cost - previousCost];
  return amounts.map((cents) => formatMoney(cents, currency));
}

function userRow(team: string, line: StatementLine, currency: string): Cells {
  const [cost, previous_cost, change] = comparison(line, currency);
  return {
    line: 'user',
    team,
    user: cleanText(line.name),
    currency,
    cost,
    previous_cost,
    change,
    failed_cost: formatMoney(line.failedCost, currency),
    killed_cost: formatMoney(line.killedCost, currency),
    shared_idle_cost: formatMoney(line.sharedIdleCost, currency),
    vcore_hours: hoursOf(line.vcoreSeconds, 2),
    memory_gb_hours: hoursOf(line.memorySeconds, 2, 1024),
    gpu_hours: hoursOf(line.gpuSeconds, 2),
  };
}

export function statementCsv(statement: Statement): string {
  const rows = notesOf(statement).map((note): Cells => ({ line: 'note', note: cleanText(note) }));
  for (const rate of ratesOf(statement)) rows.push({ line: 'rate', note: cleanText(rate) });
  const moved = new Map(statement.since?.changes.map((change) => [`${change.currency}\n${change.team}`, change]));
  const teamRow = (team: string, currency: string, amounts: string[]): Cells => {
    const { now = 0n, issued = 0n } = moved.get(`${currency}\n${team}`) ?? {};
    moved.delete(`${currency}\n${team}`);
    const [team_cost, team_previous_cost, team_change] = amounts;
    const team_change_since_issue = statement.since && formatMoney(now - issued, currency);
    const name = cleanText(team);
    return { line: 'team', team: name, currency, team_cost, team_previous_cost, team_change, team_change_since_issue };
  };
  for (const { name: currency, teams } of sectionsOf(statement)) {
    for (const team of teams) {
      rows.push(teamRow(team.name, currency, comparison(team, currency)));
      for (const user of team.users) rows.push(userRow(cleanText(team.name), user, currency));
    }
  }
  // A team that was billed in the last revision and has nothing now is owed its difference all the same.
  for (const { team, currency } of [...moved.values()]) rows.push(teamRow(team, currency, [formatMoney(0n, currency)]));
  rows.push(...billRows(statement), ...budgetRows(statement));

  const columns = [
    ...COLUMNS,
    ...(statement.bills ? BILL_COLUMNS : []),
    ...(statement.budgets?.length ? BUDGET_COLUMNS : []),
  ];
  const everyRow: Cells = { month: statement.month, revision: String(statement.revision?.number ?? 'draft') };
  return csvLines([columns, ...rows.map((row) => columns.map((name) => row[name] ?? everyRow[name] ?? ''))]);
}
