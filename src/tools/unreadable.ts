/** Which paths of a workspace no agent may read, by any tool or command. */
import { basename, dirname, join } from 'node:path';
import { tryGit } from '../workspace/git.ts';
import { resolveInside } from '../workspace/jail.ts';
import { selectPaths } from '../workspace/path-index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { within } from './recover.ts';
import type { Toolbox } from './toolbox.ts';

const inHistory = new Map<string, Promise<boolean>>();

/** The outermost listed paths, and where listed links lead: a link's name would not hide its target. */
export function hiddenPaths({ unreadable }: Toolbox, workspace: Workspace): Set<string> {
  if (unreadable.patterns.length === 0) return new Set();
  const listed = selectPaths(workspace, 'unreadable', (path, { kind }) => {
    const parent = dirname(path);
    const isFolder = kind === 'folder' || kind === 'shared';
    return unreadable.matches(path, isFolder) && (parent === '.' || !unreadable.matches(parent, true));
  });
  const hidden = new Set<string>();
  for (const path of listed) {
    const target = workspace.tree.get(path)?.kind === 'link' ? resolveInside(workspace, path) : { path };
    if ('path' in target && workspace.tree.get(target.path)) hidden.add(target.path);
  }
  return hidden;
}

export function unreadableTest(toolbox: Toolbox, workspace: Workspace): (path: string, isFolder?: boolean) => boolean {
  const { unreadable } = toolbox;
  if (unreadable.patterns.length === 0) return () => false;
  const hidden = hiddenPaths(toolbox, workspace);
  return (path, isFolder = workspace.tree.get(path)?.kind === 'folder') =>
    path !== '' && (within(hidden, path) || unreadable.matches(path, isFolder));
}

/** The `.git` entries from which `git show` could print a hidden file. */
export async function revealingRepositories(workspace: Workspace, hidden: ReadonlySet<string>): Promise<string[]> {
  const revealing: string[] = [];
  for (const entry of workspace.sharedPaths.filter((path) => basename(path) === '.git')) {
    const prefix = entry.slice(0, -'.git'.length);
    const paths = [...hidden].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    if (paths.length > 0 && (await isStored(join(workspace.origin, prefix), paths.sort()))) revealing.push(entry);
  }
  return revealing;
}

/** When git cannot say, the answer is yes. */
function isStored(folder: string, paths: readonly string[]): Promise<boolean> {
  const ask = async (): Promise<boolean> => {
    const questions = [['ls-files'], ['rev-list', '--all', '--reflog', '--full-history', '-1']];
    const answers = await Promise.all(questions.map((question) => tryGit(folder, [...question, '--', ...paths])));
    return answers.some(({ ok, stdout }) => !ok || stdout.length > 0);
  };
  const key = JSON.stringify([folder, paths]);
  const answer = inHistory.get(key) ?? ask().catch(() => true);
  inHistory.set(key, answer);
  return answer;
}
