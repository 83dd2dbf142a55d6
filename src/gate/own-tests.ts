/** Tells the tests that earlier runs wrote from the operator's, so that a follow-up may rewrite the first kind only. */

import { isUtf8 } from 'node:buffer';
import type { FollowUp } from '../core/results/follow-up.ts';
import type { Change, Entry, Tree } from '../core/tree.ts';
import { mergeFile } from '../workspace/merge.ts';
import { applyChanges, diffTrees, parentsOf, sameEntry } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';
import { splitChange } from './variants.ts';

type OwnTests = FollowUp['ownTests'];

const MAX_KEPT_BYTES = 2 ** 20;

/** The trees of the run before. */
interface Before {
  /** What it started from, with and without the work of the runs before it. */
  readonly base: string;
  readonly users: string;
  readonly work: { readonly from: string; readonly to: string };
}

/** Where the operator has edited what an agent wrote, the file is theirs, and stays as it is. */
export async function undoAgentsWork(objects: Objects, now: Tree, { base, users, work }: Before): Promise<Tree> {
  const theirs = await objects.loadTree(users);
  const done = diffTrees(await objects.loadTree(work.from), await objects.loadTree(work.to));
  const left = applyChanges(await objects.loadTree(base), done);
  const changes: Change[] = [];
  for (const { path, before, after } of diffTrees(theirs, left)) {
    if ([before, after].some((entry) => entry?.kind === 'folder' || entry?.kind === 'shared')) continue;
    const current = now.get(path);
    // Git keeps only one bit of a mode.
    const isAsLeft =
      current?.kind === 'file' && after?.kind === 'file' ? current.hash === after.hash : sameEntry(current, after);
    if (isAsLeft && parentsOf(path).every((parent) => now.get(parent)?.kind === 'folder'))
      changes.push({ path, after: before });
    else {
      const merged = await mergeFile(objects, after, current, before);
      if (merged) changes.push({ path, after: merged });
    }
  }
  const tree = applyChanges(now, changes);
  await objects.saveTree(tree, now);
  return tree;
}

/** Runner settings are never among them: those decide whether the operator's tests run. */
export async function findOwnTests(
  objects: Objects,
  users: Tree,
  now: Tree,
  commands: readonly string[],
): Promise<OwnTests> {
  const split = await splitChange(objects, { base: users.hash, work: now.hash, commands, unprotected: [] });
  const tests = new Set(split.testFiles);
  const changes = diffTrees(await objects.loadTree(split.originals), now).filter(({ path }) => tests.has(path));
  const files = [];
  for (const { path, before, after } of changes) {
    const [without, text] = [await readText(objects, before), await readText(objects, after)];
    const [old, next] = [listLines(without), listLines(text)];
    const [lost, gained] = [[...old].filter((line) => !next.has(line)), [...next].filter((line) => !old.has(line))];
    files.push({ path, without, isThere: after?.kind === 'file', lost, gained });
  }
  // A test that an agent only moved is still the operator's.
  const moved = new Set(files.flatMap(({ lost }) => lost));
  return files.flatMap(({ path, without, isThere, gained }) =>
    isThere && without !== undefined && !gained.some((line) => moved.has(line)) ? [{ path, without }] : [],
  );
}

/** Null for no file, and undefined for what is no short text. */
async function readText(objects: Objects, entry: Entry | undefined): Promise<string | null | undefined> {
  if (!entry) return null;
  const bytes = entry.kind === 'file' && entry.size <= MAX_KEPT_BYTES && (await objects.readBlob(entry.hash));
  return bytes && isUtf8(bytes) ? bytes.toString() : undefined;
}

/** Without what a formatter changes, and without lines that only close a block. */
function listLines(text: string | null | undefined): Set<string> {
  const lines = (text ?? '').split('\n').map((line) => line.replace(/[\s'"`;]+/g, ''));
  return new Set(lines.filter((line) => /\w.*\W.*\w/.test(line.slice(0, 200))));
}

/**
 * The old code without the earlier runs' tests: first only those in files that the work changed, then all of them,
 * because one may need a helper that changed.
 */
export async function listWithoutOwn(
  objects: Objects,
  old: string,
  own: OwnTests,
  changed: readonly string[],
): Promise<string[]> {
  const touched = own.filter(({ path }) => changed.includes(path));
  if (touched.length === 0) return [];
  const start = await objects.loadTree(old);
  const hashes = new Set<string>();
  for (const files of [touched, own]) {
    const changes: Change[] = [];
    for (const { path, without } of files) {
      const entry = start.get(path);
      if (entry?.kind !== 'file') continue;
      const content = Buffer.from(without ?? '');
      const after =
        without === null ? undefined : { ...entry, size: content.length, hash: await objects.writeBlob(content) };
      changes.push({ path, after });
    }
    const tree = applyChanges(start, changes);
    await objects.saveTree(tree, start);
    hashes.add(tree.hash);
  }
  return [...hashes];
}
