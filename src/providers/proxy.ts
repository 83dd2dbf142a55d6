import type { Failure } from '../core/model.ts';
import { isExempt } from '../core/no-proxy.ts';
import { fail } from './failure.ts';

const LOOPBACK = /^(localhost|.+\.localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1\])$/;

/**
 * The proxy that HTTPS_PROXY names for a URL, if any. Only TLS goes through it, so that it sees no key and no prompt,
 * and a server on this machine is always reached directly.
 */
export function findProxy(url: URL, env: NodeJS.ProcessEnv): string | undefined | Failure {
  const written = (env.https_proxy || env.HTTPS_PROXY || '').trim();
  if (!written || url.protocol !== 'https:' || LOOPBACK.test(url.hostname)) return undefined;
  if (isExempt(url.hostname, url.port || 443, env)) return undefined;
  const proxy = URL.parse(written.includes('://') ? written : `http://${written}`);
  // The value is not repeated: it may hold a password.
  if (!proxy || !/^https?:$/.test(proxy.protocol) || /%(?![0-9a-f]{2})/i.test(proxy.username + proxy.password)) {
    return fail(
      'rejected',
      'HTTPS_PROXY is not an http:// or https:// URL; mend it, or list the host in NO_PROXY',
      'nothing',
    );
  }
  return proxy.href;
}
