import { setTimeout as sleep } from 'node:timers/promises';
import { writeClosedDays } from '../actions/days.js';
import { UnknownClusterError } from '../actions/open-cluster.js';
import { pollThenWrite } from '../actions/poll-then-write.js';
import { sweepStore } from '../actions/sweep.js';
import type { ClusterTask, DaysOutcome, StoreTask } from '../actions/task.js';
import { HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { readRecord } from '../clusters/record.js';
import { dayRulesOf } from '../clusters/time-zone.js';
import { apiRoots } from '../settings/address.js';
import { checkHasAddress, type Settings } from '../settings/settings.js';
import { ForbiddenError } from '../store/open.js';
import { followBillsInPassing } from './bill.js';
import { type CommonOptions, type EmrContext, openContext, tasksToPoll } from './common.js';
import { tellingDays } from './day-view.js';
import { afterHeadStart, underOneName } from './listed.js';
import { tellPoll } from './poll-view.js';
import { print, tellError } from './terminal.js';

export async function runWatch(options: CommonOptions): Promise<void> {
  const context = await openContext(options, { polls: true });
  const tasks = tasksToPoll(context);
  // Settings that can never work are refused now. Every other failure is retried at the next poll.
  for (const task of tasks) {
    checkHasAddress(task.cluster);
    task.cluster.rm.forEach(apiRoots);
    const stored = await readRecord(task.store, task.cluster.name).catch((error) => {
      // For a writer, S3 answers "forbidden" if the record does not exist yet.
      if (!(error instanceof ForbiddenError)) throw error;
    });
    dayRulesOf(task, stored ?? undefined);
  }
  if (context.emr) (await import('./emr.js')).checkEmrSettings(context.emr);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  await watch(context.task, tasks, stop.signal, HOUR_MS, context);
}

/** Polls each cluster at once and then on its interval, and sweeps the store every hour, until the signal stops it. */
export async function watch(
  storeTask: StoreTask,
  tasks: ClusterTask[],
  signal: AbortSignal,
  sweepMs = HOUR_MS,
  { settings, emr }: { settings: Settings; emr?: EmrContext } = { settings: {} },
): Promise<void> {
  const stoppable = <Task extends StoreTask>(task: Task): Task =>
    tellingDays({ ...task, outOfTime: () => signal.aborted });
  const followBills = (): Promise<void> => followBillsInPassing(storeTask).catch(complaint(storeTask, 'bill'));
  const sweeping = async (): Promise<void> => {
    await followBills();
    while (await waited(sweepMs, signal)) {
      await sweepStore(stoppable(storeTask)).catch(complaint(storeTask, 'sweep'));
      await followBills();
    }
  };
  const firstRound = emr && emrRound(emr, signal);
  const listed = async (): Promise<unknown> => {
    await afterHeadStart(firstRound);
    return Promise.all(tasks.map((task) => watchCluster(settings, stoppable(task), signal)));
  };
  const writesDays = emr !== undefined || tasks.some(({ cluster }) => !cluster.pollsOnly);
  await Promise.all([writesDays && sweeping(), emr && watchEmr(emr, signal, firstRound), listed()]);
}

async function watchEmr(emr: EmrContext, signal: AbortSignal, firstRound: Promise<void> | undefined): Promise<void> {
  const { pollMinutes } = emr.discovery;
  print(`EMR: looking for clusters every ${pollMinutes} minutes. Stop with Ctrl-C.`);
  let isFirst = true;
  await repeat(pollMinutes, signal, async () => {
    await (isFirst ? firstRound : emrRound(emr, signal));
    isFirst = false;
  });
}

/** A long log must not hold up the next polls, so its reading stops when they are due and goes on later. */
async function emrRound(emr: EmrContext, signal: AbortSignal): Promise<void> {
  const { task, discovery } = emr;
  const due = performance.now() + discovery.pollMinutes * MINUTE_MS;
  const outOfTime = (): boolean => signal.aborted || performance.now() > due;
  const complain = (error: unknown, about: string): undefined => complaint(task, about)(error);
  const { pollEmr } = await import('./emr.js');
  await pollEmr({ ...emr, task: { ...task, outOfTime } }, complain, { signal }).catch((error) => {
    if (!signal.aborted) complain(error, 'EMR');
  });
}

async function watchCluster(settings: Settings, listed: ClusterTask, signal: AbortSignal): Promise<void> {
  const { name, pollMinutes } = listed.cluster;
  const complain = complaint(listed, name);
  let writing: Promise<unknown> | undefined;
  const poll = async (task: ClusterTask): Promise<void> => {
    // A long catch-up must not hold up the next poll, so it is not waited for.
    const write = async (): Promise<DaysOutcome> => {
      writing ??= writeClosedDays(task)
        .catch((error) => error instanceof UnknownClusterError || complain(error))
        .finally(() => {
          writing = undefined;
        });
      return { days: [] };
    };
    const onPoll = tellPoll(task.store, task.cluster.name);
    const { pollError } = await pollThenWrite(task, { adoptsPrices: true, onPoll, write });
    if (pollError) throw pollError;
  };
  print(`${name}: polling every ${pollMinutes} minutes. Stop with Ctrl-C.`);
  await repeat(pollMinutes, signal, () => underOneName(settings, listed, poll).catch(complain));
  await writing;
}

async function repeat(minutes: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  let due: number;
  do {
    due = performance.now() + minutes * MINUTE_MS;
    await work();
  } while (await waited(due - performance.now(), signal));
}

/** False if the signal came first. */
function waited(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(Math.max(0, ms), true, { signal }).catch(() => false);
}

function complaint({ now }: StoreTask, about: string): (error: unknown) => undefined {
  return (error) => void tellError(error, `${new Date(now()).toISOString().slice(0, 16)}Z ${about}: `);
}
