import { type Amounts, addAmounts, amountsOf, MEMORY, VCORES } from '../../base/resources.js';
import type { AppRecord } from '../../ledger/poll.js';
import { asList, asNumber, asRecord, asText, isRecord, type JsonObject, readResource } from './values.js';

export const DIAGNOSTICS_LIMIT = 500;
/** Stands for a counter that is no number, which the ledger then reports and does not bill. */
const UNREADABLE = -1;
/** The master's container is `container_[eRESTARTS_]EPOCH_APP_ATTEMPT_NUMBER`. */
const MASTER_CONTAINER = /container_(?:e\d+_)?\d+_\d+_(\d+)_/;

/** Keeps the fields that we store. Undefined if the record has no resource-seconds at all. */
export function readApp(json: unknown, keepDiagnostics: boolean): AppRecord | undefined {
  const app = asRecord(json);
  if (app.memorySeconds === undefined || app.vcoreSeconds === undefined) return undefined;
  const started = asNumber(app.startedTime) ?? 0;
  const finished = Math.max(0, asNumber(app.finishedTime) ?? 0);
  const used = amountsOf(asNumber(app.memorySeconds) ?? UNREADABLE, asNumber(app.vcoreSeconds) ?? UNREADABLE);
  addCustomSeconds(used, app.resourceSecondsMap);
  const partitions = isRecord(app.resourceInfo) ? asList(app.resourceInfo.resourceUsagesByPartition) : undefined;
  const attempt = finished === 0 ? MASTER_CONTAINER.exec(asText(app.amContainerLogs))?.[1] : undefined;
  return {
    id: asText(app.id),
    user: asText(app.user),
    name: asText(app.name),
    queue: asText(app.queue),
    type: asText(app.applicationType),
    tags: asText(app.applicationTags),
    state: asText(app.state),
    finalStatus: asText(app.finalStatus),
    started,
    launched: Math.max(0, asNumber(app.launchTime) ?? 0),
    finished,
    readAt: finished || started + Math.max(0, asNumber(app.elapsedTime) ?? 0),
    containers: asNumber(app.runningContainers) ?? -1,
    used,
    held: readHeld(app, partitions),
    pending: partitions && sumOverPartitions(partitions, 'pending'),
    preemptedContainers: asNumber(app.numNonAMContainerPreempted) ?? 0,
    preemptedMasters: asNumber(app.numAMContainerPreempted) ?? 0,
    preemptedMemorySeconds: asNumber(app.preemptedMemorySeconds),
    preemptedVcoreSeconds: asNumber(app.preemptedVcoreSeconds),
    unmanaged: app.unmanagedApplication === true || app.unmanagedApplication === 'true',
    retried: attempt === undefined ? undefined : Number(attempt) > 1,
    diagnostics: keepDiagnostics ? asText(app.diagnostics).slice(0, DIAGNOSTICS_LIMIT) : '',
  };
}

/** Up to Hadoop 3.4 the map has a key for each entry; in 3.5, one key with a list. */
function addCustomSeconds(used: Amounts, map: unknown): void {
  if (!isRecord(map)) return;
  for (const key in map) {
    const entries = map[key];
    if (Array.isArray(entries)) for (const entry of entries) addEntry(used, entry);
    else addEntry(used, entries);
  }
}

function addEntry(used: Amounts, entry: unknown): void {
  const { key, value } = asRecord(entry);
  if (typeof key !== 'string' || key === MEMORY || key === VCORES) return;
  const seconds = asNumber(value) ?? UNREADABLE;
  if (seconds !== 0) used[key] = seconds;
}

function readHeld(app: JsonObject, partitions: unknown[] | undefined): Amounts {
  const held = partitions ? sumOverPartitions(partitions, 'used') : amountsOf(0, 0);
  held[MEMORY] = Math.max(0, asNumber(app.allocatedMB) ?? 0);
  held[VCORES] = Math.max(0, asNumber(app.allocatedVCores) ?? 0);
  return held;
}

function sumOverPartitions(partitions: unknown[], field: 'used' | 'pending'): Amounts {
  const sum = amountsOf(0, 0);
  for (const partition of partitions) addAmounts(sum, readResource(asRecord(partition)[field]) ?? {});
  return sum;
}
