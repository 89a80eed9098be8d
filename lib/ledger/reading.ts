import { MINUTE_MS } from '../base/calendar.js';
import { type Amounts, MEMORY, VCORES } from '../base/resources.js';

/** An app's counters and allocation at one moment. */
export interface Reading {
  time: number;
  /** The time of the poll that took it, which for an ended app is later than `time`. */
  polledAt: number;
  /** Counters of different epochs cannot simply be subtracted: a restart loses part of them, or repeats it. */
  epoch: number;
  /** How long ago the app was submitted. */
  age: number;
  used: Amounts;
  held: Amounts;
  containers: number;
  hasEnded: boolean;
  /** Whether its master is a later one than its first, where that is known. */
  retried: boolean | undefined;
  /** The time of an earlier reading, if those between the two were found sound and then dropped to save memory. */
  soundSince: number | undefined;
}

/** Readings lag by up to three seconds, and each container is rounded down. */
export const SLACK_MS = 5000;
export const TOLERANCE = 0.05;

export function rise(from: Reading, to: Reading, resource: string): number {
  return (to.used[resource] ?? 0) - (from.used[resource] ?? 0);
}

/** Only the Capacity scheduler tells how much of a custom resource an app holds; else it goes with the memory. */
export function heldOf({ held, used }: Reading, resource: string): number {
  const memorySeconds = used[MEMORY];
  return held[resource] ?? (memorySeconds ? ((held[MEMORY] ?? 0) * (used[resource] ?? 0)) / memorySeconds : 0);
}

/** False at the launch, after the end, and after a restart until the app's nodes have registered. */
export function holdsAny({ held }: Reading): boolean {
  for (const resource in held) if ((held[resource] as number) > 0) return true;
  return false;
}

/** The resources of which both the counter and the allocation are told. */
export function comparable(from: Reading, to: Reading): string[] {
  return Object.keys(to.used).filter((resource) => resource in from.held && resource in to.held);
}

/** The most that the allocation at either end explains. */
export function mostExplained(from: Reading, to: Reading, resource: string): number {
  const held = Math.max(heldOf(from, resource), heldOf(to, resource));
  return ((1 + TOLERANCE) * held * (to.time - from.time + SLACK_MS)) / 1000;
}

/** The least that the allocation at either end explains. */
export function leastExplained(from: Reading, to: Reading, resource: string): number {
  const held = Math.min(heldOf(from, resource), heldOf(holdsAny(to) ? to : from, resource));
  return ((1 - TOLERANCE) * held * Math.max(0, to.time - from.time - SLACK_MS)) / 1000;
}

/** Whether the counter rose by more than the allocation explains. That can be a real burst, or a false counter. */
export function outruns(from: Reading, to: Reading, resource: string): boolean {
  return to.soundSince !== from.time && rise(from, to, resource) > mostExplained(from, to, resource);
}

/** Whether the counter rose by less than the allocation explains. That can be a real lull, or a false counter. */
export function lags(from: Reading, to: Reading, resource: string): boolean {
  return to.soundSince !== from.time && rise(from, to, resource) < leastExplained(from, to, resource);
}

/** Most readings simply go on from the last: every counter rose by what the app held at both. */
export function isSteady(from: Reading, to: Reading): boolean {
  if (from.epoch !== to.epoch) return false;
  if (to.soundSince === from.time) return true;
  const milliseconds = to.time - from.time;
  for (const resource in from.used) {
    const held = from.held[resource];
    if (held === undefined || held !== to.held[resource]) return false;
    const risen = rise(from, to, resource);
    if ((held > 0 && risen <= 0) || Math.abs(1000 * risen - held * milliseconds) > held * SLACK_MS) return false;
  }
  for (const resource in to.used) if (!(resource in from.used)) return false;
  return from.containers > 0;
}

/** The counter went back, or stood still while the app held the resource. No real use does that. */
export function fell(from: Reading, to: Reading, resource: string): boolean {
  const risen = rise(from, to, resource);
  if (risen !== 0) return risen < 0;
  const isHeld = (from.held[resource] ?? 0) > 0 && (to.held[resource] ?? 0) > 0;
  return isHeld && to.time - from.time > MINUTE_MS && (resource === MEMORY || resource === VCORES);
}

export function anyFell(from: Reading, to: Reading): boolean {
  for (const resource in from.used) if (fell(from, to, resource)) return true;
  return false;
}
