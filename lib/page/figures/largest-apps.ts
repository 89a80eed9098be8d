import { UNPRICED, type UsageDay, type UsageRow } from '../../analysis/usage.js';
import { addMoney, type Money } from './sums.js';

export const MOST_APPS = 5;

/** An app's use and cost on a page's days. */
export interface AppDays {
  id: string;
  cluster: string;
  /** Indexes of dates. */
  firstDay: number;
  lastDay: number;
  memory: number;
  cost: Money;
  /** How many rows of `jobs` named it. Each is one queue's day. */
  pieces: number;
  /** One of those rows has no price. */
  isUnpriced: boolean;
  lacksCost: boolean;
  lacksUse: boolean;
}

/** A job's largest apps, largest first. */
export interface AppList {
  apps: AppDays[];
  /** The memory that a new app must pass to be listed. */
  memoryToPass: number;
}

/** Each row of `jobs` names its largest app, so the time that a page takes does not grow with the apps. */
export class LargestApps {
  /** How many jobs list each id. Most rows name a small app of one day, and this spares looking through their list. */
  private readonly listed = new Map<string, number>();

  /** Whether a row's app is listed already, or is large enough to be. */
  concerns({ memoryToPass }: AppList, { largestApp: app }: UsageRow): boolean {
    return app !== undefined && (app.memorySeconds > memoryToPass || this.listed.has(app.id));
  }

  /** Days come in order. `mayHaveMoved` says that another queue's row may hide a part of the app. */
  keep(list: AppList, row: UsageRow, { cluster, currency }: UsageDay, day: number, mayHaveMoved: boolean): void {
    if (!row.largestApp) return;
    const { apps } = list;
    const { id, memorySeconds, cost } = row.largestApp;
    let app = apps.find((each) => each.id === id && each.cluster === cluster);
    if (!app) {
      if (memorySeconds <= list.memoryToPass) return;
      if (apps.length === MOST_APPS) this.count((apps.pop() as AppDays).id, -1);
      app = newApp(id, cluster, day);
      apps.push(app);
      this.count(id, 1);
    }
    app.isUnpriced ||= currency === UNPRICED;
    app.lacksUse ||= mayHaveMoved || day > app.lastDay + 1;
    app.lacksCost = app.isUnpriced || app.lacksUse;
    app.lastDay = day;
    app.memory += memorySeconds;
    app.pieces++;
    if (currency !== UNPRICED) addMoney(app.cost, currency, cost);
    apps.sort((a, b) => b.memory - a.memory);
    list.memoryToPass = apps[MOST_APPS - 1]?.memory ?? -1;
  }

  private count(id: string, change: number): void {
    const jobs = (this.listed.get(id) ?? 0) + change;
    if (jobs > 0) this.listed.set(id, jobs);
    else this.listed.delete(id);
  }
}

function newApp(id: string, cluster: string, day: number): AppDays {
  return {
    id,
    cluster,
    firstDay: day,
    lastDay: day,
    memory: 0,
    cost: {},
    pieces: 0,
    isUnpriced: false,
    lacksCost: false,
    lacksUse: false,
  };
}

/** A row of `app_cost`, with the index of its date. */
export interface AppDayCost {
  day: number;
  currency: string;
  cost: number;
}

/** Gives an app that spans days its whole cost, also for the days on which another app of its job was larger. */
export function completeApp(app: AppDays, charges: readonly AppDayCost[]): void {
  app.cost = {};
  for (const { day, currency, cost } of charges) {
    addMoney(app.cost, currency, cost);
    app.firstDay = Math.min(app.firstDay, day);
    app.lastDay = Math.max(app.lastDay, day);
  }
  app.lacksCost = app.isUnpriced;
  app.lacksUse = app.isUnpriced || charges.length > app.pieces;
}
