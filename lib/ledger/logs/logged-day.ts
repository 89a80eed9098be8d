import type { Day } from '../../base/calendar.js';
import { groupBy, total } from '../../base/collections.js';
import { type Amounts, MEMORY, VCORES } from '../../base/resources.js';
import type { AppDay, HourlySeconds } from '../day.js';
import type { AppRecord } from '../poll.js';
import { preemptionBetween } from '../preemption.js';
import { leafName } from '../queue-paths.js';
import { type LogFacts, type LoggedApp, QUARTER_MS } from './history.js';
import { AppHours } from './hours.js';
import { NEVER, outside, type Span, within } from './spans.js';

const NOTHING: Amounts = Object.freeze({});

/** What the log alone says of one day. */
export class LoggedDay {
  readonly span: Span;
  private readonly paths: ReadonlyMap<string, string[]>;

  /** `lived` is the time in which the cluster existed. */
  constructor(
    readonly day: Day,
    readonly facts: LogFacts,
    readonly lived: readonly Span[],
  ) {
    this.span = { from: day.start, to: day.end };
    this.paths = groupBy(facts.queuePaths, leafName);
  }

  /** The parts of the day in which the cluster existed, and that lie before, between or after the logs. */
  unlogged(): Span[] {
    const logged = this.facts.lives.map(({ loggedFrom, to }) => ({ from: loggedFrom, to }));
    return within(this.lived, this.span).flatMap((span) => outside(logged, span));
  }

  /** The app's share of the day; undefined if it was neither alive in it nor billed for it. */
  shareOf(app: LoggedApp): AppDay | undefined {
    const { day } = this;
    const { record } = app;
    if (record.started > day.end || record.readAt < day.start) return undefined;
    const hours = this.hoursOf(app);
    const isAlive = record.readAt > day.start && (record.started < day.end || record.readAt === day.end);
    if (!isAlive && hours.isEmpty) return undefined;
    // Only the summary reports preemption, and its seconds are wrong if it was written after a restart.
    const preemption = record.readAt <= day.end ? preemptionBetween(undefined, record, app.isRecovered) : undefined;
    return {
      ...hours.share(this.queueOf(app)),
      app: this.recordOf(app),
      adjustment: NOTHING,
      adjustmentReason: '',
      preemptions: preemption ? [preemption] : [],
    };
  }

  hoursOf(app: LoggedApp): AppHours {
    const hours = new AppHours(this.day);
    this.addUsageAfter(hours, app, this.day.start, undefined);
    return hours;
  }

  /** Adds what the app used from a time on. `counted` is what it had used by then, if that is known exactly. */
  addUsageAfter(hours: AppHours, { usage }: LoggedApp, time: number, counted: Amounts | undefined): void {
    const quarter = Math.floor(time / QUARTER_MS);
    const owed: Amounts = {};
    for (const { resource, firstQuarter, seconds } of counted ? usage : []) {
      owed[resource] =
        (owed[resource] ?? -(counted?.[resource] ?? 0)) +
        total(seconds.slice(0, Math.max(0, quarter + 1 - firstQuarter)));
    }
    // The rest of that quarter goes first to the queue that the app was in last.
    for (const { queue, resource, firstQuarter, seconds } of usage.toReversed()) {
      const path = this.fullPath(queue);
      const end = Math.min(firstQuarter + seconds.length, this.day.end / QUARTER_MS);
      for (let at = Math.max(firstQuarter, quarter, this.day.start / QUARTER_MS); at < end; at++) {
        let amount = seconds[at - firstQuarter] as number;
        if (at === quarter) {
          amount = Math.max(0, Math.min(amount, owed[resource] ?? Math.round(amount * (at + 1 - time / QUARTER_MS))));
          if (counted) owed[resource] = (owed[resource] as number) - amount;
        }
        hours.addAt(path, resource, at * QUARTER_MS, amount);
      }
    }
  }

  /** Returns the queue that the app was in at the day's end. */
  queueOf({ queues }: LoggedApp): string {
    return this.fullPath(queues.findLast(({ from }) => from < this.day.end)?.queue ?? '');
  }

  /** The log named it by its leaf alone, and no single known queue has that name. */
  isQueueAGuess({ queues, record }: LoggedApp): boolean {
    const isGuess = (queue: string): boolean => !queue.startsWith('root.') && this.paths.get(queue)?.length !== 1;
    return record.used[MEMORY] !== 0 && queues.some(({ queue }) => isGuess(queue));
  }

  /** Returns the app's record as it was at the day's end. */
  recordOf({ record, usage }: LoggedApp): AppRecord {
    const { end } = this.day;
    if (record.readAt <= end) return record;
    const used: Amounts = { [MEMORY]: 0, [VCORES]: 0 };
    for (const { resource, firstQuarter, seconds } of usage) {
      used[resource] = (used[resource] ?? 0) + total(seconds.slice(0, Math.max(0, end / QUARTER_MS - firstQuarter)));
    }
    const state = used[MEMORY] ? 'RUNNING' : 'ACCEPTED';
    return {
      ...record,
      state,
      finalStatus: 'UNDEFINED',
      finished: 0,
      readAt: end,
      containers: 0,
      used,
      diagnostics: '',
    };
  }

  /**
   * Empty if no line has given the cluster's size by the day's end. The first size also applies to the time before it.
   */
  hourlyCapacity(): HourlySeconds[] {
    const { capacity, lives } = this.facts;
    const { hourEdges, start, end } = this.day;
    const steps = capacity
      .map(({ from, size }, index) => ({ from: index === 0 ? 0 : from, to: capacity[index + 1]?.from ?? NEVER, size }))
      .filter(({ from, to }) => from < end && to > start && (capacity[0]?.from as number) < end);
    const counted = within(this.lived, { from: start, to: lives.at(-1)?.to ?? start });
    const resources = new Set(steps.flatMap(({ size }) => Object.keys(size)));
    return [...resources].map((resource) => {
      const seconds = hourEdges.slice(1).map((to, hour) => {
        const spans = within(counted, { from: hourEdges[hour] as number, to });
        const offered = steps.map(
          (step) => (step.size[resource] ?? 0) * total(within(spans, step).map((span) => span.to - span.from)),
        );
        return Math.round(total(offered) / 1000);
      });
      return { resource, firstHour: 0, seconds };
    });
  }

  private fullPath(queue: string): string {
    if (queue.startsWith('root.')) return queue;
    const [path, another] = this.paths.get(queue) ?? [];
    return path && !another ? path : `root.${queue || 'default'}`;
  }
}
