import { compare, groupBy } from '../base/collections.js';
import type { Dimension } from './usage.js';

/** What some running apps hold at one moment. */
interface Held {
  /** In MB. */
  memory: number;
  vcores: number;
  /** Since the submission of the oldest. NaN if an ACL hides it. */
  seconds: number;
  /** In cents by currency, since each app's start. It is empty where no day has a price. */
  costs: Map<string, bigint>;
  /** False if some day of an app's life has no cost in the store. */
  isCostWhole: boolean;
}

export interface RunningApp extends Held, Record<Dimension, string> {
  appName: string;
  firstDay: string;
}

export interface AllocationLine extends Held {
  names: string[];
  appName?: string;
  apps: number;
  /** Of the clusters' memory. NaN if their size is not known. */
  share: number;
}

export interface AllocationRanking {
  /** By memory, largest first. */
  lines: AllocationLine[];
  others?: AllocationLine & { count: number };
  total: AllocationLine;
}

export function rankAllocations(
  apps: readonly RunningApp[],
  { by, limit = Number.POSITIVE_INFINITY, capacity }: { by: readonly Dimension[]; limit?: number; capacity: number },
): AllocationRanking {
  const sumOf = (some: readonly RunningApp[], names: string[] = []): AllocationLine => {
    const sum = { names, apps: some.length, memory: 0, vcores: 0, seconds: 0, costs: new Map(), isCostWhole: true };
    for (const app of some) {
      sum.memory += app.memory;
      sum.vcores += app.vcores;
      sum.seconds = Math.max(sum.seconds, app.seconds);
      sum.isCostWhole &&= app.isCostWhole;
      for (const [currency, cost] of app.costs) sum.costs.set(currency, (sum.costs.get(currency) ?? 0n) + cost);
    }
    return { ...sum, share: capacity > 0 ? sum.memory / capacity : Number.NaN };
  };
  const isByApp = by.includes('app');
  const namesOf = (app: RunningApp): string[] => by.map((dimension) => app[dimension]);
  const groups = [...groupBy(apps, (app) => [...namesOf(app), isByApp ? app.cluster : ''].join('\n'))]
    .map(([key, members]) => {
      const first = members[0] as RunningApp;
      return {
        key,
        members,
        line: { ...sumOf(members, namesOf(first)), appName: isByApp ? first.appName : undefined },
      };
    })
    .sort((a, b) => b.line.memory - a.line.memory || compare(a.key, b.key));
  const rest = groups.slice(limit);
  return {
    lines: groups.slice(0, limit).map(({ line }) => line),
    others: rest.length > 0 ? { ...sumOf(rest.flatMap(({ members }) => members)), count: rest.length } : undefined,
    total: sumOf(apps),
  };
}
