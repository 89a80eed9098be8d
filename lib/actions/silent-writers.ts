import { MINUTE_MS } from '../base/calendar.js';
import { unlessUserError } from '../base/errors.js';
import { mapAhead } from '../base/read-ahead.js';
import { openNames } from '../clusters/cluster-index.js';
import { ClusterDirectory, READS_AT_ONCE } from '../clusters/directory.js';
import { SILENT_AFTER_MS, stateOf } from '../clusters/lives.js';
import { silentMinutes } from '../settings/lambda-contract.js';
import type { WriterHeader } from '../store/poll-inbox.js';
import { PollLog } from '../store/poll-log.js';
import type { StoreTask } from './task.js';

export interface SilentWriter {
  cluster: string;
  lastPoll: number;
}

/** Returns the clusters whose polls have stopped though they have not ended, except those that the caller polls. */
export async function silentWriters(
  { store, now }: StoreTask,
  isPolled: (name: string) => boolean,
): Promise<SilentWriter[]> {
  const directory = new ClusterDirectory(store, true);
  const look = async (cluster: string): Promise<SilentWriter[]> => {
    const record = (await unlessUserError(directory.find(cluster)))?.record;
    if (!record || record.excluded || !['live', 'silent'].includes(stateOf(record, now()))) return [];
    const { lastPoll } = record;
    if (now() - lastPoll <= silentMinutes(0) * MINUTE_MS) return [];
    const log = new PollLog(store, cluster);
    const newest = (await log.newest(lastPoll)).at(-1);
    const header: Partial<WriterHeader> | undefined = newest && (await unlessUserError(log.readHeader(newest)));
    const limit = header?.pollMinutes ? silentMinutes(header.pollMinutes) * MINUTE_MS : SILENT_AFTER_MS;
    return now() - lastPoll > limit ? [{ cluster, lastPoll }] : [];
  };
  const names = (await openNames(store)).filter((name) => !isPolled(name));
  return (await mapAhead(names, READS_AT_ONCE, look)).flat();
}
