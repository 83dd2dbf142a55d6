/**
 * The one way out for a command with an allowlist. Its network stays unshared. Before it starts, a helper inside opens
 * a port on the private loopback, hands the listening socket to the harness and exits. The proxy then answers on that
 * socket, so nothing is left inside that the command could kill, and no port is open on the host.
 */
import { compileHosts } from '../policy/authority/hosts.ts';
import { readUpstreams } from './host-route.ts';
import type { Command, Finished, NotStarted, Profile } from './sandbox.ts';
import { CHANNEL, type Gateway } from './supervise.ts';

type Outcome = Promise<Finished | NotStarted>;

const HELPER = `const server = require('node:net').createServer().listen(0, '127.0.0.1', () => {
  const port = String(server.address().port);
  process.once('message', () => process.stdout.write(port, () => process.exit()));
  process.once('disconnect', () => process.exit(1));
  process.send('listening', server);
});`;

/** Tools differ in the case that they read, and Yarn reads only its own. */
const PROXY_VARIABLES = [
  'HTTP_PROXY',
  'HTTPS_PROXY',
  'http_proxy',
  'https_proxy',
  'YARN_HTTP_PROXY',
  'YARN_HTTPS_PROXY',
];

/** Takes Node, the helper and the hosts that skip the proxy. The channel is closed before the command starts. */
const OPENING = `port=$(cd / && NODE_CHANNEL_FD=${CHANNEL} "$1" -e "$2" </dev/null) && [ -n "$port" ] ||
  { echo "the proxy for the allowed hosts could not be opened with $1" >&2; exit 1; }
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
export ${PROXY_VARIABLES.map((name) => `${name}="http://127.0.0.1:$port"`).join(' ')}
export NO_PROXY="$3" no_proxy="$3" NODE_USE_ENV_PROXY=1
shift 3; exec "$@" ${CHANNEL}<&-`;

/** Calls `start` with what the profile's hosts need, which is nothing when it has none. */
export async function withGateway(
  env: NodeJS.ProcessEnv,
  profile: Profile,
  { onRefused = (): void => {} }: Command,
  start: (profile: Profile, gateway?: Gateway) => Outcome,
): Outcome {
  if (!profile.hosts) return start(profile);
  const upstreams = readUpstreams(env);
  if (upstreams.kind === 'not_started') return upstreams;
  const rules = compileHosts(profile.hosts);
  const { openProxy } = await import('./host-proxy.ts');
  const proxy = openProxy({ rules, upstreams, onRefused });
  // A loopback name means the sandbox's own, where tests listen, unless the operator listed it.
  const own = ['localhost', '127.0.0.1', '[::1]'].filter((name) => !rules.some(({ host }) => host === name));
  const direct = own.join(',').replace(/[[\]]/g, '');
  const prefix = ['/bin/sh', '-c', OPENING, 'sh', process.execPath, HELPER, direct];
  const closed = { ...profile, network: false, extraReadOnly: [...profile.extraReadOnly, process.execPath] };
  try {
    return await start(closed, { prefix, serve: proxy.serve });
  } finally {
    proxy.close();
  }
}

/** For a backend that cannot hand over a socket from a network of its own. */
export function refuseHosts(backend: string): NotStarted {
  return { kind: 'not_started', detail: `${backend} cannot enforce a list of hosts: use bubblewrap or firejail` };
}
