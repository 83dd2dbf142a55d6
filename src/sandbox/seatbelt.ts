import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Backend, Candidate, Host } from './backend.ts';
import { refuseHosts } from './gateway.ts';
import { type InPlace, runInPlace } from './in-place.ts';
import type { Mount } from './mounts.ts';
import type { Command, Finished, NotStarted, Profile } from './sandbox.ts';
import { supervise } from './supervise.ts';

/** The sysctl list leaves out `kern.procargs2`, which gives away the environment of other processes. */
const BASE = `(version 1)
(deny default)
(allow process-fork process-exec ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64" "kern.version" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/System/Library") (subpath "/System/Volumes/Preboot/Cryptexes")
  (subpath "/Library/Apple") (subpath "/Library/Developer") (subpath "/Library/Frameworks") (subpath "/Library/Java")
  (subpath "/Applications/Xcode.app") (subpath "/private/var/db/timezone") (subpath "/private/var/select")
  (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))`;

const NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.networkd"))`;

export const seatbelt: Backend = {
  name: 'seatbelt',
  program: 'sandbox-exec',
  platforms: ['darwin'],
  install: 'It comes with macOS: put /usr/bin on PATH.',
  listCandidates(program: string, host: Host): Candidate[] {
    const run = (profile: Profile, command: Command, signal: AbortSignal): Promise<Finished | NotStarted> =>
      runInPlace(host, profile, async (plan) => {
        if (profile.hosts) return refuseHosts('Seatbelt');
        const file = join(plan.scratch, 'command.sb');
        writeFileSync(file, writePolicy(plan, profile.network));
        const argv = [program, '-f', file, ...plan.prefix];
        return supervise({ argv, cwd: profile.workspace, leavesStragglers: true }, command, signal);
      });
    const notes = [
      'Seatbelt has no private loopback: with the network off, tests that listen on 127.0.0.1 fail.',
      'Seatbelt cannot end a process that leaves its process group. Such a process stays confined.',
      'Seatbelt runs a fork at its own path, and keeps shared dependency folders read-only.',
    ];
    return [{ sandbox: { name: 'seatbelt', inPlace: true, run }, notes }];
  },
  suggestRemedy: (): string => 'Seatbelt cannot run inside another sandbox. Start Harnessie from a plain terminal.',
};

/** The last matching rule wins, so children, which come later, override their parents. */
function writePolicy({ mounts, links }: InPlace, network: boolean): string {
  const pinned = [...mounts.filter(({ access }) => access === 'write').map(({ source }) => source), ...links];
  return [
    BASE,
    ...(network ? [NETWORK] : []),
    ...mounts.map(describeMount),
    ...pinned.map((path) => `(deny file-write-unlink (literal ${quote(path)}))`),
  ].join('\n');
}

function describeMount({ access, source }: Mount): string {
  const place = `(subpath ${quote(source)})`;
  if (access === 'hide') return `(deny file-read* file-write* ${place})`;
  if (access === 'write') return `(allow file-read* file-write* ${place})`;
  return `(allow file-read* ${place})\n(deny file-write* ${place})`;
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}
