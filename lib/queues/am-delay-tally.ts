import { type Day, HOUR_MS } from '../base/calendar.js';
import type { DayTally } from '../ledger/day.js';
import type { PollHeader } from '../ledger/poll.js';
import { AM_DELAYS, type AmDelay } from '../ledger/scheduler-snapshot.js';
import { LONGEST_WATCHED_GAP_MS } from '../ledger/status.js';
import type { AmDelays } from '../tables/am-delays.js';

/**
 * Recovered and unmanaged masters add a register delay measured from 1970. A real one ends within minutes, when the
 * master is given up for dead.
 */
const LONGEST_REAL_MS: Record<AmDelay, number> = { allocation: Infinity, launch: Infinity, register: HOUR_MS };

/** The rise in each of the ResourceManager's delay counters, which belongs to the day of the poll that showed it. */
export class AmDelayTally implements DayTally {
  private readonly last = new Map<AmDelay, { epoch: number; time: number; count: number }>();
  private readonly sums = new Map<AmDelay, { count: number; sampled: number; sampledMs: number }>();

  constructor(private readonly day: Day) {}

  addPoll({ amDelays, epoch, time }: PollHeader): void {
    for (const delay of AM_DELAYS) {
      const reading = amDelays?.[delay];
      if (!reading) continue;
      const last = this.last.get(delay);
      const before = last?.epoch === epoch ? last : { time: epoch, count: 0 };
      this.last.set(delay, { epoch, time, count: reading.count });
      if (time <= this.day.start || time > this.day.end || reading.count < before.count) continue;
      if (before.time < this.day.start && time - before.time > LONGEST_WATCHED_GAP_MS) continue;

      const sums = this.sums.get(delay) ?? { count: 0, sampled: 0, sampledMs: 0 };
      this.sums.set(delay, sums);
      const rise = reading.count - before.count;
      sums.count += rise;
      // A mean of 0 means that another reader has already reset the metric for this interval.
      if (reading.meanMs <= 0 || reading.meanMs > LONGEST_REAL_MS[delay]) continue;
      sums.sampled += rise;
      sums.sampledMs += rise * reading.meanMs;
    }
  }

  result(): AmDelays {
    const result: AmDelays = {};
    for (const [delay, { count, sampled, sampledMs }] of this.sums) {
      result[delay] = { count, sampledMeanMs: sampled > 0 ? sampledMs / sampled : undefined };
    }
    return result;
  }
}
