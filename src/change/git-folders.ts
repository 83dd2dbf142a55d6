/** The git folders of a copy in a run on a checkout. The user's own are never shown to it. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Tree } from '../core/tree.ts';
import { followGitPointer } from '../sandbox/git-pointer.ts';
import { isFolder, isWithin, listFolder } from '../sandbox/host-paths.ts';
import type { OwnGitFolder } from '../sandbox/sandbox.ts';
import { lookAt, moveAcross, removeNow } from '../workspace/disk.ts';
import { buildHistory, HISTORY_NAME, historyObjects, startGitFolder } from '../workspace/git/history.ts';
import { findRepositoryHome } from '../workspace/git/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { within } from './recover.ts';
import type { ChangeServices } from './services.ts';

const building = new Map<string, Promise<boolean>>();

/** Holds the git folders of the fork at `root`, out of its tree and its commands' reach. */
function gitFoldersBeside(root: string): string {
  return `${root}.git`;
}

/** Outlasts the forks. */
function keptFoldersOf({ scratch }: ChangeServices, root: string): string {
  return join(scratch, 'stashes', basename(root));
}

function holdsStash(folders: string): boolean {
  return listFolder(folders).some(
    (name) => name.startsWith('agent-') && fs.existsSync(join(folders, name, 'refs/stash')),
  );
}

/** Whether the next command in the fork at `root` will find a stash. */
export function hasStash(services: ChangeServices, root: string): boolean {
  return [gitFoldersBeside(root), keptFoldersOf(services, root)].some(holdsStash);
}

/** A stash is work that no recorded tree holds, so folders with one are put by for a resume. */
export function closeGitFolders(services: ChangeServices, root: string): void {
  const [folders, kept] = [gitFoldersBeside(root), keptFoldersOf(services, root)];
  if (holdsStash(folders)) {
    fs.mkdirSync(dirname(kept), { recursive: true });
    moveAcross(folders, kept);
  } else removeNow(folders);
}

/** An agent's folders last from one command to the next. Each check gets fresh ones, so nothing planted runs in it. */
export async function ownGitFolders(
  services: ChangeServices,
  workspace: Workspace,
  hidden: ReadonlySet<string>,
  user: 'agent' | 'check',
): Promise<OwnGitFolder[]> {
  const [home, kept] = [gitFoldersBeside(workspace.root), keptFoldersOf(services, workspace.root)];
  if (fs.existsSync(kept)) moveAcross(kept, home);
  const folders: OwnGitFolder[] = [];
  for (const path of workspace.sharedPaths.filter((each) => basename(each) === '.git' && !within(hidden, each))) {
    const history = await historyOf(services, workspace.origin, path, hidden);
    if (history === undefined) continue;
    const source = join(home, `${user}-${basename(history)}`);
    if (user === 'check' || !reopen(source)) startGitFolder(history, source);
    folders.push({ path, source, parts: [{ name: HISTORY_NAME, source: historyObjects(history) }] });
  }
  return folders;
}

/** Lets git pack the top history while a fork is written. The first command meets any failure again, and reports it. */
export async function prepareHistory(services: ChangeServices, origin: string, tree: Tree): Promise<void> {
  if (tree.get('.git')?.kind === 'shared') await historyOf(services, origin, '.git', new Set()).catch(() => undefined);
}

/** Clears what the last command may have left in the way. False if there is no git folder left to go on with. */
function reopen(folder: string): boolean {
  if (!lookAt(folder)?.isDirectory()) return false;
  fs.chmodSync(folder, 0o700);
  for (const name of ['index.lock', HISTORY_NAME]) removeNow(join(folder, name));
  return lookAt(join(folder, 'HEAD')) !== undefined;
}

/** Built on first use, beside the forks, so that it goes when they do. Undefined where there is no repository. */
async function historyOf(
  services: ChangeServices,
  origin: string,
  path: string,
  hidden: ReadonlySet<string>,
): Promise<string | undefined> {
  const { checkout, unreadable, objects, scratch } = services;
  if (!checkout) return undefined;
  const prefix = path.slice(0, -'.git'.length);
  // A listed link's target is hidden too, though no pattern names it.
  const targets = new Set([...hidden].filter((each) => ![true, false].some((as) => unreadable.matches(each, as))));
  const key = JSON.stringify([path, checkout.commit, unreadable.patterns, [...targets].sort()]);
  const history = join(scratch, 'forks', 'histories', sha256(key).slice(0, 16));
  if (fs.existsSync(history)) return history;
  if (!isOwnRepository(services, join(origin, path))) return undefined;
  const build = async (): Promise<boolean> => {
    const source = {
      checkout: join(origin, prefix),
      commit: prefix === '' ? checkout.commit : undefined,
      base: await objects.loadTree(checkout.base),
      prefix,
      isHidden: (inner: string, isFolder: boolean): boolean =>
        unreadable.matches(prefix + inner, isFolder) || within(targets, prefix + inner),
    };
    return buildHistory(source, history);
  };
  const work = building.get(history) ?? build().finally(() => building.delete(history));
  building.set(history, work);
  return (await work) ? history : undefined;
}

/** A `.git` can lead to any repository. One elsewhere counts if it points back, or is the one that keeps this run. */
function isOwnRepository({ scratch, project }: ChangeServices, entry: string): boolean {
  const isSelfContained = (): boolean =>
    ['objects', 'refs'].every((name) => lookAt(join(entry, name))?.isDirectory()) && !lookAt(join(entry, 'commondir'));
  if (isFolder(entry) ? isSelfContained() : followGitPointer(entry, project.tools.readOnlyPaths)) return true;
  const home = findRepositoryHome(dirname(entry));
  return home !== undefined && isWithin(scratch, home);
}
