import { addDays, datesBetween } from '../../lib/base/calendar.js';
import { CONTAINER, steadyApp, timesBetween, withCauses, withPlantedTerms } from '../../lib/demo/causes.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { Random } from '../../lib/demo/random.js';
import { at, DAY, HOUR, MINUTE, simulate } from './simulation.js';

/** What one of the planted containers costs in an hour, in cents. */
export const CONTAINER_HOUR = 12;
const QUEUES = { 'root.finance': 0.3, 'root.etl.batch': 0.4, 'root.adhoc': 0.3 };

export const containers = (count) => ({
  'memory-mb': count * CONTAINER['memory-mb'],
  vcores: count * CONTAINER.vcores,
});

/**
 * A well-used cluster whose weeks are alike: a stream, and seeded jobs that run daily, on working days or weekly.
 * With `scatter`, each run's length varies by up to that share, and one run in twenty fails.
 */
export function steadyScenario({ seed, from, to, scatter = 0 }) {
  const random = new Random(seed);
  const apps = [steadyApp({ user: 'streaming', name: 'events', queue: 'root.etl.batch' }, from - HOUR, Infinity, 500)];
  for (const [index, name] of ['ledger', 'payroll', 'churn', 'orders', 'stock', 'audit'].entries()) {
    const [user, queue] = [
      ['fin_reports', 'root.finance'],
      ['analyst_1', 'root.adhoc'],
      ['etl', 'root.etl.batch'],
    ][index % 3];
    const [hour, minutes, count, weekly] = [
      3 * index + 1,
      random.between(40, 110),
      random.between(4, 12),
      random.between(0, 6),
    ];
    const runsOn = [() => true, (weekday) => weekday % 6 > 0, (weekday) => weekday === weekly][random.between(0, 2)];
    for (const time of timesBetween(from + hour * HOUR, to, DAY)) {
      if (!runsOn(new Date(time).getUTCDay())) continue;
      const length = Math.round(minutes * 60 * (1 + scatter * (2 * random.next() - 1))) * 1000;
      const outcome = scatter > 0 && random.next() < 0.05 ? 'FAILED' : 'SUCCEEDED';
      apps.push(steadyApp({ user, name, queue, outcome }, time, time + length, count));
    }
  }
  const created = from - 2 * HOUR;
  return { created, apps, queues: QUEUES, capacity: [{ from: created, size: containers(580) }], remembers: 10_000 };
}

/** Polls a scenario through some days and writes them. Every app is level, so few polls give its exact use. */
export async function storeOf(scenario, first, last, { hoursApart = 24, ...settings } = {}) {
  const simulation = await simulate(scenario, settings);
  await simulation.pollAt(at(`${first} 00:00`) - MINUTE);
  for (const date of datesBetween(first, last)) {
    const interval = (typeof hoursApart === 'function' ? hoursApart(date) : hoursApart) * HOUR;
    const start = at(`${date} 00:30`);
    await simulation.pollEvery(interval, start, start + DAY - 1);
  }
  await simulation.pollAt(at(`${addDays(last, 1)} 00:30`));
  await simulation.report(first, last);
  return simulation;
}

/** A steady cluster in which some causes hold from the day `changed`. */
export function plantedStore({
  seed = 1,
  causes = [],
  first,
  changed,
  last,
  scatter,
  chargeback,
  alter = (s) => s,
  ...rest
}) {
  const [from, to] = [at(`${first} 00:00`), at(`${last} 00:00`) + DAY];
  const timing = { from, changed: at(`${changed} 00:00`), to };
  const scenario = alter(withCauses(steadyScenario({ seed, from, to, scatter }), causes, timing));
  const terms = withPlantedTerms({ ...DEMO_CHARGEBACK, ...chargeback }, causes, changed);
  return storeOf(scenario, first, last, { chargeback: terms, ...rest });
}
