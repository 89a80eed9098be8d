import { isSameZone } from '../base/calendar.js';
import { unlessUserError } from '../base/errors.js';
import { CLOCK_SLACK_MS, wasAhead } from '../clusters/clock.js';
import { isIndexed } from '../clusters/cluster-index.js';
import { type DayRules, readRecord } from '../clusters/record.js';
import { dayRulesOf } from '../clusters/time-zone.js';
import { SAFE_POLLS } from '../ledger/listing.js';
import { OriginTally } from '../ledger/origins.js';
import type { PollHeader } from '../ledger/poll.js';
import type { PollRef } from '../ledger/window.js';
import { checkHasAddress } from '../settings/settings.js';
import { ResourceManagerClient } from '../sources/yarn/client.js';
import { loadCredentials } from '../sources/yarn/credentials.js';
import { type ActiveManager, withActiveManager } from '../sources/yarn/failover.js';
import { type FetchedPoll, fetchPoll } from '../sources/yarn/fetch-poll.js';
import { ForbiddenError } from '../store/open.js';
import { PollEncoder } from '../store/poll-format.js';
import { PollInbox } from '../store/poll-inbox.js';
import { PollLog } from '../store/poll-log.js';
import { type AdmittedPoll, admitPoll, type CandidatePoll, checkPoll, newestReadable } from './admit-poll.js';
import type { ClusterTask } from './task.js';

export interface PollOutcome {
  key: string;
  time: number;
  liveApps: number;
  endedApps: number;
  /** The share of the ResourceManager's memory of ended apps that filled since the last poll; 0 if it has room. */
  memoryTurnover: number;
  /** What the operator should know, though the poll succeeded. */
  warnings: string[];
  /** The poll waits in the inbox, and the run that accepts it writes the days. */
  isHandedIn?: boolean;
}

interface ReadyPoll extends FetchedPoll {
  header: PollHeader;
  body: Buffer;
  newest: PollRef | undefined;
  previous: PollHeader | undefined;
}

const NO_RIGHT_BUT_POLLS =
  'This role may not do all that a poll needs, so the poll is handed in for the stack to check. ' +
  'Give --polls-only, or set pollsOnly: true.';

/** Takes one poll and stores it, unless it is another cluster's. Whatever else can fail comes after that. */
export async function takePoll(task: ClusterTask, { final = false }: { final?: boolean } = {}): Promise<PollOutcome> {
  const { store, cluster } = task;
  checkHasAddress(cluster);
  const [record, isWriter] = await Promise.all([
    unlessUserError(readRecord(store, cluster.name)),
    cluster.pollsOnly || hasWritersRole(task),
  ]);
  const client = new ResourceManagerClient(cluster, await loadCredentials(cluster));
  const poll = await withActiveManager(
    client,
    (manager) => preparePoll(task, record, client, manager, { final, isWriter }),
    task.retryDelaysMs,
  ).finally(() => client.close());
  const { header, stats } = poll;
  const rm = client.addresses.flatMap((roots) => roots.slice(0, 1).map((root) => root.origin + root.pathname));
  const { key, warnings, isClockWrong, isHandedIn } = await keep(task, { ...poll, rm, record }, isWriter);
  const memoryTurnover = stats.memoryTurnover(header.epoch);
  warnings.push(...warningsAbout(stats.hidden, memoryTurnover));
  const time = isClockWrong ? poll.ended : header.time;
  return { key, time, liveApps: stats.live, endedApps: stats.ended, memoryTurnover, warnings, isHandedIn };
}

/** A writer whose settings do not say that it is one must not lose its polls. */
function hasWritersRole({ store }: ClusterTask): Promise<boolean> {
  return isIndexed(store).then(
    () => false,
    (error) => error instanceof ForbiddenError,
  );
}

async function keep(
  task: ClusterTask,
  poll: CandidatePoll,
  isWriter: boolean,
): Promise<AdmittedPoll & { isHandedIn?: boolean }> {
  if (task.cluster.pollsOnly) return handIn(task, poll);
  const handedIn = isWriter && (await unlessUserError(handIn(task, poll)));
  if (handedIn) return { ...handedIn, warnings: [NO_RIGHT_BUT_POLLS, ...handedIn.warnings] };
  const warnings = await checkPoll(task, poll);
  const admitted = await admitPoll(task, poll);
  return { ...admitted, warnings: [...warnings, ...admitted.warnings] };
}

async function handIn(
  { store, cluster }: ClusterTask,
  { header, body, rm, record }: CandidatePoll,
): Promise<AdmittedPoll & { isHandedIn: true }> {
  const inbox = new PollInbox(store, cluster.name);
  const key = await inbox.handIn({ ...header, rm, pollMinutes: cluster.pollMinutes }, body);
  const warnings = [await unlessUserError(inbox.refusalAfter(header.follows))].flatMap((reason) =>
    reason ? `The poll before this one was refused, and is not billed. ${reason}` : [],
  );
  if (record && cluster.timeZone && !isSameZone(cluster.timeZone, record.timeZone)) {
    warnings.push(`The store keeps this cluster's days in ${record.timeZone}, not in ${cluster.timeZone}.`);
  }
  return { key, warnings, isHandedIn: true };
}

async function preparePoll(
  task: ClusterTask,
  recorded: (DayRules & { group?: string }) | undefined,
  client: ResourceManagerClient,
  manager: ActiveManager,
  { final, isWriter }: { final: boolean; isWriter: boolean },
): Promise<ReadyPoll> {
  const { cluster } = task;
  const ownTime = task.now();
  const began = manager.time ?? ownTime;
  const { newest, previous } = await pollBefore(task, began, ownTime, isWriter);
  const rules = dayRulesOf(task, recorded ?? previous);

  const encoder = new PollEncoder();
  const origins = new OriginTally(manager.epoch);
  let count = 0;
  const fetched = await fetchPoll(client, manager, {
    cluster,
    began,
    previous,
    final,
    onApps: (apps) => {
      count += apps.length;
      task.progress?.(`Polling ${cluster.name}: ${count} apps`);
      origins.addApps(apps);
      return encoder.add(apps);
    },
  });
  const follows = newest?.time ?? 0;
  const header: PollHeader = {
    // The log keeps its order when the clock steps back, or a later poll could change a closed day.
    time: Math.max(fetched.ended, follows + 1),
    follows,
    ...rules,
    group: cluster.group ?? recorded?.group ?? previous?.group,
    emrId: cluster.emrId,
    clockAheadMs: began - ownTime,
    origins: origins.result(),
    final,
    ...fetched.observed,
  };
  return { ...fetched, header, body: await encoder.finish(header), newest, previous };
}

/** The poll that a new one follows. Its `nextSince` is put back as far as is needed to leave out no app. */
async function pollBefore(
  { store, cluster }: ClusterTask,
  began: number,
  ownTime: number,
  isWriter: boolean,
): Promise<Pick<ReadyPoll, 'newest' | 'previous'>> {
  const log = new PollLog(store, cluster.name);
  // The inbox first: a poll that moves to the log meanwhile is then in both lists, not in neither.
  const inbox = (isWriter && (await unlessUserError(new PollInbox(store, cluster.name).waiting()))) || [];
  const stored = await log.newest(began);
  // One from the future will be refused, and this one must not be dated after it.
  const waiting = inbox.filter(({ time }) => time > (stored.at(-1)?.time ?? 0) && time <= began + CLOCK_SLACK_MS);
  const counted = await newestReadable(log, stored);
  const previous = (await newestReadable(log, waiting)) ?? counted;
  // A poll that is dated in the future has a `nextSince` that would skip the apps that have really ended since.
  const sinceAfter = (header: PollHeader | undefined): number =>
    header && !wasAhead(header, began, ownTime) ? header.nextSince : 0;
  // A waiting poll may yet be refused, so this one asks again for all that has ended since the last accepted poll.
  const nextSince = Math.min(sinceAfter(counted), sinceAfter(previous));
  return { newest: waiting.at(-1) ?? stored.at(-1), previous: previous && { ...previous, nextSince } };
}

function warningsAbout(hiddenApps: number, memoryTurnover: number): string[] {
  const warnings: string[] = [];
  if (hiddenApps > 0) {
    warnings.push(
      `ACLs hide the times of ${hiddenApps} apps. Poll as a user who may view them: see "yarn-usage check".`,
    );
  }
  if (memoryTurnover > 1 / SAFE_POLLS) {
    warnings.push(
      'The ResourceManager forgets ended apps within three polls. ' +
        'Poll more often, or raise yarn.resourcemanager.max-completed-applications.',
    );
  }
  return warnings;
}
