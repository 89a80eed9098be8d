import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import request from 'undici/lib/api/api-request.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import { UserError } from '../../base/errors.js';
import { apiRoots } from '../../settings/address.js';
import type { Cluster } from '../../settings/settings.js';
import type { Credentials } from './credentials.js';
import { explainFailure, ResourceManagerError, statusFailure } from './failures.js';
import { JsonLimitError, JsonReader, MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES } from './json-reader.js';
import { asList, asRecord, isRecord, type JsonObject } from './values.js';

/** Two and a half million apps of the usual size. */
const MAX_BODY_BYTES = 4 * 2 ** 30;
const CONNECT_TIMEOUT_MS = 4000;
/** A whole poll gets this many timeouts, so that an answer that drips in cannot hold it for ever. */
const TIMEOUTS_PER_POLL = 10;
/** With a batch's remainder, this stays under the size at which V8 maps fresh memory for each string. */
const CHUNK_BYTES = 64 * 1024;

export type Query = Record<string, string>;

export interface Answer {
  body: JsonObject;
  /** The `Date` header. */
  time: number | undefined;
}

/** HTTP to one cluster's ResourceManagers, for the length of one poll. */
export class ResourceManagerClient {
  /** For each configured address, where its API may be. */
  readonly addresses: URL[][];
  private readonly configuredOrigins: Set<string>;
  private readonly ownAgent: Agent;
  /** For a host that only a redirect named: it gets no client certificate. */
  private readonly redirectAgent: Agent;
  private readonly deadline: AbortSignal;
  private readonly timeoutMs: number;

  constructor(
    private readonly cluster: Pick<Cluster, 'rm' | 'user' | 'timeoutSeconds'>,
    private readonly credentials: Credentials,
    private readonly maxBodyBytes: number = MAX_BODY_BYTES,
  ) {
    this.addresses = cluster.rm.map(apiRoots);
    this.configuredOrigins = new Set(this.addresses.flat().map((root) => root.origin));
    this.timeoutMs = Math.ceil(cluster.timeoutSeconds * 1000);
    this.deadline = AbortSignal.timeout(this.timeoutMs * TIMEOUTS_PER_POLL);
    const agentWith = (tls: Credentials['tls']): Agent =>
      new Agent({
        headersTimeout: this.timeoutMs,
        bodyTimeout: this.timeoutMs,
        connect: { ...tls, timeout: Math.min(CONNECT_TIMEOUT_MS, this.timeoutMs) },
      });
    this.ownAgent = agentWith(credentials.tls);
    this.redirectAgent = agentWith({ ca: credentials.tls?.ca });
  }

  /** Fetches a resource, such as `/info`, that is small enough to hold whole. */
  async get(root: URL, resource: string, signal: AbortSignal = this.deadline): Promise<Answer> {
    try {
      const response = await this.request(root, resource, {}, signal);
      const reader = new JsonReader(MAX_DOCUMENT_BYTES);
      for await (const chunk of jsonChunks(root, resource, response, this.maxBodyBytes)) reader.push(chunk);
      return { body: asRecord(reader.end().document), time: Date.parse(header(response, 'date')) || undefined };
    } catch (error) {
      throw explainFailure(root, resource, error);
    }
  }

  /** Fetches a resource that a poll can do without: one attempt, one timeout, and undefined if that fails. */
  async getIfPossible(root: URL, resource: string): Promise<JsonObject | undefined> {
    try {
      return (await this.get(root, resource, AbortSignal.timeout(this.timeoutMs))).body;
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  /** Streams the apps that match a query, as parsed JSON, a batch at a time. */
  apps(root: URL, query: Query): AsyncGenerator<unknown[]> {
    return this.list(root, 'app', query, this.deadline);
  }

  /** Streams the nodes, within one timeout. It names no `states`, as Hadoop 2.7 and older refuse one that they do not know. */
  nodes(root: URL): AsyncGenerator<unknown[]> {
    return this.list(root, 'node', {}, AbortSignal.timeout(this.timeoutMs));
  }

  isConfigured(root: URL): boolean {
    return this.configuredOrigins.has(root.origin);
  }

  async close(): Promise<void> {
    await Promise.all([this.ownAgent.destroy(), this.redirectAgent.destroy()]);
  }

  private async *list(root: URL, item: 'app' | 'node', query: Query, signal: AbortSignal): AsyncGenerator<unknown[]> {
    const [key, resource] = [`${item}s`, `/${item}s`];
    try {
      const response = await this.request(root, resource, query, signal);
      const reader = new JsonReader(MAX_RECORD_BYTES, undefined, item);
      for await (const chunk of jsonChunks(root, resource, response, this.maxBodyBytes)) {
        const batch = reader.push(chunk);
        if (batch.length > 0) yield batch;
      }
      const { apps: rest, document } = reader.end();
      if (!isRecord(document) || !(key in document)) throw notResourceManager(root, resource, 'other JSON');
      yield [...rest, ...asList(asRecord(document[key])[item])];
    } catch (error) {
      throw explainFailure(root, resource, error);
    }
  }

  private async request(root: URL, resource: string, query: Query, signal: AbortSignal): Promise<Response> {
    const url = new URL(root.origin + root.pathname.replace(/\/$/, '') + resource);
    const user = this.cluster.user ?? root.searchParams.get('user.name');
    for (const [name, value] of Object.entries(user ? { ...query, 'user.name': user } : query)) {
      url.searchParams.set(name, value);
    }
    const configured = this.isConfigured(root);
    const response = await request.call(configured ? this.ownAgent : this.redirectAgent, {
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'GET',
      headers: {
        accept: 'application/json',
        'accept-encoding': 'gzip',
        ...(configured ? await this.credentials.headersFor(url) : {}),
      },
      highWaterMark: CHUNK_BYTES,
      signal,
    });
    const failure = failureOf(root, resource, response);
    if (!failure) return response;
    await response.body.dump();
    throw failure;
  }
}

type Response = Dispatcher.ResponseData;

/** The first, as a ResourceManager sends `Date` twice. */
function header(response: Response, name: string): string {
  return [response.headers[name]].flat()[0] ?? '';
}

function failureOf(root: URL, resource: string, response: Response): ResourceManagerError | undefined {
  const status = response.statusCode;
  const refresh = header(response, 'refresh');
  if (!refresh && (status < 300 || status >= 400)) {
    return status === 200
      ? undefined
      : statusFailure(root, resource, status, String(response.headers['www-authenticate']));
  }
  // Hadoop 2.6 names the active one in a Refresh header. With no active one, every version names itself there.
  const target = header(response, 'location') || (/url=(.+)/i.exec(refresh)?.[1] ?? '');
  const redirect = target && URL.canParse(target, root.href) ? new URL(target, root) : undefined;
  if (redirect && !(redirect.pathname.endsWith(resource) && /^https?:$/.test(redirect.protocol))) {
    const problem = `${resource} redirects to a page on ${redirect.host}, probably a login. Check the "auth" setting.`;
    return new ResourceManagerError(root, problem, { kind: 'login' });
  }
  if (redirect) {
    redirect.pathname = redirect.pathname.slice(0, -resource.length);
    redirect.search = root.search;
  }
  return standbyFailure(root, redirect?.href === root.href ? undefined : redirect);
}

export function standbyFailure(root: URL, redirect?: URL): ResourceManagerError {
  const knows = redirect ? `points to ${redirect.origin}` : 'knows of no active one';
  const problem = `it is a standby and ${knows}. List every ResourceManager's address, or try again after the failover.`;
  return new ResourceManagerError(root, problem, { kind: 'standby', transient: true, redirect });
}

export function notResourceManager(root: URL, resource: string, what: string): ResourceManagerError {
  const advice = "Check that this is a ResourceManager's web address (usually port 8088) and not a login page.";
  return new ResourceManagerError(root, `${resource} answered with ${what}, not YARN's JSON. ${advice}`, {
    kind: 'answer',
  });
}

async function* jsonChunks(root: URL, resource: string, response: Response, maxBytes: number): AsyncGenerator<Buffer> {
  const body: Readable =
    header(response, 'content-encoding') === 'gzip'
      ? // The error reaches the loop below through the last stream.
        pipeline(response.body, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
      : response.body;
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    // A gateway may drop or change Content-Type, so the text itself decides.
    const opening = size === 0 ? chunk.toString('latin1', 0, 200).trimStart() : '';
    if (/^this is standby/i.test(opening)) throw standbyFailure(root);
    if (opening && !opening.startsWith('{')) {
      throw notResourceManager(root, resource, opening.startsWith('<') ? 'an HTML or XML page' : 'plain text');
    }
    size += chunk.length;
    if (size > maxBytes) throw new JsonLimitError(`it is over ${maxBytes / 2 ** 30} GiB`);
    yield chunk;
  }
}
