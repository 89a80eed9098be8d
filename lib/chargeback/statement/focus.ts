import { addDays, Calendar } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { formatMoney } from '../../base/money.js';
import { daysOfMonth, nextMonth } from '../../base/month.js';
import { describeDates } from '../../clusters/gaps.js';
import { START_UP, UNMEASURED } from '../../settings/chargeback.js';
import { cleanText, csvLines } from '../../tables/csv.js';
import { hoursOf, MONEY_FIGURES, type MonthCharge, noFigures, type Statement } from './statement.js';

/** Whoever runs the clusters provides the service and bills for it; the settings do not name them. */
const PROVIDER = 'Hadoop YARN';
const NO_KNOWN_CLUSTER = '(no known cluster)';
/** Rows are encoded in batches, because a row's cells take many times the memory of its line. */
const ROWS_PER_PIECE = 500;

/** What is the same for all of a cluster's rows. */
interface ClusterFacts {
  /** A local day's start, in UTC to the second, as FOCUS writes times. */
  startOf: (date: string) => string;
  incompleteDays: string;
}

function factsOf({ timeZones, gaps }: Statement, cluster: string): ClusterFacts {
  const calendar = Calendar.of(Object.hasOwn(timeZones, cluster) ? (timeZones[cluster] as string) : 'UTC');
  const starts = new Map<string, string>();
  return {
    startOf: (date) => entryOf(starts, date, () => `${new Date(calendar.day(date).start).toISOString().slice(0, 19)}Z`),
    incompleteDays: gaps
      .filter((gap) => gap.cluster === cluster)
      .map(({ from, to, kind }) => `${describeDates({ from, to })} ${kind}`)
      .join('; '),
  };
}

/** FOCUS's own columns, and then ours, which the specification wants prefixed and last. */
const COLUMNS = [
  'BilledCost',
  'BillingAccountId',
  'BillingAccountName',
  'BillingCurrency',
  'BillingPeriodEnd',
  'BillingPeriodStart',
  'ChargeCategory',
  'ChargeClass',
  'ChargeDescription',
  'ChargeFrequency',
  'ChargePeriodEnd',
  'ChargePeriodStart',
  'CommitmentDiscountStatus',
  'ConsumedQuantity',
  'ConsumedUnit',
  'ContractedCost',
  'EffectiveCost',
  'InvoiceId',
  'InvoiceIssuerName',
  'ListCost',
  'PricingQuantity',
  'PricingUnit',
  'ProviderName',
  'PublisherName',
  'ResourceId',
  'ResourceName',
  'ResourceType',
  'ServiceCategory',
  'ServiceName',
  'ServiceSubcategory',
  'SubAccountId',
  'SubAccountName',
  'x_Cluster',
  'x_FailedCost',
  'x_GpuHours',
  'x_IncompleteDays',
  'x_KilledCost',
  'x_SharedIdleCost',
  'x_VcoreHours',
] as const;

function describe({ team, user, queue }: MonthCharge): string {
  if (queue === START_UP) return 'Start-up time';
  if (team === NO_KNOWN_CLUSTER) return 'Billed cost, with no record of the cluster,';
  if (queue) return `Apps of ${user} in ${queue}`;
  return team === UNMEASURED ? 'Capacity whose use was not measured' : 'Capacity that no app held';
}

/** An empty cell is null. */
function rowOf(
  statement: Statement,
  charge: MonthCharge,
  facts: ClusterFacts,
): Record<(typeof COLUMNS)[number], string> {
  const { month, revision } = statement;
  const { cluster, currency } = charge;
  const [cost = '', failed = '', killed = '', sharedIdle = ''] = MONEY_FIGURES.map((figure) =>
    formatMoney(charge[figure], currency),
  );
  const [team = '', user = '', queue = ''] = [charge.team, charge.user, charge.queue].map(cleanText);
  const invoice = revision && [month, statement.cluster, `r${revision.number}`, currency, charge.team].filter(Boolean);
  return {
    BilledCost: cost,
    BillingAccountId: team,
    BillingAccountName: team,
    BillingCurrency: currency,
    BillingPeriodEnd: facts.startOf(`${nextMonth(month)}-01`),
    BillingPeriodStart: facts.startOf(`${month}-01`),
    ChargeCategory: 'Usage',
    ChargeClass: '',
    ChargeDescription: cleanText(`${describe(charge)} on ${cluster}`),
    ChargeFrequency: 'Usage-Based',
    ChargePeriodEnd: facts.startOf(addDays(charge.lastDay, 1)),
    ChargePeriodStart: facts.startOf(charge.firstDay),
    // The rules for ConsumedQuantity refer to it, so a validator needs it even though it is always null.
    CommitmentDiscountStatus: '',
    ConsumedQuantity: hoursOf(charge.memorySeconds, 4, 1024),
    ConsumedUnit: 'GiB-Hours',
    ContractedCost: cost,
    EffectiveCost: cost,
    InvoiceId: cleanText(invoice?.join('/') ?? ''),
    InvoiceIssuerName: PROVIDER,
    ListCost: cost,
    // A charge mixes several resources, or is a share of a whole cluster, so no one quantity prices it.
    PricingQuantity: '1.0',
    PricingUnit: 'Units',
    ProviderName: PROVIDER,
    PublisherName: PROVIDER,
    ResourceId: queue ? `${cluster}/${queue}` : cluster,
    ResourceName: queue || cluster,
    ResourceType: queue && queue !== START_UP ? 'Queue' : 'Cluster',
    ServiceCategory: 'Analytics',
    ServiceName: PROVIDER,
    ServiceSubcategory: 'Data Processing',
    SubAccountId: user,
    SubAccountName: user,
    x_Cluster: cluster,
    x_FailedCost: failed,
    x_GpuHours: hoursOf(charge.gpuSeconds, 4),
    x_IncompleteDays: facts.incompleteDays,
    x_KilledCost: killed,
    x_SharedIdleCost: sharedIdle,
    x_VcoreHours: hoursOf(charge.vcoreSeconds, 4),
  };
}

/** What a bill has beyond the stored days, so that the file sums to the bill. */
function unchargedCost({ month, bills = [] }: Statement): MonthCharge[] {
  const { from: firstDay, to: lastDay } = daysOfMonth(month);
  return bills.flatMap(({ currency, unmatched, unreported }) => {
    const blank = { ...noFigures(), currency, user: '', queue: '', firstDay, lastDay };
    return [
      ...unreported.map((amount) => ({ ...blank, ...amount, team: UNMEASURED })),
      ...unmatched.map(({ cluster, cost }) => ({
        ...blank,
        cluster: cleanText(cluster || 'EMR'),
        cost,
        team: NO_KNOWN_CLUSTER,
      })),
    ];
  });
}

/** The statement as a FinOps FOCUS 1.2 dataset. */
export function focusCsv(statement: Statement): string {
  const facts = new Map<string, ClusterFacts>();
  const charges = [...statement.charges, ...unchargedCost(statement)];
  const pieces = [csvLines([COLUMNS])];
  for (let start = 0; start < charges.length; start += ROWS_PER_PIECE) {
    const rows = charges.slice(start, start + ROWS_PER_PIECE).map((charge) =>
      rowOf(
        statement,
        charge,
        entryOf(facts, charge.cluster, () => factsOf(statement, charge.cluster)),
      ),
    );
    pieces.push(csvLines(rows.map((row) => COLUMNS.map((name) => row[name]))));
  }
  return pieces.join('');
}
