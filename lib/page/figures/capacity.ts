import { weekdayOf } from '../../analysis/periods.js';
import { UNPRICED, type UsageDay } from '../../analysis/usage.js';
import { entryOf } from '../../base/collections.js';
import { GPU, MEMORY } from '../../base/resources.js';
import type { StoredSummary } from '../../tables/stored-days.js';
import { addAt, type Daily, seriesOf } from './series.js';
import { addMoney, type Money, type Resource } from './sums.js';

/** Resource-seconds, from only the days or hours of which both are known. */
export interface Load {
  used: number;
  offered: number;
}

export interface HourLoad extends Load {
  /** The clusters' hours that were measured. */
  hours: number;
}

export const HOURS_A_DAY = 24;

const noLoad = (): Load => ({ used: 0, offered: 0 });

/** What the clusters had to offer, and how much of it was in use. A partial day would pass for a quiet one. */
export class Capacity {
  /** NaN on a date for which some cluster's capacity is not known. */
  readonly daily: Daily = new Map();
  readonly loads: Record<Resource, Load> = { memory: noLoad(), vcores: noLoad(), gpus: noLoad() };
  readonly memoryByGroup = new Map<string, Load>();
  /** By the hour of the week, from Monday at 00:00 on the local clock. */
  readonly memoryByHour = new Map<number, HourLoad>();

  /** What the time cost in which EMR was starting the clusters. */
  readonly startUp: Money = {};

  constructor(private readonly days: number) {}

  add(day: UsageDay, summary: StoredSummary, index: number): void {
    const { group, date, currency, startUpCost = 0, hours = [] } = day;
    if (currency !== UNPRICED) addMoney(this.startUp, currency, startUpCost);
    const gpus = noLoad();
    for (const { offered, used } of hours) {
      gpus.offered += offered[GPU] ?? 0;
      gpus.used += used[GPU] ?? 0;
    }
    const ofDay: Record<Resource, Partial<Load>> = {
      memory: { used: summary.used_MB_seconds, offered: summary.capacity_MB_seconds },
      vcores: { used: summary.used_vcore_seconds, offered: summary.capacity_vcore_seconds },
      gpus,
    };
    const isMeasured = summary.status !== 'partial';
    for (const [resource, { used, offered }] of Object.entries(ofDay)) {
      addAt(seriesOf(this.daily, resource, this.days), index, offered ?? (used === 0 ? 0 : Number.NaN));
      if (!isMeasured || used === undefined || !offered) continue;
      addLoad(this.loads[resource as Resource], used, offered);
      if (resource === 'memory') addLoad(entryOf(this.memoryByGroup, group, noLoad), used, offered);
    }
    const midnight = weekdayOf(date) * HOURS_A_DAY;
    for (const hour of isMeasured ? hours : []) {
      const [used, offered] = [hour.used[MEMORY], hour.offered[MEMORY]];
      if (used === undefined || !offered) continue;
      const load = entryOf(this.memoryByHour, midnight + Number(hour.start.slice(11, 13)), () => {
        return { ...noLoad(), hours: 0 };
      });
      addLoad(load, used, offered);
      load.hours++;
    }
  }
}

function addLoad(load: Load, used: number, offered: number): void {
  load.used += used;
  load.offered += offered;
}
