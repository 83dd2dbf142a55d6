/** What an agent's builds leave outside its `writes`. No commit would hold it, so to lose it is no news and no reason to widen them. */

import { basename } from 'node:path';
import { cloneOf, findUncommittable } from '../../change/clone.ts';
import type { Operation } from '../../change/operation.ts';
import type { Change, Tree } from '../../core/tree.ts';
import { type ChangeRules, judgeChange } from '../../policy/authority/changes.ts';
import { applyChanges, diffTrees, parentsOf, revertPaths } from '../../workspace/tree.ts';

export async function withoutByProducts(
  operation: Operation,
  rules: ChangeRules,
  before: Tree,
  after: Tree,
): Promise<Tree> {
  const { services, grant } = operation;
  const { objects } = services;
  if (!services.checkout?.git) return after;
  const isStray = (change: Change): boolean =>
    change.after?.kind === 'file' &&
    !change.before &&
    !basename(change.path).startsWith('.git') &&
    parentsOf(change.path).every((parent) => (before.get(parent)?.kind ?? 'folder') === 'folder') &&
    judgeChange(grant, rules, change)?.error === 'outside_declared_writes';
  const strays = diffTrees(before, after).filter(isStray);
  const uncommittable = await findUncommittable(operation, after, strays);
  const paths = strays.filter((change) => !uncommittable.has(change)).map(({ path }) => path);
  if (paths.length === 0) return after;
  const added = [...new Set([...paths.flatMap(parentsOf), ...paths])].map((path) => ({ path, after: after.get(path) }));
  const trial = applyChanges(before, added);
  await objects.saveTree(trial, before);
  const clone = await objects.loadTree(await cloneOf(services, trial.hash));
  const ignored = paths.filter((path) => !clone.get(path));
  return revertPaths(before, after, ignored);
}
