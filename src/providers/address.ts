import { listHeaderSecrets } from '../core/header-secrets.ts';
import type { Endpoint, Failure } from '../core/model.ts';
import { type Protocol, protocolOf, serverOf } from '../core/providers.ts';
import { fail } from './failure.ts';
import { findProxy } from './proxy.ts';

const PUBLIC_NAME = /\.(?!(localhost|local|lan|home|internal|arpa)$)[a-z]+$/;

/** Where an endpoint's requests go, and every header that they carry. */
export interface Address {
  readonly kind: 'address';
  /** The URL that the protocol's route and `/models` are appended to. */
  readonly root: string;
  readonly query: Readonly<Record<string, string>>;
  readonly headers: Readonly<Record<string, string>>;
  /** The key, and the values of headers that come from the environment. */
  readonly secrets: readonly string[];
  /** Names the model and its server. Reasoning and signatures go back only to the same origin. */
  readonly origin: string;
  readonly proxy?: string;
  /** It has TLS and a public name. Any other server may drop a connection at any moment after a reply. */
  readonly isHosted: boolean;
  readonly timeoutSeconds: number;
}

export function resolveAddress(endpoint: Endpoint, env: NodeJS.ProcessEnv): Address | Failure {
  const protocol = protocolOf(endpoint.provider);
  const url = URL.parse(serverOf(endpoint.provider, endpoint.baseUrl));
  if (!protocol || !url || !/^https?:$/.test(url.protocol))
    return fail('rejected', 'base_url is not an http:// or https:// URL', 'nothing');
  if (url.username || url.password) {
    return fail('rejected', 'base_url holds a user name or password; name a key with api_key_env instead', 'nothing');
  }
  const read = (variable: string): string => (variable && env[variable]?.trim()) || '';
  const { apiKeyEnv, headerEnv } = endpoint;
  const key = read(apiKeyEnv);
  if (apiKeyEnv && !key) return fail('auth', `the environment variable ${apiKeyEnv} is not set`, 'nothing');
  const unsendable = [apiKeyEnv, ...Object.values(headerEnv)].find((variable) => /[^ -~]/.test(read(variable)));
  if (unsendable)
    return fail('auth', `${unsendable} holds a line break or another character that no key has`, 'nothing');
  const proxy = findProxy(url, env);
  if (typeof proxy === 'object') return proxy;
  const root = url.origin + findRoot(url.pathname, protocol);
  const [keyHeader, keyPrefix] = protocol.auth;
  const secretHeaders = Object.entries(headerEnv).filter(([, variable]) => read(variable));
  return {
    kind: 'address',
    root,
    query: Object.fromEntries(url.searchParams),
    headers: {
      accept: 'application/json',
      'content-type': 'application/json',
      'user-agent': 'harnessie',
      ...protocol.headers,
      ...(key && { [keyHeader]: keyPrefix + key }),
      ...endpoint.headers,
      ...Object.fromEntries(secretHeaders.map(([name, variable]) => [name, read(variable)])),
    },
    secrets: [key || [], listHeaderSecrets(Object.values(headerEnv), env)].flat(),
    proxy,
    isHosted: url.protocol === 'https:' && PUBLIC_NAME.test(url.hostname),
    origin: `${endpoint.provider} ${root} ${endpoint.modelId}`,
    timeoutSeconds: endpoint.timeoutSeconds,
  };
}

/** Where the protocol allows it, a path that names a version, or the whole route, is taken as written. */
function findRoot(path: string, { route, fixedVersion }: Protocol): string {
  const trimmed = path.replace(/\/+$/, '');
  const root = trimmed.endsWith(route) ? trimmed.slice(0, -route.length) : trimmed;
  if (fixedVersion) return root.endsWith('/v1') ? root : `${trimmed}/v1`;
  return root !== trimmed || /\/v\d/.test(root) ? root : `${root}/v1`;
}
