import { isDeepStrictEqual } from 'node:util';
import { ErrorWithNotes, UserError } from '../base/errors.js';
import { formatMoney } from '../base/money.js';
import { daysOfMonth, previousMonth } from '../base/month.js';
import { readBudgetStatuses } from '../chargeback/budget/read-statuses.js';
import { type BudgetFigures, budgetFiguresOf } from '../chargeback/budget/status.js';
import { TeamDays } from '../chargeback/budget/team-days.js';
import { priceListOf } from '../chargeback/price-lists.js';
import { billNotes } from '../chargeback/statement/bill-lines.js';
import { areNamedIn } from '../chargeback/statement/gaps.js';
import { notesOf, ratesOf } from '../chargeback/statement/notes.js';
import { type MonthFigures, readMonth } from '../chargeback/statement/read-month.js';
import { encodeRevision } from '../chargeback/statement/revision-file.js';
import {
  costsByUser,
  type Statement,
  type StatementScope,
  sectionsOf,
  teamChanges,
} from '../chargeback/statement/statement.js';
import { teamPart, teamsIn } from '../chargeback/statement/team-part.js';
import { describeGaps } from '../clusters/gaps.js';
import type { Store } from '../store/store.js';
import { storedText } from '../tables/csv.js';
import { type BillOutcome, followBills } from './bill.js';
import {
  FILE_FORMATS,
  folderOf,
  newestRevisionNumber,
  readRevision,
  revisionKey,
  storeRevisionFiles,
} from './statement-files.js';
import type { StoreTask } from './task.js';
import { storeTeamDrafts, storeTeamRevisions } from './team-files.js';

export { readRevision, statementFile } from './statement-files.js';
export type { Statement, StatementScope };

const LONGEST_REASON = 500;

export interface Issue {
  statement: Statement;
  keys: string[];
  /** False if the newest revision already had these figures, so that no new one was issued. */
  isNew: boolean;
  /** The outcome of reading the bill before issuing. */
  bills?: BillOutcome;
}

/** A statement without its lines. */
export interface Outline extends StatementScope {
  revision: number | 'draft';
  /** Every day of the month is closed, complete and priced. */
  whole: boolean;
  notes: string[];
  rates: string[];
  /** By currency. */
  totals: Record<string, string>;
  changes: { team: string; currency: string; issued: string; now: string }[];
  budgets?: BudgetFigures[];
  /** Each bill's reconciliation, by the names of its parts. */
  bills?: { bill: string; currency: string; state: string; parts: Record<string, string> }[];
}

function isUnchanged(issued: Statement, figures: MonthFigures): boolean {
  // Release 0.1.0 worded its gaps otherwise, and called days missing on which the cluster did not exist.
  const hasSameGaps = issued.groups
    ? isDeepStrictEqual(issued.gaps, figures.gaps)
    : areNamedIn(figures.gaps, issued.gaps);
  return hasSameGaps && isDeepStrictEqual([issued.charges, issued.bills], [figures.charges, figures.bills]);
}

/**
 * Returns the newest revision if nothing has changed since, and otherwise a draft. It prices nothing. If settings are
 * given, the days' prices are compared with them instead of with the stored price list.
 */
export async function draftStatement(
  store: Store,
  { month, cluster }: StatementScope,
  now: number,
  { chargeback, listed }: Pick<StoreTask, 'chargeback' | 'listed'> = {},
): Promise<Statement> {
  const scope = { month, cluster };
  const newest = await newestRevisionNumber(store, scope);
  const issued = newest > 0 ? await readRevision(store, scope, newest) : undefined;
  const list = chargeback && priceListOf(chargeback);
  const teamDays = new TeamDays();
  const budgets = async (): Promise<Statement['budgets']> => {
    const statuses = await readBudgetStatuses(store, month, now, chargeback, teamDays);
    return statuses.length > 0 ? statuses : undefined;
  };
  const figures = await readMonth(store, scope, now, {
    given: (name) => ((listed?.includes(name) ?? true) ? list : undefined),
    teamDays,
  });
  if (issued && isUnchanged(issued, figures))
    return { ...issued, priceDoubts: figures.priceDoubts, budgets: await budgets() };

  const before = await readMonth(store, { month: previousMonth(month), cluster }, now, {
    isForComparing: true,
    teamDays,
  });
  const previous = { month: previousMonth(month), hasGaps: before.gaps.length > 0, costs: costsByUser(before.charges) };
  const since = issued?.revision && {
    revision: issued.revision,
    changes: teamChanges(issued.charges, figures.charges),
  };
  return { ...scope, ...figures, budgets: await budgets(), previous, since };
}

/** Refuses a month that has no cost and never had any. */
export function checkHasCost(store: Store, statement: Statement): void {
  const { month, cluster, charges, gaps, groups, since } = statement;
  if (charges.length > 0 || since) return;
  const what = `${month}${cluster ? ` for ${cluster}` : ''}`;
  const unbilled = gaps.filter(({ kind }) => kind === 'awaiting' || kind === 'unbilled');
  if (unbilled.length > 0) {
    throw new ErrorWithNotes(`No day of ${what} has a cost from the bill yet.`, [
      ...describeGaps(unbilled, groups),
      ...billNotes(statement),
    ]);
  }
  if (!gaps.some(({ kind }) => kind === 'imported' || kind === 'unpriced')) {
    throw new ErrorWithNotes(
      `${store.locate('')} has no day of ${what}. Check --month, --store and --cluster.`,
      describeGaps(gaps, groups),
    );
  }
  if (!gaps.some((gap) => gap.kind === 'unpriced')) {
    throw new UserError(`${what} has only days from the old tool, which have no cost.`);
  }
  throw new UserError(
    `No day of ${what} has a cost. Set chargeback.prices, then run "yarn-usage price --config FILE --month ${month}". ` +
      'If the settings are in ./yarn-usage.yaml, --config is not needed.',
  );
}

/** Refuses a team of which the statement knows nothing, as its name is most likely mistyped. */
export function statementOfTeam(statement: Statement, name: string): Statement {
  const { month, cluster } = statement;
  const team = storedText(name);
  if (teamsIn(statement).includes(team)) return teamPart(statement, team);
  throw new UserError(
    `The team ${JSON.stringify(name)} has no cost in ${month}${cluster ? ` on ${cluster}` : ''} or the month before. ` +
      'Case matters. The statement without --team names every team.',
  );
}

/**
 * Overwrites the month's draft files and, if the statement is for all clusters, each team's. Returns the keys of the
 * month's files, and the teams. A month that never had a cost gets no files.
 */
export async function storeDrafts(store: Store, statement: Statement): Promise<{ keys: string[]; teams: string[] }> {
  const folder = folderOf(statement);
  const keys: string[] = [];
  if (statement.charges.length === 0 && !(await store.get(`${folder}draft.csv`))) return { keys, teams: [] };
  for (const { suffix, render } of Object.values(FILE_FORMATS)) {
    await store.put(`${folder}draft.${suffix}`, render(statement));
    keys.push(`${folder}draft.${suffix}`);
  }
  return { keys, teams: statement.cluster === undefined ? await storeTeamDrafts(store, statement) : [] };
}

export async function storeDraft(store: Store, statement: Statement): Promise<string[]> {
  return (await storeDrafts(store, statement)).keys;
}

/** Sweeps and reads the bill first, so that nothing is left out that the store could know. */
export async function issueStatement(task: StoreTask, scope: StatementScope, reason?: string): Promise<Issue> {
  if (reason?.trim() === '' || (reason?.length ?? 0) > LONGEST_REASON) {
    throw new UserError(`The reason must be some text, of at most ${LONGEST_REASON} characters.`);
  }
  const { sweepStore } = await import('./sweep.js');
  await sweepStore(task, { ...daysOfMonth(scope.month), cluster: scope.cluster });
  // The days were priced with the stored price lists, so those also decide which bills to read.
  const bills = await followBills(
    { ...task, chargeback: undefined },
    { ...daysOfMonth(scope.month), cluster: scope.cluster },
  );
  if (bills.error) throw new UserError(`Nothing was issued. ${bills.error.message}`);
  return { ...(await issue(task, scope, reason?.trim())), bills };
}

/** Stores the month as its next revision, unless the newest already has these figures. Nothing is ever overwritten. */
async function issue(task: StoreTask, scope: StatementScope, reason: string | undefined): Promise<Issue> {
  const { store } = task;
  const now = task.now();
  let statement = await draftStatement(store, scope, now, task);
  checkHasCost(store, statement);
  let number = statement.revision?.number;
  const isNew = number === undefined;
  if (number === undefined) {
    number = (statement.since?.revision.number ?? 0) + 1;
    statement = {
      ...statement,
      revision: { number, issuedAt: `${new Date(now).toISOString().slice(0, 19)}Z`, reason },
    };
    const key = revisionKey(scope, number, 'json');
    if (!(await store.putIfAbsent(key, encodeRevision(statement)))) {
      // Another run took the number. If its revision has the same figures, the next attempt returns it.
      await readRevision(store, scope, number);
      return issue(task, scope, reason);
    }
  }
  // This is done for an existing revision too, in case the run that issued it stopped here.
  const keys = [revisionKey(scope, number, 'json'), ...(await storeRevisionFiles(store, statement, number))];
  if (scope.cluster === undefined) await storeTeamRevisions(store, statement);
  return { statement, keys, isNew };
}

export function outlineOf(statement: Statement): Outline {
  const { month, cluster, revision, gaps, charges, since, bills } = statement;
  return {
    month,
    cluster,
    revision: revision?.number ?? 'draft',
    whole: gaps.length === 0 && charges.length > 0,
    notes: notesOf(statement),
    rates: ratesOf(statement),
    totals: Object.fromEntries(sectionsOf(statement).map(({ name, cost }) => [name, formatMoney(cost, name)])),
    changes: (since?.changes ?? []).map(({ team, currency, issued, now }) => ({
      team,
      currency,
      issued: formatMoney(issued, currency),
      now: formatMoney(now, currency),
    })),
    budgets: statement.budgets?.map(budgetFiguresOf),
    bills: bills?.map(({ bill, currency, state, parts }) => ({
      bill,
      currency,
      state,
      parts: Object.fromEntries(parts.map(({ part, cost }) => [part, formatMoney(cost, currency)])),
    })),
  };
}
