import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../base/errors.js';
import { parseJson } from '../base/json.js';
import { daysOfMonth, nextMonth } from '../base/month.js';
import { type BudgetStatus, budgetFiguresOf } from '../chargeback/budget/status.js';
import { chooseDays } from '../clusters/survey.js';
import { statementHtml } from '../page/statement.js';
import { monthKey, type StoredDay, stampKey } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { budgetStampKey } from '../store/team-keys.js';
import { csvHeader } from '../tables/csv.js';
import { leaderBoardTable } from '../tables/leader-board.js';
import { listDays } from '../tables/stored-days.js';
import { combine } from './combine.js';
import { type TeamPage, writeAllPages } from './page.js';
import { draftStatement, type Statement, storeDrafts } from './statement.js';
import { storeTeamPages } from './team-files.js';

const ROUNDS = 5;

/** Stores what was prepared, and gives the keys. */
type Publish = () => Promise<string[]>;

/** A month whose days have all been taken out still has the files that were made of them. */
async function isInUse(store: Store, month: string): Promise<boolean> {
  return (await listDays(store, daysOfMonth(month))).length > 0 || (await store.get(stampKey(month))) !== undefined;
}

/** The months of these days and, as a statement compares with the month before, the next of each, if they are in use. */
export async function monthsToRefresh(store: Store, days: readonly Pick<StoredDay, 'date'>[]): Promise<string[]> {
  const touched = days.map(({ date }) => date.slice(0, 7));
  const months: string[] = [];
  for (const month of new Set([...touched, ...touched.map(nextMonth)].sort())) {
    if (await isInUse(store, month)) months.push(month);
  }
  return months;
}

/** Writes a month's combined leader board, draft statement and page, over all clusters, and each team's files. */
export function refreshMonth(store: Store, month: string, now: () => number): Promise<string[]> {
  return publishNewest(store, stampKey(month), now, async () => {
    const { from, to } = daysOfMonth(month);
    const last = (await chooseDays(store, { from, to })).days.at(-1);
    if (!last && (await store.get(stampKey(month)))) return prepareEmptyMonth(store, month, now());
    const range = { from, to: last?.date ?? to };
    const leaderBoard: Uint8Array[] = [];
    await combine(store, range, async (chunk) => void leaderBoard.push(Buffer.from(chunk)), now());
    const pages = writeAllPages(store, range, now());
    const files = {
      'leader_board.csv': Buffer.concat(leaderBoard.splice(0)),
      'page.html': ((await pages.next()).value as TeamPage).page,
    };
    const statement = await draftStatement(store, { month }, now());
    return () => storeMonth(store, statement, files, pages);
  });
}

/** With no day to draw, the statement stands in for each page. */
async function prepareEmptyMonth(store: Store, month: string, now: number): Promise<Publish> {
  const statement = await draftStatement(store, { month }, now);
  const files = { 'leader_board.csv': csvHeader(leaderBoardTable), 'page.html': statementHtml(statement) };
  return () => storeMonth(store, statement, files, []);
}

async function storeMonth(
  store: Store,
  statement: Statement,
  combined: Record<string, Buffer | string>,
  teamPages: AsyncIterable<TeamPage> | TeamPage[],
): Promise<string[]> {
  const keyOf = (name: string): string => monthKey(statement.month, name);
  for (const [name, body] of Object.entries(combined)) await store.put(keyOf(name), body);
  const { keys, teams } = await storeDrafts(store, statement);
  await storeTeamPages(store, statement, teams, teamPages);
  return [...Object.keys(combined).map(keyOf), ...keys];
}

/** Refreshes the month if a budget or a forecast has changed, which can happen without any new day. */
export async function refreshBudgets(
  store: Store,
  month: string,
  statuses: readonly BudgetStatus[],
  now: () => number,
): Promise<string[]> {
  const stamp = `${JSON.stringify(statuses.map(budgetFiguresOf))}\n`;
  if (((await store.get(budgetStampKey(month)))?.toString() ?? '[]\n') === stamp) return [];
  const keys = (await isInUse(store, month)) ? await refreshMonth(store, month, now) : [];
  await store.put(budgetStampKey(month), stamp);
  return keys;
}

/**
 * Ensures without a lock that overlapping runs leave the newest result. A day that changes meanwhile needs no care,
 * because it starts a run of its own. The stamp names the latest-begun run that has published. An earlier run gives way
 * to it. A run that finds another's stamp after publishing may have overwritten newer files, so it starts again.
 */
export async function publishNewest(
  store: Store,
  key: string,
  now: () => number,
  prepare: () => Promise<Publish>,
): Promise<string[]> {
  for (let round = 0; round < ROUNDS; round++) {
    const began = now();
    const stamp = `${JSON.stringify({ began, run: randomUUID() })}\n`;
    const publish = await prepare();
    const other = await store.get(key);
    const otherBegan = Number(other && parseJson(other)?.began);
    // A stamp from the future comes from a wrong clock, and would hold up every run.
    if (otherBegan > began && otherBegan <= now()) return [];
    if (!(await store.swap(key, other, stamp))) continue;
    const publishedFrom = performance.now();
    const keys = await publish();
    if ((await store.get(key))?.toString() === stamp) return keys;
    // The other run needs about as long as we did. If we took the stamp back before its end, it would start again too.
    await sleep(performance.now() - publishedFrom);
  }
  throw new UserError(`Other runs kept writing beside ${store.locate(key)} at the same moment. Try again.`);
}
