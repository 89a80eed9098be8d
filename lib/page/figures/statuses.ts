import { datesBetween } from '../../base/calendar.js';
import { groupBy } from '../../base/collections.js';
import type { Gap } from '../../clusters/gaps.js';
import type { StoredSummary } from '../../tables/stored-days.js';
import type { Lacks } from './sums.js';

/** One cluster's day that the store has. */
export interface ClusterDay {
  cluster: string;
  group: string;
  date: string;
  summary: StoredSummary;
  isPriced: boolean;
  /** False where only the YARN accounts are known, as on an imported day. */
  hasTeams: boolean;
  /** False if the tables that were read hold less use than the summary, as when one of them is lost. */
  hasAllUse: boolean;
}

/** Worst first. `empty` is a date on which no cluster is known to have existed. */
export const STATUSES = [
  'missing',
  'partial',
  'doubtful',
  'open',
  'imported',
  'estimated',
  'complete',
  'empty',
] as const;
export type ShownStatus = (typeof STATUSES)[number];

/** What is known of one date, over all clusters. */
export interface DateStatus {
  date: string;
  /** Of its usage. */
  status: ShownStatus;
  kinds: Gap['kind'][];
  /** Whether its figures are only lower bounds. One of 0 then says nothing. */
  lacksUse: boolean;
  lacksCost: boolean;
}

interface Effect {
  status?: ShownStatus;
  lacksUse?: boolean;
  lacksCost?: boolean;
}

const LACKS_BOTH = { lacksUse: true, lacksCost: true };

/** A partial day keeps its whole cost, with the part that no app is known for under (unmeasured). */
const EFFECTS: Partial<Record<Gap['kind'], Effect>> = {
  missing: { status: 'missing', ...LACKS_BOTH },
  partial: { status: 'partial', lacksUse: true },
  silent: { status: 'partial', ...LACKS_BOTH },
  doubled: { status: 'doubtful' },
  outdated: { status: 'doubtful' },
  unfinished: { status: 'doubtful' },
  open: { status: 'open', ...LACKS_BOTH },
  imported: { status: 'imported', lacksCost: true },
  estimated: { status: 'estimated' },
  unpriced: { lacksCost: true },
  awaiting: { lacksCost: true },
  unbilled: { lacksCost: true },
};

/** What the sum of some days lacks. One team's share is known less often than the whole. */
export function lacksOf(days: readonly ClusterDay[], gaps: readonly Pick<Gap, 'kind'>[], isOneTeam: boolean): Lacks {
  const effects = gaps.map(({ kind }) => EFFECTS[kind] ?? {});
  const lacksUse =
    effects.some((effect) => effect.lacksUse) ||
    days.some((day) => isPartial(day) || !day.hasAllUse || (isOneTeam && !day.hasTeams));
  const lacksCost =
    effects.some((effect) => effect.lacksCost) || days.some(({ isPriced }) => !isPriced) || (isOneTeam && lacksUse);
  return { lacksUse, lacksCost };
}

/** An unfinished day can be partial too, though its only gap says `unfinished`. An open day is always partial. */
function isPartial({ summary }: ClusterDay): boolean {
  return summary.closed && summary.status === 'partial';
}

/** Each date counts once, however many clusters it has. */
export function statusesOf(
  dates: readonly string[],
  days: readonly ClusterDay[],
  gaps: readonly Gap[],
  isOneTeam: boolean,
): DateStatus[] {
  const daysOn = groupBy(days, ({ date }) => date);
  const gapsOn = groupBy(
    gaps.flatMap(({ from, to, kind }) => datesBetween(from, to).map((date) => ({ date, kind }))),
    ({ date }) => date,
  );
  return dates.map((date) => {
    const own = daysOn.get(date) ?? [];
    const ownGaps = gapsOn.get(date) ?? [];
    const kinds = new Set(ownGaps.map(({ kind }) => kind));
    if (own.some(isPartial)) kinds.add('partial');
    const worst = STATUSES.find((status) => [...kinds].some((kind) => EFFECTS[kind]?.status === status));
    const lacks = own.length > 0 ? lacksOf(own, ownGaps, isOneTeam) : LACKS_BOTH;
    return { date, status: worst ?? (own.length > 0 ? 'complete' : 'empty'), kinds: [...kinds], ...lacks };
  });
}
