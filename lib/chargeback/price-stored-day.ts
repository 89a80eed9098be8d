import { Calendar } from '../base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';
import type { ChosenCluster } from '../clusters/choose.js';
import { MEASURE_AGAIN } from '../clusters/gaps.js';
import type { SurveyedDay } from '../clusters/survey.js';
import type { TeamRule } from '../settings/chargeback.js';
import type { Store } from '../store/store.js';
import { appsTable } from '../tables/apps.js';
import { capacityTable } from '../tables/capacity.js';
import { readCapacityRows } from '../tables/read-capacity.js';
import { DamagedFileError, unlessDamaged } from '../tables/reader.js';
import { readAppUses } from './app-use.js';
import { billedDay, keepsStoredCost } from './bill/billed-day.js';
import { chooseList, decides, NOT_COVERED } from './choose-list.js';
import { DayPricer } from './day-pricer.js';
import type { PriceList, PriceLists } from './price-lists.js';
import { chargesTheSame, readCost, type StoredCost, writePriced } from './stored-cost.js';
import type { TeamTotals } from './team-totals.js';
import { pricedCluster } from './terms.js';

export interface Pricing {
  store: Store;
  lists: PriceLists;
  totals?: TeamTotals;
  dryRun?: boolean;
}

export interface PricingResult {
  /** Why the day was left as it was. */
  kept?: string;
  hasCost: boolean;
  /** The day is priced by a bill, though the bill may not include it. */
  isBilled?: boolean;
  usedRules?: ReadonlySet<TeamRule>;
}

const NOT_AS_SUMMARY = "it does not add up to the day's summary";

/** Prices a measured day from its tables alone. */
export async function priceStoredDay(
  { store, lists, totals, dryRun }: Pricing,
  stored: SurveyedDay,
  chosen: ChosenCluster,
  wanted: PriceList | undefined,
): Promise<PricingResult> {
  const { date, summary } = stored;
  const cluster = pricedCluster(chosen, date);
  const before = await unlessDamaged(readCost(store, stored));
  const keep = (kept: string): PricingResult => {
    totals?.add('before', before);
    totals?.add('after', before);
    return { kept, hasCost: before !== undefined };
  };
  // The list that priced it before can still write its tables again, should one be damaged.
  const isUncovered = before !== undefined && !decides(wanted, cluster, date);
  const { list, costStands } = await chooseList(lists, wanted, { cluster, date, cost: before, mayChange: true });
  if (isUncovered && (costStands || dryRun)) return keep(NOT_COVERED);

  const day = Calendar.of(summary.time_zone).day(date);
  const pricer = new DayPricer(list, cluster, date);
  const { price, countVcores } = pricer.terms;
  const billed = await billedDay(lists.bills, pricer.terms, chosen.known, date);
  if (keepsStoredCost(billed, before)) return keep('its cost is kept, as the bill has not been read for its month');
  const isKnown = summary.used_MB_seconds !== undefined;
  const capacity = await readCapacity(store, stored);
  // Release 0.1.0 stored less, and what it left out is never guessed.
  const isOld = summary.lived_seconds === undefined;
  if (price && !capacity && (isKnown || !isOld))
    throw new DamagedFileError(store, capacityTable, stored, 'it is missing');
  if (price?.perHour && !capacity) return keep(`release 0.1.0 did not store its capacity; ${MEASURE_AGAIN}`);
  if (price && !price.perHour && isOld && !summary.closed)
    return keep(`release 0.1.0 did not store how far it ran; ${MEASURE_AGAIN}`);

  let [apps, memorySeconds] = [0, 0];
  for await (const batch of isKnown ? readAppUses(store, stored, day) : []) {
    for (const app of batch) {
      pricer.addApp(app);
      apps++;
      for (const { used } of app.queues) memorySeconds += used[MEMORY] ?? 0;
    }
  }
  if (apps !== summary.apps || memorySeconds !== (summary.used_MB_seconds ?? 0)) {
    throw new DamagedFileError(store, appsTable, stored, NOT_AS_SUMMARY);
  }
  const daySeconds = (day.end - day.start) / 1000;
  const vcoresCountContainers = isOld ? await vcoresByBasis(lists, before) : summary.vcores_count_containers;
  const priced = pricer.finish({
    cluster: cluster.name,
    date,
    isPartial: summary.status === 'partial',
    capacity: capacity ?? {},
    livedSeconds: summary.lived_seconds ?? daySeconds,
    startingSeconds: summary.starting_seconds,
    daySeconds,
    billed,
    vcoresCountContainers,
  });
  const { charges } = priced;
  if (isOld && charges?.restsOnVcores && (countVcores ?? vcoresCountContainers) === undefined) {
    return keep(
      `release 0.1.0 did not store whether its vcores only count containers; set countVcores, or ${MEASURE_AGAIN}`,
    );
  }
  if (isUncovered && !chargesTheSame(before, charges?.cost)) return keep(NOT_COVERED);
  if (!dryRun && (isKnown || charges || before)) {
    if (charges && list) await lists.keep(list);
    await writePriced(store, { ...stored, day }, priced, true);
  }
  if (isUncovered) return keep(NOT_COVERED);
  totals?.add('before', before);
  totals?.add('after', charges?.cost);
  return {
    hasCost: charges !== undefined,
    isBilled: billed !== undefined,
    usedRules: list === wanted ? pricer.usedRules : undefined,
  };
}

async function readCapacity(store: Store, day: SurveyedDay): Promise<Amounts | undefined> {
  const rows = await readCapacityRows(store, day, day.summary.time_zone);
  if (!rows) return undefined;
  const capacity: Amounts = {};
  for (const { resource, capacity_seconds: seconds } of rows) {
    if (seconds !== undefined) capacity[resource] = (capacity[resource] ?? 0) + seconds;
  }
  const { capacity_MB_seconds: memory, capacity_vcore_seconds: vcores } = day.summary;
  if ((memory ?? capacity[MEMORY]) === capacity[MEMORY] && (vcores ?? capacity[VCORES]) === capacity[VCORES])
    return capacity;
  throw new DamagedFileError(store, capacityTable, day, NOT_AS_SUMMARY);
}

/** How a whole-cluster price was divided before, unless the settings had decided it. */
async function vcoresByBasis(lists: PriceLists, cost: StoredCost | undefined): Promise<boolean | undefined> {
  const [row] = cost ?? [];
  if (!row?.basis.startsWith('largest_share')) return undefined;
  const wasSet = (await lists.named(row.price_list))?.settings.countVcores !== undefined;
  return wasSet ? undefined : row.basis === 'largest_share_without_vcores';
}
