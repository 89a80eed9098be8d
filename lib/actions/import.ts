import { addDays, Calendar } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { readAhead } from '../base/read-ahead.js';
import { readRecord } from '../clusters/record.js';
import { dayRulesOf } from '../clusters/time-zone.js';
import { byMemoryThenUser } from '../ledger/user-tally.js';
import type { OldDay } from '../sources/old-tool/old-file.js';
import { tableKey } from '../store/keys.js';
import { csvFile } from '../tables/csv.js';
import { TABLES } from '../tables/index.js';
import { leaderBoardTable } from '../tables/leader-board.js';
import { deleteTables, readSummary, type StoredSummary } from '../tables/stored-days.js';
import { type SummaryRow, summaryTable } from '../tables/summary.js';
import type { ClusterTask } from './task.js';

const DAYS_AT_ONCE = 8;
/** The old tool's times carry no zone, and pass through unchanged. */
const WALL_CLOCK = new Calendar('UTC');

export interface ImportedDay {
  date: string;
  /** `kept`: the store has the day from polls. */
  action: 'added' | 'replaced' | 'kept';
  /** What is wrong with the old file's figures. */
  flaws: OldFileFlaw[];
}

export type OldFileFlaw = 'rounded' | 'rows-missing';

export const OLD_FILE_FLAWS: Record<OldFileFlaw, string> = {
  rounded: 'a spreadsheet had rounded its large figures, as in 5.64386E+11',
  'rows-missing': "the old file's shares do not add up to 100%, so rows were deleted from it",
};

function flawsOf({ rounded, sharesTotal, users }: OldDay): OldFileFlaw[] {
  const flaws: OldFileFlaw[] = rounded ? ['rounded'] : [];
  // Each share was rounded to two decimals. A total near 1 is the shares as fractions.
  if (sharesTotal > 1.5 && sharesTotal < 99.9 - users.size * 0.005) flaws.push('rows-missing');
  return flaws;
}

/** A partial day with no known app measured nothing. */
function mayReplace({ source, status, apps }: StoredSummary): boolean {
  return source === 'import' || (status === 'partial' && apps === 0);
}

/** Writes the old tool's days as leader boards and summaries, but never over a measured day. */
export async function importDays(task: ClusterTask, days: readonly OldDay[], dryRun = false): Promise<ImportedDay[]> {
  const { store, cluster } = task;
  const recorded = await readRecord(store, cluster.name);
  // The old tool has already divided its usage into days, so any zone will do.
  const calendar = Calendar.of(
    dayRulesOf({ ...task, fallbackTimeZone: task.fallbackTimeZone ?? 'UTC' }, recorded).timeZone,
  );
  // One day is allowed for, because the zone may be a guess.
  const future = days.find(({ date }) => date > addDays(calendar.dateOf(task.now()), 1));
  if (future) throw new UserError(`${future.file} has figures for ${future.date}, which has not begun.`);

  const importDay = async (old: OldDay): Promise<ImportedDay> => {
    const { date } = old;
    const stored = await readSummary(store, { date, cluster: cluster.name });
    if (stored && !mayReplace(stored)) return { date, action: 'kept', flaws: [] };
    if (!dryRun) await writeDay(task, old, calendar, stored !== undefined && stored.source !== 'import');
    return { date, action: stored ? 'replaced' : 'added', flaws: flawsOf(old) };
  };
  const outcomes: ImportedDay[] = [];
  for await (const [, outcome] of readAhead(days, DAYS_AT_ONCE, importDay)) {
    outcomes.push(outcome);
    task.progress?.(`Importing ${outcome.date}: day ${outcomes.length} of ${days.length}`);
  }
  return outcomes;
}

async function writeDay(task: ClusterTask, old: OldDay, calendar: Calendar, hasOtherFiles: boolean): Promise<void> {
  const { store, cluster } = task;
  const { date, capacity } = old;
  const users = old.users.unpack().sort(byMemoryThenUser);
  const everyone = {
    vcoreSeconds: users.reduce((total, user) => total + user.vcoreSeconds, 0),
    memorySeconds: users.reduce((total, user) => total + user.memorySeconds, 0),
    firstStart: undefined,
    lastFinish: undefined,
  };
  const row: SummaryRow = {
    status: 'estimated',
    reasons: [
      'imported from the old tool, which prorated the apps that it saw',
      ...flawsOf(old).map((flaw) => OLD_FILE_FLAWS[flaw]),
    ],
    closed: true,
    apps: undefined,
    users: users.length,
    polls: 0,
    everyone,
    capacity,
    source: 'import',
    backfilled: true,
    final: false,
    settingsHash: '',
    amDelays: undefined,
  };
  const summary = [...csvFile(summaryTable, [row], { cluster: cluster.name, day: calendar.day(date) })];
  const leaders = users.map((user) => Object.assign(user, { everyone, capacity }));
  const board = [...csvFile(leaderBoardTable, leaders, { cluster: cluster.name, day: WALL_CLOCK.day(date) })];

  const day = { date, cluster: cluster.name };
  await store.put(tableKey(leaderBoardTable, day), board.join(''));
  if (hasOtherFiles)
    await deleteTables(
      store,
      day,
      TABLES.filter((table) => table !== leaderBoardTable && table !== summaryTable),
    );
  await store.put(tableKey(summaryTable, day), summary.join(''));
}
