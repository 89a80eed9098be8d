import { messageOf, UserError, unlessUserError } from '../base/errors.js';
import { mapAhead } from '../base/read-ahead.js';
import { READS_AT_ONCE } from '../clusters/directory.js';
import type { PollRef } from '../ledger/window.js';
import { CLUSTER_NAME } from '../settings/settings.js';
import { FOLDERS } from '../store/keys.js';
import { NewerFormatError } from '../store/poll-format.js';
import { LONGEST_WAIT_MS, PollInbox } from '../store/poll-inbox.js';
import { idOf, PollLog, pollRefOf } from '../store/poll-log.js';
import { admitPoll } from './admit-poll.js';
import { writeClosedDays } from './days.js';
import { type ClusterTask, type DayOutcome, type StoreTask, taskFor } from './task.js';
import { vetPoll } from './vet-poll.js';

/** What became of the polls that writers have added. Each message names its cluster. */
export interface Receipt {
  /** The keys of the polls that were accepted. */
  polls: string[];
  days: DayOutcome[];
  warnings: string[];
  /** One for each poll that failed a check, and is not billed. */
  refusals: UserError[];
  /** What kept a cluster's polls or days waiting. Another run tries again. */
  errors: UserError[];
}

const OLD_RELEASE =
  'It is polled by release 0.1.0. Upgrade that machine, give it pollsOnly: true, and then take oldRelease off its writer.';

/** Accepts every cluster's waiting polls, and writes the days that they close. */
export async function receiveAll(task: StoreTask): Promise<Receipt> {
  const names = (await inboxesOf(task)).map(({ name }) => name);
  return receiveEach(task, names, receiveInbox);
}

/** Returns an error for each cluster whose polls have waited too long in the inbox, so that its days lack them. */
export async function overduePolls(task: StoreTask): Promise<UserError[]> {
  return (await inboxesOf(task))
    .filter(({ since }) => task.now() - since > LONGEST_WAIT_MS)
    .map(({ name, since }) => {
      const problem = `Polls of ${name} have waited since ${new Date(since).toISOString()} to be taken in`;
      return new UserError(`${problem}. Invoke the poller with {"action":"receive"}, and read its answer.`);
    });
}

/** Sorts by longest wait, so that if two names share a ResourceManager, the one that polled it first keeps it. */
async function inboxesOf({ store, now }: StoreTask): Promise<{ name: string; since: number }[]> {
  const names = (await store.folders(FOLDERS.inbox)).filter((name) => CLUSTER_NAME.test(name));
  const inboxes = await mapAhead(names, READS_AT_ONCE, async (name) => {
    const waiting = await unlessUserError(new PollInbox(store, name).waiting());
    return { name, since: waiting?.[0]?.time ?? now() };
  });
  return inboxes.sort((a, b) => a.since - b.since);
}

/** Acts on a new file: one in a cluster's inbox, or a poll that release 0.1.0 has put straight into the log. */
export async function receiveKey(task: StoreTask, key: string): Promise<Receipt> {
  const names = key
    .split('/')
    .slice(1, 2)
    .filter((name) => CLUSTER_NAME.test(name));
  const ref = key.startsWith(FOLDERS.polls) ? pollRefOf(key) : undefined;
  if (ref) return receiveEach(task, names, (each, receipt) => checkInPlace(each, ref, receipt));
  return receiveEach(task, key.startsWith(FOLDERS.inbox) ? names : [], receiveInbox);
}

async function receiveEach(
  storeTask: StoreTask,
  names: string[],
  receive: (task: ClusterTask, receipt: Receipt) => Promise<void>,
): Promise<Receipt> {
  const receipt: Receipt = { polls: [], days: [], warnings: [], refusals: [], errors: [] };
  for (const name of names) {
    // A writer cannot set prices, so its days are priced with the stored price lists.
    const task = taskFor({ ...storeTask, chargeback: undefined }, name);
    const before = receipt.polls.length;
    try {
      await receive(task, receipt);
      if (receipt.polls.length > before) receipt.days.push(...(await writeClosedDays(task)).days);
    } catch (error) {
      // Whatever one writer has sent, it must not stop the others.
      receipt.errors.push(
        error instanceof UserError ? error : new UserError(`${name}: ${messageOf(error)}`, { cause: error }),
      );
    }
    if (task.outOfTime?.()) break;
  }
  return receipt;
}

/** Two runs may do this at once: a poll keeps its name in the log, and leaves the inbox only once it is there. */
async function receiveInbox(task: ClusterTask, receipt: Receipt): Promise<void> {
  const { store, cluster } = task;
  const [inbox, log] = [new PollInbox(store, cluster.name), new PollLog(store, cluster.name)];
  const waiting = await inbox.waiting();
  // If the probe that `check` wrote stayed, every later run would look into this inbox.
  if (waiting.length === 0) await inbox.removeProbe();
  for (const ref of waiting) {
    if (task.outOfTime?.()) return;
    const [id, earlier] = [idOf(ref), await log.newest(ref.time)];
    const key = log.keyOf(ref, id);
    if (!earlier.some((each) => each.key === key)) {
      const vetted = await inbox
        .read(ref)
        .then((body) => body && vetPoll(task, { ref, body, earlier }))
        .catch(refusing(task, receipt, (reason) => inbox.refuse(ref, reason)));
      if (!vetted) continue;
      const { poll } = vetted;
      const admitted = await admitPoll({ ...task, cluster: { ...cluster, group: poll.header.group } }, poll, id);
      warn(task, receipt, [...vetted.warnings, ...admitted.warnings]);
    }
    await store.delete(ref.key);
    receipt.polls.push(key);
  }
}

/** Release 0.1.0 writes straight to the poll log. Its poll is checked there, and set aside if it fails. */
async function checkInPlace(task: ClusterTask, ref: PollRef, receipt: Receipt): Promise<void> {
  const { store, cluster } = task;
  const log = new PollLog(store, cluster.name);
  // Only later releases store origins, and they check a poll before they store it.
  const body = (await log.read(ref))?.header.origins ? undefined : await store.get(ref.key);
  if (!body) return;
  warn(task, receipt, [OLD_RELEASE]);
  const earlier = (await log.span(ref.time, 0, ({ time }) => time >= ref.time)).filter(({ time }) => time < ref.time);
  const vetted = await vetPoll(task, { ref, body, earlier }).catch(
    refusing(task, receipt, () => log.mark(ref, 'set-aside')),
  );
  if (!vetted) return;
  warn(task, receipt, vetted.warnings);
  receipt.polls.push(ref.key);
}

function warn({ cluster }: ClusterTask, receipt: Receipt, warnings: string[]): void {
  receipt.warnings.push(...warnings.map((warning) => `${cluster.name}: ${warning}`));
}

/** Calls `refuse` for an error that is the poll's own fault. Any other leaves the poll waiting. */
function refusing(
  { cluster }: ClusterTask,
  receipt: Receipt,
  refuse: (reason: string) => Promise<void>,
): (error: unknown) => Promise<undefined> {
  return async (error) => {
    // An error with a `cause` comes from the store, not the poll. A newer format is accepted after we are upgraded.
    if (!(error instanceof UserError) || error.cause || error instanceof NewerFormatError) throw error;
    await refuse(error.message);
    receipt.refusals.push(new UserError(`A poll of ${cluster.name} was refused. ${error.message}`));
    return undefined;
  };
}
