import { entryOf } from '../../base/collections.js';
import { mapAhead } from '../../base/read-ahead.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import { READS_AT_ONCE } from '../../clusters/directory.js';
import { dayGap, type Gap, joinGaps } from '../../clusters/gaps.js';
import type { Survey, SurveyedDay } from '../../clusters/survey.js';
import type { Store } from '../../store/store.js';
import { PriceLists } from '../price-lists.js';
import { readCost, type StoredCost } from '../stored-cost.js';
import { hasBills } from './bills.js';
import { billingOf, type DayBilling } from './day-billing.js';

const UNBILLED = {
  day: "the bill has passed it and has no row for it, so no cost is counted; check the cluster's emrId, and that the export covers its account",
  instances:
    'the bill has its EMR fee without its instances, so its cost is too low; activate the cost allocation tag aws:elasticmapreduce:job-flow-id',
  fee: "the bill has no EMR fee for some hours in which the cluster lived, so its cost may be too low; check the cluster's emrId, and that the export has resource ids",
};

/** Returns the reason, if any, why a day's cost is not the bill's final amount. */
export function billGapOf(
  { cluster, date }: SurveyedDay,
  { billed, charge, isStale }: DayBilling,
  cost: StoredCost | undefined,
): Gap | undefined {
  const gap = (kind: Gap['kind'], detail: string): Gap => dayGap(cluster, date, kind, detail);
  if (isStale) {
    return gap(
      'awaiting',
      `its cost is not yet what the bill says; "yarn-usage sweep --from ${date.slice(0, 7)}-01" prices it`,
    );
  }
  const state = charge?.state ?? cost?.[0]?.bill_state;
  if (state === 'final') return undefined;
  if (state === 'provisional') return gap('provisional', 'the month has no invoice yet, so its cost can change');
  if (billed.isUnread && !cost)
    return gap('awaiting', 'no delivery of the bill has been read for its month, so no cost is counted');
  if (!billed.isReached) {
    const what = cost ? 'only part of it, so its cost is too low' : 'nothing for it yet, so no cost is counted';
    return gap('awaiting', `the bill has ${what}`);
  }
  return gap('unbilled', UNBILLED[(cost && billed.lacks) ?? 'day']);
}

/** For a cluster that is charged the same rows of the bill as an earlier one. */
export function doubledGap(cluster: string, first: string, days: { from: string; to: string }): Gap {
  const detail =
    `it is the same cluster in the bill as ${first}, and each is charged all of it; ` +
    'correct an emrId, or take one of the two out with "yarn-usage clusters exclude NAME"';
  return { cluster, ...days, kind: 'doubled', detail };
}

/** The days of a survey that are provisional, await the bill, are not in it or are charged twice. With no bill, no day is read. */
export async function billGaps(store: Store, { days, clusters }: Survey): Promise<Gap[]> {
  if (!(await hasBills(store))) return [];
  const lists = new PriceLists(store);
  const found = await mapAhead(days, READS_AT_ONCE, async (day: SurveyedDay & { scratch?: Store }) => {
    // An answer measures an open day into a folder of its own.
    const cost = await readCost(day.scratch ?? store, day);
    const billing = await billingOf(lists, day, clusters.get(day.cluster) as ChosenCluster, cost);
    return { ...day, gap: billing && billGapOf(day, billing, cost), keys: (cost && billing?.billed.keys) ?? [] };
  });
  const gaps = found.flatMap(({ gap }) => gap ?? []);
  const charged = new Map<string, string>();
  for (const { cluster, date, keys } of found) {
    const first = keys.map((key) => entryOf(charged, `${date} ${key}`, () => cluster)).find((name) => name !== cluster);
    if (first) gaps.push(doubledGap(cluster, first, { from: date, to: date }));
  }
  return joinGaps(gaps);
}
