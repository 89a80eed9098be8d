import { addDays, datesBetween } from '../base/calendar.js';
import { compare, entryOf, groupBy, total } from '../base/collections.js';
import { counted, groupDigits, someOf } from '../base/words.js';

/** Consecutive days of one cluster whose figures are incomplete or doubtful for the same reason. */
export interface Gap {
  cluster: string;
  from: string;
  to: string;
  kind:
    | 'missing'
    | 'silent'
    | 'undiscovered'
    | 'doubled'
    | 'outdated'
    | 'imported'
    | 'unpriced'
    | 'not priced'
    | 'priced by other settings'
    | 'in doubt'
    | 'awaiting'
    | 'unbilled'
    | 'provisional'
    | 'unfinished'
    | 'open'
    | 'partial'
    | 'estimated';
  detail: string;
}

/** More clusters than this, with gaps of one kind, are counted and not listed. */
const MOST_LISTED = 3;
const MOST_GROUPS_LISTED = 8;

export function dayGap(cluster: string, date: string, kind: Gap['kind'], detail: string): Gap {
  return { cluster, from: date, to: date, kind, detail };
}

/** Sorts gaps by cluster and day, and joins neighbouring days that have the same kind and detail. */
export function joinGaps(gaps: readonly Gap[]): Gap[] {
  const joined: Gap[] = [];
  const latest = new Map<string, Gap>();
  for (const gap of gaps.toSorted((a, b) => compare(a.cluster, b.cluster) || compare(a.from, b.from))) {
    const key = `${gap.cluster}\n${gap.kind}\n${gap.detail}`;
    const run = latest.get(key);
    if (run && addDays(run.to, 1) === gap.from) run.to = gap.to;
    else latest.set(key, joined[joined.push({ ...gap }) - 1] as Gap);
  }
  return joined;
}

export function describeDates({ from, to }: Pick<Gap, 'from' | 'to'>): string {
  return from === to ? from : `${from} to ${to}`;
}

function describe(gap: Gap): string {
  return `${gap.cluster} ${describeDates(gap)} ${gap.kind}: ${gap.detail}`;
}

/** A silent cluster's last day is also missing or open. One line then says both. */
function withSilenceOnce(gaps: readonly Gap[]): Gap[] {
  const keyOf = ({ cluster, from, to }: Gap): string => `${cluster}\n${from}\n${to}`;
  const silentDays = new Set(gaps.filter(({ kind }) => kind === 'silent').map(keyOf));
  const isFolded = (gap: Gap): boolean => (gap.kind === 'missing' || gap.kind === 'open') && silentDays.has(keyOf(gap));
  const folded = groupBy(gaps.filter(isFolded), keyOf);
  return gaps.flatMap((gap) => {
    if (gap.kind !== 'silent') return isFolded(gap) ? [] : gap;
    return { ...gap, detail: [...(folded.get(keyOf(gap)) ?? []), gap].map(({ detail }) => detail).join('; ') };
  });
}

/** A line for each gap, or for each group's gaps of one kind where they concern many clusters. */
export function describeGaps(all: readonly Gap[], groups: Readonly<Record<string, string>> = {}): string[] {
  const gaps = withSilenceOnce(all);
  const groupOf = (gap: Gap): string => groupIn(groups, gap.cluster);
  const groupsOfKind = new Map<string, Set<string>>();
  for (const gap of gaps) entryOf(groupsOfKind, gap.kind, () => new Set()).add(groupOf(gap));
  const labelOf = (gap: Gap): string =>
    (groupsOfKind.get(gap.kind)?.size ?? 0) > MOST_GROUPS_LISTED ? 'Several groups' : `Group ${groupOf(gap)}`;
  const bundles = groupBy(gaps, (gap) => `${gap.kind}\n${labelOf(gap)}`);

  const lines = new Map<Gap, string>(gaps.map((gap) => [gap, describe(gap)]));
  for (const [first, ...others] of bundles.values()) {
    const bundle = [first as Gap, ...others];
    const clusters = [...new Set(bundle.map((gap) => gap.cluster))];
    if (!first || clusters.length <= MOST_LISTED) continue;
    const days = dayCount(bundle);
    const count = counted(clusters.length, 'cluster') + (first.kind === 'silent' ? '' : `, ${counted(days, 'day')}`);
    lines.set(
      first,
      `${labelOf(first)} ${first.kind}: ${count} (${someOf(clusters)}). For ${first.cluster}: ${first.detail}`,
    );
    for (const gap of others) lines.delete(gap);
  }
  return [...lines.values()];
}

/** The days alone, as a line for each cluster or group: `prod 2026-03-01 to 2026-03-04, 2026-03-09`. */
export function describeDays(days: readonly Gap[], groups: Readonly<Record<string, string>> = {}): string[] {
  const runs = joinGaps(days.map((gap) => ({ ...gap, detail: '' })));
  const byGroup = new Map<string, Map<string, Gap[]>>();
  for (const run of runs)
    entryOf(
      entryOf(byGroup, groupIn(groups, run.cluster), () => new Map()),
      run.cluster,
      () => [],
    ).push(run);
  const datesIn = (run: Gap): string =>
    run.to > addDays(run.from, 2) ? describeDates(run) : datesBetween(run.from, run.to).join(', ');
  return [...byGroup].flatMap(([group, clusters]) =>
    clusters.size > MOST_LISTED
      ? `${counted(dayCount([...clusters.values()].flat()), 'day')} of ${counted(clusters.size, 'cluster')} in group ${group}`
      : [...clusters].map(([cluster, own]) => `${cluster} ${own.map(datesIn).join(', ')}`),
  );
}

export function groupIn(groups: Readonly<Record<string, string>>, cluster: string): string {
  return Object.hasOwn(groups, cluster) ? (groups[cluster] as string) : cluster;
}

/** `prod, etl-* (1,200)` */
export function describeClusters(clusters: readonly string[], groups: Readonly<Record<string, string>> = {}): string {
  const byGroup = groupBy(clusters, (cluster) => groupIn(groups, cluster));
  const names = [...byGroup].flatMap(([group, own]) =>
    own.length > MOST_LISTED ? `${group} (${groupDigits(own.length)})` : own,
  );
  return someOf(names, { most: MOST_GROUPS_LISTED });
}

function dayCount(gaps: readonly Gap[]): number {
  return total(gaps.map(({ from, to }) => datesBetween(from, to).length));
}

/** What to do about a partial day. */
export function importLogsAdvice(cluster: string): string {
  return `the ResourceManager's logs of that time can heal it: "yarn-usage import LOG_FOLDER --cluster ${cluster}"`;
}

export const MEASURE_AGAIN = 'write it again with "yarn-usage report --from"';

/** It names no date, so that the gaps of neighbouring days can be joined. */
export function runAgainAdvice(command: 'price' | 'report', cluster: string): string {
  return `run "yarn-usage ${command} --cluster ${cluster}" with these days as --from and --to`;
}
