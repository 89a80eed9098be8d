import { describe, expect, it } from 'vitest';
import { steadyStateLimit } from '../../lib/queues/user-limit.js';
import { UserLimitTally } from '../../lib/queues/user-limit-tally.js';
import { userStates } from '../../lib/queues/user-states.js';
import { appDay, at, DAY, gb, poll, queue, snapshot, user } from './build.js';

function etl(users, settings = {}) {
  const used = users.reduce((total, each) => total + each.used[0] / 1024, 0);
  return snapshot(queue('root.etl', { guarantee: 20, pending: 10, used, users, ...settings }));
}

const holdOf = (tree, live = []) => userStates(tree, live)[0].atLimit;
const FACTOR = 'user-limit-factor';
const PERCENT = 'minimum-user-limit-percent';

describe('who is held', () => {
  it.each([
    ['a user at the guarantee', etl([user('a', 20)]), [20, FACTOR]],
    ['not one below it', etl([user('a', 19)]), undefined],
    ['a user at a multiple of it, rounded up', etl([user('a', 27)], { factor: 1.33 }), [27, FACTOR]],
    ['not a lone user below the factor', etl([user('a', 50)], { factor: 3 }), undefined],
    ['not a user who wants no more', etl([user('a', 20, { active: false })]), undefined],
    ['not a user of a queue where nothing is pending', etl([user('a', 20)], { pending: 0 }), undefined],
    ['one of two who share', etl([user('a', 15), user('b', 5)], { minimumPercent: 25 }), [11, PERCENT]],
    [
      'one of three, at the minimum percent',
      etl([user('a', 15), user('b', 0), user('c', 0)], { minimumPercent: 60 }),
      [12, PERCENT],
    ],
    ['a user of half the weight', etl([user('a', 10, { weight: 0.5 })]), [10, FACTOR]],
    ['not a user at the ceiling with no factor', etl([user('a', 40)], { factor: -1, ceiling: 40 }), undefined],
    ['not a user of a queue with no guarantee', etl([user('a', 40)], { guarantee: 0 }), undefined],
  ])('%s', (_, tree, expected) => {
    const hold = holdOf(tree);
    expect(hold && [hold.limit[0] / 1024, hold.boundBy]).toEqual(expected);
  });

  it('applies the factor to a queue with no guarantee where the version does, or the ResourceManager confirms it', () => {
    const limitUnder = (factorNeedsGuarantee, reportedLimit) =>
      holdOf({ ...etl([user('a', 5, { reportedLimit })], { guarantee: 0, factor: 4 }), factorNeedsGuarantee })
        ?.limit[0];
    expect([limitUnder(false), limitUnder(true)]).toEqual([4096, undefined]);
    expect([limitUnder(undefined, gb(4)), limitUnder(false, gb(6))]).toEqual([4096, undefined]);
  });

  it("does not take a stale figure of the ResourceManager's for the limit", () => {
    expect(holdOf(etl([user('a', 20, { reportedLimit: gb(64) })])).limit[0]).toBe(20 * 1024);
    expect(holdOf(etl([user('a', 10, { reportedLimit: gb(4) })]))).toBeUndefined();
  });

  it('divides what the active users hold, where the ResourceManager confirms that', () => {
    const users = (reportedLimit) => [
      user('a', 7, { reportedLimit }),
      user('b', 2),
      user('idle', 11, { active: false }),
    ];
    expect(holdOf(etl(users(undefined), { minimumPercent: 10 }))).toBeUndefined();
    expect(holdOf(etl(users(gb(5)), { minimumPercent: 10 })).limit[0]).toBe(5 * 1024);
  });

  it('rounds to a larger minimum allocation, where the ResourceManager confirms that', () => {
    const tree = etl([user('a', 28, { reportedLimit: gb(28) })], { factor: 1.25 });
    expect(holdOf({ ...tree, granularity: gb(4, 1) }).limit[0]).toBe(28 * 1024);
  });

  it('lets vcores bind only where the scheduler counts them', () => {
    const tree = etl([user('a', 5, { used: gb(5, 20) })]);
    expect(holdOf(tree)).toBeUndefined();
    expect(holdOf({ ...tree, dominant: true }).limit).toEqual(gb(20));
  });

  it("takes the apps' word for whether the user is asking", () => {
    const asking = (memory) => [appDay('root.etl', { user: 'a', pending: { 'memory-mb': memory } })];
    expect(holdOf(etl([user('a', 20)]), asking(0))).toBeUndefined();
    expect(holdOf(etl([user('a', 20, { active: undefined })]), asking(1024))).toBeDefined();
  });
});

describe('the limit under other settings', () => {
  const settled = (tree, settings) => {
    const { inputs, user: held } = holdOf(tree);
    const { amount, boundBy } = steadyStateLimit({ ...inputs, ...settings }, held.used);
    return [amount[0] / 1024, boundBy];
  };
  const sharing = etl([user('a', 16), user('b', 10)], { minimumPercent: 25, factor: 4 });

  it.each([
    [etl([user('a', 20)]), { factor: 2 }, [40, FACTOR]],
    [etl([user('a', 20)]), { factor: 0.5 }, [10, FACTOR]],
    [etl([user('a', 20)]), { factor: 1e6 }, [2e7, FACTOR]],
    [etl([user('a', 20)], { ceiling: 70 }), { factor: -1 }, [70, undefined]],
    [sharing, { factor: 5 }, [14, PERCENT]],
    [sharing, { minimumPercent: 75 }, [33, PERCENT]],
    [sharing, { minimumPercent: 100 }, [80, FACTOR]],
  ])('settles where the user can grow no more: %#', (tree, settings, expected) => {
    expect(settled(tree, settings)).toEqual(expected);
  });
});

describe('a day of limits', () => {
  function rowsOf(...trees) {
    const tally = new UserLimitTally(DAY);
    for (const [index, tree] of trees.entries()) tally.addPoll(poll(index * 10, tree), []);
    return tally.rows();
  }

  it('splits the time by setting, and names the one that bound for longer', () => {
    const alone = etl([user('a', 20)]);
    const sharing = etl([user('a', 15), user('b', 5)], { minimumPercent: 25 });
    const [a, b] = rowsOf(
      etl([user('a', 3)]),
      sharing,
      alone,
      alone,
      undefined,
      etl([user('a', 3, { active: false })]),
    );
    expect(a).toMatchObject({
      observedSeconds: 2400,
      pendingSeconds: 2100,
      atLimitSeconds: 1800,
      factorSeconds: 1200,
      minimumPercentSeconds: 600,
      boundBy: FACTOR,
      idlePercent: 80,
      limit: { time: at(20), memory: 20 * 1024, vcores: undefined, factor: 1, activeUsers: 1 },
    });
    expect(b).toMatchObject({
      user: 'b',
      pendingSeconds: 600,
      atLimitSeconds: 0,
      boundBy: undefined,
      limit: undefined,
    });
  });

  it('is unknown, not 0, where Hadoop does not tell who is asking', () => {
    const old = etl([user('a', 20, { active: undefined })]);
    expect(rowsOf(old, old)).toMatchObject([{ observedSeconds: 600, atLimitSeconds: undefined }]);
  });
});
