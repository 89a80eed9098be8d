import { UserError } from '../base/errors.js';

/** In the order they are tested. Up to `active`, each needs the one before. */
export const LINKS = [
  'secrets',
  'address',
  'TLS',
  'login',
  'active',
  'poll',
  'view permission',
  'memory',
  'vcores',
  'store',
  'poll log',
] as const;

/** The links of discovery, which are tested before those of a cluster that it found. */
export const EMR_LINKS = ['EMR', 'primary', 'archived log'] as const;

export type Link = (typeof LINKS | typeof EMR_LINKS)[number];

export interface CheckResult {
  link: Link;
  /** `warning`: polls work, but something puts the figures at risk. `skipped`: it could not be tested. */
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  /** What was found and, unless all is well, how to fix it. */
  detail: string;
}

export function result(link: Link, status: CheckResult['status'], detail: string): CheckResult {
  return { link, status, detail };
}

export function failureOf(link: Link): (error: unknown) => CheckResult {
  return (error) => {
    if (!(error instanceof UserError)) throw error;
    return result(link, 'failed', error.message);
  };
}
