// A line's timestamp ("stamp") is in the zone of the ResourceManager's JVM, which it does not name. Some lines also
// hold a time in UTC, and the difference between the two is the zone's offset.
import { HOUR_MS } from '../../base/calendar.js';
import type { LogEvent } from '../../ledger/logs/events.js';
import { QUARTER_MS } from '../../ledger/logs/history.js';
import { partsOfId } from '../../ledger/origins.js';

/** A line shows the offset only if it was stamped at most this long after the time that it holds. */
const LAG_MS = 10_000;
/** A stamp can be cut to the second. */
const LEAD_MS = 1000;
const LARGEST_OFFSET_MS = 14 * HOUR_MS;

export interface OffsetSample {
  stamp: number;
  offset: number;
}

/**
 * Returns the offsets that sorted events show. `finishedBefore` is the latest finish in the file's earlier summaries.
 */
export function offsetSamplesOf(events: readonly LogEvent[], finishedBefore: number): OffsetSample[] {
  const samples: OffsetSample[] = [];
  const add = (stamp: number | undefined, trueTime: number): void => {
    if (stamp === undefined) return;
    const offset = Math.round((stamp - trueTime) / QUARTER_MS) * QUARTER_MS + 0;
    const lag = stamp - trueTime - offset;
    if (lag >= -LEAD_MS && lag <= LAG_MS && Math.abs(offset) <= LARGEST_OFFSET_MS) samples.push({ stamp, offset });
  };
  const isSummaryFile = events.every((event) => event[1] === 'summary');
  const endings = new Map<string, number>();
  let latestFinish = finishedBefore;
  let activation: number | undefined;
  for (const [index, event] of events.entries()) {
    const stamp = event[0];
    if (event[1] === 'launched') {
      const [, , , launchTime] = event;
      add(stamp, launchTime);
    } else if (event[1] === 'ending') {
      const [, , app] = event;
      endings.set(app, stamp);
    } else if (event[1] === 'active') activation = stamp;
    else if (event[1] === 'submitted') {
      const [, , app] = event;
      add(activation, partsOfId(app).epoch);
      activation = undefined;
    } else if (event[1] === 'summary') {
      const [, , app, { finished }] = event;
      const isFirstLine =
        isSummaryFile &&
        finished > latestFinish &&
        !isInRecovery(event, events[index - 1]) &&
        !isInRecovery(event, events[index + 1]);
      latestFinish = Math.max(latestFinish, finished);
      add(isFirstLine ? stamp : endings.get(app), finished);
    }
  }
  return samples.sort((a, b) => a.stamp - b.stamp);
}

/** A restart writes the summaries of long-ended apps all at once, and their stamps say nothing of their finishes. */
function isInRecovery(event: LogEvent, neighbour: LogEvent | undefined): boolean {
  if (event[1] !== 'summary' || neighbour?.[1] !== 'summary') return false;
  const apart = neighbour[0] - event[0];
  return Math.abs(apart) <= LAG_MS && Math.abs(neighbour[3].finished - event[3].finished - apart) > LAG_MS;
}

/** The offset that most samples agree on. */
export function offsetOf(samples: readonly OffsetSample[]): number | undefined {
  const votes = new Map<number, number>();
  for (const { offset } of samples) votes.set(offset, (votes.get(offset) ?? 0) + 1);
  return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/**
 * When the clocks go back, a quiet log can pass from the first 01:10 to the second 01:50 with no stamp going back.
 * Returns the index of the first event after such a change, if the samples show one.
 */
export function hiddenClockChange(events: readonly LogEvent[], samples: readonly OffsetSample[]): number | undefined {
  const change = samples.findIndex(({ offset }) => offset !== samples[0]?.offset);
  const [before, after] = [samples[change - 1], samples[change]];
  if (!before || !after || before.offset - after.offset !== HOUR_MS) return undefined;
  if (samples.slice(change).some(({ offset }) => offset !== after.offset)) return undefined;
  let longest: { index: number; silence: number } | undefined;
  for (const [index, [stamp]] of events.entries()) {
    const silence = stamp - (events[index - 1]?.[0] ?? stamp);
    if (stamp > before.stamp && stamp <= after.stamp && silence > (longest?.silence ?? 0)) longest = { index, silence };
  }
  return longest?.index;
}
