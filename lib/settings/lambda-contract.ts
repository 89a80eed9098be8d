/** What the stack and the functions must agree on. Both import it. */
import type { ChargebackSettings } from './chargeback.js';
import type { Cluster, Discovery } from './settings.js';

/** Settings travel in a file beside the poller's code, as a team map can outgrow Lambda's 4 KB of environment. */
export const SETTINGS_FILE = 'settings.json';

export interface PollerSettings {
  clusters: Cluster[];
  emr?: Discovery;
  chargeback?: ChargebackSettings;
}

export const STORE_VARIABLE = 'YARN_USAGE_STORE';
export const NAME_VARIABLE = 'YARN_USAGE_NAME';
export const EVENT_BUS_VARIABLE = 'YARN_USAGE_EVENT_BUS';
export const DATABASE_VARIABLE = 'YARN_USAGE_DATABASE';

/** Where Athena looks until the first stored day is known. No ResourceManager counted resource-seconds much before. */
export const EARLIEST_DAY = '2015-01-01';
/** The parameter of a Glue table that holds `FIRST,LAST`. */
export const DAY_RANGE_PARAMETER = 'projection.day.range';

/** Names the Glue table over the raw files. The view has the plain name, because that is what people query. */
export function csvTableName(table: { name: string }): string {
  return `${table.name}_csv`;
}

export const EVENT_SOURCE = 'hadoop-yarn-usage';
export const DAY_WRITTEN = 'YARN Usage Day Written';

export const METRIC_NAMESPACE = 'YarnUsage';
export type ClusterMetric = 'Polls' | 'LiveApps' | 'MemoryTurnover';
export type StackMetric = 'DaysWritten' | 'PartialDays' | 'RefusedPolls' | 'SilentWriters' | 'UnreadClusters';

/** For how long a cluster may go without a poll before an alarm sounds. */
export function silentMinutes(pollMinutes: number): number {
  return Math.max(30, 2 * pollMinutes);
}

/**
 * A value that CloudFormation learns while it deploys, such as a new cluster's host name, cannot be in the settings
 * file. The file holds a placeholder that looks like a host name, and an environment variable holds the value.
 */
export function placeholder(index: number): { text: string; variable: string } {
  return { text: `known-at-deploy-${index}-x`, variable: `YARN_USAGE_VALUE_${index}` };
}

export function fillPlaceholders(text: string, variables: Record<string, string | undefined>): string {
  return text.replace(/known-at-deploy-(\d+)-x/g, (found, index) => variables[placeholder(index).variable] ?? found);
}
