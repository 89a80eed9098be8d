import { countWhile } from '../../base/collections.js';

/** A stretch of time, in milliseconds since 1970. */
export interface Span {
  from: number;
  to: number;
}

/** Later than any time, and unlike Infinity it survives JSON. */
export const NEVER = Number.MAX_SAFE_INTEGER;

export function overlaps(a: Span, b: Span): boolean {
  return a.from < b.to && b.from < a.to;
}

export function holds(spans: readonly Span[], time: number): boolean {
  return spans.some(({ from, to }) => from <= time && time <= to);
}

/** The parts of the spans that lie inside another. */
export function within(spans: readonly Span[], bounds: Span): Span[] {
  return spans
    .filter((span) => overlaps(span, bounds))
    .map(({ from, to }) => ({ from: Math.max(from, bounds.from), to: Math.min(to, bounds.to) }));
}

/** Sorts the spans, and merges those that touch or are at most `slack` apart. */
export function merged(spans: readonly Span[], slack = 0): Span[] {
  const result: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to + slack) last.to = Math.max(last.to, to);
    else result.push({ from, to });
  }
  return result;
}

/** The parts of `bounds` that none of the spans holds. */
export function outside(spans: readonly Span[], bounds: Span): Span[] {
  const rest: Span[] = [];
  let from = bounds.from;
  for (const span of merged(within(spans, bounds))) {
    if (span.from > from) rest.push({ from, to: span.from });
    from = span.to;
  }
  return from < bounds.to ? [...rest, { from, to: bounds.to }] : rest;
}

/**
 * Finds by binary search the sorted, disjoint spans that overlap another. A year of hourly files has thousands of gaps.
 */
export function overlapping<Each extends Span>(spans: readonly Each[], { from, to }: Span): Each[] {
  const first = countWhile(spans, (span) => span.to <= from);
  return spans.slice(
    first,
    countWhile(spans, (span) => span.from < to),
  );
}
