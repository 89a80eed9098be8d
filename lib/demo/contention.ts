import { DAY_MS, HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';
import { type Containers, capacityAt, type Scenario, type SimulatedApp, sizeAt } from './model.js';
import { MASTER, NODE, scaleTo } from './workload.js';

/** Counted from 0: the last day of the demo's week. */
export const CONTENDED_DAY = 6;
const BACKFILL_QUEUE = 'root.etl.backfill';
export const RESEARCH_QUEUE = 'root.research';

/**
 * The share of the cluster for each of the two queues. On a multiple of five nodes it is a whole number of containers.
 */
const SHARE = 0.1;
const NODES_AT_A_TIME = 5;
const CONTAINER_MB = 8192;
const MASTER_MB = MASTER[MEMORY] as number;
const START_UP_MS = 3000;

/** From a time on, the memory that an app holds besides its master, and whether it lost the rest by preemption. */
type Stage = [from: number, megabytes: number, preempted?: boolean];

/**
 * Scripts three episodes into the seventh day, each on a cluster that holds its size meanwhile:
 * a user at user-limit-factor, a user at minimum-user-limit-percent while another waits, and a full cluster.
 */
export function withContention(base: Scenario, from: number): Scenario {
  const at = (hours: number, minutes = 0): number =>
    from + CONTENDED_DAY * DAY_MS + hours * HOUR_MS + minutes * MINUTE_MS;
  const [jam, unjam] = [at(16, 5), at(17, 5)];
  const apps = base.apps.map((app) => delayedBy(app, jam, unjam));
  const scenario: Scenario = {
    ...base,
    apps,
    capacity: scaleTo(apps, base.created, Math.max(at(24), base.capacity.at(-1)?.from ?? 0)),
    queues: {
      ...Object.fromEntries(Object.entries(base.queues).map(([queue, share]) => [queue, share * (1 - 2 * SHARE)])),
      [BACKFILL_QUEUE]: SHARE,
      [RESEARCH_QUEUE]: SHARE,
    },
    queueLimits: {
      [BACKFILL_QUEUE]: { userLimitFactor: 1 },
      [RESEARCH_QUEUE]: { ceiling: 2 * SHARE, userLimitFactor: 3, minimumUserLimitPercent: 25 },
    },
  };

  // The scheduler stops a user only once past the limit, so the last container overshoots it.
  let guarantee = SHARE * fixClusterSize(scenario, at(8, 50), at(12, 5));
  apps.push(
    scripted('backfill', BACKFILL_QUEUE, 'reload-history', at(8, 50), at(12, 5), 4 * guarantee, [
      [at(8, 50), guarantee],
    ]),
  );

  // The first researcher fills the queue to its ceiling. The second cannot even start until the first shrinks.
  guarantee = SHARE * fixClusterSize(scenario, at(12, 35), at(14, 35));
  apps.push(
    scripted('researcher_1', RESEARCH_QUEUE, 'grid-search', at(12, 35), at(14, 35), 4 * guarantee, [
      [at(12, 35), 2 * guarantee - MASTER_MB],
      [at(13, 50), guarantee - MASTER_MB],
    ]),
    scripted('researcher_2', RESEARCH_QUEUE, 'simulation', at(13, 5), at(14, 35), guarantee - MASTER_MB, [
      [at(13, 50), guarantee - MASTER_MB],
    ]),
  );

  // One job borrows all that is free and cannot be preempted. Research is starved, and preempted within itself.
  const size = fixClusterSize(scenario, jam - MINUTE_MS, unjam);
  guarantee = SHARE * size;
  const research = [
    scripted('researcher_1', RESEARCH_QUEUE, 'grid-search', jam - MINUTE_MS, unjam, guarantee, [
      [jam - MINUTE_MS, guarantee / 2 + MASTER_MB],
      [at(16, 35), guarantee / 4, true],
    ]),
    scripted('researcher_2', RESEARCH_QUEUE, 'simulation', at(16, 33), unjam, guarantee, [[at(16, 35), guarantee / 4]]),
  ];
  apps.push(...research);
  const taken = apps.reduce((sum, { holds }) => sum + (sizeAt(holds, jam).size[MEMORY] ?? 0), 0);
  const free = size - taken - MASTER_MB;
  apps.push(scripted('ml_features', 'root.ml', 'rebuild-all-features', jam, unjam, free, [[jam, free]]));
  return scenario;
}

/** While the cluster is full, an app that is running stands still and a new one waits. */
function delayedBy(app: SimulatedApp, jam: number, unjam: number): SimulatedApp {
  if (app.finished <= jam || app.launched >= unjam) return app;
  const delay = unjam - Math.max(jam, app.launched);
  const later = (time: number): number => (time > jam ? time + delay : time);
  const launched = later(app.launched);
  return {
    ...app,
    launched,
    finished: later(app.finished),
    holds: app.holds.map((hold) => ({ ...hold, from: later(hold.from), to: later(hold.to) })),
    asks: launched > jam ? [{ from: app.started, to: launched, count: 1, size: MASTER }] : app.asks,
  };
}

/** Keeps the cluster at one size, with room for the two queues beside everything else. Gives its memory. */
function fixClusterSize(scenario: Scenario, from: number, to: number): number {
  const { capacity } = scenario;
  const [first, after] = [capacityAt(scenario, from), capacityAt(scenario, to)];
  const during = capacity.filter((step) => step.from > from && step.from < to).map((step) => step.size);
  const most = (resource: string): number => Math.max(...[first, ...during].map((size) => size[resource] ?? 0));
  const nodes =
    NODES_AT_A_TIME * Math.ceil(most(MEMORY) / (1 - 2 * SHARE) / (NODE[MEMORY] as number) / NODES_AT_A_TIME);
  const size: Amounts = {};
  for (const resource of new Set([first, ...during].flatMap(Object.keys))) {
    // A queue's share of GPUs is whole too: rounded up, it would be the dominant part of every limit.
    size[resource] = resource in NODE ? nodes * (NODE[resource] as number) : Math.ceil(most(resource) * SHARE) / SHARE;
  }
  scenario.capacity = [
    ...capacity.filter((step) => step.from < from),
    { from, size },
    { from: to, size: after },
    ...capacity.filter((step) => step.from > to),
  ];
  return size[MEMORY] as number;
}

/** An app that wants some memory throughout, holds what its stages say, and asks for the rest. */
function scripted(
  user: string,
  queue: string,
  name: string,
  submitted: number,
  finished: number,
  wants: number,
  stages: Stage[],
): SimulatedApp {
  const launched = stages[0]?.[0] ?? submitted;
  const started = Math.min(submitted, launched - START_UP_MS);
  const holds: Containers[] = [{ from: launched, to: finished, count: 1, size: MASTER }];
  const asks: Containers[] = [{ from: started, to: launched, count: 1, size: MASTER }];
  for (const [index, [from, megabytes]] of stages.entries()) {
    const [next = finished, kept = 0, preempted] = stages[index + 1] ?? [];
    // Stages only shrink, so what this one has beyond the next has been held since the launch.
    holds.push(...containers(launched, next, megabytes - kept).map((hold) => ({ ...hold, preempted })));
    asks.push(...containers(from, next, wants - megabytes));
  }
  return { user, queue, name, type: 'SPARK', tags: '', started, launched, finished, outcome: 'SUCCEEDED', holds, asks };
}

/** Whole containers, and a smaller one for what is left. */
function containers(from: number, to: number, megabytes: number): Containers[] {
  const sized = (count: number, memory: number): Containers => ({
    from,
    to,
    count,
    size: { [MEMORY]: memory, [VCORES]: 1 },
  });
  return [sized(Math.floor(megabytes / CONTAINER_MB), CONTAINER_MB), sized(1, megabytes % CONTAINER_MB)].filter(
    ({ count, size }) => count > 0 && (size[MEMORY] ?? 0) > 0,
  );
}
