import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { compare, countWhile } from '../../base/collections.js';
import { readAhead } from '../../base/read-ahead.js';
import { compareEvents, type LogEvent } from '../../ledger/logs/events.js';
import { type LogCoverage, type LogExtent, type LogGap, SILENCE_AFTER_MS } from '../../ledger/logs/history.js';
import { merged, NEVER, outside, overlapping, type Span } from '../../ledger/logs/spans.js';
import type { Piece, Segment } from '../../store/log-evidence.js';
import { DISORDER_MS } from './diagnostics.js';
import { Offsets } from './offsets.js';
import { ID_USE_MS } from './segmenter.js';

/** A gap this short is too short to be a missing file. If it is one after all, the app ids still show that. */
const ROTATION_MS = MINUTE_MS;
/** Summaries and audit lines are sparse, so their files lie this far apart with none lost. */
const SPARSE_ROTATION_MS = HOUR_MS;
const SEGMENTS_AHEAD = 2;
/** How far the clocks of a pair of ResourceManagers may differ. */
const CLOCKS_APART_MS = 5000;
/** A ResourceManager that is cut off or paused logs on for a while after its partner has taken over. */
const LONGEST_TAKEOVER_MS = HOUR_MS;

/** A segment with its times converted to UTC. */
export interface PlacedSegment extends Span {
  key: string;
  offset: number;
}

interface PlacedPiece extends Span {
  piece: Piece;
  silences: Span[];
}

/** All the stored pieces of a cluster's log, put in order. */
export interface Timeline {
  /** In order of their start. */
  segments: PlacedSegment[];
  /** Undefined if nothing could be placed. */
  coverage: LogCoverage | undefined;
  /** For each epoch, the time up to which it was surely the active one. */
  epochs: Map<number, number>;
  /** Pieces whose offset from UTC is unknown. They are left out. */
  unplaced: Piece[];
}

/** `copiedUntil` is a stamp up to which EMR has copied the log. */
export function timelineOf(pieces: readonly Piece[], zone: string | undefined, copiedUntil = 0): Timeline {
  const offsets = new Offsets(
    [...new Map(pieces.flatMap((piece) => piece.segments).map((each) => [each.key, each])).values()],
    zone,
  );
  offsets.checkZone();
  const segments = new Map<string, PlacedSegment>();
  const epochs = new Map<number, number>();
  const placed: PlacedPiece[] = [];
  const unplaced: Piece[] = [];
  for (const piece of pieces) {
    const known = piece.segments.map((segment) => offsets.of(segment));
    if (known.includes(undefined)) {
      unplaced.push(piece);
      continue;
    }
    for (const [index, offset] of (known as number[]).entries()) {
      const { key, from, to, offset: own, epochs: active } = piece.segments[index] as Segment;
      segments.set(key, { key, from: from - offset, to: to - offset, offset });
      // An offset that comes from neighbouring lines can be off by an hour where the clocks change.
      const slack = own === undefined ? HOUR_MS : 0;
      for (const [epoch, stamp] of active) epochs.set(epoch, Math.max(epochs.get(epoch) ?? 0, stamp - offset - slack));
    }
    const each = place(piece, known as number[]);
    placed.push(each);
    const [epoch, time] = lastEpochOf(each, known.at(-1) as number) ?? [];
    if (epoch && time) epochs.set(epoch, Math.max(epochs.get(epoch) ?? 0, time));
  }
  const inOrder = [...segments.values()].sort((a, b) => a.from - b.from || compare(a.key, b.key));
  const coverage = coverageOf(placed, repeatedHoursOf(pieces, offsets));
  return { segments: inOrder, coverage: coverage && withCopy(coverage, placed, copiedUntil), epochs, unplaced };
}

/** Extends the coverage to EMR's last copy, because an idle ResourceManager writes nothing for hours. */
function withCopy(coverage: LogCoverage, pieces: readonly PlacedPiece[], copiedUntil: number): LogCoverage {
  const { main: lines, containers } = coverage;
  const last = pieces.find(({ to }) => to === coverage.to);
  if (!lines || !last || copiedUntil === 0) return coverage;
  const until = copiedUntil - (last.piece.to - last.to);
  const to = last.piece.endsWithStop ? coverage.to : Math.max(coverage.to, until);
  const tail: LogGap[] = to > lines.to ? [{ from: lines.to, to, isExplained: false, isShutdown: false }] : [];
  const gaps = [...lines.gaps, ...tail].map((gap) => (gap.to <= until ? { ...gap, isQuiet: true } : gap));
  const main = { ...lines, to, gaps };
  return { ...coverage, to, main, containers: containers === lines ? main : containers, isWholeCopy: until >= to };
}

/** `offsets` has one for each of its segments. */
function place(piece: Piece, offsets: number[]): PlacedPiece {
  const timeOf = (stamp: number): number =>
    stamp - (offsets[countWhile(piece.segments, ({ to }) => to < stamp)] ?? (offsets.at(-1) as number));
  return {
    piece,
    from: piece.from - (offsets[0] as number),
    to: piece.to - (offsets.at(-1) as number),
    silences: (piece.silences ?? []).map(({ from, to }) => ({ from: timeOf(from), to: timeOf(to) })),
  };
}

/** The main log shows every restart, so the epoch whose ids it gave out last is active until it ends or falls silent. */
function lastEpochOf({ piece, to, silences }: PlacedPiece, offset: number): [epoch: number, time: number] | undefined {
  if (piece.namesAppsOnly) return undefined;
  const last = piece.segments.flatMap(({ epochs }) => epochs).findLast(([, stamp]) => stamp >= piece.from);
  if (!last) return undefined;
  const [epoch, stamp] = last;
  const end = silences.find((silence) => silence.to > stamp - offset)?.from ?? to;
  return [epoch, end - LONGEST_TAKEOVER_MS];
}

/** A file whose stamps were seen to go back leaves no doubt about the lines before that. */
function repeatedHoursOf(pieces: readonly Piece[], offsets: Offsets): Span[] {
  const all = pieces.flatMap(({ kinds, segments }) =>
    segments.map((segment) => ({ segment, hour: `${kinds} ${Math.floor(segment.from / HOUR_MS)}` })),
  );
  const wentBack = new Set(all.filter(({ segment }) => segment.isRepeated).map(({ hour }) => hour));
  return merged(all.flatMap(({ segment, hour }) => (wentBack.has(hour) ? [] : (offsets.twoHoursOf(segment) ?? []))));
}

function coverageOf(all: PlacedPiece[], repeatedHours: Span[]): LogCoverage | undefined {
  const [whole] = merged(all, NEVER);
  if (!whole) return undefined;
  const pieces = withoutExcerpts(all);
  const inMain = pieces.filter(({ piece }) => piece.kinds.includes('main'));
  const inAudit = pieces.filter(({ piece }) => piece.kinds.includes('containers'));
  // Where container lines go to the main log, a file of it that has none proves that there were none.
  const isOneFile = pieces.some(hasBothKinds);
  const main = extentOf(isOneFile ? [...inMain, ...inAudit] : inMain, HOUR_MS);
  return {
    ...whole,
    any: merged(pieces, SPARSE_ROTATION_MS),
    repeatedHours,
    startsWithRestart: pieces.some(({ from, piece }) => from === whole.from && piece.isRestart),
    main,
    containers: isOneFile ? main : extentOf(inAudit, DAY_MS),
  };
}

function hasBothKinds({ piece }: PlacedPiece): boolean {
  return piece.kinds.includes('main') && piece.kinds.includes('containers');
}

/** The lines of an excerpt are true, but it proves nothing of the time between them. */
function withoutExcerpts(pieces: PlacedPiece[]): PlacedPiece[] {
  const uncut = pieces.filter(({ piece }) => !piece.namesAppsOnly);
  const uncutSpans = merged(uncut);
  const isOneFile = uncut.some(hasBothKinds);
  return pieces.filter(({ from, piece }) => {
    if (!piece.namesAppsOnly) return true;
    const isOfMainLog = piece.kinds.includes('main') || (isOneFile && piece.kinds.includes('containers'));
    const before = overlapping(uncutSpans, { from: from - ID_USE_MS, to: from + 1 }).at(-1);
    // A complete file begins where another ends. If no file ends there, it cannot submit apps whose ids it did not
    // issue.
    return !isOfMainLog || (before ? before.to <= from : !piece.hasSubmissions);
  });
}

/** `period` is how often platforms rotate these files by the clock. They write no file for a period with no lines. */
function extentOf(pieces: PlacedPiece[], period: number): LogExtent | undefined {
  const inOrder = pieces.toSorted((a, b) => a.from - b.from || a.to - b.to);
  let [last] = inOrder;
  if (!last) return undefined;
  const { from } = last;
  const isRotatedByClock = pieces.every(
    ({ piece }) => Math.floor((piece.to - DISORDER_MS) / period) <= Math.floor((piece.from + DISORDER_MS) / period),
  );
  const gaps: LogGap[] = [];
  for (const next of inOrder) {
    if (next.from > last.to) {
      const wasDown = (next.piece.downSince ?? NEVER) <= last.piece.to && next.piece.downSince !== next.piece.from;
      const isNextFile = isRotatedByClock && isNextPeriod(last.piece, next.piece, period);
      gaps.push({
        from: last.to,
        to: next.from,
        isExplained: next.from - last.to <= ROTATION_MS || isNextFile || wasDown,
        isShutdown: last.piece.endsWithStop === true && next.piece.downSince !== undefined && !next.piece.isRestart,
      });
    }
    if (next.to > last.to) last = next;
  }
  const reach = { from, to: last.to };
  const heard = pieces.flatMap((piece) => outside(piece.silences, piece));
  const silences = outside([...heard, ...gaps], reach).filter((span) => span.to - span.from > SILENCE_AFTER_MS);
  return { ...reach, gaps, silences };
}

/** No file lies between those of one period and the next, unless the second is the partner's, which took over. */
function isNextPeriod(last: Piece, next: Piece, period: number): boolean {
  const beginsEpoch = next.isRestart !== undefined;
  const mayBePartner = beginsEpoch && next.downSince === undefined;
  return !last.isCutOff && !mayBePartner && Math.floor(next.from / period) === Math.floor(last.to / period) + 1;
}

/** Yields the events from a time on, in UTC and in order, each once even if several files held it. */
export async function* eventsOf(
  segments: readonly PlacedSegment[],
  from: number,
  read: (key: string) => Promise<LogEvent[]>,
): AsyncGenerator<LogEvent[]> {
  const wanted = segments.filter(({ to }) => to >= from);
  let waiting: LogEvent[] = [];
  let count = 0;
  for await (const [{ offset }, events] of readAhead(wanted, SEGMENTS_AHEAD, ({ key }) => read(key))) {
    for (const event of events) event[0] -= offset;
    const all = waiting.concat(events).sort(compareEvents);
    const distinct = all.filter(
      (event, index) => event[0] >= from && (index === 0 || compareEvents(all[index - 1] as LogEvent, event) !== 0),
    );
    const horizon = wanted[++count]?.from ?? NEVER;
    waiting = distinct.splice(distinct.findLastIndex(([time]) => time < horizon) + 1);
    yield distinct;
  }
}

/**
 * Returns one of `suspects` and another epoch that was active at the same time. `epochs` has each one's last active
 * time.
 */
export function rivalEpochs(epochs: ReadonlyMap<number, number>, suspects: readonly number[]): number[] | undefined {
  const outlasts = (a: number, b: number): boolean => a < b && (epochs.get(a) ?? 0) > b + CLOCKS_APART_MS;
  for (const suspect of suspects) {
    const rival = [...epochs.keys()].find((epoch) => outlasts(epoch, suspect) || outlasts(suspect, epoch));
    if (rival !== undefined) return [suspect, rival];
  }
  return undefined;
}
