import { UserError } from '../base/errors.js';

export const API_PATH = '/ws/v1/cluster';
const DEFAULT_PORT = 8088;
/** YARN's and Knox's usual HTTPS ports. */
const TLS_PORTS = new Set(['443', '8090', '8443']);
/** The paths of the ResourceManager's own web pages, which must not be mistaken for a gateway's prefix. */
const OWN_PAGES = [
  'ws(?:/v1)?',
  'cluster(?:/(?:apps?|appattempt|cluster|container|errors-and-warnings|failure|nodelabels|nodes|queue|scheduler)(?:/.*)?)?',
  'ui2(?:/.*)?',
  'proxy/(?:redirect/)?application_\\d+_\\d+(?:/.*)?',
  'conf|jmx|logLevel|logs|stacks',
];
const OWN_PAGE = new RegExp(`/(?:${OWN_PAGES.join('|')})$`);

/**
 * The places where the REST API may be, likeliest first, given an address as people type or paste it.
 * There are two where the address has a path, because Knox leaves out `/ws` and other gateways do not.
 */
export function apiRoots(address: string): URL[] {
  const url = parseAddress(address.trim());
  const path = url.pathname.replace(/;jsessionid=.*/i, '').replace(/\/+$/, '');
  const rootAt = (pathname: string): URL => Object.assign(new URL(url), { pathname });

  const whole = /^.*\/v1\/cluster(?=\/|$)/.exec(path)?.[0];
  if (whole) return [rootAt(whole)];
  const prefix = path.replace(OWN_PAGE, '');
  if (prefix === '') return [rootAt(API_PATH)];
  const roots = [rootAt(prefix + API_PATH), rootAt(`${prefix}/v1/cluster`)];
  return prefix.endsWith('/resourcemanager') ? roots.reverse() : roots;
}

/** Where /jmx and /conf are. Knox has no route to them. */
export function webRootOf(root: URL): URL | undefined {
  if (!root.pathname.endsWith(API_PATH)) return undefined;
  return Object.assign(new URL(root), { pathname: root.pathname.slice(0, -API_PATH.length) });
}

/** No error quotes the address: a mistyped one can hold a password or a token anywhere. */
function parseAddress(address: string): URL {
  // A password with "#", "?" or "/" in it would pass for a port and a path. Only a user's name may have a realm.
  if (address.replace(/[?&]user\.name=[^&#]*/, '').includes('@')) {
    throw new UserError('A ResourceManager address cannot hold a login. Use the "auth" setting.');
  }
  const hasScheme = /^[^/?#]*:\/\//.test(address);
  const port = /^[^/?#]*:(\d+)(?:[/?#]|$)/.exec(address)?.[1];
  const text = hasScheme ? address : `${port && TLS_PORTS.has(port) ? 'https' : 'http'}://${address}`;
  const url = URL.canParse(text) && !/^[^?#]*,|user\.name=[^&#]*,|\s/.test(address) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError(
      'The value given is not a ResourceManager address. Give one host, host:8088 or http(s) URL at a time.',
    );
  }
  if (!hasScheme && !port) url.port = String(DEFAULT_PORT);
  const user = url.searchParams.get('user.name');
  url.search = user ? new URLSearchParams({ 'user.name': user }).toString() : '';
  url.hash = '';
  return url;
}
