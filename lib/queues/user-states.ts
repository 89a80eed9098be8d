import type { LiveApp } from '../ledger/day.js';
import type { QueueUser, SchedulerSnapshot, UserLimitSetting, Vector } from '../ledger/scheduler-snapshot.js';
import { isAny } from '../ledger/vectors.js';
import { type Partition, partitionsOf, type QueueNode } from './partition.js';
import { type LimitInputs, limitsIn } from './user-limit.js';

/** A user with work pending who has reached the limit. */
export interface UserAtLimit {
  boundBy: UserLimitSetting;
  limit: Vector;
  inputs: LimitInputs;
  user: QueueUser;
  activeUsers: number;
  partition: Partition;
  node: QueueNode;
  dominant: boolean;
}

/** A user of a Capacity queue at one poll. */
export interface UserState {
  queue: string;
  user: string;
  /** Undefined where the ResourceManager does not tell enough to say whether the user was held. */
  waiting: boolean | undefined;
  atLimit: UserAtLimit | undefined;
}

type Asking = Map<string, Map<string, boolean>>;

export function userStates(snapshot: SchedulerSnapshot, live: readonly LiveApp[]): UserState[] {
  if (snapshot.kind !== 'capacity') return [];
  const asking = whoIsAsking(live);
  const states = new Map<string, UserState>();
  for (const partition of partitionsOf(snapshot)) {
    for (const node of partition.nodes) {
      for (const state of statesIn(snapshot, partition, node, asking.get(node.queue.path))) {
        const key = `${state.queue}\n${state.user}`;
        const elsewhere = states.get(key);
        if (!elsewhere?.atLimit && (state.waiting || !elsewhere)) states.set(key, state);
      }
    }
  }
  return [...states.values()];
}

function statesIn(
  snapshot: SchedulerSnapshot,
  partition: Partition,
  node: QueueNode,
  asking: ReadonlyMap<string, boolean> | undefined,
): UserState[] {
  const { users = [] } = node.state;
  const isActive = (user: QueueUser): boolean | undefined => user.active ?? asking?.get(user.name);
  const active = users.filter(isActive);
  const limitOf = limitsIn(snapshot, partition, node, active);
  const nothingPending = node.pending.length > 0 && !isAny(node.pending);

  return users.map((user) => {
    const waiting = nothingPending ? false : isActive(user) && (asking?.get(user.name) ?? true);
    const state: UserState = {
      queue: node.queue.path,
      user: user.name,
      waiting: waiting && !limitOf ? undefined : waiting,
      atLimit: undefined,
    };
    if (!waiting || !limitOf) return state;
    const { amount: limit, boundBy, inputs } = limitOf(user);
    if (boundBy && partition.scale.share(user.used) >= partition.scale.share(limit)) {
      state.atLimit = {
        boundBy,
        limit,
        inputs,
        user,
        activeUsers: active.length,
        partition,
        node,
        dominant: snapshot.dominant,
      };
    }
    return state;
  });
}

/** The scheduler's own figure of a user's pending resources is always 0, so the apps have to tell. */
function whoIsAsking(live: readonly LiveApp[]): Asking {
  const asking: Asking = new Map();
  for (const { app, queue } of live) {
    if (!app.pending) continue;
    let users = asking.get(queue);
    if (!users) {
      users = new Map();
      asking.set(queue, users);
    }
    if (!users.get(app.user)) users.set(app.user, isAny(Object.values(app.pending)));
  }
  return asking;
}
