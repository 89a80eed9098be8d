import * as z from 'zod';
import { EMR_ID } from '../../settings/settings.js';

export type Phase = 'starting' | 'running' | 'stopping' | 'ended';

export const PHASES = {
  STARTING: 'starting',
  BOOTSTRAPPING: 'starting',
  RUNNING: 'running',
  WAITING: 'running',
  TERMINATING: 'stopping',
  TERMINATED: 'ended',
  TERMINATED_WITH_ERRORS: 'ended',
} as const satisfies Record<string, Phase>;

/** The causes of an end that leave EMR the time to upload the logs. */
const ORDERLY_ENDS = ['USER_REQUEST', 'ALL_STEPS_COMPLETED', 'STEP_FAILURE'];

const time = z.date().transform((date) => date.getTime());
const id = z.string().regex(EMR_ID);
/** A state that we do not know counts as running, so that it never ends a cluster. */
const phase = z.string().transform((state): Phase => PHASES[state as keyof typeof PHASES] ?? 'running');
/** It becomes part of a URL, and is empty until the instance has one. */
const host = z
  .string()
  .optional()
  .transform((text) => (/^[\w.-]+(?::\d+)?$/.test(text ?? '') ? text : undefined));

export const clusterPage = z
  .object({
    Clusters: z.array(z.object({ Id: id, Status: z.object({ State: phase }) })).default([]),
    Marker: z.string().optional(),
  })
  .transform(({ Clusters, Marker }) => ({
    clusters: Clusters.map(({ Id, Status }) => ({ id: Id, phase: Status.State })),
    marker: Marker || undefined,
  }));

export const description = z
  .object({
    Cluster: z.object({
      Id: id,
      Name: z.string().default(''),
      Tags: z.array(z.object({ Key: z.string(), Value: z.string().default('') })).default([]),
      LogUri: z.string().optional(),
      InstanceCollectionType: z.string().optional(),
      Status: z.object({
        State: phase,
        StateChangeReason: z.object({ Code: z.string().optional() }).optional(),
        Timeline: z.object({ CreationDateTime: time, ReadyDateTime: time.optional(), EndDateTime: time.optional() }),
      }),
    }),
  })
  .transform(({ Cluster: { Status, ...cluster } }) => {
    const { CreationDateTime: created, ReadyDateTime: ready, EndDateTime: ended } = Status.Timeline;
    const code = Status.StateChangeReason?.Code?.replace(/\W/g, '');
    const hasRun = Status.State === 'running' || code === 'ALL_STEPS_COMPLETED' || code === 'STEP_FAILURE';
    return {
      id: cluster.Id,
      name: cluster.Name,
      tags: Object.fromEntries(cluster.Tags.map(({ Key, Value }) => [Key, Value])),
      phase: Status.State,
      created,
      ready: ready ?? (hasRun ? created : undefined),
      ended: Status.State === 'ended' ? ended : undefined,
      failure: Status.State === 'ended' && code && !ORDERLY_ENDS.includes(code) ? code : undefined,
      hasFleets: cluster.InstanceCollectionType === 'INSTANCE_FLEET',
      logUri: cluster.LogUri || undefined,
    };
  });

export const instancePage = z
  .object({
    Instances: z
      .array(
        z.object({
          Ec2InstanceId: z.string().optional(),
          PrivateIpAddress: host,
          PrivateDnsName: host,
          Status: z.object({ State: z.string().optional() }).optional(),
          EbsVolumes: z.array(z.object({ VolumeId: z.string().optional() })).default([]),
        }),
      )
      .default([]),
    Marker: z.string().optional(),
  })
  .transform(({ Instances, Marker }) => ({
    // One that still waits for capacity has no id.
    instances: Instances.flatMap(({ Ec2InstanceId: instance, ...rest }) =>
      instance
        ? {
            instance,
            address: rest.PrivateIpAddress,
            host: rest.PrivateDnsName,
            isGone: rest.Status?.State === 'TERMINATED',
            volumes: rest.EbsVolumes.flatMap(({ VolumeId }) => VolumeId ?? []),
          }
        : [],
    ),
    count: Instances.length,
    marker: Marker || undefined,
  }));

export type Description = z.output<typeof description>;
export type InstancePage = z.output<typeof instancePage>;
