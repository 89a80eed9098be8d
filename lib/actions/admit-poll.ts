import { UserError, unlessUserError } from '../base/errors.js';
import { CLOCK_SLACK_MS, type ClockTrouble, checkClock, clockTrouble } from '../clusters/clock.js';
import { isIndexed, markOpen } from '../clusters/cluster-index.js';
import { ClusterDirectory } from '../clusters/directory.js';
import { checkIdentity, type LastSeen } from '../clusters/identity.js';
import type { ClusterRecord, StoredRecord } from '../clusters/record.js';
import { indexClusters, updateRecord } from '../clusters/update-record.js';
import type { PollHeader } from '../ledger/poll.js';
import type { PollRef } from '../ledger/window.js';
import { decodePoll } from '../store/poll-format.js';
import { PollLog } from '../store/poll-log.js';
import { repairClock } from './repair.js';
import type { ClusterTask } from './task.js';

/** A poll that is not yet in the log, with what the store holds from before it. */
export interface CandidatePoll {
  header: PollHeader;
  body: Buffer;
  /** The addresses at which the poll was taken. */
  rm: string[];
  record: StoredRecord | undefined;
  newest: PollRef | undefined;
  previous: PollHeader | undefined;
}

export interface AdmittedPoll {
  key: string;
  warnings: string[];
  isClockWrong?: boolean;
}

const CLOCK_WARNINGS: Record<Exclude<ClockTrouble, 'future polls'>, string> = {
  'was ahead': "The ResourceManager's clock is right again. The polls from while it was ahead are set aside.",
  behind: "The ResourceManager's clock has gone back by over an hour. The poll is stored after the one before it.",
};

function currentRecord({ record }: CandidatePoll): ClusterRecord | undefined {
  return record && 'lives' in record ? record : undefined;
}

function followsAnEnd(poll: CandidatePoll): boolean {
  const { newest } = poll;
  const end = currentRecord(poll)?.lives.at(-1)?.to ?? 0;
  return !newest || newest.final || newest.retired === true || newest.time <= end;
}

/** Refuses a poll whose clock has jumped ahead, or that belongs to another cluster. Otherwise returns its warnings. */
export async function checkPoll(task: ClusterTask, poll: CandidatePoll): Promise<string[]> {
  const { store, cluster, now } = task;
  const { header, body, rm, previous } = poll;
  const log = new PollLog(store, cluster.name);
  const warnings = await checkClock(log, header, body, previous);
  if (header.epoch !== previous?.epoch && !(await isIndexed(store))) await indexClusters(store, now());
  const past = {
    record: currentRecord(poll),
    previousEpoch: previous?.epoch,
    lastSeen: await lastSeenBefore(log, poll),
  };
  return [
    ...warnings,
    ...(await checkIdentity(task, past, { header, rm, open: () => decodePoll(body, cluster.name) })),
  ];
}

async function lastSeenBefore(log: PollLog, poll: CandidatePoll): Promise<LastSeen | undefined> {
  // With no poll left, as when all have expired, only the record tells whether the life goes on.
  const life = currentRecord(poll)?.lives.at(-1);
  if (poll.newest ? followsAnEnd(poll) : !life || life.to !== undefined) return undefined;
  const { header, previous } = poll;
  if (previous) {
    if (previous.began <= header.began + CLOCK_SLACK_MS) return previous;
    const notInFuture = (await log.after(0)).filter(({ time }) => time <= header.began);
    // If every poll is dated in the future, a restart need only come after the start before it.
    return (await newestReadable(log, notInFuture)) ?? { ...previous, began: previous.epoch };
  }
  // If no poll can be read, the record still knows the epoch.
  const { epoch, lastPoll = 0 } = currentRecord(poll) ?? {};
  return epoch === undefined ? undefined : { epoch, began: lastPoll > header.began ? epoch : lastPoll };
}

/** Stores a poll that has passed `checkPoll`, and brings the cluster's record up to date. */
export async function admitPoll(task: ClusterTask, poll: CandidatePoll, id?: string): Promise<AdmittedPoll> {
  const { store, cluster, now } = task;
  const { name } = cluster;
  const { header, body, rm, previous } = poll;
  // The cluster is indexed first, so that readers still find it if this run dies just after storing the poll.
  if (followsAnEnd(poll) || !poll.record) await markOpen(store, name);
  const directory = new ClusterDirectory(store, true);
  const latest = Math.max(header.follows, currentRecord(poll)?.lastPoll ?? 0);
  const trouble = clockTrouble(header, previous, latest, now());
  // This is also recorded first, because only this poll shows that the previous poll's clock was wrong.
  if (trouble && trouble !== 'behind') {
    await unlessUserError(updateRecord(directory, name, now(), (known) => ({ ...known, needsRepair: true })));
  }
  const key = new PollLog(store, name).keyOf(header, id);
  await store.put(key, body);

  directory.remember(key, header);
  await updateRecord(directory, name, now(), (known) => ({ ...known, rm, group: cluster.group ?? known.group }));
  if (trouble === 'was ahead') await repairClock(task);
  if (trouble === 'future polls') {
    throw new UserError(
      `The poll is stored, but earlier polls of ${name} are dated up to ${new Date(latest).toISOString()}, so ` +
        `days cannot close. If a clock was ahead then and is right now, run "yarn-usage clusters repair ${name}".`,
    );
  }
  return { key, warnings: trouble ? [CLOCK_WARNINGS[trouble]] : [], isClockWrong: trouble !== undefined };
}

/** Returns the newest readable header. If there is none, the next poll safely asks for all that the RM remembers. */
export async function newestReadable(log: PollLog, refs: PollRef[]): Promise<PollHeader | undefined> {
  for (const ref of refs.toReversed()) {
    // An older poll that cannot be fetched, or has a newer format, must not make this poll fail.
    const header = await unlessUserError(log.readHeader(ref));
    if (header) return header;
  }
  return undefined;
}
