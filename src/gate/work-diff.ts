/** What changed between two trees, in the forms that a judge needs. */

import type { ChangeServices } from '../change/services.ts';
import type { Change, Entry } from '../core/tree.ts';
import { findWeakening } from '../policy/tests/weakening.ts';
import { renderDiff } from '../workspace/render-diff.ts';
import { diffTrees } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';

const DIFF_CHARACTERS = 60_000;
const MAX_SCANNED_BYTES = 2 << 20;
const MAX_FINDINGS = 50;

export async function changesBetween(objects: Objects, base: string, tree: string): Promise<Change[]> {
  return base === tree ? [] : diffTrees(await objects.loadTree(base), await objects.loadTree(tree));
}

/** `most` is in characters, and can only lower the usual limit. */
export async function describeChanges(
  { objects, unreadable }: Pick<ChangeServices, 'objects' | 'unreadable'>,
  base: string,
  tree: string,
  most: number | 'whole' = DIFF_CHARACTERS,
): Promise<string> {
  const changes = await changesBetween(objects, base, tree);
  const omit = (path: string): boolean => unreadable.matches(path, false);
  const maxChars = most === 'whole' ? Infinity : Math.min(most, DIFF_CHARACTERS);
  return renderDiff(objects, changes, { maxChars, omit });
}

/** Skips that were added and tests that were removed. */
export async function listWeakening(
  { objects, unreadable }: Pick<ChangeServices, 'objects' | 'unreadable'>,
  base: string,
  tree: string,
): Promise<string[]> {
  const text = async (entry: Entry | undefined): Promise<string | undefined> =>
    entry?.kind === 'file' ? (await objects.readBlob(entry.hash)).toString() : undefined;
  const isLarge = (entry: Entry | undefined): boolean => entry?.kind === 'file' && entry.size > MAX_SCANNED_BYTES;
  const findings: string[] = [];
  for (const { path, before, after } of await changesBetween(objects, base, tree)) {
    if (isLarge(before) || isLarge(after) || unreadable.matches(path, false)) continue;
    findings.push(...findWeakening([{ path, before: await text(before), after: await text(after) }]));
    if (findings.length >= MAX_FINDINGS) break;
  }
  return findings.slice(0, MAX_FINDINGS);
}
