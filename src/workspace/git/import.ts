/** A checkout or a commit as a stored tree. The user's index, HEAD and files are only read. */

import fs from 'node:fs';
import { relative, resolve } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import type { Entry, Tree } from '../../core/tree.ts';
import { lookAt } from '../disk.ts';
import { applyChanges, diffTrees, EMPTY_TREE, parentsOf } from '../tree.ts';
import type { Objects } from '../workspace.ts';
import type { Filters } from './filters.ts';
import { type Collected, gather, lend } from './gather.ts';
import { findCommit, toRecords } from './git.ts';
import { findRepository, type Repository } from './repository.ts';
import { type Git, openGit } from './session.ts';
import type { Carried } from './status.ts';
import { readStatus } from './status.ts';

interface ImportOptions {
  /** Spares finding it again. */
  readonly repository?: Repository;
  /** In place of HEAD. The checkout then only lends its dependencies, and nothing uncommitted is taken. */
  readonly commit?: string;
  readonly uncommitted: 'include' | 'ignore';
  /** Ignored files and folders to take along, relative to the root. */
  readonly includeIgnored: readonly string[];
  readonly isUnreadable: (path: string, isFolder: boolean) => boolean;
}

/** Safe to store as JSON. */
export interface Imported {
  /** The commit that a branch starts from. */
  readonly head: string;
  /** The hash of the saved tree to work from. */
  readonly base: string;
  /** Staged, unstaged and deleted paths and new source, whether or not they were taken along. */
  readonly uncommitted: readonly string[];
  /** What must be committed first for a branch to hold `base`. */
  readonly carried: readonly Carried[];
  /** Ignored and unreadable paths that are not in `base`, and files whose local edits are not. */
  readonly leftOut: readonly string[];
  /** Submodules and other repositories inside this one. */
  readonly nested: readonly string[];
  /** The ignored paths that the operator named. */
  readonly included?: readonly string[];
  readonly filters?: Filters;
  /** Files that `base` holds in their encrypted form. */
  readonly encrypted?: readonly string[];
  /** The repository's ignore rules, as the lines of one `.gitignore` at the root. */
  readonly litter: readonly string[];
}

/** What never leaves a checkout unasked. A folder that is untracked as a whole ends in `/`. */
export interface LeftBehind {
  readonly untracked: readonly string[];
  readonly privateEdits: readonly string[];
  readonly unconverted: readonly string[];
  readonly keptEncrypted: readonly string[];
}

/** `base` and `behind` are of the part that lies below `root`. The other paths start from the top of the checkout. */
export async function importCheckout(
  root: string,
  objects: Objects,
  options: ImportOptions,
): Promise<{ readonly imported: Imported; readonly behind: LeftBehind }> {
  const git = await openCheckout(root, options.repository);
  const isElsewhere = options.commit !== undefined;
  const head = options.commit ?? (await findCommit(git.root, 'HEAD'));
  if (!head) {
    throw new OperatorError('git.no_commits', `${git.root} has no commit yet for a branch to start from.`, {
      next: 'git add -A && git commit -m "Start"',
    });
  }
  const status = await readStatus(git);
  const [conflict] = status.conflicts;
  if (conflict !== undefined && !isElsewhere) {
    const more = status.conflicts.size > 1 ? ` and ${status.conflicts.size - 1} more` : '';
    throw new OperatorError('git.conflicts', `There are unresolved conflicts in ${JSON.stringify(conflict)}${more}.`, {
      next: 'Resolve or abort them (git status says how), then run the command again.',
    });
  }
  const within = prefixOf(git, root);
  const isUnreadable: Collected['isUnreadable'] = (path, isFolder) =>
    path.startsWith(within) && options.isUnreadable(path.slice(within.length), isFolder);
  const collected = startCollecting(objects, git, within, options.includeIgnored, isUnreadable);
  const carry = options.uncommitted === 'include' && !isElsewhere;
  const found = await gather(collected, { git, status, commit: head, prefix: '', carry, isElsewhere });
  const included = options.includeIgnored.map((written) => lendIgnored(collected, git.root, written));
  const base = await saveCollected(collected, git.root);
  const leftOut = [...new Set(collected.leftOut)].filter((path) => !collected.lent.has(path)).sort();
  const { work: uncommitted, carried } = found;
  const below = (path: string): string => path.slice(within.length);
  return {
    imported: {
      head,
      base: base.hash,
      uncommitted,
      carried,
      leftOut,
      included,
      filters: git.filters,
      encrypted: collected.encrypted,
      nested: collected.nested,
      litter: collected.rules.flat(),
    },
    behind: {
      untracked: nameOutermost(base, found.untracked.map(below)),
      privateEdits: found.privateEdits.map(below),
      unconverted: found.unconverted.map(below),
      keptEncrypted: found.keptEncrypted.map(below),
    },
  };
}

/** Names each path that `tree` lacks by the outermost folder that it lacks too. */
function nameOutermost(tree: Tree, paths: readonly string[]): string[] {
  const names = paths
    .filter((path) => !tree.get(path))
    .map((path) => {
      const folder = parentsOf(path).find((parent) => !tree.get(parent));
      return folder === undefined ? path : `${folder}/`;
    });
  return [...new Set(names)];
}

export function prefixOf(git: Pick<Git, 'root'>, root: string): string {
  const below = relative(git.root, fs.realpathSync(root));
  return below && `${below}/`;
}

/** The part of a commit that lies below `root`, with the checkout's shared entries and build products. */
export async function importCommit(
  root: string,
  objects: Objects,
  ref: string,
  includeIgnored: readonly string[] = [],
): Promise<{ readonly commit: string; readonly tree: string }> {
  const git = await openCheckout(root);
  const commit = await findCommit(git.root, ref);
  if (!commit) {
    throw new OperatorError('git.unknown_ref', `${JSON.stringify(ref)} is not a commit in ${git.root}.`, {
      next: 'Check the name, or fetch it: a shallow clone needs git fetch --unshallow.',
    });
  }
  const collected = startCollecting(objects, git, prefixOf(git, root), includeIgnored, () => false);
  await gather(collected, { git, status: await readStatus(git), commit, prefix: '', carry: false });
  for (const written of includeIgnored) lendIgnored(collected, git.root, written);
  return { commit, tree: (await saveCollected(collected, git.root)).hash };
}

/** Takes more ignored paths along, as they are now. All else stays as it was taken, whatever the checkout holds by now. */
export async function addIgnored(
  root: string,
  objects: Objects,
  imported: Imported,
  includeIgnored: readonly string[],
): Promise<Imported> {
  if (includeIgnored.length === 0) return imported;
  const git = await openCheckout(root);
  const earlier = await objects.loadTree(imported.base);
  const collected = startCollecting(objects, git, '', includeIgnored, () => false);
  const ignored = await git.run(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  for (const [path, entry] of earlier.entries()) if (entry.kind !== 'folder') collected.files.set(path, entry);
  const takeable = [imported.leftOut, imported.encrypted ?? [], toRecords(ignored)].flat();
  for (const path of takeable) collected.leftOut.push(path.replace(/\/$/, ''));
  const included = includeIgnored.map((written) => lendIgnored(collected, git.root, written));
  const { lent } = collected;
  for (const path of lent.keys()) collected.files.delete(path);
  const added = diffTrees(earlier, await saveCollected(collected, git.root)).filter(
    ({ path, before, after }) => after && (lent.has(path) || !before) && before?.kind !== 'folder',
  );
  const base = applyChanges(earlier, added);
  if (base.hash === earlier.hash) return imported;
  await objects.saveTree(base, earlier);
  return {
    ...imported,
    base: base.hash,
    included: [...new Set([...(imported.included ?? []), ...included])],
    leftOut: imported.leftOut.filter((path) => !lent.has(path)),
    encrypted: imported.encrypted?.filter((path) => !lent.has(path)),
  };
}

async function openCheckout(folder: string, known?: Repository): Promise<Git> {
  const repository = known ?? (await findRepository(folder));
  if (repository) return openGit(repository.root);
  throw new OperatorError('git.no_repository', `${resolve(folder)} is not in a git repository.`, {
    next: 'Run the command inside one, or make one with git init and commit.',
  });
}

function startCollecting(
  objects: Objects,
  { root }: Git,
  within: string,
  included: readonly string[],
  isUnreadable: Collected['isUnreadable'],
): Collected {
  const named = included.map((written) => relative(root, resolve(root, within, written)));
  const isNamed = (path: string): boolean => named.some((top) => `${path}/`.startsWith(`${top}/`));
  return {
    objects,
    within,
    isUnreadable,
    isNamed,
    encrypted: [],
    files: new Map(),
    lent: new Map(),
    nested: [],
    leftOut: [],
    rules: [],
  };
}

/** Gives the path as it is from the top of the checkout. */
function lendIgnored(collected: Collected, root: string, written: string): string {
  const path = relative(root, resolve(root, collected.within, written));
  const parents = parentsOf(path);
  const isInside = path !== '' && path.split('/')[0] !== '..' && path.startsWith(collected.within);
  if (!isInside || !parents.every((p) => lookAt(`${root}/${p}`)?.isDirectory()) || !lookAt(`${root}/${path}`)) {
    throw new OperatorError(
      'git.unknown_path',
      `${JSON.stringify(written)} is not a file or folder inside ${resolve(root, collected.within)}.`,
      {
        next: 'Name an ignored path, relative to that folder.',
      },
    );
  }
  // Naming a tracked folder must bring in its ignored files, but not uncommitted work that is to be ignored.
  const isIgnored = collected.leftOut.some((out) => `${path}/`.startsWith(`${out}/`));
  const inner = collected.leftOut.filter((out) => out.startsWith(`${path}/`));
  const isLitter = inner.length === 0 && ![...collected.files.keys()].some((file) => `${file}/`.startsWith(`${path}/`));
  for (const top of isIgnored || isLitter ? [path] : inner) lend(collected, root, '', top);
  return path;
}

async function saveCollected({ objects, within, files, lent }: Collected, root: string): Promise<Tree> {
  const entries = new Map<string, Entry>();
  for (const [path, entry] of [...files, ...lent]) {
    const parents = parentsOf(path);
    if (entries.has(path) || parents.some((parent) => (entries.get(parent)?.kind ?? 'folder') !== 'folder')) continue;
    for (const parent of parents.filter((candidate) => !entries.has(candidate))) {
      const stats = lookAt(`${root}/${parent}`);
      entries.set(parent, { kind: 'folder', mode: stats?.isDirectory() ? stats.mode & 0o7777 : 0o755 });
    }
    entries.set(path, entry);
  }
  const below = [...entries].filter(([path]) => path.startsWith(within));
  const changes = below.map(([path, after]) => ({ path: path.slice(within.length), after }));
  const tree = applyChanges(EMPTY_TREE, changes);
  await objects.saveTree(tree);
  return tree;
}
