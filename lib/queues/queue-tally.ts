import type { Day } from '../base/calendar.js';
import { compare, entryOf } from '../base/collections.js';
import { MEMORY, VCORES } from '../base/resources.js';
import type { AppDay, DayTally, LiveApp } from '../ledger/day.js';
import type { PollHeader } from '../ledger/poll.js';
import { queueSharesOf } from '../ledger/queue-history.js';
import {
  MEMORY_INDEX,
  parentPath,
  type SchedulerSnapshot,
  VCORES_INDEX,
  type Vector,
} from '../ledger/scheduler-snapshot.js';
import { LONGEST_WATCHED_GAP_MS } from '../ledger/status.js';
import { plus, times } from '../ledger/vectors.js';
import { INTEGRATED, type QueueRow, type Sampled, TIMED } from '../tables/queue-row.js';
import { AppSums } from './app-sums.js';
import { type QueueState, queueStates } from './queue-states.js';
import { Sampler } from './sampler.js';
import { waitFigures } from './waits.js';

/** A poll's time is cut to the second, so its own readings can seem to come just after it. */
const CLOCK_STEP_MS = 1000;

interface Own {
  apps: AppSums;
  /** Containers preempted, by the time of the reading that showed them. */
  preempted: Map<number, number>;
}

/** Tallies each queue's day: its use, waits and preemptions from the apps, and its scheduler state from the polls. */
export class QueueTally implements DayTally {
  private readonly own = new Map<string, Own>();
  private readonly sampled = new Map<string, Sampled>();
  private readonly childless = new Set<string>();
  private readonly polls: { time: number; belowIdeal: Set<string> }[] = [];
  private readonly sampler: Sampler<{ kind: SchedulerSnapshot['kind']; states: Map<string, QueueState> }>;
  private lastPollBegan = 0;

  constructor(private readonly day: Day) {
    this.sampler = new Sampler(day, ({ kind, states }, seconds, time) => {
      if (seconds === 0 && !this.isInDay(time)) return;
      for (const [queue, state] of states) {
        addState(this.sampledOf(queue), kind, state, seconds);
        if (state.childless) this.childless.add(queue);
      }
    });
  }

  addPoll(poll: PollHeader, live: readonly LiveApp[]): void {
    const { scheduler, time } = poll;
    const states = scheduler ? queueStates(scheduler) : new Map<string, QueueState>();
    this.lastPollBegan = poll.began;
    this.sampler.add(time, scheduler && { kind: scheduler.kind, states });

    const belowIdeal = new Set<string>();
    for (const [queue, state] of states) if (state.belowIdeal) belowIdeal.add(queue);
    this.polls.push({ time, belowIdeal });

    if (!this.isInDay(time)) return;
    // Fifo tells memory alone, and Capacity before Hadoop 2.8 cannot tell what is held where there are node labels.
    const tellsUse = scheduler && [...states.values()].every(({ used }) => used.length > VCORES_INDEX);
    if (!tellsUse) for (const [queue, held] of heldByApps(live)) this.addPeak(queue, held);
    for (const [queue, { used }] of states) this.addPeak(queue, used);
  }

  addApp(appDay: AppDay): void {
    for (const { queue, used } of queueSharesOf(appDay)) this.ownOf(queue).apps.addUse(used);
    const own = this.ownOf(appDay.queue);
    own.apps.addApp(appDay, this.day, this.lastPollBegan);
    for (const { time, containers, masters } of appDay.preemptions) {
      own.preempted.set(time, (own.preempted.get(time) ?? 0) + containers + masters);
    }
  }

  rows(): QueueRow[] {
    this.sampler.finish();
    const leaves = new Map<string, AppSums>();
    for (const queue of this.sampled.keys()) leaves.set(queue, new AppSums());
    for (const [queue, { apps, preempted }] of this.own) {
      apps.preemptedBelowIdeal = 0;
      for (const [time, count] of preempted) if (this.wasBelowIdeal(queue, time)) apps.preemptedBelowIdeal += count;
      if (leaves.has(queue) || !apps.isEmpty()) leaves.set(queue, apps);
    }

    const parents = new Map([...this.childless].map((queue) => [queue, new AppSums()]));
    for (const [queue, apps] of leaves) {
      for (let path = parentPath(queue); path !== undefined; path = parentPath(path)) {
        const sums = parents.get(path) ?? new AppSums();
        sums.addAll(apps);
        parents.set(path, sums);
      }
    }

    const rows: QueueRow[] = [];
    for (const [queue, apps] of leaves) {
      if (!parents.has(queue)) rows.push(rowOf(queue, true, apps, this.sampled.get(queue)));
      // A leaf that became a parent keeps a row for its own apps, so that the leaves still add up to the day.
      else if (!apps.isEmpty()) rows.push(rowOf(queue, true, apps, undefined));
      parents.get(queue)?.addAll(apps);
    }
    for (const [queue, apps] of parents) rows.push(rowOf(queue, false, apps, this.sampled.get(queue)));
    const treeOrder = (row: QueueRow): string => row.queue.replaceAll('.', '\0');
    return rows.sort((a, b) => compare(treeOrder(a), treeOrder(b)) || Number(a.isLeaf) - Number(b.isLeaf));
  }

  /**
   * Requires the polls both before and after to agree. A queue that was below its share at only one of them may have
   * been above it when the containers were taken.
   */
  private wasBelowIdeal(queue: string, time: number): boolean {
    const index = this.polls.findIndex((poll) => poll.time + CLOCK_STEP_MS > time);
    const before = this.polls[index - 1];
    const after = this.polls[index];
    if (!before || !after || after.time - before.time > LONGEST_WATCHED_GAP_MS) return false;
    return before.belowIdeal.has(queue) && after.belowIdeal.has(queue);
  }

  private ownOf(queue: string): Own {
    return entryOf(this.own, queue, () => ({ apps: new AppSums(), preempted: new Map() }));
  }

  private isInDay(time: number): boolean {
    return time >= this.day.start && time < this.day.end;
  }

  private addPeak(queue: string, used: Vector): void {
    const { peak } = this.sampledOf(queue);
    for (const [index, amount] of used.entries()) peak[index] = Math.max(peak[index] ?? 0, amount);
  }

  private sampledOf(queue: string): Sampled {
    let sampled = this.sampled.get(queue);
    if (!sampled) {
      sampled = unsampled();
      this.sampled.set(queue, sampled);
    }
    return sampled;
  }
}

function unsampled(): Sampled {
  const resourceSeconds = { guarantee: [], pending: [], borrowed: [], ideal: [] };
  return { observedSeconds: 0, resourceSeconds, seconds: {}, peak: [], borrowers: new Map() };
}

function addState(sampled: Sampled, kind: SchedulerSnapshot['kind'], state: QueueState, seconds: number): void {
  sampled.scheduler = kind;
  if (seconds === 0) return;
  for (const measure of INTEGRATED) {
    // If one poll lacks a figure, the sum is unknown. A sum over only part of the time would look like a low mean.
    const added = times(state[measure], seconds);
    sampled.resourceSeconds[measure] =
      sampled.observedSeconds > 0 ? plus(sampled.resourceSeconds[measure], added) : added;
  }
  sampled.observedSeconds += seconds;
  for (const { queue, memory } of state.borrowers)
    sampled.borrowers.set(queue, (sampled.borrowers.get(queue) ?? 0) + memory * seconds);
  for (const condition of TIMED) {
    if (state[condition] === undefined) continue;
    sampled.seconds[condition] = (sampled.seconds[condition] ?? 0) + (state[condition] ? seconds : 0);
  }
}

function heldByApps(live: readonly LiveApp[]): Map<string, Vector> {
  const held = new Map<string, Vector>();
  for (const { app, queue } of live) {
    if (app.containers <= 0) continue;
    for (let path: string | undefined = queue; path !== undefined; path = parentPath(path)) {
      const [memory = 0, vcores = 0] = held.get(path) ?? [];
      held.set(path, [memory + (app.held[MEMORY] ?? 0), vcores + (app.held[VCORES] ?? 0)]);
    }
  }
  return held;
}

function rowOf(queue: string, isLeaf: boolean, apps: AppSums, sampled: Sampled = unsampled()): QueueRow {
  const used: Record<number, number> = {
    [MEMORY_INDEX]: apps.usedMemorySeconds,
    [VCORES_INDEX]: apps.usedVcoreSeconds,
  };
  // One poll can catch a short burst and make it stand for minutes; a queue cannot have borrowed more than it used.
  const borrowed = sampled.resourceSeconds.borrowed.map((seconds, index) => Math.min(seconds, used[index] ?? seconds));
  return {
    ...sampled,
    resourceSeconds: { ...sampled.resourceSeconds, borrowed },
    queue,
    parent: parentPath(queue),
    isLeaf,
    apps,
    appsLaunched: apps.waitsMs.length === 0 && apps.untimedLaunches > 0 ? undefined : apps.waitsMs.length,
    waits: waitFigures(apps.waitsMs),
    topBorrower: [...sampled.borrowers].sort((a, b) => b[1] - a[1])[0],
    preemptedBelowIdeal: sampled.seconds.belowIdeal === undefined ? undefined : apps.preemptedBelowIdeal,
  };
}
