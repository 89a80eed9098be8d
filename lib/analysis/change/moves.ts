import { addDays } from '../../base/calendar.js';
import { compare, greatest, groupBy, least } from '../../base/collections.js';
import { UNKNOWN } from '../usage.js';

/** A job that is handed over runs again within this many days. Otherwise two teams have only used the same name. */
const HANDOVER_DAYS = 8;

/** The first and last day on which a person's job was billed to a team. */
export interface TeamPeriod {
  team: string;
  user: string;
  job: string;
  first: string;
  last: string;
}

/** A person or a job that came to a team, or left it. */
export interface Move {
  what: 'person' | 'job';
  name: string;
  cameFrom?: string;
  leftFor?: string;
  /** The first day in the later team. */
  date: string;
}

function jobOfPerson({ user, job }: TeamPeriod): string {
  return `${user}\n${job}`;
}

const KINDS: { what: Move['what']; keyOf: (period: TeamPeriod) => string; mostDaysApart?: number }[] = [
  { what: 'person', keyOf: ({ user }) => user },
  { what: 'job', keyOf: jobOfPerson },
  { what: 'job', keyOf: ({ job }) => job, mostDaysApart: HANDOVER_DAYS },
];

/**
 * Finds who was billed to one team and then to another. One who works for several teams side by side has not moved,
 * however the shares shift.
 */
export function findMoves<Item extends TeamPeriod>(periods: readonly Item[]): Map<Item, Move> {
  const moves = new Map<Item, Move>();
  for (const { what, keyOf, mostDaysApart } of KINDS) {
    const named = periods.filter((period) => what === 'person' || period.job !== UNKNOWN);
    for (const own of groupBy(named, keyOf).values()) {
      const teams = [...groupBy(own, (period) => period.team)]
        .map(([team, members]) => ({
          team,
          members,
          first: members.map(({ first }) => first).reduce(least),
          last: members.map(({ last }) => last).reduce(greatest),
        }))
        .sort((a, b) => compare(a.first, b.first) || compare(a.last, b.last));
      const followsOn = teams.slice(1).every((later, index) => isMove(teams[index] as Span, later, mostDaysApart));
      if (teams.length < 2 || !followsOn) continue;
      for (const [index, { members, first }] of teams.entries()) {
        const [earlier, later] = [teams[index - 1], teams[index + 1]];
        const { user, job } = members[0] as Item;
        const name = what === 'person' ? user : job;
        const move = { what, name, cameFrom: earlier?.team, leftFor: later?.team, date: later?.first ?? first };
        for (const period of members) if (!moves.has(period)) moves.set(period, move);
      }
    }
  }
  return moves;
}

interface Span extends Pick<TeamPeriod, 'first' | 'last'> {
  members: readonly TeamPeriod[];
}

function isMove(earlier: Span, later: Span, mostDaysApart: number | undefined): boolean {
  // The day of the move can belong to both teams, if each has other days too.
  const isAfter =
    earlier.last < later.first ||
    (earlier.last === later.first && earlier.first < later.first && later.first < later.last);
  if (!isAfter || (mostDaysApart !== undefined && later.first > addDays(earlier.last, mostDaysApart))) return false;
  // A single run for another team at either end of the period is not a move. Nor are two people's runs that share a
  // name.
  const lasts = ({ first, last }: Span): boolean => last > addDays(first, 1);
  const jobs = new Set(earlier.members.map(jobOfPerson));
  return (lasts(earlier) && lasts(later)) || later.members.some((period) => jobs.has(jobOfPerson(period)));
}
