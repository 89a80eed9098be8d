import type { Day } from '../base/calendar.js';
import { parseJson } from '../base/json.js';
import { type Amounts, amountsOf } from '../base/resources.js';
import type { AppDay } from '../ledger/day.js';
import { hasEnded } from '../ledger/poll.js';
import type { StoredDay } from '../store/keys.js';
import type { Outcome } from '../tables/app-cost.js';
import { appsTable } from '../tables/apps.js';
import { storedText } from '../tables/csv.js';
import { fieldsOf, type Line, UnreadableRow } from '../tables/line.js';
import type { TableFiles } from '../tables/reader.js';
import { makeBatches } from '../tables/reader.js';

/** All that pricing needs of an app's day. It holds only what a row of `apps` holds, with text spelled the same way. */
export interface AppUse {
  id: string;
  user: string;
  name: string;
  type: string;
  tags: string;
  outcome: Outcome;
  startedInDay: boolean;
  endedInDay: boolean;
  /** The app's use in each of its queues, the last one last. */
  queues: { queue: string; used: Amounts }[];
}

function outcomeOf(state: string, finalStatus: string, hasFinished: boolean): Outcome {
  if (state === 'KILLED' || finalStatus === 'KILLED') return 'killed';
  // Spark and MapReduce report a failed job as state FINISHED, with final status FAILED.
  if (state === 'FAILED' || finalStatus === 'FAILED') return 'failed';
  return hasFinished ? 'succeeded' : 'running';
}

/** The table's times are cut to the second, and so is this. An app that ends at midnight ends in the day before. */
function endsBy(day: Day, finished: number): boolean {
  return finished < day.end + 1000;
}

/** From the ledger, sparing a day that is being measured a second reading of its own table. */
export function useOf({ app, queue, used, byQueue = [{ queue, used, hourly: [] }] }: AppDay, day: Day): AppUse {
  const finished = hasEnded(app) ? app.finished : undefined;
  return {
    id: storedText(app.id),
    user: storedText(app.user),
    name: storedText(app.name),
    type: storedText(app.type),
    tags: storedText(app.tags),
    outcome: outcomeOf(app.state, app.finalStatus, finished !== undefined),
    startedInDay: app.started >= day.start,
    endedInDay: finished !== undefined && endsBy(day, finished),
    queues: byQueue.map((share) => ({ queue: storedText(share.queue), used: share.used })),
  };
}

const FIELDS = fieldsOf(appsTable);

export function readAppUses(store: TableFiles, stored: StoredDay, day: Day): AsyncGenerator<AppUse[]> {
  return makeBatches(store, appsTable, stored, (line) => useIn(line, day));
}

function useIn(line: Line, day: Day): AppUse {
  const id = line.uniqueText(FIELDS.application_id);
  const used = amountsOf(line.integer(FIELDS.used_MB_seconds), line.integer(FIELDS.used_vcore_seconds));
  if (!line.isEmpty(FIELDS.used_other_seconds)) Object.assign(used, line.value(FIELDS.used_other_seconds));
  const queues = queuesOf(line.text(FIELDS.queue), used, line.text(FIELDS.earlier_queues));
  if (!queues) throw new UnreadableRow(`the use of ${id} does not add up`);
  const finished = line.value(FIELDS.finished_time);
  return {
    id,
    user: line.text(FIELDS.user),
    name: line.text(FIELDS.name),
    type: line.text(FIELDS.application_type),
    tags: line.text(FIELDS.tags),
    outcome: outcomeOf(line.text(FIELDS.state), line.text(FIELDS.final_status), finished !== undefined),
    startedInDay: Date.parse(line.value(FIELDS.started_time)) >= day.start,
    endedInDay: finished !== undefined && endsBy(day, Date.parse(finished)),
    queues,
  };
}

/** What is not in an earlier queue is in the last. Undefined if any part is not a count of seconds. */
function queuesOf(queue: string, used: Amounts, earlierCell: string): AppUse['queues'] | undefined {
  if (earlierCell === '') return isCount(used) ? [{ queue, used }] : undefined;
  const earlier = parseJson(earlierCell);
  if (!earlier) return undefined;
  const queues = Object.entries(earlier).map(([path, part]) => ({
    queue: storedText(path),
    used: { ...(part as Amounts) },
  }));
  for (const part of queues) {
    for (const [resource, seconds] of Object.entries(part.used)) used[resource] = (used[resource] ?? 0) - seconds;
  }
  queues.push({ queue, used });
  return queues.every((part) => isCount(part.used)) ? queues : undefined;
}

function isCount(used: Amounts): boolean {
  for (const resource in used) if (!Number.isInteger(used[resource]) || (used[resource] as number) < 0) return false;
  return true;
}
