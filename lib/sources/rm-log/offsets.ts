import { IANAZone } from 'luxon';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../base/calendar.js';
import { countWhile, entryOf } from '../../base/collections.js';
import { UserError } from '../../base/errors.js';
import type { Span } from '../../ledger/logs/spans.js';
import type { Segment } from '../../store/log-evidence.js';

/** How far one line's offset is trusted with no line on the other side to confirm it. */
const REACH_MS = 2 * DAY_MS;
/** Between two lines with one offset that lie further apart, the clocks may have changed twice. */
const CONFIRMED_REACH_MS = 20 * DAY_MS;

type WithOffset = Segment & { offset: number };

function offsetIn(zone: string, time: number): number {
  return IANAZone.create(zone).offset(time) * MINUTE_MS;
}

function fits(zone: string, { from, offset }: WithOffset): boolean {
  return offsetIn(zone, from - offset) === offset;
}

/** Of an hour that comes twice, the first is meant unless the stamps had gone back. */
function offsetByZone(zone: string, { from, isRepeated }: Segment): number {
  const [before, after] = [offsetIn(zone, from - DAY_MS), offsetIn(zone, from + DAY_MS)];
  const [likelier, other] = isRepeated ? [after, before] : [before, after];
  return offsetIn(zone, from - likelier) === likelier ? likelier : other;
}

/**
 * Finds each segment's offset from UTC: from one of its own lines if possible, and otherwise from the lines around it.
 */
export class Offsets {
  private readonly withOffset: WithOffset[];
  private readonly zones = new Map<string, string[]>();

  /** `zone` is the time zone that the operator gave for the log. */
  constructor(
    segments: readonly Segment[],
    private readonly zone: string | undefined,
  ) {
    this.withOffset = segments.filter((segment): segment is WithOffset => segment.offset !== undefined);
    this.withOffset.sort((a, b) => a.from - b.from || b.offset - a.offset);
  }

  /** Refuses a zone that the log contradicts. */
  checkZone(): void {
    const { zone, withOffset } = this;
    const misfits = zone === undefined ? [] : withOffset.filter((segment) => !fits(zone, segment));
    const [first] = misfits;
    if (!first || misfits.length <= withOffset.length / 100) return;
    const stamp = new Date(first.from).toISOString().slice(0, 16).replace('T', ' ');
    throw new UserError(
      `The log's timestamps are not in ${zone}: at ${stamp} they are ${first.offset / HOUR_MS} hours ahead of UTC. Leave out --log-time-zone, or give the zone of the ResourceManager's host.`,
    );
  }

  /** Returns the segment's offset, or undefined if it cannot be determined. */
  of(segment: Segment): number | undefined {
    if (segment.offset !== undefined) return segment.offset;
    if (this.zone) return offsetByZone(this.zone, segment);
    // Neighbours are found by whole hours, because stamps do not show the order within an hour that is repeated.
    const hourStart = segment.from - (segment.from % HOUR_MS);
    const [first, end] = [this.countBefore(hourStart), this.countBefore(hourStart + HOUR_MS)];
    const near = this.withOffset.slice(Math.max(0, first - 1), end + 1);
    const [before, after] = [near[0], near.at(-1)];
    if (!before || !after) return undefined;

    const isBetween = before.from <= segment.to && segment.from <= after.to;
    const distance = Math.min(...near.map(({ from }) => Math.abs(from - segment.from)));
    const isNear = distance <= REACH_MS || (isBetween && after.from - before.from <= CONFIRMED_REACH_MS);
    if (isNear && near.every(({ offset }) => offset === before.offset)) return before.offset;
    if (!isBetween && !isNear) return undefined;
    const offsets = new Set(this.zonesThatFit(near).map((zone) => offsetByZone(zone, segment)));
    return offsets.size === 1 ? [...offsets][0] : undefined;
  }

  /** The two hours in either of which a segment may lie, if the clocks went back then and it has no true time. */
  twoHoursOf(segment: Segment): Span | undefined {
    const hour = segment.from - (segment.from % HOUR_MS);
    if (segment.offset !== undefined || segment.isRepeated) return undefined;
    const [first, second] = [this.of(segment), this.of({ ...segment, isRepeated: true })];
    return first === undefined || second === undefined || first === second
      ? undefined
      : { from: hour - first, to: hour + HOUR_MS - second };
  }

  private zonesThatFit(near: WithOffset[]): string[] {
    const fitsAll = (zone: string): boolean => near.every((segment) => fits(zone, segment));
    return entryOf(this.zones, near.map(({ key }) => key).join(), () =>
      ['UTC', ...Intl.supportedValuesOf('timeZone')].filter(fitsAll),
    );
  }

  private countBefore(stamp: number): number {
    return countWhile(this.withOffset, ({ from }) => from < stamp);
  }
}
