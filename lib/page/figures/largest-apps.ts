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

/**
 * Keeps a job's largest apps, largest first. Each row of `jobs` names its largest one, so the time that a page takes does not grow
 * with the apps. Days come in order. `mayHaveMoved` says that another queue's row may hide a part of the app.
 */
export function keepLargestApp(
  apps: AppDays[],
  row: UsageRow,
  { cluster, currency }: UsageDay,
  day: number,
  mayHaveMoved: boolean,
): void {
  if (!row.largestApp) return;
  const { id, memorySeconds, cost } = row.largestApp;
  let app = apps.find((each) => each.id === id && each.cluster === cluster);
  if (!app) {
    if (apps.length === MOST_APPS && memorySeconds <= (apps.at(-1) as AppDays).memory) return;
    const known = { isUnpriced: false, lacksCost: false, lacksUse: false };
    app = { id, cluster, firstDay: day, lastDay: day, memory: 0, cost: {}, pieces: 0, ...known };
    apps[Math.min(apps.length, MOST_APPS - 1)] = app;
  }
  app.isUnpriced ||= currency === UNPRICED;
  app.lacksUse ||= mayHaveMoved || day > app.lastDay + 1;
  app.lacksCost = app.isUnpriced || app.lacksUse;
  app.lastDay = day;
  app.memory += memorySeconds;
  app.pieces++;
  if (currency !== UNPRICED) addMoney(app.cost, currency, cost);
  apps.sort((a, b) => b.memory - a.memory);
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
