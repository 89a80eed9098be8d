import { total } from '../../base/collections.js';
import { change, money, sum } from '../../base/money.js';
import { counted, groupDigits } from '../../base/words.js';
import { describeClusters } from '../../clusters/gaps.js';
import type { Reconciliation } from '../bill/reconciliation.js';
import { billLines, billNotes } from './bill-lines.js';
import { costsByGroup, currenciesOf, hoursOf, type Section, type Statement, type StatementLine } from './statement.js';

/** What a statement shows a person, as text, for the terminal and for HTML alike. */
export interface Row {
  /** A `detail` is a part of the nearest `line`. */
  kind: 'line' | 'detail' | 'total';
  cells: string[];
}

const MOST_GROUPS = 20;

export function titleOf({ month, team, revision }: Statement): string {
  const state = revision ? `revision ${revision.number}, issued ${revision.issuedAt}` : 'draft';
  return `Statement ${team === undefined ? '' : `of ${team} `}for ${month} (${state})`;
}

export function scopeOf({ clusters, groups, team, cluster }: Statement): string {
  if (team !== undefined && clusters.length === 0)
    return `No cost is counted for this team${cluster ? ` on ${cluster}` : ''}.`;
  return `${clusters.length === 1 ? 'Cluster' : 'Clusters'}: ${describeClusters(clusters, groups)}`;
}

/** The line above the notes, which says whether every day is complete. */
export function completenessOf(statement: Statement): string {
  const { gaps, priceDoubts = [] } = statement;
  if (gaps.length > 0) return 'NOT EVERY DAY IS COMPLETE:';
  return `Every day is complete${priceDoubts.length + billNotes(statement).length > 0 ? ', BUT CHECK THE COST:' : '.'}`;
}

function hours(seconds: bigint, perUnit?: number): string {
  return seconds === 0n ? '' : groupDigits(BigInt(hoursOf(seconds, 0, perUnit)));
}

export function sectionTable({ month, previous }: Statement, whole: Section): { headings: string[]; rows: Row[] } {
  const currency = whole.name;
  const part = (cents: bigint): string => (cents === 0n ? '' : money(cents, currency));
  const columns: [heading: string, isShown: boolean, cell: (line: StatementLine) => string][] = [
    [`${month} ${currency}`, true, (line) => money(line.cost, currency)],
    [previous.month, whole.previousCost !== undefined, (line) => money(line.previousCost ?? 0n, currency)],
    ['Change', whole.previousCost !== undefined, (line) => change(line.cost - (line.previousCost ?? 0n), currency)],
    ['Failed/killed', true, (line) => part(line.failedCost + line.killedCost)],
    ['Idle share', whole.sharedIdleCost > 0n, (line) => part(line.sharedIdleCost)],
    ['Vcore-h', true, (line) => hours(line.vcoreSeconds)],
    ['GB-h', true, (line) => hours(line.memorySeconds, 1024)],
    ['GPU-h', whole.gpuSeconds > 0n, (line) => hours(line.gpuSeconds)],
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const row = (kind: Row['kind'], line: StatementLine, name = line.name): Row => ({
    kind,
    cells: [name, ...shown.map(([, , cell]) => cell(line))],
  });
  const rows = whole.teams.flatMap((team) => [
    row('line', team),
    // An owner's idle capacity has no user, and without a row the team's lines would not add up.
    ...team.users
      .filter(({ name }) => name || team.users.length > 1)
      .map((user) => row('detail', user, user.name || '(idle capacity)')),
  ]);
  return {
    headings: ['Team and user', ...shown.map(([heading]) => heading)],
    rows: [...rows, row('total', whole, 'Total')],
  };
}

/** Returns the cost by group, with headings. It is empty if there is only one cluster. */
export function groupTable(statement: Statement): string[][] {
  if (statement.clusters.length < 2 || statement.charges.length === 0) return [];
  const groups = costsByGroup(statement);
  const shown = groups.slice(0, MOST_GROUPS);
  for (const currency of currenciesOf(statement)) {
    const rest = groups.slice(MOST_GROUPS).filter((line) => line.currency === currency);
    const [clusters, cost] = [total(rest.map((line) => line.clusters)), sum(rest.map((line) => line.cost))];
    if (rest.length > 0) shown.push({ group: counted(rest.length, 'other group'), clusters, currency, cost });
  }
  const rows = shown.map(({ group, clusters, cost, currency }) => [
    group,
    groupDigits(clusters),
    money(cost, currency),
    currency,
  ]);
  return [['Group', 'Clusters', 'Cost'], ...rows];
}

export function billTable(
  statement: Statement,
  reconciliation: Reconciliation,
): { title: string; rows: Row[]; note: string | undefined } {
  const { bill, currency, leftOut } = reconciliation;
  const { sources, uses } = billLines(statement, reconciliation);
  const row = (kind: Row['kind'], label: string, cost: bigint): Row => ({
    kind,
    cells: [label, money(cost, currency)],
  });
  const rows = [
    ...(sources.length > 1 ? sources.map(({ label, cost }) => row('detail', label, cost)) : []),
    row(
      'line',
      sources.length > 1 ? `Billed for the local days of ${statement.month}` : (sources[0]?.label ?? ''),
      sum(sources.map(({ cost }) => cost)),
    ),
    ...uses.map(({ label, cost }) => row('detail', label, cost)),
  ];
  const rest = `The bill also has ${money(leftOut.cost, currency)} ${currency} under EMR that is no cluster's: EMR Serverless, EMR on EKS, tax and credits.`;
  return { title: `The bill at ${bill}, in ${currency}`, rows, note: leftOut.cost === 0n ? undefined : rest };
}
