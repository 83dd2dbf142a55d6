/** What git stores of a piece of work. The branch and the copies that judge it both come from here. */

import fs from 'node:fs';
import { dirname } from 'node:path';
import { type Change, type Entry, isContent, type Tree } from '../../core/tree.ts';
import { diffTrees } from '../tree.ts';
import type { Objects } from '../workspace.ts';
import { toLine, toRecords } from './git.ts';
import type { Imported } from './import.ts';
import { type Git, withScratch } from './session.ts';
import { type Content, placeRules, writeGitTree } from './stage.ts';
import type { Carried } from './status.ts';
import { GIT_MODE, listCommit, type Stored } from './status.ts';

interface Origin {
  readonly imported: Imported;
  /** Where stored trees lie in the checkout. It is empty or ends in `/`. Paths here start from the top. */
  readonly prefix: string;
  /** The files of another commit, which no ignore rule keeps out. */
  readonly alsoTracked?: ReadonlyMap<string, Stored>;
}

/** The commit that work starts from, with the operator's uncommitted changes. */
export interface Start extends Origin {
  readonly objects: Objects;
  readonly base: Tree;
  /** Of the git tree. */
  readonly id: string;
  readonly files: ReadonlyMap<string, Stored>;
}

export interface Staged {
  readonly id: string;
  /** Changed paths that stay out: those that git ignores, and the operator's own, which may be private. */
  readonly withheld: readonly string[];
  /** Changed paths that belong to another repository. */
  readonly nested: readonly string[];
}

/** Every tree that is judged starts from the same one. */
const listings = new WeakMap<Imported, Pick<Start, 'id' | 'files'>>();

export async function stageStart(git: Git, objects: Objects, origin: Origin): Promise<Start> {
  const { imported, prefix } = origin;
  const base = await objects.loadTree(imported.base);
  const carried = imported.carried.filter(
    ({ path, mode, commit }) => commit || mode === GIT_MODE.absent || base.get(path.slice(prefix.length)),
  );
  const id =
    carried.length === 0
      ? toLine(await git.run(['rev-parse', `${imported.head}^{tree}`]))
      : await writeGitTree(git, imported.head, carried, contentOf(objects, base, prefix));
  const known = listings.get(imported);
  const files = known?.id === id ? known.files : await listCommit(git, id);
  listings.set(imported, { id, files });
  return { ...origin, objects, base, id, files };
}

/** It depends on `tree` alone, and not on the commits that lead to it. Only changed paths are converted. */
export async function stageWork(git: Git, start: Start, tree: Tree): Promise<Staged> {
  const { imported, prefix, objects, base, files, alsoTracked } = start;
  const changes = diffTrees(base, tree)
    .filter(mattersToGit)
    .map((change) => ({ ...change, path: prefix + change.path }));
  const nested = changes.map(({ path }) => path).filter((path) => findNested(imported.nested, path) !== undefined);
  const own = changes.filter(({ path }) => findNested(imported.nested, path) === undefined);
  const untracked = own.filter(({ path }) => !files.has(path) && !alsoTracked?.has(path));
  const leftOut = new Set(imported.leftOut);
  const isBarred = ({ path, before }: Change): boolean =>
    isContent(before) || leftOut.has(path) || !path.isWellFormed() || /(^|\/)\.git(\/|$)/i.test(path);
  const content = contentOf(objects, tree, prefix);
  const added = untracked.filter((change) => !isBarred(change)).map(({ path }) => path);
  const ignored = await listIgnored(git, content, added);
  const withheld = new Set([...untracked.filter(isBarred).map(({ path }) => path), ...ignored]);
  const edits = own.filter(({ path }) => !withheld.has(path)).map((change) => toEdit(change, files));
  const id = edits.length === 0 ? start.id : await writeGitTree(git, start.id, edits, content);
  return { id, withheld: [...withheld].sort(), nested };
}

export function findNested(nested: readonly string[], path: string): string | undefined {
  return nested.find((folder) => `${path}/`.startsWith(`${folder}/`));
}

export function isProgram(entry: Entry | undefined): boolean {
  return entry?.kind === 'file' && (entry.mode & 0o100) !== 0;
}

function mattersToGit({ path, before, after }: Change): boolean {
  if (before?.kind !== 'file' || after?.kind !== 'file')
    return isContent(before) || isContent(after) || !path.isWellFormed();
  return before.hash !== after.hash || isProgram(before) !== isProgram(after);
}

function toEdit({ path, before, after }: Change, stored: ReadonlyMap<string, Stored>): Carried {
  if (!isContent(after)) return { path, mode: GIT_MODE.absent };
  // Some file systems show every file as executable, so git's mode changes only when the bit did.
  const kept = before?.kind === 'file' && isProgram(before) === isProgram(after) ? stored.get(path)?.mode : undefined;
  return { path, mode: kept ?? (isProgram(after) ? GIT_MODE.program : GIT_MODE.file) };
}

function contentOf(objects: Objects, tree: Tree, prefix: string): Content {
  const get = (path: string): Entry | undefined =>
    path.startsWith(prefix) ? tree.get(path.slice(prefix.length)) : undefined;
  return { objects, tree: { get } };
}

/** The new paths that `git add -A` would pass over, by the rules as the work leaves them. */
async function listIgnored(git: Git, content: Content, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  return withScratch(git, undefined, async (scratch) => {
    for (const path of paths) {
      fs.mkdirSync(dirname(`${scratch.root}/${path}`), { recursive: true });
      fs.writeFileSync(`${scratch.root}/${path}`, '');
    }
    placeRules(scratch, content, '.gitignore', paths);
    const ignored = new Set(
      toRecords(await scratch.run(['ls-files', '-z', '--others', '--ignored', '--exclude-standard'])),
    );
    return paths.filter((path) => ignored.has(path));
  });
}
