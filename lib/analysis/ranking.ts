import { compare, entryOf, total } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { groupDigits } from '../base/words.js';
import { UNMEASURED } from '../settings/chargeback.js';
import { wholeCents } from './cents.js';
import type { DayKind, LikeDays } from './like-days.js';
import { compareCurrencies, type Dimension, type UsageDay, type UsageRow } from './usage.js';

/** More lines than this would not fit in memory, nor in a spreadsheet. */
const MOST_LINES = 1_000_000;
/** Lines that can no longer reach the top are folded away once there are this many beyond the limit. */
const SPARE_LINES = 5000;

export interface Figures<Cents = bigint> {
  cost: Cents;
  memorySeconds: number;
  vcoreSeconds: number;
  runs: number;
}

type Measures<Cents = bigint> = Pick<Figures<Cents>, 'cost' | 'memorySeconds'>;

export interface RankedLine extends Figures {
  /** One for each dimension. */
  names: string[];
  appName?: string;
  /** The line holds only unmeasured capacity, so its usage and runs are unknown rather than 0. */
  isUnmeasured?: boolean;
  /** What the period before had, as it stands. Undefined if that is not known. */
  previous?: Measures;
  /** What this period would have had without any change. Undefined if none of the line's days can be compared. */
  comparable?: Measures;
}

/** Amounts in different currencies are never added, so each has a section. So have the days with no price. */
export interface RankedSection {
  currency: string;
  /** Largest first, by cost or else by memory. */
  lines: RankedLine[];
  /** The lines past the limit, as one. */
  others?: RankedLine & { count: number };
  total: RankedLine;
  /** Where the periods are compared: their whole days, and whether `comparable` had to be scaled to them. */
  days?: { before: number; now: number; isScaled: boolean };
}

interface Tally extends Figures<number> {
  key: string;
  appName?: string;
  isFinal: boolean;
  hasUnmeasured: boolean;
  byKind?: Map<DayKind, Measures<number>>;
}

interface SectionTally {
  tallies: Map<string, Tally>;
  folded: Figures<number> & { count: number };
  hasBefore: boolean;
  hasNow: boolean;
}

function noFigures(): Figures<number> {
  return { cost: 0, memorySeconds: 0, vcoreSeconds: 0, runs: 0 };
}

function addFigures(sum: Figures<number>, more: Figures<number>): void {
  sum.cost += more.cost;
  sum.memorySeconds += more.memorySeconds;
  sum.vcoreSeconds += more.vcoreSeconds;
  sum.runs += more.runs;
}

function largestFirst(a: Tally, b: Tally): number {
  return b.cost - a.cost || b.memorySeconds - a.memorySeconds || compare(a.key, b.key);
}

export interface RankingOptions {
  by: readonly Dimension[];
  /** @default all */
  limit?: number;
  /** To compare with the period before, whose days are then added too. */
  likeDays?: LikeDays;
}

/** Sums days, which it is given in order of date, by some dimensions. */
export class Ranking {
  private readonly sections = new Map<string, SectionTally>();
  private readonly keyOf: (row: UsageRow) => string;
  private readonly limit: number;
  private date = '';

  constructor(private readonly options: RankingOptions) {
    const { by, limit = Number.POSITIVE_INFINITY } = options;
    this.limit = limit;
    const [first, ...rest] = by as [Dimension, ...Dimension[]];
    const isByApp = by.includes('app');
    this.keyOf = (row) => {
      let key = row[first];
      for (const dimension of rest) key += `\n${row[dimension]}`;
      // Two clusters can give out the same id.
      return isByApp && row.appName !== undefined ? `${key}\n${row.cluster}` : key;
    };
  }

  add(day: UsageDay): void {
    const kind = this.options.likeDays?.add(day);
    const section = entryOf(this.sections, day.currency, () => ({
      tallies: new Map(),
      folded: { ...noFigures(), count: 0 },
      hasBefore: false,
      hasNow: false,
    }));
    section.hasBefore ||= kind?.isBefore === true;
    section.hasNow ||= !kind?.isBefore;
    const { by } = this.options;
    const isByApp = by.includes('app');
    if (by.includes('day') && day.date !== this.date) this.fold(section, () => true);
    this.date = day.date;

    for (const row of day.rows) {
      const key = this.keyOf(row);
      const tally = section.tallies.get(key) ?? this.open(section, key, isByApp ? row.appName : undefined);
      if (!kind?.isBefore) addFigures(tally, row);
      if (!row.isWork && row.team === UNMEASURED && !kind?.isBefore) tally.hasUnmeasured = true;
      tally.isFinal = isByApp && row.hasEnded === true;
      if (!kind) continue;
      tally.byKind ??= new Map();
      const measures = entryOf(tally.byKind, kind, () => ({ cost: 0, memorySeconds: 0 }));
      measures.cost += row.cost;
      measures.memorySeconds += row.memorySeconds;
    }
    if (isByApp) this.fold(section, (tally) => tally.isFinal);
  }

  /**
   * Returns a section for each currency, and then one for unpriced days. A currency that only the previous period has
   * is left out, because it would show false zeros.
   */
  result(): RankedSection[] {
    return [...this.sections]
      .filter(([, { tallies, hasNow }]) => tallies.size > 0 && hasNow)
      .sort(([a], [b]) => compareCurrencies(a, b))
      .map(([currency, section]) => this.sectionOf(currency, section));
  }

  private open({ tallies }: SectionTally, key: string, appName: string | undefined): Tally {
    if (tallies.size >= MOST_LINES && this.limit >= MOST_LINES) {
      throw new UserError(
        `That is more than ${groupDigits(MOST_LINES)} lines. Give --limit, a filter or a shorter range.`,
      );
    }
    const tally = {
      key,
      appName,
      isFinal: false,
      hasUnmeasured: false,
      cost: 0,
      memorySeconds: 0,
      vcoreSeconds: 0,
      runs: 0,
    };
    tallies.set(key, tally);
    return tally;
  }

  /** A year has millions of apps. One that has ended below the limit can never rise above it. */
  private fold({ tallies, folded }: SectionTally, isFinal: (tally: Tally) => boolean): void {
    if (tallies.size < this.limit + SPARE_LINES) return;
    for (const tally of [...tallies.values()].filter(isFinal).sort(largestFirst).slice(this.limit)) {
      addFigures(folded, tally);
      folded.count++;
      tallies.delete(tally.key);
    }
  }

  private sectionOf(currency: string, section: SectionTally): RankedSection {
    const { by, likeDays } = this.options;
    const tallies = [...section.tallies.values()].sort(largestFirst);
    const all = tallies.map(({ key, appName, hasUnmeasured, cost, memorySeconds, vcoreSeconds, runs }): RankedLine => {
      const isUnmeasured = hasUnmeasured && memorySeconds === 0;
      return {
        names: key.split('\n').slice(0, by.length),
        appName,
        isUnmeasured,
        cost: BigInt(cost),
        memorySeconds,
        vcoreSeconds,
        runs,
      };
    });
    const days = likeDays && {
      ...likeDays.wholeDays(currency),
      isScaled: !likeDays.isWhole(currency, 'before') || !likeDays.isWhole(currency, 'now'),
    };
    if (likeDays && section.hasBefore) compareLines(all, tallies, days?.isScaled ? likeDays : undefined);
    const rest = all.slice(this.limit);
    const count = rest.length + section.folded.count;
    const others = { ...sumOf(rest, section.folded), count };
    // The total has all of the period before. These lines may not, if it is not known for some of them.
    if (rest.some((line) => !line.previous) && !others.comparable) others.previous = undefined;
    return {
      currency,
      lines: all.slice(0, this.limit),
      others: count > 0 ? others : undefined,
      total: sumOf(all, section.folded),
      days,
    };
  }
}

/** Two whole periods are compared as they stand, as in a statement. Otherwise `likeDays` scales the one before. */
function compareLines(lines: RankedLine[], tallies: readonly Tally[], likeDays: LikeDays | undefined): void {
  const expected = lines.map((line, index) => {
    const previous = { cost: 0n, memorySeconds: 0 };
    const scaled = { cost: 0, memorySeconds: 0, isKnown: false };
    for (const [kind, { cost, memorySeconds }] of tallies[index]?.byKind ?? []) {
      const isCompared = likeDays?.isCompared(kind) ?? true;
      // A day of this period that cannot be compared is counted on both sides, and so shows no change.
      const weight = kind.isBefore ? Number(isCompared && (likeDays?.weightOf(kind) ?? 1)) : Number(!isCompared);
      scaled.isKnown ||= isCompared;
      scaled.cost += cost * weight;
      scaled.memorySeconds += memorySeconds * weight;
      if (!kind.isBefore) continue;
      previous.cost += BigInt(cost);
      previous.memorySeconds += memorySeconds;
    }
    // If nothing can be compared, a previous total of 0 may only mean that those days are missing.
    if (scaled.isKnown || previous.cost > 0n || previous.memorySeconds > 0) line.previous = previous;
    return scaled;
  });
  const costs = expected.map(({ cost }) => cost);
  for (const [index, cost] of wholeCents(costs, BigInt(Math.round(total(costs)))).entries()) {
    const { memorySeconds, isKnown } = expected[index] as (typeof expected)[number];
    if (isKnown) (lines[index] as RankedLine).comparable = { cost, memorySeconds };
  }
}

function sumOf(lines: readonly RankedLine[], folded: Figures<number>): RankedLine {
  const figures = noFigures();
  addFigures(figures, folded);
  for (const line of lines) addFigures(figures, { ...line, cost: Number(line.cost) });
  const sum: RankedLine = { names: [], ...figures, cost: BigInt(figures.cost) };
  const add = (measuresOf: (line: RankedLine) => Measures): Measures => ({
    cost: lines.reduce((cost, line) => cost + measuresOf(line).cost, 0n),
    memorySeconds: total(lines.map((line) => measuresOf(line).memorySeconds)),
  });
  if (lines.some((line) => line.isUnmeasured) && sum.memorySeconds === 0) sum.isUnmeasured = true;
  if (lines.some((line) => line.previous))
    sum.previous = add((line) => line.previous ?? { cost: 0n, memorySeconds: 0 });
  if (lines.some((line) => line.comparable)) sum.comparable = add((line) => line.comparable ?? line);
  return sum;
}
