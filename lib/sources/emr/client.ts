import {
  type ClusterState,
  DescribeClusterCommand,
  EMRClient,
  EMRServiceException,
  ListClustersCommand,
  ListInstancesCommand,
  type ListInstancesInput,
} from '@aws-sdk/client-emr';
import type { ZodType } from 'zod';
import { messageOf, UserError } from '../../base/errors.js';
import {
  clusterPage,
  type Description,
  description,
  type InstancePage,
  instancePage,
  PHASES,
  type Phase,
} from './answers.js';
import type { Operation, RateLimiter } from './rate-limiter.js';

const TIMEOUTS = { connectionTimeout: 3000, requestTimeout: 15_000, throwOnRequestTimeout: true };
const ATTEMPTS = 3;
const LIVE_STATES = Object.entries(PHASES).flatMap(([state, phase]) => (phase === 'ended' ? [] : state));

export interface InstanceFilter {
  role?: 'MASTER' | 'CORE' | 'TASK';
  states?: ListInstancesInput['InstanceStates'];
}

/** EMR has no such cluster, or does not show it to us. */
export class EmrRefusalError extends UserError {}

/** EMR's API in the region of the AWS settings, for the length of one run. */
export class EmrClient {
  /** Every attempt must pass the rate limiter, so the SDK must not retry by itself. */
  private readonly client = new EMRClient({ maxAttempts: 1, requestHandler: TIMEOUTS });

  constructor(private readonly limiter: RateLimiter) {}

  /** The clusters that have not ended or, with a time, all that were created since then. */
  async listClusters(createdAfter?: number): Promise<Map<string, Phase>> {
    const filter =
      createdAfter === undefined
        ? { ClusterStates: LIVE_STATES as ClusterState[] }
        : { CreatedAfter: new Date(createdAfter) };
    const phases = new Map<string, Phase>();
    let marker: string | undefined;
    do {
      const command = new ListClustersCommand({ ...filter, Marker: marker });
      const page = await this.call('ListClusters', clusterPage, () => this.client.send(command));
      for (const { id, phase } of page.clusters) phases.set(id, phase);
      marker = page.marker;
    } while (marker);
    return phases;
  }

  describe(id: string): Promise<Description> {
    const command = new DescribeClusterCommand({ ClusterId: id });
    return this.call('DescribeCluster', description, () => this.client.send(command));
  }

  listInstances(
    { id, hasFleets }: { id: string; hasFleets?: boolean },
    { role, states }: InstanceFilter,
    marker?: string,
  ): Promise<InstancePage> {
    const byRole = role && (hasFleets ? { InstanceFleetType: role } : { InstanceGroupTypes: [role] });
    const command = new ListInstancesCommand({ ClusterId: id, ...byRole, InstanceStates: states, Marker: marker });
    return this.call('ListInstances', instancePage, () => this.client.send(command));
  }

  region(): Promise<string> {
    return this.client.config.region().catch((error) => {
      throw explained('ListClusters', error);
    });
  }

  close(): void {
    this.client.destroy();
  }

  private async call<Answer>(
    operation: Operation,
    shape: ZodType<Answer>,
    send: () => Promise<unknown>,
  ): Promise<Answer> {
    for (let failures = 0; ; ) {
      await this.limiter.acquire(operation);
      try {
        return shape.parse(await send());
      } catch (error) {
        if (isThrottling(error)) this.limiter.backOff(operation);
        else if (!mayPass(error) || ++failures === ATTEMPTS) throw explained(operation, error);
      }
    }
  }
}

function isThrottling(error: unknown): boolean {
  return error instanceof EMRServiceException && (/Throttl/.test(error.name) || error.$metadata.httpStatusCode === 429);
}

function mayPass(error: unknown): boolean {
  if (error instanceof EMRServiceException) return (error.$metadata.httpStatusCode ?? 0) >= 500;
  return error instanceof Error && ('code' in error || error.name === 'TimeoutError');
}

function explained(operation: Operation, error: unknown): UserError {
  // EMR's messages can quote a cluster's name.
  const said = messageOf(error)
    .replace(/\p{Cc}.*/su, '')
    .replace(/\.$/, '');
  const { name } = error as Error;
  if (name === 'AccessDeniedException') {
    return new UserError(`EMR denied ${operation}. Allow elasticmapreduce:${operation}.`);
  }
  if (name === 'InvalidRequestException') return new EmrRefusalError(`EMR refused ${operation}: ${said}.`);
  if (error instanceof EMRServiceException) return new UserError(`EMR answered ${operation} with ${name}: ${said}.`);
  if (name === 'ZodError' || name === 'SyntaxError') {
    return new UserError(`The answer to ${operation} is not EMR's. Check AWS_ENDPOINT_URL and any proxy.`);
  }
  const advice = mayPass(error)
    ? "Check this machine's route to EMR's API"
    : 'Set AWS_REGION and AWS credentials, as for the aws command';
  return new UserError(`Cannot call EMR: ${said}. ${advice}.`, { cause: error });
}
