import { type ImportedDay, importDays, OLD_FILE_FLAWS, type OldFileFlaw } from '../actions/import.js';
import { importLogs } from '../actions/import-logs.js';
import type { ClusterTask } from '../actions/task.js';
import { UserError } from '../base/errors.js';
import { counted } from '../base/words.js';
import { dayGap, describeDays } from '../clusters/gaps.js';
import { readHistory } from '../sources/old-tool/history.js';
import { NotALeaderBoardError } from '../sources/old-tool/old-file.js';
import type { DateOrder } from '../sources/spreadsheet/times.js';
import { isS3 } from '../store/open.js';
import { type CommonOptions, openContext } from './common.js';
import { logLines } from './import-view.js';
import { print, printLines, showProgress, warn } from './terminal.js';

const NO_LOG = "No file there has a ResourceManager's log lines about apps, containers or nodes.";

export interface ImportOptions extends CommonOptions {
  dryRun?: boolean;
  dateOrder?: string;
  logTimeZone?: string;
  final?: boolean;
  emr?: boolean;
  from?: string;
}

export async function runImport(paths: string[], options: ImportOptions): Promise<void> {
  const { dryRun, dateOrder, logTimeZone, final } = options;
  if (options.emr) {
    if (paths.length > 0 || (dryRun ?? dateOrder ?? logTimeZone ?? final) !== undefined) {
      throw new UserError('--emr takes no path, --dry-run, --final, --log-time-zone or --date-order.');
    }
    return (await import('./emr.js')).importEmr(await openContext(options), options.from);
  }
  if (paths.length === 0 || options.from)
    throw new UserError('Give the paths to import, or --emr. --from works only with --emr.');
  if (dateOrder !== undefined && dateOrder !== 'dmy' && dateOrder !== 'mdy') {
    throw new UserError(`--date-order ${JSON.stringify(dateOrder)} is not dmy or mdy.`);
  }
  const { store, tasks, cluster, settings } = await openContext(options);
  const [task] = tasks;
  if (!task || tasks.length > 1) {
    throw new UserError('The settings list several clusters. Say with --cluster which of them the history belongs to.');
  }
  const isNameAssumed = cluster === undefined && !settings.clusters && !settings.cluster;
  const logs = await importLogs(task, { locations: paths, logTimeZone, final, dryRun, isNameAssumed });
  for (const warning of logs.warnings) warn(`Warning: ${warning}`);
  if (logs.logFiles === 0) {
    await importBoards(task, paths, dateOrder, dryRun).catch((error) => {
      if (!(error instanceof NotALeaderBoardError)) throw error;
      throw new UserError(`${error.message} ${NO_LOG}`);
    });
  } else {
    const boards = logs.passedOver.filter((name) => !isS3(name) && /leader_board[^\\/]*\.csv$/i.test(name));
    printLines(logLines(task.cluster.name, logs, boards.length, dryRun));
    if (boards.length > 0) await importBoards(task, boards, dateOrder, dryRun);
  }
  print(dryRun ? 'Nothing was written.' : `Store: ${store.locate('')}`);
  if (logs.needsZone)
    throw new UserError("Some logs were not used. Give --log-time-zone, the zone of the ResourceManager's host.");
}

async function importBoards(
  task: ClusterTask,
  paths: string[],
  dateOrder: DateOrder | undefined,
  dryRun = false,
): Promise<void> {
  if (paths.some(isS3)) throw new UserError(`${NO_LOG} The old tool's files are imported from a local folder.`);
  const { days, passedOver } = await readHistory(paths, dateOrder, showProgress);
  for (const path of passedOver) warn(`Passed over ${path}, which is not a leader board.`);
  const outcomes = await importDays(task, days, dryRun);

  const tell = (say: (line: string) => void, what: string, test: (day: ImportedDay) => boolean): void => {
    const chosen = outcomes.filter(test).map(({ date }) => dayGap(task.cluster.name, date, 'imported', ''));
    const count = counted(chosen.length, 'day');
    for (const dates of describeDays(chosen)) say(`${what.replace('#', count)}: ${dates}`);
  };
  tell(print, dryRun ? 'Would import #' : 'Imported #', (day) => day.action !== 'kept');
  tell(print, '  # in place of an earlier import, or of a day with no known app', (day) => day.action === 'replaced');
  tell(print, 'Kept # that polls have measured', (day) => day.action === 'kept');
  for (const flaw of Object.keys(OLD_FILE_FLAWS) as OldFileFlaw[]) {
    tell(warn, `Warning: on #, ${OLD_FILE_FLAWS[flaw]}. Import the original files if you have them`, (day) =>
      day.flaws.includes(flaw),
    );
  }
}
