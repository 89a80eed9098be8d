import { readFileSync } from 'node:fs';
import { Annotations, StringConcat, Token, Tokenization } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { messageOf, UserError } from '../base/errors.js';
import { apiRoots } from '../settings/address.js';
import { fillPlaceholders, type PollerSettings, placeholder } from '../settings/lambda-contract.js';
import { clusterOptionsIn, parseSettings } from '../settings/schema.js';
import {
  type CertificateSource,
  type Cluster,
  clustersOf,
  discoveryOf,
  type SecretSource,
} from '../settings/settings.js';
import { PropError } from './check-props.js';
import { checkZone } from './check-zone.js';
import type { Network } from './network.js';
import type { YarnCluster, YarnUsageProps } from './props.js';

export type PolledCluster = Cluster & { timeZone: string };

export interface CheckedSettings {
  clusters: PolledCluster[];
  /** For the file beside the poller's code. */
  file: PollerSettings;
  /** For the poller's environment: the values of the file's placeholders. */
  variables: Record<string, string>;
  secretIds: string[];
}

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const PRIVATE_HOST = /^(10|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$|\.(internal|local)$|^[\w-]+$/;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Checks the settings as the command would, refuses what cannot work in Lambda, and opens the way to each cluster. */
export function connectClusters(scope: Construct, props: YarnUsageProps, network?: Network): CheckedSettings {
  const routed = props.clusters.map((cluster) => route(cluster, cluster.rm ?? props.rm, network));
  const variables: Record<string, string> = {};
  const given = {
    ...clusterOptionsIn(props),
    clusters:
      routed.length > 0 ? routed.map(({ securityGroup: _, privateLink: __, ...cluster }) => cluster) : undefined,
    emr: props.emr && { ...props.emr, securityGroups: undefined, logKeys: undefined },
    chargeback: props.chargeback,
  };
  const settings = parseSettings(withPlaceholders(given, variables), scope.node.path);
  checkZone('timeZone', settings.timeZone);
  const clusters = routed.length > 0 ? clustersOf(settings).map(forLambda) : [];

  for (const [index, cluster] of clusters.entries()) {
    if (fillPlaceholders(cluster.name, variables) !== cluster.name) {
      throw new UserError(`clusters.${index}.name: it names alarms and schedules, so it cannot be a token.`);
    }
    for (const url of cluster.rm.flatMap(apiRoots)) {
      const where = `cluster ${cluster.name}: rm: ${url.hostname}`;
      if (LOOPBACK.test(url.hostname)) {
        const warning = `${where} is the function itself, once it runs in Lambda. Give the host's name in the VPC.`;
        Annotations.of(scope).addWarningV2('hadoop-yarn-usage:loopback', warning);
      } else if (!network && PRIVATE_HOST.test(url.hostname) && fillPlaceholders(url.host, variables) === url.host) {
        throw new PropError(`vpc: not set, so the poller cannot reach ${url.hostname} (cluster ${cluster.name}).`);
      }
      network?.allowTo(Number(url.port) || (url.protocol === 'https:' ? 443 : 80), routed[index]?.securityGroup);
    }
  }
  const found = discoveryOf(settings);
  const options = found && forLambda({ ...found.options, name: 'emr', rm: ['found'] });
  // Without a VPC, no private address can be reached.
  const emr = found && options && { ...found, options, listed: clusters, logsOnly: found.logsOnly || !network };
  const secretIds = [...clusters, ...(options ? [options] : [])]
    .flatMap((cluster) => Object.values(sourcesOf(cluster)))
    .flatMap((source) =>
      source && 'secretsManager' in source ? fillPlaceholders(source.secretsManager, variables) : [],
    );
  return {
    clusters,
    file: { clusters, emr, chargeback: settings.chargeback },
    variables,
    secretIds: [...new Set(secretIds)],
  };
}

/** Behind PrivateLink, the endpoint stands in for the ResourceManager's hosts. */
function route(cluster: YarnCluster, rm: YarnCluster['rm'], network: Network | undefined): YarnCluster {
  if (!network && (cluster.privateLink || cluster.securityGroup)) {
    throw new PropError(`vpc: not set, but the security group or PrivateLink service of ${cluster.name} needs one.`);
  }
  if (!network || !cluster.privateLink) return cluster;
  const { address, group } = network.addPrivateLink(cluster.privateLink, rm !== undefined);
  return { ...cluster, rm: rm ?? address, securityGroup: group };
}

function withPlaceholders(settings: object, variables: Record<string, string>): unknown {
  const mapToken = (token: unknown): string => {
    const { text, variable } = placeholder(Object.keys(variables).length);
    variables[variable] = Token.asString(token);
    return text;
  };
  const json = JSON.stringify(settings, (_, value) =>
    typeof value === 'string' && Token.isUnresolved(value)
      ? Tokenization.reverseString(value).mapTokens({ mapToken }).join(new StringConcat())
      : value,
  );
  return JSON.parse(json);
}

function sourcesOf({ auth, tls }: Cluster): Record<string, CertificateSource | SecretSource | undefined> {
  return {
    'auth.password': auth?.type === 'basic' ? auth.password : undefined,
    'auth.token': auth?.type === 'bearer' ? auth.token : undefined,
    'tls.ca': tls?.ca,
    'tls.cert': tls?.cert,
    'tls.key': tls?.key,
    'tls.passphrase': tls?.passphrase,
  };
}

function forLambda(given: Cluster): PolledCluster {
  const refusal = (setting: string, problem: string): UserError =>
    new UserError(`cluster ${given.name}: ${setting}: ${problem}.`);
  /** Certificates are public, so they are bundled with the code. A private key in the same file is left out. */
  const inline = (setting: string, source: CertificateSource | undefined): CertificateSource | undefined => {
    if (!source || 'env' in source || 'secretsManager' in source) return source;
    let text: string;
    try {
      text = 'pem' in source ? source.pem : readFileSync(source.file, 'utf8');
    } catch (error) {
      throw refusal(setting, messageOf(error));
    }
    const certificates = text.match(CERTIFICATE);
    if (!certificates) throw refusal(setting, 'it holds no PEM certificate ("-----BEGIN CERTIFICATE-----")');
    return { pem: `${certificates.join('\n')}\n` };
  };

  const { timeZone, tls } = given;
  const outside = 'leave the cluster out of those that the stack polls (aws.polledClusters)';
  if (given.rm.length === 0) throw refusal('rm', `give the ResourceManager's address, or ${outside}`);
  if (!timeZone) throw refusal('timeZone', 'name the zone of its days, such as Europe/Berlin or UTC');
  checkZone(`cluster ${given.name}: timeZone`, timeZone);
  if (!Number.isInteger(given.pollMinutes)) throw refusal('pollMinutes', 'a schedule counts in whole minutes');
  if (given.auth?.type === 'kerberos') {
    throw refusal('auth', `the function has no Kerberos. Poll through Knox, or run "yarn-usage watch" and ${outside}`);
  }
  const cluster = {
    ...given,
    pollsOnly: undefined,
    timeZone,
    tls: tls && { ...tls, ca: inline('tls.ca', tls.ca), cert: inline('tls.cert', tls.cert) },
  };
  for (const [setting, source] of Object.entries(sourcesOf(cluster))) {
    if (source && ('env' in source || 'file' in source)) {
      throw refusal(setting, 'the function has neither your files nor your environment. Use { secretsManager: NAME }');
    }
  }
  return cluster;
}
