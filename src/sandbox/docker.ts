import { randomUUID } from 'node:crypto';
import { type Backend, type Candidate, type Host, makeEmptyFile, withScratch } from './backend.ts';
import { buildEnvironment, listAssignments, PROXIES } from './environment.ts';
import { isFolder, isWithin } from './host-paths.ts';
import { planLayout } from './layout.ts';
import type { Mount } from './mounts.ts';
import { refuseOutlet } from './outlet.ts';
import type { Command, Finished, NotStarted, Profile } from './sandbox.ts';
import { supervise } from './supervise.ts';
import { SYSTEM_FOLDERS, withLoans } from './toolchains.ts';

const ISOLATION = [
  ...['run', '--rm', '--interactive', '--pull=never', '--log-driver=none', '--read-only'],
  ...['--cap-drop=ALL', '--security-opt=no-new-privileges', '--tmpfs=/tmp:exec,mode=1777'],
  '--tmpfs=/tmp/home:exec,mode=1777',
];
/** The client adds proxies from its own settings, logins included, unless they are given. */
const NO_PROXIES = Object.fromEntries(
  [...PROXIES, 'FTP_PROXY', 'ftp_proxy', 'ALL_PROXY', 'all_proxy'].map((name) => [name, '']),
);

export const docker: Backend = {
  name: 'docker',
  program: 'docker',
  platforms: ['linux', 'darwin'],
  suggestInstall: (): string => 'Install Docker, then set HARNESSIE_SANDBOX_IMAGE to an image with your toolchain.',
  listCandidates(program: string, host: Host): Candidate[] | string {
    const image = host.env.HARNESSIE_SANDBOX_IMAGE?.trim();
    if (!image) return 'HARNESSIE_SANDBOX_IMAGE is not set';
    if (!/^\w[\w./:@-]*$/.test(image)) return 'HARNESSIE_SANDBOX_IMAGE is not the name of an image';
    const run = (profile: Profile, command: Command, signal: AbortSignal): Promise<Finished | NotStarted> =>
      runContainer(program, image, host, profile, command, signal);
    const notes = [
      `Commands use the toolchains of ${image}, not this machine's. Shared dependency folders are read-only.`,
    ];
    return [{ sandbox: { name: 'docker', run }, notes }];
  },
  suggestRemedy: (): string =>
    'Start the Docker engine and set HARNESSIE_SANDBOX_IMAGE to an image with your toolchain. ' +
    'Harnessie never pulls one, so run: docker pull "$HARNESSIE_SANDBOX_IMAGE"',
};

function runContainer(
  program: string,
  image: string,
  { env, toolchains }: Host,
  profile: Profile,
  command: Command,
  signal: AbortSignal,
): Promise<Finished | NotStarted> {
  return withScratch(async (scratch) => {
    const refusal = refuseOutlet('docker', profile);
    if (refusal) return refusal;
    const layout = planLayout(profile, { ...toolchains, readable: [], caches: [] }, scratch);
    if (layout.kind === 'not_started') return layout;
    // A virtualenv's base interpreter in the host's /usr would replace the image's own system.
    const mounts = layout.mounts.filter(
      ({ target }) =>
        [profile.mountAt, ...profile.extraReadOnly].some((folder) => isWithin(target, folder)) ||
        !SYSTEM_FOLDERS.some((folder) => isWithin(target, folder)),
    );
    const places = { workspace: profile.mountAt, home: '/tmp/home', temporary: '/tmp', searchPath: [] };
    const proxies = Object.fromEntries(PROXIES.map((name) => [name, env[name]]));
    // The image has tools of its own, so it gets only the variables that do not depend on this machine.
    const bare = withLoans({ env: {}, toolchains: { ...toolchains, home: '/nonexistent' } }, profile).toolchains;
    const { PATH: projectPath = '', ...variables } = {
      ...Object.fromEntries(Object.entries(bare.variables).filter(([, value]) => !value.startsWith('~/'))),
      ...buildEnvironment(proxies, profile, places),
    };
    const name = `harnessie-${randomUUID()}`;
    const argv = [
      ...[program, ...ISOLATION, `--name=${name}`, `--user=${process.getuid?.()}:${process.getgid?.()}`],
      ...(profile.network ? [] : ['--network=none']),
      ...mounts.map((mount) => `--mount=${describeMount(mount, scratch).map(quoteField).join(',')}`),
      ...listAssignments({ ...NO_PROXIES, ...variables }).map((assignment) => `--env=${assignment}`),
      ...[`--workdir=${profile.mountAt}`, '--entrypoint=/bin/sh', image],
      ...['-c', 'export PATH="$0$PATH"; exec "$@"', projectPath && `${projectPath}:`],
    ];
    // A container outlives its client, so it is removed by name.
    const client = Object.entries(env).filter(([key]) => /^(DOCKER_.*|HOME|PATH|XDG_RUNTIME_DIR)$/.test(key));
    return supervise({ argv, env: Object.fromEntries(client), stop: `"$1" rm --force ${name}` }, command, signal);
  });
}

function describeMount({ access, source, target }: Mount, scratch: () => string): string[] {
  if (access === 'hide' && isFolder(source)) return ['type=tmpfs', `target=${target}`, 'readonly'];
  const from = access === 'hide' ? makeEmptyFile(scratch()) : source;
  return ['type=bind', `source=${from}`, `target=${target}`, ...(access === 'write' ? [] : ['readonly'])];
}

/** The value of `--mount` is one CSV record. */
function quoteField(field: string): string {
  return /[",\r\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
}
