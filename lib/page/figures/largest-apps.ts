import { UNPRICED, type UsageDay, type UsageRow } from '../../analysis/usage.js';
import { groupBy } from '../../base/collections.js';
import type { SpanningApp } from '../../chargeback/late-failures.js';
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

/** A job's largest apps, largest first. The two numbers spare most rows a look through them. */
export interface LargestApps {
  apps: AppDays[];
  /** The memory that a new app must pass to be listed. */
  memoryToPass: number;
  /** The `bitOf` each listed app. */
  idBits: number;
}

export function noApps(): LargestApps {
  return { apps: [], memoryToPass: -1, idBits: 0 };
}

/** One of 30 bits, chosen by the last two digits of an app's id. */
function bitOf(id: string): number {
  return 1 << ((10 * id.charCodeAt(id.length - 2) + id.charCodeAt(id.length - 1)) % 30);
}

/** False only if a row's app is neither listed already nor large enough to be. */
export function mayBeListed({ memoryToPass, idBits }: LargestApps, { largestApp: app }: UsageRow): boolean {
  return app !== undefined && (app.memorySeconds > memoryToPass || (idBits & bitOf(app.id)) !== 0);
}

/**
 * Each row of `jobs` names its largest app, so the time that a page takes does not grow with the apps. Days come in
 * order. `mayHaveMoved` says that another queue's row may hide a part of the app.
 */
export function keepLargestApp(
  list: LargestApps,
  row: UsageRow,
  { cluster, currency }: UsageDay,
  day: number,
  mayHaveMoved: boolean,
): void {
  if (!row.largestApp) return;
  const { apps } = list;
  const { id, memorySeconds, cost } = row.largestApp;
  let app = apps.find((each) => each.id === id && each.cluster === cluster);
  if (!app) {
    if (memorySeconds <= list.memoryToPass) return;
    app = newApp(id, cluster, day);
    apps[Math.min(apps.length, MOST_APPS - 1)] = app;
    list.idBits = apps.reduce((bits, each) => bits | bitOf(each.id), 0);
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

/** An app that a page lists, and where it is listed. */
export interface ListedApp extends Pick<UsageRow, 'team' | 'user' | 'job'> {
  app: AppDays;
}

/** Gives each listed app that spans days its whole cost, also for the days on which another app of its job was larger. */
export class AppCompleter {
  private readonly listed: Map<string, ListedApp[]>;
  /** How many rows of `app_cost` each has had. */
  private readonly rows = new Map<AppDays, number>();

  constructor(listed: Iterable<ListedApp>) {
    this.listed = groupBy(listed, ({ app }) => app.id);
  }

  add(apps: readonly SpanningApp[], day: number): void {
    for (const row of apps) {
      const app = this.listed.get(row.id)?.find((each) => isListedAs(each, row))?.app;
      if (!app) continue;
      const rows = (this.rows.get(app) ?? 0) + 1;
      this.rows.set(app, rows);
      if (rows === 1) app.cost = {};
      addMoney(app.cost, row.currency, Number(row.cost));
      app.firstDay = Math.min(app.firstDay, day);
      app.lastDay = Math.max(app.lastDay, day);
      app.lacksCost = app.isUnpriced;
      app.lacksUse = app.isUnpriced || rows > app.pieces;
    }
  }
}

function isListedAs({ app, team, user, job }: ListedApp, row: SpanningApp): boolean {
  return app.cluster === row.cluster && team === row.team && user === row.user && job === row.job;
}
