import { groupBy } from '../base/collections.js';
import { mapAhead } from '../base/read-ahead.js';
import { chooseClusters } from '../clusters/choose.js';
import { ClusterDirectory, READS_AT_ONCE } from '../clusters/directory.js';
import { findDuplicateClusters } from '../clusters/duplicates.js';
import { allLives, isAhead, type LifeState, stateOf } from '../clusters/lives.js';
import { unlessDamaged } from '../tables/reader.js';
import { listDays, readSummary } from '../tables/stored-days.js';
import type { StoreTask } from './task.js';

/** If one cluster has two names, both hold the last days of the name that stopped first, so a few days are enough. */
const DAYS_COMPARED = 3;

export interface ClusterLine {
  name: string;
  group: string;
  /** `imported`: it has only days from the old tool. */
  state: LifeState | 'excluded' | 'imported';
  /** Local times, or for an import its first and last day. */
  lives: { from: string; to?: string }[];
  lastPoll?: string;
  timeZone?: string;
  /** The cluster's id and name in EMR, if it was found there. */
  emr?: { id: string; name: string };
  /** Other names under which the same apps are stored. The Lambda action `clusters` answers with this field's name. */
  twins: string[];
  /** A clock that was ahead has left polls in the future. */
  needsRepair?: boolean;
}

export async function listClusters({ store, now }: StoreTask, choice: string | undefined): Promise<ClusterLine[]> {
  const days = await listDays(store, {});
  const daysOf = groupBy(days, (day) => day.cluster);
  const all = await chooseClusters(new ClusterDirectory(store, false), choice, {}, daysOf.keys());
  const dates = new Set([...daysOf.values()].flatMap((own) => own.slice(-DAYS_COMPARED).map(({ date }) => date)));
  const compared = days.filter(({ date }) => dates.has(date));
  const summaries = await mapAhead(compared, READS_AT_ONCE, (day) => unlessDamaged(readSummary(store, day)));
  const duplicates = await findDuplicateClusters(
    store,
    compared.flatMap((day, index) => (summaries[index] ? [{ ...day, summary: summaries[index] }] : [])),
  );

  return all.flatMap(({ name, group, known }): ClusterLine[] => {
    const others = duplicates.flatMap(({ names }) =>
      names.includes(name) ? names.filter((other) => other !== name) : [],
    );
    const line = { name, group, twins: others };
    const own = daysOf.get(name) ?? [];
    if (!known)
      return own[0] ? [{ ...line, state: 'imported', lives: [{ from: own[0].date, to: own.at(-1)?.date }] }] : [];
    const { record, calendar } = known;
    if (record.sameAs && record.excluded && choice !== name) return [];
    const inEmr = record.emr?.at(-1);
    const lives = allLives(record).map(({ from, to }) => ({
      from: calendar.minute(from),
      to: to === undefined ? to : calendar.minute(to),
    }));
    const state = record.excluded ? 'excluded' : stateOf(record, now());
    return [
      {
        ...line,
        state,
        lives,
        lastPoll: record.lives.length > 0 ? calendar.minute(record.lastPoll) : undefined,
        timeZone: record.timeZone,
        ...(inEmr && { emr: { id: inEmr.id, name: inEmr.name } }),
        ...(isAhead(record, now()) && { needsRepair: true }),
      },
    ];
  });
}
