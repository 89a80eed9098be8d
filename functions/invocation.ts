import { messageOf, UserError } from '../lib/base/errors.js';
import { NAME_VARIABLE, STORE_VARIABLE } from '../lib/settings/lambda-contract.js';
import { S3Store } from '../lib/store/s3.js';
import type { Store } from '../lib/store/store.js';
import { openTelemetry, type Telemetry } from './telemetry.js';

/** The part of Lambda's context that is used. */
export interface LambdaContext {
  awsRequestId: string;
  getRemainingTimeInMillis(): number;
}

/** All that one run of a function needs from outside. */
export interface Invocation extends Telemetry {
  store: Store;
  now: () => number;
  remainingMs: () => number;
}

/** The SDK has no timeouts of its own. */
export const CLIENT_OPTIONS = {
  requestHandler: { connectionTimeout: 2000, requestTimeout: 10_000, throwOnRequestTimeout: true },
};

export function requiredVariable(name: string): string {
  const value = process.env[name];
  if (!value) throw new UserError(`The environment variable ${name} is not set. Deploy the stack again.`);
  return value;
}

/** Gives the work its store, logs and clock, and logs its failure. */
export function handlerOf<Answer>(
  work: (event: unknown, invocation: Invocation) => Promise<Answer>,
): (event: unknown, context: LambdaContext) => Promise<Answer> {
  return async (event, context) => {
    const telemetry = openTelemetry(requiredVariable(NAME_VARIABLE), context.awsRequestId);
    // Each run gets a new client, because open connections die while a function is frozen and each would waste a retry.
    const store = new S3Store(requiredVariable(STORE_VARIABLE));
    try {
      const remainingMs = (): number => context.getRemainingTimeInMillis();
      return await work(event, { ...telemetry, store, now: Date.now, remainingMs });
    } catch (error) {
      telemetry.log.error('The run failed', { cause: messageOf(error) });
      if (!(error instanceof UserError)) throw error;
      // Lambda prints the whole error. Its causes may quote a server's answer, and its stack trace does not help the
      // user.
      throw Object.assign(new UserError(error.message), { stack: '' });
    } finally {
      store.close();
    }
  };
}
