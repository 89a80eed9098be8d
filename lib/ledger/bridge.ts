import { MINUTE_MS } from '../base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';
import type { Fit } from './cluster-sizes.js';
import {
  anyFell,
  comparable,
  heldOf,
  holdsAny,
  lags,
  leastExplained,
  mostExplained,
  outruns,
  type Reading,
  rise,
} from './reading.js';

export type BridgeReason = 'restart' | 'counter fell' | 'container enlarged' | 'above cluster size';

/** A stretch between two readings that the counters do not measure, and that is billed by the app's allocation. */
export interface Bridge {
  from: number;
  to: number;
  reason: BridgeReason;
  /** What is billed beyond the counters' rise. Negative where they rose falsely. */
  added: Amounts;
  roseFalsely: boolean;
}

/** Where a false rise is possible and not certain, a counter must outrun the allocation this many times over. */
const CLEAR_MARGIN = 3;
const LONGEST_SHORT_STEP_MS = 15 * MINUTE_MS;
/** An app's last containers, such as reducers, can be this many times as large as those before them. */
const MOST_LATER_SIZE = 16;
/** A restart counts an app's past twice more for each retried master, so even many retries stay within this. */
const MOST_RECOUNTS = 20;

/**
 * Returns undefined if the counters are believed. They may differ from the allocation, because containers come and go
 * between polls. A step is bridged only if a known fault of Hadoop's explains it, or the cluster is too small for it.
 */
export function bridgeBetween(from: Reading, to: Reading, fit: Fit): Bridge | undefined {
  const reason = reasonToBridge(from, to, fit);
  if (!reason) return undefined;
  const isRiseFalse =
    fit === 'impossible' || reason === 'container enlarged' || (reason === 'restart' && wasRecounted(from, to, fit));
  const bridge: Bridge = { from: from.time, to: to.time, reason, added: {}, roseFalsely: false };
  for (const resource in { ...from.used, ...to.used }) {
    const isTooHigh = isRiseFalse && outruns(from, to, resource);
    if (!isTooHigh && !lags(from, to, resource)) continue;
    bridge.added[resource] = allocatedBetween(from, to, resource) - rise(from, to, resource);
    bridge.roseFalsely ||= isTooHigh;
  }
  return bridge;
}

function reasonToBridge(from: Reading, to: Reading, fit: Fit): BridgeReason | undefined {
  if (from.epoch !== to.epoch) return 'restart';
  if (anyFell(from, to)) return 'counter fell';
  const resize = resizeBetween(from, to);
  if (resize) return resize === 'larger' ? 'container enlarged' : 'counter fell';
  return fit === 'impossible' ? 'above cluster size' : undefined;
}

/** By the mean of the allocations at those ends at which the app held anything. */
function allocatedBetween(from: Reading, to: Reading, resource: string): number {
  const held = (heldOf(holdsAny(from) ? from : to, resource) + heldOf(holdsAny(to) ? to : from, resource)) / 2;
  return Math.floor((held * (to.time - from.time)) / 1000);
}

/** A retried master that kept its containers has their past saved with both attempts, and a restart adds it all up. */
function wasRecounted(from: Reading, to: Reading, fit: Fit): boolean {
  const retried = to.retried ?? from.retried;
  // An older poll does not tell of retries, nor does every ResourceManager. In a long step a burst is then likelier.
  const mayBeBurst = fit === 'fits' && to.time - from.time > LONGEST_SHORT_STEP_MS;
  if (!(retried ?? !mayBeBurst)) return false;
  const margin = retried ? 1 : CLEAR_MARGIN;
  return comparable(from, to).some((resource) => {
    const [risen, explained] = [rise(from, to, resource), mostExplained(from, to, resource)];
    return risen > margin * explained && risen - explained <= MOST_RECOUNTS * (from.used[resource] ?? 0);
  });
}

/**
 * Hadoop applies a container's new size to its whole life. So each counter that strays does so in the direction in
 * which its allocation changed, and by no more than that change over the app's age.
 */
function resizeBetween(from: Reading, to: Reading): 'larger' | 'smaller' | undefined {
  if (from.containers !== to.containers || !holdsAny(to)) return grewInMemoryAlone(from, to) ? 'larger' : undefined;
  const strays = comparable(from, to).filter((resource) => isAstray(from, to, resource));
  if (strays.length === 0 || !holdsAny(from)) return undefined;
  const isExplained = strays.every((resource) => {
    const risen = rise(from, to, resource);
    const stray = risen - (outruns(from, to, resource) ? mostExplained : leastExplained)(from, to, resource);
    const seconds = stray / (heldOf(to, resource) - heldOf(from, resource));
    return seconds > 0 && seconds <= to.age / 1000;
  });
  if (!isExplained) return undefined;
  return strays.some((resource) => outruns(from, to, resource)) ? 'larger' : 'smaller';
}

/** Every container has a vcore, so a jump in memory that the vcore counter does not share is not a real burst. */
function grewInMemoryAlone(from: Reading, to: Reading): boolean {
  const holdsMore = heldOf(to, MEMORY) > heldOf(from, MEMORY);
  const hasJumped =
    rise(from, to, MEMORY) > (holdsMore ? CLEAR_MARGIN : MOST_LATER_SIZE) * mostExplained(from, to, MEMORY);
  return hasJumped && from.containers > 1 && holdsAny(from) && !isAstray(from, to, VCORES);
}

function isAstray(from: Reading, to: Reading, resource: string): boolean {
  return outruns(from, to, resource) || lags(from, to, resource);
}
