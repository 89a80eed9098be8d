import { formatMoney, sum } from '../../base/money.js';
import { someOf } from '../../base/words.js';
import { isPlainCsv } from '../../settings/chargeback.js';
import { NO_CLUSTER } from '../../sources/bill/extract.js';
import {
  type ClusterAmount,
  type Reconciliation,
  type ReconciliationPart,
  SOURCES,
  USES,
} from '../bill/reconciliation.js';
import type { Statement } from './statement.js';

export interface BillLine {
  part: ReconciliationPart;
  label: string;
  cost: bigint;
}

const ALWAYS_SHOWN: readonly ReconciliationPart[] = ['billing_month', 'teams', 'idle', 'unmeasured', 'unmatched'];

function labelsOf({ month, cluster }: Statement, { bill, state }: Reconciliation): Record<ReconciliationPart, string> {
  const whose = cluster === undefined ? '' : ` for ${cluster}`;
  const billed = { unread: 'not delivered', provisional: 'no invoice yet', invoiced: 'invoiced' }[state];
  return {
    billing_month: isPlainCsv(bill)
      ? `Billed${whose} in ${month}`
      : `EMR cost${whose} in billing month ${month} (UTC), ${billed}`,
    moved_out: "Less its hours that fall in another month's local days",
    moved_in: "Plus other billing months' hours in this month's local days",
    teams: 'Teams',
    idle: 'Idle and start-up',
    unmeasured: 'Unmeasured',
    unmatched: 'No known cluster',
    unreported: 'Unmeasured, on days with no report',
    credits: "Credits beyond a day's cost",
    other_prices: 'Days that have another price',
    difference: 'Difference from the stored costs',
  };
}

/** Returns the lines for what was billed, and for where it went. Rare parts are left out if they are zero. */
export function billLines(
  statement: Statement,
  reconciliation: Reconciliation,
): { sources: BillLine[]; uses: BillLine[] } {
  const labels = labelsOf(statement, reconciliation);
  const linesOf = (wanted: readonly ReconciliationPart[]): BillLine[] =>
    reconciliation.parts
      .filter(({ part, cost }) => wanted.includes(part) && (cost !== 0n || ALWAYS_SHOWN.includes(part)))
      .map(({ part, cost }) => ({ part, label: labels[part], cost }));
  return { sources: linesOf(SOURCES), uses: linesOf(USES) };
}

function clusterInBill(cluster: string): string {
  return cluster === NO_CLUSTER ? 'rows that name no cluster' : cluster;
}

/** Returns notes on billed cost that no team is charged, and on a bill whose extract is gone. */
export function billNotes({ month, bills = [] }: Statement): string[] {
  return bills.flatMap(({ bill, currency, state, parts, unmatched, unreported }) => {
    const note = (amounts: ClusterAmount[], what: string): string[] => {
      const money = `${formatMoney(sum(amounts.map(({ cost }) => cost)), currency)} ${currency}`;
      const names = someOf(amounts.map(({ cluster }) => clusterInBill(cluster)));
      return amounts.length > 0 ? [`${money} of the bill ${what}, and no team is charged for it: ${names}.`] : [];
    };
    const isLost = state === 'unread' && parts.some(({ part, cost }) => part === 'difference' && cost !== 0n);
    const lost = `The store no longer has what it read of ${bill} for ${month}, so the costs cannot be checked. "yarn-usage sweep --from ${month}-01" reads it again.`;
    return [
      ...(isLost ? [lost] : []),
      ...note(unmatched, 'matches no known cluster'),
      ...note(unreported, 'is for days that have no report'),
    ];
  });
}
