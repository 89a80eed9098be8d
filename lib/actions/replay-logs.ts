import { DAY_MS, HOUR_MS } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import { VERSION } from '../base/version.js';
import type { LogCoverage, LogExtent, LoggedApp } from '../ledger/logs/history.js';
import { newReplayState, Replay } from '../ledger/logs/replay.js';
import { eventsOf, type Timeline, timelineOf } from '../sources/rm-log/timeline.js';
import { hashOf, LogEvidence, type LogImport } from '../store/log-evidence.js';
import { type AppsFile, type LogIndex, ReplayCache } from '../store/replay-cache.js';
import type { ClusterTask } from './task.js';

const APPS_PER_FILE = 2000;
/** The newest file is still growing, and what it adds next must lie after the checkpoint. */
const GROWING_MS = 2 * HOUR_MS;

/** A zone from an earlier import is ignored if later lines contradict it. A zone that is `given` now is refused. */
export function timelineOfImports(imports: readonly LogImport[], given?: string): Timeline {
  const pieces = imports.flatMap((each) => each.pieces);
  const copiedUntil = copiedUntilOf(imports);
  try {
    return timelineOf(pieces, given ?? imports.findLast(({ timeZone }) => timeZone)?.timeZone, copiedUntil);
  } catch (error) {
    if (given || !(error instanceof UserError)) throw error;
    return timelineOf(pieces, undefined, copiedUntil);
  }
}

export function copiedUntilOf(imports: readonly LogImport[]): number {
  return imports.reduce((latest, { copiedUntil = 0 }) => Math.max(latest, copiedUntil), 0);
}

/**
 * Returns the index of the cluster's logged apps, replaying the logs first if it is out of date. Returns undefined if
 * there is no log. With `mayStop`, a replay that runs out of time saves a checkpoint and returns `unfinished`.
 */
export async function replayLogs(task: ClusterTask): Promise<LogIndex | undefined>;
export async function replayLogs(task: ClusterTask, mayStop: true): Promise<LogIndex | undefined | 'unfinished'>;
export async function replayLogs(task: ClusterTask, mayStop = false): Promise<LogIndex | undefined | 'unfinished'> {
  const evidence = new LogEvidence(task.store, task.cluster.name);
  const keys = await evidence.importKeys();
  if (keys.length === 0) return undefined;
  const cache = new ReplayCache(task.store, task.cluster.name);
  const source = hashOf(JSON.stringify([VERSION, keys]));
  const previous = await cache.readIndex();
  if (previous?.source === source && !previous.lacking) return previous;

  // A piece whose stored lines are gone counts as never imported. Unless another import covers it, it leaves a hole.
  const imports = await evidence.readImports(keys);
  const present = await evidence.segmentKeys();
  const lost = imports
    .flatMap(({ pieces }) => pieces)
    .filter((piece) => piece.segments.some(({ key }) => !present.has(key)));
  const lacking = lost.length > 0 ? hashOf(JSON.stringify(lost)) : undefined;
  if (previous?.source === source && previous.lacking === lacking) return previous;
  const { segments, coverage } = timelineOfImports(
    imports.map((each) =>
      lacking ? { ...each, pieces: each.pieces.filter((piece) => !lost.includes(piece)), copiedUntil: 0 } : each,
    ),
  );
  if (!coverage) return undefined;
  const sourceUpTo = (time: number): string =>
    hashOf(JSON.stringify([VERSION, segments.filter(({ from }) => from < time), coverageUpTo(coverage, time)]));
  const stored = await cache.readCheckpoint();
  const checkpoint = stored && stored.source === sourceUpTo(stored.time) ? stored : undefined;
  const filer = new AppFiler(cache, checkpoint?.files ?? []);
  const replay = new Replay(checkpoint?.state ?? newReplayState(coverage), coverage, (app) => filer.add(app));

  const lastMidnight = midnightBefore(coverage.to - GROWING_MS);
  const start = checkpoint?.time ?? 0;
  let midnight = Math.max(start, midnightBefore(segments[0]?.from ?? 0));
  for await (const events of eventsOf(segments, start, (key) => evidence.readSegment(key))) {
    for (const event of events) {
      if (event[0] >= midnight + DAY_MS) {
        midnight = midnightBefore(event[0]);
        task.progress?.(`Replaying the log of ${new Date(midnight).toISOString().slice(0, 10)}`);
        await filer.flush();
        const stops = mayStop && task.outOfTime?.();
        if (stops || midnight === lastMidnight) {
          await cache.putCheckpoint({
            time: midnight,
            source: sourceUpTo(midnight),
            state: replay.state,
            files: filer.files,
          });
        }
        if (stops) return 'unfinished';
      }
      replay.add(event);
    }
    await filer.writeFull();
  }
  await filer.flush();
  const facts = replay.finish();
  await filer.flush();
  for (const life of facts.lives) life.hasEnded ||= imports.some(({ endedAt }) => endedAt === life.to);
  const index = { source, lacking, facts, files: filer.files };
  await cache.putIndex(index, previous);
  return index;
}

function midnightBefore(time: number): number {
  return time - (time % DAY_MS);
}

/** All of the coverage that a replay up to a time can have looked at. */
function coverageUpTo({ from, main, containers }: LogCoverage, time: number): unknown {
  const clip = (reach: LogExtent | undefined): unknown =>
    reach && [
      Math.min(reach.from, time),
      Math.min(reach.to, time),
      ...[reach.gaps, reach.silences].map((spans) => spans.filter((span) => span.from < time)),
    ];
  return [from, clip(main), clip(containers)];
}

/** Long-lived apps get files of their own, so that the many short ones are read only for the days around them. */
class AppFiler {
  private readonly short: LoggedApp[] = [];
  private readonly long: LoggedApp[] = [];

  constructor(
    private readonly cache: ReplayCache,
    readonly files: AppsFile[],
  ) {}

  add(app: LoggedApp): void {
    (app.record.readAt - app.record.started > DAY_MS ? this.long : this.short).push(app);
  }

  /** Long-lived apps wait for `flush`, so that the order of files does not depend on how the events were batched. */
  async writeFull(): Promise<void> {
    while (this.short.length >= APPS_PER_FILE) await this.write(this.short);
  }

  async flush(): Promise<void> {
    for (const apps of [this.short, this.long]) while (apps.length > 0) await this.write(apps);
  }

  private async write(apps: LoggedApp[]): Promise<void> {
    this.files.push(await this.cache.putApps(apps.splice(0, APPS_PER_FILE)));
  }
}
