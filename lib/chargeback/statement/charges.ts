import { compare, entryOf } from '../../base/collections.js';
import { addLateFailure, type LateFailure } from '../late-failures.js';
import type { StoredCost } from '../stored-cost.js';
import { compareTeams } from '../teams.js';
import { type MonthCharge, noFigures } from './statement.js';

function keyOf(
  cluster: string,
  { currency, team, user, queue }: Pick<MonthCharge, 'currency' | 'team' | 'user' | 'queue'>,
): string {
  return `${cluster}\n${currency}\n${team}\n${user}\n${queue}`;
}

/** Adds up a range of the `cost` table, which it is given in date order. */
export class ChargeTally {
  private readonly byKey = new Map<string, MonthCharge>();

  addDay(cluster: string, date: string, rows: StoredCost): void {
    for (const row of rows) {
      const key = keyOf(cluster, row);
      const charge = this.byKey.get(key) ?? this.open(key, date);
      charge.lastDay = date;
      charge.cost += row.cost;
      charge.failedCost += row.failed_cost;
      charge.killedCost += row.killed_cost;
      charge.sharedIdleCost += row.shared_idle_cost;
      charge.vcoreSeconds += BigInt(row.used_vcore_seconds);
      charge.memorySeconds += BigInt(row.used_MB_seconds);
      charge.gpuSeconds += BigInt(row.used_gpu_seconds);
    }
  }

  /** To be called once all days are added. */
  addLateFailure(failure: LateFailure): void {
    const charge = this.byKey.get(keyOf(failure.cluster, failure));
    if (charge) addLateFailure(charge, failure);
  }

  charges(): MonthCharge[] {
    return [...this.byKey.values()].sort(
      (a, b) =>
        compare(a.currency, b.currency) ||
        compareTeams(a.team, b.team) ||
        compare(a.user, b.user) ||
        compare(a.cluster, b.cluster) ||
        compare(a.queue, b.queue),
    );
  }

  private open(key: string, date: string): MonthCharge {
    const [cluster = '', currency = '', team = '', user = '', queue = ''] = key.split('\n');
    return entryOf(this.byKey, key, () => ({
      cluster,
      currency,
      team,
      user,
      queue,
      firstDay: date,
      lastDay: date,
      ...noFigures(),
    }));
  }
}
