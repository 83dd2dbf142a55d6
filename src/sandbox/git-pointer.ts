import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isWithin, readSetting, resolveLinks } from './host-paths.ts';

export interface GitFolders {
  readonly gitDir: string;
  /** Where the objects and refs are. It differs only for a linked worktree. */
  readonly common: string;
}

/**
 * The git folder that a `.git` file leads to, or undefined when it neither points back nor lies in an allowed folder.
 * Without that check, one line in a file would make any repository on the machine readable.
 */
export function followGitPointer(file: string, allowed: readonly string[]): GitFolders | undefined {
  const named = /^gitdir: (.+)$/.exec(readSetting(file))?.[1];
  if (named === undefined) return undefined;
  const checkout = dirname(file);
  const gitDir = resolveLinks(resolve(checkout, named));
  if (gitDir === undefined || !existsSync(join(gitDir, 'HEAD'))) return undefined;
  const follow = (path: string | undefined): string | undefined =>
    path ? resolveLinks(resolve(gitDir, path)) : undefined;

  const common = follow(readSetting(join(gitDir, 'commondir'))) ?? gitDir;
  const folders = { gitDir, common };
  if (allowed.some((folder) => isWithin(gitDir, resolve(folder)))) return folders;
  if (!existsSync(join(common, 'objects'))) return undefined;
  if (common !== gitDir) {
    const isWorktree = dirname(gitDir) === join(common, 'worktrees');
    return isWorktree && follow(readSetting(join(gitDir, 'gitdir'))) === file ? folders : undefined;
  }
  const worktree = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(readSetting(join(gitDir, 'config')))?.[1];
  return follow(worktree) === checkout ? folders : undefined;
}
