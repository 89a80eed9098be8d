import { Calendar } from '../../lib/base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../../lib/base/resources.js';
import { SimulatedCluster } from '../../lib/demo/cluster.js';
import { type Containers, capacityAt, type Restart, type Scenario, type SimulatedApp } from '../../lib/demo/model.js';

export interface LogLine {
  time: number;
  /** The class's name, below the ResourceManager's package. */
  logger: string;
  message: string;
}

export type Layout = 'apache' | 'emr' | 'hdp';

const PACKAGE = 'org.apache.hadoop.yarn.server.resourcemanager';
const APP = 'rmapp.RMAppImpl';
const ATTEMPT = 'rmapp.attempt.RMAppAttemptImpl';
const CONTAINER = 'rmcontainer.RMContainerImpl';
const SCHEDULER = 'scheduler.capacity.CapacityScheduler';
const PARENT = 'scheduler.capacity.ParentQueue';
export const AUDIT = 'RMAuditLogger';
export const SUMMARY = 'RMAppManager$ApplicationSummary';
/** The ResourceManager logs a little housekeeping when it has nothing else to say. */
const HOUSEKEEPING_MS = 10 * 60_000;
const NODES = 199;

type Message = [logger: string, message: string];

interface LoggedEvent {
  time: number;
  lines(): Iterable<Message>;
}

/** The log that a ResourceManager of Hadoop 3.3 writes of a scenario, from its first start up to a time. */
export function* logOf(scenario: Scenario, until: number): Generator<LogLine> {
  const events = [...new LogAuthor(scenario).events(until)].filter(({ time }) => time <= until);
  for (const { time, lines } of events.sort((a, b) => a.time - b.time)) {
    for (const [logger, message] of lines()) yield { time, logger, message };
  }
}

/** Gives a function that prints a line as a platform does, on a host in a time zone. */
export function linePrinter(layout: Layout, timeZone: string): (line: LogLine) => string {
  const calendar = new Calendar(timeZone);
  return ({ time, logger, message }) => {
    const stamp = `${calendar.iso(time).slice(0, 19).replace('T', ' ')},${String(time % 1000).padStart(3, '0')}`;
    const name = `${PACKAGE}.${logger}`;
    if (layout === 'apache') return `${stamp} INFO ${name}: ${message}\n`;
    if (layout === 'emr') return `${stamp} INFO ${name} (SchedulerEventDispatcher:Event Processor): ${message}\n`;
    const short = name.split('.').slice(-2).join('.');
    const place = logger === AUDIT || logger === SUMMARY ? ':' : ` (${short.split('.')[1]}.java:handle(412)) -`;
    return `${stamp} INFO  ${short}${place} ${message}\n`;
  };
}

class LogAuthor {
  private readonly cluster: SimulatedCluster;
  /** The apps in the scheduler, each with the ids of its containers. */
  private readonly live = new Map<SimulatedApp, { next: number; containers: Map<Containers, string[]> }>();
  private size: Amounts;

  constructor(private readonly scenario: Scenario) {
    this.cluster = new SimulatedCluster(scenario);
    this.size = capacityAt(scenario, scenario.created);
  }

  /** Events at the same time are logged in the order in which they are yielded here. */
  *events(until: number): Generator<LoggedEvent> {
    const { created, restarts = [], capacity, apps } = this.scenario;
    for (const start of [{ time: created, recovers: false }, ...restarts]) {
      yield { time: start.time, lines: () => this.start(start) };
    }
    for (const { from, size } of capacity) if (from > created) yield { time: from, lines: () => this.scale(size) };
    for (const app of apps.toSorted((a, b) => a.started - b.started)) {
      yield { time: app.started, lines: () => this.submit(app) };
      for (const hold of app.holds.filter(({ from, to }) => from < to)) {
        yield { time: hold.from, lines: () => this.allocate(app, hold) };
        yield { time: hold.to, lines: () => this.release(app, hold) };
      }
      yield { time: app.launched, lines: () => this.launch(app) };
      yield { time: app.finished, lines: () => this.end(app) };
    }
    for (let time = until; time > created; time -= HOUSEKEEPING_MS) {
      yield { time, lines: () => [['scheduler.AbstractYarnScheduler', 'Release request cache is cleaned up']] };
    }
  }

  private *start({ time, recovers }: Restart): Generator<Message> {
    const { cluster, live } = this;
    cluster.now = time - 1;
    yield ['ResourceManager', 'STARTUP_MSG: \n/*****\nSTARTUP_MSG: Starting ResourceManager\n*****/'];
    yield ['ResourceManager', 'Transitioning to active state'];
    const recovered = recovers ? [...live] : [];
    live.clear();
    for (const app of recovers ? cluster.endedApps(0) : []) yield this.summary(app);
    for (const [app, state] of recovered) {
      live.set(app, state);
      yield* this.accept(app);
    }
    yield* this.scale(this.size);
    for (const [, { containers }] of recovered) {
      for (const [{ from, size }, ids] of containers) {
        const status = `CreateTime: ${from}, Version: 0, State: RUNNING, Capability: ${resource(size)}, Diagnostics: , ExitStatus: -1000`;
        for (const id of ids) {
          yield ['scheduler.AbstractYarnScheduler', `Recovering container [${id}, ${status}, ]`];
          yield [CONTAINER, `${id} Container Transitioned from NEW to RUNNING`];
        }
      }
    }
  }

  private *scale(size: Amounts): Generator<Message> {
    const verb = (size[MEMORY] ?? 0) < (this.size[MEMORY] ?? 0) ? 'Removed' : 'Added';
    this.size = size;
    yield [SCHEDULER, `${verb} node ${host(size[VCORES] ?? 0)} clusterResource: ${resource(size)}`];
  }

  private *submit(app: SimulatedApp): Generator<Message> {
    const id = this.cluster.idOf(app);
    this.live.set(app, { next: 1, containers: new Map() });
    yield ['ClientRMService', `Allocated new applicationId: ${Number(id.split('_')[2])}`];
    yield [APP, `Storing application with id ${id}`];
    yield this.audit(app, 'Submit Application Request', 'ClientRMService', `\tQUEUENAME=${leafOf(app)}`);
    yield* changes(APP, id, ['NEW', 'NEW_SAVING', 'SUBMITTED']);
    yield* this.accept(app);
    yield* changes(ATTEMPT, attemptOf(id), ['NEW', 'SUBMITTED', 'SCHEDULED']);
  }

  private *accept(app: SimulatedApp): Generator<Message> {
    const id = this.cluster.idOf(app);
    const names = app.queue.split('.');
    for (let depth = names.length - 1; depth > 0; depth--) {
      const parent = names.slice(0, depth).join('.');
      const count = depth === 1 ? this.live.size : 1;
      yield [
        PARENT,
        `Application added - appId: ${id} user: ${app.user} leaf-queue of parent: ${parent} #applications: ${count}`,
      ];
    }
    yield [SCHEDULER, `Accepted application ${id} from user: ${app.user}, in queue: ${leafOf(app)}`];
  }

  private *launch(app: SimulatedApp): Generator<Message> {
    if (!this.live.has(app)) return;
    const id = this.cluster.idOf(app);
    yield* changes(ATTEMPT, attemptOf(id), ['SCHEDULED', 'ALLOCATED_SAVING', 'ALLOCATED', 'LAUNCHED', 'RUNNING']);
    yield [
      APP,
      `update the launch time for applicationId: ${id}, attemptId: ${attemptOf(id)}launchTime: ${app.launched}`,
    ];
  }

  private *allocate(app: SimulatedApp, hold: Containers): Generator<Message> {
    const state = this.live.get(app);
    if (!state) return;
    const appId = this.cluster.idOf(app);
    const numbers = Array.from({ length: hold.count }, () => String(state.next++).padStart(6, '0'));
    const ids = numbers.map((number) => `${appId.replace('application', 'container')}_01_${number}`);
    state.containers.set(hold, ids);
    const [size, total] = [resource(hold.size), resource(this.size)];
    for (const [index, id] of ids.entries()) {
      const luck = (hold.from + index * 7919) % 1_000_003;
      const used = resource({ [MEMORY]: 1024 * (luck % 127), [VCORES]: luck % 31 });
      const share = (luck / 1_000_003).toFixed(8);
      yield [
        'scheduler.capacity.allocator.AbstractContainerAllocator',
        `assignedContainer application attempt=${attemptOf(appId)} container=null queue=${leafOf(app)} clusterResource=${total} type=OFF_SWITCH requestedPartition=`,
      ];
      yield [CONTAINER, `${id} Container Transitioned from NEW to ALLOCATED`];
      yield [
        'scheduler.common.fica.FiCaSchedulerNode',
        `Assigned container ${id} of capacity ${size} on host ${host(luck)}, which has ${luck % 29} containers, ${used} used and ${used} available after allocation`,
      ];
      yield this.containerAudit(app, 'Allocated', id, size);
      yield [
        PARENT,
        `assignedContainer queue=root usedCapacity=${share} absoluteUsedCapacity=${share} used=${used} cluster=${total}`,
      ];
      yield [CONTAINER, `${id} Container Transitioned from ALLOCATED to ACQUIRED`];
      yield [CONTAINER, `${id} Container Transitioned from ACQUIRED to RUNNING`];
    }
  }

  private *release(app: SimulatedApp, hold: Containers): Generator<Message> {
    const containers = this.live.get(app)?.containers;
    for (const id of containers?.get(hold) ?? []) {
      yield [CONTAINER, `${id} Container Transitioned from RUNNING to COMPLETED`];
      yield this.containerAudit(app, 'Released', id, resource(hold.size));
    }
    containers?.delete(hold);
  }

  private *end(app: SimulatedApp): Generator<Message> {
    if (!this.live.delete(app)) return;
    const id = this.cluster.idOf(app);
    this.cluster.now = app.finished;
    yield [APP, `Updating application ${id} with final state: ${stateOf(app)}`];
    yield* changes(ATTEMPT, attemptOf(id), ['RUNNING', 'FINAL_SAVING', stateOf(app)]);
    const failure = `Application ${id} failed 1 times due to AM Container for ${attemptOf(id)} exited with  exitCode: 1\nLast 4096 bytes of stderr :\n${app.diagnostics ?? ''}\n. Failing the application.`;
    if (app.outcome === 'FAILED') yield [APP, failure];
    yield* changes(APP, id, ['FINAL_SAVING', stateOf(app)]);
    if (app.outcome === 'FAILED') {
      const result = `RESULT=FAILURE\tDESCRIPTION=App failed with state: FAILED\tPERMISSIONS=${failure}`;
      yield [
        AUDIT,
        `USER=${app.user}\tOPERATION=Application Finished - Failed\tTARGET=RMAppManager\t${result}\tAPPID=${id}`,
      ];
    } else yield this.audit(app, 'Application Finished - Succeeded', 'RMAppManager', '');
    yield this.summary(app);
  }

  private summary(app: SimulatedApp): Message {
    const appId = this.cluster.idOf(app);
    const { [MEMORY]: memorySeconds, [VCORES]: vcoreSeconds, ...custom } = this.cluster.countersOf(app);
    const seconds = Object.entries({ MB: memorySeconds, vcore: vcoreSeconds, ...custom });
    const fields = {
      appId,
      name: app.name,
      user: app.user,
      queue: leafOf(app),
      state: stateOf(app),
      trackingUrl: `http://${host(0)}/proxy/${appId}/`,
      appMasterHost: host(app.launched),
      submitTime: app.started,
      startTime: app.started,
      launchTime: app.launched,
      finishTime: app.finished,
      finalStatus: app.outcome,
      memorySeconds,
      vcoreSeconds,
      preemptedMemorySeconds: 0,
      preemptedVcoreSeconds: 0,
      preemptedAMContainers: 0,
      preemptedNonAMContainers: app.holds.reduce((sum, { preempted, count }) => sum + (preempted ? count : 0), 0),
      preemptedResources: resource({}),
      applicationType: app.type,
      resourceSeconds: seconds.map(([name, amount]) => `${amount} ${name}-seconds`).join(', '),
      applicationTags: app.tags,
      diagnostics: app.diagnostics ?? '',
    };
    const escaped = (value: unknown): string =>
      String(value)
        .replace(/[\\,=]/g, '\\$&')
        .replaceAll('\n', '\\n')
        .replaceAll('\r', '\\r');
    return [
      SUMMARY,
      Object.entries(fields)
        .map(([key, value]) => `${key}=${escaped(value)}`)
        .join(','),
    ];
  }

  private containerAudit(app: SimulatedApp, verb: string, id: string, size: string): Message {
    return this.audit(
      app,
      `AM ${verb} Container`,
      'SchedulerApp',
      `\tCONTAINERID=${id}\tRESOURCE=${size}\tQUEUENAME=${leafOf(app)}`,
    );
  }

  private audit(app: SimulatedApp, operation: string, target: string, rest: string): Message {
    return [
      AUDIT,
      `USER=${app.user}\tOPERATION=${operation}\tTARGET=${target}\tRESULT=SUCCESS\tAPPID=${this.cluster.idOf(app)}${rest}`,
    ];
  }
}

function* changes(logger: string, id: string, states: string[]): Generator<Message> {
  for (const [index, state] of states.slice(1).entries()) {
    yield [logger, `${id} State change from ${states[index]} to ${state} on event = ${state}`];
  }
}

function resource({ [MEMORY]: memory = 0, [VCORES]: vcores = 0, ...custom }: Amounts): string {
  const others = Object.entries(custom).map(([name, amount]) => `, ${name}: ${amount}`);
  return `<memory:${memory}, vCores:${vcores}${others.join('')}>`;
}

const attemptOf = (id: string): string => `${id.replace('application', 'appattempt')}_000001`;
const host = (number: number): string => `node-${number % NODES}.simulated.invalid:8041`;
const leafOf = ({ queue }: SimulatedApp): string => queue.slice(queue.lastIndexOf('.') + 1);
const stateOf = ({ outcome }: SimulatedApp): string => (outcome === 'SUCCEEDED' ? 'FINISHED' : outcome);
