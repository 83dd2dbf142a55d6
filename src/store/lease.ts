/**
 * A lease is the kernel's lock on a folder. It ends with its process, however that dies, and a paused holder keeps
 * it, so there is no lock file to go stale and no timeout to guess.
 */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, OperatorError } from '../core/problem.ts';

/** macOS locks as it opens. Node does not name the flags. */
const O_SHLOCK = 0x10;
const O_EXLOCK = 0x20;

export interface Lease {
  release(): void;
}

/** Gives nothing when another process holds the folder. Shared leases keep out only an exclusive one. */
export async function takeLease(folder: string, { shared = false } = {}): Promise<Lease | undefined> {
  // `isLeased` holds the lock for an instant, so one refusal proves nothing.
  for (let tries = 0; tries < 4; tries++) {
    if (tries > 0) await sleep(40);
    const descriptor = lock(folder, shared);
    if (descriptor !== undefined) return { release: () => fs.closeSync(descriptor) };
  }
  return undefined;
}

/** Keeps `clean` out of a home while a run stores what its log does not name yet. */
export async function leaseHome(home: string): Promise<Lease> {
  fs.mkdirSync(home, { recursive: true });
  const lease = await takeLease(home, { shared: true });
  if (lease) return lease;
  throw new OperatorError('home.busy', `harnessie clean is working in ${home}. Wait for it to end, then try again.`);
}

export function isLeased(folder: string): boolean {
  const descriptor = lock(folder);
  if (descriptor !== undefined) fs.closeSync(descriptor);
  return descriptor === undefined;
}

function lock(folder: string, shared = false): number | undefined {
  if (process.platform === 'darwin') {
    try {
      return fs.openSync(folder, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | (shared ? O_SHLOCK : O_EXLOCK));
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return undefined;
      throw error;
    }
  }
  // The lock belongs to the open folder, which we keep after `flock` exits.
  const descriptor = fs.openSync(folder, 'r');
  const { status, stderr } = spawnSync('flock', ['-n', shared ? '-s' : '-x', '3'], {
    stdio: ['ignore', 'ignore', 'pipe', descriptor],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    encoding: 'utf8',
  });
  if (status === 0) return descriptor;
  fs.closeSync(descriptor);
  if (status === 1 && !stderr) return undefined;
  throw new OperatorError(
    'run.no_lock',
    `Cannot lock ${folder}, so a second process could not be kept out: ${stderr?.trim() || 'flock was not found'}. ` +
      'Install util-linux, and keep the project on a local disk. On Windows, use WSL2.',
  );
}
