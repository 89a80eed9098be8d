import { UserError, unlessUserError } from '../base/errors.js';
import { CLOCK_SLACK_MS } from '../clusters/clock.js';
import { type EmrFacts, readEmrFacts, storedNameOf } from '../clusters/emr-facts.js';
import { EMR_CLOCK_SLACK_MS } from '../clusters/emr-lives.js';
import { otherOwnerOf } from '../clusters/identity.js';
import { readRecord } from '../clusters/record.js';
import type { PollHeader } from '../ledger/poll.js';
import type { PollRef } from '../ledger/window.js';
import { withHeader } from '../store/poll-format.js';
import { PollLog } from '../store/poll-log.js';
import { type CandidatePoll, checkPoll, newestReadable } from './admit-poll.js';
import { joinAfterRefusal, joinNames } from './emr/names.js';
import type { ClusterTask } from './task.js';

/** A writer's poll, and the accepted polls before it. */
export interface Upload {
  ref: PollRef;
  body: Buffer;
  earlier: PollRef[];
}

/** Returns a writer's poll, ready to be stored, or throws the reason why it must not be billed. */
export async function vetPoll(
  task: ClusterTask,
  { ref, body, earlier }: Upload,
): Promise<{ poll: CandidatePoll; warnings: string[] }> {
  const { store, cluster, now } = task;
  const log = new PollLog(store, cluster.name);
  const { readWriterHeader } = await import('../store/poll-schema.js');
  const { rm, ...given } = await readWriterHeader(body, ref);
  const newest = earlier.at(-1);
  if (newest && newest.time > ref.time + CLOCK_SLACK_MS) {
    throw new UserError('The poll is dated before polls that count already, so it could change a closed day.');
  }
  const follows = await countedPollAt(log, earlier, given.follows);
  const header: PollHeader = { ...given, follows, clockAheadMs: clockAhead(given, now()) };
  await checkEmrId(task, header);
  const record = await unlessUserError(readRecord(store, cluster.name));
  const previous = await newestReadable(log, earlier);
  const poll = { header, body: await withHeader(body, header), rm, record, newest, previous };
  const warnings = await checkPoll(task, poll).catch(async (error) => {
    // Discovery may have polled the same cluster a moment earlier, under its id.
    if ((await joinAfterRefusal(task, cluster.name, error, header.time)) !== cluster.name) throw error;
    return checkPoll(task, poll);
  });
  return { poll, warnings };
}

/** A writer's poll may follow one that was refused. It is then linked to the last accepted poll before that. */
async function countedPollAt(log: PollLog, known: PollRef[], at: number): Promise<number> {
  if (at === 0 || known.some(({ time }) => time === at)) return at;
  return (await log.span(at, 0, ({ time }) => time >= at)).findLast(({ time }) => time <= at)?.time ?? 0;
}

/** A writer often shares the ResourceManager's host and clock, so the poll is also compared with our own clock. */
function clockAhead({ began, clockAheadMs = 0 }: PollHeader, now: number): number {
  return began - now > CLOCK_SLACK_MS ? Math.max(clockAheadMs, began - now) : clockAheadMs;
}

/** Discovery finds a cluster before its writer can poll it, so an id that is known already is most often the writer's own. */
async function checkEmrId(task: ClusterTask, header: PollHeader): Promise<void> {
  const { store, cluster } = task;
  const found = header.emrId === undefined ? undefined : await readEmrFacts(store, header.emrId);
  if (!found) return;
  const isOwn = (found.storedAs ?? found.listedAs) === undefined && (await isManagerOf(task, found, header));
  const facts = isOwn ? await joinNames(task, cluster.name, found, header.time) : found;
  if (storedNameOf(facts) === cluster.name) return;
  throw new UserError(`Its emrId ${facts.id} is cluster ${storedNameOf(facts)}, whose part of the bill it would take.`);
}

/**
 * Whether the poll is of this EMR cluster's ResourceManager. Its epoch must be one that discovery has polled or, if
 * discovery has polled none, must lie in the time when EMR was starting the cluster.
 */
async function isManagerOf({ store, cluster }: ClusterTask, facts: EmrFacts, header: PollHeader): Promise<boolean> {
  const { id, created, ready = facts.ended ?? Number.POSITIVE_INFINITY } = facts;
  if (id === cluster.name) return false;
  const epochs = [header.epoch, ...(header.origins?.appEpochs ?? [])];
  const owners = await Promise.all(epochs.map((epoch) => otherOwnerOf(store, epoch, cluster.name)));
  if (owners.some(Boolean)) return owners.includes(id);
  const record = await readRecord(store, id);
  if (record && 'lives' in record && record.lives.length > 0) return false;
  const first = Math.min(...epochs);
  return first >= created - EMR_CLOCK_SLACK_MS && first <= ready + EMR_CLOCK_SLACK_MS;
}
