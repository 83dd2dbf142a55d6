import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Backend, Candidate, Host } from './backend.ts';
import { resolveLinks } from './host-paths.ts';
import { type InPlace, runInPlace } from './in-place.ts';
import type { Mount } from './mounts.ts';
import { refuseOutlet } from './outlet.ts';
import type { Command, Finished, NotStarted, Profile } from './sandbox.ts';
import { supervise } from './supervise.ts';

/**
 * The sysctl list leaves out `kern.procargs2`, which gives away the environment of other processes. Java reads
 * `kern.grade_cputype` by a call that counts as a write, and Python's process pools read `kern.sysv.semmns`.
 * Only a terminal that the command opened itself carries the pty extension.
 */
const BASE = `(version 1)
(deny default)
(allow process-fork process-exec ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64" "kern.version" "vm.loadavg")
  (sysctl-name "kern.sysv.semmns"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/") (subpath "/System/Library") (subpath "/System/Volumes/Preboot/Cryptexes")
  (subpath "/Library/Apple") (subpath "/Library/Developer") (subpath "/Library/Frameworks") (subpath "/Library/Java")
  (subpath "/Applications/Xcode.app") (subpath "/private/var/db/timezone") (subpath "/private/var/select")
  (literal "/private/var/db/xcode_select_link") (literal "/Library/Preferences/com.apple.dt.Xcode.plist")
  (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))`;

/** The loopback is the host's own. A command may listen there, but a connection could reach any local service. */
const LISTEN = '(allow network-bind network-inbound (local ip "localhost:*"))';

/** F_MAKECOMPRESSED and F_TRANSFEREXTENTS alter a file through a descriptor that was opened only for reading. */
const NO_FCNTL_WRITES = '(deny system-fcntl (fcntl-command 80 110))';

/** Where `xcode-select` keeps its choice, on newer and older systems. */
const DEVELOPER_LINKS = ['/private/var/select/developer_dir', '/private/var/db/xcode_select_link'];

/** TLS needs `com.apple.SecurityServer`. It also serves the keychain, so it is closed while the network is off. */
const NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.networkd")
  (global-name "com.apple.SecurityServer"))`;

export const seatbelt: Backend = {
  name: 'seatbelt',
  program: 'sandbox-exec',
  platforms: ['darwin'],
  suggestInstall: (): string => 'It comes with macOS: put /usr/bin on PATH.',
  listCandidates(program: string, host: Host): Candidate[] {
    const developer = findDeveloperFolder(host.env);
    const run = (profile: Profile, command: Command, signal: AbortSignal): Promise<Finished | NotStarted> =>
      runInPlace(host, profile, async (plan) => {
        const refusal = refuseOutlet('Seatbelt', profile);
        if (refusal) return refusal;
        const file = join(plan.scratch, 'command.sb');
        writeFileSync(file, writePolicy(plan, profile.network, developer));
        const choice = developer && host.env.DEVELOPER_DIR ? [`DEVELOPER_DIR=${developer}`] : [];
        const argv = [program, '-f', file, ...plan.prefix, ...choice];
        return supervise({ argv, cwd: profile.workspace, leavesStragglers: true }, command, signal);
      });
    const notes = [
      'Seatbelt has no private loopback: with the network off, tests can listen on 127.0.0.1 but not connect to it.',
      'Seatbelt cannot end a process that leaves its process group. Such a process stays confined.',
      'Seatbelt runs a fork at its own path, and keeps installed packages read-only, apart from caches.',
    ];
    return [{ sandbox: { name: 'seatbelt', inPlace: true, run }, notes }];
  },
  suggestRemedy: (): string => 'Seatbelt cannot run inside another sandbox. Start Harnessie from a plain terminal.',
};

/** Apple's `git`, `python3` and `cc` only start the real programs in this folder. */
function findDeveloperFolder(env: NodeJS.ProcessEnv): string | undefined {
  return [env.DEVELOPER_DIR || [], DEVELOPER_LINKS]
    .flat()
    .flatMap((path) => resolveLinks(path) ?? [])
    .find((folder) => /\.app(\/Contents\/Developer)?$|\/CommandLineTools$/.test(folder));
}

/** The last matching rule wins, so children, which come later, override their parents. */
function writePolicy({ mounts, links }: InPlace, network: boolean, developer: string | undefined): string {
  const pinned = [...mounts.filter(({ access }) => access === 'write').map(({ source }) => source), ...links];
  return [
    BASE,
    network ? NETWORK : LISTEN,
    // Xcode's programs load frameworks from the rest of the application.
    ...(developer ? [`(allow file-read* (subpath ${quote(developer.replace(/\/Contents\/Developer$/, ''))}))`] : []),
    ...mounts.map(describeMount),
    ...pinned.map((path) => `(deny file-write-unlink (literal ${quote(path)}))`),
    NO_FCNTL_WRITES,
  ].join('\n');
}

function describeMount({ access, source }: Mount): string {
  const place = `(subpath ${quote(source)})`;
  if (access === 'hide') return `(deny file-read* file-write* ${place})`;
  if (access === 'write') {
    return `(allow file-read* file-write* ${place})
(allow network-bind network-inbound (local unix-socket ${place}))
(allow network-outbound (remote unix-socket ${place}))`;
  }
  return `(allow file-read* ${place})\n(deny file-write* ${place})`;
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}
