import { compare, total } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { sum } from '../base/money.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';
import { type Amount, MEMORY_GB, type Price, STANDARD_RESOURCES } from '../settings/chargeback.js';
import type { Basis, BillState } from '../tables/cost.js';
import { type BillCharge, type BilledDay, chargeOf } from './bill/billed-day.js';
import { centsForDay, exactCents, PRICE_SCALE } from './prices.js';
import type { Terms } from './terms.js';

const MB_PER_GB = 1024n;
const SECONDS_PER_HOUR = 3600n;

/** What pricing needs to know of a day besides its apps. */
export interface DayMeasure {
  cluster: string;
  date: string;
  /** Apps may be missing, so what no known app held is not known to have been idle. */
  isPartial: boolean;
  /** Resource-seconds on offer. */
  capacity: Amounts;
  livedSeconds: number;
  /** The part of that in which EMR was still starting the cluster. */
  startingSeconds?: number;
  daySeconds: number;
  /** What the bill says of the day, if that is its price. */
  billed?: BilledDay;
  /** Undefined if that is not known. */
  vcoresCountContainers: boolean | undefined;
}

/** The resource-seconds of each of a day's apps, by resource. A column that stops short goes on with zeros. */
export type UseColumns = ReadonlyMap<string, readonly number[]>;

/** A day's cost before rounding. Each amount is in cents, times `denominator`. */
export interface Tariff {
  basis: Basis;
  denominator: bigint;
  /** The cost of some apps together, given their places in the columns. */
  costOf(apps: readonly number[]): bigint;
  /** Capacity that no known app held. */
  unused: bigint;
  /** What cannot be divided, because the capacity is not known. */
  unknown: bigint;
  /** The time in which EMR was still starting the cluster. */
  startUp: bigint;
  billState?: BillState;
  /** The largest share of some app is of vcores. */
  restsOnVcores?: boolean;
}

/** A resource, what one second of it costs, and the seconds that each app pays for. */
interface Charged {
  rate: bigint;
  seconds: readonly number[];
}

/** Undefined if the price is a bill that does not have the day. */
export function tariffOf(
  terms: Terms,
  price: Price,
  day: DayMeasure,
  use: UseColumns,
  apps: number,
): Tariff | undefined {
  if (price.bill !== undefined) {
    const charge = chargeOf(day.billed, day.livedSeconds, apps);
    return charge && billedShare(charge, terms, day, use);
  }
  if (!price.perHour)
    return largestShare(centsForDay(price, day.date, terms.currency), day.daySeconds, terms, day, use);
  checkResources(price, terms, day, use);
  return hourlyRates(price.perHour, terms.currency, day, use);
}

/** Divides a billed amount. Hours outside the cluster's known life are not charged to the apps of the other hours. */
function billedShare(
  { cents, outsideLife, state }: BillCharge,
  terms: Terms,
  day: DayMeasure,
  use: UseColumns,
): Tariff {
  // Even a life of no length has a cost to divide.
  const livedSeconds = Math.max(1, day.livedSeconds);
  const tariff = largestShare(cents - outsideLife, livedSeconds, terms, { ...day, livedSeconds }, use);
  return { ...tariff, unknown: tariff.unknown + outsideLife * tariff.denominator, billState: state };
}

function whole(seconds: number | undefined): bigint {
  return BigInt(Math.round(seconds ?? 0));
}

function costOf(charged: readonly Charged[], apps: readonly number[]): bigint {
  let cost = 0n;
  for (const { rate, seconds } of charged) {
    let held = 0;
    for (const app of apps) held += seconds[app] ?? 0;
    if (held > 0) cost += rate * BigInt(held);
  }
  return cost;
}

/** Each resource-hour at its rate, used or not. */
function hourlyRates(rates: Record<string, Amount>, currency: string, day: DayMeasure, use: UseColumns): Tariff {
  let unused = 0n;
  const charged = Object.entries(rates).map(([name, amount]): Charged => {
    const resource = name === MEMORY_GB ? MEMORY : name;
    const rate = exactCents(amount, currency) * (name === MEMORY_GB ? 1n : MB_PER_GB);
    const seconds = use.get(resource) ?? [];
    // A scheduler that counts only memory hands out more vcores than there are.
    const spare = whole(day.capacity[resource]) - whole(total(seconds));
    if (spare > 0n) unused += rate * spare;
    return { rate, seconds };
  });
  const denominator = PRICE_SCALE * MB_PER_GB * SECONDS_PER_HOUR;
  return {
    basis: 'hourly_rates',
    denominator,
    costOf: (apps) => costOf(charged, apps),
    unused,
    unknown: 0n,
    startUp: 0n,
  };
}

/** Refuses a rate that would cost nothing because its resource is misspelt. A cluster may lack a standard one. */
function checkResources({ from, perHour = {} }: Price, terms: Terms, day: DayMeasure, use: UseColumns): void {
  // A day on which the cluster offered and ran nothing says nothing about its resource types.
  if (!isAnyUsed(use) && !Object.values(day.capacity).some(Boolean)) return;
  const reported = new Set([...Object.keys(day.capacity), ...use.keys()]);
  for (const name of Object.keys(perHour)) {
    if (reported.has(name) || STANDARD_RESOURCES.includes(name) || terms.customResources.includes(name)) continue;
    const known = [...reported].map((resource) => (resource === MEMORY ? MEMORY_GB : resource)).sort();
    throw new UserError(
      `The price from ${from} has a rate for ${JSON.stringify(name)}, but ${day.cluster} has only ${known.join(', ')}. ` +
        'Correct the name, or list it in chargeback.customResources if only some clusters have it.',
    );
  }
}

function isAnyUsed(use: UseColumns): boolean {
  return [...use.values()].some((seconds) => seconds.some(Boolean));
}

/**
 * A whole cluster costs `price` cents for each `seconds` that it lives. After its start-up, that is divided by each
 * app's largest share of any resource.
 */
function largestShare(price: bigint, seconds: number, terms: Terms, day: DayMeasure, use: UseColumns): Tariff {
  const withVcores = terms.countVcores ?? day.vcoresCountContainers !== true;
  const basis = withVcores ? 'largest_share' : 'largest_share_without_vcores';
  const startUp = price * whole(Math.min(day.startingSeconds ?? 0, day.livedSeconds));
  const cents = price * whole(day.livedSeconds) - startUp;
  const resources = [...use]
    .filter(([name]) => (withVcores || name !== VCORES) && whole(day.capacity[name]) > 0n)
    .sort(([a], [b]) => compare(a, b))
    .map(([name, held]) => ({ name, held, capacity: day.capacity[name] ?? 0, seconds: held.map(() => 0) }));
  if (resources.length === 0 && isAnyUsed(use)) {
    return { basis, denominator: whole(seconds), costOf: () => 0n, unused: 0n, unknown: cents, startUp };
  }

  const apps = Math.max(0, ...resources.map(({ held }) => held.length));
  for (let app = 0; app < apps; app++) {
    let largest: (typeof resources)[number] | undefined;
    let largestShare = 0;
    for (const resource of resources) {
      const share = (resource.held[app] ?? 0) / resource.capacity;
      if (share > largestShare) [largest, largestShare] = [resource, share];
    }
    if (largest) largest.seconds[app] = largest.held[app] ?? 0;
  }

  // Over the product of the capacities, every share is a whole number.
  const cluster = resources.reduce((product, { capacity }) => product * whole(capacity), 1n);
  const shares = resources.map(({ capacity, seconds }) => ({ rate: cluster / whole(capacity), seconds }));
  const taken = sum(shares.map(({ rate, seconds }) => rate * whole(total(seconds))));
  const spare = taken < cluster ? cluster - taken : 0n;
  const charged = shares.map(({ rate, seconds }) => ({ rate: rate * cents, seconds }));
  return {
    basis,
    denominator: (taken + spare) * whole(seconds),
    costOf: (some) => costOf(charged, some),
    unused: cents * spare,
    unknown: 0n,
    startUp: startUp * (taken + spare),
    restsOnVcores: resources.some(({ name, seconds }) => name === VCORES && seconds.some(Boolean)),
  };
}
