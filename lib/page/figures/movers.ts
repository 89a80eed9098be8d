import type { Absences } from '../../analysis/coverage.js';
import { LikeDays } from '../../analysis/like-days.js';
import type { Period } from '../../analysis/periods.js';
import { Ranking } from '../../analysis/ranking.js';
import { UNPRICED, type UsageDay } from '../../analysis/usage.js';
import { addDays, datesBetween } from '../../base/calendar.js';
import { greatest } from '../../base/collections.js';

const WEEK = 7;
const MOST_WEEKS = 4;

/** One person's job, in cents, or in MB-seconds where there is no price. */
export interface Mover {
  team: string;
  user: string;
  job: string;
  currency: string;
  /** What the later period would have had without any change. */
  before: number;
  now: number;
}

export interface Movers {
  now: Period;
  before: Period;
  /** The currencies in which `before` is not the plain sum of its period. */
  scaled: string[];
  moves: Mover[];
}

/** The end of a range, in whole weeks. Unless the range is under two weeks, the period before lies inside it too. */
export function comparedPeriod({ from, to }: Period): Period {
  const weeks = Math.min(MOST_WEEKS, Math.max(1, Math.floor(datesBetween(from, to).length / (2 * WEEK))));
  return { from: greatest(from, addDays(to, 1 - weeks * WEEK)), to };
}

/** The jobs' lines of `top --by team,user,job --compare`. */
export class MoverTally {
  private readonly likeDays: LikeDays;
  private readonly ranking: Ranking;
  /** The names under which capacity that no app held is ranked. */
  private readonly leftovers = new Set<string>();

  constructor(now: Period, absences: Absences) {
    this.likeDays = new LikeDays(now, absences);
    this.ranking = new Ranking({ by: ['team', 'user', 'job'], likeDays: this.likeDays });
  }

  add(day: UsageDay): void {
    if (day.date < this.likeDays.before.from) return;
    // On a day whose jobs are not known, every job would seem to have stopped.
    this.ranking.add(day.lacks.includes('job') ? { ...day, isWhole: false } : day);
    for (const row of day.rows) if (!row.isWork) this.leftovers.add(row.user);
  }

  result(): Movers {
    const { now, before } = this.likeDays;
    const sections = this.ranking.result();
    const moves = sections.flatMap(({ currency, lines }) => {
      const measure = currency === UNPRICED ? 'memorySeconds' : 'cost';
      return lines.flatMap((line): Mover | [] => {
        const [team = '', user = '', job = ''] = line.names;
        if (!line.comparable || this.leftovers.has(user)) return [];
        return {
          team,
          user,
          job,
          currency,
          before: Math.round(Number(line.comparable[measure])),
          now: Number(line[measure]),
        };
      });
    });
    const scaled = sections.filter(({ days }) => days?.isScaled).map(({ currency }) => currency);
    return { now, before, scaled, moves };
  }
}
