import type { ClusterTask } from '../actions/task.js';
import { type StoreTask, taskFor } from '../actions/task.js';
import { isTimeZone } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { someOf } from '../base/words.js';
import { chooseClusters, configuredAs } from '../clusters/choose.js';
import { ClusterDirectory } from '../clusters/directory.js';
import {
  CLUSTER_NAME,
  type Cluster,
  checkClusterChoice,
  clustersOf,
  type Discovery,
  discoveryOf,
  EMR_ID,
  type Settings,
} from '../settings/settings.js';
import { isS3, openStore } from '../store/open.js';
import type { Store } from '../store/store.js';
import type { DayRange } from '../tables/stored-days.js';
import { chosenSettings, DEFAULT_STORE } from './settings-choice.js';
import { fail, showProgress } from './terminal.js';

export interface CommonOptions {
  rm?: string[];
  store?: string;
  cluster?: string;
  timeZone?: string;
  config?: string;
  rmUser?: string;
  newCluster?: boolean;
  pollsOnly?: boolean;
}

/** What discovery works with. `only` is the one cluster that was asked for. */
export interface EmrContext {
  task: StoreTask;
  discovery: Discovery;
  only: string | undefined;
}

/** The settings file and the flags, combined. */
export interface Context {
  settings: Settings;
  store: Store;
  task: StoreTask;
  /** The name, pattern or group that was given. Without one, a command that does not poll covers all clusters. */
  cluster: string | undefined;
  /** The configured clusters that `cluster` selects. A name that is not configured gets a task too. */
  tasks: ClusterTask[];
  /** Undefined without the setting `emr`, or where the flags choose a cluster that is not found there. */
  emr: EmrContext | undefined;
}

/** For a command that `polls`, a mistake in the prices is put off until the poll is stored. */
export async function openContext(options: CommonOptions, { polls = false } = {}): Promise<Context> {
  const { settings, priceError } = await chosenSettings(options);
  if (priceError && !polls) throw priceError;
  if (options.timeZone !== undefined && !isTimeZone(options.timeZone)) {
    throw new UserError(
      `--time-zone ${JSON.stringify(options.timeZone)} is not an IANA time zone such as Europe/Berlin.`,
    );
  }
  const location = options.store ?? settings.store ?? DEFAULT_STORE;
  const store = await openStore(location);
  const choice = options.cluster ?? (settings.emr ? undefined : settings.cluster);
  const namesSome = choice === undefined && !settings.emr && (settings.clusters ?? settings.rm) !== undefined;
  const task: StoreTask = {
    store,
    chargeback: settings.chargeback,
    listed: namesSome ? clustersOf(settings).map(({ name }) => name) : undefined,
    priceError,
    now: Date.now,
    progress: showProgress,
  };
  // A bucket is shared between machines, so this machine's zone is not used as a default for it.
  const withZone = ({ timeZone }: Pick<Cluster, 'timeZone'>): StoreTask => ({
    ...task,
    fallbackTimeZone: timeZone || isS3(location) ? undefined : machineTimeZone(),
  });
  const tasks = configuredClusters(settings, options).map(
    (cluster): ClusterTask => ({ ...withZone(cluster), cluster }),
  );
  const discovery = chosenDiscovery(settings, options);
  const emr = discovery && { task: withZone(discovery.options), discovery, only: options.cluster };
  return { settings, store, task, cluster: choice, tasks, emr };
}

function chosenDiscovery(
  settings: Settings,
  { cluster, rm, pollsOnly, timeZone, rmUser }: CommonOptions,
): Discovery | undefined {
  const found = rm || pollsOnly || (cluster !== undefined && !EMR_ID.test(cluster)) ? undefined : discoveryOf(settings);
  if (!found) return undefined;
  const { options } = found;
  return { ...found, options: { ...options, timeZone: timeZone ?? options.timeZone, user: rmUser ?? options.user } };
}

/** For a command that talks to ResourceManagers, which only the settings and flags can name. */
export function tasksToPoll({ tasks, cluster, emr }: Context): ClusterTask[] {
  if (emr) return emr.only ? tasks.filter((task) => task.cluster.rm.length > 0) : tasks;
  if (tasks.length === 0)
    throw new UserError(`The settings have no cluster that ${cluster ?? '--polls-only'} stands for.`);
  return tasks;
}

/** For a command that works from the store: the chosen clusters that lived in a range, each with its settings if any. */
export async function storedTasks(
  context: Context,
  options: CommonOptions,
  range: DayRange = {},
): Promise<ClusterTask[]> {
  const { store, task, cluster: choice, tasks } = context;
  const others = choice !== undefined && CLUSTER_NAME.test(choice) ? [choice] : [];
  const chosen = await chooseClusters(new ClusterDirectory(store, false), choice, range, others);
  const found = chosen
    .filter(({ name, known }) => known && (!known.record.excluded || name === choice))
    .filter(({ name }) => task.listed?.includes(name) ?? true)
    .map(({ name }) => tasks.find((each) => each.cluster.name === name) ?? withFlags(taskFor(task, name), options));
  if (found.length > 0) return found;
  const wanted = choice ?? (task.listed && someOf(task.listed));
  throw new UserError(
    `${store.locate('')} has no polls${wanted ? ` of cluster ${wanted}` : ''}${range.from ? ` from ${range.from} on` : ''}. Check --store and --cluster, or give --rm.`,
  );
}

function withFlags(task: ClusterTask, { timeZone }: CommonOptions): ClusterTask {
  return { ...task, cluster: { ...task.cluster, timeZone } };
}

/** Does the work for each cluster in turn. One that fails does not stop the others. */
export async function forEachCluster(tasks: ClusterTask[], work: (task: ClusterTask) => Promise<void>): Promise<void> {
  for (const task of tasks) {
    await work(task).catch((error) => fail(error, tasks.length > 1 ? `${task.cluster.name}: ` : ''));
  }
}

function configuredClusters(settings: Settings, options: CommonOptions): Cluster[] {
  const choice = options.cluster === undefined ? undefined : checkClusterChoice(options.cluster);
  let clusters = clustersOf(options.rm ? { ...settings, emr: undefined } : settings);
  if (choice) {
    const isAboutOthers =
      settings.clusters !== undefined ||
      settings.cluster !== undefined ||
      (settings.emr !== undefined && EMR_ID.test(choice));
    const matching = isAboutOthers ? configuredAs(clusters, choice) : [];
    // A file that is about another cluster must not lend it its address: the usage would count twice.
    const unlisted = {
      ...settings,
      clusters: undefined,
      cluster: choice,
      ...(isAboutOthers && { rm: undefined, emrId: undefined }),
    };
    clusters = matching.length > 0 || !CLUSTER_NAME.test(choice) ? matching : clustersOf(unlisted);
  }
  if (options.rm && clusters.length > 1) {
    throw new UserError('The settings list several clusters. Say with --cluster which of them --rm belongs to.');
  }
  return clusters.map((cluster) => ({
    ...cluster,
    rm: options.rm ?? cluster.rm,
    timeZone: options.timeZone ?? cluster.timeZone,
    user: options.rmUser ?? cluster.user,
    newCluster: options.newCluster ?? cluster.newCluster,
    pollsOnly: options.pollsOnly ?? cluster.pollsOnly,
  }));
}

function machineTimeZone(): string | undefined {
  const { timeZone } = new Intl.DateTimeFormat('en-US').resolvedOptions();
  return timeZone && isTimeZone(timeZone) ? timeZone : undefined;
}
