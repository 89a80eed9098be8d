import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { type DiscoveryOutcome, type DiscoveryTask, discover, sinceOf } from '../lib/actions/emr/discover.js';
import { followEvent } from '../lib/actions/emr/events.js';
import type { Visit } from '../lib/actions/emr/visit.js';
import { MINUTE_MS } from '../lib/base/calendar.js';
import { UserError } from '../lib/base/errors.js';
import { checkEmrApi } from '../lib/check/emr-api.js';
import { CLUSTER_CHANGED, EMR_EVENT_SOURCE, VISIT_DUE } from '../lib/settings/emr-contract.js';
import { EMR_ID, type EmrSelection } from '../lib/settings/settings.js';
import { type Bus, putEvents } from './announce.js';
import type { Invocation } from './invocation.js';
import { readRequest } from './request.js';

const ACTIONS = { discover: ['cluster'], import: ['from'], check: ['cluster'] } as const;

const emrEvent = z.object({
  source: z.literal(EMR_EVENT_SOURCE),
  'detail-type': z.string(),
  detail: z.object({ clusterId: z.string().regex(EMR_ID), state: z.string() }),
});

export async function answerDiscoveryRequest(
  event: unknown,
  discovery: EmrSelection,
  invocation: Invocation & { bus: Bus },
): Promise<object> {
  const { log, now, remainingMs } = invocation;
  const told = emrEvent.safeParse(event).data;
  if (told) {
    const { clusterId, state } = told.detail;
    log.appendKeys({ action: 'event', cluster: clusterId });
    const clusterState = told['detail-type'] === CLUSTER_CHANGED ? state : undefined;
    return dispatching(discovery, invocation, (task) => followEvent(task, clusterId, clusterState));
  }
  const { action, cluster: only, from } = readRequest(event, ACTIONS);
  log.appendKeys({ action, cluster: only });
  if (only !== undefined && !EMR_ID.test(only)) throw new UserError('"cluster" must be an id such as j-2AXXXXXXGAPLF.');
  if (action === 'check') {
    const { result } = await checkEmrApi(discovery, { now, sleep }, only);
    return { ok: result.status !== 'failed', emr: result };
  }
  // Two months of clusters can take minutes to list.
  const history = action === 'import' && { since: sinceOf(from, now()), listsWithinMs: remainingMs() - 2 * MINUTE_MS };
  return dispatching(discovery, invocation, (task) => discover(task, { only, ...history }));
}

/** Starts a run of the poller for each visit, and reports on the work. */
async function dispatching(
  discovery: EmrSelection,
  { store, now, bus, log, measure }: Invocation & { bus: Bus },
  work: (task: DiscoveryTask) => Promise<DiscoveryOutcome | undefined>,
): Promise<object> {
  const unsent: Visit[] = [];
  let visits = 0;
  let sending = Promise.resolve();
  let failure: unknown;
  const onVisit = (visit: Visit): void => {
    unsent.push(visit);
    visits++;
    // Visits that become due during a call are sent together in the next call.
    sending = sending
      .then(() => putEvents(bus, VISIT_DUE, unsent.splice(0), ({ id }) => id))
      .catch((error) => {
        failure ??= error;
      });
  };
  const outcome = await work({ store, discovery, now, onVisit }).finally(() => sending);
  if (failure) throw failure;
  if (!outcome) return { visits };
  const { failures, ...counts } = outcome;
  for (const each of failures) log.warn('A cluster could not be looked at in EMR', each);
  // The alarm also fires when this metric is missing, which happens while discovery fails.
  measure({ UnreadClusters: failures.length });
  log.info('Looked at EMR', { ...counts, visits });
  return { ...outcome, visits };
}
