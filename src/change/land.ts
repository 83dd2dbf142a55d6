/** Brings work that was done in a fork into a real workspace. A kill midway is undone, and the landing repeated. */

import type { JudgedTree, Tree } from '../core/tree.ts';
import { decideWrite } from '../policy/authority/ownership.ts';
import type { Step } from '../store/recorder.ts';
import { applyChanges, diffTrees, parentsOf } from '../workspace/tree.ts';
import { proposedIn, recordClaims } from './claims.ts';
import type { ChangeServices } from './services.ts';
import type { Workdir } from './workdir.ts';
import { ledgerAt } from './workdir.ts';

interface Arrival {
  readonly phases: readonly string[];
  /** What the workdir's workspace becomes. The caller has just looked at it. */
  readonly tree: JudgedTree;
  /** The forks whose proposed claims now count. */
  readonly namespaces: readonly string[];
}

export async function land(
  services: ChangeServices,
  workdir: Workdir,
  step: Step,
  { phases, tree: judged, namespaces }: Arrival,
): Promise<void> {
  const { objects } = services;
  const workspace = await workdir.open();
  const work = await objects.loadTree(judged);
  // What the operator has installed since stays where it is.
  const installed = workspace.sharedPaths.filter(
    (path) => !work.get(path) && parentsOf(path).every((parent) => work.get(parent)?.kind === 'folder'),
  );
  const tree = applyChanges(
    work,
    installed.map((path) => ({ path, after: workspace.tree.get(path) })),
  );
  const changed = await bringTree(services, workdir, step, tree, 'land');
  const ledger = ledgerAt(services, workdir);
  const claims = new Map<string, string>();
  for (const fork of namespaces) {
    for (const [path, agent] of proposedIn(services, fork)) {
      const free = !claims.has(path) && !ledger.claims.has(path) && decideWrite(ledger, agent, path).allowed;
      if (free && tree.get(path)) claims.set(path, agent);
    }
  }
  await recordClaims(services, workdir, step, claims);
  step.emit({ kind: 'work_landed', phases, tree: workspace.tree.hash, changed });
}

/** Makes the workdir hold `tree`, as an operation that ends with the step. It gives the number of paths that changed. */
export async function bringTree(
  { record, objects }: ChangeServices,
  workdir: Workdir,
  step: Step,
  tree: Tree,
  operation: string,
): Promise<number> {
  const { namespace } = workdir;
  const workspace = await workdir.open();
  const paths = diffTrees(workspace.tree, tree).map((change) => change.path);
  const reach = await objects.writeBlob(Buffer.from(JSON.stringify(paths)));
  await record.emit({ kind: 'operation_start', key: step.key, namespace, operation, tree: workspace.tree.hash, reach });
  await workspace.restore(tree);
  step.emit({ kind: 'operation_end', namespace, tree: workspace.tree.hash });
  return paths.length;
}
