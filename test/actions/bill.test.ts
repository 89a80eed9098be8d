import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { followBills } from '../../lib/actions/bill.js';
import { priceDays } from '../../lib/actions/price.js';
import { rebuildCluster } from '../../lib/actions/rebuild.js';
import { issueStatement, readRevision } from '../../lib/actions/statement.js';
import { extractKey } from '../../lib/chargeback/bill/bills.js';
import { billGaps } from '../../lib/chargeback/bill/gaps.js';
import { PriceLists, priceListOf } from '../../lib/chargeback/price-lists.js';
import { statementCsv } from '../../lib/chargeback/statement/csv.js';
import { focusCsv } from '../../lib/chargeback/statement/focus.js';
import { notesOf } from '../../lib/chargeback/statement/notes.js';
import { surveyDays } from '../../lib/clusters/survey.js';
import { centsIn, recordsOf } from '../support/billed-days.js';
import { billedStore } from '../support/billed-fleet.js';
import { clusterRows, deliver, duckdb, ec2Row, feeRow, KINDS, writeManifest } from '../support/exports.js';
import {
  at,
  HOUR,
  scenarioOf,
  simulate,
  steadyApp,
  storedRows,
  tableFiles,
  temporaryFolder,
} from '../support/simulation.js';

const [A, B, C] = ['j-AAAAAAAAAAAA', 'j-BBBBBBBBBBBB', 'j-CCCCCCCCCCCC'];
const NOV = '2026-11';
const TEN = at('2026-11-03 10:00');
const INVOICED = { invoice: 'INV-1' };

/** With cluster A, which lived for four hours. */
async function oneCluster(options = {}, settings = {}) {
  const fleet = await billedStore(temporaryFolder(), settings);
  await fleet.cluster(A, TEN, TEN + 4 * HOUR, options);
  return fleet;
}

async function follow(fleet, rows, options = INVOICED, month = NOV) {
  await deliver(fleet.bill, month, rows, options);
  const outcome = await fleet.follow();
  expect(outcome.error).toBeUndefined();
  return outcome;
}

const costOf = async ({ store }, date = '2026-11-03', cluster = A) =>
  (await storedRows(store, 'cost', date, cluster)).map((row) =>
    [row.team, row.queue, row.cost].filter(Boolean).join(' '),
  );

describe('an export', () => {
  it.each(KINDS)('gives the net amortized cost, as %s', async (kind) => {
    const fleet = await oneCluster({ facts: { instances: ['i-saved'], volumes: ['vol-saved'] } });
    const tag = { tag: A };
    const rows = [
      feeRow(A, TEN, 1.1, { netCost: 1, hours: 4 }),
      ec2Row('i-1', TEN, 2, tag),
      ec2Row('i-2', TEN, 90, { ...tag, type: 'SavingsPlanCoveredUsage', planCost: 5, netPlanCost: 4 }),
      ec2Row('i-2', TEN, -90, { ...tag, type: 'SavingsPlanNegation' }),
      ec2Row('i-3', TEN, 0, { ...tag, type: 'DiscountedUsage', reservedCost: 8 }),
      ec2Row('i-saved', TEN, 16),
      ec2Row('vol-saved', TEN, 32),
      ec2Row('i-saved', TEN, 64, { product: 'AWSDataTransfer' }),
      ec2Row('i-1', TEN, -27, { ...tag, type: 'Credit' }),
      feeRow(A, TEN, -0.1, { type: 'EdpDiscount' }),
      feeRow(B, TEN, 0.25),
      ec2Row('i-web', TEN, 1000),
      ec2Row('bucket', TEN, 1000, { product: 'AmazonS3', currency: 'EUR' }),
      feeRow('', TEN, 7, { resource: 'arn:aws:emr-serverless:us-east-1:1:/applications/00f' }),
      feeRow('', TEN, 3, { resource: '', usageType: 'USE1-EMR-EKS-EC2-vCPUHours' }),
      feeRow('', '2026-11-01', 2, { resource: '', type: 'Tax', hours: 720 }),
    ];
    await follow(fleet, rows, { ...INVOICED, kind, files: 2 });
    expect(await fleet.parts()).toEqual({ billing_month: 100.25, teams: 60, idle: 40, unmatched: 0.25 });
    const statement = await fleet.statement();
    expect(statement.gaps).toEqual([]);
    expect(statement.bills[0].leftOut.cost).toBe(1200n);
    expect(notesOf(statement)).toEqual([
      `0.25 USD of the bill matches no known cluster, and no team is charged for it: ${B}.`,
    ]);
    expect(centsIn(recordsOf(focusCsv(statement)), 'BilledCost')).toBe(10025);
    for (const column of ['bill_amount', 'bill_accounted'])
      expect(centsIn(recordsOf(statementCsv(statement)), column)).toBe(10025);
  });

  it('sums to what DuckDB finds, to the cent, over many clusters in several zones', async () => {
    const fleet = await billedStore(temporaryFolder());
    const zones = ['America/New_York', 'Asia/Kolkata', 'Pacific/Auckland', 'UTC'];
    const draws = fc.sample(fc.tuple(fc.nat(4000), fc.integer({ min: 3, max: 1800 }), fc.nat(1e9)), {
      seed: 1,
      numRuns: 40,
    });
    const rows = [];
    for (const [index, [offset, minutes, price]] of draws.entries()) {
      const start = at('2026-10-30 12:00') + offset * 60_000;
      const [first, end] = [start - (start % HOUR), start + minutes * 60_000];
      if (index % 9 > 0) await fleet.cluster(`j-${index}`, start, end, { timeZone: zones[index % 4] });
      rows.push(
        ...clusterRows(`j-${index}`, first, Math.ceil((end - first) / HOUR), { instance: price / 1e9, fee: 0.00449 }),
      );
    }
    const totals = [];
    for (const month of ['2026-10', NOV]) {
      const own = rows.filter(({ start }) => new Date(start).toISOString().startsWith(month));
      const [path] = await deliver(fleet.bill, month, own, INVOICED);
      const [{ total }] = await duckdb(
        `SELECT round(sum(line_item_unblended_cost), 2) AS total FROM '${join(fleet.bill, path)}'`,
      );
      totals.push(total);
    }
    await fleet.follow();
    const [october, november] = [await fleet.parts('2026-10'), await fleet.parts()];
    expect([october.billing_month, november.billing_month]).toEqual(totals);
    expect([october.moved_out, october.moved_in]).toEqual([-november.moved_in, -november.moved_out]);
    for (const { billing_month, moved_out, moved_in, teams, idle, unmatched, ...rest } of [october, november]) {
      expect(teams + idle + unmatched).toBeCloseTo(billing_month + moved_out + moved_in, 6);
      expect(rest).toEqual({});
    }
  });

  it.each([
    [
      'an hour that a half-hour zone cuts',
      'Asia/Kolkata',
      '2026-11-03 18:20',
      '2026-11-03 19:00',
      '2026-11-03 18:00',
      1,
      ['2.50', '7.50'],
    ],
    [
      'a daily row',
      'America/New_York',
      '2026-11-04 04:00',
      '2026-11-04 09:00',
      '2026-11-04 00:00',
      24,
      ['2.00', '8.00'],
    ],
  ])('divides %s by the life on either side of midnight', async (_, timeZone, from, to, start, hours, costs) => {
    const fleet = await billedStore(temporaryFolder());
    await fleet.cluster(A, at(from), at(to), { timeZone, shares: { ann: 100 } });
    await follow(fleet, [feeRow(A, at(start), 1, { hours }), ec2Row('i-1', at(start), 9, { hours, tag: A })]);
    expect([(await costOf(fleet))[0], (await costOf(fleet, '2026-11-04'))[0]]).toEqual(
      costs.map((cost) => `finance root.default ${cost}`),
    );
  });

  it('takes a day from two billing months, and calls it final when both are', async () => {
    const fleet = await billedStore(temporaryFolder());
    await fleet.cluster(A, at('2026-11-30 22:00'), at('2026-12-01 03:00'), { timeZone: 'America/New_York' });
    await follow(fleet, clusterRows(A, at('2026-11-30 22:00'), 2));
    expect(await fleet.gaps()).toEqual([`${A} 2026-11-30 awaiting`]);
    await follow(fleet, clusterRows(A, '2026-12-01', 3), {}, '2026-12');
    expect(await fleet.gaps()).toEqual([`${A} 2026-11-30 provisional`]);
    expect(await fleet.parts()).toEqual({ billing_month: 2, moved_in: 3, teams: 3, idle: 2 });
    await follow(fleet, clusterRows(A, '2026-12-01', 3), INVOICED, '2026-12');
    expect(await fleet.gaps()).toEqual([]);
  });

  it('accounts for days with no report, credits beyond a day, and other prices', async () => {
    const fleet = await oneCluster({ status: 'partial' });
    for (const id of [B, C]) await fleet.cluster(id, TEN, TEN + HOUR);
    const chargeback = { prices: [{ from: '2026-01-01', perDay: 24 }] };
    await priceDays({ ...fleet.task, chargeback }, { from: '2026-11-01', cluster: C });
    const rows = [A, B, C].flatMap((id) => clusterRows(id, TEN, 1));
    await follow(fleet, [
      ...rows,
      ec2Row('vol-1', TEN + 48 * HOUR, 5, { tag: A }),
      feeRow(B, TEN, -3, { type: 'Refund' }),
    ]);
    expect(await fleet.parts()).toEqual({
      billing_month: 5,
      teams: 0.6,
      unmeasured: 0.4,
      unreported: 5,
      credits: -2,
      other_prices: 1,
    });
    expect(await fleet.parts(NOV, A)).toEqual({ billing_month: 6, teams: 0.6, unmeasured: 0.4, unreported: 5 });
  });

  it('does not put hours outside the life on the apps', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 12));
    expect(await costOf(fleet)).toEqual(['finance root.default 3.00', '(idle) 2.00', '(unmeasured) 7.00']);
  });

  it('is not final for a day with hours that have no EMR fee', async () => {
    const fleet = await oneCluster();
    await follow(fleet, [...clusterRows(A, TEN, 2), ...clusterRows(B, TEN + 2 * HOUR, 2)]);
    expect((await fleet.statement()).gaps).toMatchObject([
      { kind: 'unbilled', detail: expect.stringContaining('no EMR fee for some hours') },
    ]);
  });

  it('is not final while a cluster’s last minutes are in a billing month with no invoice', async () => {
    const fleet = await billedStore(temporaryFolder());
    await fleet.cluster(A, at('2026-11-30 22:00'), at('2026-12-01 00:15'), { timeZone: 'America/New_York' });
    await follow(fleet, clusterRows(A, at('2026-11-30 22:00'), 2));
    expect(await fleet.gaps()).toEqual([`${A} 2026-11-30 awaiting`]);
    await follow(fleet, clusterRows(A, '2026-12-01', 1), {}, '2026-12');
    expect(await fleet.gaps()).toEqual([`${A} 2026-11-30 provisional`]);
  });

  it('names a correction of another month', async () => {
    const fleet = await oneCluster();
    await follow(fleet, [...clusterRows(A, TEN, 4), feeRow(A, '2026-09-09', -3, { type: 'Refund' })]);
    expect(notesOf(await fleet.statement())).toEqual([expect.stringContaining(`a correction of ${A} for 2026-09`)]);
  });

  it('that follows another of the same account does not show their uncharged cost twice', async () => {
    const fleet = await oneCluster();
    await fleet.cluster(B, TEN + 24 * HOUR, TEN + 25 * HOUR);
    const successor = `${fleet.bill}2`;
    const prices = [...fleet.chargeback.prices, { from: '2026-11-04', bill: successor }];
    await new PriceLists(fleet.store).adopt(priceListOf({ ...fleet.chargeback, prices }));
    const rows = [
      ...clusterRows(A, TEN, 4),
      ...clusterRows(B, TEN + 24 * HOUR, 1),
      ...clusterRows(C, TEN, 10),
      ec2Row('vol-1', TEN + 72 * HOUR, 100, { tag: A }),
    ];
    await deliver(successor, NOV, rows, INVOICED);
    await follow(fleet, rows);
    expect(centsIn(recordsOf(focusCsv(await fleet.statement())), 'BilledCost')).toBe(11500);
  });

  it('is not final for the invoice of a purchase', async () => {
    const fleet = await oneCluster();
    await follow(fleet, [{ start: TEN, cost: 12, product: 'AmazonRegistrar', invoice: 'INV-0' }], {});
    expect(await fleet.gaps()).toEqual([`${A} 2026-11-03 awaiting`]);
  });

  it('ties a listed cluster by emrId, and names two that claim the same', async () => {
    const fleet = await billedStore(temporaryFolder());
    for (const name of ['prod', 'copy']) await fleet.cluster(name, TEN, TEN + HOUR, { emrId: A });
    await follow(fleet, clusterRows(A, TEN, 1));
    expect(await fleet.parts()).toEqual({ billing_month: 1, teams: 1.2, idle: 0.8, difference: -1 });
    expect(await fleet.gaps()).toContain('prod 2026-11-01 doubled');
    const survey = await surveyDays(fleet.store, {}, fleet.time);
    expect(await billGaps(fleet.store, survey)).toMatchObject([{ cluster: 'prod', kind: 'doubled' }]);
    await fleet.cluster('copy', TEN, TEN + HOUR, { emrId: A, excluded: true });
    expect(await fleet.parts()).toEqual({ billing_month: 1, teams: 0.6, idle: 0.4 });
  });
});

describe('deliveries', () => {
  it('take a day from awaiting to final, while an issued statement stays', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(B, TEN - 9 * HOUR, 1), {});
    expect([await costOf(fleet), await fleet.gaps()]).toEqual([[], [`${A} 2026-11-03 awaiting`]]);
    await expect(issueStatement(fleet.task, { month: NOV })).rejects.toThrow(/has a cost from the bill yet/);

    // EC2 has reported all four hours, and EMR two.
    await follow(
      fleet,
      clusterRows(A, TEN, 4).filter((row) => row.tag || row.start < TEN + 2 * HOUR),
      {},
    );
    expect((await fleet.statement()).gaps).toMatchObject([
      { kind: 'awaiting', detail: expect.stringContaining('only part') },
    ]);
    await follow(fleet, clusterRows(A, TEN, 4), {});
    expect(await fleet.gaps()).toEqual([`${A} 2026-11-03 provisional`]);
    const first = await issueStatement(fleet.task, { month: NOV });
    expect((await issueStatement(fleet.task, { month: NOV })).isNew).toBe(false);

    await follow(fleet, clusterRows(A, TEN, 4, { instance: 1.7 }));
    expect(await readRevision(fleet.store, { month: NOV }, 1)).toEqual(first.statement);
    const { statement } = await issueStatement(fleet.task, { month: NOV }, 'The invoice came');
    expect(statement.since.changes).toContainEqual({ currency: 'USD', team: 'finance', issued: 240n, now: 480n });
    expect(statement.gaps).toEqual([]);
    expect(notesOf(await fleet.statement())[0]).toBe('The reason for revision 2: The invoice came');
  });

  it('price only the days that they change, by the list that priced each', async () => {
    const fleet = await oneCluster();
    await fleet.cluster(B, TEN, TEN + HOUR);
    await follow(fleet, [...clusterRows(A, TEN, 4), ...clusterRows(B, TEN, 1)]);
    await new PriceLists(fleet.store).adopt(priceListOf({ ...fleet.chargeback, teams: [{ name: 'other' }] }));
    expect(await fleet.follow()).toMatchObject({ deliveries: [], priced: 0 });
    expect((await follow(fleet, [...clusterRows(A, TEN, 4, { fee: 1.2 }), ...clusterRows(B, TEN, 1)])).priced).toBe(1);
    expect(await costOf(fleet)).toEqual(['finance root.default 4.80', '(idle) 3.20']);
  });

  it('can take a cost away, and the day is then not free', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4));
    await follow(fleet, clusterRows(B, TEN, 4));
    expect([await costOf(fleet), await fleet.gaps()]).toEqual([[], [`${A} 2026-11-03 unbilled`]]);
  });

  it('are read again when instances turn out to be a cluster’s', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4, { isTagged: false, instanceId: 'i-1', volumeId: 'vol-1' }));
    expect((await fleet.statement()).gaps).toMatchObject([
      { kind: 'unbilled', detail: expect.stringContaining('without its instances') },
    ]);
    await fleet.cluster(A, TEN, TEN + 4 * HOUR, { facts: { instances: ['i-1'], volumes: ['vol-1'] } });
    expect((await fleet.follow({ isInPassing: true })).priced).toBe(0);
    fleet.time += 6 * HOUR;
    expect((await fleet.follow({ isInPassing: true })).priced).toBe(1);
    expect([await fleet.parts(), await fleet.gaps()]).toEqual([{ billing_month: 4, teams: 2.4, idle: 1.6 }, []]);
    expect((await fleet.follow()).deliveries).toEqual([]);
  });

  const rows = clusterRows(A, TEN, 4, { fee: 9 });
  const next = (options) => (bill) => deliver(bill, NOV, rows, options);
  const cutShort = (kind) => async (bill) => {
    const [path] = await deliver(bill, NOV, rows, { kind, hasManifest: false });
    truncateSync(join(bill, path), 200);
    writeManifest(bill, NOV, [path], { at: Date.now() + 1000 });
  };
  it.each([
    [
      'with files newer than its manifest',
      next({ hasManifest: false }),
      /middle of a delivery: .*00001.snappy.parquet is newer/,
    ],
    [
      'with a file missing',
      (bill) => writeManifest(bill, NOV, ['data/gone.parquet']),
      /middle of a delivery: .*gone.parquet, which is not there/,
    ],
    ['with Parquet cut short', cutShort('cur2 parquet'), /00001.snappy.parquet is damaged or not all there/],
    ['with gzip cut short', cutShort('cur2 csv'), /00001.csv.gz is damaged or not all there/],
    ['without resource ids', next({ without: ['resource'] }), /parquet lacks the column line_item_resource_id/],
    [
      'of CSV without an invoice id',
      next({ without: ['invoice'], kind: 'cur2 csv' }),
      /gz lacks the column bill_invoice_id/,
    ],
    [
      'without the cost of a savings plan',
      (bill) =>
        deliver(bill, NOV, [ec2Row('i-1', TEN, 9, { tag: A, type: 'SavingsPlanCoveredUsage' })], {
          without: ['planCost', 'netPlanCost'],
        }),
      /lacks the column savings_plan_savings_plan_effective_cost/,
    ],
    [
      'with discounts and no net cost',
      (bill) => deliver(bill, NOV, [...rows, ec2Row('', TEN, -1, { type: 'EdpDiscount' })], { without: ['netCost'] }),
      /lacks the column line_item_net_unblended_cost/,
    ],
    [
      'with net costs, but not of a savings plan',
      (bill) =>
        deliver(
          bill,
          NOV,
          [ec2Row('i-1', TEN, 9, { tag: A, type: 'SavingsPlanCoveredUsage', netCost: 8, planCost: 5 })],
          {
            without: ['netPlanCost'],
          },
        ),
      /lacks the column savings_plan_net_savings_plan_effective_cost/,
    ],
    [
      'whose net costs are all 0',
      (bill) =>
        deliver(
          bill,
          NOV,
          rows.map((row) => ({ ...row, netCost: 0 })),
          INVOICED,
        ),
      /has 0 as the net cost of all its clusters/,
    ],
    [
      'copied with the manifest of another delivery',
      async (bill) => writeManifest(bill, NOV, await next({ hasManifest: false })(bill), { rowCount: 9 }),
      /middle of a delivery: .* counts 9 rows, and its files have 12/,
    ],
    ['from before the invoice', next({}), /is of an older or an empty delivery/],
    ['that is empty', (bill) => deliver(bill, NOV, []), /is of an older or an empty delivery/],
    [
      'in another currency',
      (bill) => deliver(bill, NOV, [feeRow(A, TEN, 1, { currency: 'CNY' })]),
      /is in CNY, and the prices are in USD/,
    ],
    [
      'by the month',
      (bill) => deliver(bill, NOV, [feeRow(A, '2026-11-01', 1, { hours: 720 })]),
      /a row for a whole month/,
    ],
    ['beside another export', (bill) => deliver(join(bill, 'other'), NOV, rows), /holds several exports/],
    ['that is gone', (bill) => rmSync(bill, { recursive: true }), /There is no bill at/],
  ])('refuse an export %s, and change nothing', async (_, spoil, message) => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4), { ...INVOICED, at: Date.now() - HOUR });
    const state = async () => [tableFiles(fleet.store.locate('')), await fleet.store.get(extractKey(fleet.bill, NOV))];
    const before = await state();
    await spoil(fleet.bill);
    expect((await fleet.follow()).error.message).toMatch(message);
    expect(await state()).toEqual(before);
  });

  it('that are under way stop an issue, and are only a warning in passing', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4), { at: fleet.time - 8 * HOUR });
    await deliver(fleet.bill, NOV, rows, { hasManifest: false, at: fleet.time });
    expect(await fleet.follow({ isInPassing: true })).toMatchObject({
      error: undefined,
      warnings: [expect.stringContaining('middle of')],
    });
    await expect(issueStatement(fleet.task, { month: NOV })).rejects.toThrow(
      /Nothing was issued. The bill is in the middle/,
    );
    fleet.time += 4 * HOUR;
    expect((await fleet.follow({ isInPassing: true })).error.message).toContain('middle of');
  });

  it('are not needed once they are read, and a damaged digest is made again', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4));
    await fleet.store.put(extractKey(fleet.bill, NOV), 'scrap');
    await expect(fleet.statement()).rejects.toThrow(/is damaged. "yarn-usage sweep --from 2026-11-01"/);
    expect((await fleet.follow({ from: '2026-11-01' })).deliveries).toHaveLength(1);
    rmSync(fleet.bill, { recursive: true });
    await priceDays({ ...fleet.task, chargeback: { ...fleet.chargeback, idle: 'shared' } }, { from: '2026-11-01' });
    expect((await issueStatement(fleet.task, { month: NOV })).statement.charges).toMatchObject([
      { team: 'finance', cost: 400n },
    ]);
  });

  it('may lose their data files once they are read', async () => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4));
    rmSync(join(fleet.bill, 'data'), { recursive: true });
    expect(await fleet.follow()).toMatchObject({ error: undefined, warnings: [] });
  });

  it('of a month beside the wanted days stop nothing by being refused', async () => {
    const fleet = await oneCluster();
    await deliver(fleet.bill, '2026-10', clusterRows(B, '2026-10-05', 1), { without: ['resource'] });
    await deliver(fleet.bill, NOV, clusterRows(A, TEN, 4), INVOICED);
    const { bills, statement } = await issueStatement(fleet.task, { month: NOV });
    expect([bills.warnings, statement.gaps]).toEqual([[expect.stringContaining('lacks the column')], []]);
    expect((await fleet.follow()).error.message).toContain('lacks the column');
  });

  it('that are refused do not stop a cluster with another price', async () => {
    const fleet = await oneCluster();
    await fleet.cluster('onprem', TEN, TEN + HOUR);
    const prices = [...fleet.chargeback.prices, { from: '2026-01-01', clusters: ['onprem'], perDay: 24 }];
    await new PriceLists(fleet.store).adopt(priceListOf({ ...fleet.chargeback, prices }));
    const errorFor = async (cluster) => (await fleet.follow({ from: '2026-11-01', cluster })).error?.message;
    expect([await errorFor('onprem'), await errorFor(A)]).toEqual([undefined, expect.stringContaining('no bill at')]);
  });

  it('keep the cost of a day when the digest of one of its two months is lost', async () => {
    const fleet = await billedStore(temporaryFolder());
    await fleet.cluster(A, at('2026-11-30 22:00'), at('2026-12-01 03:00'), { timeZone: 'America/New_York' });
    await follow(fleet, clusterRows(A, at('2026-11-30 22:00'), 2));
    await follow(fleet, clusterRows(A, '2026-12-01', 3), INVOICED, '2026-12');
    rmSync(join(fleet.bill, `metadata/BILLING_PERIOD=${NOV}`), { recursive: true });
    rmSync(fleet.store.locate(extractKey(fleet.bill, NOV)));
    await fleet.follow();
    await priceDays(fleet.task, { from: '2026-11-01' });
    expect(await costOf(fleet, '2026-11-30')).toEqual(['finance root.default 3.00', '(idle) 2.00']);
    expect(notesOf(await fleet.statement())).toEqual([expect.stringContaining('no longer has what it read')]);
  });

  /** The store, with `hook` called before each of its writes. */
  const beforeWrites = (store, hook) =>
    Object.assign(Object.create(store), {
      draft(key) {
        const draft = store.draft(key);
        return {
          write: (chunk) => draft.write(chunk),
          commit: () => hook(key).then(() => draft.commit()),
          commitIfAbsent: () => hook(key).then(() => draft.commitIfAbsent()),
          commitOver: (old) => hook(key).then(() => draft.commitOver(old)),
          discard: () => draft.discard(),
        };
      },
    });

  it.each([1, 2, 3, 4, 5, 6])('heal by themselves after a run that died at write %i', async (fatal) => {
    const fleet = await oneCluster();
    await follow(fleet, clusterRows(A, TEN, 4), {});
    await deliver(fleet.bill, NOV, clusterRows(A, TEN, 4, { fee: 1.2 }), INVOICED);
    let writes = 0;
    const store = beforeWrites(fleet.store, async () => (++writes >= fatal ? Promise.reject(new Error('killed')) : 0));
    await expect(followBills({ ...fleet.task, store }, { isInPassing: true })).rejects.toThrow('killed');
    fleet.time += HOUR;
    await fleet.follow({ isInPassing: true });
    expect([await fleet.parts(), await fleet.gaps()]).toEqual([{ billing_month: 8, teams: 4.8, idle: 3.2 }, []]);
  });

  it.each([/json\.gz$/, /^cost/])(
    'leave the newest figures when a slow run is overtaken before it writes %s',
    async (place) => {
      const fleet = await oneCluster();
      await deliver(fleet.bill, NOV, clusterRows(A, TEN, 4));
      let overtakings = 0;
      const store = beforeWrites(fleet.store, async (key) => {
        if (place.test(key) && overtakings++ === 0) await follow(fleet, clusterRows(A, TEN, 4, { fee: 1.2 }));
      });
      await followBills({ ...fleet.task, store });
      expect([await fleet.parts(), await fleet.gaps()]).toEqual([{ billing_month: 8, teams: 4.8, idle: 3.2 }, []]);
    },
  );
});

describe('start-up time', () => {
  const owner = {
    teams: [
      { name: 'other', clusterTags: { team: 'risk', env: 'dev' } },
      { name: 'risk', clusterTags: { team: ['Ops', 'ri*'] } },
    ],
  };
  it.each([
    ['apart', {}, 'complete', ['finance root.default 1.80', '(idle) 1.20', '(idle) (start-up) 1.00']],
    ['on a partial day', {}, 'partial', ['finance root.default 1.80', '(idle) (start-up) 1.00', '(unmeasured) 1.20']],
    [
      'to the team that has its tags',
      owner,
      'complete',
      ['risk 1.20', 'risk (start-up) 1.00', 'risk root.default 1.80'],
    ],
    ['shared out', { idle: 'shared' }, 'complete', ['finance root.default 4.00']],
  ])('is charged %s', async (_, settings, status, expected) => {
    const fleet = await oneCluster({ startingSeconds: 3600, status, tags: { team: 'risk' } }, settings);
    await follow(fleet, clusterRows(A, TEN, 4));
    expect(await costOf(fleet)).toEqual(expected);
    expect(centsIn(await storedRows(fleet.store, 'cost', '2026-11-03', A), 'start_up_cost')).toBe(100);
  });
});

describe('a polled cluster', () => {
  async function polled() {
    const bill = join(temporaryFolder(), 'invoice.csv');
    const chargeback = { prices: [{ from: '2026-01-01', bill }] };
    const run = await simulate(scenarioOf(TEN, [steadyApp(TEN, TEN + HOUR)]), { cluster: 'prod', chargeback });
    await run.pollAndWriteAt(TEN + 2 * HOUR);
    return { ...run, bill };
  }

  it('is priced as its day closes, with the bytes that a later delivery gives', async () => {
    const [early, late] = [await polled(), await polled()];
    for (const { bill } of [early, late]) writeFileSync(bill, 'cluster,day,amount\nProd,2026-11-03,1234.56\n');
    await followBills(early.task);
    for (const run of [early, late]) await run.pollAndWriteAt(TEN + 15 * HOUR);
    expect(await late.rows('cost', '2026-11-03')).toEqual([]);
    await followBills(late.task, { isInPassing: true });
    const [ofEarly, ofLate] = await Promise.all(
      [early, late].map(async (run) =>
        (await run.rows('cost', '2026-11-03')).map((row) => ({ ...row, price_list: '' })),
      ),
    );
    expect(centsIn(ofEarly, 'cost')).toBe(123456);
    expect(ofLate).toEqual(ofEarly);
  });

  it('awaits a bill that became its price while the day was open', async () => {
    const run = await polled();
    const { chargeback } = run.task;
    run.task.chargeback = { prices: [{ from: '2026-01-01', perDay: 24 }] };
    await run.report('2026-11-03');
    run.task.chargeback = chargeback;
    await run.pollAndWriteAt(TEN + 15 * HOUR);
    writeFileSync(run.bill, 'cluster,day,amount\nprod,2026-11-03,5\nprod,2062-11-04,5\n');
    expect(await followBills(run.task)).toMatchObject({ priced: 1, error: undefined });
    expect(centsIn(await run.rows('cost', '2026-11-03'), 'cost')).toBe(500);
  });

  it('is not rebuilt without the digest that its cost came from', async () => {
    const run = await polled();
    writeFileSync(run.bill, 'cluster,day,amount\nprod,2026-11-03,5\n');
    await run.pollAndWriteAt(TEN + 15 * HOUR);
    await followBills(run.task);
    rmSync(run.store.locate(extractKey(run.bill, NOV)));
    const cluster = { ...run.task.cluster, timeZone: 'Europe/Berlin' };
    await expect(rebuildCluster({ ...run.task, cluster })).rejects.toThrow('Its bill has not been read');
  });

  it.each([
    ['with its address', [A, A, B, B]],
    ['a poll after its address', [A, A, A, B]],
    ['a poll before its address', [A, B, B, B]],
    ['to a mistake that is then corrected', [A, A, C, B]],
    ['from a mistake', [C, A, A, A]],
  ])('keeps the cost of its earlier days when its id is changed %s', async (_, ids) => {
    const bill = join(temporaryFolder(), 'invoice.csv');
    const rows = [`${A},2026-11-03,5`, `${B},2026-11-04,7`, `${C},2026-11-03,90`, `${C},2026-11-04,90`];
    writeFileSync(bill, `cluster,day,amount\n${rows.join('\n')}\n`);
    const settings = { cluster: 'prod', chargeback: { prices: [{ from: '2026-01-01', bill }] } };
    const old = await simulate(scenarioOf(TEN, [steadyApp(TEN, TEN + HOUR)]), settings);
    const successor = await simulate(scenarioOf(TEN + 16 * HOUR, []), { ...settings, store: old.store });
    for (const [index, hours] of [2, 15, 17, 18].entries()) {
      const run = index < 2 ? old : successor;
      run.task.cluster.emrId = ids[index];
      await run.pollAndWriteAt(TEN + hours * HOUR);
    }
    await followBills(successor.task);
    expect(centsIn(await old.rows('cost', '2026-11-03'), 'cost')).toBe(500);
  });

  it('is priced by a month that the invoice no longer has', async () => {
    const fleet = await billedStore(temporaryFolder(), { bill: 'invoice.csv' });
    for (const day of ['2026-11-03', '2026-12-03']) {
      writeFileSync(fleet.bill, `cluster,day,amount\n${A},${day},5\n`);
      await fleet.follow();
    }
    await fleet.cluster('prod', TEN, TEN + HOUR, { emrId: A });
    await fleet.follow();
    expect(await fleet.parts()).toEqual({ billing_month: 5, teams: 3, idle: 2 });
  });

  it('is refused an amount under its name and another under its id', async () => {
    const fleet = await billedStore(temporaryFolder(), { bill: 'invoice.csv' });
    await fleet.cluster('prod', TEN, TEN + HOUR, { emrId: A });
    writeFileSync(fleet.bill, `cluster,day,amount\nprod,2026-11-03,5\n${A},2026-11-03,5\n`);
    expect((await fleet.follow()).error.message).toContain('prod on 2026-11-03 under its name, and another under');
  });

  it('has its usage stored though the digest is damaged', async () => {
    const run = await polled();
    await run.store.put(extractKey(run.bill, NOV), 'scrap');
    await expect(run.pollAndWriteAt(TEN + 15 * HOUR)).rejects.toThrow('is damaged');
    expect(await run.summary('2026-11-03')).toMatchObject({ closed: true, apps: 1 });
  });
});
