import { randomBytes } from 'node:crypto';
import { Calendar, MINUTE_MS } from '../base/calendar.js';
import { unlessUserError } from '../base/errors.js';
import { duration } from '../base/words.js';
import type { ClusterAccess } from '../clusters/access.js';
import { CLOCK_SLACK_MS } from '../clusters/clock.js';
import { readRecord } from '../clusters/record.js';
import { checkAgainstRecord, dayRulesOf } from '../clusters/time-zone.js';
import { SAFE_POLLS } from '../ledger/listing.js';
import { FOLDERS } from '../store/keys.js';
import { PollLog } from '../store/poll-log.js';
import type { Store } from '../store/store.js';
import { type CheckResult, result } from './result.js';

const PROBES = FOLDERS.checks;
const PROBE_TEXT = 'Written by "yarn-usage check", and safe to delete.\n';

/** Tries on a small file each operation that polls and reports need. */
export async function checkStore(store: Store, cluster: string): Promise<CheckResult> {
  const key = `${PROBES}${cluster}-${randomBytes(4).toString('hex')}.txt`;
  await store.put(key, PROBE_TEXT);
  const flaw = await findFlaw(store, key).finally(() => store.delete(key));
  if (flaw) return result('store', 'failed', `${store.locate('')} ${flaw}. Use S3 itself or a local folder.`);
  return result('store', 'ok', `Wrote, read, listed and deleted a file in ${store.locate(PROBES)}.`);
}

async function findFlaw(store: Store, key: string): Promise<string | undefined> {
  if (await store.putIfAbsent(key, '')) return 'overwrites a file on a write that should only create one';
  if ((await store.get(key))?.toString() !== PROBE_TEXT) return 'does not give back what was written';
  for await (const listed of store.list(PROBES)) if (listed === key) return undefined;
  return 'does not list a file just written';
}

/** Whether the settings fit the polls already stored, and whether polls still come. */
export async function checkPollLog(access: ClusterAccess, time: number): Promise<CheckResult> {
  const { store, cluster } = access;
  const stored = readRecord(store, cluster.name);
  // For a writer, S3 answers "forbidden" if the record does not exist yet.
  const record = await (cluster.pollsOnly ? unlessUserError(stored) : stored);
  if (record) checkAgainstRecord(access, record);
  const { timeZone } = dayRulesOf(access, record);
  const newest = (await new PollLog(store, cluster.name).newest(time)).at(-1);
  if (!newest)
    return result('poll log', 'ok', `There is no poll yet. The first will record the time zone ${timeZone}.`);

  if (time - access.now() > CLOCK_SLACK_MS) {
    const ahead = duration((time - access.now()) / 1000);
    return result(
      'poll log',
      'warning',
      `The ResourceManager's clock is ${ahead} ahead of this machine's. Correct the one that is wrong.`,
    );
  }
  const age = Math.max(0, time - newest.time);
  const found = `The newest poll is from ${new Calendar(timeZone).minute(newest.time)} ${timeZone}, ${duration(age / 1000)} ago`;
  if (newest.final || newest.retired) return result('poll log', 'ok', `${found}, and was the final one.`);
  if (age <= SAFE_POLLS * cluster.pollMinutes * MINUTE_MS) return result('poll log', 'ok', `${found}.`);
  return result('poll log', 'warning', `${found}. Keep "yarn-usage watch" running, or see the poller's log.`);
}
