/**
 * Where a workspace's dependency folders really are. Forks share the original's, read-only. The first networked
 * command in a fork gets a copy that belongs to the run, which every fork then shares, so the original never changes.
 * A contender gets a copy of its own instead, which joins the run's only if that contender is chosen.
 */

import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { sha256 } from '../core/hash.ts';
import { isWithin } from '../sandbox/host-paths.ts';
import type { SharedPath } from '../sandbox/sandbox.ts';
import { lookAt, moveAcross } from '../workspace/disk.ts';
import { isEnvironment, locateDependency } from '../workspace/environments.ts';
import { removeFolder } from '../workspace/open.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChangeServices } from './services.ts';
import type { Workdir } from './workdir.ts';

const copying = new Map<string, Promise<void>>();

type Owner = Pick<ChangeServices, 'scratch' | 'contender'>;

/** Holds the copies that belong to the run, or to one contender. */
function homeOf({ scratch, contender }: Owner): string {
  return contender
    ? join(scratch, 'dependencies', `contender-${sha256(contender).slice(0, 16)}`)
    : join(scratch, 'dependencies');
}

function copyOf(owner: Owner, { origin }: Workspace, path: string): string {
  return join(homeOf(owner), sha256(origin).slice(0, 16), path);
}

/** An empty file, whose time says when a contender's copy was made. */
function stampOf(owner: Owner, path: string): string {
  return join(homeOf(owner), `copied-${sha256(path).slice(0, 16)}`);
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
    const writable = !isGit && installs(path);
    shared.push({ path, source: await findSource(services, workspace, path, writable), writable });
  }
  return shared;
}

async function findSource(
  services: ChangeServices,
  workspace: Workspace,
  path: string,
  writable: boolean,
): Promise<string> {
  const original = originalOf(services, workspace, path);
  if (workspace.root === workspace.origin) return original;
  const [own, runs] = [copyOf(services, workspace, path), copyOf({ scratch: services.scratch }, workspace, path)];
  if (writable && !fs.existsSync(own)) {
    // Times tell who changed what only if every contender's copy is taken from the run's.
    await copyOnce(original, runs);
    await copyOnce(runs, own);
    if (services.contender) fs.writeFileSync(stampOf(services, path), '');
  }
  return [own, runs].find((copy) => fs.existsSync(copy)) ?? original;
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
    const source = workspace.root === workspace.origin ? here : copyOf(services, workspace, path);
    if (source !== here) {
      fs.mkdirSync(dirname(source), { recursive: true });
      moveOver(here, source);
      fs.mkdirSync(here, { recursive: true });
    }
    made.push({ path, source, writable: true });
  }
  return made;
}

/** Gives the run what a contender installed in `workdir`. What other packets have installed meanwhile stays. */
export async function adoptDependencies(contender: Owner, workdir: Workdir): Promise<void> {
  if (!fs.existsSync(homeOf(contender))) return;
  const workspace = await workdir.open();
  for (const path of workspace.sharedPaths) {
    const [own, runs] = [copyOf(contender, workspace, path), copyOf({ scratch: contender.scratch }, workspace, path)];
    if (!fs.existsSync(own)) continue;
    fs.mkdirSync(dirname(runs), { recursive: true });
    const stamp = stampOf(contender, path);
    moveOver(own, runs, lookAt(stamp)?.ctimeMs);
    // Or else a resume would take a copy that was half dropped for one from which packages were removed.
    fs.rmSync(stamp, { force: true });
  }
}

export async function dropDependencies(contender: Owner & { readonly contender: string }): Promise<void> {
  await removeFolder(homeOf(contender));
}

/**
 * Another fork may have installed first, so what is there stays unless this replaces it. If `from` began as a copy of
 * `to`, only what has changed in it since `copiedAt` is carried over, removals included. No link is followed.
 */
function moveOver(from: string, to: string, copiedAt = 0): void {
  const [mine, theirs] = [lookAt(from), lookAt(to)];
  if (mine?.isDirectory() && theirs?.isDirectory()) {
    for (const name of new Set([from, to].flatMap((folder) => fs.readdirSync(folder))))
      moveOver(join(from, name), join(to, name), copiedAt);
    return;
  }
  const isChanged = mine ? !theirs || mine.ctimeMs >= copiedAt : (theirs?.ctimeMs ?? 0) < copiedAt;
  if (!isChanged) return;
  fs.rmSync(to, { recursive: true, force: true });
  if (mine) moveAcross(from, to);
}
