/** Judges what an operation changed, and keeps or restores it. */
import type { Refusal } from '../core/refusal.ts';
import type { Change, Tree } from '../core/tree.ts';
import { judgeChange } from '../policy/changes.ts';
import { diffTrees, revertPaths } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Operation } from './operate.ts';
import { within } from './recover.ts';

const SHOWN_REFUSALS = 5;

export interface Settlement {
  readonly kind: 'settled';
  readonly before: string;
  readonly after: string;
  /** One for each change that was undone. */
  readonly refusals: readonly Refusal[];
}

interface Outcome {
  readonly before: Tree;
  readonly after: Tree;
  /** Paths that the operation could not write. A change there is the operator's, and stays. */
  readonly fenced: readonly string[];
}

export async function settle(operation: Operation, workspace: Workspace, outcome: Outcome): Promise<Settlement> {
  const { grant, desk, step } = operation;
  const { before, after } = outcome;
  const fenced = new Set(outcome.fenced);
  const changes = diffTrees(before, after).filter((change) => !within(fenced, change.path));
  const refused = new Map<Change, Refusal>();
  for (const change of changes) {
    const refusal = judgeChange(grant, change);
    if (refusal) refused.set(change, refusal);
  }
  if (refused.size > 0) await workspace.restore(revertPaths(before, after, pathsToUndo(changes, refused)));
  step.emit({ kind: 'operation_end', namespace: desk.namespace, tree: workspace.tree.hash });
  return { kind: 'settled', before: before.hash, after: workspace.tree.hash, refusals: [...refused.values()] };
}

/** A file that was moved onto a refused path goes back too. Otherwise undoing the move would lose it. */
function pathsToUndo(changes: readonly Change[], refused: ReadonlyMap<Change, Refusal>): string[] {
  const lost = new Set([...refused.keys()].flatMap(({ after }) => (after?.kind === 'file' ? [after.hash] : [])));
  const moved = ({ before, after }: Change): boolean => !after && before?.kind === 'file' && lost.has(before.hash);
  return changes.filter((change) => refused.has(change) || moved(change)).map((change) => change.path);
}

/** Tells the author of a command which of its changes did not stay. */
export function describeUndone({ refusals }: Settlement): string | undefined {
  if (refusals.length === 0) return undefined;
  const shown = refusals.slice(0, SHOWN_REFUSALS).map(({ error, detail }) => `${error}: ${detail}`);
  const more = refusals.length > SHOWN_REFUSALS ? [`And ${refusals.length - SHOWN_REFUSALS} more.`] : [];
  return ['These changes were refused and undone.', ...shown, ...more].join('\n');
}
