import { groupBy } from '../../base/collections.js';
import { someOf } from '../../base/words.js';
import { describeDates, describeGaps } from '../../clusters/gaps.js';
import { exclusionNote } from '../../clusters/survey.js';
import { billNotes } from './bill-lines.js';
import { currenciesOf, type Statement } from './statement.js';

/** All that a reader must know before trusting the figures. */
export function notesOf(statement: Statement): string[] {
  const { gaps, groups, priceDoubts = [], excluded = [], previous, since, revision } = statement;
  const notes = [
    ...describeGaps([...gaps, ...priceDoubts], groups),
    ...exclusionNote(excluded),
    ...billNotes(statement),
  ];
  if (revision?.reason) notes.unshift(`The reason for revision ${revision.number}: ${revision.reason}`);
  const currencies = currenciesOf(statement);
  if (currencies.length > 1) {
    notes.push(`The month has costs in ${currencies.join(' and ')}. Each has its own total; nothing is converted.`);
  }
  const others = [...new Set(previous.costs.map((each) => each.currency))].filter((each) => !currencies.includes(each));
  if (others.length > 0 && currencies.length > 0)
    notes.push(`The costs of ${previous.month} in ${others.join(' and ')} are not compared.`);
  if (previous.hasGaps && previous.costs.length > 0) {
    notes.push(`${previous.month}, the month compared with, has days that are not complete.`);
  }
  if (since && statement.team !== undefined && since.changes.length === 0) {
    notes.push(
      `The team's total is the same as in revision ${since.revision.number}, issued ${since.revision.issuedAt}.`,
    );
  } else if (since) {
    const what = since.changes.length > 0 ? 'The figures have' : "No team's total has moved, but the details have";
    notes.push(`${what} changed since revision ${since.revision.number}, issued ${since.revision.issuedAt}.`);
  }
  return notes;
}

const MOST_GROUPS_NAMED = 8;

/** The prices behind the figures, a line for each. */
export function ratesOf({ rates = [] }: Statement): string[] {
  const byPrice = groupBy(rates, (rate) => rate.price);
  return [...byPrice].map(([price, uses]) => {
    const where = uses.map((use) => `${use.group} ${describeDates(use)}`);
    return `${price}: ${someOf(where, { most: MOST_GROUPS_NAMED })}`;
  });
}
