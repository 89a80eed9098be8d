import { combine } from '../lib/actions/combine.js';
import { writePage } from '../lib/actions/page.js';
import { publishNewest, refreshMonth } from '../lib/actions/refresh-month.js';
import { draftStatement, issueStatement, outlineOf, storeDraft } from '../lib/actions/statement.js';
import { UserError } from '../lib/base/errors.js';
import { checkMonth, previousMonth, utcMonth } from '../lib/base/month.js';
import { combinedKey, stampKey } from '../lib/store/keys.js';
import { tableNamed } from '../lib/tables/index.js';
import { leaderBoardTable } from '../lib/tables/leader-board.js';
import { billAction } from './bill.js';
import { budgetsAction } from './budgets.js';
import type { Invocation } from './invocation.js';
import { type RequestFields, readRequest } from './request.js';

const ACTIONS = {
  combine: ['table', 'from', 'to', 'cluster'],
  statement: ['month', 'cluster', 'issue', 'reason'],
  page: ['from', 'to', 'cluster'],
  refresh: ['month'],
  bill: ['month', 'force'],
  budgets: [],
} as const;

/** The answer names the files instead of containing them, because Lambda limits an answer to 6 MB. */
export interface CombinerAnswer {
  /** The address of the store that holds the keys. */
  store: string;
  keys: string[];
}

type Written = Pick<CombinerAnswer, 'keys'> & Record<string, unknown>;

export async function answerCombinerRequest(event: unknown, invocation: Invocation): Promise<CombinerAnswer> {
  const { action, ...request } = readRequest(event, ACTIONS);
  invocation.log.appendKeys({ action, cluster: request.cluster });
  const work = {
    combine: combineTable,
    statement: writeStatement,
    page,
    refresh,
    bill: billAction,
    budgets: budgetsAction,
  };
  const written = await work[action](request, invocation);
  if (written.keys.length > 0) invocation.log.info('Wrote files', { keys: written.keys });
  return { store: invocation.store.locate(''), ...written };
}

/** Each different request has a key of its own, so that a narrow one never replaces a wide one. */
function keyOf(name: string, { from, to, cluster }: RequestFields, extension: string): string {
  const range = `${from ? `_from_${from}` : ''}${to ? `_to_${to}` : ''}`;
  return combinedKey(`${name}${range}.${extension}`, cluster);
}

async function combineTable(request: RequestFields, { store, now }: Invocation): Promise<Written> {
  const key = keyOf(tableNamed(request.table ?? leaderBoardTable.name).name, request, 'csv');
  const draft = store.draft(key);
  try {
    const outcome = await combine(store, request, (chunk) => draft.write(chunk), now());
    await draft.commit();
    return { keys: [key], ...outcome };
  } finally {
    await draft.discard();
  }
}

async function writeStatement(request: RequestFields, { store, now }: Invocation): Promise<Written> {
  const scope = { month: checkMonth(request.month ?? previousMonth(utcMonth(now()))), cluster: request.cluster };
  if (request.reason !== undefined && !request.issue) throw new UserError('A "reason" goes with "issue": true.');
  const issued = request.issue ? await issueStatement({ store, now }, scope, request.reason) : undefined;
  let statement = issued?.statement;
  // The draft is rewritten after issuing too, because it shows what has changed since the last revision.
  const draftKeys = await publishNewest(store, stampKey(scope.month, scope.cluster ?? '*'), now, async () => {
    const draft = await draftStatement(store, scope, now());
    if (!issued) statement = draft;
    return () => storeDraft(store, draft);
  });
  return { keys: issued?.keys ?? draftKeys, isNew: issued?.isNew, statement: statement && outlineOf(statement) };
}

async function page(request: RequestFields, { store, now }: Invocation): Promise<Written> {
  const key = keyOf('page', request, 'html');
  await store.put(key, await writePage(store, request, now()));
  return { keys: [key] };
}

async function refresh({ month }: RequestFields, { store, now }: Invocation): Promise<Written> {
  return { keys: await refreshMonth(store, checkMonth(month ?? utcMonth(now())), now) };
}
