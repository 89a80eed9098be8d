import { DAY_MS, MINUTE_MS } from '../../base/calendar.js';
import { total } from '../../base/collections.js';
import { type Amounts, MEMORY, VCORES } from '../../base/resources.js';
import type { AppRecord } from '../poll.js';
import type { LoggedCapacity } from './capacity.js';
import type { CompletenessCheck } from './completeness.js';
import { type Flaw, type LoggedApp, QUARTER_MS, type QuarterHourUsage } from './history.js';
import { overlapping, overlaps, type Span, within } from './spans.js';
import { accrue, noteLastQueue, type Track } from './track.js';

/** The summary is written when the application master has exited, which takes at most its expiry interval. */
export const LONGEST_ENDING_MS = 20 * MINUTE_MS;
/** A counter this much above the container lines, and a second for each container, means that lines are missing. */
const COUNTER_TOLERANCE = 1.01;
/** A counter below this share of the container lines has itself lost containers, and could hide missing lines. */
const LEAST_SOUND_COUNTER = 0.9;

/**
 * Works out the usage of an app that has ended, or of any app at the log's end. Returns undefined if it is not genuine.
 */
export function finalizeApp(
  track: Track,
  completeness: CompletenessCheck,
  capacity: LoggedCapacity,
): LoggedApp | undefined {
  const { summary, ending } = track;
  const finished = summary?.finished ?? ending?.time ?? 0;
  const stop = finished ? undefined : completeness.breakAfter(track.lastLine);
  const until = finished || Math.max(track.lastLine, stop?.from ?? completeness.coverage.to);
  const blind = completeness.blindSpans();
  const lastBlindEnd = (time: number): number => blind.findLast(({ from }) => from < time)?.to ?? time;
  const started = summary?.started ?? track.submitted ?? Math.min(track.firstLine, lastBlindEnd(track.firstLine));
  const life = { from: started, to: Math.max(started, until) };
  if (!isGenuine(track, completeness)) {
    completeness.refuse(track.firstLine);
    return undefined;
  }
  if (summary && track.submitted === undefined) completeness.noteUnseenStart(started);
  if (summary) noteLastQueue(track, summary.queue);

  const flaws: Flaw[] = track.cuts.map((cut) => ({ kind: 'cut', ...cut }));
  flaws.push(...closeContainers(track, completeness, life, finished > 0));
  for (const { to, size } of track.orphans) {
    const from = lastBlindEnd(to);
    if (from >= started) accrue(track, { from, to }, size);
    else {
      track.isIrregular = true;
      completeness.refuse(to);
    }
  }
  flaws.push(
    ...(summary?.counters
      ? fillFromCounters(track, completeness, capacity, life)
      : flawsWithoutCounters(track, completeness, life)),
  );
  if (!hasSoundCounter(track, completeness, life)) flaws.push(...unwatchedGaps(track, completeness, life));
  if (ending && !summary && ending.time < completeness.coverage.to - LONGEST_ENDING_MS)
    flaws.push({ kind: 'nameless', ...life });

  // A period has no queue only if no line followed the move, and then it keeps the previous queue.
  let queue = '';
  const periods = track.stays.map((period) => {
    queue = period.queue || queue;
    return { ...period, queue };
  });
  const usage = periods.flatMap((period) =>
    [...period.usage].map(([resource, quarters]) => seriesOf(period.queue, resource, quarters, finished)),
  );
  return {
    record: recordOf(track, life, finished, queue, usage),
    queues: periods.map(({ from, queue }) => ({ from, queue })),
    usage,
    flaws,
    mostVcores: track.mostVcores,
    isSeenFromStart: track.submitted !== undefined,
    isRecovered: completeness.restartsIn({ from: started, to: summary?.time ?? until }),
  };
}

/** If the main log should show an app's submission and does not, its lines were forged by another app's output. */
function isGenuine(
  { id, submitted, isVouchedFor, summary, allocated }: Track,
  completeness: CompletenessCheck,
): boolean {
  if (submitted !== undefined) return true;
  if (!summary) return isVouchedFor;
  // An app that is rejected on submission has no submission line.
  if (!summary.counters?.[MEMORY] && !allocated[MEMORY] && completeness.wasIssued(id)) return true;
  return (
    !completeness.showsSubmissionsAt(summary.started) &&
    (isVouchedFor || !completeness.showsSubmissionsAt(summary.finished))
  );
}

/** Bills containers that have no release line up to the log's end, or up to where the log broke off. */
function closeContainers(track: Track, completeness: CompletenessCheck, life: Span, hasEnded: boolean): Flaw[] {
  const flaws: Flaw[] = [];
  const { containers } = completeness.coverage;
  for (const [container, { from, seen, size }] of track.held) {
    const gap = hasEnded ? overlapping(containers?.gaps ?? [], { from: seen, to: life.to + 1 })[0] : undefined;
    const stop = completeness.breakAfter(seen) ?? gap;
    const end = containers?.to ?? seen;
    const isCut = stop !== undefined && stop.from <= life.to;
    if (hasEnded && !isCut && life.to < end - MINUTE_MS) {
      // The scheduler releases all that an app holds when it ends, so this container never was.
      track.isIrregular = true;
      completeness.refuse(seen);
      continue;
    }
    const to = Math.max(seen, isCut ? stop.from : Math.min(end, life.to));
    if (isCut) flaws.push({ kind: 'cut', from: to - 1, to: Math.min(stop.to, Math.max(to, life.to)) });
    if (from === undefined) track.orphans.push({ container, to, size });
    else accrue(track, { from, to }, size);
  }
  return flaws.slice(0, 1);
}

/** What the counters show beyond the container lines is spread over the time for which lines are missing. */
function fillFromCounters(track: Track, completeness: CompletenessCheck, capacity: LoggedCapacity, life: Span): Flaw[] {
  const { counters = {}, launched = 0 } = track.summary ?? {};
  const running = { from: Math.min(Math.max(life.from, launched), life.to - 1), to: life.to };
  const lacksLines = track.isIrregular || !track.allocated[MEMORY];
  // A restart can make a counter jump, so there it is believed only where lines are known to be missing.
  const { gaps = [], silences = [] } = completeness.coverage.containers ?? {};
  const lineless = completeness.restartsIn(life)
    ? []
    : [...overlapping(gaps, running), ...overlapping(silences, running)];
  const spans = [
    within(completeness.blindSpans(), running),
    within(lineless, running),
    lacksLines ? [running] : [],
  ].find((candidate) => candidate.length > 0);
  if (!spans) return [];

  const seconds = total(spans.map(({ from, to }) => to - from)) / 1000;
  const size: Amounts = {};
  for (const [resource, counter] of Object.entries(counters)) {
    const logged = loggedSeconds(track, resource);
    if (counter > logged * COUNTER_TOLERANCE + (track.allocated[resource] ?? 0))
      size[resource] = (counter - logged) / seconds;
  }
  if (Object.keys(size).length === 0) return [];
  if (!capacity.couldHold(size)) return spans.map((span) => ({ kind: 'unmeasured', ...span }));
  for (const span of spans) accrue(track, span, size);
  return spans.map((span) => ({ kind: 'counters', ...span }));
}

function loggedSeconds(track: Track, resource: string): number {
  return total(track.stays.flatMap(({ usage }) => [...(usage.get(resource)?.values() ?? [])])) / 1000;
}

/** A restart takes the containers that ended before it off the counter. */
function hasSoundCounter(track: Track, completeness: CompletenessCheck, life: Span): boolean {
  const counter = track.summary?.counters?.[MEMORY];
  return (
    counter !== undefined &&
    !completeness.restartsIn(life) &&
    counter >= LEAST_SOUND_COUNTER * loggedSeconds(track, MEMORY)
  );
}

/** Ids show that no app began in a gap, but not that a running one took no containers in it. */
function unwatchedGaps(track: Track, completeness: CompletenessCheck, life: Span): Flaw[] {
  const gaps = overlapping(completeness.coverage.containers?.gaps ?? [], life).filter(
    (gap) => !gap.isExplained && !completeness.restartsIn(gap),
  );
  return within(track.allocated[MEMORY] ? gaps : [], life).map((part) => ({ kind: 'unwatched', ...part }));
}

/** With no counters, nothing shows what happened where container lines are missing. */
function flawsWithoutCounters(track: Track, completeness: CompletenessCheck, life: Span): Flaw[] {
  const blind = completeness.blindSpans().filter((span) => overlaps(span, life));
  const flawOf = (span: Span): Flaw['kind'] => (span.to - span.from >= DAY_MS ? 'unmeasured' : 'unwatched');
  // A container from such a time shows only when it is released or recovered.
  const reachOf = (span: Span): Span =>
    track.ending || completeness.restartsIn({ from: span.to, to: life.to }) ? span : { ...span, to: life.to };
  return blind.flatMap((span) => within([reachOf(span)], life).map((part): Flaw => ({ kind: flawOf(span), ...part })));
}

/** Whole seconds that add up to the rounded total. What is held after the finish is billed at it, as polls do. */
function seriesOf(queue: string, resource: string, quarters: Map<number, number>, finished: number): QuarterHourUsage {
  const numbers = [...quarters.keys()].sort((a, b) => a - b);
  const lastQuarter = Math.min(
    numbers.at(-1) as number,
    finished ? Math.ceil(finished / QUARTER_MS) - 1 : Number.POSITIVE_INFINITY,
  );
  const firstQuarter = Math.min(numbers[0] as number, lastQuarter);
  const seconds: number[] = new Array(lastQuarter - firstQuarter + 1).fill(0);
  let carried = 0;
  for (const quarter of numbers) {
    const exact = carried + (quarters.get(quarter) as number) / 1000;
    const index = Math.min(quarter, lastQuarter) - firstQuarter;
    seconds[index] = (seconds[index] as number) + Math.round(exact);
    carried = exact - Math.round(exact);
  }
  return { queue, resource, firstQuarter, seconds: seconds.map((amount) => Math.max(0, amount)) };
}

function recordOf(track: Track, life: Span, finished: number, queue: string, usage: QuarterHourUsage[]): AppRecord {
  const { summary, ending } = track;
  const used: Amounts = { [MEMORY]: 0, [VCORES]: 0 };
  for (const { resource, seconds } of usage) used[resource] = (used[resource] ?? 0) + total(seconds);
  return {
    id: track.id,
    user: summary?.user ?? track.user,
    name: summary?.name ?? '',
    queue,
    type: summary?.type ?? '',
    tags: summary?.tags ?? '',
    state: summary?.state ?? ending?.state ?? (used[MEMORY] ? 'RUNNING' : 'ACCEPTED'),
    finalStatus: summary?.finalStatus ?? 'UNDEFINED',
    started: life.from,
    launched: summary?.launched || (track.submitted === undefined ? 0 : (track.launched ?? 0)),
    finished,
    readAt: life.to,
    containers: finished ? -1 : track.held.size,
    used,
    held: {},
    pending: undefined,
    preemptedContainers: summary?.preemptedContainers ?? 0,
    preemptedMasters: summary?.preemptedMasters ?? 0,
    preemptedMemorySeconds: summary?.preemptedMemorySeconds,
    preemptedVcoreSeconds: summary?.preemptedVcoreSeconds,
    unmanaged: false,
    diagnostics: summary?.diagnostics ?? '',
  };
}
