import type { Cluster } from '../settings/settings.js';
import type { Store } from '../store/store.js';
/** What it takes to look at one cluster in a store. */
export interface ClusterAccess {
  store: Store;
  cluster: Cluster;
  /** The zone for a cluster that has none recorded or set. Without it, such a cluster is refused. */
  fallbackTimeZone?: string;
  /** Our own clock, which must agree before a day closes. */
  now: () => number;
  /** How long a poll waits before each further attempt, if not for the usual times. */
  retryDelaysMs?: readonly number[];
  progress?: (text: string) => void;
}
