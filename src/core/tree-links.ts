import { posix } from 'node:path';
import type { Entry, Tree } from './tree.ts';

const MAX_LINKS = 8;

/** Where a path leads. Nowhere, if the way leaves the tree or passes an entry that is barred. */
export function followInTree(
  tree: Tree,
  start: string,
  isBarred: (path: string, entry: Entry) => boolean = () => false,
): string | undefined {
  const names = start.split('/');
  let [at, links] = ['.', 0];
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const path = posix.join(at, name);
    const entry = tree.get(path);
    if (path !== '.' && (!entry || isBarred(path, entry))) return undefined;
    if (entry?.kind !== 'link') at = path;
    else if (++links > MAX_LINKS || posix.isAbsolute(entry.target)) return undefined;
    else names.unshift(...entry.target.split('/'));
  }
  return at;
}
