import type { Day } from '../base/calendar.js';
import { compare } from '../base/collections.js';
import type { DayTally, LiveApp } from '../ledger/day.js';
import type { PollHeader } from '../ledger/poll.js';
import {
  FACTOR,
  MEMORY_INDEX,
  MINIMUM_PERCENT,
  type UserLimitSetting,
  VCORES_INDEX,
} from '../ledger/scheduler-snapshot.js';
import type { SeenLimit, UserLimitRow } from '../tables/user-limits.js';
import { Sampler } from './sampler.js';
import { type UserAtLimit, type UserState, userStates } from './user-states.js';

interface TimeAtLimit {
  seconds: number;
  idleSeconds: number;
  limits: Map<string, SeenLimit>;
}

interface Sums {
  user: string;
  queue: string;
  observed: number;
  pending: number | undefined;
  held: Partial<Record<UserLimitSetting, TimeAtLimit>>;
}

/** The time that each user of each Capacity queue spent at the user limit. */
export class UserLimitTally implements DayTally {
  private readonly sums = new Map<string, Sums>();
  private readonly sampler: Sampler<UserState[]>;

  constructor(day: Day) {
    this.sampler = new Sampler(day, (states, seconds, time) => {
      if (seconds > 0) for (const state of states) this.add(state, seconds, time);
    });
  }

  addPoll(poll: PollHeader, live: readonly LiveApp[]): void {
    this.sampler.add(poll.time, poll.scheduler && userStates(poll.scheduler, live));
  }

  rows(): UserLimitRow[] {
    this.sampler.finish();
    return [...this.sums.values()]
      .map(rowOf)
      .sort(
        (a, b) =>
          (b.atLimitSeconds ?? 0) - (a.atLimitSeconds ?? 0) || compare(a.user, b.user) || compare(a.queue, b.queue),
      );
  }

  private add({ user, queue, waiting, atLimit }: UserState, seconds: number, time: number): void {
    const key = `${queue}\n${user}`;
    const sums = this.sums.get(key) ?? { user, queue, observed: 0, pending: undefined, held: {} };
    this.sums.set(key, sums);
    sums.observed += seconds;
    if (waiting !== undefined) sums.pending = (sums.pending ?? 0) + (waiting ? seconds : 0);
    if (!atLimit) return;

    const held = sums.held[atLimit.boundBy] ?? { seconds: 0, idleSeconds: 0, limits: new Map() };
    sums.held[atLimit.boundBy] = held;
    held.seconds += seconds;
    held.idleSeconds += seconds * Math.max(0, 1 - atLimit.partition.scale.share(atLimit.partition.root.used));
    const limitKey = `${atLimit.limit} ${atLimit.inputs.factor} ${atLimit.inputs.minimumPercent}`;
    const limit = held.limits.get(limitKey) ?? seenLimit(atLimit, time);
    limit.seconds += seconds;
    held.limits.set(limitKey, limit);
  }
}

function seenLimit({ limit, inputs, user, activeUsers, partition, dominant }: UserAtLimit, time: number): SeenLimit {
  return {
    seconds: 0,
    time,
    memory: limit[MEMORY_INDEX],
    vcores: dominant ? limit[VCORES_INDEX] : undefined,
    reportedMemory: user.reportedLimit?.[MEMORY_INDEX],
    heldMemory: user.used[MEMORY_INDEX],
    factor: inputs.factor,
    minimumPercent: inputs.minimumPercent,
    weight: inputs.weight,
    activeUsers,
    partition: partition.name,
  };
}

function rowOf({ user, queue, observed, pending, held }: Sums): UserLimitRow {
  const byFactor = held[FACTOR]?.seconds ?? 0;
  const byPercent = held[MINIMUM_PERCENT]?.seconds ?? 0;
  const setting = byFactor >= byPercent ? FACTOR : MINIMUM_PERCENT;
  const longer = held[setting];
  const known = (seconds: number): number | undefined => (pending === undefined ? undefined : Math.round(seconds));
  return {
    user,
    queue,
    observedSeconds: Math.round(observed),
    pendingSeconds: known(pending ?? 0),
    atLimitSeconds: known(Math.round(byFactor) + Math.round(byPercent)),
    factorSeconds: known(byFactor),
    minimumPercentSeconds: known(byPercent),
    boundBy: longer && setting,
    limit: longer && [...longer.limits.values()].reduce((a, b) => (b.seconds > a.seconds ? b : a)),
    idlePercent: longer && (100 * longer.idleSeconds) / longer.seconds,
  };
}
