import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isFolder, readSetting } from './host-paths.ts';

/** A token may stand as a URL's user name, so any user in an HTTP URL counts. CI checkouts store theirs as a header. */
const CREDENTIAL = /https?:\/\/[^\s/@]+@|:\/\/[^\s/@:]*:[^\s/@]+@|\bextraheader\s*=|(?:password|pass|token)\s*=/i;
const MAX_SUBMODULE_DEPTH = 12;

/** The config files of a git folder, its worktrees and its submodules that hold a credential. */
export function findGitCredentials(gitDir: string, depth = 0): string[] {
  if (depth > MAX_SUBMODULE_DEPTH || !isFolder(gitDir)) return [];
  const own = ['config', 'config.worktree'].map((name) => join(gitDir, name));
  // A submodule's name may hold slashes, so folders that are not git folders lie between those that are.
  const isGitDir = depth === 0 || readSetting(join(gitDir, 'HEAD')) !== '';
  const below = isGitDir ? ['modules', 'worktrees'] : listFolders(gitDir);
  return [
    ...own.filter((file) => CREDENTIAL.test(readSetting(file))),
    ...below.flatMap((name) => findGitCredentials(join(gitDir, name), depth + 1)),
  ];
}

function listFolders(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));
}
