/** Merges pieces of work that were done apart. */

import type { Change } from '../core/tree.ts';
import { mergeTrees } from '../workspace/merge.ts';
import { diffTrees } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';

export interface Piece {
  readonly id: string;
  /** The pieces that it builds on. */
  readonly needs: readonly string[];
  readonly base: string;
  readonly tree: string;
}

export interface Conflict<P = Piece> {
  readonly piece: P;
  readonly paths: readonly string[];
}

export interface Merged<P> {
  readonly tree: string;
  /** Those that merged, each with the tree as it stood after it. */
  readonly merged: readonly { readonly piece: P; readonly tree: string }[];
  readonly conflicts: readonly Conflict<P>[];
}

/**
 * Applies each piece's own changes to `start`, in order and three-way. One that conflicts is left out, with those that
 * need it. `findBarred` names changed paths that count as conflicts.
 */
export async function mergePieces<P extends Piece>(
  objects: Objects,
  start: string,
  pieces: readonly P[],
  findBarred: (piece: P, changes: readonly Change[]) => readonly string[] = () => [],
): Promise<Merged<P>> {
  const merged: { piece: P; tree: string }[] = [];
  const conflicts: Conflict<P>[] = [];
  if (pieces.length === 0) return { tree: start, merged, conflicts };
  let tree = await objects.loadTree(start);
  const leftOut = new Set<string>();
  for (const piece of pieces) {
    if (piece.needs.some((need) => leftOut.has(need))) {
      leftOut.add(piece.id);
      continue;
    }
    const [base, work] = [await objects.loadTree(piece.base), await objects.loadTree(piece.tree)];
    const barred = findBarred(piece, diffTrees(base, work));
    const result =
      barred.length > 0 ? { kind: 'conflict' as const, paths: barred } : await mergeTrees(objects, base, tree, work);
    if (result.kind === 'conflict') {
      conflicts.push({ piece, paths: result.paths });
      leftOut.add(piece.id);
      continue;
    }
    await objects.saveTree(result.tree, tree);
    tree = result.tree;
    merged.push({ piece, tree: tree.hash });
  }
  return { tree: tree.hash, merged, conflicts };
}

export function describeConflicts(conflicts: readonly Conflict[]): string {
  return conflicts.map(({ piece, paths }) => `${piece.id} conflicts at ${paths.slice(0, 50).join(', ')}`).join('\n');
}
