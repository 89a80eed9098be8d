import { addDays, Calendar, dateNamed, datesBetween } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { chooseClusters } from '../clusters/choose.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { endedWithEmr } from '../clusters/emr-lives.js';
import { afterPoll, rewound } from '../clusters/life-events.js';
import { allLives, emrPhases, lastHeardOf, SILENT_AFTER_MS, stateOf } from '../clusters/lives.js';
import type { KnownCluster } from '../clusters/record.js';
import { CLUSTER_NAME } from '../settings/settings.js';
import { tableKey } from '../store/keys.js';
import { PollLog } from '../store/poll-log.js';
import { summaryTable } from '../tables/summary.js';
import { sweepDays } from './days.js';
import { openCluster } from './open-cluster.js';
import { type ClusterTask, type DayOutcome, type StoreTask, taskFor } from './task.js';
import { writeDays } from './write-days.js';

export interface Retirement {
  cluster: string;
  /** The local time of its last poll. */
  endedAt: string;
  days: DayOutcome[];
}

/**
 * Ends a life at its last poll, or at its last on or before a day, and writes the days that this closes.
 * A pattern or a group retires only its silent clusters.
 */
export async function retireClusters(task: StoreTask, choice: string, on?: string): Promise<Retirement[]> {
  const chosen = await chooseClusters(
    new ClusterDirectory(task.store, true),
    choice,
    { from: Calendar.of('UTC').dateOf(task.now()) },
    CLUSTER_NAME.test(choice) ? [choice] : [],
  );
  const named = chosen.find(({ name, known }) => name === choice && known);
  if (on !== undefined && !named) throw new UserError('A day can be given only with the name of one cluster.');
  const silent = chosen.filter(({ known }) => known && stateOf(known.record, task.now()) === 'silent');
  if (!named && silent.length === 0) {
    throw new UserError(
      `${task.store.locate('')} has no cluster ${choice}, nor a silent one that it stands for. See "yarn-usage clusters".`,
    );
  }
  const retirements: Retirement[] = [];
  for (const { name } of named ? [named] : silent)
    retirements.push(await retire(taskFor({ ...task, chargeback: undefined }, name), on));
  return retirements;
}

async function retire(task: ClusterTask, on: string | undefined): Promise<Retirement> {
  if (on === undefined) {
    const cluster = await openCluster(task);
    if (isEndedOrRunByEmr(cluster)) return retireInEmr(task);
    if (endsInLog(cluster)) return retireAtLogEnd(task);
  }
  const { known, end } = await endLife(task, on);
  const { name, calendar, record } = known;
  const next = record.lives.find((life) => life.from >= end);
  const between = next
    ? datesBetween(calendar.dateOf(end), calendar.dateOf(next.from))
    : await storedAfter(task, calendar.dateOf(end));
  const { days } = await writeDays(task, known, between, { removesOutside: true, hasNewEvidence: true });
  return { cluster: name, endedAt: calendar.minute(end), days: [...days, ...(await sweepDays(task)).days] };
}

/** Release 0.1.0 went on writing a silent cluster's days. */
async function storedAfter({ store, cluster }: ClusterTask, last: string): Promise<string[]> {
  const dates: string[] = [];
  for (let date = addDays(last, 1); await store.get(tableKey(summaryTable, { date, cluster: cluster.name })); ) {
    dates.push(date);
    date = addDays(date, 1);
  }
  return dates;
}

function isEndedOrRunByEmr({ record }: KnownCluster): boolean {
  return allLives(record).at(-1)?.endedBy === 'EMR' || (record.emr ?? []).some(({ to }) => to === undefined);
}

/** Retires a cluster that EMR no longer reports. If EMR later says that it still runs, its life continues. */
async function retireInEmr(task: ClusterTask): Promise<Retirement> {
  const { name, calendar, record } = await openCluster(task, (current) => {
    const emr = emrPhases(current).map(({ life, whole }) =>
      life.to === undefined ? { ...life, to: whole.to, isRetired: true } : life,
    );
    return endedWithEmr({ ...current, emr });
  });
  return { cluster: name, endedAt: calendar.minute(lastHeardOf(record)), days: (await sweepDays(task)).days };
}

function endsInLog({ record }: KnownCluster): boolean {
  const life = allLives(record).at(-1);
  return life !== undefined && life.to === undefined && life.end > record.lastPoll + SILENT_AFTER_MS;
}

async function retireAtLogEnd(task: ClusterTask): Promise<Retirement> {
  const days: DayOutcome[] = [];
  const onDay: ClusterTask['onDay'] = (day, detail) => {
    days.push(day);
    task.onDay?.(day, detail);
  };
  await (await import('./import-logs.js')).finishImport({ ...task, onDay }, true);
  const { name, calendar, record } = await openCluster(task);
  return { cluster: name, endedAt: calendar.minute(allLives(record).at(-1)?.end ?? 0), days };
}

export async function endLife(task: ClusterTask, on?: string): Promise<{ known: KnownCluster; end: number }> {
  const { store, cluster } = task;
  const { record, calendar } = await openCluster(task);
  const log = new PollLog(store, cluster.name);
  const until =
    on === undefined
      ? record.lastPoll
      : Math.min(record.lastPoll, calendar.day(dateNamed(on, calendar, task.now())).end - 1);
  const life = record.lives.findLast(({ firstPoll }) => firstPoll <= until);
  if (!life) throw new UserError(`Cluster ${cluster.name} has no poll${on ? ` on or before ${on}` : ''}.`);
  if (life.to !== undefined && life.to <= until) return { known: await openCluster(task), end: life.to };
  const refs = await log.after(on === undefined ? until - 1 : life.firstPoll - 1);
  const last = refs.findLast(({ time }) => time <= until);
  const end = last?.time ?? until;
  const next = refs.find(({ time }) => time > end);
  const { epoch: nextEpoch = 0, origins } = (next && (await log.readHeader(next))) ?? {};
  const isAnother = Math.min(nextEpoch, ...(origins?.appEpochs ?? [])) > end;
  if (on !== undefined && end < record.lastPoll && !(last && isAnother)) {
    throw new UserError(
      `Nothing shows that ${cluster.name} stopped on ${on}: its next poll is gone, or found the same ResourceManager or its apps.`,
    );
  }
  // The mark keeps the retirement even if the record is lost and made again from the polls.
  if (last) await log.mark(last, 'retired');
  const directory = new ClusterDirectory(store, true);
  const known = await openCluster(task, async (current) => {
    const ended = afterPoll(rewound(current, end + 1), { time: end, final: false, retired: true }, undefined);
    const epoch = last && (await log.readHeader(last))?.epoch;
    return (await directory.upToDate(cluster.name, { ...ended, epoch: epoch ?? current.epoch })) ?? ended;
  });
  return { known, end };
}
