import { access, constants } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors.js';
import type { AuthSettings } from '../../settings/settings.js';
import type { Credentials } from './credentials.js';
import { unreadableFile } from './secrets.js';

type KerberosSettings = Extract<AuthSettings, { type: 'kerberos' }>;

/** What we use of the optional `kerberos` package. */
interface KerberosPackage {
  GSS_MECH_OID_SPNEGO: number;
  initializeClient(
    service: string,
    options: { principal?: string; mechOID: number },
  ): Promise<{ step(challenge: string): Promise<string> }>;
}

/** A variable, so that neither the compiler nor a bundler looks for the package. */
const PACKAGE = 'kerberos';

/** The library takes the keytab and cache only from the environment, so only one login may run at a time. */
let lastLogin: Promise<unknown> = Promise.resolve();

export async function kerberosLogin(settings: KerberosSettings): Promise<Credentials['headersFor']> {
  if (settings.keytab) {
    await access(settings.keytab, constants.R_OK).catch((error) => {
      throw unreadableFile('auth.keytab', error);
    });
  }
  const kerberos = await loadPackage();
  return async (url) => {
    const login = lastLogin.then(() => tokenFor(kerberos, settings, url.hostname));
    lastLogin = login.catch(() => {});
    return { authorization: `Negotiate ${await login}` };
  };
}

async function loadPackage(): Promise<KerberosPackage> {
  try {
    return (await import(PACKAGE)).default;
  } catch (error) {
    throw new UserError(
      `Kerberos needs the optional package "kerberos", which did not load (${(error as NodeJS.ErrnoException).code}). ` +
        'Run "npm install kerberos" where hadoop-yarn-usage is installed.',
    );
  }
}

async function tokenFor(kerberos: KerberosPackage, settings: KerberosSettings, host: string): Promise<string> {
  const keytab = settings.keytab && resolve(settings.keytab);
  // A cache in memory leaves the user's own alone. The library fills and renews it from the keytab.
  const restore = setEnvironment(
    keytab ? { KRB5_CLIENT_KTNAME: `FILE:${keytab}`, KRB5CCNAME: `MEMORY:${settings.principal ?? ''}:${keytab}` } : {},
  );
  try {
    const options = { principal: settings.principal, mechOID: kerberos.GSS_MECH_OID_SPNEGO };
    return await (await kerberos.initializeClient(`HTTP@${host}`, options)).step('');
  } catch (error) {
    throw new UserError(`No Kerberos ticket for HTTP/${host}: ${explain(error, settings)}`);
  } finally {
    restore();
  }
}

function explain(error: unknown, { keytab }: KerberosSettings): string {
  // The library's first clause is the same for nearly every failure.
  const cause = messageOf(error)
    .replace(/^.*?: /, '')
    .replace('SPNEGO cannot find mechanisms to negotiate', keytab ? 'the keytab gave none' : 'the cache holds none');
  let remedy = keytab
    ? `Check auth.principal against "klist -k ${keytab}", and that "kinit -kt" takes that keytab.`
    : 'Run kinit, or set auth.keytab so that tickets renew themselves.';
  if (/^Server .*not found/.test(cause))
    remedy = 'Address the ResourceManager by the host name in its HTTP/ principal.';
  else if (/KDC for|default realm/.test(cause)) remedy = 'Check the realm in krb5.conf and the route to its KDC.';
  else if (/Clock skew/.test(cause)) remedy = "Set this machine's clock right.";
  return `${cause}. ${remedy}`;
}

/** Returns what undoes it. */
function setEnvironment(values: Record<string, string>): () => void {
  const before = Object.keys(values).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, values);
  return () => {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
}
