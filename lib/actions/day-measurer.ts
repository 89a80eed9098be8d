import type { Day } from '../base/calendar.js';
import { shortHash } from '../base/json.js';
import { withEmrStatus } from '../clusters/emr-status.js';
import { livedSeconds, livesIn, startingSeconds } from '../clusters/lives.js';
import type { KnownCluster } from '../clusters/record.js';
import type { DayTally } from '../ledger/day.js';
import { OriginTally } from '../ledger/origins.js';
import { hasEnded } from '../ledger/poll.js';
import { RealUseTally } from '../ledger/real-use.js';
import { UsageTally } from '../ledger/usage-tally.js';
import { UserTally } from '../ledger/user-tally.js';
import { AmDelayTally } from '../queues/am-delay-tally.js';
import { QueueTally } from '../queues/queue-tally.js';
import { UserLimitTally } from '../queues/user-limit-tally.js';
import { capacityRows, capacityTable } from '../tables/capacity.js';
import { type LeaderRow, leaderBoardTable } from '../tables/leader-board.js';
import { queuesTable } from '../tables/queues.js';
import type { SummaryRow } from '../tables/summary.js';
import type { Table } from '../tables/table.js';
import { usageTable } from '../tables/usage.js';
import { userLimitsTable } from '../tables/user-limits.js';
import type { SourcedFacts } from './day-sources.js';
import type { DayDetail } from './task.js';

export interface MeasuredDay extends DayDetail {
  summary: SummaryRow;
  /** False for a partial day with no known app, which must not pass for an idle one. */
  isKnown: boolean;
  /** Hands each table but `apps` and `summary` to `write`. */
  eachTable<Result>(write: <Row>(table: Table<Row>, rows: Iterable<Row>) => Result): Result[];
}

/** Adds a day's apps and polls up into the rows of the usage tables. It knows nothing of money or of the store. */
export class DayMeasurer {
  readonly tallies: DayTally[];
  private readonly users: UserTally;
  private readonly usage: UsageTally;
  private readonly queues: QueueTally;
  private readonly userLimits: UserLimitTally;
  private readonly amDelays: AmDelayTally;
  private readonly realUse: RealUseTally;
  private readonly origins = new OriginTally();
  private hasUnendedApp = false;

  constructor(
    private readonly cluster: KnownCluster,
    private readonly day: Day,
  ) {
    this.users = new UserTally(day);
    this.usage = new UsageTally(day);
    this.queues = new QueueTally(day);
    this.userLimits = new UserLimitTally(day);
    this.amDelays = new AmDelayTally(day);
    this.realUse = new RealUseTally(day);
    const own: DayTally = {
      addApp: ({ app }) => {
        this.origins.addId(app.id);
        this.hasUnendedApp ||= app.readAt < day.end && !hasEnded(app);
      },
    };
    this.tallies = [this.users, this.usage, this.queues, this.userLimits, this.amDelays, this.realUse, own];
  }

  finish({ lost: _, usesLog: __, knownUntil, ...sourced }: SourcedFacts): MeasuredDay {
    const { day } = this;
    const { record } = this.cluster;
    const { everyone } = this.users;
    const until = sourced.closed ? day.end : knownUntil;
    const facts = {
      ...sourced,
      ...withEmrStatus(record, day, { ...sourced, until, hasUnendedApp: this.hasUnendedApp }),
    };
    const leaders = this.users.users().map((user): LeaderRow => ({ ...user, everyone, capacity: facts.capacity }));
    const isKnown = everyone.apps > 0 || facts.status !== 'partial';
    const lives = livesIn(record, day);
    const ended = lives.filter(({ to = day.end }) => to < day.end);
    const abruptEnds = ended
      .filter(({ endedBy }) => endedBy === 'retirement' || endedBy === 'successor' || endedBy === undefined)
      .map(({ to = 0 }) => `the cluster is taken to have ended at its last poll, at ${day.calendar.minute(to)}`);
    const summary: SummaryRow = {
      ...facts,
      status: facts.status === 'complete' && abruptEnds.length > 0 ? 'estimated' : facts.status,
      reasons: [...facts.reasons, ...abruptEnds],
      apps: everyone.apps,
      users: leaders.length,
      everyone: isKnown ? everyone : undefined,
      capacity: isKnown ? facts.capacity : {},
      backfilled: lives.some(({ isNew, firstPoll = day.end }) => !isNew && day.start < firstPoll),
      final: ended.length === lives.length,
      settingsHash: shortHash([record.timeZone, record.closeAfterMinutes]),
      amDelays: this.amDelays.result(),
      livedSeconds: livedSeconds(record, day, until),
      startingSeconds: startingSeconds(record, day, until),
      appEpochs: this.origins.result().appEpochs,
    };
    const capacity = capacityRows(day, facts.hourlyCapacity, isKnown ? this.usage.totals() : undefined, this.realUse);
    return {
      day,
      everyone,
      leaders,
      summary,
      isKnown,
      eachTable: (write) => [
        write(capacityTable, capacity),
        ...(isKnown
          ? [
              write(leaderBoardTable, leaders),
              write(usageTable, this.usage.rows()),
              write(queuesTable, this.queues.rows()),
              write(userLimitsTable, this.userLimits.rows()),
            ]
          : []),
      ],
    };
  }
}
