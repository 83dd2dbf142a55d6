import { MEMBERS_FOLDER } from '../change/workdir.ts';
import type { Change } from '../core/tree.ts';
import type { Phase } from '../core/workflow.ts';
import { applyChanges } from '../workspace/tree.ts';
import type { Run } from './run.ts';

const FOLDER = { kind: 'folder', mode: 0o755 } as const;

/** On workers, members that do not merge work in forks. This puts each where its folder would be, for later phases. */
export async function graftMembers({ record, objects, workdir }: Run, members: readonly Phase[]): Promise<void> {
  const current = await workdir.look();
  let tree = current;
  for (const { name, merge } of members) {
    const folder = `${MEMBERS_FOLDER}/${name}`;
    const work = record.state.trees.get(folder);
    // The folder of one that has not run since it was last put there may hold later edits.
    if (merge || work === undefined || !record.state.cluster?.ungathered.has(name)) continue;
    const old: Change[] = [...tree.entries()]
      .filter(([path]) => path.startsWith(`${folder}/`))
      .map(([path]) => ({ path }));
    const own = [...(await objects.loadTree(work)).entries()].map(([path, after]) => ({
      path: `${folder}/${path}`,
      after,
    }));
    const folders = [MEMBERS_FOLDER, folder]
      .filter((path) => tree.get(path)?.kind !== 'folder')
      .map((path) => ({ path, after: FOLDER }));
    tree = applyChanges(applyChanges(tree, old), [...folders, ...own]);
  }
  if (tree.hash === current.hash) return;
  await objects.saveTree(tree, current);
  await record.emit({
    kind: 'workspace_adopted',
    namespace: workdir.namespace,
    tree: tree.hash,
    changed: 0,
    paths: [],
  });
}
