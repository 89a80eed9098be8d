import type { Day } from '../base/calendar.js';
import type { DayFacts } from '../ledger/day.js';
import { describeSpans } from '../ledger/logs/reasons.js';
import { outside, overlaps, type Span, within } from '../ledger/logs/spans.js';
import { emrPhases, LONGEST_TERMINATION_MS, measuredLives } from './lives.js';
import type { ClusterRecord } from './record.js';

export type DayStatus = Pick<DayFacts, 'status' | 'reasons'>;

export interface MeasuredPart extends DayStatus {
  /** How far the day is being written. */
  until: number;
  /** An app was still live when it was last heard of. */
  hasUnendedApp: boolean;
}

/** Adjusts a day's status for any time in which EMR ran the cluster, but no poll or log covers it. */
export function withEmrStatus(record: ClusterRecord, day: Day, measured: MeasuredPart): DayStatus {
  const written = { from: day.start, to: Math.min(day.end, measured.until) };
  const phases = emrPhases(record).filter(({ whole }) => whole.from < day.end && whole.to >= day.start);
  if (phases.length === 0) return { status: measured.status, reasons: measured.reasons };
  const known = measuredLives(record).map(({ from, end }) => ({ from, to: end }));
  const isMeasured = known.some(({ from, to }) => from < day.end && to >= day.start);
  const unknown: Span[] = [];
  const estimated: string[] = [];
  let mayEndWithLog = false;
  for (const { life, whole, starting, stopping } of phases) {
    if (life.isRetired && whole.to < day.end) {
      estimated.push(
        `the cluster is taken to have ended where it was last heard of, at ${day.calendar.minute(whole.to)}`,
      );
    } else if (life.to !== undefined && starting.to >= life.to) {
      estimated.push(`EMR ended the cluster before it was ready${life.failure ? ` (${life.failure})` : ''}`);
    }
    for (const span of outside([...known, starting, ...(stopping ? [stopping] : [])], whole)) {
      if (!overlaps(span, written)) continue;
      // EMR uploads the logs as it shuts a cluster down, and the ResourceManager need not have stopped by then.
      const endsInOrder = span.to === life.to && !life.failure && !measured.hasUnendedApp;
      const lastLog = record.logged?.find(
        ({ to }) => endsInOrder && to <= span.from && span.to - to <= LONGEST_TERMINATION_MS,
      );
      mayEndWithLog ||= lastLog !== undefined && !lastLog.isWholeCopy;
      const spans = within([span], written);
      if (!lastLog?.isWholeCopy) unknown.push(...spans);
      else estimated.push(`nothing is taken to have run ${describeSpans(day.calendar, spans)}, after the log's end`);
    }
  }
  const { status, reasons }: DayStatus = isMeasured ? measured : { status: 'complete', reasons: [] };
  if (unknown.length > 0) {
    const reason = `the use ${describeSpans(day.calendar, unknown)} is unknown: EMR ran the cluster then, and there is no poll or log of it`;
    const advice = mayEndWithLog ? ['if none of its log is missing, import that with --final'] : [];
    return { status: 'partial', reasons: [reason, ...advice, ...reasons, ...estimated] };
  }
  return {
    status: status === 'complete' && estimated.length > 0 ? 'estimated' : status,
    reasons: [...reasons, ...estimated],
  };
}
