/** Which paths of a workspace no agent may read, by any tool or command. */
import { basename, dirname, join } from 'node:path';
import type { Entry } from '../core/tree.ts';
import { toRecords, tryGit } from '../workspace/git/git.ts';
import { resolveInside } from '../workspace/jail.ts';
import { selectPaths } from '../workspace/path-index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { within } from './recover.ts';
import type { ChangeServices } from './services.ts';

/** The index, and each path as some commit first added it. Names only, so no file content is read. */
const STORED_PATHS = [
  'ls-files -z',
  'log --all --reflog --root -c --diff-filter=A --no-renames --no-relative --name-only --format= -z',
];

const inHistory = new Map<string, Promise<boolean>>();

/** The outermost listed paths, and where listed links lead: a link's name would not hide its target. */
export function hiddenPaths({ unreadable }: ChangeServices, workspace: Workspace): Set<string> {
  if (unreadable.patterns.length === 0) return new Set();
  const isOutermost = (path: string, { kind }: Entry): boolean => {
    const parent = dirname(path);
    const isFolder = kind === 'folder' || kind === 'shared';
    return unreadable.matches(path, isFolder) && (parent === '.' || !unreadable.matches(parent, true));
  };
  const listed = selectPaths(workspace, 'unreadable', isOutermost, unreadable);
  const hidden = new Set<string>();
  for (const path of listed) {
    const target = workspace.tree.get(path)?.kind === 'link' ? resolveInside(workspace, path) : { path };
    if ('path' in target && workspace.tree.get(target.path)) hidden.add(target.path);
  }
  return hidden;
}

export function unreadableTest(
  services: ChangeServices,
  workspace: Workspace,
): (path: string, isFolder?: boolean) => boolean {
  const { unreadable } = services;
  if (unreadable.patterns.length === 0) return () => false;
  const hidden = hiddenPaths(services, workspace);
  return (path, isFolder = workspace.tree.get(path)?.kind === 'folder') =>
    path !== '' && (within(hidden, path) || unreadable.matches(path, isFolder));
}

/** A project's `.git` entries from which `git show` could print a hidden file. A copy's own hold no such file. */
export async function revealingRepositories(
  { unreadable, checkout }: ChangeServices,
  workspace: Workspace,
  hidden: ReadonlySet<string>,
): Promise<string[]> {
  if (checkout || unreadable.patterns.length === 0) return [];
  const revealing: string[] = [];
  for (const entry of workspace.sharedPaths.filter((path) => basename(path) === '.git')) {
    const prefix = entry.slice(0, -'.git'.length);
    const folder = join(workspace.origin, prefix);
    // A listed link's target is hidden too, though no pattern names it.
    const targets = new Set([...hidden].filter((path) => !unreadable.matches(path, true)));
    const key = JSON.stringify([folder, unreadable.patterns, [...targets].sort()]);
    const isHidden = (path: string): boolean =>
      unreadable.matches(prefix + path, false) || within(targets, prefix + path);
    const answer = inHistory.get(key) ?? hasStored(folder, isHidden).catch(() => true);
    inHistory.set(key, answer);
    if (await answer) revealing.push(entry);
  }
  return revealing;
}

/** When git cannot say, the answer is yes. */
async function hasStored(folder: string, isHidden: (path: string) => boolean): Promise<boolean> {
  const answers = await Promise.all(STORED_PATHS.map((question) => tryGit(folder, question.split(' '))));
  return answers.some(({ ok, stdout }) => !ok || toRecords(stdout).some(isHidden));
}
