import { type Halt, halt } from '../../core/halt.ts';
import { changesBetween } from '../../gate/work-diff.ts';
import type { RunFiles } from '../../workers/run.ts';
import { mergeTrees } from '../../workspace/merge.ts';
import { revertPaths } from '../../workspace/tree.ts';

interface Mergeable {
  readonly packet: { readonly id: string; readonly needs: readonly string[] };
  readonly base: string;
  readonly tree: string;
}

interface Conflict {
  readonly id: string;
  readonly paths: readonly string[];
}

export interface Merged<P> {
  readonly tree: string;
  /** Those that merged, each with the tree as it stood after it. */
  readonly merged: readonly (readonly [packet: P, tree: string])[];
  readonly conflicts: readonly Conflict[];
}

/** Applies each packet's own changes to `start`, in order and three-way. One that conflicts is left out, with those that need it. */
export async function mergePackets<P extends Mergeable>(
  { objects }: RunFiles,
  start: string,
  packets: readonly P[],
): Promise<Merged<P>> {
  const merged: (readonly [P, string])[] = [];
  if (packets.length === 0) return { tree: start, merged, conflicts: [] };
  let tree = await objects.loadTree(start);
  const conflicts: Conflict[] = [];
  const leftOut = new Set<string>();
  for (const each of packets) {
    const { id, needs } = each.packet;
    if (needs.some((need) => leftOut.has(need))) {
      leftOut.add(id);
      continue;
    }
    const result = await mergeTrees(
      objects,
      await objects.loadTree(each.base),
      tree,
      await objects.loadTree(each.tree),
    );
    if (result.kind === 'conflict') {
      conflicts.push({ id, paths: result.paths });
      leftOut.add(id);
      continue;
    }
    await objects.saveTree(result.tree, tree);
    tree = result.tree;
    merged.push([each, tree.hash]);
  }
  return { tree: tree.hash, merged, conflicts };
}

export function describeConflicts(conflicts: readonly Conflict[]): string {
  return conflicts.map(({ id, paths }) => `${id} conflicts at ${paths.slice(0, 50).join(', ')}`).join('\n');
}

export function conflictHalt(conflicts: readonly Conflict[]): Halt {
  const summary = 'the packets that it needs do not merge';
  return halt('merge_conflict', { summary, evidence: describeConflicts(conflicts), remedy: 'Order them' });
}

/** The judged tree without the files that only its checks made, such as a test report. */
export async function withoutByProducts(shop: RunFiles, submitted: string, judged: string): Promise<string> {
  const made = (await changesBetween(shop, submitted, judged)).filter(({ before }) => !before).map(({ path }) => path);
  if (made.length === 0) return judged;
  const { objects } = shop;
  const after = await objects.loadTree(judged);
  const tree = revertPaths(await objects.loadTree(submitted), after, made);
  await objects.saveTree(tree, after);
  return tree.hash;
}
