import type { Entry, Tree } from '../core/tree.ts';
import { diffTrees, EMPTY_TREE } from './tree.ts';
import type { Workspace } from './workspace.ts';

interface Index {
  tree: Tree;
  readonly paths: Set<string>;
}

const indexes = new WeakMap<object, Map<string, Index>>();

/**
 * The paths of a workspace's tree that pass a test. After the first call with a `name`, only changed paths are
 * tested, so `name` must cover all that the test depends on. Workspaces whose test has one `owner` share that work.
 */
export function selectPaths(
  workspace: Workspace,
  name: string,
  test: (path: string, entry: Entry) => boolean,
  owner: object = workspace,
): ReadonlySet<string> {
  const named = indexes.get(owner) ?? new Map<string, Index>();
  const index = named.get(name) ?? { tree: EMPTY_TREE, paths: new Set<string>() };
  indexes.set(owner, named.set(name, index));
  for (const { path, after } of diffTrees(index.tree, workspace.tree)) {
    if (after && test(path, after)) index.paths.add(path);
    else index.paths.delete(path);
  }
  index.tree = workspace.tree;
  return index.paths;
}
