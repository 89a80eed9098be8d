import { type Amounts, addAmounts, MEMORY, VCORES } from '../base/resources.js';
import type { SimulatedCluster } from './cluster.js';
import { allocationAt } from './counters.js';
import { type SimulatedApp, secondsBetween, sizeAt } from './model.js';

const NO_TIMEOUT = { timeout: [{ type: 'LIFETIME', expiryTime: 'UNLIMITED', remainingTimeInSeconds: -1 }] };
const HOST = 'rm.simulated.invalid';
/** JSON.stringify cannot repeat a key, so the maps are written separately and replace these marks. */
const MAP_MARKS = /"(resourceSecondsMap|preemptedResourceSecondsMap)":0/g;

function hadoopVersionOf({ scenario }: SimulatedCluster): string {
  return scenario.version ?? '3.3.6';
}

export function resourceObject(amounts: Amounts): object {
  const resourceInformation = Object.entries(amounts).map(([name, value]) => ({
    name,
    value,
    units: name === MEMORY ? 'Mi' : '',
  }));
  return { memory: amounts[MEMORY] ?? 0, vCores: amounts[VCORES] ?? 0, resourceInformations: { resourceInformation } };
}

export function infoAnswer(cluster: SimulatedCluster): object {
  const { epoch } = cluster;
  const version = hadoopVersionOf(cluster);
  const state = { state: 'STARTED', haState: 'ACTIVE', resourceManagerVersion: version, hadoopVersion: version };
  return { clusterInfo: { id: epoch, startedOn: epoch, ...state } };
}

export function allocatedNow(cluster: SimulatedCluster): { allocated: Amounts; containers: number } {
  const allocated: Amounts = {};
  let containers = 0;
  for (const app of cluster.liveApps()) {
    const { count, size } = allocationAt(cluster.scenario, app, cluster.now);
    containers += count;
    addAmounts(allocated, size);
  }
  return { allocated, containers };
}

export function metricsAnswer(cluster: SimulatedCluster): object {
  const { capacity, now } = cluster;
  const live = cluster.liveApps();
  const running = live.filter(({ launched }) => launched <= now).length;
  const { allocated, containers } = allocatedNow(cluster);
  return {
    clusterMetrics: {
      appsCompleted: cluster.endedCount(),
      appsFailed: 0,
      appsKilled: 0,
      appsRunning: running + (cluster.scenario.runningDrift ?? 0),
      appsPending: live.length - running,
      allocatedMB: allocated[MEMORY] ?? 0,
      allocatedVirtualCores: allocated[VCORES] ?? 0,
      containersAllocated: containers,
      totalMB: capacity[MEMORY],
      totalVirtualCores: capacity[VCORES],
      totalClusterResourcesAcrossPartition: resourceObject(capacity),
    },
  };
}

/** One app with every field that Hadoop sends, so that a record has its real size. */
function appJson(cluster: SimulatedCluster, app: SimulatedApp, deSelects = ''): string {
  const { now } = cluster;
  const id = cluster.idOf(app);
  const hasEnded = app.finished <= now;
  const hasLaunched = app.launched <= now;
  const visible = (value: number): number => (app.access === 'hidden' ? 0 : value);
  const isReleased = (app.released ?? app.finished) <= now;
  const whileLive = (value: number | undefined): number => visible(isReleased ? -1 : (value ?? 0));
  const held = allocationAt(cluster.scenario, app, now);
  const counters = cluster.countersOf(app);
  const preempted = app.holds.filter(({ preempted, to }) => preempted && to <= now);
  // An ended app comes back from the state store with all its seconds marked as preempted.
  const preemptedSeconds = app.finished < cluster.epoch ? counters : secondsBetween(preempted, 0, now);
  const attempt = app.retried !== undefined && app.retried <= now ? 2 : 1;
  const preemptedOf = (resource: string): number =>
    preempted.reduce((sum, hold) => sum + hold.count * (hold.size[resource] ?? 0), 0);
  const node = `worker-${id.slice(-2)}.simulated.invalid`;
  const pending = sizeAt(app.asks ?? [], now).size;

  const record = {
    id,
    user: app.user,
    name: app.name,
    // Before 3.4 the queue is named as it was submitted.
    queue: hadoopVersionOf(cluster) === '3.5.0' ? app.queue : app.queue.slice(app.queue.lastIndexOf('.') + 1),
    state: hasEnded ? (app.outcome === 'KILLED' ? 'KILLED' : 'FINISHED') : hasLaunched ? 'RUNNING' : 'ACCEPTED',
    finalStatus: hasEnded ? app.outcome : 'UNDEFINED',
    progress: hasEnded ? 100 : 10,
    trackingUI: hasEnded ? 'History' : 'ApplicationMaster',
    trackingUrl: `http://${HOST}:8088/proxy/${id}/`,
    diagnostics: app.diagnostics ?? '',
    clusterId: cluster.epoch,
    applicationType: app.type,
    applicationTags: app.tags,
    priority: 0,
    startedTime: visible(app.started),
    launchTime: visible(hasLaunched ? app.launched : 0),
    finishedTime: visible(hasEnded ? app.finished : 0),
    elapsedTime: visible(Math.min(now, app.finished) - app.started),
    amContainerLogs: `http://${node}:8042/node/containerlogs/${id.replace('application', 'container')}_0${attempt}_000001/${app.user}`,
    amHostHttpAddress: `${node}:8042`,
    amRPCAddress: `${node}:40${id.slice(-3)}`,
    masterNodeId: `${node}:8041`,
    allocatedMB: whileLive(held.size[MEMORY]),
    allocatedVCores: whileLive(held.size[VCORES]),
    reservedMB: whileLive(0),
    reservedVCores: whileLive(0),
    runningContainers: whileLive(held.count),
    memorySeconds: counters[MEMORY],
    vcoreSeconds: counters[VCORES],
    queueUsagePercentage: 0,
    clusterUsagePercentage: 0,
    resourceSecondsMap: 0,
    preemptedResourceMB: preemptedOf(MEMORY),
    preemptedResourceVCores: preemptedOf(VCORES),
    numNonAMContainerPreempted: preempted.reduce((sum, { count }) => sum + count, 0),
    numAMContainerPreempted: 0,
    preemptedMemorySeconds: Math.floor(preemptedSeconds[MEMORY] ?? 0),
    preemptedVcoreSeconds: Math.floor(preemptedSeconds[VCORES] ?? 0),
    preemptedResourceSecondsMap: 0,
    logAggregationStatus: hasEnded ? 'SUCCEEDED' : 'NOT_START',
    unmanagedApplication: false,
    amNodeLabelExpression: '',
    resourceInfo: hasEnded
      ? undefined
      : {
          resourceUsagesByPartition: [
            { partitionName: '', used: resourceObject(held.size), pending: resourceObject(pending) },
          ],
        },
    timeouts: deSelects.includes('timeouts') ? undefined : NO_TIMEOUT,
  };
  return JSON.stringify(record).replace(
    MAP_MARKS,
    (_, name) => `"${name}":${mapJson(cluster, name === 'resourceSecondsMap' ? counters : preemptedSeconds)}`,
  );
}

function mapJson(cluster: SimulatedCluster, amounts: Amounts): string {
  const entries = Object.entries(amounts).map(([key, value]) => ({ key, value: Math.floor(value) }));
  if (hadoopVersionOf(cluster) === '3.5.0') return JSON.stringify({ entry: entries });
  return `{${entries.map(({ key, value }) => `"entry":{"key":"${key}","value":"${value}"}`).join(',')}}`;
}

/** The answer to /apps, in pieces. */
export function* appsAnswer(cluster: SimulatedCluster, query: URLSearchParams): Generator<string> {
  const since = Number(query.get('finishedTimeBegin'));
  const live = since > 0 ? [] : cluster.liveApps();
  const ended = query.has('states') ? [] : cluster.endedApps(since);
  const apps = [...live, ...ended].filter(({ access }) => access !== 'unlisted');
  if (apps.length === 0) {
    yield hadoopVersionOf(cluster).startsWith('2.') ? '{"apps":null}' : '{"apps":{}}';
    return;
  }
  const perPiece = 100;
  for (let start = 0; start < apps.length; start += perPiece) {
    const records = apps
      .slice(start, start + perPiece)
      .map((app) => appJson(cluster, app, query.get('deSelects') ?? ''));
    yield `${start === 0 ? '{"apps":{"app":[' : ','}${records.join(',')}${start + perPiece < apps.length ? '' : ']}}'}`;
  }
}
