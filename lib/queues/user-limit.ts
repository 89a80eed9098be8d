import { entryOf } from '../base/collections.js';
import {
  FACTOR,
  MEMORY_INDEX,
  MINIMUM_PERCENT,
  type QueueUser,
  type SchedulerSnapshot,
  type UserLimitSetting,
  type UserLimitSettings,
  VCORES_INDEX,
  type Vector,
} from '../ledger/scheduler-snapshot.js';
import { elementwise, isAny, plus, type Scale, times } from '../ledger/vectors.js';
import type { Partition, QueueNode } from './partition.js';

const DEFAULT_MINIMUM_ALLOCATION_MB = 1024;
/** Keeps floating-point error from changing a rounding. */
const NOISE = 1e-6;
const DIVIDES = ['capacity', 'holdings'] as const;

/** All that a user's limit depends on. */
export interface LimitInputs extends UserLimitSettings {
  scale: Scale;
  size: Vector;
  guarantee: Vector;
  ceiling: Vector;
  minimumAllocation: Vector;
  /** The users' shares of the partition, added up. */
  usedShare: number;
  /** What the active users hold together, and the sum of their weights. */
  activeUsed: Vector;
  activeWeight: number;
  /**
   * What the active users divide: the queue's current capacity, or, as later versions of Hadoop have it, what they
   * hold plus one allocation. The two differ only below the guarantee, or while other users hold containers.
   */
  divides: (typeof DIVIDES)[number];
  /** If false, a queue with no guarantee caps a user at the minimum allocation times the factor. */
  factorNeedsGuarantee: boolean;
  weight: number;
}

export interface Limit {
  amount: Vector;
  /** Undefined where only the queue's own ceiling stops the user. */
  boundBy: UserLimitSetting | undefined;
}

/** The Capacity scheduler's user limit (YARN-5889). */
export function userLimit(inputs: LimitInputs): Limit {
  const { scale, minimumAllocation: step } = inputs;
  const larger = (a: Vector, b: Vector): Vector => (scale.compare(a, b) >= 0 ? a : b);

  const guarantee = larger(inputs.guarantee, step);
  const used = roundUp(times(inputs.size, inputs.usedShare), step);
  const capacity = scale.compare(used, guarantee) < 0 ? guarantee : plus(used, step);
  const divided = inputs.divides === 'capacity' ? capacity : plus(inputs.activeUsed, step);
  const share = larger(
    times(divided, 1 / inputs.activeWeight).map(ceil),
    times(capacity, inputs.minimumPercent / 100).map(ceil),
  );

  const hasFactor = inputs.factor >= 0 && (isAny(inputs.guarantee) || !inputs.factorNeedsGuarantee);
  const most = hasFactor ? times(guarantee, inputs.factor).map(floor) : roundDown(inputs.ceiling, step);
  const capped = scale.compare(most, share) <= 0;
  const amount = roundDown(times(roundUp(capped ? most : share, step), inputs.weight), step);
  if (!capped) return { amount, boundBy: MINIMUM_PERCENT };
  return { amount, boundBy: hasFactor ? FACTOR : undefined };
}

/**
 * The limit rises with use. This returns where it would stop a user who kept asking, if the other users stay as they
 * are.
 */
export function steadyStateLimit(inputs: LimitInputs, held: Vector): Limit {
  const { scale } = inputs;
  const limitAt = (used: Vector): Limit =>
    userLimit({
      ...inputs,
      usedShare: inputs.usedShare + scale.share(used) - scale.share(held),
      activeUsed: plus(
        inputs.activeUsed,
        elementwise(used, held, (now, before) => now - before),
      ),
    });

  // For a lone user it rises one allocation at a time, all the way to its cap.
  const cap = userLimit({ ...inputs, usedShare: Number.MAX_SAFE_INTEGER, divides: 'capacity' });
  if (scale.compare(limitAt(cap.amount).amount, cap.amount) >= 0) return cap;
  for (let used = held; ; ) {
    const limit = limitAt(used);
    if (scale.compare(limit.amount, used) <= 0) return limit;
    used = limit.amount;
  }
}

/** Hadoop's default, unless the amounts that the scheduler has rounded rule it out. */
export function likelyMinimumAllocation({ resources, granularity = [] }: SchedulerSnapshot): Vector {
  return resources.map((_, index) => {
    if (index !== MEMORY_INDEX) return index === VCORES_INDEX ? 1 : 0;
    const seen = granularity[MEMORY_INDEX] ?? 0;
    return seen % DEFAULT_MINIMUM_ALLOCATION_MB === 0 ? DEFAULT_MINIMUM_ALLOCATION_MB : seen;
  });
}

export interface LimitInForce extends Limit {
  inputs: LimitInputs;
}

/** Each active user's limit in a leaf queue. Undefined where the scheduler does not tell enough. */
export function limitsIn(
  snapshot: SchedulerSnapshot,
  { name, scale, size }: Partition,
  { queue, state }: QueueNode,
  active: readonly QueueUser[],
): ((user: QueueUser) => LimitInForce) | undefined {
  const { guarantee, ceiling = size, users = [] } = state;
  if (!queue.userLimit || !guarantee || !isAny(size) || active.length === 0) return undefined;
  const { factor, minimumPercent } = queue.userLimit;
  const usedShare = users.reduce((total, user) => total + scale.share(user.used), 0);
  const activeUsed = active.map((user) => user.used).reduce(plus);
  const activeWeight = active.reduce((total, user) => total + (user.weight ?? 1), 0) || 1;
  const likely = likelyMinimumAllocation(snapshot);
  const largest = likely.map((amount, index) => snapshot.granularity?.[index] || amount);
  const steps = [likely, largest, likely.with(MEMORY_INDEX, largest[MEMORY_INDEX] as number)].filter(
    (step, place, all) => all.findIndex((other) => other.every((amount, index) => amount === step[index])) === place,
  );

  // On a labelled partition, a queue with no guarantee is borrowing idle nodes, to which no version applies the factor.
  const likelyRule = name !== '' || (snapshot.factorNeedsGuarantee ?? true);
  const variants = (isAny(guarantee) ? [likelyRule] : [likelyRule, !likelyRule]).flatMap((factorNeedsGuarantee) =>
    steps.flatMap((minimumAllocation) =>
      DIVIDES.map((divides) => ({ factorNeedsGuarantee, minimumAllocation, divides })),
    ),
  );

  const compute = (weight: number, variant: (typeof variants)[number]): LimitInForce => {
    const inputs = {
      factor,
      minimumPercent,
      scale,
      size,
      guarantee,
      ceiling,
      usedShare,
      activeUsed,
      activeWeight,
      weight,
      ...variant,
    };
    const { amount, boundBy } = userLimit(inputs);
    return { amount, boundBy, inputs };
  };
  const byWeight = new Map<number, LimitInForce[]>();
  return ({ weight = 1, reportedLimit }): LimitInForce => {
    const candidates = entryOf(byWeight, weight, () => variants.map((variant) => compute(weight, variant)));
    // The scheduler publishes neither its minimum allocation nor its rules, so we pick the variant that matches its
    // figure.
    const confirmed = reportedLimit && candidates.find(({ amount }) => scale.compare(amount, reportedLimit) === 0);
    return confirmed ?? (candidates[0] as LimitInForce);
  };
}

function ceil(amount: number): number {
  return Math.max(0, Math.ceil(amount - NOISE));
}

function floor(amount: number): number {
  return Math.floor(amount + NOISE);
}

function roundUp(vector: Vector, step: Vector): Vector {
  return elementwise(vector, step, (amount, unit) => ceil(amount / (unit || 1)) * (unit || 1));
}

function roundDown(vector: Vector, step: Vector): Vector {
  return elementwise(vector, step, (amount, unit) => floor(amount / (unit || 1)) * (unit || 1));
}
