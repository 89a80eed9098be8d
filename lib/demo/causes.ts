import { DAY_MS, HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { MEMORY, VCORES } from '../base/resources.js';
import type { Amount, ChargebackSettings, Price } from '../settings/chargeback.js';
import type { Scenario, SimulatedApp } from './model.js';

/** Things that make a bill rise or waste money, for the answers to find. */
export const CAUSES = ['doubled job', 'price rise', 'move', 'forgotten shell', 'failing job'] as const;
export type Cause = (typeof CAUSES)[number];

export const PLANTED = {
  /** The team whose job doubles, and which the person joins. */
  team: 'finance',
  mover: 'analyst_3',
  priceFactor: 1.1,
};

export const CONTAINER = { [MEMORY]: 8192, [VCORES]: 2 };

/** All three times are local midnights. The causes apply from `changed` on. */
export interface Timing {
  from: number;
  changed: number;
  to: number;
}

type Run = Pick<SimulatedApp, 'user' | 'name' | 'queue'> & Partial<Pick<SimulatedApp, 'outcome' | 'type' | 'tags'>>;

/** An app that holds some containers from its start to its end. */
export function steadyApp(run: Run, started: number, finished: number, containers: number): SimulatedApp {
  const holds = [{ from: started, to: finished, count: containers, size: CONTAINER }];
  return { type: 'SPARK', tags: '', outcome: 'SUCCEEDED', ...run, started, launched: started, finished, holds };
}

export function timesBetween(from: number, to: number, interval: number): number[] {
  return Array.from({ length: Math.ceil((to - from) / interval) }, (_, index) => from + index * interval);
}

/** Adds three steady jobs and, from `changed` on, what some causes do to them. It leaves the capacity as it is. */
export function withCauses(base: Scenario, causes: readonly Cause[], { from, changed, to }: Timing): Scenario {
  const holds = (cause: Cause, time: number): boolean => causes.includes(cause) && time >= changed;
  const hourly = timesBetween(from + 5 * MINUTE_MS, to, HOUR_MS).map((time, index) => {
    const run = { user: 'fin_treasury', name: `fx-revaluation-${index}`, queue: 'root.finance' };
    return steadyApp(run, time, time + (holds('doubled job', time) ? 40 : 20) * MINUTE_MS, 16);
  });
  const exports = timesBetween(from + HOUR_MS, to, 6 * HOUR_MS).map((time) => {
    const run = { user: 'etl', name: 'export-partners', queue: 'root.etl.batch' };
    const outcome = holds('failing job', time) ? 'FAILED' : 'SUCCEEDED';
    return steadyApp({ ...run, outcome }, time, time + 90 * MINUTE_MS, 16);
  });
  const daily = timesBetween(from + 9 * HOUR_MS, to, DAY_MS).map((time) =>
    steadyApp({ user: PLANTED.mover, name: 'margin-model', queue: 'root.adhoc' }, time, time + 3 * HOUR_MS, 12),
  );
  const shell = { user: 'analyst_4', name: 'Spark shell', queue: 'root.adhoc' };
  const shells = causes.includes('forgotten shell') ? [steadyApp(shell, changed, Number.POSITIVE_INFINITY, 5)] : [];
  return { ...base, apps: [...base.apps, ...hourly, ...exports, ...daily, ...shells] };
}

/** Applies the causes that are changes to the settings, from a day on. */
export function withPlantedTerms(base: ChargebackSettings, causes: readonly Cause[], from: string): ChargebackSettings {
  const raise = (amount: Amount | undefined): Amount | undefined =>
    amount && (Number(amount) * PLANTED.priceFactor).toFixed(6);
  const { perHour, perDay, perMonth } = base.prices.at(-1) as Price;
  const rates =
    perHour && Object.fromEntries(Object.entries(perHour).map(([name, rate]) => [name, raise(rate) as Amount]));
  const raised = { from, perHour: rates, perDay: raise(perDay), perMonth: raise(perMonth) };
  const move = { name: PLANTED.team, users: [PLANTED.mover], from };
  return {
    ...base,
    prices: [...base.prices, ...(causes.includes('price rise') ? [raised] : [])],
    teams: [...(causes.includes('move') ? [move] : []), ...(base.teams ?? [])],
  };
}
