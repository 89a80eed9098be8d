import type { EmrFacts } from '../../clusters/emr-facts.js';
import { isS3 } from '../../store/open.js';
import { filesUnder, type SourceFile } from '../rm-log/files.js';

const LOG_FOLDER = 'applications/hadoop-yarn';
/** EMR writes one of these every 15 minutes, and copies it with the logs. */
const STATE_FOLDER = 'daemons/instance-state';
const STATE_FILE = /\/instance-state\.log-(\d{4}-\d\d-\d\d)-(\d\d)-(\d\d)(?:\.gz)?$/;
const MANAGER_LOG = /\/applications\/hadoop-yarn\/[^/]*-resourcemanager-[^/]*\.log[^/]*$/;

/** The ResourceManager's logs that EMR has copied to S3, from every primary node that the cluster has had. */
export async function archivedLogs(facts: EmrFacts): Promise<SourceFile[]> {
  // Of three primaries, one may have been replaced so long ago that EMR no longer lists it.
  const only = onlyPrimaryOf(facts);
  const files = await filesOfNodes(facts, only ? `${only}/${LOG_FOLDER}` : '');
  return files.filter(({ name }) => MANAGER_LOG.test(name));
}

/** The latest time at which EMR is known to have copied the only primary's files, or 0 if that is unknown. */
export async function lastCopyStamp(facts: EmrFacts): Promise<number> {
  const only = onlyPrimaryOf(facts);
  const files = only ? await filesOfNodes(facts, `${only}/${STATE_FOLDER}`) : [];
  const [, date, hour, minute] = STATE_FILE.exec(files.findLast(({ name }) => STATE_FILE.test(name))?.name ?? '') ?? [];
  return Date.parse(`${date}T${hour}:${minute}Z`) || 0;
}

function onlyPrimaryOf({ primaries }: EmrFacts): string | undefined {
  return primaries?.length === 1 ? primaries[0]?.instance : undefined;
}

async function filesOfNodes({ id, logUri = '' }: EmrFacts, folder: string): Promise<SourceFile[]> {
  return isS3(logUri) ? filesUnder(`${logUri}/${id}/node/${folder}`) : [];
}

/** Whether a log has been rotated. A file that is named for its hour never changes, while the current one grows. */
export function isRolled({ name }: SourceFile): boolean {
  return /\.log\.\d{4}-\d\d-\d\d-\d\d(?:\.gz)?$/.test(name);
}

/** The id of the instance that wrote an archived log. */
export function primaryOf({ name }: SourceFile): string | undefined {
  return name.split('/').at(-4);
}
