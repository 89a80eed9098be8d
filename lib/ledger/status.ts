import type { Day } from '../base/calendar.js';
import { HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { entryOf } from '../base/collections.js';
import type { Amounts } from '../base/resources.js';
import { counted, someOf } from '../base/words.js';
import type { AppNote, AppNotes } from './app-notes.js';
import type { DayFacts } from './day.js';
import type { Loss, LossKind } from './losses.js';
import type { PollHeader } from './poll.js';

/** The capacity is straight between polls, so a cluster that scales and is always full can seem a little too small. */
const MOST_USE_OF_CAPACITY = 1.02;
const MORE_MEMORY = 'poll more often or raise yarn.resourcemanager.max-completed-applications';
const GET_ACCESS =
  'poll as a user who may view every app, such as one in yarn.admin.acl (the "user" or "auth" setting)';

/** The notes that make a day estimated, in the order in which they are told. */
const ESTIMATES: [AppNote, (apps: string, names: string) => string][] = [
  ['bridged', (apps) => `the counters of ${apps} were bridged over a restart or a fall`],
  ['false-rise', (apps, names) => `the counters of ${apps} rose by more than can be true and were bridged: ${names}`],
  [
    'oversized',
    (apps, names) =>
      `${apps} used more than the whole cluster as polled, billed as it may have been larger then: ${names}`,
  ],
  ['carried', (apps) => `${apps} that the day before closed without, billed in this one`],
  ['guessed-queue', (apps, names) => `the queue of ${apps} is a guess, as no single leaf has the name given: ${names}`],
];

export type PollTimes = Pick<PollHeader, 'time' | 'epoch' | 'final' | 'newCluster'>;

/** All that bears on how far a day's figures can be trusted. */
export interface Evidence {
  closed: boolean;
  polls: readonly PollTimes[];
  losses: readonly Loss[];
  /** The keys of the day's polls that could not be read. */
  damagedPolls: readonly string[];
  notes: AppNotes;
  /** The day's resource-seconds, used and offered. */
  used: Amounts;
  capacity: Amounts;
}

/**
 * Polls further apart than this leave a gap that is prorated. Two minutes are added because hourly polls can be late.
 */
export const LONGEST_WATCHED_GAP_MS = HOUR_MS + 2 * MINUTE_MS;

export function judgeDay(day: Day, evidence: Evidence): Pick<DayFacts, 'status' | 'reasons'> {
  const losses = evidence.losses.filter(({ from, to }) => from < day.end && to > day.start);
  // A count that is off by the same number at every poll is a doubt, and no sign of a loss.
  const isDoubt = ({ kind }: Loss): boolean => kind === 'miscounted';
  const missing = [
    ...whatIsMissing(day, evidence),
    ...describeByKind(
      day,
      losses.filter((loss) => !isDoubt(loss)),
    ),
  ];
  const estimated = [...whatIsEstimated(day, evidence), ...describeByKind(day, losses.filter(isDoubt))];
  const status = missing.length > 0 ? 'partial' : estimated.length > 0 ? 'estimated' : 'complete';
  return { status, reasons: [...missing, ...estimated] };
}

function whatIsMissing(day: Day, { polls, damagedPolls, notes }: Evidence): string[] {
  const reasons: string[] = [];
  const last = polls.at(-1);
  if (!last) reasons.push('there is no poll');
  else if (last.time < day.end && !last.final) reasons.push(`polls reach only to ${day.calendar.minute(last.time)}`);
  if (damagedPolls.length > 0) reasons.push(`damaged poll: ${someOf(damagedPolls)}`);
  const uncounted = notes.get('uncounted');
  if (uncounted) {
    const names = someOf(uncounted.names, uncounted);
    reasons.push(`seen only just after a restart, before their usage was counted again: ${names}`);
  }
  const unreadable = notes.get('unreadable');
  if (unreadable) {
    const names = someOf(unreadable.names, unreadable);
    reasons.push(`counters that are negative, past 2^53 or no number were left out: ${names}`);
  }
  return reasons;
}

function describeByKind(day: Day, losses: readonly Loss[]): string[] {
  const byKind = new Map<LossKind, Loss[]>();
  for (const loss of losses) entryOf(byKind, loss.kind, () => []).push(loss);
  return [...byKind].map(([kind, ofKind]) => describeLosses(day, kind, ofKind));
}

function describeLosses({ calendar }: Day, kind: LossKind, losses: Loss[]): string {
  const sum = losses.reduce((total, loss) => total + (loss.apps ?? 0), 0);
  // The same hidden app is counted by poll after poll.
  const most = losses.reduce((highest, loss) => Math.max(highest, loss.apps ?? 0), 0);
  const from = losses.reduce((earliest, loss) => Math.min(earliest, loss.from), Number.POSITIVE_INFINITY);
  const until = calendar.minute(losses.reduce((latest, loss) => Math.max(latest, loss.to), 0));
  const span = Number.isFinite(from) ? `between ${calendar.minute(from)} and ${until}` : `before ${until}`;
  switch (kind) {
    case 'before-first-poll':
      return `at the first poll the ResourceManager remembered nothing from ${span}${sum > 0 ? `, having forgotten ${counted(sum, 'app')}` : ''}`;
    case 'forgotten-by-id':
      return `apps that ended ${span} may be missing: the ResourceManager restarted then, before the first poll, and has since forgotten apps in the order of their ids`;
    case 'polls-missing':
      return `polls from ${span} are missing from the log or damaged`;
    case 'forgotten':
      return `the ResourceManager forgot ${counted(sum, 'app')} unseen ${span}: ${MORE_MEMORY}`;
    case 'maybe-forgotten':
      return `the ResourceManager may have forgotten apps unseen ${span}: ${MORE_MEMORY}`;
    case 'restart':
      return `the ResourceManager restarted and lost its record of apps that ended ${span}: see yarn.resourcemanager.recovery.enabled`;
    case 'vanished':
      return `${counted(sum, 'app')} vanished while live ${span}, with usage after the last reading unknown`;
    case 'unlisted':
      return `the ResourceManager counts at least ${counted(most, 'app')} that it does not list ${span}: ${GET_ACCESS}`;
    case 'miscounted':
      return `the ResourceManager counts ${counted(most, 'running app')} more than it lists at every poll ${span}: its appsRunning metric has drifted, unless it hides an app from us (see "yarn-usage check")`;
    case 'hidden':
      return `ACLs hide the times of at least ${counted(most, 'app')}, left out of the figures: to get access, ${GET_ACCESS}`;
  }
}

function whatIsEstimated(day: Day, { closed, polls, notes, used, capacity }: Evidence): string[] {
  const reasons: string[] = [];
  if (!closed) reasons.push('the day is not closed yet');
  const { calendar } = day;
  const gaps: string[] = [];
  let previous: PollTimes | undefined;
  for (const poll of polls) {
    const isReborn = previous?.final && poll.epoch > previous.time;
    const from = isReborn || (!previous && poll.newCluster) ? poll.epoch : previous?.time;
    if (from === undefined) {
      if (poll.time > day.start) reasons.push(`prorated before the first poll at ${calendar.minute(poll.time)}`);
    } else if (poll.time - from > LONGEST_WATCHED_GAP_MS && from < day.end && poll.time > day.start) {
      gaps.push(`${calendar.minute(from)} to ${calendar.minute(poll.time)}`);
    }
    previous = poll;
  }
  if (gaps.length > 0) reasons.push(`prorated over a gap in the polls: ${someOf(gaps)}`);
  for (const [note, describe] of ESTIMATES) {
    const apps = notes.get(note);
    if (apps) reasons.push(describe(counted(apps.count, 'app'), someOf(apps.names, apps)));
  }
  for (const [resource, offered] of Object.entries(capacity)) {
    const share = offered > 0 ? (used[resource] ?? 0) / offered : 0;
    if (share > MOST_USE_OF_CAPACITY)
      reasons.push(`the use of ${resource} is ${Math.round(100 * share)}% of the capacity`);
  }
  return reasons;
}
