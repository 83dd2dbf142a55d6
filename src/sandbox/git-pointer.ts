import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isWithin, readSetting, resolveLinks } from './host-paths.ts';

/**
 * The folders that a `.git` file leads to, or undefined when they do not point back at it.
 * Without that check, one line in a file would make any repository on the machine readable.
 */
export function followGitPointer(file: string, allowed: readonly string[]): string[] | undefined {
  const named = /^gitdir: (.+)$/.exec(readSetting(file))?.[1];
  if (named === undefined) return undefined;
  const checkout = dirname(file);
  const spelt = resolve(checkout, named);
  const gitDir = resolveLinks(spelt);
  if (gitDir === undefined || !existsSync(join(gitDir, 'HEAD'))) return undefined;
  if (allowed.some((folder) => isWithin(gitDir, folder))) return [];
  const follow = (path: string | undefined): string | undefined =>
    path ? resolveLinks(resolve(gitDir, path)) : undefined;

  const common = follow(readSetting(join(gitDir, 'commondir')));
  if (common !== undefined) {
    const isWorktree = dirname(gitDir) === join(common, 'worktrees') && existsSync(join(common, 'objects'));
    if (!isWorktree || follow(readSetting(join(gitDir, 'gitdir'))) !== file) return undefined;
    return spelt === gitDir ? [common] : [common, dirname(dirname(spelt))].filter((at) => resolveLinks(at) === common);
  }
  const worktree = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(readSetting(join(gitDir, 'config')))?.[1];
  return existsSync(join(gitDir, 'objects')) && follow(worktree) === checkout ? [spelt] : undefined;
}
