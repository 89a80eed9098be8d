import type { EmrFacts, Primary } from '../../clusters/emr-facts.js';
import { apiRoots } from '../../settings/address.js';
import { type Discovery, EMR_PORTS } from '../../settings/settings.js';

/**
 * The addresses to try for a cluster's running primaries. EMR does not say whether they use TLS, so both are listed.
 */
export function addressesOf({ primaries = [] }: EmrFacts, { port, options }: Discovery): string[] {
  const at = (scheme: keyof typeof EMR_PORTS, host: string | undefined): string[] =>
    host ? [`${scheme}://${host}${host.includes(':') ? '' : `:${port ?? EMR_PORTS[scheme]}`}`] : [];
  // A certificate or a Kerberos principal names the host, while an address needs no DNS.
  const needsName = options.auth?.type === 'kerberos';
  return primaries
    .filter(({ isGone }) => !isGone)
    .flatMap(({ address, host }) => [
      ...at('http', needsName ? host : (address ?? host)),
      ...at('https', host ?? address),
    ]);
}

/** Whether an address in the settings is that of one of some primaries. */
export function isAddressOf(rm: readonly string[], primaries: readonly Primary[]): boolean {
  const names = primaries.flatMap(({ address, host }) => [address, host, /^ip-[\d-]+(?=\.)/.exec(host ?? '')?.[0]]);
  return rm.flatMap(apiRoots).some(({ host, hostname }) => names.includes(host) || names.includes(hostname));
}
