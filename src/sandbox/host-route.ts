/** Where the allowlist's proxy sends one request. Nothing here opens a connection. */
import { isExempt } from '../core/no-proxy.ts';
import {
  addressOf,
  type HostAndPort,
  type HostRule,
  isListed,
  isLoopback,
  mayConnect,
} from '../policy/authority/hosts.ts';
import type { NotStarted } from './sandbox.ts';

export type Lookup = (name: string) => Promise<readonly string[]>;

export type Route =
  | { readonly kind: 'direct'; readonly addresses: readonly string[] }
  | { readonly kind: 'upstream'; readonly url: string }
  | { readonly kind: 'unresolved' }
  | { readonly kind: 'refused'; readonly reason: 'not_listed' | 'private_address' };

/** A name that is not listed is never looked up, because a query would carry it outside. */
export async function routeTo(
  rules: readonly HostRule[],
  target: HostAndPort,
  lookup: Lookup,
  upstream?: string,
): Promise<Route> {
  if (!isListed(rules, target)) return { kind: 'refused', reason: 'not_listed' };
  const literal = addressOf(target.host);
  const found = literal ? [literal] : await lookup(target.host).catch(() => []);
  const addresses = found.filter((address) => mayConnect(rules, address, target.port));
  // An upstream proxy picks the address itself, and may be the only one that can resolve the name.
  if (upstream && addresses.length === found.length) return { kind: 'upstream', url: upstream };
  if (found.length === 0) return { kind: 'unresolved' };
  if (upstream || addresses.length === 0) return { kind: 'refused', reason: 'private_address' };
  return { kind: 'direct', addresses };
}

export interface Upstreams {
  readonly kind: 'upstreams';
  find(target: HostAndPort, isHttp: boolean): string | undefined;
}

/** The operator's own proxies. Their logins stay in this process. */
export function readUpstreams(env: NodeJS.ProcessEnv): Upstreams | NotStarted {
  const urls = new Map<string, string>();
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY']) {
    const written = (env[name.toLowerCase()] || env[name] || '').trim();
    if (!written) continue;
    const url = URL.parse(written.includes('://') ? written : `http://${written}`);
    // The value is not repeated: it may hold a password.
    if (!url || !/^https?:$/.test(url.protocol)) {
      return { kind: 'not_started', detail: `${name} is not an http:// or https:// URL` };
    }
    urls.set(name, url.href);
  }
  return {
    kind: 'upstreams',
    find: ({ host, port }: HostAndPort, isHttp: boolean): string | undefined =>
      isLoopback(host) || isExempt(host, port, env) ? undefined : urls.get(isHttp ? 'HTTP_PROXY' : 'HTTPS_PROXY'),
  };
}
