import { compare, groupBy, total } from '../../base/collections.js';
import { sum } from '../../base/money.js';
import { wholeCents } from '../cents.js';
import type { DayKind } from '../like-days.js';
import { UNKNOWN } from '../usage.js';
import { type RunFigures, runFiguresOf, type Sides, sidesOf } from './job-change.js';
import { findMoves, type Move } from './moves.js';
import type { ChangeTally, JobCosts } from './tally.js';

/** A job is named if it moved by this share of the compared usage, and by `NOTABLE_FOR_JOB` of its own. */
const NOTABLE_FOR_BILL = 0.002;
const NOTABLE_FOR_JOB = 0.02;
/** Each day's cost is rounded, so a job can move by this many cents a day with no cause. */
const ROUNDING_A_DAY = 1;

export const PARTS = ['days', 'usage', 'rates', 'idle', 'moves'] as const;
export type Part = (typeof PARTS)[number];

export interface JobChange extends RunFigures {
  job: string;
  /** The job's users, the one with the largest change first. */
  users: string[];
  amount: bigint;
}

/** Why a bill in one currency moved. Amounts are in cents. */
export interface BillChange {
  currency: string;
  before: bigint;
  now: bigint;
  /** The parts sum to the change exactly. */
  parts: Record<Part, bigint>;
  wholeDays: { before: number; now: number };
  /** The cost of the days that are not whole, or have no like day before. It is inside the part for the days. */
  notCompared: { before: bigint; now: bigint };
  isCompared: boolean;
  /** What the actual rates add, as a share of the same usage at the rates before. */
  rateChange: number;
  /** Largest first. With `otherJobs` they sum to the part for usage. Undefined if some day does not name its jobs. */
  jobs: JobChange[] | undefined;
  otherJobs: bigint;
  /** The moves sum to the part `moves`. */
  moves: (Move & { amount: bigint })[];
}

/** One for each currency. Only a team's bill can change by a move: a person's or a queue's follows them. */
export function billChanges(tally: ChangeTally, { isOfTeam }: { isOfTeam: boolean }): BillChange[] {
  const accounts = tally.accounts();
  const moves = isOfTeam ? findMoves(accounts.filter(({ isWork }) => isWork)) : new Map<JobCosts, Move>();
  const onBill = accounts.filter(({ byKind }) => byKind);
  return [...groupBy(onBill, ({ currency }) => currency)]
    .sort(([a], [b]) => compare(a, b))
    .map(([currency, own]) => billChange(currency, own, moves, tally));
}

function costOf(accounts: readonly JobCosts[], isWanted: (kind: DayKind) => boolean): bigint {
  return sum(
    accounts.flatMap(({ byKind = [] }) => [...byKind].map(([kind, { cost }]) => (isWanted(kind) ? BigInt(cost) : 0n))),
  );
}

function changeIn({ before, now }: Sides, figure: 'own' | 'idle' | 'rates'): number {
  return now[figure] - before[figure];
}

function billChange(
  currency: string,
  accounts: JobCosts[],
  moveOf: Map<JobCosts, Move>,
  tally: ChangeTally,
): BillChange {
  const { likeDays } = tally;
  const stayed = accounts.filter((account) => !moveOf.has(account));
  const jobs = [...groupBy(stayed, ({ job }) => job)].map(([job, members]) => ({
    job,
    members,
    ...sidesOf(members, tally),
  }));
  const moves = [...groupBy(accounts, (account) => moveOf.get(account))].flatMap(([move, members]) => {
    if (!move) return [];
    const sides = [...groupBy(members, ({ job }) => job).values()].map((ofJob) => sidesOf(ofJob, tally));
    return {
      move,
      amount: total(sides.map((each) => changeIn(each, 'own') + changeIn(each, 'idle') + changeIn(each, 'rates'))),
    };
  });

  const [before, now] = [costOf(accounts, (kind) => kind.isBefore), costOf(accounts, (kind) => !kind.isBefore)];
  const ofJobs = (figure: 'own' | 'idle' | 'rates'): number => total(jobs.map((job) => changeIn(job, figure)));
  const causes = [ofJobs('own'), ofJobs('rates'), ofJobs('idle'), total(moves.map(({ amount }) => amount))];
  const [days = 0n, usage = 0n, rates = 0n, idle = 0n, moved = 0n] = wholeCents(
    [Number(now - before) - total(causes), ...causes],
    now - before,
  );

  const wholeDays = likeDays.wholeDays(currency);
  const compared = Math.max(total(jobs.map((job) => job.before.own)), total(jobs.map((job) => job.now.own)));
  const least = Math.max(NOTABLE_FOR_BILL * compared, ROUNDING_A_DAY * wholeDays.now);
  const notable = jobs.filter(
    (job) => Math.abs(changeIn(job, 'own')) >= Math.max(least, NOTABLE_FOR_JOB * job.before.own, 1),
  );
  const changes = notable.map((job) => changeIn(job, 'own'));
  const amounts = wholeCents([...changes, ofJobs('own') - total(changes)], usage);
  const named = notable.map(({ job, members, ...sides }, index): JobChange => {
    const ranBefore = members.some(({ first }) => first < likeDays.now.from);
    return { job, users: usersOf(members, tally), amount: amounts[index] as bigint, ...runFiguresOf(sides, ranBefore) };
  });
  const areJobsKnown = !jobs.some((job) => job.job === UNKNOWN && job.before.own + job.now.own > 0);
  const moveAmounts = wholeCents(
    moves.map(({ amount }) => amount),
    moved,
  );
  const atRatesBefore = total(jobs.map((job) => job.now.own + job.now.idle));
  return {
    currency,
    before,
    now,
    parts: { days, usage, rates, idle, moves: moved },
    wholeDays,
    notCompared: {
      before: costOf(accounts, (kind) => kind.isBefore && !kind.isWhole),
      now: costOf(accounts, (kind) => !kind.isBefore && !likeDays.isCompared(kind)),
    },
    isCompared: accounts.some(({ byKind = new Map() }) => [...byKind.keys()].some((kind) => likeDays.isCompared(kind))),
    rateChange: atRatesBefore > 0 ? ofJobs('rates') / atRatesBefore : 0,
    jobs: areJobsKnown ? named.sort(largestChangeFirst) : undefined,
    otherJobs: areJobsKnown ? (amounts.at(-1) as bigint) : usage,
    moves: moves
      .map(({ move }, index) => ({ ...move, amount: moveAmounts[index] as bigint }))
      .filter(({ amount }) => amount !== 0n)
      .sort(largestChangeFirst),
  };
}

function usersOf(accounts: readonly JobCosts[], tally: ChangeTally): string[] {
  return [...groupBy(accounts, ({ user }) => user)]
    .map(([user, own]) => ({ user, size: Math.abs(changeIn(sidesOf(own, tally), 'own')) }))
    .sort((a, b) => b.size - a.size || compare(a.user, b.user))
    .map(({ user }) => user);
}

export function largestChangeFirst(a: { amount: bigint }, b: { amount: bigint }): number {
  return Math.abs(Number(b.amount)) - Math.abs(Number(a.amount));
}
