import * as z from 'zod';
import { followedSample } from '../lib/actions/emr/sample.js';
import { type Visit, visitCluster } from '../lib/actions/emr/visit.js';
import type { DayOutcome, StoreTask } from '../lib/actions/task.js';
import { UserError } from '../lib/base/errors.js';
import { checkEmrCluster } from '../lib/check/emr.js';
import { type CheckResult, result } from '../lib/check/result.js';
import { VISIT_DUE } from '../lib/settings/emr-contract.js';
import { type Discovery, EMR_ID } from '../lib/settings/settings.js';
import type { Invocation } from './invocation.js';

const visitEvent = z.object({
  'detail-type': z.literal(VISIT_DUE),
  detail: z.object({ id: z.string().regex(EMR_ID), seen: z.number(), confirmed: z.number() }),
});

export function isVisitEvent(event: unknown): boolean {
  return Object(event)['detail-type'] === VISIT_DUE;
}

/** A failed poll does not fail the run. The cluster's log is read instead, and an alarm fires if that fails too. */
export async function visitAction(
  task: StoreTask,
  discovery: Discovery | undefined,
  event: unknown,
  { log, measure }: Invocation,
): Promise<object> {
  const visit: Visit | undefined = visitEvent.safeParse(event).data?.detail;
  if (!visit || !discovery)
    throw new UserError('This event is for a stack with the setting "emr", from its discovery.');
  log.appendKeys({ action: 'visit', cluster: visit.id });
  const days: DayOutcome[] = [];
  const onDay: StoreTask['onDay'] = (day, detail) => {
    days.push(day);
    task.onDay?.(day, detail);
  };
  const { cluster, state, poll, pollError, idError, warnings, isUnread } = await visitCluster(
    { ...task, onDay },
    discovery,
    visit,
  );
  if (poll) log.info('Stored a poll', { key: poll.key, liveApps: poll.liveApps, endedApps: poll.endedApps });
  if (pollError) log.info('The cluster could not be polled', { cause: pollError.message });
  for (const cause of [...(poll?.warnings ?? []), ...warnings]) log.warn('The cluster has a warning', { cause });
  if (idError) log.warn('The cluster has a warning', { cause: idError.message });
  if (isUnread) log.warn('The cluster could be read neither by a poll nor from its log', { cause: pollError?.message });
  if (isUnread || idError) measure({ UnreadClusters: 1 });
  return { cluster, state, poll: poll?.key, pollError: pollError?.message, warnings, isUnread, days };
}

/** The poller cannot call EMR, so it tries a cluster that discovery has stored. */
export async function checkFound(
  task: StoreTask,
  discovery: Discovery,
  id: string | undefined,
): Promise<Record<string, CheckResult[]>> {
  const facts = await followedSample(task.store, id);
  if (facts) return { [facts.id]: await checkEmrCluster(task, discovery, facts) };
  const detail = `Discovery has not stored ${id ?? 'a cluster that is running or has just ended'}. Run the output CheckEmr.`;
  return { emr: [result('EMR', id ? 'failed' : 'warning', detail)] };
}
