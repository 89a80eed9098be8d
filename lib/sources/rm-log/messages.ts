import type { ContainerEvent, LogEvent } from '../../ledger/logs/events.js';
import { readSize } from './sizes.js';
import { readSummaryLine } from './summary.js';

/** How the messages that matter begin. No other line is decoded. */
export const MESSAGE_STARTS = [
  'USER=',
  'appId=',
  'Allocated new applicationId',
  'Storing application with id',
  'Application added - appId',
  'Accepted application',
  'App: ',
  'update the launch time',
  'Updating application application_',
  String.raw`(?:Unmanaged a|A)pplication application_\w+ failed`,
  // From Hadoop 2.9 the audit line has the size, and the node's line comes from a class with a longer name.
  '(?<!FiCaSchedulerNode: )(?:Assigned|Released|Recovering) container ',
  'assignedContainer queue=root ',
  '(?:Added|Removed|Update resource on) node',
  'Transitioning to ',
  'STARTUP_MSG',
];

const APP = String.raw`(application_\d{13}_\d{4,9})`;
/** Its parts are the ResourceManager's epoch where that is not the first, the app, and the attempt with the number. */
const CONTAINER = String.raw`container_(e\d+_)?(\d{13}_\d{4,9})_(\d+_\d+)`;
const SIZE = '(<[^<>]*>)';
const pattern = (source: string): RegExp => new RegExp(`^${source}`);

const APP_ID = pattern(`${APP}$`);
const AUDIT = pattern(
  String.raw`USER=([^\t]+)\t(?:IP=[^\t]*\t)?OPERATION=([^\t]+)\tTARGET=\w+\tRESULT=SUCCESS\tAPPID=${APP}(?:\tCONTAINERID=${CONTAINER}(?:\tRESOURCE=${SIZE})?)?(?:\tQUEUENAME=([^\t]*))?(?:\t|$)`,
);
const NODE_CONTAINER = pattern(`(Assigned|Released) container ${CONTAINER} of capacity ${SIZE}`);
const RECOVERED = pattern(
  String.raw`Recovering container \[${CONTAINER}, CreateTime: (\d{1,13}), .*?State: (\w+), Capability: ${SIZE}`,
);
/** Before Hadoop 2.8, a container is printed as its protocol buffer. */
const OLD_RECOVERED = pattern(
  String.raw`Recovering container container_id \{ .*?id: (\d+) cluster_timestamp: (\d{13}) \} attemptId: (\d+) \} id: (\d+) \} container_state: C_(\w+) resource \{ memory: (\d+) virtual_cores: (\d+)`,
);
const ISSUED = pattern(String.raw`Allocated new applicationId: (\d{1,9})$`);
const SUBMITTED = pattern(`Storing application with id ${APP}$`);
const LAUNCHED = pattern(String.raw`update the launch time for applicationId: ${APP}, .*launchTime: (\d{13})$`);
const ENDING = pattern(`Updating application ${APP} with final state: (FINISHING|FINISHED|FAILED|KILLED)$`);
const IN_PARENT = pattern(
  String.raw`Application added - appId: ${APP} user: .* leaf-queue of parent: (\S+) #applications: (\d{1,9})$`,
);
const ACCEPTED = pattern(
  String.raw`Accepted application ${APP} from user: (.+?)(?:, in queue: (.+?))?(?:, currently num of applications: (\d{1,9}))?$`,
);
const MOVED = pattern(String.raw`App: ${APP} successfully moved from \S+ to: (\S+)$`);
const TOTAL = pattern(`assignedContainer queue=root [^<]*<[^>]*> cluster=${SIZE}$`);
const NODES_CHANGED = pattern(String.raw`(?:Added|Removed) node \S+ (?:clusterResource|cluster capacity): ${SIZE}$`);
const NODE_RESIZED = pattern(String.raw`Update resource on node: \S+ from: ${SIZE}, to: ${SIZE}`);
/** A container's number has its ResourceManager's epoch in the bits above these. */
const CONTAINER_NUMBER_BITS = 40n;

/** The process started, or it stopped being the active ResourceManager. Its log counts only while it is active. */
export type RoleChange = 'started' | 'standby';

/** Reads what one file's messages say. */
export class MessageReader {
  /** The Capacity scheduler names an app's leaf queue alone, just after a line for each of its ancestors. */
  private ancestors = { app: '', path: '', liveApps: 0 };

  constructor(private readonly keepDiagnostics: boolean) {}

  read(time: number, logger: string, message: string): LogEvent | RoleChange | undefined {
    switch (logger) {
      case 'RMAuditLogger':
        return readAudit(time, message);
      case 'RMAppManager$ApplicationSummary': {
        const [app = '', summary] = readSummaryLine(message, this.keepDiagnostics) ?? [];
        return summary && APP_ID.test(app) ? [time, 'summary', app, summary] : undefined;
      }
      case 'ClientRMService': {
        const [, number] = ISSUED.exec(message) ?? [];
        return number ? [time, 'issued', Number(number)] : undefined;
      }
      case 'RMAppImpl':
        return readAppChange(time, message);
      case 'SchedulerNode':
        return readNodeContainer(time, message);
      case 'ResourceManager':
        if (message === 'Transitioning to active state') return [time, 'active'];
        if (message === 'Transitioning to standby state') return 'standby';
        return message.startsWith('STARTUP_MSG') ? 'started' : undefined;
      default:
        if (logger.endsWith('ParentQueue')) return this.readParentQueue(time, message);
        if (!logger.endsWith('Scheduler')) return undefined;
        return this.readPlacement(time, message) ?? readRecovered(time, message) ?? readNodeChange(time, message);
    }
  }

  private readParentQueue(time: number, message: string): LogEvent | undefined {
    const total = readSize(TOTAL.exec(message)?.[1] ?? '');
    if (total) return [time, 'capacity', total];
    const [, app, parent = '', liveApps] = IN_PARENT.exec(message) ?? [];
    if (!app) return undefined;
    // They come nearest first, and from Hadoop 3.3 with their full paths.
    const below = this.ancestors.app === app && this.ancestors.liveApps === 0 ? this.ancestors.path : '';
    const path = isFullPath(below) ? below : [parent, below].filter(Boolean).join('.');
    this.ancestors = { app, path, liveApps: parent === 'root' ? Number(liveApps) : 0 };
    return undefined;
  }

  private readPlacement(time: number, message: string): LogEvent | undefined {
    const [, moved, target = ''] = MOVED.exec(message) ?? [];
    if (moved) return [time, 'moved', moved, this.fullPath(moved, target)];
    const [, app, user = '', queue = 'default', liveApps] = ACCEPTED.exec(message) ?? [];
    if (!app) return undefined;
    const count = Number(liveApps ?? (this.ancestors.app === app ? this.ancestors.liveApps : 0));
    return [time, 'accepted', count, app, user, this.fullPath(app, queue)];
  }

  private fullPath(app: string, queue: string): string {
    const { path } = this.ancestors;
    if (isFullPath(queue) || this.ancestors.app !== app || !isFullPath(path)) return queue;
    return `${path}.${queue.slice(queue.lastIndexOf('.') + 1)}`;
  }
}

function isFullPath(queue: string): boolean {
  return queue === 'root' || queue.startsWith('root.');
}

function readAudit(time: number, message: string): LogEvent | undefined {
  const [, user = '', operation, app = '', epoch = '', owner, number, resource, queue = ''] = AUDIT.exec(message) ?? [];
  if (operation === 'Submit Application Request') return [time, 'requested', app];
  if (operation === 'Move Application Request') return [time, 'moved', app, ''];
  const kind =
    operation === 'AM Allocated Container' ? 'allocated' : operation === 'AM Released Container' && 'released';
  if (!kind || app !== `application_${owner}`) return undefined;
  // Up to Hadoop 2.8 the size is on the node's line, which has no user and in 2.8 comes late for a release.
  if (resource === undefined)
    return kind === 'allocated' ? [time, 'owned', app, user] : [time, 'let-go', app, epoch + number];
  const size = readSize(resource);
  return size ? [time, kind, app, epoch + number, size, user, queue] : undefined;
}

function readNodeContainer(time: number, message: string): ContainerEvent | undefined {
  const [, verb, epoch = '', app, number, resource = ''] = NODE_CONTAINER.exec(message) ?? [];
  const size = readSize(resource);
  return size
    ? [time, verb === 'Assigned' ? 'allocated' : 'released', `application_${app}`, epoch + number, size, '', '']
    : undefined;
}

function readRecovered(time: number, message: string): ContainerEvent | undefined {
  const [, epoch = '', app, number, created, state, resource = ''] = RECOVERED.exec(inNewWords(message)) ?? [];
  const size = readSize(resource);
  return size
    ? [
        time,
        state === 'COMPLETE' ? 'gone' : 'recovered',
        `application_${app}`,
        epoch + number,
        size,
        '',
        '',
        Number(created),
      ]
    : undefined;
}

function inNewWords(message: string): string {
  const [, app = '', started, attempt = '', id, state, memory, vcores] = OLD_RECOVERED.exec(message) ?? [];
  if (!id) return message;
  const epoch = BigInt(id) >> CONTAINER_NUMBER_BITS;
  const number = String(BigInt(id) - (epoch << CONTAINER_NUMBER_BITS)).padStart(6, '0');
  const parts = [
    epoch > 0 && `e${String(epoch).padStart(2, '0')}`,
    started,
    app.padStart(4, '0'),
    attempt.padStart(2, '0'),
    number,
  ];
  const created = /creation_time: (\d{13})$/.exec(message)?.[1] ?? 0;
  return `Recovering container [container_${parts.filter(Boolean).join('_')}, CreateTime: ${created}, State: ${state}, Capability: <memory:${memory}, vCores:${vcores}>`;
}

function readNodeChange(time: number, message: string): LogEvent | undefined {
  const total = readSize(NODES_CHANGED.exec(message)?.[1] ?? '');
  if (total) return [time, 'nodes-changed', total];
  const [before, after] = NODE_RESIZED.exec(message)?.slice(1).map(readSize) ?? [];
  return before && after ? [time, 'node-resized', before, after] : undefined;
}

function readAppChange(time: number, message: string): LogEvent | undefined {
  const [, submitted] = SUBMITTED.exec(message) ?? [];
  if (submitted) return [time, 'submitted', submitted];
  const [, launched, launchTime] = LAUNCHED.exec(message) ?? [];
  if (launched) return [time, 'launched', launched, Number(launchTime)];
  const [, ending, state] = ENDING.exec(message) ?? [];
  return ending && state ? [time, 'ending', ending, state === 'FINISHING' ? 'FINISHED' : state] : undefined;
}
