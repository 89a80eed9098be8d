import { datesBetween } from '../../base/calendar.js';
import { groupBy } from '../../base/collections.js';
import { counted, someOf } from '../../base/words.js';
import { describeDates, describeGaps, type Gap, joinGaps } from '../../clusters/gaps.js';

/** More lines than this about one cluster's days of one kind would bury the answer. */
const MOST_LINES = 2;
const MOST_DATES = 12;

/** As `describeGaps`, but for any range: a year can have a different reason for each of a cluster's days. */
export function describeManyGaps(gaps: readonly Gap[], groups: Readonly<Record<string, string>>): string[] {
  const bundles = [...groupBy(gaps, ({ cluster, kind }) => `${cluster}\n${kind}`).values()];
  const long = bundles.filter((bundle) => bundle.length > MOST_LINES);
  const lines = long.map((bundle) => {
    const last = bundle.at(-1) as Gap;
    const runs = joinGaps(bundle.map((gap) => ({ ...gap, detail: '' })));
    const days = counted(new Set(runs.flatMap(({ from, to }) => datesBetween(from, to))).size, 'day');
    const dates = someOf(runs.map(describeDates), { most: MOST_DATES });
    return `${last.cluster} has ${days} ${last.kind} (${dates}). For ${last.to}: ${last.detail}`;
  });
  return [...describeGaps(bundles.filter((bundle) => !long.includes(bundle)).flat(), groups), ...lines];
}
