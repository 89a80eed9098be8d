import type { Command } from 'commander';
import { DIMENSIONS } from '../../analysis/usage.js';
import { collect, FROM, OUT, storeCommand, TO } from './flags.js';

const MONTH = ['--month <month>', 'as YYYY-MM'] as const;
const FORMAT = ['--format <format>', 'table, csv or json (default: table, or what the name in --out says)'] as const;
const LIMIT = ['--limit <lines>', 'a number or "all" (default: 20 in a table, and all in CSV and JSON)'] as const;
const FILTERS = ['team', 'user', 'job', 'app', 'queue', 'type', 'group'];

export function addAnswerCommands(program: Command): void {
  const top = storeCommand(program, 'top', 'Rank usage and cost (default: the last four weeks in the store)')
    .option('--by <dimensions>', `any of ${DIMENSIONS.join(', ')}, with commas between (default: user)`, collect)
    .option(...FROM)
    .option(...TO)
    .option(...MONTH)
    .option('--day <day>', 'one day')
    .option('--compare', 'compare with the period before')
    .option('--now', 'who holds what at the newest poll (default: by user and app)')
    .option(...LIMIT)
    .option(...FORMAT)
    .option(...OUT)
    .action(async (options) => (await import('../top.js')).runTop(options));
  for (const name of FILTERS)
    top.option(`--${name} <name>`, `only this ${name}; * is a wildcard; repeat it for more`, collect);
  storeCommand(program, 'savings', 'List what to cut, largest first (default: the last four weeks in the store)')
    .option('--team <name>', "only this team's findings", collect)
    .option('--user <name>', "only this person's findings", collect)
    .option(...FROM)
    .option(...TO)
    .option(...MONTH)
    .option(...LIMIT)
    .option(...FORMAT)
    .option(...OUT)
    .action(async (options) => (await import('../savings.js')).runSavings(options));
  storeCommand(program, 'page', 'Write one HTML page that opens offline (default: the last four weeks in the store)')
    .option(...FROM)
    .option(...TO)
    .option(...MONTH)
    .option('--team <name>', 'a page that holds nothing of any other team')
    .option('--out <file>', 'where to write it', 'yarn-usage.html')
    .action(async (options) => (await import('../page.js')).runPage(options));
  storeCommand(program, 'explain', "Say why a bill moved, or why a user's or a queue's jobs were slow on a day")
    .option('--team <name>', "explain this team's bill (default period: the newest day's month)")
    .option(...MONTH)
    .option(...FROM)
    .option(...TO)
    .option(...LIMIT)
    .option(...FORMAT)
    .option(...OUT)
    .option('--user <name>', "explain this user's apps or, with --month or --from, this user's bill")
    .option('--queue <name>', "a full path, or a leaf's name")
    .option('--day <day>', 'YYYY-MM-DD, today or yesterday (default: the newest written)')
    .option(
      '--set <setting=value>',
      'try user-limit-factor=N or minimum-user-limit-percent=N; changes nothing',
      collect,
    )
    .action(async (options) => (await import('../explain.js')).runExplain(options));
  storeCommand(program, 'combine', "Join a table's daily files into one CSV")
    .option(
      '--table <name>',
      'leader_board (default), apps, usage, capacity, summary, cost, app_cost, jobs, queues or user_limits',
    )
    .option(...FROM)
    .option(...TO)
    .option(...OUT)
    .action(async (options) => (await import('../combine.js')).runCombine(options));
}
