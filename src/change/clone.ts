/** In a run on a checkout, what counts of a tree is what a clone of its commit would hold. */

import { basename } from 'node:path';
import type { Refusal } from '../core/refusal.ts';
import { keys } from '../core/steps.ts';
import type { Change, Tree } from '../core/tree.ts';
import { judgeCommittable, refuseUncommittable } from '../policy/authority/changes.ts';
import { type Clone, type CloneSource, cloneTree } from '../workspace/git/clone.ts';
import { type Git, openGit } from '../workspace/git/session.ts';
import { findUnstorable } from '../workspace/git/storable.ts';
import type { Operation } from './operation.ts';
import { somePaths } from './recover.ts';
import type { ChangeServices } from './services.ts';

const clones = new WeakMap<CloneSource, Map<string, Promise<Clone>>>();
const sessions = new WeakMap<CloneSource, Promise<Git>>();
const logged = new WeakSet<ChangeServices['record']>();

/** The stored tree that a copy of `tree` holds. Where there is no git, it is `tree`. */
export async function cloneOf(services: ChangeServices, tree: string): Promise<string> {
  return (await findClone(services, tree)).tree;
}

export async function findClone({ checkout, objects }: ChangeServices, tree: string): Promise<Clone> {
  const source = checkout?.git;
  if (!source) return { tree, products: [], included: [], uncommitted: [], stale: [] };
  const known = clones.get(source) ?? new Map<string, Promise<Clone>>();
  const making = known.get(tree) ?? objects.loadTree(tree).then((work) => cloneTree(objects, source, work));
  clones.set(source, known.set(tree, making));
  const clone = await making;
  // A clone is its own clone, and a copy of it still has to say what the work lost on the way.
  if (!known.has(clone.tree)) known.set(clone.tree, making);
  return clone;
}

/** Once for each base, from the first copy that holds more than a clone. */
export async function logLent(
  { record, checkout }: ChangeServices,
  clone: Clone,
  shared: readonly string[],
): Promise<void> {
  const dependencies = shared.filter((path) => basename(path) !== '.git');
  const { products, included } = clone;
  if (!checkout || logged.has(record) || products.length + included.length + dependencies.length === 0) return;
  logged.add(record);
  const lent = { products: somePaths(products), included: somePaths(included), dependencies: somePaths(dependencies) };
  await record.emitOnce(keys.lent(checkout.base), { kind: 'copies_lent', ...lent });
}

/** Lines for the output of a command that failed, and may have worked where the work was done. */
export function describeAbsent({ uncommitted, stale }: Clone): string {
  const line = (paths: readonly string[], text: string): string =>
    paths.length === 0
      ? ''
      : `\n[${text}: ${paths
          .slice(0, 10)
          .map((path) => JSON.stringify(path))
          .join(', ')}.]`;
  return (
    line(uncommitted, 'This ran on what a clone would hold. Git ignores these, or would not store them') +
    line(stale, 'These were left out, because their sources have changed. A check that needs one must build it')
  );
}

/** A worker's changes that no branch could hold. `tree` gives the attributes, with or without them. */
export async function findUncommittable(
  { services: { checkout, objects }, grant }: Operation,
  tree: Tree,
  changes: readonly Change[],
): Promise<Map<Change, Refusal>> {
  const refused = new Map<Change, Refusal>();
  const source = checkout?.git;
  if (!source || grant.role !== 'worker' || changes.length === 0) return refused;
  for (const change of changes) {
    const refusal = judgeCommittable(source.imported.nested, change);
    if (refusal) refused.set(change, refusal);
  }
  const opening = sessions.get(source) ?? openGit(source.folder);
  sessions.set(source, opening);
  const proposal = { objects, imported: source.imported, tree, changes: changes.filter((each) => !refused.has(each)) };
  for (const [change, reason] of await findUnstorable(await opening, proposal))
    refused.set(change, refuseUncommittable(change.path, `${reason}. Do the task without changing it`));
  return refused;
}
