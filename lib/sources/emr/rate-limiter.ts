import { UserError } from '../../base/errors.js';

/** EMR's quotas for an account and region: the size of a burst, and the calls that may follow each second. */
const QUOTAS = {
  ListClusters: { burst: 20, perSecond: 0.5 },
  DescribeCluster: { burst: 10, perSecond: 1 },
  ListInstances: { burst: 10, perSecond: 0.5 },
} as const;

export type Operation = keyof typeof QUOTAS;

/** We use only this share, because the user's own tools draw on the same quotas. */
const OUR_SHARE = 0.5;

export interface Clock {
  now(): number;
  sleep(ms: number): Promise<unknown>;
}

/** The quota would delay the call beyond this run's deadline, so it is left to the next run. */
export class OutOfCallsError extends UserError {
  constructor(operation: Operation) {
    super(`EMR's quota of ${operation} calls left no room in this run. Try again later.`);
  }
}

/** A token bucket that delays calls, first come first served, so that they stay within our share of each quota. */
export class RateLimiter {
  /** For each operation, the time at which its bucket will be full again. */
  private readonly repaid = new Map<Operation, number>();

  constructor(
    private readonly clock: Clock,
    private readonly deadlineOf: (operation: Operation) => number,
  ) {}

  async acquire(operation: Operation): Promise<void> {
    const now = this.clock.now();
    const repaid = Math.max(now, this.repaid.get(operation) ?? 0) + intervalOf(operation);
    const wait = repaid - creditOf(operation) - now;
    if (wait > 0 && now + wait > this.deadlineOf(operation)) throw new OutOfCallsError(operation);
    this.repaid.set(operation, repaid);
    if (wait > 0) await this.clock.sleep(wait);
  }

  /** Empties our bucket after EMR has throttled a call, so that the quota can recover. */
  backOff(operation: Operation): void {
    const spent = Math.max(this.clock.now() + creditOf(operation), this.repaid.get(operation) ?? 0);
    this.repaid.set(operation, spent + intervalOf(operation));
  }
}

function intervalOf(operation: Operation): number {
  return 1000 / (QUOTAS[operation].perSecond * OUR_SHARE);
}

function creditOf(operation: Operation): number {
  return QUOTAS[operation].burst * OUR_SHARE * intervalOf(operation);
}
