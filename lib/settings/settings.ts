import { UserError } from '../base/errors.js';
import type { ChargebackSettings } from './chargeback.js';

/** Where a secret is kept. Settings never hold one. `key` picks a member of a JSON secret. */
export type SecretSource = { env: string } | { file: string } | { secretsManager: string; key?: string };

/** A certificate is public, so it may also stand in the settings. */
export type CertificateSource = SecretSource | { pem: string };

export type AuthSettings =
  | { type: 'basic'; username: string; password: SecretSource }
  | { type: 'bearer'; token: SecretSource }
  /** With no keytab, the ticket cache is used. */
  | { type: 'kerberos'; principal?: string; keytab?: string };

export interface TlsSettings {
  ca?: CertificateSource;
  cert?: CertificateSource;
  key?: SecretSource;
  passphrase?: SecretSource;
}

/** What can be set for one cluster, or at the top of the settings for all of them. */
export interface ClusterOptions {
  /** Each ResourceManager's address: `host`, `host:8088` or a URL. */
  rm?: string | string[];
  /** An IANA name such as `Europe/Berlin`. Recorded with the cluster's first poll. */
  timeZone?: string;
  /**
   * The name under which the cluster is summed with others like it, and chosen by `--cluster`, prices and teams.
   * @default - its name, with `*` for ids and numbers
   */
  group?: string;
  /** The cluster's id in EMR, such as `j-2AXXXXXXGAPLF`. It ties the cluster to the bill, and to what discovery finds. */
  emrId?: string;
  /** Sent as `user.name`, for Hadoop's simple authentication. */
  user?: string;
  auth?: AuthSettings;
  tls?: TlsSettings;
  /** @default 5 */
  pollMinutes?: number;
  /**
   * How long after midnight a poll closes the day before. Recorded with the cluster's first poll.
   * @default 15
   */
  closeAfterMinutes?: number;
  /**
   * How long a ResourceManager may stay silent.
   * @default 30
   */
  timeoutSeconds?: number;
  /**
   * Keeps the start of each app's diagnostics, which can hold SQL and passwords.
   * @default false
   */
  keepDiagnostics?: boolean;
  /**
   * The cluster did not exist before its ResourceManager started, so nothing is missing from its first day.
   * @default false
   */
  newCluster?: boolean;
  /**
   * Stores polls and nothing else, for a machine whose store has its days written by the stack or by `sweep`.
   * @default false
   */
  pollsOnly?: boolean;
}

/** The options that a cluster found in EMR takes from the settings. */
export type EmrClusterOptions = Omit<ClusterOptions, 'rm' | 'group' | 'emrId' | 'newCluster' | 'pollsOnly'>;

/** Which clusters to find in EMR. Options of a cluster hold for those alone, and overrule the ones at the top. */
export interface EmrSettings extends EmrClusterOptions {
  /**
   * A cluster must have every one of these tags, with one of the values. `*` stands for any text.
   * @default - every cluster
   */
  tags?: Record<string, string | string[]>;
  /**
   * The tag whose value is a cluster's group.
   * @default - the group is its name in EMR, with `*` for dates, ids and numbers
   */
  groupBy?: string;
  /**
   * The ResourceManager's port, for HTTP or HTTPS.
   * @default - 8088 for HTTP and 8090 for HTTPS
   */
  port?: number;
  /**
   * Polls no cluster, for a machine that has no route to them.
   * @default false
   */
  logsOnly?: boolean;
}

/** The settings file, which the command and the stack both take. */
export interface Settings extends ClusterOptions {
  /** A folder or `s3://bucket/prefix`. */
  store?: string;
  /** The name of the one cluster, where there is no `clusters` list. */
  cluster?: string;
  clusters?: (ClusterOptions & { name: string })[];
  emr?: EmrSettings;
  chargeback?: ChargebackSettings;
  /** The stack's own settings, which it checks. The command ignores them. */
  aws?: Record<string, unknown>;
}

/** One cluster, with all defaults applied. */
export interface Cluster extends ClusterOptions {
  name: string;
  /** Empty when the cluster is only read from the store. */
  rm: string[];
  pollMinutes: number;
  timeoutSeconds: number;
  keepDiagnostics: boolean;
  newCluster: boolean;
}

/** All that it takes to find clusters, without talking to them. */
export interface EmrSelection extends Pick<EmrSettings, 'tags' | 'groupBy'> {
  /** The EMR ids of the listed clusters, which are followed whatever their tags. */
  emrIds: string[];
  pollMinutes: number;
}

/** The `emr` settings, with all defaults applied. */
export interface Discovery extends EmrSelection, Pick<EmrSettings, 'port' | 'logsOnly'> {
  /** What each cluster that is found is polled with. */
  options: Omit<Cluster, 'name' | 'rm'>;
  /** The clusters that the settings list. Discovery may find some of them too. */
  listed: Cluster[];
}

/** A primary node's ResourceManager listens on one of these. */
export const EMR_PORTS = { http: 8088, https: 8090 } as const;

export const EMR_ID = /^j-[0-9A-Z]{1,40}$/;

export const CLUSTER_NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/;
export const CLUSTER_NAME_RULE = 'use up to 128 letters, digits, ".", "_" and "-", starting with a letter or digit';

export function checkClusterName(name: string): string {
  if (!CLUSTER_NAME.test(name))
    throw new UserError(`${JSON.stringify(name)} is not a cluster name: ${CLUSTER_NAME_RULE}.`);
  return name;
}

/** A name, a group, or a pattern with `*`. */
export const CLUSTER_CHOICE = /^[A-Za-z0-9*][A-Za-z0-9._*-]{0,127}$/;

export function checkClusterChoice(choice: string): string {
  return CLUSTER_CHOICE.test(choice) ? choice : checkClusterName(choice);
}

export function checkHasAddress({ name, rm }: Cluster): void {
  if (rm.length === 0) throw new UserError(`Cluster ${name} has no ResourceManager. Give --rm or rm.`);
}

const DEFAULTS = { pollMinutes: 5, timeoutSeconds: 30, keepDiagnostics: false, newCluster: false };

/** If the settings have `emr` and name no other cluster, there is no cluster `default`. */
export function listsNone({ emr, rm, cluster, clusters }: Settings): boolean {
  return emr !== undefined && (rm ?? cluster ?? clusters) === undefined;
}

export function discoveryOf(settings: Settings): Discovery | undefined {
  if (!settings.emr) return undefined;
  const { tags, groupBy, port, logsOnly, ...own } = settings.emr;
  const [cluster] = clustersOf({ ...settings, clusters: [{ ...own, name: 'emr' }] }) as [Cluster];
  const { name: _name, rm: _rm, group: _group, emrId: _emrId, pollsOnly: _pollsOnly, ...options } = cluster;
  const listed = clustersOf(settings);
  const selection = {
    tags,
    groupBy,
    emrIds: listed.flatMap(({ emrId }) => emrId ?? []),
    pollMinutes: options.pollMinutes,
  };
  // EMR tells when it created the cluster, and the time up to the first poll is judged by that.
  return { ...selection, port, logsOnly, options: { ...options, newCluster: true }, listed };
}

/** Options are copied without being named, so that a new one cannot be forgotten on its way to the poller. */
export function clustersOf(settings: Settings): Cluster[] {
  const {
    cluster = 'default',
    clusters = listsNone(settings) ? [] : [{ name: cluster }],
    emr: _emr,
    store: _,
    chargeback: __,
    aws: ___,
    ...shared
  } = settings;
  return clusters.map((own) => {
    const given = [shared, own].flatMap(Object.entries).filter(([, value]) => value !== undefined);
    const options: ClusterOptions & typeof DEFAULTS = { ...DEFAULTS, ...Object.fromEntries(given) };
    return { ...options, name: checkClusterName(own.name), rm: [options.rm ?? []].flat() };
  });
}
