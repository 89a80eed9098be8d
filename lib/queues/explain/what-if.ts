import { UserError } from '../../base/errors.js';
import { hasEnded } from '../../ledger/poll.js';
import { QueuePaths } from '../../ledger/queue-paths.js';
import {
  FACTOR,
  MEMORY_INDEX,
  MINIMUM_PERCENT,
  type UserLimitSettings,
  VCORES_INDEX,
  type Vector,
} from '../../ledger/scheduler-snapshot.js';
import { excess, plus } from '../../ledger/vectors.js';
import type { PollLog } from '../../store/poll-log.js';
import { storedText } from '../../tables/csv.js';
import { steadyStateLimit } from '../user-limit.js';
import { type UserAtLimit, userStates } from '../user-states.js';
import { list, paragraph, type StoredLimit, size } from './words.js';

export type Changes = Partial<UserLimitSettings>;

const MOST_FACTOR = 1_000_000;

/** Reads each `--set SETTING=VALUE`. */
export function parseChanges(texts: readonly string[]): Changes {
  const changes: Changes = {};
  for (const text of texts) {
    const [, setting, digits, percentSign] = /^\s*([\w-]+)\s*=\s*(-?\d*\.?\d+)\s*(%?)\s*$/.exec(text) ?? [];
    const value = Number(digits);
    const refuse = (remedy: string): UserError => new UserError(`--set ${JSON.stringify(text)}: ${remedy}.`);
    if (setting !== FACTOR && setting !== MINIMUM_PERCENT)
      throw refuse(`write ${FACTOR}=NUMBER or ${MINIMUM_PERCENT}=NUMBER`);
    const key = setting === FACTOR ? 'factor' : 'minimumPercent';
    if (key === 'factor' && (percentSign || value > MOST_FACTOR || (value <= 0 && value !== -1))) {
      throw refuse(`the factor is above 0 and at most ${MOST_FACTOR}, or -1 for none`);
    }
    if (key === 'minimumPercent' && (value < 0 || value > 100)) throw refuse('the percent is from 0 to 100');
    if ((changes[key] ?? value) !== value) throw refuse(`${setting} is set twice; try one value at a time`);
    changes[key] = value;
  }
  return changes;
}

/** What the limit in a row of `user_limits` would have been under other settings, from the poll that saw it. */
export async function whatIf(log: PollLog, row: StoredLimit, changes: Changes): Promise<string[]> {
  const seenAt = row.limit_seen_at ?? '';
  const atLimit = await findUserAtLimit(log, row, Date.parse(seenAt));
  if (!atLimit) return [`The poll of ${seenAt} cannot be read, so the limit under other settings is unknown.`];

  const { scale, root, size: whole } = atLimit.partition;
  const words = (amount: Vector): string =>
    size(amount[MEMORY_INDEX] ?? 0, atLimit.dominant ? amount[VCORES_INDEX] : undefined);
  const { amount, boundBy } = steadyStateLimit({ ...atLimit.inputs, ...changes }, atLimit.user.used);
  const settings = list([
    ...(changes.factor === undefined ? [] : [`${FACTOR} = ${changes.factor}`]),
    ...(changes.minimumPercent === undefined ? [] : [`${MINIMUM_PERCENT} = ${changes.minimumPercent}`]),
  ]);
  const opening = `With ${settings}, the limit of ${row.user} in ${row.queue} at ${seenAt.slice(11, 16)} would`;
  const cause = `set by ${boundBy ?? "the queue's maximum-capacity"}`;
  if (scale.compare(amount, atLimit.limit) === 0) return [`${opening} still have been ${words(amount)}, ${cause}.`];

  const gain = scale.share(amount) - scale.share(atLimit.user.used);
  const free = (ceiling: Vector, used: Vector): number => Math.max(0, scale.share(ceiling) - scale.share(used));
  const [roomInQueue, roomInCluster] = [free(atLimit.inputs.ceiling, atLimit.node.used), free(whole, root.used)];
  const reach = plus(atLimit.user.used, excess(atLimit.inputs.ceiling, atLimit.node.used));
  return paragraph(
    `${opening} have been ${words(amount)} instead of ${words(atLimit.limit)}, ${cause}.`,
    gain > roomInQueue &&
      roomInQueue < roomInCluster &&
      boundBy &&
      `The queue's maximum-capacity would have stopped ${row.user} first, at ${words(reach)}.`,
    gain > roomInCluster &&
      roomInCluster <= roomInQueue &&
      `The cluster had ${words(excess(whole, root.used))} free then, so any more would have had to come from other jobs.`,
    changes.factor === -1 && 'A factor of -1 needs Hadoop 3.4 or later: Hadoop 3.3 then refuses every app.',
  );
}

async function findUserAtLimit(log: PollLog, row: StoredLimit, second: number): Promise<UserAtLimit | undefined> {
  const refs = await log.span(second, second, (ref) => ref.time >= second + 1000);
  for (const ref of refs.filter(({ time }) => time >= second && time < second + 1000)) {
    const poll = await log.read(ref);
    if (!poll?.header.scheduler) continue;
    const paths = new QueuePaths();
    paths.update(poll.header);
    const live = [];
    for (const apps of poll.batches()) {
      for (const app of apps) if (!hasEnded(app)) live.push({ app, queue: paths.queueOf(app).path });
    }
    const states = userStates(poll.header.scheduler, live);
    const atLimit = states.find(
      ({ user, queue }) => storedText(user) === row.user && storedText(queue) === row.queue,
    )?.atLimit;
    if (atLimit) return atLimit;
  }
  return undefined;
}
