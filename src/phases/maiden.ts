/** A maiden voyage: a phase definition that was never approved works in a staged copy, and the operator lands it. */

import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { proposedIn } from '../change/claims.ts';
import { saveAside } from '../change/recover.ts';
import { forkWorkdir } from '../change/workdir.ts';
import { type Halt, halt } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Passed } from '../core/results/gate.ts';
import { passedSchema } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import type { Tree } from '../core/tree.ts';
import type { Phase } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { withoutTools } from '../policy/authority/grant.ts';
import { makeOwnerOnly } from '../store/places.ts';
import { MEMORY_WRITERS } from '../tools/builtin/memory-tools.ts';
import { forkWorkspace, openWorkspace } from '../workspace/open.ts';
import { applyChanges, diffTrees } from '../workspace/tree.ts';
import { gatePhase } from './plain-gate.ts';
import { inspectProposal, LEDGER, ledgerHash } from './proposal.ts';
import type { Run } from './run.ts';
import { isCurrent, type Visit } from './visit.ts';
import { startWork } from './workdir.ts';

/** What these do cannot be staged. */
const UNSTAGEABLE_TOOLS = [...MEMORY_WRITERS, 'request_change'];

export async function needsMaidenVoyage(run: Run, { phaseType, fingerprint }: Phase, { key }: Visit): Promise<boolean> {
  if (phaseType === undefined) return false;
  return run.record.once(keys.needsStaging(key), z.boolean(), async () => {
    if (run.record.state.authority.approvedFingerprints.has(fingerprint)) return false;
    return !(await run.wasApproved(fingerprint));
  });
}

/** While its proposal can still be approved, resuming leaves the phase as it is. */
export async function awaitsApproval(run: Run, phase: Phase): Promise<boolean> {
  const proposal = run.record.state.authority.proposals.get(phase.name);
  const waiting = run.record.state.phases.get(phase.name)?.status === 'needs_approval';
  if (!waiting || run.workdir.kind === 'fork' || proposal?.fingerprint !== phase.fingerprint || !isCurrent(run, phase))
    return false;
  return (await inspectProposal(run, proposal)).kind === 'promotable';
}

function stagingFolder({ id }: Run, { fingerprint }: Phase): string {
  return join('.maiden', id, fingerprint);
}

/** On a worker there is nobody to read a staged copy, so the client makes it: see `proposeFromFork`. */
export async function stageMaidenVoyage(run: Run, phase: Phase, visit: Visit, full: Grant): Promise<Halt> {
  const { name } = phase;
  const { record } = run;
  const folder = stagingFolder(run, phase);
  const root = join(run.home, folder, 'workspace');
  const { namespace, base } = await startWork(record, phase, visit, async () => {
    await saveStagedEdits(run, name, root);
    return { namespace: visit.key, base: (await run.workdir.look()).hash };
  });
  makeOwnerOnly(join(run.home, '.maiden'));
  const { kind, origin } = run.workdir;
  const workdir = forkWorkdir(run, {
    namespace,
    base,
    origin,
    claims: 'proposed',
    meter: kind === 'folder' ? root : namespace,
    root,
  });
  const grant = withoutTools(full, [...UNSTAGEABLE_TOOLS, ...reachingOutside(run)]);
  const result = await gatePhase(run, phase, visit, { workdir, base, grant });
  if (result.kind === 'halt') {
    if (result.final)
      await record.emitOnce(keys.stagingFailed(visit.key), {
        kind: 'maiden_failed',
        ...nameOf(phase),
        status: result.status,
      });
    return result;
  }
  if (kind === 'folder')
    await propose(run, phase, { namespace, base, result, stage: async () => (await workdir.open()).tree });
  else await record.once(keys.stagedWork(namespace), passedSchema, () => result);
  return halt('maiden_voyage', {
    status: 'needs_approval',
    summary: 'its work passed the gate and is staged, because this definition of the phase was never approved',
    evidence: `Staged in ${join(folder, 'workspace')}`,
    advice: { kind: 'review_staged' },
  });
}

/** Stages what a worker verified. Its trees lack the unreadable files, which are put back from the workspace. */
export async function proposeFromFork(run: Run, phase: Phase): Promise<void> {
  const { record, objects, workdir, project, unreadable } = run;
  const work = record.state.phases.get(phase.name)?.work;
  const result = work && (await record.recall(keys.stagedWork(work.namespace), passedSchema));
  if (!work?.tree || !result) return;
  const current = await workdir.look();
  const [start, end] = [await objects.loadTree(work.base), await objects.loadTree(work.tree)];
  const withheld = diffTrees(start, current).filter(
    ({ path, before, after }) => !before && unreadable.matches(path, after?.kind === 'folder'),
  );
  const [base, tree] = [applyChanges(start, withheld), applyChanges(end, withheld)];
  await objects.saveTree(base, start);
  const root = join(run.home, stagingFolder(run, phase), 'workspace');
  const stage = async (): Promise<Tree> => {
    await saveStagedEdits(run, phase.name, root);
    makeOwnerOnly(join(run.home, '.maiden'));
    return (await forkWorkspace({ root, origin: workdir.origin, objects, litter: project.tools.litter, tree })).tree;
  };
  await propose(run, phase, { namespace: work.namespace, base: base.hash, result, stage });
}

function nameOf({ name, phaseType = '', fingerprint }: Phase): {
  phase: string;
  phase_type: string;
  fingerprint: string;
} {
  return { phase: name, phase_type: phaseType, fingerprint };
}

interface Verified {
  readonly namespace: string;
  readonly base: string;
  readonly result: Passed;
  /** Makes sure that the staged copy is there. */
  stage(): Promise<Tree>;
}

function propose(run: Run, phase: Phase, { namespace, base, result, stage }: Verified): Promise<Passed> {
  const folder = stagingFolder(run, phase);
  return run.record.once(keys.stagedProposal(namespace), passedSchema, async (step) => {
    const staged = await stage();
    const ledger =
      run.ledger?.textWith(new Map([...proposedIn(run, namespace)].filter(([path]) => staged.get(path)))) ?? '';
    replaceFile(join(run.home, folder, LEDGER), ledger);
    const fields = {
      ...nameOf(phase),
      baseline_sha256: base,
      staged_sha256: staged.hash,
      staged_workspace: join(folder, 'workspace'),
      report_sha256: sha256(result.report),
      workflow_sha256: run.workflow.sha256,
      ownership_sha256: ledgerHash(run.home),
      proposed_ownership_sha256: sha256(ledger),
    };
    const file = `maiden/${phase.fingerprint}/proposal.json`;
    await run.record.saveArtifact(
      file,
      `${JSON.stringify({ version: 1, ...fields, workflow: run.workflow.path }, null, 2)}\n`,
    );
    step.emit({ kind: 'maiden_proposed', ...fields, proposal: `runs/${run.id}/${file}`, native: true });
    return result;
  });
}

/** A new visit replaces the earlier one's staged copy, which the operator may have edited. */
async function saveStagedEdits(run: Run, phase: string, root: string): Promise<void> {
  if (!fs.existsSync(root)) return;
  const { objects, record, project, workdir } = run;
  const work = record.state.phases.get(phase)?.work;
  const known = work
    ? await objects.loadTree(record.state.trees.get(work.namespace) ?? work.base)
    : await workdir.look();
  const copy = await openWorkspace({ root, origin: workdir.origin, objects, litter: project.tools.litter, known });
  const saved = saveAside(run, 'staged', diffTrees(known, await copy.snapshot('operator')));
  if (saved) await record.emit({ kind: 'workspace_set_aside', phase, saved });
}

function reachingOutside({ tools }: Run): string[] {
  return [...tools.values()]
    .filter(({ provenance, effect }) => provenance && effect !== 'read')
    .map(({ name }) => name);
}
