import { randomUUID } from 'node:crypto';
import { DAY_MS, HOUR_MS } from '../base/calendar.js';
import { OriginTally } from '../ledger/origins.js';
import type { PollHeader } from '../ledger/poll.js';
import { lookbackIndex, type PollRef } from '../ledger/window.js';
import { pollFolder } from './keys.js';
import { DamagedPollError, decodePoll, type StoredPoll } from './poll-format.js';
import type { Store } from './store.js';

/** How far back to list, in turn, until enough polls are found. The first is enough while polls keep coming. */
const REACHES_MS = [2 * HOUR_MS, 2 * DAY_MS, 32 * DAY_MS, Number.POSITIVE_INFINITY];

const KEY_ENDING = /(\d{4}-\d\d-\d\d)\/(\d\d)(\d\d)(\d\d\.\d{3})Z-(\w+)(-final)?\.jsonl\.gz$/;

/**
 * A poll is never changed or deleted. An empty file beside it, with one of these endings, says that it is the last of a
 * retired cluster, or that it is set aside because its clock was wrong.
 */
export type PollMark = 'retired' | 'set-aside';

/** Undefined if the key is not a poll's. */
export function pollRefOf(key: string): PollRef | undefined {
  const [, date, hour, minute, second, , final] = KEY_ENDING.exec(key) ?? [];
  const time = Date.parse(`${date}T${hour}:${minute}:${second}Z`);
  return date && time ? { key, time, final: final !== undefined } : undefined;
}

/** What tells a poll from others of the same millisecond. */
export function idOf({ key }: PollRef): string | undefined {
  return KEY_ENDING.exec(key)?.[5];
}

/** One cluster's polls: `polls/CLUSTER/2026-03-09/140500.000Z-1a2b3c4d.jsonl.gz`, by UTC time. */
export class PollLog {
  constructor(
    private readonly store: Store,
    cluster: string,
    private readonly prefix: string = pollFolder(cluster),
  ) {}

  /** A new key, unless the poll has an id already. */
  keyOf({ time, final }: Pick<PollHeader, 'time' | 'final'>, id: string = randomUUID().slice(0, 8)): string {
    return `${this.keyAt(time)}-${id}${final ? '-final' : ''}.jsonl.gz`;
  }

  async append(header: PollHeader, body: Buffer, mark?: PollMark): Promise<string> {
    const key = this.keyOf(header);
    if (mark) await this.mark({ key }, mark);
    await this.store.put(key, body);
    return key;
  }

  mark({ key }: Pick<PollRef, 'key'>, mark: PollMark): Promise<void> {
    return this.store.put(`${key}.${mark}`, '');
  }

  /** Undefined if the poll is damaged. A failure to fetch it says nothing about the poll, and is an error. */
  async read({ key }: PollRef): Promise<StoredPoll | undefined> {
    // The bytes may have been damaged on their way, so only a second failure counts.
    for (let attempt = 1; attempt <= 2; attempt++) {
      const compressed = await this.store.get(key);
      try {
        return compressed && (await decodePoll(compressed, this.store.locate(key)));
      } catch (error) {
        if (!(error instanceof DamagedPollError)) throw error;
      }
    }
    return undefined;
  }

  /** With its `origins`, which release 0.1.0 left to be found among the apps. */
  async readHeader(ref: PollRef): Promise<PollHeader | undefined> {
    const poll = await this.read(ref);
    if (!poll || poll.header.origins) return poll?.header;
    const origins = new OriginTally(poll.header.epoch);
    for (const apps of poll.batches()) origins.addApps(apps);
    return { ...poll.header, origins: origins.result() };
  }

  /** Every poll later than a time, in order. */
  async after(time: number, { setAside = false } = {}): Promise<PollRef[]> {
    const refs: PollRef[] = [];
    for await (const ref of this.refsFrom(time, setAside)) if (ref.time > time) refs.push(ref);
    return refs;
  }

  /** The newest polls, in order, and none only if the log is empty. `near` is about now. */
  async newest(near: number): Promise<PollRef[]> {
    return this.reachBack(
      near,
      0,
      () => false,
      (refs) => refs.length > 0,
    );
  }

  /**
   * Lists the polls from the earliest that is needed for the curves at `from`, up to the first for which `isLast`
   * holds.
   */
  async span(from: number, firstPoll: number, isLast: (ref: PollRef) => boolean): Promise<PollRef[]> {
    return this.reachBack(from, firstPoll, isLast, (refs) => lookbackIndex(refs, from) >= 0);
  }

  private async reachBack(
    from: number,
    firstPoll: number,
    isLast: (ref: PollRef) => boolean,
    isEnough: (refs: PollRef[]) => boolean,
  ): Promise<PollRef[]> {
    let refs: PollRef[] = [];
    for (const reach of REACHES_MS) {
      refs = [];
      for await (const ref of this.refsFrom(from - reach)) {
        refs.push(ref);
        if (isLast(ref)) break;
      }
      if (from - reach <= firstPoll - HOUR_MS || isEnough(refs)) break;
    }
    return refs;
  }

  /** The polls in use or, on request, those set aside. A poll's marks are listed right after it. */
  private async *refsFrom(time: number, setAside = false): AsyncGenerator<PollRef> {
    let ref: PollRef | undefined;
    let isSetAside = false;
    for await (const key of this.store.list(this.prefix, time > 0 ? this.keyAt(time) : undefined)) {
      if (ref && key.startsWith(ref.key)) {
        if (key === `${ref.key}.retired`) ref.retired = true;
        isSetAside ||= key === `${ref.key}.set-aside`;
        continue;
      }
      if (ref && isSetAside === setAside) yield ref;
      ref = pollRefOf(key);
      isSetAside = false;
    }
    if (ref && isSetAside === setAside) yield ref;
  }

  private keyAt(time: number): string {
    return this.prefix + new Date(time).toISOString().replace('T', '/').replaceAll(':', '');
  }
}
