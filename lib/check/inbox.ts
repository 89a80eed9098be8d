import { unlessUserError } from '../base/errors.js';
import { duration } from '../base/words.js';
import type { ClusterAccess } from '../clusters/access.js';
import { LONGEST_WAIT_MS, PollInbox } from '../store/poll-inbox.js';
import { PollLog } from '../store/poll-log.js';
import { type CheckResult, result } from './result.js';

/** Checks that a writer, which may write nothing but polls, can add a file and that its polls are accepted. */
export async function checkInbox({ store, cluster, now }: ClusterAccess): Promise<CheckResult> {
  const inbox = new PollInbox(store, cluster.name);
  const place = store.locate(await inbox.probe());
  const [oldest] = await inbox.waiting();
  if (oldest && now() - oldest.time > LONGEST_WAIT_MS) {
    const wait = duration((now() - oldest.time) / 1000);
    return result(
      'store',
      'warning',
      `A poll has waited for ${wait} to be taken in. See the poller's log, or run "sweep".`,
    );
  }
  const newest = (await new PollLog(store, cluster.name).newest(now())).at(-1);
  const reason = await unlessUserError(inbox.refusalAfter(newest?.time ?? 0));
  if (reason) return result('store', 'failed', `The last poll was refused. ${reason}`);
  return result('store', 'ok', `May add polls to ${place}.`);
}
