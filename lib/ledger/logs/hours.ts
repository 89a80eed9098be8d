import { type Day, hourIndex } from '../../base/calendar.js';
import { entryOf, total } from '../../base/collections.js';
import { type Amounts, MEMORY, VCORES } from '../../base/resources.js';
import type { AppDay, HourlySeconds, QueueShare } from '../day.js';
import { queueSharesOf } from '../queue-history.js';

/** One app's resource-seconds in one day, by queue, resource and hour. */
export class AppHours {
  private readonly queues = new Map<string, Map<string, number[]>>();

  constructor(private readonly day: Day) {}

  static of(day: Day, appDay: AppDay): AppHours {
    const hours = new AppHours(day);
    for (const { queue, hourly } of queueSharesOf(appDay)) {
      for (const { resource, firstHour, seconds } of hourly) {
        for (const [index, amount] of seconds.entries()) hours.add(queue, resource, firstHour + index, amount);
      }
    }
    return hours;
  }

  get isEmpty(): boolean {
    return this.queues.size === 0;
  }

  addAt(queue: string, resource: string, time: number, seconds: number): void {
    if (time >= this.day.start && time < this.day.end) this.add(queue, resource, hourIndex(this.day, time), seconds);
  }

  /**
   * Returns these hours, with the chosen ones replaced by `other`'s. With `keepsTotal`, the replacements are scaled so
   * that the total does not change.
   */
  splice(other: AppHours, chosen: ReadonlySet<number>, keepsTotal: boolean): AppHours {
    const result = new AppHours(this.day);
    const cells = [...this.cells()];
    for (const resource of new Set([...cells, ...other.cells()].map((cell) => cell.resource))) {
      const own = cells.filter((cell) => cell.resource === resource);
      const replaced = own.filter(({ hour }) => chosen.has(hour));
      const offered = [...other.cells()].filter((cell) => cell.resource === resource && chosen.has(cell.hour));
      const taken = keepsTotal ? (scaled(offered, total(replaced.map(({ seconds }) => seconds))) ?? replaced) : offered;
      for (const { queue, hour, seconds } of [...own.filter(({ hour }) => !chosen.has(hour)), ...taken]) {
        result.add(queue, resource, hour, seconds);
      }
    }
    return result;
  }

  /** `queue` is the one that the app was last in. */
  share(queue: string): QueueShare & Pick<AppDay, 'byQueue'> {
    const others = [...this.queues.keys()].filter((name) => name !== queue);
    if (others.length === 0) return this.shareOf(queue, [queue]);
    const byQueue = [...others, queue].map((name) => this.shareOf(name, [name]));
    return { ...this.shareOf(queue, [...others, queue]), byQueue };
  }

  private add(queue: string, resource: string, hour: number, seconds: number): void {
    if (seconds === 0) return;
    const resources = entryOf(this.queues, queue, () => new Map());
    const hours = entryOf(resources, resource, () => new Array(this.day.hourEdges.length - 1).fill(0));
    hours[hour] = (hours[hour] as number) + seconds;
  }

  private *cells(): Generator<Cell> {
    for (const [queue, resources] of this.queues) {
      for (const [resource, hours] of resources) {
        for (const [hour, seconds] of hours.entries()) if (seconds !== 0) yield { queue, resource, hour, seconds };
      }
    }
  }

  private shareOf(queue: string, queues: string[]): QueueShare {
    const used: Amounts = { [MEMORY]: 0, [VCORES]: 0 };
    const sums = new Map<string, number[]>();
    for (const name of queues) {
      for (const [resource, hours] of this.queues.get(name) ?? []) {
        const before = sums.get(resource);
        sums.set(resource, before?.map((seconds, hour) => seconds + (hours[hour] as number)) ?? hours);
        used[resource] = (used[resource] ?? 0) + total(hours);
      }
    }
    const hourly = [...sums].map(([resource, seconds]): HourlySeconds => ({ resource, firstHour: 0, seconds }));
    return { queue, used, hourly };
  }
}

interface Cell {
  queue: string;
  resource: string;
  hour: number;
  seconds: number;
}

/** Scales the cells to add up to exactly `sum`. Returns undefined if there is nothing to scale. */
function scaled(cells: Cell[], sum: number): Cell[] | undefined {
  const whole = total(cells.map(({ seconds }) => seconds));
  if (whole === 0) return undefined;
  let [passed, given] = [0, 0];
  return cells.map((cell) => {
    passed += cell.seconds;
    const seconds = Math.round(sum * (passed / whole)) - given;
    given += seconds;
    return { ...cell, seconds };
  });
}
