import { groupBy } from '../../base/collections.js';
import { sum } from '../../base/money.js';
import { VCORES } from '../../base/resources.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import { stateOf } from '../../clusters/lives.js';
import type { Survey, SurveyedDay } from '../../clusters/survey.js';
import { MEMORY_GB } from '../../settings/chargeback.js';
import type { PriceList, PriceLists } from '../price-lists.js';
import { centsForDay, exactCents, PRICE_SCALE } from '../prices.js';
import { termsOf } from '../terms.js';
import type { DayPrice } from './forecast.js';

/**
 * Returns a whole day's cost in cents, or 0 if it is unknown. Hourly rates are applied to the cluster's largest day.
 */
function wholeDayCost(list: PriceList | undefined, cluster: ChosenCluster, days: SurveyedDay[], date: string): bigint {
  const { price, currency } = termsOf(list?.settings, cluster, date);
  if (!price) return 0n;
  if (!price.perHour) return centsForDay(price, date, currency);
  if (Object.keys(price.perHour).some((resource) => resource !== VCORES && resource !== MEMORY_GB)) return 0n;
  const cost = (resource: string, seconds: number[]): bigint =>
    exactCents(price.perHour?.[resource] ?? 0, currency) * BigInt(Math.round(Math.max(0, ...seconds) / 3600));
  const vcoreSeconds = days.map(({ summary }) => summary.capacity_vcore_seconds ?? 0);
  const memorySeconds = days.map(({ summary }) => (summary.capacity_MB_seconds ?? 0) / 1024);
  return (cost(VCORES, vcoreSeconds) + cost(MEMORY_GB, memorySeconds)) / PRICE_SCALE;
}

/** What a whole day of each group's live clusters costs by their current prices, on any date. */
export async function readDayPrices(lists: PriceLists, survey: Survey, now: number): Promise<Map<string, DayPrice>> {
  const live = [...survey.clusters.values()].filter(({ known }) => known && stateOf(known.record, now) !== 'ended');
  const daysOf = groupBy(survey.days, ({ cluster }) => cluster);
  const prices = new Map<string, DayPrice>();
  for (const [group, clusters] of groupBy(live, ({ group }) => group)) {
    const current = await Promise.all(clusters.map(({ name }) => lists.current(name)));
    prices.set(group, (date) =>
      sum(
        clusters.map((cluster, index) => wholeDayCost(current[index], cluster, daysOf.get(cluster.name) ?? [], date)),
      ),
    );
  }
  return prices;
}
