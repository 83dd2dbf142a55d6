/** Members of a group that do not merge have a folder each on the client, and a fork each on the workers. */

import fs from 'node:fs';
import { join } from 'node:path';
import { forkWorkdir, MEMBERS_FOLDER } from '../change/workdir.ts';
import type { RunEvent } from '../core/events.ts';
import type { Tree } from '../core/tree.ts';
import type { Phase } from '../core/workflow.ts';
import { graftMembers } from '../phases/member-folders.ts';
import type { Run } from '../phases/run.ts';
import { applyChanges, EMPTY_TREE } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';

function listMembers({ workflow }: Run): Phase[] {
  return workflow.phases.filter(({ parallel, merge }) => parallel !== undefined && !merge);
}

/** A member starts empty, so what an earlier run left in its folder is moved out of the way. */
export async function setMembersAside(run: Run): Promise<void> {
  for (const { name } of listMembers(run)) {
    const namespace = `${MEMBERS_FOLDER}/${name}`;
    if (run.record.state.phases.get(name)?.work) continue;
    const tree = await run.workdir.look();
    const root = join(run.workdir.origin, namespace);
    if (tree.get(namespace)?.kind !== 'folder' || fs.readdirSync(root).length === 0) continue;
    const saved = `${root}.before-${run.id}`;
    fs.renameSync(root, saved);
    await run.record.emit({ kind: 'workspace_set_aside', phase: name, saved });
  }
}

/** The events that make each member's fork equal its folder in `base`, which the operator may have edited. */
export async function adoptMembers(run: Run, objects: Objects, base: Tree): Promise<RunEvent[]> {
  const events: RunEvent[] = [];
  for (const { name } of listMembers(run)) {
    const namespace = `${MEMBERS_FOLDER}/${name}`;
    const inside = [...base.entries()].filter(([path]) => path.startsWith(`${namespace}/`));
    const tree = applyChanges(
      EMPTY_TREE,
      inside.map(([path, after]) => ({ path: path.slice(namespace.length + 1), after })),
    );
    if (tree.hash === (run.record.state.trees.get(namespace) ?? EMPTY_TREE.hash)) continue;
    await objects.saveTree(tree);
    events.push({ kind: 'workspace_adopted', namespace, tree: tree.hash, changed: 0, paths: [] });
  }
  return events;
}

/** A session that was cut short ends before its group has put the members' work in their folders. */
export function gatherMembers(run: Run, objects: Objects, session: { namespace: string; base: string }): Promise<void> {
  const shop = { ...run, objects };
  const workdir = forkWorkdir(shop, { namespace: session.namespace, base: session.base, origin: run.workdir.origin });
  return graftMembers({ ...shop, workdir }, listMembers(run));
}
