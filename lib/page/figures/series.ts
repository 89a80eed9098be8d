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

/** One measure's series for many people, who are numbered from 0. A map for each person would take far longer to reach. */
export class SeriesByPerson {
  private readonly series: (Float64Array | undefined)[] = [];

  constructor(private readonly days: number) {}

  add(person: number, index: number, value: number): void {
    if (value === 0) return;
    while (this.series.length <= person) this.series.push(undefined);
    this.series[person] ??= new Float64Array(this.days);
    addAt(this.series[person], index, value);
  }

  /** Undefined for somebody who has none of this measure. */
  of(person: number): Float64Array | undefined {
    return this.series[person];
  }
}
