import { entryOf } from '../../base/collections.js';

/** Figures by the index of the date, for each measure: a resource's seconds, or a currency's cents. */
export type Daily = Map<string, Float64Array>;

export function seriesOf(daily: Daily, measure: string, days: number): Float64Array {
  return entryOf(daily, measure, () => new Float64Array(days));
}

export function addAt(series: Float64Array, index: number, value: number): void {
  series[index] = (series[index] as number) + value;
}

/** A single part is handed back as it is, which spares a copy for each of thousands of people. */
export function sumDaily(parts: readonly { daily: Daily }[]): Daily {
  if (parts.length === 1) return (parts[0] as { daily: Daily }).daily;
  const sum: Daily = new Map();
  for (const { daily } of parts) {
    for (const [measure, series] of daily) {
      const target = seriesOf(sum, measure, series.length);
      for (let index = 0; index < series.length; index++) addAt(target, index, series[index] as number);
    }
  }
  return sum;
}

/**
 * One measure of many people, who are numbered from 0. It keeps each date's figures side by side, because adding a day
 * to thousands of separate series takes several times as long.
 */
export class FiguresByDate {
  private dates: Float64Array[];
  /** How many people a date's figures have room for. */
  private room = 0;

  constructor(days: number) {
    this.dates = new Array(days).fill(new Float64Array(0));
  }

  add(index: number, person: number, value: number): void {
    if (value === 0) return;
    if (person >= (this.dates[index] as Float64Array).length) this.widen(index, person);
    addAt(this.dates[index] as Float64Array, person, value);
  }

  /** The series of each person who has any of this measure. The figures are then given up, to halve the memory. */
  takeSeries(): Map<number, Float64Array> {
    const { dates } = this;
    this.dates = [];
    const all = new Map<number, Float64Array>();
    for (let person = 0; person < this.room; person++) {
      let series: Float64Array | undefined;
      for (let index = 0; index < dates.length; index++) {
        const value = (dates[index] as Float64Array)[person];
        if (!value) continue;
        series ??= new Float64Array(dates.length);
        series[index] = value;
      }
      if (series) all.set(person, series);
    }
    return all;
  }

  private widen(index: number, person: number): void {
    if (person >= this.room) this.room = Math.ceil(1.2 * (person + 1));
    const wider = new Float64Array(this.room);
    wider.set(this.dates[index] as Float64Array);
    this.dates[index] = wider;
  }
}
