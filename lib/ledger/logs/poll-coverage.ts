import { type Day, MINUTE_MS } from '../../base/calendar.js';
import type { LiveApp } from '../day.js';
import { type AppRecord, hasEnded, type PollHeader } from '../poll.js';
import { LONGEST_WATCHED_GAP_MS } from '../status.js';
import type { DayWindow } from '../window.js';
import { merged, NEVER, outside, overlaps, type Span } from './spans.js';

/** Which parts of a day the polls cover. */
export class PollCoverage {
  /** The times with no poll near them. */
  readonly unpolled: Span[];
  /** The times of the polls that could be read. */
  readonly pollTimes: number[] = [];
  private readonly listedByLastClose = new Set<string>();

  constructor(
    private readonly day: Day,
    private readonly window: DayWindow,
    private readonly lived: readonly Span[],
  ) {
    const instants = window.polls.map(({ time }) => ({ from: time, to: time + 1 }));
    const watched = merged(instants, LONGEST_WATCHED_GAP_MS - 1);
    this.unpolled = lived.flatMap((life) => outside(watched, life));
  }

  get lastPoll(): number {
    return this.pollTimes.at(-1) ?? 0;
  }

  addPoll({ time }: PollHeader, live: readonly LiveApp[]): void {
    this.pollTimes.push(time);
    if (time <= (this.window.previousClose?.time ?? 0)) for (const { app } of live) this.listedByLastClose.add(app.id);
  }

  /** Whether a log could add nothing to the app's day. */
  sawAllOf(app: AppRecord): boolean {
    const life = { from: Math.max(app.started, this.day.start), to: Math.min(app.readAt, this.day.end) };
    return !this.isLate(app) && !this.lostSightOf(app) && !this.unpolled.some((span) => overlaps(span, life));
  }

  /** Whether the polls lost track of the app: its last reading is within the day, and shows it live. */
  lostSightOf(app: AppRecord): boolean {
    if (hasEnded(app) || app.readAt >= this.day.end) return false;
    return !this.lived.some(({ to }) => Math.abs(to - app.readAt) < MINUTE_MS);
  }

  /** Whether the day before has billed the app up to midnight as the polls read it. */
  sharesStart(app: AppRecord): boolean {
    return app.started < this.day.start && !this.isLate(app) && !this.isUnpolled(this.day.start);
  }

  /** Whether the next day bills the app from midnight as the polls read it. */
  sharesEnd(app: AppRecord): boolean {
    return app.readAt > this.day.end && !this.isUnpolled(this.day.end);
  }

  /** The hours that the polls prorated, other than those that touch `blind`. */
  unpolledHours(blind: readonly Span[]): Set<number> {
    const unlogged = this.hoursOf(blind);
    return new Set(this.hoursOf(this.unpolled).filter((hour) => !unlogged.includes(hour)));
  }

  /** The hours of the day that some spans touch. */
  hoursOf(spans: readonly Span[]): number[] {
    const { hourEdges } = this.day;
    const touches = (to: number, hour: number): boolean =>
      spans.some((span) => overlaps(span, { from: hourEdges[hour] as number, to }));
    return hourEdges.slice(1).flatMap((to, hour) => (touches(to, hour) ? hour : []));
  }

  /** Whether the previous day closed before any poll had listed the app. */
  private isLate({ id, started, readAt }: AppRecord): boolean {
    return (
      started < this.day.start && readAt > (this.window.previousClose?.time ?? NEVER) && !this.listedByLastClose.has(id)
    );
  }

  private isUnpolled(time: number): boolean {
    return this.unpolled.some(({ from, to }) => from < time && time < to);
  }
}
