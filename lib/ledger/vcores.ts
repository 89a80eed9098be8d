import type { Day } from '../base/calendar.js';
import { VCORES } from '../base/resources.js';
import type { AppRecord, PollHeader } from './poll.js';

/** What live apps show of whether the scheduler grants vcores as asked, or gives every container one. */
export class VcoreSigns {
  private sawSeveralInOne = false;
  private sawWorkers = false;

  /** An opportunistic container is counted without its vcores, so only more vcores than containers prove anything. */
  addLiveApp({ containers, held }: AppRecord): void {
    const vcores = held[VCORES] ?? 0;
    this.sawSeveralInOne ||= containers > 0 && vcores > containers;
    // A master alone has one vcore under either calculator.
    this.sawWorkers ||= vcores > 1;
  }

  /** `earlier` is what was known of the same epoch: the calculator changes only with a restart. */
  grantsVcores(earlier?: boolean): boolean | undefined {
    return this.sawSeveralInOne || (earlier ?? (this.sawWorkers ? false : undefined));
  }
}

/** Decides whether a day's vcores only count containers: by what its polls recorded, or else by their apps. */
export class DayVcores {
  readonly signs = new VcoreSigns();
  private readonly epochs = new Map<number, { grants: boolean; lastPoll: number }>();

  constructor(private readonly day: Day) {}

  addPoll({ epoch, time, grantsVcores, scheduler }: PollHeader): void {
    const isGranting = scheduler?.dominant || scheduler?.kind === 'fair';
    const grants = grantsVcores ?? (isGranting || (scheduler?.kind === 'fifo' ? false : undefined));
    if (grants !== undefined) this.epochs.set(epoch, { grants, lastPoll: time });
  }

  /** Undefined if nothing tells, or if the calculator changed within the day. */
  countContainers(): boolean | undefined {
    const all = [...this.epochs];
    const inDay = all.filter(([epoch, { lastPoll }]) => epoch < this.day.end && lastPoll >= this.day.start);
    const answers = new Set((inDay.length > 0 ? inDay : all).map(([, { grants }]) => grants));
    if (answers.size > 1) return undefined;
    const [grants = this.signs.grantsVcores()] = answers;
    return grants === undefined ? undefined : !grants;
  }
}
