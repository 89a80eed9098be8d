import * as z from 'zod';
import { isTimeZone } from '../base/calendar.js';
import { entryOf } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { apiRoots } from './address.js';
import { chargebackSchema } from './chargeback-schema.js';
import { CLUSTER_NAME, CLUSTER_NAME_RULE, type ClusterOptions, EMR_ID, type Settings } from './settings.js';

const MOST_PROBLEMS_SHOWN = 5;

const text = z.string().min(1, 'must not be empty');
const clusterName = z.string().regex(CLUSTER_NAME, CLUSTER_NAME_RULE);

const address = text.superRefine((value, context) => {
  try {
    apiRoots(value);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    context.addIssue({ code: 'custom', message: error.message.replace(/\.$/, '') });
  }
});

const secretPlaces = [
  z.strictObject({ env: text }),
  z.strictObject({ file: text }),
  z.strictObject({ secretsManager: text, key: text.optional() }),
] as const;
const secret = z.union(secretPlaces, 'say where the secret is, with {env: NAME}, {file: PATH} or {secretsManager: ID}');
const certificate = z.union(
  [...secretPlaces, z.strictObject({ pem: text })],
  'give {file: PATH}, {pem: TEXT}, {env: NAME} or {secretsManager: ID}',
);

const clusterOptions = {
  rm: z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(address)).optional(),
  timeZone: z.string().refine(isTimeZone, 'is not an IANA time zone such as Europe/Berlin').optional(),
  group: z.string().regex(CLUSTER_NAME, CLUSTER_NAME_RULE).optional(),
  emrId: z.string().regex(EMR_ID, 'is not an EMR cluster id such as j-2AXXXXXXGAPLF').optional(),
  user: text.optional(),
  auth: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('basic'), username: text, password: secret }),
      z.strictObject({ type: z.literal('bearer'), token: secret }),
      z.strictObject({ type: z.literal('kerberos'), principal: text.optional(), keytab: text.optional() }),
    ])
    .optional(),
  tls: z
    .strictObject({
      ca: certificate.optional(),
      cert: certificate.optional(),
      key: secret.optional(),
      passphrase: secret.optional(),
    })
    .refine((tls) => !tls.cert === !tls.key, 'cert and key go together')
    .optional(),
  pollMinutes: z.number().positive().max(60, 'must be at most 60, or no day can be complete').optional(),
  closeAfterMinutes: z.number().min(0).max(720).optional(),
  timeoutSeconds: z.number().positive().max(3600).optional(),
  keepDiagnostics: z.boolean().optional(),
  newCluster: z.boolean().optional(),
  pollsOnly: z.boolean().optional(),
} satisfies { [Option in keyof ClusterOptions]-?: z.ZodType<ClusterOptions[Option]> };

const TAG_VALUE = 'give a text or a list of texts, and put quotes around a number, true or false';

const emrSchema = z
  .strictObject(clusterOptions)
  .omit({ rm: true, group: true, emrId: true, newCluster: true, pollsOnly: true })
  .extend({
    tags: z.record(text, z.union([z.string(), z.array(z.string()).min(1, TAG_VALUE)], TAG_VALUE)).optional(),
    groupBy: text.optional(),
    port: z.int().min(1).max(65_535).optional(),
    logsOnly: z.boolean().optional(),
  });

/** Those of an object's members that can be set for a cluster. */
export function clusterOptionsIn(members: ClusterOptions): ClusterOptions {
  return Object.fromEntries(Object.entries(members).filter(([key]) => Object.hasOwn(clusterOptions, key)));
}

/** Returns the normalised address, or nothing if it is invalid, which is reported separately. */
function placesOf(given: string): string[] {
  return address.safeParse(given).success
    ? apiRoots(given)
        .slice(0, 1)
        .map((root) => root.origin + root.pathname)
    : [];
}

const settingsSchema = z
  .strictObject({
    ...clusterOptions,
    store: text.optional(),
    cluster: clusterName.optional(),
    clusters: z
      .array(z.strictObject({ name: clusterName, ...clusterOptions }))
      .min(1)
      .optional(),
    // A key with nothing under it is null.
    emr: z.preprocess((value) => (value === null ? {} : value), emrSchema.optional()),
    chargeback: chargebackSchema.optional(),
    aws: z.record(z.string(), z.unknown()).optional(),
  })
  .superRefine(({ cluster, clusters, rm, emr, emrId, pollsOnly }, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: 'custom', path, message });
    if (emr && pollsOnly) refuse(['emr'], 'needs the right to write days, so it does not go with pollsOnly');
    if (emr && emrId && !(rm ?? cluster ?? clusters))
      refuse(['emrId'], 'belongs to a cluster that has a name or an rm');
    if (!clusters) return;
    if (emrId && clusters.length > 1) refuse(['emrId'], 'belongs under one of the clusters');
    for (const [index, { emrId: id }] of clusters.entries()) {
      const first = clusters.find((each) => each.emrId === id);
      if (id && first !== clusters[index]) refuse(['clusters', index, 'emrId'], `is also the id of ${first?.name}`);
    }
    if (cluster) refuse(['cluster'], 'give either cluster or clusters');
    if (rm && clusters.length > 1) refuse(['rm'], 'belongs under one of the clusters, or its usage would count twice');
    // Names that differ only in case are one file on some disks.
    const names = clusters.map(({ name }) => name.toLowerCase());
    for (const [index, name] of names.entries()) {
      if (names.indexOf(name) < index) refuse(['clusters', index, 'name'], 'another cluster has this name');
    }
    const owners = new Map<string, string>();
    for (const [index, { name, rm: addresses }] of clusters.entries()) {
      for (const place of [addresses ?? []].flat().flatMap(placesOf)) {
        const owner = entryOf(owners, place, () => name);
        if (owner !== name)
          refuse(['clusters', index, 'rm'], `is also the address of ${owner}, so its usage would count twice`);
      }
    }
  });

/** A slip such as `password:hunter2` makes a key of a secret, so a key is quoted only where it cannot be one. */
function describe(issue: z.core.$ZodIssue): string {
  if (issue.code !== 'unrecognized_keys') return issue.message;
  const isNearSecrets = issue.path.some((part) => part === 'auth' || part === 'tls');
  const isSafe = !isNearSecrets && issue.keys.every((key) => /^[A-Za-z_-]{1,24}$/.test(key));
  if (isSafe) return issue.message;
  return issue.keys.every((key) => /^\d+$/.test(key))
    ? 'has a number where a key belongs; write an amount with no comma'
    : 'has a key that is not known; check the spelling, and that a space follows each colon';
}

/** `source` names where the settings came from, for the error. */
export function parseSettings(value: unknown, source: string): Settings {
  const result = settingsSchema.safeParse(value ?? {});
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, MOST_PROBLEMS_SHOWN)
    .map((issue) => (issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ` : '') + describe(issue));
  throw new UserError(`${source}: ${problems.join('; ')}`);
}
