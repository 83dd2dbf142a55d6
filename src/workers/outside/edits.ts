/** Brings the edits in an outside agent's copy into its workdir. They are judged in the copy, so no refused one arrives. */

import { bringTree } from '../../change/land.ts';
import type { Operation } from '../../change/operation.ts';
import { NAMED_PATHS, saveAside, somePaths } from '../../change/recover.ts';
import type { ChangeServices } from '../../change/services.ts';
import { settle } from '../../change/settle.ts';
import { forkWorkdir, rulesAt, type Workdir } from '../../change/workdir.ts';
import { type Taken, takenSchema } from '../../core/results/outside.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import { type Change, isFileChange, type Tree } from '../../core/tree.ts';
import { judgeChange } from '../../policy/authority/changes.ts';
import { actorOf, type Grant } from '../../policy/authority/grant.ts';
import { canBeGranted } from '../../tools/builtin/request-paths.ts';
import { mergeTrees } from '../../workspace/merge.ts';
import { diffTrees, pathsOf, revertPaths } from '../../workspace/tree.ts';
import { withoutByProducts } from './by-products.ts';
import { withRealValues } from './marks.ts';

const MOST_REASONS = 20;

interface Owner {
  readonly grant: Grant;
  readonly workdir: Workdir;
}

/** Every start at one task has its copy in the same folder, and so finds what an earlier one left in a git stash. */
export function forkForAgent(
  services: ChangeServices,
  { grant, workdir }: Owner,
  start: StepKey,
  base: string,
): Workdir {
  const folder = `${workdir.namespace}/${grant.phase}/outside`;
  return forkWorkdir(services, { namespace: start, folder, base, origin: workdir.origin });
}

/** What became of the edits that `start` last saved. Without its `copy`, one is rebuilt from the log. */
export async function takeEdits(
  services: ChangeServices,
  { grant, workdir }: Owner,
  start: StepKey,
  copy?: Workdir,
): Promise<Taken | undefined> {
  const { record, objects } = services;
  const saved = record.state.unjudged.get(start);
  if (!saved) return record.recall(keys.edits(start), takenSchema);
  return record.once(keys.edits(start), takenSchema, async (step) => {
    const operation = { services, grant, workdir, step, name: 'the outside agent' };
    const fork = copy ?? forkForAgent(services, { grant, workdir }, start, saved.tree);
    try {
      return await judgeEdits(operation, fork, await objects.loadTree(saved.base), start);
    } finally {
      await fork.close();
    }
  });
}

async function judgeEdits(operation: Operation, copy: Workdir, before: Tree, start: StepKey): Promise<Taken> {
  const { services, grant, workdir, step } = operation;
  const rules = rulesAt(services, workdir, await workdir.open());
  const workspace = await copy.open();
  const written = await withoutByProducts(operation, rules, before, workspace.tree);
  await workspace.restore(await withRealValues(services, before, written));
  const after = workspace.tree;
  const { refusals, halt } = await settle(operation, workspace, { rules, before, after, fenced: [], startedAt: 0 });
  const { arrived, clashes } = await bringEdits(operation, before, workspace.tree);
  const undone = diffTrees(arrived, after).filter(isFileChange);
  const isWanted = (change: Change): boolean =>
    judgeChange(grant, rules, change)?.error === 'outside_declared_writes' && canBeGranted(grant, change.path);
  const kept = pathsOf(diffTrees(before, arrived).filter(isFileChange));
  const lost = somePaths(pathsOf(undone));
  step.emit({ kind: 'outside_edits_judged', ...actorOf(grant), step: start, ...somePaths(kept), undone: lost });
  const reasons = [...clashes, ...refusals.map(({ fact, detail }) => fact ?? detail)].slice(0, MOST_REASONS);
  const wanted = pathsOf(undone.filter(isWanted)).slice(0, NAMED_PATHS);
  return { kept: kept.length, undone: { reasons, wanted }, halt };
}

/** The operator may have edited a real folder meanwhile. Where the two do not merge, the operator's version stays. */
async function bringEdits(
  { services, grant, workdir, step, name }: Operation,
  base: Tree,
  edited: Tree,
): Promise<{ arrived: Tree; clashes: string[] }> {
  const { objects } = services;
  const present = await workdir.look();
  const clashes: string[] = [];
  for (let arrived = edited; ; ) {
    const merge = await mergeTrees(objects, base, present, arrived);
    if (merge.kind === 'merged') {
      await bringTree(services, workdir, step, merge.tree, 'outside_edits');
      return { arrived, clashes };
    }
    const all = diffTrees(base, arrived);
    const near = all.filter(({ path }) => merge.paths.some((at) => `${path}/`.startsWith(`${at}/`)));
    const lost = near.length > 0 ? near : all;
    const saved = saveAside(services, 'undone', lost);
    step.emit({ kind: 'changes_undone', phase: grant.phase, operation: name, ...somePaths(pathsOf(lost)), saved });
    clashes.push(
      ...lost.map(({ path }) => `The operator has edited ${JSON.stringify(path)} too, and that version stays.`),
    );
    arrived = revertPaths(base, arrived, pathsOf(lost));
  }
}
