import { HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { type Amounts, VCORES } from '../../base/resources.js';
import type { CapacityStep, Doubt } from './history.js';
import type { Span } from './spans.js';

/**
 * Nodes and their containers keep running through a restart. After a longer stop, the cluster is taken to have been
 * off.
 */
const LONGEST_OUTAGE_MS = HOUR_MS;
/** A node that has not registered again by then is taken to be gone. */
const REGISTRATION_MS = 10 * MINUTE_MS;

export interface CapacityState {
  steps: CapacityStep[];
  /** The scheduler's own total; undefined until a line gives it. */
  total: Amounts | undefined;
  /** While nodes register again after a restart, the size from before it is the minimum. */
  floor: { size: Amounts; until: number } | undefined;
  /** The most there has ever been of each resource. */
  peak: Amounts;
  doubts: Doubt[];
}

export function newCapacityState(): CapacityState {
  return { steps: [], total: undefined, floor: undefined, peak: {}, doubts: [] };
}

/** The cluster's size over time, from the totals that the scheduler logs. */
export class LoggedCapacity {
  constructor(
    private readonly state: CapacityState,
    private readonly logStart: number,
  ) {}

  /** `isChange` means that a node was added or removed, so the total does not show the size before that. */
  addTotal(time: number, total: Amounts, isChange: boolean): void {
    const { state, logStart } = this;
    this.advanceTo(time);
    const isFirst = state.steps.length === 0;
    if (isFirst && isChange && !state.total) state.doubts.push({ kind: 'capacity', from: logStart, to: time });
    this.step(isFirst && !state.total ? logStart : time, larger(total, state.floor?.size ?? {}));
    state.total = total;
    state.peak = larger(state.peak, total);
  }

  addResize(time: number, before: Amounts, after: Amounts): void {
    if (!this.state.total) return;
    const total = { ...after, ...this.state.total };
    for (const resource in total) {
      total[resource] = Math.max(
        0,
        (this.state.total[resource] ?? 0) + (after[resource] ?? 0) - (before[resource] ?? 0),
      );
    }
    this.addTotal(time, total, true);
  }

  addRestart({ from, to }: Span): void {
    const { state } = this;
    this.advanceTo(from);
    const size = state.steps.at(-1)?.size;
    state.floor = size && to - from <= LONGEST_OUTAGE_MS ? { size, until: to + REGISTRATION_MS } : undefined;
    if (size && !state.floor) this.step(from, {});
    state.total = {};
  }

  /** Whether the cluster has ever had room for this much; true where its size is not known. */
  couldHold(size: Amounts): boolean {
    const { peak } = this.state;
    for (const resource in size) {
      // By default the Capacity scheduler hands out vcores without counting them.
      if (resource !== VCORES && (size[resource] as number) > (peak[resource] ?? Number.POSITIVE_INFINITY))
        return false;
    }
    return true;
  }

  advanceTo(time: number): void {
    const { floor, total = {} } = this.state;
    if (!floor || floor.until > time) return;
    this.step(floor.until, total);
    this.state.floor = undefined;
  }

  private step(from: number, size: Amounts): void {
    const { steps } = this.state;
    if (JSON.stringify(steps.at(-1)?.size) !== JSON.stringify(size)) steps.push({ from, size });
  }
}

function larger(a: Amounts, b: Amounts): Amounts {
  const result = { ...a };
  for (const resource in b) result[resource] = Math.max(a[resource] ?? 0, b[resource] as number);
  return result;
}
