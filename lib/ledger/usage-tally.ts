import type { Day } from '../base/calendar.js';
import { compare, entryOf } from '../base/collections.js';
import type { AppDay, DayTally, QueueShare } from './day.js';
import { queueSharesOf } from './queue-history.js';

export interface HourlyUsageRow {
  hourStart: number;
  user: string;
  queue: string;
  resource: string;
  seconds: number;
}

interface Series extends Pick<HourlyUsageRow, 'user' | 'queue' | 'resource'> {
  hours: number[];
}

/** Resource-seconds by hour, user, queue and resource. */
export class UsageTally implements DayTally {
  private readonly all: Series[] = [];
  /** By user, then queue. */
  private readonly index = new Map<string, Map<string, Series[]>>();

  constructor(private readonly day: Day) {}

  addApp(appDay: AppDay): void {
    for (const share of queueSharesOf(appDay)) this.addShare(appDay.app.user, share);
  }

  /** In order of hour, user, queue and resource, leaving out what is 0. */
  *rows(): Generator<HourlyUsageRow> {
    const all = this.all.toSorted(
      (a, b) => compare(a.user, b.user) || compare(a.queue, b.queue) || compare(a.resource, b.resource),
    );
    for (const [hour, hourStart] of this.day.hourEdges.slice(0, -1).entries()) {
      for (const { user, queue, resource, hours } of all) {
        const seconds = hours[hour];
        if (seconds) yield { hourStart, user, queue, resource, seconds };
      }
    }
  }

  /** Each resource's use in each hour, by everyone. */
  totals(): Map<string, number[]> {
    const totals = new Map<string, number[]>();
    for (const { resource, hours } of this.all) {
      const total = entryOf(totals, resource, () => this.emptyHours());
      addInto(total, 0, hours);
    }
    return totals;
  }

  private addShare(user: string, { queue, hourly }: QueueShare): void {
    const byQueue = entryOf(this.index, user, () => new Map<string, Series[]>());
    const known = entryOf(byQueue, queue, () => []);
    for (const { resource, firstHour, seconds } of hourly) {
      let series = known.find((candidate) => candidate.resource === resource);
      if (!series) {
        series = { user, queue, resource, hours: this.emptyHours() };
        known.push(series);
        this.all.push(series);
      }
      addInto(series.hours, firstHour, seconds);
    }
  }

  private emptyHours(): number[] {
    return new Array(this.day.hourEdges.length - 1).fill(0);
  }
}

function addInto(hours: number[], firstHour: number, seconds: readonly number[]): void {
  for (let index = 0; index < seconds.length; index++) {
    hours[firstHour + index] = (hours[firstHour + index] as number) + (seconds[index] as number);
  }
}
