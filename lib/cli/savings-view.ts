import type { Savings } from '../actions/savings.js';
import { nameOfPeriod } from '../analysis/periods.js';
import type { Finding } from '../analysis/savings/finding.js';
import { type ClusterLoad, describeHours } from '../analysis/savings/size.js';
import { ALL_TEAMS } from '../analysis/savings/unused-allocation.js';
import { UNPRICED } from '../analysis/usage.js';
import { groupBy, total } from '../base/collections.js';
import { money } from '../base/money.js';
import { counted } from '../base/words.js';
import { IDLE, UNASSIGNED } from '../settings/chargeback.js';
import {
  type AnswerView,
  amountField,
  gigabyteHoursOf,
  nameCell,
  numberCell,
  numberField,
  type OutputRow,
} from './answer-output.js';
import { alignedLines, paragraphLines } from './terminal.js';

const COLUMNS = [
  'kind',
  'subject',
  'team',
  'user',
  'monthly_cost',
  'currency',
  'monthly_gb_hours',
  'is_hint',
  'evidence',
  'advice',
];
const CAVEAT =
  'What a job gives up lowers its own bill. It becomes idle capacity, and saves money only once the cluster shrinks.';

export function savingsView(savings: Savings, scope: string, limit: number | undefined): AnswerView {
  const { period, wholeDays, findings, sizes, notes } = savings;
  const byCurrency = [...groupBy(findings, ({ currency }) => currency).values()];
  const isAboutJobs = findings.some(({ user, currency }) => user !== '' && currency !== UNPRICED);
  return {
    notes,
    about: { ...period, whole_days: wholeDays, sizes: sizes.map(sizeFields) },
    columns: COLUMNS,
    rows: () => byCurrency.flatMap((own) => own.slice(0, limit).map(findingFields)),
    lines: () => [
      `What to cut${scope ? ` for ${scope}` : ''}: ${nameOfPeriod(period)}, ${counted(wholeDays, 'whole day')}`,
      ...(findings.length === 0 ? ['', 'Nothing was found.'] : []),
      ...byCurrency.flatMap((own) => findingLines(own, limit)),
      ...(isAboutJobs ? paragraphLines(CAVEAT) : []),
      ...(sizes.length > 0 ? ['', ...sizeLines(sizes.slice(0, limit))] : []),
    ],
  };
}

function findingFields({ kind, subject, team, user, monthly, currency, isHint, evidence, advice }: Finding): OutputRow {
  return {
    ...{ kind, subject, team, user },
    monthly_cost: amountField(BigInt(monthly), currency),
    currency: currency || null,
    monthly_gb_hours: currency === UNPRICED ? numberField(gigabyteHoursOf(monthly)) : null,
    ...{ is_hint: isHint, evidence, advice },
  };
}

function sizeFields({
  cluster,
  days,
  meanCapacity,
  recentCapacity,
  peak,
  percentile95,
  idleHours,
}: ClusterLoad): OutputRow {
  return {
    ...{ cluster, days },
    mean_capacity_gb: numberField(meanCapacity / 1024),
    last_week_capacity_gb: numberField(recentCapacity / 1024),
    peak_gb: numberField(peak / 1024),
    p95_gb: numberField(percentile95 / 1024),
    idle_hours_a_week: idleHours.length,
    idle_hours: describeHours(idleHours),
  };
}

function findingLines(findings: readonly Finding[], limit: number | undefined): string[] {
  const { currency } = findings[0] as Finding;
  const words = (some: readonly Finding[]): string => {
    const amount = total(some.map(({ monthly }) => monthly));
    return currency === UNPRICED
      ? `${numberCell(gigabyteHoursOf(amount))} GB-hours`
      : `${money(BigInt(amount), currency)} ${currency}`;
  };
  const lines = findings.slice(0, limit).flatMap((finding, index) => {
    const { kind, subject, isHint, evidence, advice } = finding;
    return [
      '',
      `${index + 1}. ${words([finding])} a month: ${kind}${isHint ? ' (a hint)' : ''}, ${nameCell(subject)}`,
      `   Owner: ${describeOwner(finding)}`,
      ...paragraphLines(`Evidence: ${evidence}`, '   '),
      ...paragraphLines(`What to do: ${advice}`, '   '),
    ];
  });
  const rest = findings.slice(limit ?? findings.length);
  const hints = findings.filter(({ isHint }) => isHint);
  return [
    ...lines,
    ...(rest.length > 0 ? ['', `And ${counted(rest.length, 'smaller finding')}, of ${words(rest)} a month.`] : []),
    '',
    `In all: ${words(findings)} a month${hints.length > 0 ? `, of which ${words(hints)} rests on hints` : ''}.`,
  ];
}

function describeOwner({ team, user }: Finding): string {
  if (team === ALL_TEAMS) return 'all teams';
  if (user === '') return team === IDLE ? 'whoever runs the cluster' : `team ${nameCell(team)}`;
  return `${nameCell(user)}, in ${team === UNASSIGNED ? 'no team' : `team ${nameCell(team)}`}`;
}

function sizeLines(sizes: readonly ClusterLoad[]): string[] {
  const rows = sizes.map(({ cluster, meanCapacity, recentCapacity, peak, percentile95, idleHours }) => [
    nameCell(cluster),
    ...[meanCapacity, recentCapacity, peak, percentile95].map((megabytes) => numberCell(megabytes / 1024)),
    String(idleHours.length),
  ]);
  return alignedLines(
    [['Cluster', 'Mean size GB', 'In the last week', 'Peak GB', '95th percentile GB', 'Idle hours a week'], ...rows],
    'lrrrrr',
  );
}
