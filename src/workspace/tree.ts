import { sha256 } from '../core/hash.ts';
import type { Change, Entry, Tree } from '../core/tree.ts';

/**
 * Trees share structure: a path's hash picks one of 4,096 leaves through three levels of 16 branches.
 * A change copies one route and a diff skips shared nodes, so neither depends on how the folders are laid out.
 * An empty node is `undefined`, which gives equal content an equal shape.
 */
interface Node {
  readonly branches?: readonly (Node | undefined)[];
  readonly entries?: ReadonlyMap<string, Entry>;
  digest?: string;
  size?: number;
  shared?: readonly string[];
  folder?: readonly string[];
}

const LEVELS = 3;
const BRANCHES = 16;
/** Every field of an entry, in the order that stored hashes depend on. */
const FIELDS = ['hash', 'kind', 'mode', 'size', 'target'];
const sorted = new WeakMap<Tree, readonly (readonly [string, Entry])[]>();
let lastSorted: WeakRef<Tree> | undefined;
const roots = new WeakMap<Tree, Node | undefined>();

export const EMPTY_TREE: Tree = makeTree(undefined);

/** Sets each path to `after`, or removes it. The last change to a path wins. */
export function applyChanges(tree: Tree, changes: readonly Change[]): Tree {
  return changes.length === 0 ? tree : makeTree(update(rootOf(tree), changes, 0));
}

/** Sorted by path, so a folder comes before what it holds. */
export function diffTrees(before: Tree, after: Tree): Change[] {
  if (before === EMPTY_TREE) return sortEntries(after).map(([path, entry]) => ({ path, after: entry }));
  const changes: Change[] = [];
  compare(rootOf(before), rootOf(after), changes);
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** `after` with some paths as they were in `before`, and every entry still inside a folder. */
export function revertPaths(before: Tree, after: Tree, paths: Iterable<string>): Tree {
  const reverted = new Set(paths);
  for (const path of [...reverted]) {
    if (!before.get(path)) continue;
    for (const parent of parentsOf(path)) if (after.get(parent)?.kind !== 'folder') reverted.add(parent);
  }
  const tree = applyChanges(
    after,
    [...reverted].map((path) => ({ path, after: before.get(path) })),
  );
  // Only an entry that `before` lacks can be orphaned, or can fill a new folder.
  const added = diffTrees(before, tree).filter((change) => change.after && change.before?.kind !== 'folder');
  const emptied = new Set([...reverted].filter((path) => after.get(path)).flatMap(parentsOf));
  const occupied = new Set<string>();
  const dropped: Change[] = [];
  for (const change of added.reverse()) {
    const parents = parentsOf(change.path);
    const orphan = parents.some((parent) => tree.get(parent)?.kind !== 'folder');
    if (orphan || (!change.before && emptied.has(change.path) && !occupied.has(change.path))) {
      dropped.push({ path: change.path });
    } else for (const parent of parents) occupied.add(parent);
  }
  return applyChanges(tree, dropped);
}

/** By path, so a folder comes before what it holds. */
export function sortEntries(tree: Tree): readonly (readonly [string, Entry])[] {
  let entries = sorted.get(tree);
  if (!entries) {
    // A run's trees differ in few paths, and a list that is nearly in order is sorted in one pass.
    const near = lastSorted?.deref() ?? EMPTY_TREE;
    const changes: Change[] = [];
    compare(rootOf(near), rootOf(tree), changes);
    const changed = new Set(changes.map(({ path }) => path));
    const all = (sorted.get(near) ?? []).filter((entry) => !changed.has(entry[0]));
    for (const { path, after } of changes) if (after) all.push([path, after]);
    entries = all.sort((a, b) => (a[0] < b[0] ? -1 : 1));
    sorted.set(tree, entries);
    lastSorted = new WeakRef(tree);
  }
  return entries;
}

/** The paths of the shared entries. What was found is kept for the trees that are made from this one. */
export function listShared(tree: Tree): readonly string[] {
  return pathsIn(rootOf(tree), 'shared');
}

/** In no order. */
export function listTreeFolders(tree: Tree): readonly string[] {
  return pathsIn(rootOf(tree), 'folder');
}

export function countEntries(tree: Tree): number {
  return sizeOf(rootOf(tree));
}

/** The folders above a path, outermost first, without the root. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end));
  return parents;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a === b) return true;
  if (a?.kind === 'file' && b?.kind === 'file') return a.hash === b.hash && a.mode === b.mode && a.size === b.size;
  return JSON.stringify(a, FIELDS) === JSON.stringify(b, FIELDS);
}

function makeTree(root: Node | undefined): Tree {
  const tree: Tree = {
    get hash(): string {
      return root ? digest(root) : sha256('');
    },
    get(path: string): Entry | undefined {
      const route = routeOf(path);
      let node = root;
      for (let level = 0; level < LEVELS; level++) node = node?.branches?.[branchAt(route, level)];
      return node?.entries?.get(path);
    },
    entries(): (readonly [string, Entry])[] {
      return collect(root, []);
    },
  };
  roots.set(tree, root);
  return tree;
}

function rootOf(tree: Tree): Node | undefined {
  if (!roots.has(tree)) throw new Error('A tree must be built from EMPTY_TREE with applyChanges.');
  return roots.get(tree);
}

/** FNV-1a. Stored hashes depend on it. Paths that collide cost time, never correctness. */
function routeOf(path: string): number {
  let route = 0x811c9dc5;
  for (let i = 0; i < path.length; i++) route = Math.imul(route ^ path.charCodeAt(i), 0x01000193);
  return route ^ (route >>> 16);
}

function branchAt(route: number, level: number): number {
  return (route >>> (4 * level)) % BRANCHES;
}

function update(node: Node | undefined, changes: readonly Change[], level: number): Node | undefined {
  if (changes.length === 0) return node;
  if (level === LEVELS) {
    const entries = new Map(node?.entries);
    for (const { path, after } of changes) {
      if (after) entries.set(path, after);
      else entries.delete(path);
    }
    return entries.size > 0 ? { entries } : undefined;
  }
  const groups = Array.from({ length: BRANCHES }, (): Change[] => []);
  for (const change of changes) groups[branchAt(routeOf(change.path), level)]?.push(change);
  const branches = groups.map((group, index) => update(node?.branches?.[index], group, level + 1));
  return branches.some(Boolean) ? { branches } : undefined;
}

function digest(node: Node): string {
  node.digest ??= sha256(
    node.entries
      ? JSON.stringify(
          [...node.entries].sort((a, b) => (a[0] < b[0] ? -1 : 1)),
          FIELDS,
        )
      : (node.branches ?? []).map((branch) => (branch ? digest(branch) : '')).join(),
  );
  return node.digest;
}

function sizeOf(node: Node | undefined): number {
  if (!node) return 0;
  node.size ??= node.branches?.reduce((sum, branch) => sum + sizeOf(branch), 0) ?? node.entries?.size ?? 0;
  return node.size;
}

function pathsIn(node: Node | undefined, kind: 'shared' | 'folder'): readonly string[] {
  if (!node) return [];
  node[kind] ??=
    node.branches?.flatMap((branch) => pathsIn(branch, kind)) ??
    [...(node.entries ?? [])].filter((entry) => entry[1].kind === kind).map(([path]) => path);
  return node[kind];
}

function collect(node: Node | undefined, entries: (readonly [string, Entry])[]): (readonly [string, Entry])[] {
  for (const branch of node?.branches ?? []) collect(branch, entries);
  for (const entry of node?.entries ?? []) entries.push(entry);
  return entries;
}

function compare(a: Node | undefined, b: Node | undefined, changes: Change[]): void {
  if (a === b) return;
  if (a?.branches || b?.branches) {
    for (let i = 0; i < BRANCHES; i++) compare(a?.branches?.[i], b?.branches?.[i], changes);
    return;
  }
  for (const [path, before] of a?.entries ?? []) {
    const after = b?.entries?.get(path);
    if (!sameEntry(before, after)) changes.push(after ? { path, before, after } : { path, before });
  }
  for (const [path, after] of b?.entries ?? []) if (!a?.entries?.has(path)) changes.push({ path, after });
}

export function pathsOf(changes: readonly Change[]): string[] {
  return changes.map(({ path }) => path);
}
