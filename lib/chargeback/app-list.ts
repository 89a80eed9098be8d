import { entryOf } from '../base/collections.js';
import type { Amounts } from '../base/resources.js';
import type { Outcome } from '../tables/app-cost.js';

const OUTCOMES: readonly Outcome[] = ['succeeded', 'failed', 'killed', 'running'];
/** Hadoop pads an app's number to four digits. */
const NUMBERED_ID = /^(.*_)(\d{4}|[1-9]\d{4,8})$/;
const NO_NUMBER = -1;

/**
 * A day's apps, by their place in the order in which they came. None can be priced before the day's capacity is known,
 * and there can be a million, so each is kept as a few numbers.
 */
export class AppList {
  /** Resource-seconds, by resource. */
  readonly use = new Map<string, number[]>();
  private readonly idStarts: string[] = [];
  private readonly idNumbers: number[] = [];
  private readonly states: number[] = [];

  get size(): number {
    return this.states.length;
  }

  /** Gives the app's place. */
  add(id: string, used: Amounts, outcome: Outcome, spansDays: boolean): number {
    const place = this.size;
    for (const resource in used) {
      const column = entryOf(this.use, resource, () => []);
      while (column.length < place) column.push(0);
      column.push(used[resource] as number);
    }
    const parts = NUMBERED_ID.exec(id);
    const start = parts?.[1] ?? id;
    // Nearly every id starts as the one before it does, and then they share that text.
    const lastStart = this.idStarts.at(-1);
    this.idStarts.push(start === lastStart ? lastStart : start);
    this.idNumbers.push(parts ? Number(parts[2]) : NO_NUMBER);
    this.states.push(2 * OUTCOMES.indexOf(outcome) + Number(spansDays));
    return place;
  }

  idOf(place: number): string {
    const number = this.idNumbers[place];
    return this.idStarts[place] + (number === NO_NUMBER ? '' : String(number).padStart(4, '0'));
  }

  outcomeOf(place: number): Outcome {
    return OUTCOMES[Math.floor((this.states[place] as number) / 2)] as Outcome;
  }

  spansDays(place: number): boolean {
    return (this.states[place] as number) % 2 === 1;
  }
}
