import { total } from '../../base/collections.js';
import { MEMORY } from '../../base/resources.js';
import { IDLE, UNMEASURED } from '../../settings/chargeback.js';
import { UNPRICED, type UsageDay } from '../usage.js';

/** All that the findings about a cluster may count of one of its days. */
export interface IdleCapacity {
  /** What the day's capacity cost, and the part of it that no app held. Neither includes `startUp`. */
  whole: number;
  idle: number;
  /** The cost of the time in which EMR was starting the cluster. */
  startUp: number;
  /** The cluster's owner, or (idle). */
  team: string;
}

export function idleCapacityOf({ currency, cost, startUpCost: startUp = 0, rows, hours = [] }: UsageDay): IdleCapacity {
  if (currency === UNPRICED) {
    const whole = total(hours.map(({ offered }) => offered[MEMORY] ?? 0));
    return {
      whole,
      idle: Math.max(0, whole - total(hours.map(({ used }) => used[MEMORY] ?? 0))),
      startUp: 0,
      team: IDLE,
    };
  }
  const measured = rows.filter(({ idleCost, team }) => idleCost > 0 && team !== UNMEASURED);
  const unmeasured = total(rows.filter(({ team }) => team === UNMEASURED).map((row) => row.cost));
  return {
    whole: cost - startUp - unmeasured,
    idle: Math.max(0, total(measured.map((row) => row.idleCost)) - startUp),
    startUp,
    team: measured.find((row) => !row.isWork)?.team ?? IDLE,
  };
}
