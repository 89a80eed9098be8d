import type { Command } from 'commander';
import { FORCE, FROM, pollingCommand, storeCommand, TO } from './flags.js';

export function addMeasuringCommands(program: Command): void {
  pollingCommand(program, 'poll', 'Take one poll, then write the days that have closed')
    .option('--polls-only', 'store polls and nothing else: the stack writes the days')
    .option('--final', 'the cluster is shutting down: close its open days')
    .action(async (options) => (await import('../poll.js')).runPoll(options));
  pollingCommand(
    program,
    'report',
    'Write and print days (default: the prior 7, and today so far), polling first if there is a ResourceManager',
  )
    .option(...FROM)
    .option(...TO)
    .option('--no-poll', 'use the stored polls alone')
    .option(...FORCE)
    .action(async (options) => (await import('../report.js')).runReport(options));
  pollingCommand(program, 'watch', 'Poll every five minutes and write each day as it closes')
    .option('--polls-only', 'store polls and nothing else: the stack writes the days')
    .action(async (options) => (await import('../watch.js')).runWatch(options));
  storeCommand(program, 'check', 'Test each link from here to the ResourceManager and the store').action(
    async (options) => (await import('../check.js')).runCheck(options),
  );
  storeCommand(
    program,
    'import',
    "Bring in history from ResourceManager logs, from EMR, or from the old Python tool's leader boards",
  )
    .argument('[path...]', 'files, folders and, for logs, s3://bucket/prefix')
    .option('--emr', 'in place of paths: the clusters that have ended, as far as EMR lists them')
    .option('--from <day>', 'with --emr, only those created on or after this day')
    .option('--dry-run', 'say what would be imported, and write nothing')
    .option('--log-time-zone <zone>', "the zone of the logs' timestamps, if the logs do not show it")
    .option('--final', 'the cluster shut down where its logs end')
    .option('--date-order <order>', 'dmy or mdy, where a spreadsheet has rewritten the dates')
    .action(async (paths, options) => (await import('../import.js')).runImport(paths, options));
  storeCommand(
    program,
    'rebuild',
    'Write every day again from the polls and logs, in a new time zone or with a new closing delay',
  )
    .option(...FORCE)
    .action(async (options) => (await import('../rebuild.js')).runRebuild(options));
  storeCommand(program, 'sweep', 'Write the days that are due of every cluster in the store, silent ones too')
    .option('--from <day>', 'also write any polled day from this one on that is missing')
    .option(...TO)
    .action(async (options) => (await import('../sweep.js')).runSweep(options));
}
