import { type Amounts, addAmounts } from '../base/resources.js';
import { type Bridge, bridgeBetween } from './bridge.js';
import type { ClusterSizes } from './cluster-sizes.js';
import { isSteady, type Reading } from './reading.js';
import { withoutSpikesAndDips } from './spikes-and-dips.js';

/** A point on an app's curve. What is billed up to it is `used` plus `added`. */
interface Point {
  time: number;
  used: Amounts;
  added: Amounts;
}

const NOTHING: Amounts = Object.freeze({});

/** Cumulative usage: 0 at the first reading, straight between readings, flat after the last, and never falling. */
export class Curve {
  readonly resources: string[];
  readonly bridges: Bridge[] = [];
  /** Rises that are billed though the cluster, as last seen, was too small for them: it may have been larger then. */
  readonly oversized: { from: number; to: number }[] = [];
  private readonly points: Point[] = [];

  /** The readings are in order of time. The first is the app's launch. */
  constructor(readings: readonly Reading[], sizes: ClusterSizes) {
    this.resources = Object.keys((readings.at(-1) as Reading).used);
    for (const { used } of readings) {
      for (const resource in used) if (!this.resources.includes(resource)) this.resources.push(resource);
    }
    let added = NOTHING;
    let previous: Reading | undefined;
    for (const reading of withoutSpikesAndDips(readings)) {
      if (previous && !isSteady(previous, reading)) {
        const fit = sizes.fitOf(previous, reading);
        const bridge = bridgeBetween(previous, reading, fit);
        if (bridge) {
          added = { ...added };
          addAmounts(added, bridge.added);
          this.bridges.push(bridge);
        }
        if (fit === 'unmeasured' && !bridge?.roseFalsely)
          this.oversized.push({ from: previous.time, to: reading.time });
      }
      this.points.push({ time: reading.time, used: reading.used, added });
      previous = reading;
    }
  }

  /** Whole resource-seconds up to a time, rounded down. */
  billedAt(resource: string, time: number): number {
    return this.interpolate(time, resource, billedOf);
  }

  /** The same by the ResourceManager's counter, without what bridges added to it. */
  counterAt(resource: string, time: number): number {
    return this.interpolate(time, resource, counterOf);
  }

  private interpolate(time: number, resource: string, read: (point: Point, resource: string) => number): number {
    const { points } = this;
    let index = points.length - 1;
    while (index >= 0 && (points[index] as Point).time > time) index--;
    const [before, after] = [points[index], points[index + 1]];
    if (!before) return 0;
    const value = read(before, resource);
    if (!after) return value;
    return value + shareOf(read(after, resource) - value, time - before.time, after.time - before.time);
  }
}

function counterOf(point: Point, resource: string): number {
  return point.used[resource] ?? 0;
}

function billedOf(point: Point, resource: string): number {
  return counterOf(point, resource) + (point.added[resource] ?? 0);
}

/** amount × part ÷ whole, rounded down and exact: MB-seconds times milliseconds outgrow a double. */
export function shareOf(amount: number, part: number, whole: number): number {
  const product = amount * part;
  if (Math.abs(product) < 2 ** 52) return Math.floor(product / whole);
  return Number((BigInt(amount) * BigInt(part)) / BigInt(whole));
}
