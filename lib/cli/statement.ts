import {
  checkHasCost,
  draftStatement,
  issueStatement,
  readRevision,
  type Statement,
  type StatementScope,
  statementFile,
  statementOfTeam,
} from '../actions/statement.js';
import type { FileFormat } from '../actions/statement-files.js';
import type { StoreTask } from '../actions/task.js';
import { UserError } from '../base/errors.js';
import { keepHeapSmall } from '../base/heap.js';
import { previousMonth } from '../base/month.js';
import { notesOf } from '../chargeback/statement/notes.js';
import { tellBills } from './bill.js';
import { type CommonOptions, openContext } from './common.js';
import { dayLine } from './day-view.js';
import { checkOutName, withOutput } from './output.js';
import { statementLines } from './statement-view.js';
import { safeText, warn } from './terminal.js';

export interface StatementOptions extends CommonOptions {
  month?: string;
  team?: string[];
  format?: string;
  out?: string;
  issue?: boolean;
  reason?: string;
  revision?: string;
}

const ENDINGS = { table: 'txt', csv: 'csv', focus: 'csv', html: 'html' } as const;

export async function runStatement(options: StatementOptions): Promise<void> {
  // Otherwise the garbage from thousands of users' files takes the heap past 256 MiB within seconds.
  if (options.issue) keepHeapSmall(0);
  const format = formatOf(options);
  checkOutName(options.out, ENDINGS[format]);
  const [team, ...others] = options.team ?? [];
  if (others.length > 0) throw new UserError('--team takes one team, as its statement holds nothing of any other.');
  if (team !== undefined && options.issue) {
    throw new UserError(
      "--issue makes one revision for all teams. Issue it without --team, and then ask for a team's part.",
    );
  }
  const { store, task, cluster } = await openContext(options);
  const whole = await chooseStatement(task, { month: options.month ?? lastMonth(), cluster }, options);
  const statement = team === undefined ? whole : statementOfTeam(whole, team);
  const body =
    format === 'table'
      ? `${statementLines(statement).map(safeText).join('\n')}\n`
      : await statementFile(store, statement, format);
  await withOutput(options.out, (write) => write(body));
  // Whoever sends a file on must not have to open it to learn that days are missing.
  if (format !== 'table' || options.out) for (const note of notesOf(statement)) warn(`Note: ${note}`);
  if (options.out) warn(`Wrote the statement for ${statement.month} to ${options.out}`);
}

function formatOf({ format, out = '' }: StatementOptions): FileFormat | 'table' {
  if (format === 'table' || format === 'csv' || format === 'focus' || format === 'html') return format;
  if (format !== undefined) throw new UserError(`--format ${JSON.stringify(format)} is not table, csv, focus or html.`);
  if (/\.html?$/i.test(out)) return 'html';
  if (/\.focus\.csv$/i.test(out)) return 'focus';
  return /\.csv$/i.test(out) ? 'csv' : 'table';
}

function lastMonth(): string {
  const today = new Date();
  return previousMonth(`${today.getFullYear()}-${String(today.getMonth() + 1).padStart(2, '0')}`);
}

async function chooseStatement(task: StoreTask, scope: StatementScope, options: StatementOptions): Promise<Statement> {
  const { store } = task;
  if (options.reason !== undefined && !options.issue)
    throw new UserError('--reason says why a revision is made, so it needs --issue.');
  if (options.revision !== undefined) {
    if (options.issue) throw new UserError('--revision shows an issued statement, and --issue makes one. Give either.');
    if (!/^[1-9]\d{0,8}$/.test(options.revision)) throw new UserError('--revision takes a number, from 1.');
    return readRevision(store, scope, Number(options.revision));
  }
  if (options.issue) {
    const { statement, keys, isNew, bills } = await issueStatement(
      { ...task, onDay: (day) => warn(`Wrote ${dayLine(day)}`) },
      scope,
      options.reason,
    );
    if (bills) tellBills(bills, warn);
    const number = statement.revision?.number;
    warn(
      isNew
        ? `Issued revision ${number}:`
        : `Nothing has changed since revision ${number}, so no new revision was issued:`,
    );
    for (const key of keys) warn(`  ${store.locate(key)}`);
    if (!isNew && options.reason) warn('The reason was not recorded, as no revision was made.');
    return statement;
  }
  const statement = await draftStatement(store, scope, task.now(), task);
  checkHasCost(store, statement);
  return statement;
}
