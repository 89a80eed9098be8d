import { groupBy } from '../../base/collections.js';
import { someOf } from '../../base/words.js';
import { describeDates, describeGaps } from '../../clusters/gaps.js';
import { exclusionNote } from '../../clusters/survey.js';
import { billNotes } from './bill-lines.js';
import { currenciesOf, type Statement } from './statement.js';

/** All that a reader must know before trusting the figures. */
export function notesOf(statement: Statement): string[] {
  return [...reasonNotes(statement), ...completenessNotes(statement), ...changeNotes(statement)];
}

/** Why the revision was issued, if a reason was given. */
export function reasonNotes({ revision }: Statement): string[] {
  return revision?.reason ? [`The reason for revision ${revision.number}: ${revision.reason}`] : [];
}

/** What is missing from the figures, or makes them hard to compare. */
export function completenessNotes(statement: Statement): string[] {
  const { gaps, groups, priceDoubts = [], excluded = [], previous } = statement;
  const notes = [
    ...describeGaps([...gaps, ...priceDoubts], groups),
    ...exclusionNote(excluded),
    ...billNotes(statement),
  ];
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
  return notes;
}

/** How the figures differ from the last revision. */
export function changeNotes({ since, team }: Statement): string[] {
  if (!since) return [];
  const last = `revision ${since.revision.number}, issued ${since.revision.issuedAt}`;
  if (since.changes.length > 0) return [`The figures have changed since ${last}.`];
  if (team !== undefined) return [`The team's total is the same as in ${last}.`];
  return [`No team's total has moved, but the details have changed since ${last}.`];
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
