import { MEMORY } from '../../base/resources.js';
import type { AppDay } from '../day.js';
import { hasEnded } from '../poll.js';
import type { LoggedApp } from './history.js';
import { AppHours } from './hours.js';
import type { LoggedDay } from './logged-day.js';
import type { PollCoverage } from './poll-coverage.js';
import { overlaps, type Span, within } from './spans.js';

/** Container lines come within about 1% of the final counter. Far above it, they are not believed. */
const MOST_OVER_COUNTER = 1.05;

export interface CompletedApp {
  share: AppDay;
  /** All its figures now come from the log. */
  isReplaced?: boolean;
  /** `time` means that some usage is still missing, and `shape` that some hours are still prorated. */
  lacks?: 'time' | 'shape';
}

/**
 * Completes from the log the day of an app that the polls saw only in part. Returns undefined if the log adds nothing.
 */
export function completeFromLog(
  share: AppDay,
  logged: LoggedApp,
  log: LoggedDay,
  coverage: PollCoverage,
): CompletedApp | undefined {
  const { day } = log;
  const { app } = share;
  const life = within([{ from: app.started, to: Math.max(app.readAt, logged.record.readAt) }], log.span);
  const blind = blindFor(logged, log);
  const isWhole = !blind.some((span) => life.some((part) => overlaps(span, part)));
  const [sharesStart, sharesEnd] = [coverage.sharesStart(app), coverage.sharesEnd(app)];
  // The counter at a reading is exact, unless a restart has lost part of it.
  const hasExactCounter = logged.isSeenFromStart && !logged.isRecovered && logged.flaws.length === 0;
  const isOverCounter =
    hasExactCounter && hasEnded(app) && (logged.record.used[MEMORY] ?? 0) > MOST_OVER_COUNTER * (app.used[MEMORY] ?? 0);
  // The log names an app only at its end.
  const { name, type, tags, unmanaged } = app;
  const record = { ...log.recordOf(logged), name, type, tags, unmanaged };

  const byLog = isWhole && !sharesStart && !sharesEnd && !isOverCounter && log.shareOf(logged);
  if (byLog) return { share: { ...byLog, app: record }, isReplaced: true };

  const hours = AppHours.of(day, share);
  if (coverage.lostSightOf(app)) {
    if (!hasEnded(logged.record) && logged.record.readAt < app.readAt) return undefined;
    log.addUsageAfter(hours, logged, app.readAt, hasExactCounter ? app.used : undefined);
    const isCutShort = blind.some((span) =>
      overlaps(span, { from: app.readAt, to: Math.min(day.end, logged.record.readAt + 1) }),
    );
    return {
      share: { ...share, byQueue: undefined, ...hours.share(log.queueOf(logged)), app: record },
      lacks: isCutShort ? 'time' : undefined,
    };
  }

  const chosen = coverage.unpolledHours(blind);
  if (chosen.size === 0) return undefined;
  // If the polls fix both ends, their total is kept, and the log only decides how it is spread over the hours.
  const keepsTotal = (app.started >= day.start || sharesStart) && (app.readAt <= day.end || sharesEnd);
  const spliced = hours.splice(log.hoursOf(logged), chosen, keepsTotal);
  const prorated = coverage.hoursOf(life.flatMap((part) => within(coverage.unpolled, part)));
  return {
    share: { ...share, byQueue: undefined, ...spliced.share(share.queue) },
    lacks: prorated.every((hour) => chosen.has(hour)) ? undefined : 'shape',
  };
}

/** Where the log may lack some of an app's containers. */
function blindFor({ record, flaws }: LoggedApp, log: LoggedDay): Span[] {
  const isAmongOlder = ({ from, to }: Span): boolean =>
    record.started <= from && !(record.finished > 0 && record.finished <= to);
  const doubts = log.facts.doubts.filter(
    (doubt) =>
      doubt.kind === 'hole' || doubt.kind === 'silence' || (doubt.kind === 'older-apps' && isAmongOlder(doubt)),
  );
  return [...log.unlogged(), ...doubts, ...flaws.filter(({ kind }) => kind === 'counters' || kind === 'unmeasured')];
}
