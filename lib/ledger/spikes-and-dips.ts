import { MINUTE_MS } from '../base/calendar.js';
import {
  anyFell,
  fell,
  heldOf,
  holdsAny,
  leastExplained,
  mostExplained,
  outruns,
  type Reading,
  rise,
} from './reading.js';

/** A node goes on trying to reach a restarted ResourceManager for 15 minutes, and may need as long again. */
const RECOVERY_MS = 30 * MINUTE_MS;
/** A reading taken as a container ends can count it twice, and so can the next. */
const LONGEST_CACHE_SPIKE = 2;
/** Where polls are far apart, a dip after a restart may last this many, however long that is. */
const LONGEST_SPARSE_DIP = 3;

/** Until all its nodes have registered with a restarted ResourceManager, an older app's counters are too low. */
export function mayBeRecovering({ time, age, epoch, hasEnded }: Reading): boolean {
  return !hasEnded && time - age < epoch && time < epoch + RECOVERY_MS;
}

/** Drops each run of readings that leaves the counters' course, upward or downward, if they come back to it. */
export function withoutSpikesAndDips(all: readonly Reading[]): readonly Reading[] {
  if (all.length < 3 || all.every((reading, index) => index === 0 || goesOn(all[index - 1] as Reading, reading)))
    return all;
  const kept: Reading[] = [];
  for (let index = 0; index < all.length; index++) {
    const reading = all[index] as Reading;
    const spike = lengthOfSpike(kept, reading);
    // A long spike, or one with no earlier reading in its epoch, is dropped only if the counter does not rise back to
    // it.
    const isPlain = spike === 0 || (spike <= LONGEST_CACHE_SPIKE && kept.at(-spike - 1)?.epoch === reading.epoch);
    if (isPlain || endOfDip(kept.at(-1) as Reading, all, index) === index) kept.length -= spike;
    const last = kept.at(-1);
    if (last) index = endOfDip(last, all, index);
    kept.push(all[index] as Reading);
  }
  return kept;
}

function goesOn(from: Reading, to: Reading): boolean {
  return from.epoch === to.epoch && !anyFell(from, to);
}

/** How many readings stand too high at the end of `earlier`, as shown by the next, `low`. */
function lengthOfSpike(earlier: readonly Reading[], low: Reading): number {
  const last = earlier.at(-1);
  if (last?.epoch !== low.epoch || !isBelow(low, last)) return 0;
  for (let first = earlier.length - 1; first >= 1; first--) {
    const [before, high] = [earlier[first - 1] as Reading, earlier[first] as Reading];
    const length = earlier.length - first;
    if (before.epoch !== low.epoch && first > 1) {
      // The first reading of an epoch has no course of its own to go by, unless the fall is explained.
      return length === 1 && !Object.keys(last.used).some((resource) => shrank(last, low, resource)) ? 1 : 0;
    }
    if (isBelow(low, before)) continue;
    const isSpike = (resource: string): boolean => {
      const isOnCourse = keepsPace([before, high, last, low], resource) && !shrank(last, low, resource);
      const jumped = outruns(before, high, resource);
      return length <= LONGEST_CACHE_SPIKE ? jumped || isOnCourse : jumped && isOnCourse && holdsAny(before);
    };
    return Object.keys(last.used).every((resource) => rise(last, low, resource) >= 0 || isSpike(resource)) ? length : 0;
  }
  return 0;
}

/** The index of the first reading from `start` on that is not too low to follow `before`. Counters can return in steps. */
function endOfDip(before: Reading, all: readonly Reading[], start: number): number {
  let index = start;
  for (;;) {
    const reading = all[index] as Reading;
    if (reading.epoch !== before.epoch) return endOfRecovery(before, all, index);
    const end = anyFell(before, reading) ? endOfFall(before, all, index) : index;
    if (end === index) return index;
    index = end;
  }
}

/** The index of the reading at which counters that fell at `start` are back; `start` if they never are. */
function endOfFall(before: Reading, all: readonly Reading[], start: number): number {
  const first = all[start] as Reading;
  const resources = Object.keys(before.used).filter((resource) => fell(before, first, resource));
  if (resources.every((resource) => shrank(before, first, resource))) return start;
  let end = start;
  for (let index = start + 1; index < all.length; index++) {
    const [low, next] = [all[index - 1] as Reading, all[index] as Reading];
    // A restart or a resize may have moved the counter's course meanwhile, so at first any jump is taken for its return.
    const isSoon = low.time <= first.time + RECOVERY_MS;
    if (!isSoon && (end > start || next.epoch !== before.epoch)) break;
    const isBack = (resource: string): boolean =>
      outruns(low, next, resource) &&
      (isSoon || hasPassed(before, low, next, resource) || closesShortfall(before, low, next, resource));
    if (resources.every(isBack)) end = index;
  }
  return end;
}

/** The index of the first reading after a restart, from `start` on, whose counters are not too low. */
function endOfRecovery(before: Reading, all: readonly Reading[], start: number): number {
  let end = start;
  let isShort = true;
  for (let index = start + 1; index < all.length; index++) {
    const [low, next] = [all[index - 1] as Reading, all[index] as Reading];
    // Once the app has all its containers back, a later dip in their number is its own doing.
    isShort &&= !holdsAny(before) || low.containers < before.containers;
    if (end === index - 1 && mayBeRecovering(low) && !holdsAny(low)) end = index;
    else if (next.epoch !== low.epoch || (!mayBeRecovering(low) && index - start > LONGEST_SPARSE_DIP)) break;
    else if (hasRecovered(before, low, next, isShort && mayBeRecovering(low))) end = index;
  }
  return end;
}

function hasPassed(before: Reading, low: Reading, next: Reading, resource: string): boolean {
  return rise(before, low, resource) <= 0 && rise(before, next, resource) > 0;
}

/** The containers of a node that registers late come back with their whole past. */
function hasRecovered(before: Reading, low: Reading, next: Reading, wasShort: boolean): boolean {
  return Object.keys(next.used).some((resource) => {
    // An ended app shows no containers, so only the size of the jump can tell that some came back.
    const cameBack = next.hasEnded
      ? rise(low, next, resource) > 2 * mostExplained(low, next, resource)
      : next.containers > low.containers;
    return outruns(low, next, resource) && ((wasShort && cameBack) || closesShortfall(before, low, next, resource));
  });
}

/** The jump from `low` to `next` is about what the counter lacked, had the app gone on as it was `before`. */
function closesShortfall(before: Reading, low: Reading, next: Reading, resource: string): boolean {
  const shortfallAt = (reading: Reading): number =>
    (heldOf(before, resource) * (reading.time - before.time)) / 1000 - rise(before, reading, resource);
  return Math.abs(shortfallAt(next)) < shortfallAt(low) / 2;
}

function isBelow(reading: Reading, earlier: Reading): boolean {
  for (const resource in earlier.used) if (rise(earlier, reading, resource) < 0) return true;
  return false;
}

/** From the first to the last, the counter rose by at least half of what the smallest allocation among them explains. */
function keepsPace(readings: Reading[], resource: string): boolean {
  const [from, to] = [readings[0] as Reading, readings.at(-1) as Reading];
  const least = Math.min(...readings.map((reading) => leastExplained({ ...reading, time: from.time }, to, resource)));
  return rise(from, to, resource) >= least / 2;
}

/** A container was made smaller, which lowers the counter for good: by the difference over the app's age at most. */
function shrank(from: Reading, to: Reading, resource: string): boolean {
  const lost = heldOf(from, resource) - heldOf(to, resource);
  const isExplained = lost > 0 && -rise(from, to, resource) <= (lost * to.age) / 1000;
  return isExplained && holdsAny(to) && to.containers >= from.containers;
}
