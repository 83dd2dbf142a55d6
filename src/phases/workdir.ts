/** Where a phase works: the real workspace, a folder of its own, or a fork that lands later. */

import fs from 'node:fs';
import { join } from 'node:path';
import { folderWorkdir, forkWorkdir, MEMBERS_FOLDER, type Workdir } from '../change/workdir.ts';
import { OperatorError } from '../core/problem.ts';
import type { Phase } from '../core/workflow.ts';
import type { Run } from '../workers/run.ts';
import { EMPTY_TREE } from '../workspace/tree.ts';
import { mergeMembers } from './group.ts';
import type { Visit } from './visit.ts';

export interface Place {
  readonly workdir: Workdir;
  /** The tree that the phase's changes are counted from. */
  readonly base: string;
}

export async function placeFor(run: Run, phase: Phase, visit: Visit): Promise<Place> {
  if (phase.parallel !== undefined && phase.merge) {
    const namespace = visit.key;
    const siblings = run.workflow.phases.filter(({ parallel }) => parallel === phase.parallel);
    const base = await startWork(run, phase, visit.key, namespace, async () =>
      visit.after === 'merge_conflict'
        ? (await mergeMembers(run, siblings)).tree.hash
        : (await (run.workdir.kind === 'folder' ? run.workdir.open().then(({ tree }) => tree) : run.workdir.look()))
            .hash,
    );
    const meter = `${MEMBERS_FOLDER}/${phase.name}`;
    return {
      workdir: forkWorkdir(run, { namespace, base, origin: run.workdir.origin, claims: 'proposed', meter }),
      base,
    };
  }
  const workdir = phase.parallel === undefined ? run.workdir : await memberWorkdir(run, phase);
  // A later visit inherits the earlier one's files, so its verifier must see those changes too.
  const key = `${visit.series}/${workdir.namespace}`;
  const first = await run.record.once(`${key}/first`, async () => (await workdir.look()).hash);
  return { workdir, base: await startWork(run, phase, visit.key, workdir.namespace, async () => first) };
}

export function startWork(
  run: Run,
  phase: Phase,
  key: string,
  namespace: string,
  find: () => Promise<string>,
): Promise<string> {
  return run.record.once(`${key}/base`, async (step) => {
    const base = await find();
    step.emit({ kind: 'work_start', phase: phase.name, namespace, base });
    return base;
  });
}

/** It starts empty and lasts across resume. Equal names in two such folders are different files, so nothing is claimed. */
async function memberWorkdir(run: Run, { name }: Phase): Promise<Workdir> {
  const namespace = `${MEMBERS_FOLDER}/${name}`;
  if (run.workdir.kind === 'fork')
    return forkWorkdir(run, { namespace, base: EMPTY_TREE.hash, origin: run.workdir.origin });
  const root = join(run.workdir.origin, namespace);
  for (const folder of [join(run.workdir.origin, MEMBERS_FOLDER), root]) {
    if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw new OperatorError(
        'workspace.not_a_folder',
        `${folder} must be a real folder, not a file or a link. Remove it.`,
      );
    }
  }
  const { trees, legacyGoal } = run.record.state;
  if (!trees.has(namespace) && legacyGoal === undefined && fs.existsSync(root) && fs.readdirSync(root).length > 0) {
    const saved = `${root}.before-${run.id}`;
    fs.renameSync(root, saved);
    await run.record.emit({ kind: 'workspace_set_aside', phase: name, saved });
  }
  fs.mkdirSync(root, { recursive: true });
  return folderWorkdir(run, { namespace, root, claims: 'none' });
}
