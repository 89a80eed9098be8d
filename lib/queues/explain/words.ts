import { counted, duration } from '../../base/words.js';
import type { WaitFigures } from '../../tables/queue-row.js';
import type { queuesTable } from '../../tables/queues.js';
import type { StoredRow } from '../../tables/table.js';
import type { userLimitsTable } from '../../tables/user-limits.js';

export type StoredQueue = StoredRow<typeof queuesTable>;
export type StoredLimit = StoredRow<typeof userLimitsTable>;

export type NumberColumn<Row> = { [Name in keyof Row]: Row[Name] extends number | undefined ? Name : never }[keyof Row];

/** An empty cell becomes NaN, which fails every comparison, so no sentence mentions it. */
export function figure<Row>(row: Row | undefined, column: NumberColumn<Row>): number {
  return (row?.[column] as number | undefined) ?? Number.NaN;
}

export function number(value: number, decimals = 0): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: decimals });
}

export function size(megabytes: number, vcores = Number.NaN): string {
  const memory =
    megabytes < 1024 ? `${number(megabytes)} MB` : `${number(megabytes / 1024, megabytes < 1000 * 1024 ? 1 : 0)} GB`;
  return Number.isNaN(vcores) ? memory : `${memory} and ${counted(vcores, 'vcore')}`;
}

export function gigabyteHours(megabyteSeconds: number): string {
  const amount = megabyteSeconds / 1024 / 3600;
  if (amount > 0 && amount < 0.01) return 'under 0.01 GB-hours';
  const digits = number(amount, amount < 10 ? 2 : 0);
  return `${digits} GB-hour${digits === '1' ? '' : 's'}`;
}

/** `a, b and c`, or `a, b and 7 more`. */
export function list(items: readonly string[], most = 5): string {
  const shown = items.length > most ? [...items.slice(0, most), `${number(items.length - most)} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : (shown[0] ?? '');
}

export function waitsSentence(launched: number, { p50, p95, max }: WaitFigures): string {
  if (launched === 1) return `The one app launched that day waited ${duration(max)} for its application master.`;
  const median = `The ${number(launched)} apps launched that day waited a median of ${duration(p50)}`;
  return `${median} for their application master; the 95th percentile was ${duration(p95)} and the longest wait ${duration(max)}.`;
}

export function stillWaitingSentence(apps: number, closed: boolean): string | false {
  return apps > 0 && `${counted(apps, 'app')} had not been launched by ${closed ? "the day's end" : 'the last poll'}.`;
}

export function preemptionSentence(
  who: string,
  containers: number,
  masters: number,
  lostMegabyteSeconds: number,
): string | false {
  const lost = [
    containers > 0 && counted(containers, 'container'),
    masters > 0 && counted(masters, 'application master'),
  ];
  const work = lostMegabyteSeconds > 0 ? `, which threw away ${gigabyteHours(lostMegabyteSeconds)} of work` : '';
  return containers + masters > 0 && `${who} lost ${lost.filter(Boolean).join(' and ')} to preemption${work}.`;
}

/** Sentences that apply, as one paragraph; none if none does. */
export function paragraph(...sentences: (string | false | undefined)[]): string[] {
  const text = sentences.filter(Boolean).join(' ');
  return text ? [text] : [];
}
