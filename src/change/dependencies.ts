/**
 * Where a workspace's dependency folders really are. Forks share the original's, read-only. The first networked
 * command in a fork gets a copy that belongs to the run, which every fork then shares, so the original never changes.
 */

import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { sha256 } from '../core/hash.ts';
import { isWithin } from '../sandbox/host-paths.ts';
import type { SharedPath } from '../sandbox/sandbox.ts';
import { moveAcross } from '../workspace/disk.ts';
import { isEnvironment, locateDependency } from '../workspace/environments.ts';
import { removeFolder } from '../workspace/open.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChangeServices } from './services.ts';

const copying = new Map<string, Promise<void>>();

function runCopyOf({ scratch }: ChangeServices, { origin }: Workspace, path: string): string {
  return join(scratch, 'dependencies', sha256(origin).slice(0, 16), path);
}

/** Only in a checkout is a link the operator's own. In a project's workspace, a command may have made it. */
function originalOf({ checkout }: ChangeServices, { origin }: Workspace, path: string): string {
  return checkout ? locateDependency(origin, path) : join(origin, path);
}

/** The programs in an environment name their interpreter by its real path, so it is shown there too. */
export function listOutlying(services: ChangeServices, workspace: Workspace): string[] {
  return workspace.sharedPaths
    .map((path) => originalOf(services, workspace, path))
    .filter((folder) => !isWithin(folder, workspace.origin) && isEnvironment(folder));
}

/** Dependencies are not in the diff, so only a command that may install them may change them. */
export async function sharedPathsOf(
  services: ChangeServices,
  workspace: Workspace,
  installs: (path: string) => boolean,
): Promise<SharedPath[]> {
  const shared: SharedPath[] = [];
  for (const path of workspace.sharedPaths) {
    const isGit = basename(path) === '.git';
    if (isGit && services.checkout) continue;
    const original = originalOf(services, workspace, path);
    const writable = !isGit && installs(path);
    const copy = workspace.root === workspace.origin ? undefined : runCopyOf(services, workspace, path);
    if (copy && writable) await copyOnce(original, copy);
    shared.push({ path, source: copy && fs.existsSync(copy) ? copy : original, writable });
  }
  return shared;
}

export async function copyOnce(original: string, copy: string): Promise<void> {
  const make = async (): Promise<void> => {
    const partial = `${copy}.partial`;
    await removeFolder(partial);
    fs.mkdirSync(dirname(copy), { recursive: true });
    if (fs.existsSync(original)) await promisify(execFile)('cp', ['-a', fs.realpathSync(original), partial]);
    else fs.mkdirSync(partial);
    fs.renameSync(partial, copy);
  };
  if (fs.existsSync(copy)) return;
  const work = copying.get(copy) ?? make().finally(() => copying.delete(copy));
  copying.set(copy, work);
  await work;
}

/** Moves the dependency folders that a command has just made in a fork to where other forks find them. */
export async function shareNewDependencies(
  services: ChangeServices,
  workspace: Workspace,
  known: readonly SharedPath[],
): Promise<SharedPath[]> {
  const made: SharedPath[] = [];
  const isNew = (path: string): boolean => basename(path) !== '.git' && !known.some((shared) => shared.path === path);
  for (const path of workspace.sharedPaths.filter(isNew)) {
    const here = join(workspace.root, path);
    const source = workspace.root === workspace.origin ? here : runCopyOf(services, workspace, path);
    if (source !== here) {
      fs.mkdirSync(dirname(source), { recursive: true });
      moveOver(here, source);
      fs.mkdirSync(here, { recursive: true });
    }
    made.push({ path, source, writable: true });
  }
  return made;
}

/** Another fork may have installed first, so what is there stays unless this replaces it. No link is followed. */
function moveOver(from: string, to: string): void {
  if ([from, to].every((path) => fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory())) {
    for (const name of fs.readdirSync(from)) moveOver(join(from, name), join(to, name));
    return;
  }
  fs.rmSync(to, { recursive: true, force: true });
  moveAcross(from, to);
}
