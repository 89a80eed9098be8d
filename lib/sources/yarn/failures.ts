import errors from 'undici/lib/core/errors.js';
import { UserError } from '../../base/errors.js';
import { JsonLimitError } from './json-reader.js';

/** Which link of the chain to a ResourceManager failed. */
export type FailureKind = 'address' | 'tls' | 'login' | 'standby' | 'answer' | 'version';

interface FailureDetails {
  kind: FailureKind;
  /** Worth another attempt. */
  transient?: boolean;
  /** The API root that a standby pointed to. */
  redirect?: URL;
  status?: number;
  cause?: unknown;
}

/** One line: the address, the cause and what to do. */
export class ResourceManagerError extends UserError {
  override name = 'ResourceManagerError';

  constructor(
    root: URL,
    problem: string,
    readonly details: FailureDetails,
  ) {
    super(`${root.origin}${root.pathname}: ${problem}`, { cause: details.cause });
  }
}

const TLS_CODE = /CERT|SSL|TLS|SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET)|EPROTO/;
const NO_ROUTE = 'Check the route to it, and that its firewall or security group admits this machine.';
const UNREACHABLE: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused. Check the host and port (usually 8088), and that it is running.',
  ENOTFOUND: 'the host name is unknown. Check its spelling and the DNS of this network.',
  EAI_AGAIN: 'the host name could not be looked up. Check its spelling and the DNS of this network.',
  EHOSTUNREACH: `there is no route to the host. ${NO_ROUTE}`,
  ENETUNREACH: `there is no route to its network. ${NO_ROUTE}`,
  UND_ERR_CONNECT_TIMEOUT: `connecting timed out. ${NO_ROUTE}`,
};

/** Node gives a code to a wrong argument too, but throws it as a TypeError or RangeError. */
function isFromOutside(error: unknown): boolean {
  if ([SyntaxError, JsonLimitError, errors.HTTPParserError].some((type) => error instanceof type)) return true;
  if ([TypeError, RangeError, errors.InvalidArgumentError].some((type) => error instanceof type)) return false;
  return error instanceof Error && 'code' in error;
}

/** Puts into words what the network or the server did wrong. Any other error is returned as it is. */
export function explainFailure(root: URL, resource: string, cause: unknown): unknown {
  if (cause instanceof UserError || !isFromOutside(cause)) return cause;
  const { code = '', name } = cause as NodeJS.ErrnoException;
  const fail = (kind: FailureKind, transient: boolean, problem: string): UserError =>
    new ResourceManagerError(root, problem, { kind, transient, cause });

  const unreachable = UNREACHABLE[code];
  if (unreachable) return fail('address', true, unreachable);
  if (TLS_CODE.test(String(code))) {
    const advice = 'Check http against https and the host name, and set tls.ca, or tls.cert and tls.key.';
    return fail('tls', false, `TLS failed (${code}). ${advice}`);
  }
  if (root.protocol === 'https:' && resource === '/info' && /^(?:UND_ERR_SOCKET|ECONNRESET|EPIPE)$/.test(code)) {
    // Under TLS 1.3, that is all that a client sees of its certificate being refused.
    return fail(
      'tls',
      true,
      `TLS failed (${code}): it hung up. If it wants a client certificate, set tls.cert and tls.key.`,
    );
  }
  if (name === 'TimeoutError' || /^UND_ERR_(?:HEADERS|BODY)_TIMEOUT$/.test(code)) {
    return fail('answer', true, `${resource} timed out. Check the ResourceManager's load, or raise timeoutSeconds.`);
  }
  if (cause instanceof JsonLimitError) {
    return fail('answer', false, `${resource} is refused: ${cause.message}. Check that this is a ResourceManager.`);
  }
  // JSON.parse quotes the text around the fault, which can be an app's diagnostics.
  const detail = cause instanceof SyntaxError ? 'invalid or incomplete JSON' : code || name;
  const advice = 'Try again, and check http against https and any gateway that limits the size or time of an answer.';
  return fail('answer', true, `the answer to ${resource} was cut off or damaged (${detail}). ${advice}`);
}

export function statusFailure(root: URL, resource: string, status: number, challenge: string): ResourceManagerError {
  const fail = (kind: FailureKind, transient: boolean, advice: string): ResourceManagerError =>
    new ResourceManagerError(root, `${resource} answered HTTP ${status}. ${advice}`, { kind, transient, status });
  if (status === 401 && /negotiate/i.test(challenge)) {
    return fail('login', false, 'It wants Kerberos: set auth.type to kerberos, with a keytab or a valid ticket.');
  }
  if (status === 401 || status === 403) {
    return fail('login', false, 'The login is missing or was refused: check the "user" and "auth" settings.');
  }
  if (status >= 500 || status === 429) return fail('answer', true, "Try again, and see the ResourceManager's log.");
  return fail('answer', false, "Check that this is a ResourceManager's web address (usually port 8088).");
}
