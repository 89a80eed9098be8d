import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { isDate } from '../../base/calendar.js';
import { fileFailure, UserError } from '../../base/errors.js';
import type { DateOrder } from '../spreadsheet/times.js';
import { isSameUser, NotALeaderBoardError, type OldDay, OldFileReader } from './old-file.js';

/** Where the old tool keeps its daily files, beside its combined one. */
const DAILY_FOLDER = 'daily_leader_boards';
const LINES_AT_ONCE = 2000;
/** Every row is held until all are checked. This is 2,000 users a day for over ten years. */
export const MAX_BYTES = 2 ** 30;

export interface History {
  /** In date order. */
  days: OldDay[];
  /** CSV files in a folder that turned out to be something else. */
  passedOver: string[];
}

interface Source {
  path: string;
  bytes: number;
  /** The file was asked for, or is named like a leader board, so it is an error if it is not one. */
  mustRead: boolean;
}

async function sourcesAt(path: string, mustRead: boolean): Promise<Source[]> {
  const found = await stat(path).catch((error) => Promise.reject(fileFailure('read', path, error)));
  if (!found.isDirectory()) return [{ path, bytes: found.size, mustRead }];
  const sources: Source[] = [];
  for (const name of (await readdir(path)).sort()) {
    // macOS and Office leave files of their own beside the ones that they open.
    if (name !== DAILY_FOLDER && !/^[^.~].*\.csv$/i.test(name)) continue;
    sources.push(...(await sourcesAt(join(path, name), /leader_board/i.test(name))));
  }
  return sources;
}

async function readSource(
  path: string,
  order: DateOrder | undefined,
  names: Map<string, string>,
  onLines: () => void,
): Promise<OldDay[]> {
  const [, date = ''] = /^leader_board_(\d{4}-\d\d-\d\d)\.csv$/i.exec(basename(path)) ?? [];
  const reader = new OldFileReader(path, isDate(date) ? date : undefined, names);
  const input = createReadStream(path);
  const lines: string[] = [];
  try {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      if (lines.push(line) < LINES_AT_ONCE) continue;
      reader.addLines(lines.splice(0));
      onLines();
    }
  } catch (error) {
    throw error instanceof UserError ? error : fileFailure('read', path, error);
  } finally {
    input.destroy();
  }
  reader.addLines(lines);
  return reader.finish(order);
}

/** The old tool's folder has each day twice: in its own file and in the combined one. */
function betterCopy(a: OldDay, b: OldDay): OldDay {
  if (!a.rounded !== !b.rounded) return a.rounded ? b : a;
  const others = new Map(b.users.unpack().map((row) => [row.user, row]));
  if (a.users.size === others.size && a.users.unpack().every((row) => isSameUser(row, others.get(row.user)))) return a;
  throw new UserError(`${a.file} and ${b.file} have different figures for ${a.date}. Import only the right one.`);
}

/** Reads and checks all of the old tool's files, given as files or as folders. */
export async function readHistory(
  paths: readonly string[],
  order: DateOrder | undefined,
  progress?: (text: string) => void,
): Promise<History> {
  const sources = (await Promise.all(paths.map((path) => sourcesAt(path, true)))).flat();
  if (sources.reduce((bytes, source) => bytes + source.bytes, 0) > MAX_BYTES) {
    throw new UserError(`${paths.join(', ')} holds more than the limit of 1 GiB. Import it in parts.`);
  }

  const days = new Map<string, OldDay>();
  const names = new Map<string, string>();
  const passedOver: string[] = [];
  for (const { path, mustRead } of sources) {
    const show = (): void => progress?.(`Reading ${path}`);
    show();
    const read = await readSource(path, order, names, show).catch((error): OldDay[] => {
      if (mustRead || !(error instanceof NotALeaderBoardError)) throw error;
      passedOver.push(path);
      return [];
    });
    for (const day of read) {
      const other = days.get(day.date);
      days.set(day.date, other ? betterCopy(other, day) : day);
    }
  }
  if (days.size === 0) {
    throw new NotALeaderBoardError(
      `There is no leader board in ${paths.join(', ')}. Give the folder of leader_board_YYYY-MM-DD.csv files, or the combined file.`,
    );
  }
  return { days: [...days.values()].sort((a, b) => (a.date < b.date ? -1 : 1)), passedOver };
}
