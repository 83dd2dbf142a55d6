/** Where a phase works: the real workspace, a folder of its own, or a fork that lands later. */

import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { folderWorkdir, forkWorkdir, MEMBERS_FOLDER, type Workdir } from '../change/workdir.ts';
import { OperatorError } from '../core/problem.ts';
import type { WorkPlace } from '../core/results/delegation.ts';
import { placeSchema } from '../core/results/delegation.ts';
import { keys } from '../core/steps.ts';
import type { Phase } from '../core/workflow.ts';
import { mergeOnto } from '../gate/landing.ts';
import type { Recorder } from '../store/recorder.ts';
import { EMPTY_TREE } from '../workspace/tree.ts';
import { awaitingLanding } from './group.ts';
import type { Run } from './run.ts';
import type { Visit } from './visit.ts';

export async function workdirFor(run: Run, phase: Phase, visit: Visit): Promise<{ workdir: Workdir; base: string }> {
  const { record } = run;
  if (phase.parallel !== undefined && phase.merge) {
    const place = await startWork(record, phase, visit, async () => ({
      namespace: visit.key,
      base: await findMemberBase(run, phase, visit),
    }));
    const meter = `${MEMBERS_FOLDER}/${phase.name}`;
    return {
      workdir: forkWorkdir(run, { ...place, origin: run.workdir.origin, claims: 'proposed', meter }),
      base: place.base,
    };
  }
  const workdir = phase.parallel === undefined ? run.workdir : await memberWorkdir(run, phase);
  const { namespace } = workdir;
  // A later visit inherits the earlier one's files, so its verifier must see those changes too.
  const first = await record.once(
    keys.firstTree(phase.name, visit.series, namespace),
    z.string(),
    async () => (await workdir.look()).hash,
  );
  const { base } = await startWork(record, phase, visit, async () => ({ namespace, base: first }));
  return { workdir, base };
}

/** One that is redone after a conflict builds on the others. */
async function findMemberBase(run: Run, phase: Phase, { after }: Visit): Promise<string> {
  const { workdir, workflow } = run;
  if (after === 'merge_conflict') {
    const members = workflow.phases.filter(({ parallel }) => parallel === phase.parallel);
    return (await mergeOnto(run, workdir, awaitingLanding(run, members))).tree;
  }
  // The group has just looked at the folder.
  return (workdir.kind === 'folder' ? (await workdir.open()).tree : await workdir.look()).hash;
}

/** Records where a visit works. One that continues another works where that one did. */
export function startWork(
  record: Recorder,
  { name }: Phase,
  visit: Visit,
  find: () => Promise<WorkPlace>,
): Promise<WorkPlace> {
  return record.once(keys.work(visit.key), placeSchema, async (step) => {
    const { work } = record.state.phases.get(name) ?? {};
    if (work?.continued) return work;
    const place = await find();
    step.emit({ kind: 'work_start', phase: name, ...place });
    return place;
  });
}

/** It starts empty and lasts across resume. Equal names in two such folders are different files, so nothing is claimed. */
export async function memberWorkdir(run: Run, { name }: Phase): Promise<Workdir> {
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
  const { trees, legacy } = run.record.state;
  if (!trees.has(namespace) && legacy === undefined && fs.existsSync(root) && fs.readdirSync(root).length > 0) {
    const saved = `${root}.before-${run.id}`;
    fs.renameSync(root, saved);
    await run.record.emit({ kind: 'workspace_set_aside', phase: name, saved });
  }
  fs.mkdirSync(root, { recursive: true });
  return folderWorkdir(run, { namespace, root, claims: 'none' });
}
