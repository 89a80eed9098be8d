import type { Day } from '../base/calendar.js';
import { LONGEST_WATCHED_GAP_MS } from '../ledger/status.js';

/** Gives each poll's sample the part of the day that is nearer to it than to the polls on either side. */
export class Sampler<Sample> {
  private last: { time: number; sample: Sample | undefined; seconds: number } | undefined;

  constructor(
    private readonly day: Day,
    private readonly take: (sample: Sample, seconds: number, time: number) => void,
  ) {}

  /** A poll without a sample still takes its part, which is then unobserved. */
  add(time: number, sample: Sample | undefined): void {
    let seconds = 0;
    if (this.last && time - this.last.time <= LONGEST_WATCHED_GAP_MS) {
      const middle = (this.last.time + time) / 2;
      this.last.seconds += this.secondsInDay(this.last.time, middle);
      seconds = this.secondsInDay(middle, time);
    }
    this.finish();
    this.last = { time, sample, seconds };
  }

  /** Hands over the last sample, which has no later poll to wait for. */
  finish(): void {
    if (this.last?.sample !== undefined) this.take(this.last.sample, this.last.seconds, this.last.time);
    this.last = undefined;
  }

  private secondsInDay(from: number, to: number): number {
    return Math.max(0, Math.min(to, this.day.end) - Math.max(from, this.day.start)) / 1000;
  }
}
