import { HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { compareEvents, type EventKind, type LogEvent } from '../../ledger/logs/events.js';
import { SILENCE_AFTER_MS } from '../../ledger/logs/history.js';
import { partsOfId } from '../../ledger/origins.js';
import type { LineKind, Piece, Segment } from '../../store/log-evidence.js';
import { DISORDER_MS } from './diagnostics.js';
import { MessageReader, type RoleChange } from './messages.js';
import { hiddenClockChange, offsetOf, offsetSamplesOf } from './offset-samples.js';
import type { LineReader } from './scanner.js';

/** These bound the memory that a segment takes, here and in every replay. */
const SEGMENT_EVENTS = 10_000;
const SEGMENT_CHARACTERS = 4 * 2 ** 20;
/** Two threads that take ids at once log them within this. */
const ID_DISORDER_MS = 1000;
/** A client can take an id just before a restart and submit with it just after. */
export const ID_USE_MS = 10 * MINUTE_MS;

const KIND_OF_LINE: Partial<Record<EventKind, LineKind>> = {
  active: 'main',
  issued: 'main',
  submitted: 'main',
  ending: 'main',
  capacity: 'main',
  'nodes-changed': 'main',
  allocated: 'containers',
  released: 'containers',
};

/** Events that name no app. A file without any of them may be an excerpt, made by searching for an app or a user. */
const NAMES_NO_APP: ReadonlySet<EventKind> = new Set(['active', 'issued', 'capacity', 'nodes-changed']);

/** An unbroken stretch of one file, written by an active ResourceManager. */
export type Run = Omit<Piece, 'kinds' | 'segments'>;

export interface NewSegment extends Omit<Segment, 'key'> {
  run: Run;
  events: LogEvent[];
}

/**
 * Splits one file's events into segments, none of which spans a change of the clocks. It also splits at each hour, so
 * that a file that has grown since it was last read gives the same segments again, and a few more.
 */
export class Segmenter implements LineReader {
  /** The finished segments, which the caller removes. */
  readonly segments: NewSegment[] = [];
  readonly kinds = new Set<LineKind>();
  hasLines = false;
  hasEvents = false;
  /** Some line gives a container's size, or an app's counters. */
  hasFigures = false;
  hasSubmissions = false;
  /** The process starts in this file. */
  hasStarted = false;
  namesAppsOnly = true;
  private readonly messages: MessageReader;
  private events: LogEvent[] = [];
  private characters = 0;
  private run: Run | undefined;
  private lastStamp = 0;
  private lastPassed: number | undefined;
  private hourEnd = 0;
  /** The end of the hour in which the stamps went back. */
  private repeatedUntil = 0;
  private isStandby = false;
  /** When the previous process went down. It is cleared if the new one becomes a standby, as it then has a partner. */
  private downSince: number | undefined;
  private isRestart = false;
  private lastTotal = '';
  private latestFinish = 0;

  constructor(keepDiagnostics: boolean) {
    this.messages = new MessageReader(keepDiagnostics);
  }

  tick(stamp: number): void {
    const wentBack = this.run !== undefined && stamp < this.run.to - DISORDER_MS;
    if (wentBack || stamp >= this.hourEnd) {
      this.cut();
      this.hourEnd = stamp - (stamp % HOUR_MS) + HOUR_MS;
    }
    if (wentBack) this.repeatedUntil = this.hourEnd;
    if (wentBack || !this.run) this.run = { from: stamp, to: stamp };
    this.lastStamp = this.run.to;
    if (stamp > this.run.to && !this.isStandby) {
      if (stamp - this.run.to > SILENCE_AFTER_MS) {
        this.run.silences ??= [];
        this.run.silences.push({ from: this.run.to, to: stamp });
      }
      this.run.to = stamp;
    }
    this.hasLines = true;
  }

  pass(stamp: number): void {
    this.lastPassed = stamp;
    this.hasLines = true;
  }

  read(stamp: number, logger: string, message: string): void {
    const event = this.messages.read(stamp, logger, message);
    if (event === undefined) return;
    if (typeof event === 'string') this.changeRole(event, stamp);
    else if (event[1] === 'active') this.activate(event);
    else this.add(event, message.length);
  }

  cut(): void {
    const events = this.events.sort(compareEvents);
    this.events = [];
    this.characters = 0;
    this.lastTotal = '';
    if (events.length === 0) return;
    putIdsInOrder(events);
    const change = hiddenClockChange(events, offsetSamplesOf(events, this.latestFinish));
    const isRepeated = this.hourEnd === this.repeatedUntil;
    if (change) this.segments.push(this.segmentOf(events.splice(0, change), isRepeated));
    this.segments.push(this.segmentOf(events, isRepeated || change !== undefined));
    for (const event of events)
      if (event[1] === 'summary') this.latestFinish = Math.max(this.latestFinish, event[3].finished);
  }

  /**
   * Called at the end of a known ResourceManager log. If it has no event, its lines still show that nothing happened. A
   * file that may be a standby's shows that only if it ends with a stop, which a standby does not log.
   */
  cutQuiet(mayBeStandby: boolean): void {
    const { run } = this;
    if (!run || this.hasEvents || this.hasStarted || (mayBeStandby && !run.endsWithStop)) return;
    this.kinds.add('main');
    this.namesAppsOnly = false;
    const { from, to } = run;
    this.segments.push({ run, events: [], from, to, offset: undefined, isRepeated: false, epochs: [] });
  }

  private changeRole(turn: RoleChange, stamp: number): void {
    const run = this.run as Run;
    // A silence that ends just as the ResourceManager stops or starts is unlikely to hide a missing file.
    if ((run.silences?.at(-1)?.to ?? 0) >= stamp - DISORDER_MS) run.silences?.pop();
    if (turn === 'started') {
      this.hasStarted = true;
      // The line that says so belongs to the new process.
      run.to = this.lastStamp;
      this.isRestart ||= Math.min(run.from, this.lastPassed ?? stamp) < stamp - DISORDER_MS;
      this.beginRun({ from: stamp, to: stamp });
      // A process that logs only warnings is not down.
      const lastPassed = this.lastPassed ?? 0;
      this.downSince ??= lastPassed > this.lastStamp + SILENCE_AFTER_MS ? lastPassed : this.lastStamp;
    } else {
      run.endsWithStop = true;
      this.downSince = undefined;
    }
    this.isStandby = true;
  }

  private activate(event: LogEvent): void {
    const [stamp] = event;
    this.beginRun({ from: stamp, to: stamp, downSince: this.downSince, isRestart: this.isRestart });
    this.downSince = undefined;
    this.isStandby = false;
    this.add(event, 0);
  }

  private beginRun(run: Run): void {
    this.cut();
    this.run = run;
  }

  private add(event: LogEvent, characters: number): void {
    const { events } = this;
    if (event[1] === 'capacity' || event[1] === 'nodes-changed') {
      if (event[2] === this.lastTotal) return;
      this.lastTotal = event[2];
      // Of the totals within one stamp only the last counts, and sorting would lose which that is.
      const previous = events.findLastIndex(([stamp, kind]) => stamp !== event[0] || kind === event[1]);
      if (events[previous]?.[0] === event[0]) events.splice(previous, 1);
    } else if (event[1] === 'node-resized') this.lastTotal = '';
    const kind = KIND_OF_LINE[event[1]];
    if (kind) this.kinds.add(kind);
    this.hasEvents = true;
    this.hasSubmissions ||= event[1] === 'submitted';
    this.namesAppsOnly &&= !NAMES_NO_APP.has(event[1]);
    this.hasFigures ||= kind === 'containers' || (event[1] === 'summary' && event[3].counters !== undefined);
    // A ResourceManager that has stepped down still logs the last of its work.
    const run = this.run as Run;
    run.to = Math.max(run.to, event[0]);
    events.push(event);
    this.characters += characters;
    if (events.length >= SEGMENT_EVENTS || this.characters >= SEGMENT_CHARACTERS) this.cut();
  }

  private segmentOf(events: LogEvent[], isRepeated: boolean): NewSegment {
    return {
      run: this.run as Run,
      events,
      from: (events[0] as LogEvent)[0],
      to: (events.at(-1) as LogEvent)[0],
      offset: offsetOf(offsetSamplesOf(events, this.latestFinish)),
      isRepeated,
      epochs: epochsOf(events),
    };
  }
}

function putIdsInOrder(events: LogEvent[]): void {
  const issued = events.filter((event) => event[1] === 'issued');
  for (let index = 1; index < issued.length; index++) {
    for (let at = index; at > 0; at--) {
      const [a, b] = [issued[at - 1], issued[at]];
      if (!a || !b || a[2] <= b[2] || b[0] - a[0] > ID_DISORDER_MS) break;
      [a[2], b[2]] = [b[2], a[2]];
    }
  }
}

/** For each epoch, the last stamp at which it was surely the active one. */
function epochsOf(events: readonly LogEvent[]): Segment['epochs'] {
  const epochs = new Map<number, number>();
  const issued = new Map<number, number>();
  for (const event of events) {
    if (event[1] === 'issued') issued.set(event[2], event[0]);
    if (event[1] !== 'submitted' && event[1] !== 'requested') continue;
    const { epoch, number } = partsOfId(event[2]);
    epochs.set(epoch, Math.max(epochs.get(epoch) ?? 0, issued.get(number) ?? event[0] - ID_USE_MS));
  }
  return [...epochs];
}
