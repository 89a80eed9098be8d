import type { Gap } from '../../clusters/gaps.js';
import type { StoredDay } from '../../store/keys.js';
import type { StoredCost } from '../stored-cost.js';

export interface TeamDay {
  /** Undefined if the day has no cost. */
  currency: string | undefined;
  /** In cents, by team. */
  costs: Map<string, bigint>;
  gaps: Gap[];
}

/** All that budgets need of each stored day. A statement fills one as it reads, so that no file is read twice. */
export class TeamDays {
  private readonly days = new Map<string, TeamDay>();

  add({ cluster, date }: StoredDay, cost: StoredCost | undefined, gaps: readonly (Gap | undefined)[]): void {
    const costs = new Map<string, bigint>();
    for (const row of cost ?? []) costs.set(row.team, (costs.get(row.team) ?? 0n) + row.cost);
    const day = { costs, currency: cost?.[0]?.currency, gaps: gaps.filter((gap) => gap !== undefined) };
    this.days.set(`${cluster}/${date}`, day);
  }

  get({ cluster, date }: StoredDay): TeamDay | undefined {
    return this.days.get(`${cluster}/${date}`);
  }
}
