import type { Endpoint, Failure } from '../core/model.ts';
import { fail } from './failure.ts';
import { findProxy } from './proxy.ts';

/** The version whose shapes the pinned SDK describes. */
const ANTHROPIC_VERSION = '2026-10-21';

/** Where an endpoint's requests go, and every header that they carry. */
export interface Address {
  readonly kind: 'address';
  /** The URL that `/chat/completions`, `/messages` and `/models` are appended to. */
  readonly root: string;
  readonly query: Readonly<Record<string, string>>;
  readonly headers: Readonly<Record<string, string>>;
  readonly key: string;
  /** Names the model and its server. Reasoning and signatures go back only to the same origin. */
  readonly origin: string;
  readonly proxy?: string;
  readonly timeoutSeconds: number;
}

export function resolveAddress(endpoint: Endpoint, env: NodeJS.ProcessEnv): Address | Failure {
  const anthropic = endpoint.provider === 'anthropic';
  const url = URL.parse(endpoint.baseUrl.trim() || `https://api.${anthropic ? 'anthropic' : 'openai'}.com`);
  if (!url || !/^https?:$/.test(url.protocol))
    return fail('rejected', 'base_url is not an http:// or https:// URL', 'nothing');
  if (url.username || url.password) {
    return fail('rejected', 'base_url holds a user name or password; name a key with api_key_env instead', 'nothing');
  }
  const variable = endpoint.apiKeyEnv;
  const key = variable && (env[variable] ?? '').trim();
  if (variable && !key) return fail('auth', `the environment variable ${variable} is not set`, 'nothing');
  if (/[^ -~]/.test(key))
    return fail('auth', `${variable} holds a line break or another character that no key has`, 'nothing');
  const proxy = findProxy(url, env);
  if (typeof proxy === 'object') return proxy;
  const root = url.origin + (anthropic ? anthropicPath(url.pathname) : compatiblePath(url.pathname));
  return {
    kind: 'address',
    root,
    query: Object.fromEntries(url.searchParams),
    headers: {
      accept: 'application/json',
      'content-type': 'application/json',
      'user-agent': 'harnessie',
      ...(anthropic && { 'anthropic-version': ANTHROPIC_VERSION }),
      ...(key && (anthropic ? { 'x-api-key': key } : { authorization: `Bearer ${key}` })),
    },
    key,
    proxy,
    origin: `${endpoint.provider} ${root} ${endpoint.modelId}`,
    timeoutSeconds: endpoint.timeoutSeconds,
  };
}

function anthropicPath(path: string): string {
  return `${path.replace(/\/+$/, '').replace(/\/v1(\/messages)?$/, '')}/v1`;
}

/** A path that names a version, or the whole route, is taken as written. */
function compatiblePath(path: string): string {
  const trimmed = path.replace(/\/+$/, '');
  const root = trimmed.replace(/\/chat\/completions$/, '');
  return root !== trimmed || /\/v\d/.test(root) ? root : `${root}/v1`;
}
