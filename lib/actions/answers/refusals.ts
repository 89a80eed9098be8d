import { nameOfPeriod, type Period } from '../../analysis/periods.js';
import type { Filters } from '../../analysis/usage.js';
import { ErrorWithNotes, UserError } from '../../base/errors.js';
import type { Store } from '../../store/store.js';
import type { UsageReader } from './usage-reader.js';

const MOST_NOTES = 2;

function refusal(problem: string, notes: readonly string[]): UserError {
  return new ErrorWithNotes(problem, notes.slice(0, MOST_NOTES));
}

/** An empty answer would read as no usage. */
export function noDaysIn(store: Store, period: Period & { cluster?: string }, notes: readonly string[]): UserError {
  const advice = 'Check the store, the cluster and the dates; "yarn-usage report" writes days from the polls.';
  return refusal(
    `${store.locate('')} has no day${period.cluster ? ` of ${period.cluster}` : ''} in ${nameOfPeriod(period)}. ${advice}`,
    notes,
  );
}

/** For answers that use only written days. If no day has closed yet, the user has not mistyped anything. */
export function noWrittenDaysIn(store: Store, period: Period & { cluster?: string }, reader: UsageReader): UserError {
  const { gaps } = reader.survey;
  if (gaps.length === 0 || gaps.some(({ kind }) => kind !== 'open')) return noDaysIn(store, period, reader.notes());
  return new UserError(
    `No day in ${nameOfPeriod(period)} has closed yet, and this answer needs whole days. "yarn-usage top" shows today so far.`,
  );
}

export function noWholeDaysIn(period: Period, notes: readonly string[]): UserError {
  return refusal(`No day in ${nameOfPeriod(period)} is whole, so there is nothing to base an answer on.`, notes);
}

export function noCostIn(period: Period, notes: readonly string[]): UserError {
  const advice =
    'Choose other days, or price stored ones with "yarn-usage price". "yarn-usage top" ranks usage that has no price.';
  return refusal(
    `A bill is compared with the period before, and no day in ${nameOfPeriod(period)} has a cost. ${advice}`,
    notes,
  );
}

/** A misspelt name must not read as one that cost nothing. */
export function nothingMatches(filters: Filters, period: Period, notes: readonly string[]): UserError {
  const flags = Object.entries(filters).map(
    ([name, values]) => `--${name} ${values.map((v) => JSON.stringify(v)).join(' or ')}`,
  );
  const advice = `"yarn-usage top --by ${Object.keys(filters).join(',')}" lists the names.`;
  return refusal(`Nothing in ${nameOfPeriod(period)} matches ${flags.join(' with ')}. ${advice}`, notes);
}
