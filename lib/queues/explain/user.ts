import { entryOf } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import type { StoredDay } from '../../store/keys.js';
import type { Store } from '../../store/store.js';
import { appsTable } from '../../tables/apps.js';
import { readRows } from '../../tables/reader.js';
import type { StoredRow } from '../../tables/table.js';
import { waitFigures } from '../waits.js';
import { belowIdealSentence, pressureOn } from './queue.js';
import {
  figure,
  gigabyteHours,
  list,
  paragraph,
  preemptionSentence,
  type StoredQueue,
  stillWaitingSentence,
  waitsSentence,
} from './words.js';

const MOST_QUEUES_TOLD = 3;
/** A shorter wait is the ordinary cost of starting a container. */
const NOTABLE_WAIT_MS = 30_000;

export type PersonOf = (app: StoredRow<typeof appsTable>) => string;

/** What one user's rows of `apps` add up to. */
export interface UserDay {
  user: string;
  apps: number;
  /** The service accounts that ran apps for the user, each with the queues in which it did. */
  accounts: Map<string, Set<string>>;
  /** MB-seconds by queue. */
  used: Map<string, number>;
  waitsMs: number[];
  longestWait: { app: StoredRow<typeof appsTable>; ms: number } | undefined;
  stillWaiting: number;
  preempted: { containers: number; masters: number; memorySeconds: number; queues: Set<string> };
}

/** `user` is spelled as the tables have it. */
export async function readUserDay(
  store: Store,
  stored: StoredDay,
  user: string,
  isWanted: (queue: string) => boolean,
  personOf: PersonOf = (app) => app.user,
): Promise<UserDay> {
  const preempted = { containers: 0, masters: 0, memorySeconds: 0, queues: new Set<string>() };
  const day: UserDay = {
    user,
    apps: 0,
    accounts: new Map(),
    used: new Map(),
    waitsMs: [],
    longestWait: undefined,
    stillWaiting: 0,
    preempted,
  };
  const { date } = stored;
  // YARN puts tags, and so the name of the person behind an app, in lower case.
  const inTag = user.toLowerCase();
  for (const app of (await readRows(store, appsTable, stored, { containing: [user, inTag] })) ?? []) {
    const { queue, launch_time: launch = '', started_time: start, finished_time: finish } = app;
    const isThroughAccount = app.user !== user && app.user !== inTag && [user, inTag].includes(personOf(app));
    if ((app.user !== user && !isThroughAccount) || !isWanted(queue)) continue;
    if (isThroughAccount) entryOf(day.accounts, app.user, () => new Set()).add(queue);
    day.apps++;
    day.used.set(queue, (day.used.get(queue) ?? 0) + app.used_MB_seconds);

    const isAfter = (time: string): boolean => time.slice(0, 10) > date;
    if (launch.startsWith(date)) {
      const ms = Math.max(0, Date.parse(launch) - Date.parse(start));
      day.waitsMs.push(ms);
      if (ms > (day.longestWait?.ms ?? NOTABLE_WAIT_MS)) day.longestWait = { app, ms };
    } else if (
      launch ? isAfter(launch) : app.lifetime_MB_seconds === 0 && (finish ? isAfter(finish) : app.state !== 'RUNNING')
    ) {
      day.stillWaiting++;
    }

    const [containers, masters] = [figure(app, 'preempted_containers'), figure(app, 'preempted_masters')];
    if (containers + masters === 0) continue;
    preempted.containers += containers;
    preempted.masters += masters;
    preempted.memorySeconds += figure(app, 'preempted_MB_seconds');
    preempted.queues.add(queue);
  }
  return day;
}

/** What the user ran, and how long it took to start. */
export function explainApps(
  { user, apps, accounts, used, waitsMs, longestWait, stillWaiting }: UserDay,
  closed: boolean,
): string[] {
  const total = [...used.values()].reduce((sum, seconds) => sum + seconds, 0);
  const waits = waitFigures(waitsMs);
  const slowest = longestWait?.app;
  return paragraph(
    apps > 0 && `${user} had ${counted(apps, 'app')} in ${list(byUse(used))}, and used ${gigabyteHours(total)}.`,
    accounts.size > 0 &&
      `That includes what ${list([...accounts.keys()])} ran for ${user}. YARN's user limit counts all of such an account's apps as one user's.`,
    waits && waitsSentence(waitsMs.length, waits),
    slowest &&
      `That was ${slowest.application_id}, submitted to ${slowest.queue} at ${slowest.started_time.slice(0, 16).replace('T', ' ')}.`,
    stillWaitingSentence(stillWaiting, closed),
  );
}

/** Explains what happened to the user's containers and queues. */
export function explainSurroundings(
  { user, used, longestWait, preempted }: UserDay,
  queues: readonly StoredQueue[],
): string[] {
  const rowsOf = (paths: Iterable<string | undefined>): StoredQueue[] =>
    [...new Set(paths)]
      .flatMap((path) => queues.filter((row) => row.queue === path).slice(0, 1))
      .slice(0, MOST_QUEUES_TOLD);
  return [
    ...paragraph(
      preemptionSentence(user, preempted.containers, preempted.masters, preempted.memorySeconds),
      ...rowsOf(preempted.queues).map(belowIdealSentence),
    ),
    ...rowsOf([longestWait?.app.queue, ...byUse(used)]).flatMap(pressureOn),
  ];
}

function byUse(used: ReadonlyMap<string, number>): string[] {
  return [...used].sort((a, b) => b[1] - a[1]).map(([queue]) => queue);
}
