import type { Day } from '../base/calendar.js';
import { MINUTE_MS } from '../base/calendar.js';
import { entryOf, total } from '../base/collections.js';
import type { Amounts } from '../base/resources.js';
import { MEMORY } from '../base/resources.js';
import type { DayFacts, HourlySeconds } from './day.js';
import type { PollHeader } from './poll.js';
import type { LifeSpan } from './window.js';

/** A ResourceManager that has just started knows of no node, though the cluster is there. */
const REGISTERING_MS = 15 * MINUTE_MS;

interface Sample {
  time: number;
  size: number;
}

/** The cluster's size over one day: straight between polls, level before a life's first, and 0 outside its lives. */
export class CapacityCurve {
  private readonly samples = new Map<string, Sample[]>();
  private lastPoll = 0;

  constructor(
    private readonly day: Day,
    private readonly lives: readonly LifeSpan[],
  ) {}

  addPoll({ time, epoch, capacity }: Pick<PollHeader, 'time' | 'epoch' | 'capacity'>): void {
    const awaitsNodes = capacity[MEMORY] === 0 && time < epoch + REGISTERING_MS;
    for (const [resource, size] of Object.entries(awaitsNodes ? {} : capacity)) {
      entryOf(this.samples, resource, () => []).push({ time, size: Math.max(0, size) });
    }
    this.lastPoll = time;
  }

  /** Nothing is counted past the last poll: the cluster has shut down, or the day is still open. */
  result(): Pick<DayFacts, 'capacity' | 'hourlyCapacity'> {
    const capacity: Amounts = {};
    const hourlyCapacity: HourlySeconds[] = [];
    const { hourEdges } = this.day;
    for (const [resource, samples] of this.samples) {
      const curves = this.lives.map((life) => this.curveIn(life, samples));
      const seconds = hourEdges
        .slice(1)
        .map((end, hour) => Math.round(total(curves.map((curve) => integrate(curve, hourEdges[hour] as number, end)))));
      capacity[resource] = total(seconds);
      hourlyCapacity.push({ resource, firstHour: 0, seconds });
    }
    return { capacity, hourlyCapacity };
  }

  private curveIn({ from, to = this.lastPoll }: LifeSpan, samples: readonly Sample[]): Sample[] {
    const own = samples.filter(({ time }) => time >= from && time <= to);
    const [first, last] = [own[0], own.at(-1)];
    return first && last ? [{ ...first, time: from }, ...own, { ...last, time: Math.min(to, this.lastPoll) }] : [];
  }
}

function integrate(samples: Sample[], from: number, to: number): number {
  let sum = 0;
  for (let index = 1; index < samples.length; index++) {
    const [before, after] = [samples[index - 1] as Sample, samples[index] as Sample];
    const [start, end] = [Math.max(from, before.time), Math.min(to, after.time)];
    if (end <= start) continue;
    const middle = ((start + end) / 2 - before.time) / (after.time - before.time);
    sum += ((before.size + (after.size - before.size) * middle) * (end - start)) / 1000;
  }
  return sum;
}
