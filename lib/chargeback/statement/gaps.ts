import { datesBetween } from '../../base/calendar.js';
import { dayGap, type Gap, importLogsAdvice, MEASURE_AGAIN } from '../../clusters/gaps.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import { type CostedUse, isCostOf } from '../stored-cost.js';

/** Returns the reason, if any, why a stored day's cost is incomplete. */
export function gapOf(day: SurveyedDay, cost: CostedUse | undefined): Gap | undefined {
  const { cluster, date, summary } = day;
  const gap = (kind: Gap['kind'], detail: string): Gap => dayGap(cluster, date, kind, detail);
  const { status } = summary;
  if (summary.source === 'import') return gap('imported', 'history from the old tool is estimated, and has no cost');
  if (!cost) {
    const also = status === 'complete' ? '' : ` (it is also ${status})`;
    return gap('unpriced', `no price held when it was written, so no cost is counted${also}`);
  }
  if (!isCostOf(cost, summary.apps, summary.used_MB_seconds)) {
    return gap('unfinished', `its cost and its summary disagree; ${MEASURE_AGAIN}`);
  }
  return statusGapOf(day);
}

/** Returns the reason, if any, why a stored day's usage is incomplete. */
export function statusGapOf({ cluster, date, summary }: SurveyedDay): Gap | undefined {
  const gap = (kind: Gap['kind'], detail: string): Gap => dayGap(cluster, date, kind, detail);
  const { status } = summary;
  const reasons = summary.reasons.join('; ');
  if (!summary.closed) return gap('open', `${status} so far: ${reasons}`);
  if (status === 'partial') return gap(status, `${reasons}; ${importLogsAdvice(cluster)}`);
  return status === 'complete' ? undefined : gap(status, reasons);
}

/**
 * Whether a statement from release 0.1.0 already names every day in these gaps. That release could not report an
 * outdated or doubled day, so those always count as new.
 */
export function areNamedIn(gaps: readonly Gap[], issued: readonly Gap[]): boolean {
  if (gaps.some(({ kind }) => kind === 'outdated' || kind === 'doubled')) return false;
  return gaps.every(({ cluster, from, to }) =>
    datesBetween(from, to).every((date) =>
      issued.some((gap) => gap.cluster === cluster && gap.from <= date && date <= gap.to),
    ),
  );
}
