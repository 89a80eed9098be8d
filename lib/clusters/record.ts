import { Calendar, isTimeZone } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { parseJson } from '../base/json.js';
import { masked } from '../base/mask.js';
import type { LoggedLife } from '../ledger/logs/history.js';
import { recordKey } from '../store/keys.js';
import type { Store } from '../store/store.js';

const FORMAT = 2;

/** A stretch of time in which a cluster existed. A name can have several, one after another. */
export interface Life {
  /** The earliest time at which the cluster is known to have existed. */
  from: number;
  firstPoll: number;
  /** The operator said that nothing came before `from`. */
  isNew?: boolean;
  /** Its last poll, once it has ended. */
  to?: number;
  /** `successor`: a new cluster took the name while this one was silent. */
  endedBy?: 'final poll' | 'retirement' | 'successor' | 'EMR';
}

/** A cluster from its creation to its end, as EMR tells it. */
export interface EmrLife {
  id: string;
  name: string;
  tags: Record<string, string>;
  from: number;
  /** When it could first run a step. */
  ready?: number;
  /** The latest time at which EMR reported it as running. Polls may show a later one. */
  seen: number;
  to?: number;
  /** The operator retired the cluster, so the end is when it was last heard of. */
  isRetired?: boolean;
  /** EMR's code for the cause, if it broke down. */
  failure?: string;
}

/** What all of a cluster's days must agree on, or they would overlap. */
export interface DayRules {
  timeZone: string;
  closeAfterMinutes: number;
}

export interface ClusterRecord extends DayRules {
  /** The lives that the polls show. A cluster that is known only from its logs has none. */
  lives: Life[];
  /** The lives that its logs show. */
  logged?: LoggedLife[];
  /** The lives that EMR reports, oldest first. `allLives` joins the three lists. */
  emr?: EmrLife[];
  /**
   * The newest poll that `lives` includes. It is stored about once a day, and later polls are found in the poll log.
   */
  lastPoll: number;
  /** When its ResourceManager last started, and where it was last reached. */
  epoch?: number;
  rm?: string[];
  /** Set only if the settings give a group. */
  group?: string;
  /** Its id in EMR, which ties it to the bill. A cluster that was found there is also named by it. */
  emrId?: string;
  /** The EMR ids of its earlier lives. */
  earlierEmrIds?: string[];
  /** When `emrId` replaced another id. */
  emrIdSince?: number;
  /** Ids that were changed while its ResourceManager stayed the same. Each was a mistake, or a predecessor's. */
  doubtedEmrIds?: { id: string; since: number }[];
  /** Its tags in EMR. */
  tags?: Record<string, string>;
  /** Taken out of the figures, because another name holds the same usage. */
  excluded?: boolean;
  /** The cluster that this one was merged into. The exclusion then needs no mention in reports. */
  sameAs?: string;
  /** Polls were dated in the future, and what they did to its lives and days is not all undone yet. */
  needsRepair?: boolean;
  /** How many times it has been rebuilt. */
  rebuilds?: number;
  /** A rebuild whose days are all made, and not yet all in place. They replace every day from `from` to `to`. */
  rebuild?: { id: string; from: string; to: string };
  /** Never stored: the lives were worked out without opening the polls, so they may begin too late. */
  isGuessed?: boolean;
  /** Never stored: the record is guessed because none is stored, or because there are polls after its recorded end. */
  isLost?: boolean;
}

/** Format 1, which has no lives. */
export interface OldRecord extends DayRules {
  firstPoll: number;
  created?: number;
}

export type StoredRecord = ClusterRecord | OldRecord;

export interface KnownCluster {
  name: string;
  group: string;
  record: ClusterRecord;
  calendar: Calendar;
}

export function groupOf(name: string, record?: Pick<ClusterRecord, 'group'>): string {
  return record?.group ?? masked(name);
}

export function knownCluster(name: string, record: ClusterRecord): KnownCluster {
  return { name, group: groupOf(name, record), record, calendar: Calendar.of(record.timeZone) };
}

export async function readRecord(store: Store, cluster: string): Promise<StoredRecord | undefined> {
  const body = await store.get(recordKey(cluster));
  return body && decodeRecord(store, cluster, body);
}

export function decodeRecord(store: Store, cluster: string, body: Buffer): StoredRecord {
  const key = recordKey(cluster);
  const { format, derived: _, ...fields } = parseJson(body) ?? {};
  if (Number(format) > FORMAT) {
    throw new UserError(`${store.locate(key)} has format version ${format}. Upgrade hadoop-yarn-usage.`);
  }
  if ('lives' in fields) delete fields.firstPoll;
  const record = fields as unknown as StoredRecord;
  if (isSound(record)) return record;
  throw new UserError(
    `${store.locate(key)} is damaged. Restore it, or delete it and run "yarn-usage sweep", ` +
      'which makes it again from the stored days and polls.',
  );
}

export function hasEvidence({ lives, logged = [], emr = [], sameAs }: ClusterRecord): boolean {
  return lives.length + logged.length + emr.length > 0 || sameAs !== undefined;
}

function isSound(record: StoredRecord): boolean {
  const times =
    'lives' in record && Array.isArray(record.lives) && hasEvidence(record)
      ? [
          record.lastPoll,
          ...record.lives.flatMap((life) => [life?.from, life?.firstPoll, life?.to ?? 0]),
          ...[record.emr ?? []].flat().flatMap((life) => [life?.from, life?.seen, life?.to ?? 0]),
        ]
      : [(record as OldRecord).firstPoll];
  return isTimeZone(String(record.timeZone)) && [record.closeAfterMinutes, ...times].every(Number.isFinite);
}

/** Encodes the record on one line, with its group and the `days` of its lives added for Athena. */
export function encodeRecord({ record, group }: KnownCluster, days: readonly object[]): string {
  // Without `firstPoll`, release 0.1.0 would call the record damaged instead of asking for an upgrade.
  return `${JSON.stringify({ format: FORMAT, ...record, firstPoll: 1, derived: { group, days } })}\n`;
}
