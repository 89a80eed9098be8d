import { MINUTE_MS } from '../base/calendar.js';
import { MEMORY } from '../base/resources.js';
import { counted, duration } from '../base/words.js';
import { SAFE_POLLS } from '../ledger/listing.js';
import { hasEnded, isHidden } from '../ledger/poll.js';
import { isMemoryListed } from '../ledger/running-surplus.js';
import type { Cluster } from '../settings/settings.js';
import type { ResourceManagerClient } from '../sources/yarn/client.js';
import { type Conf, fetchConf, filtersByUser, isOn, LIMIT_KEY } from '../sources/yarn/conf.js';
import type { ActiveManager } from '../sources/yarn/failover.js';
import { type FetchedPoll, fetchPoll } from '../sources/yarn/fetch-poll.js';
import { type CheckResult, result } from './result.js';

/** A trial poll, which takes all that the ResourceManager remembers and is not stored. */
interface TrialPoll extends FetchedPoll {
  /** When each ended app finished, earliest first. */
  finishes: Float64Array;
  /** The users whose launched apps we may view. */
  users: Set<string>;
  conf: Conf;
  /** How many ended apps it remembers, if its configuration tells. */
  limit: number | undefined;
  /** Apps that it counts as ended and does not list. */
  absent: number;
}

export async function checkApps(
  client: ResourceManagerClient,
  manager: ActiveManager,
  cluster: Cluster,
  { time, caller }: { time: number; caller: string | undefined },
): Promise<CheckResult[]> {
  const trial = await takeTrialPoll(client, manager, cluster, time);
  const { live, ended } = trial.stats;
  const view = judgeView(trial, caller ?? cluster.user);
  const results = [
    result('poll', 'ok', `A trial poll read ${counted(live, 'live app')} and ${counted(ended, 'ended app')}.`),
    view,
    ...(view.status === 'failed' ? [] : [judgeMemory(trial, cluster.pollMinutes), judgeVcores(trial)]),
  ];
  if (trial.observed.capacity[MEMORY] === undefined) {
    const advice =
      "The cluster's size is not known, so its idle time cannot be priced. Let /nodes and /scheduler through.";
    results.push(result('poll', 'warning', advice));
  }
  if (
    cluster.rm.length === 1 &&
    client.isConfigured(manager.root) &&
    isOn(trial.conf, 'yarn.resourcemanager.ha.enabled')
  ) {
    const advice = "The cluster has a standby, but one address is set. Unless it is a gateway's, list them all.";
    results.push(result('active', 'warning', advice));
  }
  return results;
}

async function takeTrialPoll(
  client: ResourceManagerClient,
  manager: ActiveManager,
  cluster: Cluster,
  began: number,
): Promise<TrialPoll> {
  const finishes: number[] = [];
  const users = new Set<string>();
  const poll = await fetchPoll(client, manager, {
    cluster,
    began,
    previous: undefined,
    async onApps(apps) {
      for (const app of apps.filter((listed) => !isHidden(listed))) {
        if (hasEnded(app)) finishes.push(app.finished);
        // Anyone may view an app that was rejected.
        if (app.containers !== 0) users.add(app.user);
      }
    },
  });
  const conf = await fetchConf(client, manager.root);
  const { stats, observed } = poll;
  const absent = Math.max(0, (observed.endedCount?.before ?? 0) - (stats.ended - stats.rejected));
  const limit = observed.listSettings?.remembers;
  return { ...poll, finishes: Float64Array.from(finishes).sort(), users, conf, limit, absent };
}

function judgeView(trial: TrialPoll, caller: string | undefined): CheckResult {
  const { stats, observed, users, conf, limit, absent } = trial;
  const judged = (status: CheckResult['status'], detail: string): CheckResult =>
    result('view permission', status, detail);
  const who = caller ? `"${caller}"` : 'our user';
  const remedy = `Add ${who} to yarn.admin.acl or to the root queue's administrators, or poll as a user who is there (the "user" or "auth" setting).`;

  if (stats.hidden > 0) return judged('failed', `ACLs hide the times of ${counted(stats.hidden, 'app')}. ${remedy}`);
  const running = Math.min(observed.runningCount?.before ?? 0, observed.runningCount?.after ?? 0);
  // The scheduler counts an app as running until just after it shows as ended.
  const justEnded = trial.finishes.filter((time) => time > observed.began - MINUTE_MS).length;
  const cannotHaveForgotten = limit !== undefined && stats.ended < limit;
  // The count of running apps can drift, or be newer than a cached list.
  const isListWhole = observed.listSettings?.isFiltered === false || isMemoryListed(observed, stats.heldMemory);
  const unlistedRunning = isListWhole ? 0 : Math.max(0, running - stats.live - justEnded);
  const unlisted = unlistedRunning + (cannotHaveForgotten ? absent : 0);
  if (unlisted > 0) {
    return judged('failed', `The ResourceManager counts ${counted(unlisted, 'app')} that it does not list. ${remedy}`);
  }

  if (conf.size > 0 && !isOn(conf, 'yarn.acl.enable')) return judged('ok', 'ACLs are off.');
  const admins = conf.get('yarn.admin.acl') ?? '';
  // An ACL is users, a space, then groups.
  if (admins.trim() === '*' || (caller && admins.split(' ')[0]?.split(',').includes(caller))) {
    return judged('ok', `yarn.admin.acl admits ${who}.`);
  }
  if (filtersByUser(conf)) {
    const risk = `The ResourceManager silently leaves out apps that ${who} may not view.`;
    return judged('warning', `${risk} Unless a group gives it access: ${remedy}`);
  }
  const others = [...users].filter((user) => user !== caller).length;
  if (others > 0) return judged('ok', `No app is hidden, and those of ${counted(others, 'other user')} are listed.`);
  return judged('skipped', 'No other user has an app to view. Check again when one has.');
}

function judgeMemory(trial: TrialPoll, pollMinutes: number): CheckResult {
  const { finishes, conf, absent } = trial;
  // Where the limit cannot be read, a list that has lost apps shows it.
  const limit = trial.limit ?? (absent > 0 ? finishes.length : undefined);
  const pollMs = pollMinutes * MINUTE_MS;
  const recovers = conf.size === 0 || isOn(conf, 'yarn.resourcemanager.recovery.enabled');
  const restarts = recovers ? '' : ' A restart forgets them all, as yarn.resourcemanager.recovery.enabled is off.';

  if (limit !== undefined && finishes.length >= limit) {
    const span = (finishes.at(-1) ?? 0) - (finishes[0] ?? 0);
    const pace = `The ResourceManager remembers ${counted(limit, 'ended app')}, and that many ended within ${duration(span / 1000)}`;
    if (span >= SAFE_POLLS * pollMs) {
      return result('memory', 'ok', `${pace}. At that pace, polls can stop for as long and lose nothing.${restarts}`);
    }
    const verdict = span < pollMs ? 'apps are lost between polls' : 'a missed poll or two lose apps';
    const remedy = `Raise ${LIMIT_KEY}${pollMinutes > 1 ? ' or lower pollMinutes' : ''}.`;
    const detail = `${pace}. With a poll every ${duration(pollMs / 1000)}, ${verdict}. ${remedy}`;
    return result('memory', span < pollMs ? 'failed' : 'warning', detail);
  }

  const room =
    limit === undefined ? 'has forgotten none since it started' : `has room for ${limit.toLocaleString('en-US')}`;
  const busiest = mostWithin(finishes, pollMs);
  const pace = busiest > 0 ? ` At the busiest, ${busiest.toLocaleString('en-US')} ended within one poll interval.` : '';
  const holds = `The ResourceManager holds ${counted(finishes.length, 'ended app')} and ${room}.`;
  return result('memory', 'ok', holds + pace + restarts);
}

/** Returns the largest number of times that fall within any window of this length. */
function mostWithin(sortedTimes: Float64Array, length: number): number {
  let most = 0;
  let first = 0;
  for (const [index, time] of sortedTimes.entries()) {
    while ((sortedTimes[first] as number) <= time - length) first++;
    most = Math.max(most, index - first + 1);
  }
  return most;
}

function judgeVcores({ observed: { grantsVcores, scheduler } }: TrialPoll): CheckResult {
  if (grantsVcores === undefined) {
    return result('vcores', 'skipped', 'Nothing shows yet whether vcores are granted. Check again while apps run.');
  }
  if (grantsVcores) return result('vcores', 'ok', 'Containers are granted the vcores that they ask for.');
  const remedy =
    scheduler?.kind === 'fifo'
      ? 'The FIFO scheduler gives one whatever is asked, so charge by memory.'
      : "The Capacity scheduler's default gives one whatever is asked: charge by memory, or set " +
        'yarn.scheduler.capacity.resource-calculator to DominantResourceCalculator.';
  return result(
    'vcores',
    'warning',
    `Every container has one vcore, so vcore-seconds merely count containers. ${remedy}`,
  );
}
