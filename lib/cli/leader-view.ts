import type { DayDetail } from '../actions/task.js';
import { entryOf } from '../base/collections.js';
import { money, sum } from '../base/money.js';
import { MEMORY, VCORES } from '../base/resources.js';
import { groupDigits } from '../base/words.js';
import { type LeaderRow, percent } from '../tables/leader-board.js';
import { alignedLines, shorten } from './terminal.js';

const USER_WIDTH = 28;
const HEADINGS = ['User', 'GB-hours', '% used', '% cluster', 'Vcore-hours', '% used', '% cluster', 'First', 'Last'];

interface Billed {
  cost: bigint;
  memorySeconds: number;
}

/** `1,234.50`. A few seconds of use must not look like none. */
function hours(seconds: number): string {
  const text = (seconds / 3600).toFixed(2);
  return seconds > 0 && Number(text) === 0 ? '<0.01' : text.replace(/\d+/, (whole) => groupDigits(Number(whole)));
}

/** Sums the cost by the person who is billed. Capacity that nobody is billed for is under the empty name. */
function billedOf({ cost = [] }: DayDetail): Map<string, Billed> {
  const people = new Map<string, Billed>();
  for (const row of cost) {
    const billed = entryOf(people, row.user, () => ({ cost: 0n, memorySeconds: 0 }));
    billed.cost += row.cost;
    billed.memorySeconds += 'used' in row ? (row.used[MEMORY] ?? 0) : row.used_MB_seconds;
  }
  return people;
}

function totalCost({ cost = [] }: DayDetail): string | undefined {
  const currency = cost[0]?.currency;
  return currency && `${money(sum(cost.map((row) => row.cost)), currency)} ${currency}`;
}

/** `12.00 USD, of which 4.00 is for capacity that no known app held`. Undefined if the day has no price. */
export function costInWords(detail: DayDetail): string | undefined {
  const currency = detail.cost?.[0]?.currency;
  const [total, unheld] = [totalCost(detail), billedOf(detail).get('')?.cost];
  return currency && unheld
    ? `${total}, of which ${money(unheld, currency)} is for capacity that no known app held`
    : total;
}

/** For a day on one line: its GB-hours, and its cost if it has a price. */
export function dayFigureCells(detail: DayDetail | undefined): string[] {
  if (!detail) return [];
  return [`${hours(detail.everyone.memorySeconds / 1024)} GB-hours`, ...[totalCost(detail) ?? []].flat()];
}

/** The day's leader board, with each account's cost if the day has a price. */
export function leaderLines(cluster: string, detail: DayDetail): string[] {
  const { day, everyone, leaders } = detail;
  const currency = detail.cost?.[0]?.currency;
  const people = billedOf(detail);
  // The board is by YARN account and the cost by person, and behind a service account the two differ.
  const ownCost = ({ user, memorySeconds }: LeaderRow): bigint | undefined => {
    const billed = people.get(user) ?? { cost: 0n, memorySeconds: 0 };
    return billed.memorySeconds === memorySeconds ? billed.cost : undefined;
  };
  const clock = (time: number | undefined): string =>
    time === undefined ? '-' : time === day.end ? '24:00' : day.calendar.minute(time).slice(11);
  const share = (part: number, whole: number | undefined): string => (whole ? percent(part, whole) : '?');
  const row = (leader: LeaderRow): string[] => {
    const cost = ownCost(leader);
    return [
      shorten(leader.user, USER_WIDTH),
      hours(leader.memorySeconds / 1024),
      percent(leader.memorySeconds, everyone.memorySeconds),
      share(leader.memorySeconds, leader.capacity[MEMORY]),
      hours(leader.vcoreSeconds),
      percent(leader.vcoreSeconds, everyone.vcoreSeconds),
      share(leader.vcoreSeconds, leader.capacity[VCORES]),
      clock(leader.firstStart),
      clock(leader.lastFinish),
      ...(currency === undefined ? [] : [cost === undefined ? '*' : money(cost, currency)]),
    ];
  };
  const headings = currency === undefined ? HEADINGS : [...HEADINGS, `Cost ${currency}`];
  const lines = alignedLines([headings, ...leaders.map(row)], 'l'.padEnd(headings.length, 'r'));
  if (currency === undefined || leaders.every((leader) => ownCost(leader) !== undefined)) return lines;
  return [
    ...lines,
    `* Some apps are billed to the person behind an account. "top --cluster ${cluster} --day ${day.date}" gives the cost by person.`,
  ];
}
