import fs from 'node:fs';
import { resolve } from 'node:path';
import { OperatorError } from '../core/problem.ts';
import type { Change, Entry, Tree } from '../core/tree.ts';
import { listNames, lookAt, removeNow, withinParents } from './disk.ts';
import { fillFolder } from './fill.ts';
import { makeLitterTest, removeChangedSince } from './litter.ts';
import { moveShared, restoreTree } from './restore.ts';
import type { Spare } from './take-over.ts';
import { applyChanges, diffTrees, EMPTY_TREE, listShared, listTreeFolders, parentsOf, sameEntry } from './tree.ts';
import { describe, identify, type Site, walk } from './walk.ts';
import { makeWatch } from './watch.ts';
import type { Author, Filling, Objects, Workspace } from './workspace.ts';

interface Place {
  readonly root: string;
  readonly objects: Objects;
  readonly litter: readonly string[];
}

/** Does not look at the folder: `tree` starts as `known`, and the caller snapshots next. */
export async function openWorkspace(
  options: Place & {
    readonly origin?: string;
    readonly known?: Tree;
    /** Spares the first snapshot from reading what was just written. */
    readonly filling?: Filling;
    /** For a folder that is only ever read: no file in it is a leftover of ours, whatever its name. */
    readonly keepsTemporaries?: boolean;
  },
): Promise<Workspace> {
  const { objects, filling } = options;
  const root = resolveFolder(options.root);
  const origin = resolveFolder(options.origin ?? root);
  const isLitter = makeLitterTest(root, options.litter);
  const site: Site = {
    root,
    origin,
    objects,
    isLitter,
    readings: new Map(),
    filled: filling?.files,
    sharedHomes: new Map(),
  };
  const watch = makeWatch(root, isLitter, (path) => isRecorded(site, tree, path));
  let tree = options.known ?? EMPTY_TREE;
  let sweeps = !options.keepsTemporaries;

  async function adopt(next: Tree): Promise<Tree> {
    const previous = tree;
    tree = next;
    await objects.saveTree(next, previous);
    return next;
  }

  /** A renamed folder takes its `.git` or dependencies along, and only a rename brings them back. */
  async function bringSharedHome(target: Tree): Promise<void> {
    for (const path of listShared(tree).filter((candidate) => target.get(candidate)?.kind !== 'shared')) {
      const stats = lookAt(`${root}/${path}`);
      const home = stats && site.sharedHomes.get(identify(path, stats));
      if (!home || target.get(home)?.kind !== 'shared' || !moveShared(root, path, home)) continue;
      await adopt(applyChanges(tree, [{ path }, ...lookAlong(site, tree, home)]));
    }
  }

  function visitUntracked(visit: (path: string) => unknown): void {
    for (const prefix of ['', ...listTreeFolders(tree).map((path) => `${path}/`)]) {
      withinParents(root, `${prefix}.`, () => {
        for (const name of listNames(`${root}/${prefix}`)) if (!tree.get(prefix + name)) visit(prefix + name);
      });
    }
  }

  await objects.saveTree(tree);
  return {
    root,
    origin,
    filling,
    get tree(): Tree {
      return tree;
    },
    get sharedPaths(): string[] {
      return listShared(tree).toSorted();
    },
    async snapshot(author: Author): Promise<Tree> {
      return watch.around((witness) => {
        // Only the first walk can meet what a killed process left. Later, such a name is a file like any other.
        const changes = walk(site, tree, author, sweeps, witness);
        sweeps = false;
        return adopt(applyChanges(tree, changes));
      });
    },
    mayHaveChanged: async (): Promise<boolean> => root !== origin || watch.mayHaveChanged(),
    close: watch.close,
    snapshotPath: async (path: string): Promise<Tree> => adopt(applyChanges(tree, lookAlong(site, tree, path))),
    async restore(target: Tree): Promise<Change[]> {
      const start = tree;
      await bringSharedHome(target);
      return diffTrees(start, await adopt(restoreTree(site, tree, target)));
    },
    async discardLitter(since: number): Promise<void> {
      visitUntracked((path) => isLitter(path) && removeChangedSince(`${root}/${path}`, since));
    },
    listUntracked(): string[] {
      const paths: string[] = [];
      visitUntracked((path) => paths.push(path));
      return paths;
    },
    isCache: (path: string): boolean => parentsOf(path).some((parent) => !tree.get(parent) && isLitter(parent)),
  };
}

/** Empties `root` and fills it with `tree`. Shared entries become empty placeholders. A `spare` is used up. */
export async function forkWorkspace(
  options: Place & { readonly origin: string; readonly tree: Tree; readonly spare?: Spare },
): Promise<Workspace> {
  const origin = resolveFolder(options.origin);
  if (lookAt(options.root)?.isDirectory() && `${origin}/`.startsWith(`${resolveFolder(options.root)}/`)) {
    throw new Error(`A fork at ${options.root} would erase its origin.`);
  }
  await removeFolder(options.root);
  await options.objects.saveTree(options.tree);
  const { made: known, filling } = await fillFolder(options.root, options.objects, options.tree, options.spare);
  await options.objects.saveTree(known, options.tree);
  const fork = await openWorkspace({ ...options, known, filling });
  await fork.restore(options.tree);
  return fork;
}

/** Also removes read-only folders. A missing path is fine. */
export async function removeFolder(path: string): Promise<void> {
  removeNow(resolve(path));
}

function resolveFolder(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })?.isDirectory()) return fs.realpathSync(path);
  throw new OperatorError('workspace.missing', `The workspace ${path} is not a folder.`, {
    next: 'Create it, then run the command again.',
  });
}

/** A folder may be a new one that is not watched, and a file with a second name can be written unseen. */
function isRecorded(site: Site, tree: Tree, path: string): boolean {
  if (lookAlong(site, tree, path).length > 0) return false;
  const kind = tree.get(path)?.kind;
  if (kind !== 'file') return kind === undefined || kind === 'link';
  let names: number | undefined;
  withinParents(site.root, path, () => {
    names = lookAt(`${site.root}/${path}`)?.nlink;
  });
  return names === 1;
}

/** The changes at a path and its parents. It stops at the first of them that is not a tracked folder. */
function lookAlong(site: Site, tree: Tree, target: string): Change[] {
  if (target.split('/').some((name) => name === '' || name === '.' || name === '..')) {
    throw new Error(`${JSON.stringify(target)} is not a workspace path.`);
  }
  const now = Date.now();
  const changes: Change[] = [];
  for (const path of [...parentsOf(target), target]) {
    const before = tree.get(path);
    let after = undefined as Entry | undefined;
    withinParents(site.root, path, () => {
      const stats = lookAt(`${site.root}/${path}`);
      after = stats && describe(site, path, stats, before, 'command', now);
    });
    if (!sameEntry(before, after)) changes.push({ path, after });
    if (after?.kind === 'folder') continue;
    if (before?.kind === 'folder') {
      for (const [inner] of tree.entries()) if (inner.startsWith(`${path}/`)) changes.push({ path: inner });
    }
    break;
  }
  return changes;
}
