/**
 * The one way out for a command whose network stays unshared. Before it starts, a helper inside opens a port on the
 * private loopback, hands the listening socket to the harness and exits. The harness then answers on that socket, so
 * nothing is left inside that the command could kill, and no port is open on the host.
 */
import { compileHosts } from '../policy/authority/hosts.ts';
import { readUpstreams } from './host-route.ts';
import type { Command, Finished, NotStarted, Outlet, Profile } from './sandbox.ts';
import { CHANNEL, type Handover } from './supervise.ts';

type Outcome = Promise<Finished | NotStarted>;

const HELPER = `const server = require('node:net').createServer().listen(+process.argv[1], '127.0.0.1', () => {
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

/** Calls `start` with the profile's outlet, with a proxy to its hosts, or with neither. */
export async function withOutlet(
  env: NodeJS.ProcessEnv,
  profile: Profile,
  { onRefused = (): void => {} }: Command,
  start: (profile: Profile, handover?: Handover) => Outcome,
): Outcome {
  const closed = { ...profile, network: false, extraReadOnly: [...profile.extraReadOnly, process.execPath] };
  if (profile.outlet) return start(closed, handOver(profile.outlet));
  if (!profile.hosts) return start(profile);
  const upstreams = readUpstreams(env);
  if (upstreams.kind === 'not_started') return upstreams;
  const rules = compileHosts(profile.hosts);
  const { openProxy } = await import('./host-proxy.ts');
  const proxy = openProxy({ rules, upstreams, onRefused });
  // A loopback name means the sandbox's own, where tests listen, unless the operator listed it.
  const own = ['localhost', '127.0.0.1', '[::1]'].filter((name) => !rules.some(({ host }) => host === name));
  const direct = own.join(',').replace(/[[\]]/g, '');
  const exports = [
    ...PROXY_VARIABLES.map((name) => `${name}="http://127.0.0.1:$port"`),
    `NO_PROXY='${direct}' no_proxy='${direct}' NODE_USE_ENV_PROXY=1`,
  ];
  try {
    return await start(closed, handOver({ port: 0, serve: proxy.serve }, `export ${exports.join(' ')}`));
  } finally {
    proxy.close();
  }
}

/** `announce` is a shell line that can read `$port`. The channel is closed before the command starts. */
function handOver({ port, serve }: Outlet, announce = ':'): Handover {
  const script = `port=$(cd / && NODE_CHANNEL_FD=${CHANNEL} "$1" -e "$2" ${port} </dev/null) && [ -n "$port" ] ||
  { echo "the way out of the sandbox could not be opened with $1" >&2; exit 1; }
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
${announce}
shift 2; exec "$@" ${CHANNEL}<&-`;
  return { prefix: ['/bin/sh', '-c', script, 'sh', process.execPath, HELPER], serve };
}

/** For a backend that cannot hand over a socket from a network of its own. */
export function refuseOutlet(backend: string, { hosts, outlet }: Profile): NotStarted | undefined {
  if (!hosts && !outlet) return undefined;
  const what = outlet ? 'run an outside agent' : 'enforce a list of hosts';
  return { kind: 'not_started', detail: `${backend} cannot ${what}: use bubblewrap or firejail` };
}
