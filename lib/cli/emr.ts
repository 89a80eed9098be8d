import { setTimeout as sleep } from 'node:timers/promises';
import { type DiscoveryRequest, sinceOf } from '../actions/emr/discover.js';
import { runRound } from '../actions/emr/round.js';
import type { VisitOutcome } from '../actions/emr/visit.js';
import { UserError } from '../base/errors.js';
import { counted } from '../base/words.js';
import { checkEmrCluster } from '../check/emr.js';
import { checkEmrApi } from '../check/emr-api.js';
import type { CheckResult } from '../check/result.js';
import { dayRulesOf } from '../clusters/time-zone.js';
import { followBillsNow } from './bill.js';
import type { Context, EmrContext } from './common.js';
import { tellingDays } from './day-view.js';
import { tellPoll } from './poll-view.js';
import { fail, print, warn } from './terminal.js';

type Complain = (error: unknown, cluster: string) => void;

const failFor: Complain = (error, cluster) => fail(error, `${cluster}: `);

/** Refuses settings that can never work, before any call is made. */
export function checkEmrSettings({ task, discovery }: EmrContext): void {
  dayRulesOf({ ...task, cluster: { ...discovery.options, name: 'found in EMR', rm: [] } }, undefined);
}

/** Looks at EMR once, and visits each cluster that needs it. */
export async function pollEmr(
  emr: EmrContext,
  complain = failFor,
  request: DiscoveryRequest & { signal?: AbortSignal } = {},
): Promise<void> {
  const { task, discovery, only } = emr;
  checkEmrSettings(emr);
  const outcome = await runRound(tellingDays(task), discovery, {
    only,
    ...request,
    onFailure: complain,
    onVisited: (visit) => tellVisit(task, visit, complain),
  });
  const { live, passedOver, waiting } = outcome;
  const parts = [
    `EMR: following ${counted(live, 'live cluster')}`,
    passedOver > 0 && `passed over ${passedOver} with other tags`,
    waiting > 0 && `left ${waiting} for the next run, to keep within EMR's quotas`,
  ];
  print(`${parts.filter(Boolean).join(', ')}.`);
}

function tellVisit(task: EmrContext['task'], visit: VisitOutcome, complain: Complain): void {
  const { cluster: name, state, poll, pollError, idError, warnings, isUnread } = visit;
  if (poll) tellPoll(task.store, name)(poll);
  if (pollError) warn(`${name}: it could not be polled. ${pollError.message}`);
  for (const warning of warnings) warn(`${name}: ${warning}`);
  if (state === 'ending') print(`${name}: EMR has ended it. A later run closes it, once the rest of its log is there.`);
  if (idError) complain(idError, name);
  if (!isUnread) return;
  const advice = `"yarn-usage check --cluster ${visit.id}" tests both. If it is polled under another name, give that name this emrId`;
  complain(new UserError(`Neither a poll nor an archived log tells what ran on it. ${advice}.`), name);
}

/** Imports the clusters that have ended, however long EMR's quotas make that take. */
export async function importEmr(context: Context, from: string | undefined): Promise<void> {
  const { emr } = context;
  if (!emr)
    throw new UserError('--emr needs the setting "emr" in the file of --config, and no --cluster but an EMR id.');
  const request = { since: sinceOf(from, context.task.now()), withinMs: Number.POSITIVE_INFINITY };
  await pollEmr(emr, failFor, request);
  await followBillsNow(context.task);
  print(`Store: ${context.store.locate('')}`);
}

/** Gives each heading with its results: EMR's API, and then one of its clusters. */
export async function checkEmr({ task, discovery, only }: EmrContext): Promise<[string, CheckResult[]][]> {
  const { result, sample } = await checkEmrApi(discovery, { now: task.now, sleep }, only);
  const api: [string, CheckResult[]] = ['Discovery', [result]];
  return sample ? [api, [`Cluster ${sample.id}`, await checkEmrCluster(task, discovery, sample)]] : [api];
}
