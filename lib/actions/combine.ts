import type { Readable } from 'node:stream';
import { readAhead } from '../base/read-ahead.js';
import { dayGap, describeDays, type Gap } from '../clusters/gaps.js';
import {
  type DayFilter,
  groupsOf,
  noSuchDays,
  notesOfSurvey,
  type SurveyedDay,
  surveyDays,
} from '../clusters/survey.js';
import { tableKey } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { csvHeader } from '../tables/csv.js';
import { tableNamed } from '../tables/index.js';
import { leaderBoardTable } from '../tables/leader-board.js';
import { DamagedFileError, fitsHeader } from '../tables/reader.js';
import { clusterColumn, type TableInfo } from '../tables/table.js';

/** Each open file holds a socket and one chunk. */
const FILES_AT_ONCE = 8;
const NEWLINE = 0x0a;
const LONGEST_HEADER_BYTES = 64 * 1024;

export interface CombineRequest extends DayFilter {
  /** @default leader_board */
  table?: string;
}

export interface CombineOutcome {
  files: number;
  /** Days with no file in this table, and days that are `partial`, as a line for each cluster or group. */
  missing: string[];
  partial: string[];
  /** Any other reasons why the rows may be incomplete. */
  notes: string[];
}

/** Streams a table's daily files as one CSV with one header. The rows are copied, not parsed. */
export async function combine(
  store: Store,
  request: CombineRequest,
  write: (chunk: string | Uint8Array) => Promise<void>,
  now: number,
): Promise<CombineOutcome> {
  const table = tableNamed(request.table ?? leaderBoardTable.name);
  const survey = await surveyDays(store, request, now);
  const { days } = survey;
  // The store's address is probably mistyped, and that must not look like an empty result.
  if (survey.clusters.size === 0) throw noSuchDays(store);
  const addsCluster = !table.columns.includes(clusterColumn) && new Set(days.map((day) => day.cluster)).size > 1;
  await write(csvHeader({ columns: addsCluster ? [...table.columns, clusterColumn] : table.columns }));

  let files = 0;
  const gaps: Gap[] = survey.gaps.filter(({ kind }) => kind === 'missing');
  const open = (day: SurveyedDay): Promise<Readable | undefined> => store.stream(tableKey(table, day));
  for await (const [day, body] of readAhead(days, FILES_AT_ONCE, open, (unread) => unread?.destroy())) {
    if (day.summary.status === 'partial') gaps.push(dayGap(day.cluster, day.date, 'partial', ''));
    else if (!body) gaps.push(dayGap(day.cluster, day.date, 'missing', ''));
    if (!body) continue;
    const damaged = (problem: string): Error => new DamagedFileError(store, table, day, problem);
    for await (const rows of rowsOf(body, table, addsCluster ? `,${day.cluster}` : '', damaged)) await write(rows);
    files++;
  }
  const named = (kind: Gap['kind']): string[] =>
    describeDays(
      gaps.filter((gap) => gap.kind === kind),
      groupsOf(survey),
    );
  return { files, missing: named('missing'), partial: named('partial'), notes: notesOfSurvey(survey) };
}

/** A file's bytes after its header, with an empty cell for each column added since it was written, and then `ending`. */
async function* rowsOf(
  body: Readable,
  table: TableInfo,
  ending: string,
  damaged: (problem: string) => Error,
): AsyncGenerator<Buffer> {
  let start: Buffer = Buffer.alloc(0);
  let addition: string | undefined;
  let lastByte: number | undefined;
  for await (let chunk of body as AsyncIterable<Buffer>) {
    lastByte = chunk.at(-1);
    if (addition === undefined) {
      start = start.length > 0 ? Buffer.concat([start, chunk]) : chunk;
      const end = start.indexOf(NEWLINE);
      if (end < 0 && start.length < LONGEST_HEADER_BYTES) continue;
      const header = start.toString('utf8', 0, Math.max(0, end)).split(',');
      // Columns bind by position, so rows under any other header would land in the wrong columns.
      if (!fitsHeader(table, header)) throw damaged("line 1: the header is not the table's");
      if (header.length > table.columns.length) throw damaged('line 1: it has columns that this release lacks');
      addition = ','.repeat(table.columns.length - header.length) + ending;
      chunk = start.subarray(end + 1);
    }
    // Every line break ends a record. Latin-1 keeps each byte as it is, even half a character.
    if (chunk.length > 0)
      yield addition ? Buffer.from(chunk.toString('latin1').replaceAll('\n', `${addition}\n`), 'latin1') : chunk;
  }
  if (addition === undefined || lastByte !== NEWLINE) throw damaged('it is cut off');
}
