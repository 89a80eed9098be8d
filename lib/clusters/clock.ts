import { HOUR_MS, MINUTE_MS } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { duration } from '../base/words.js';
import type { PollHeader } from '../ledger/poll.js';
import type { PollRef } from '../ledger/window.js';
import { PollEncoder } from '../store/poll-format.js';
import type { PollLog } from '../store/poll-log.js';

/** Two clocks that are this close agree. */
export const CLOCK_SLACK_MS = 10 * MINUTE_MS;
/** A smaller step back is absorbed: the polls keep their order until the clock has caught up. */
const LARGE_STEP_MS = HOUR_MS;

/**
 * Sets a poll aside if the ResourceManager's clock has jumped ahead of ours, because a poll dated in the future would
 * close days early. If the next poll shows the same offset, the clocks really differ, and that poll is accepted.
 */
export async function checkClock(
  log: PollLog,
  header: PollHeader,
  body: Buffer,
  previous: PollHeader | undefined,
): Promise<string[]> {
  const ahead = header.clockAheadMs ?? 0;
  if (ahead <= CLOCK_SLACK_MS) return [];
  const finding = `The ResourceManager's clock is ${duration(ahead / 1000)} ahead of this machine's`;
  const agrees = (other: PollHeader | undefined): boolean =>
    Math.abs(ahead - (other?.clockAheadMs ?? 0)) <= CLOCK_SLACK_MS;
  const lastSetAside = async (): Promise<PollHeader | undefined> => {
    const ref = (await log.after(header.began - 2 * HOUR_MS, { setAside: true })).findLast(
      ({ time }) => time < header.time,
    );
    const other = ref && (await log.readHeader(ref));
    return other?.follows === header.follows ? other : undefined;
  };
  if (agrees(previous) || agrees(await lastSetAside())) return [`${finding}, and days close only when both agree.`];
  await log.append(header, body, 'set-aside');
  throw new UserError(
    `${finding}, so the poll is set aside. Correct the clock that is wrong. The next poll makes up for it.`,
  );
}

/**
 * Why a poll is dated long before the previous one.
 * - `was ahead`: the previous poll's clock was known to be ahead.
 * - `future polls`: stored polls lie in the future by both clocks.
 * - `behind`: this poll's clock is wrong.
 */
export type ClockTrouble = 'was ahead' | 'future polls' | 'behind';

/** `latest` is the date of the newest poll before this one, which the record knows even if that poll is deleted. */
export function clockTrouble(
  header: PollHeader,
  previous: PollHeader | undefined,
  latest: number,
  now: number,
): ClockTrouble | undefined {
  if (latest - header.began <= LARGE_STEP_MS) return undefined;
  const isRight = Math.abs(header.clockAheadMs ?? 0) <= CLOCK_SLACK_MS;
  if (isRight && (previous?.clockAheadMs ?? 0) > CLOCK_SLACK_MS) return 'was ahead';
  return latest > now + CLOCK_SLACK_MS && isRight ? 'future polls' : 'behind';
}

/** Whether the ResourceManager's clock may have been set back since a poll. */
export function wasAhead({ began, clockAheadMs = 0 }: PollHeader, itsTime: number, ownTime: number): boolean {
  return Math.max(began - itsTime, clockAheadMs - (itsTime - ownTime)) > CLOCK_SLACK_MS;
}

export interface ClockRepair {
  setAside: number;
  /** How many good polls had been stored after the future ones, and were moved to their true times. */
  refiled: number;
}

/** Sets aside the polls that were dated by a clock that was ahead. It deletes none, and can be repeated. */
export async function setAsideEarlyPolls(log: PollLog, now: number): Promise<ClockRepair> {
  const inUse = await log.after(0);
  const all = [...(await log.after(0, { setAside: true })), ...inUse].sort((a, b) => a.time - b.time);
  const byTime = new Map(all.map((ref) => [ref.time, ref]));
  const wrong = new Set(inUse.filter(({ time }) => time > now + CLOCK_SLACK_MS));
  /** Maps a poll's old time to the time of the good poll that replaces it in the chain. */
  const replacements = new Map<number, number>();
  let refiled = 0;
  for (const head of all.filter(({ time }) => byTime.has(time + 1) && !byTime.has(time - 1))) {
    const followers: PollRef[] = [];
    for (let time = head.time + 1; byTime.has(time); time++) followers.push(byTime.get(time) as PollRef);
    const ahead = await pollsAhead(log, byTime, head, followers);
    if (!ahead) continue;
    // The first poll after them is at its right time, but names one of them as the poll before it.
    const next = inUse.find(({ time }) => time > (followers.at(-1)?.time ?? 0));
    let follows = replacements.get(ahead.follows) ?? ahead.follows;
    for (const ref of next ? [...followers, next] : followers) {
      const poll = await log.read(ref);
      const time = ref === next ? ref.time : (poll?.header.began ?? 0);
      if (!poll || time <= follows || time > now + CLOCK_SLACK_MS) continue;
      // A poll that was set aside when it was taken was never checked, so it stays aside.
      if (!inUse.includes(ref) && (poll.header.clockAheadMs ?? 0) > CLOCK_SLACK_MS) continue;
      const header = { ...poll.header, time, follows };
      follows = time;
      if (ref === next ? ![head, ...followers].some((each) => each.time === poll.header.follows) : byTime.has(time))
        continue;
      const encoder = new PollEncoder();
      for (const apps of poll.batches()) await encoder.add(apps);
      await log.append(header, await encoder.finish(header), ref.retired ? 'retired' : undefined);
      wrong.add(ref);
      refiled++;
    }
    for (const ref of [...ahead.polls, ...followers]) {
      replacements.set(ref.time, follows);
      if (inUse.includes(ref)) wrong.add(ref);
    }
  }
  if (wrong.size === inUse.length && refiled === 0 && wrong.size > 0) {
    throw new UserError("Every poll lies in the future. Check this machine's clock, take a poll, and try again.");
  }
  for (const ref of wrong) await log.mark(ref, 'set-aside');
  return { setAside: Math.max(0, wrong.size - refiled), refiled };
}

/**
 * Polls that are stored a millisecond apart were taken after the clock went back. Returns the polls from the earlier
 * jump ahead, and the time of the last good poll. Returns undefined if there was no jump, so that the later polls were
 * wrong.
 */
async function pollsAhead(
  log: PollLog,
  byTime: ReadonlyMap<number, PollRef>,
  head: PollRef,
  followers: readonly PollRef[],
): Promise<{ polls: PollRef[]; follows: number } | undefined> {
  const later = followers[0] && (await log.read(followers[0]))?.header;
  if (!later || later.time - later.began <= LARGE_STEP_MS) return undefined;
  const polls: PollRef[] = [];
  for (let ref: PollRef | undefined = head; ref; ) {
    const header: PollHeader | undefined = (await log.read(ref))?.header;
    if (!header) return undefined;
    polls.push(ref);
    if (header.follows <= later.began) {
      const isLaterFurtherOff = Math.abs(later.clockAheadMs ?? 0) > Math.abs(header.clockAheadMs ?? 0) + LARGE_STEP_MS;
      const hasLeapt = header.time - later.began > LARGE_STEP_MS && !isLaterFurtherOff;
      return hasLeapt ? { polls, follows: header.follows } : undefined;
    }
    ref = byTime.get(header.follows);
  }
  return undefined;
}
