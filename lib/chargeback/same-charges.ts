import type { StoredDay } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { costTable } from '../tables/cost.js';
import { jobsTable } from '../tables/jobs.js';
import { readRows } from '../tables/reader.js';

/** Money is in cents. */
interface Payment {
  team: string;
  user: string;
  queue: string;
  cost: number;
}

interface Use {
  user: string;
  apps: number;
  used_MB_seconds: number;
}

/** Whether a row of `cost` is for capacity that no app held. Those are the rows that `jobs` lacks. */
export function isLeftover({ user, apps, used_MB_seconds: used }: Use): boolean {
  return user === '' && apps === 0 && used === 0;
}

/** Whether finer rows sum to each row of `cost`. `jobs` has them in the same order, which spares a look-up for each. */
export function sumToCharges(rows: readonly Payment[], charges: readonly (Payment & Use)[]): boolean {
  const payers = charges.filter((charge) => !isLeftover(charge));
  const rest = payers.map(({ cost }) => cost);
  const keyOf = ({ team, user, queue }: Payment): string => `${team}\n${user}\n${queue}`;
  let places: Map<string, number> | undefined;
  let place = 0;
  for (const row of rows) {
    if (!isSamePayer(row, payers[place]) && !isSamePayer(row, payers[++place])) {
      places ??= new Map(payers.map((payer, index) => [keyOf(payer), index]));
      place = places.get(keyOf(row)) ?? -1;
      if (place < 0) return false;
    }
    rest[place] = (rest[place] as number) - row.cost;
  }
  return rest.every((cost) => cost === 0);
}

function isSamePayer(a: Payment, b: Payment | undefined): boolean {
  return a.user === b?.user && a.queue === b.queue && a.team === b.team;
}

/**
 * False for a day whose pricing was cut short. `jobs` is written first and `cost` last, so if they agree, `app_cost` has
 * the same prices.
 */
export async function isPricedOnce(store: Store, day: StoredDay): Promise<boolean> {
  const columns = ['team', 'user', 'queue', 'cost', 'apps', 'used_MB_seconds'] as const;
  const [jobs = [], charges = []] = await Promise.all([
    readRows(store, jobsTable, day, { columns }),
    readRows(store, costTable, day, { columns }),
  ]);
  const inNumbers = (rows: typeof jobs): (Payment & Use)[] => rows.map((row) => ({ ...row, cost: Number(row.cost) }));
  return sumToCharges(inNumbers(jobs), inNumbers(charges));
}
