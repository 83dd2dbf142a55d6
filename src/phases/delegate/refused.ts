/** A change that the operator refused, and that a later packet undid, belongs in no commit. */

import { listRefused } from '../../core/kept.ts';
import { MOST_NAMES } from '../../gate/hold.ts';
import { diffTrees, revertPaths, sameEntry } from '../../workspace/tree.ts';
import type { Run } from '../run.ts';

/** `steps` is the tree after each packet. The last of them has landed, and stays as it is. */
export async function withoutRefused(
  { record, objects }: Run,
  { phase, base, steps }: { phase: string; base: string; steps: readonly string[] },
): Promise<readonly string[]> {
  const refused = listRefused(record.state, phase);
  const last = steps.at(-1);
  if (refused.length === 0 || last === undefined) return steps;
  // The log names only so many paths, and withholds personal data in them.
  const wasRefused = (path: string): boolean =>
    refused.some(({ paths }) => paths.length >= MOST_NAMES || paths.includes(record.boundary.sieve.sift(path).text));
  const [start, landed] = [await objects.loadTree(base), await objects.loadTree(last)];
  const cleaned: string[] = [];
  for (const step of steps) {
    const whole = await objects.loadTree(step);
    const undone = diffTrees(start, whole)
      .filter(({ path, after }) => !sameEntry(after, landed.get(path)) && wasRefused(path))
      .map(({ path }) => path);
    const tree = revertPaths(start, whole, undone);
    await objects.saveTree(tree, whole);
    cleaned.push(undone.length > 0 ? tree.hash : step);
  }
  return cleaned;
}
