import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Backend, type Candidate, type Host, makeEmptyFile, withScratch } from './backend.ts';
import { buildEnvironment, GIT_DEFAULTS } from './environment.ts';
import { furnishHome, placeVariables } from './home.ts';
import { isFolder, isWithin } from './host-paths.ts';
import { planLayout } from './layout.ts';
import { withMirrors } from './mirror.ts';
import { type Mount, sortMounts } from './mounts.ts';
import { withOutlet } from './outlet.ts';
import type { Command, Finished, NotStarted, Profile } from './sandbox.ts';
import { type Handover, supervise } from './supervise.ts';
import { SYSTEM_FOLDERS, type Toolchains, withLoans } from './toolchains.ts';

interface Features {
  readonly overlays: boolean;
  readonly proc: boolean;
}

const HOME = '/tmp/home';
const ISOLATION = [
  ...['--unshare-user-try', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--cap-drop', 'ALL', '--die-with-parent', '--new-session'],
  // With our shell as the init, bubblewrap exits only after the kernel has ended every other process.
  ...['--as-pid-1', '--info-fd', '4'],
];

const CONTAINER_OPTIONS = ['seccomp', 'apparmor', 'systempaths'].map((name) => `--security-opt=${name}=unconfined`);
const CONTAINER_REMEDY =
  "A container's default profiles keep bubblewrap from making namespaces. In .devcontainer/devcontainer.json, add " +
  `"runArgs": ${JSON.stringify(CONTAINER_OPTIONS)} and rebuild the container. docker run takes the same options.`;
const HOST_SWITCH = 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0';

export const bubblewrap: Backend = {
  name: 'bubblewrap',
  program: 'bwrap',
  platforms: ['linux'],
  suggestInstall: (env: NodeJS.ProcessEnv): string =>
    isContainer(env)
      ? `Install it: sudo apt-get update && sudo apt-get install bubblewrap. ${CONTAINER_REMEDY}`
      : 'Install it: sudo apt-get install bubblewrap (or dnf install, pacman -S, apk add).',
  listCandidates: (program: string, host: Host): Candidate[] =>
    [true, false].flatMap((proc) => [true, false].map((overlays) => offer(program, host, { overlays, proc }))),
  suggestRemedy(problem: string, env: NodeJS.ProcessEnv): string {
    const container = isContainer(env) ? CONTAINER_REMEDY : undefined;
    if (/RTM_NEWADDR|uid map/.test(problem)) {
      if (container) return `${container} If that is done, run this on an Ubuntu host: ${HOST_SWITCH}`;
      return (
        "AppArmor keeps bubblewrap from using namespaces. Load the distribution's profile for it: " +
        'sudo apt-get install apparmor-profiles && ' +
        'sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && ' +
        'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict'
      );
    }
    if (container) return container;
    return 'bubblewrap needs user namespaces. Check that this is above 0: sysctl user.max_user_namespaces';
  },
};

function isContainer(env: NodeJS.ProcessEnv): boolean {
  const variables = ['REMOTE_CONTAINERS', 'CODESPACES', 'DEVCONTAINER', 'container'];
  return variables.some((name) => env[name]) || ['/.dockerenv', '/run/.containerenv'].some((path) => existsSync(path));
}

function offer(program: string, host: Host, features: Features): Candidate {
  let overlaysWorked = false;
  const confine = (
    profile: Profile,
    command: Command,
    signal: AbortSignal,
    handover?: Handover,
  ): Promise<Finished | NotStarted> =>
    withScratch(async (scratch) => {
      const lent = withLoans(host, profile);
      const layout = planLayout(profile, lent.toolchains, scratch);
      if (layout.kind === 'not_started') return layout;
      const start = (using: Features): Promise<Finished | NotStarted> => {
        const run = (mounts: readonly Mount[]): Promise<Finished | NotStarted> => {
          const argv = [program, ...listArguments(lent, profile, mounts, using, scratch), '--'];
          return supervise({ argv, reportsInit: true, handover }, command, signal);
        };
        return using.overlays ? run(layout.mounts) : withMirrors(profile, layout.mounts, scratch, run);
      };
      const result = await start(features);
      // Some file systems cannot lie under an overlay. A mirror confines no less. The probe must see the failure.
      const mayRetry = features.overlays && overlaysWorked && result.kind === 'not_started';
      overlaysWorked ||= result.kind === 'finished';
      return mayRetry ? start({ ...features, overlays: false }) : result;
    });
  const run = (profile: Profile, command: Command, signal: AbortSignal): Promise<Finished | NotStarted> =>
    withOutlet(host.env, profile, command, (closed, handover) => confine(closed, command, signal, handover));
  const notes = [
    ...(features.overlays
      ? []
      : ['Overlays do not work here, so installed packages are read-only, apart from caches.']),
    ...(features.proc ? [] : ['A private /proc cannot be mounted here, so commands run with no /proc.']),
  ];
  return {
    sandbox: { name: 'bubblewrap', overlays: features.overlays, run },
    notes,
    enforcesHosts: true,
    lacksProc: !features.proc,
  };
}

function listArguments(
  { env, toolchains }: Host,
  profile: Profile,
  mounts: readonly Mount[],
  features: Features,
  scratch: () => string,
): string[] {
  const home = profile.home?.target ?? HOME;
  const places = { workspace: profile.mountAt, home, temporary: '/tmp', searchPath: toolchains.searchPath };
  const variables = { ...placeVariables(toolchains, home), ...buildEnvironment(env, profile, places) };
  const steps = sortMounts([
    { target: '/tmp', flags: ['--tmpfs', '/tmp'] },
    ...mounts.map((mount) => ({ target: mount.target, flags: describeMount(mount, profile, features, scratch) })),
  ]);
  const hiddenFolders = mounts.filter(({ access, source }) => access === 'hide' && isFolder(source));
  return [
    ...ISOLATION,
    ...(profile.network ? [] : ['--unshare-net']),
    // Root owns the kernel's settings even with no capabilities.
    ...(features.proc ? ['--proc', '/proc', '--remount-ro', '/proc'] : []),
    ...['--dev', '/dev'],
    ...steps.flatMap(({ flags }) => flags),
    ...['--dir', home],
    ...['--ro-bind', GIT_DEFAULTS.source, join(home, GIT_DEFAULTS.name)],
    ...describeHome(toolchains, home, scratch),
    ...[...hiddenFolders.map(({ target }) => target), '/'].flatMap((target) => ['--remount-ro', target]),
    ...Object.entries(variables).flatMap(([name, value]) => ['--setenv', name, value]),
    ...['--chdir', profile.mountAt],
  ];
}

function describeHome(toolchains: Toolchains, home: string, scratch: () => string): string[] {
  const files = Object.keys(toolchains.homeFiles);
  if (files.length > 0) furnishHome({ ...toolchains, homeLinks: {} }, join(scratch(), 'home'));
  return [
    ...files.flatMap((name) => ['--bind', join(scratch(), 'home', name), join(home, name)]),
    ...Object.entries(toolchains.homeLinks).flatMap(([name, target]) => ['--symlink', target, join(home, name)]),
  ];
}

function describeMount(
  { access, source, target }: Mount,
  profile: Profile,
  features: Features,
  scratch: () => string,
): string[] {
  if (access === 'hide') {
    if (isFolder(source)) return ['--tmpfs', target];
    // The device needs no scratch folder, but git fails on one in a working tree.
    if (!isWithin(target, profile.mountAt)) return ['--dev-bind', '/dev/null', target];
    return ['--ro-bind', makeEmptyFile(scratch()), target];
  }
  // A link is cheaper than a mount.
  if (SYSTEM_FOLDERS.includes(target) && source === `/usr${target}`) return ['--symlink', source.slice(1), target];
  if (access === 'throwaway' && features.overlays) return ['--overlay-src', source, '--tmp-overlay', target];
  return [access === 'write' ? '--bind' : '--ro-bind', source, target];
}
