import { money } from '../../base/money.js';
import { gigabyteHours } from '../../queues/explain/words.js';
import { UNPRICED, type UsageDay, type UsageRow } from '../usage.js';

/** A month, for the figures that are given for one. */
export const MONTH_DAYS = 30;

/**
 * Something to cut. No money is counted twice. Findings about jobs count separate parts of the jobs' own use, and
 * findings about clusters count only capacity that no app held. Unused allocation counts only the use that is left
 * after the findings about jobs.
 */
export interface Finding {
  kind: 'failing job' | 'dearer job' | 'idle session' | 'unused allocation' | 'cluster size' | 'start-up' | 'idle tail';
  /** A job, a cluster or a group. */
  subject: string;
  team: string;
  /** Empty for a cluster. */
  user: string;
  currency: string;
  /** In cents, or in MB-seconds where the days have no price. So is every `amount` in this folder. */
  monthly: number;
  /** The evidence points to it, and does not prove it. */
  isHint: boolean;
  evidence: string;
  advice: string;
}

/** Turns an amount that arose from a date to the period's end into one for a month. */
export type Monthly = (amount: number, where: Pick<UsageDay, 'group' | 'currency'>, since?: string) => number;

/** A row's own use, without its share of idle capacity. */
export function ownAmount(row: UsageRow, currency: string): number {
  return currency === UNPRICED ? row.memorySeconds : row.cost - row.idleCost;
}

export function failedAmount(row: UsageRow, currency: string): number {
  return currency === UNPRICED ? row.failedMemorySeconds : row.failedCost;
}

export function amountInWords(amount: number, currency: string): string {
  return currency === UNPRICED ? gigabyteHours(amount) : `${money(BigInt(Math.round(amount)), currency)} ${currency}`;
}
