import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Backend, Candidate, Host } from './backend.ts';
import { isWithin, listFolder, resolveLinks } from './host-paths.ts';
import { runInPlace } from './in-place.ts';
import type { Mount } from './mounts.ts';
import { withOutlet } from './outlet.ts';
import type { Command, Finished, NotStarted, Profile } from './sandbox.ts';
import { CHANNEL, type Handover, supervise } from './supervise.ts';
import { SYSTEM_FOLDERS } from './toolchains.ts';

const ISOLATION = [
  ...['caps.drop all', 'nonewprivs', 'private-dev', 'ipc-namespace', 'dbus-user none', 'dbus-system none'],
  ...['deterministic-shutdown', 'deterministic-exit-code'],
  // It would otherwise cover /var/tmp, and forbid running programs below /var. The rules close both like any folder.
  ...['keep-var-tmp', 'writable-var'],
];
/** firejail replaces or needs these. */
const OWN_FOLDERS = ['/proc', '/dev', '/run/firejail'];
/** An allowlist fails in these, or follows their links and empties `/usr/share`, so their entries are denied instead. */
const DENIED_BY_ENTRY = ['/etc', '/run'];
/** firejail reads these as patterns, macros, comments or line ends, and has no way to quote them. */
const UNQUOTABLE = /[\p{Cc}\\&!?"'<>%^(){}[\];,*$#]|\s\s|\s$/u;

export const firejail: Backend = {
  name: 'firejail',
  program: 'firejail',
  platforms: ['linux'],
  suggestInstall: (): string => 'Install bubblewrap, which confines better, or: sudo apt-get install firejail',
  listCandidates(program: string, host: Host): Candidate[] {
    const confine = (
      profile: Profile,
      command: Command,
      signal: AbortSignal,
      handover?: Handover,
    ): Promise<Finished | NotStarted> =>
      runInPlace(host, profile, async ({ mounts, scratch, prefix }) => {
        const rules = listRules(mounts);
        const unquotable = rules.find(([, path]) => UNQUOTABLE.test(path));
        if (unquotable) {
          return {
            kind: 'not_started',
            detail: `firejail cannot name ${JSON.stringify(unquotable[1])}: use bubblewrap`,
          };
        }
        // Its command line takes only 128 arguments.
        const file = join(scratch, 'command.profile');
        const network = [...(profile.network ? [] : ['net none']), ...(handover ? [`keep-fd ${CHANNEL}`] : [])];
        const lines = [...ISOLATION, ...network, ...rules.map((rule) => rule.join(' '))];
        writeFileSync(file, `${lines.join('\n')}\n`);
        // Where firejail covers the workspace, as in /var/log, it would silently start the command in HOME.
        const enter = ['/bin/sh', '-c', 'cd "$0" && exec "$@"', profile.workspace];
        // setsid keeps a command's `kill 0` away from the supervisor.
        const argv = [program, '--quiet', `--profile=${file}`, '--', ...enter, ...prefix, '/usr/bin/setsid', '--wait'];
        return supervise({ argv, cwd: profile.workspace, handover }, command, signal);
      });
    const run = (profile: Profile, command: Command, signal: AbortSignal): Promise<Finished | NotStarted> =>
      withOutlet(host.env, profile, command, (closed, handover) => confine(closed, command, signal, handover));
    const notes = ['firejail runs a fork at its own path, and keeps installed packages read-only, apart from caches.'];
    return [{ sandbox: { name: 'firejail', inPlace: true, run }, notes, enforcesHosts: true }];
  },
  suggestRemedy: (): string =>
    'firejail must be setuid root, and cannot run inside another sandbox. Install bubblewrap instead.',
};

type Rule = readonly [verb: string, path: string];

function listRules(mounts: readonly Mount[]): Rule[] {
  const shown = mounts.filter(({ access }) => access !== 'hide');
  const kept = [...new Set([...OWN_FOLDERS, '/tmp', ...shown.flatMap(({ source, target }) => [source, target])])];
  const isSystem = (path: string): boolean => SYSTEM_FOLDERS.some((folder) => isWithin(path, folder));
  const roots = shown
    .filter(({ target }) => !mounts.some((other) => other.target !== target && isWithin(target, other.target)))
    .flatMap(({ source, target }) => [source, target])
    .filter((path) => dirname(path) !== '/' && !isSystem(path))
    .filter((path) => !DENIED_BY_ENTRY.some((folder) => isWithin(path, folder)));
  const denied = [
    ...listOthers('/', kept, false),
    ...DENIED_BY_ENTRY.flatMap((folder) => listOthers(folder, kept, true)),
    ...mounts.flatMap(({ access, source }) => (access === 'hide' ? listHidden(source, kept) : [])),
  ];
  return [
    // An allowed path empties the rest of its top folder. One that does not exist does only that.
    ...[...new Set(['/tmp/.harnessie-none', ...roots])].map((path): Rule => ['whitelist', path]),
    // Root owns these, and needs no capability to write in them.
    ['read-only', '/'],
    ...mounts.flatMap(({ access, source }): Rule[] => {
      // A folder that is denied entry by entry would still take new ones.
      if (access === 'hide' && !holdsKept(source, kept)) return [];
      const lock: Rule = ['read-only', source];
      // Locking and unlocking makes a folder a mount point, which cannot be renamed.
      return access === 'write' ? [lock, ['read-write', source]] : [lock];
    }),
    ...denied.map((path): Rule => ['blacklist', path]),
  ];
}

/** Nothing can be allowed below a denied folder, so one that holds a kept path is denied entry by entry. */
function listHidden(path: string, kept: readonly string[]): string[] {
  return holdsKept(path, kept) ? listOthers(path, kept, true) : [path];
}

function holdsKept(path: string, kept: readonly string[]): boolean {
  return kept.some((other) => other !== path && isWithin(other, path));
}

/** The entries that lead to no kept path. Links are left, because denying one denies what it leads to. */
function listOthers(folder: string, kept: readonly string[], deep: boolean): string[] {
  return listFolder(folder)
    .map((name) => join(folder, name))
    .filter((path) => resolveLinks(path) === path && !kept.includes(path))
    .flatMap((path) => {
      if (!kept.some((other) => isWithin(other, path))) return [path];
      return deep ? listOthers(path, kept, deep) : [];
    });
}
