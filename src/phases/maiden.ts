/** A maiden voyage: a phase definition that was never approved works in a staged copy, and the operator lands it. */

import fs from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../agent/run.ts';
import { type Halt, halt } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Phase } from '../core/workflow.ts';
import { withoutTools } from '../policy/grant.ts';
import { isApprovedElsewhere } from '../store/maiden-approvals.ts';
import { proposedIn } from '../tools/claims.ts';
import { forkDesk } from '../tools/desk.ts';
import { saveAside } from '../tools/recover.ts';
import { openWorkspace } from '../workspace/open.ts';
import { diffTrees } from '../workspace/tree.ts';
import { type GatedTask, type Passed, runGate } from './gate.ts';
import { inspectProposal, LEDGER, ledgerHash } from './proposal.ts';
import { isCurrent, type Visit } from './visit.ts';
import { startWork } from './work-desk.ts';

/** What these do cannot be staged. */
const UNSTAGEABLE_TOOLS = ['save_fact', 'expire_fact', 'request_change'];

export async function needsMaidenVoyage(run: Run, { phaseType, fingerprint }: Phase, { key }: Visit): Promise<boolean> {
  if (phaseType === undefined) return false;
  return run.record.once(`${key}/maiden`, async () => {
    if (run.record.state.authority.approvedFingerprints.has(fingerprint)) return false;
    return !(await isApprovedElsewhere(run.home, run.id, fingerprint));
  });
}

/** While its proposal can still be approved, resuming leaves the phase as it is. */
export async function awaitsApproval(run: Run, phase: Phase): Promise<boolean> {
  const proposal = run.record.state.authority.proposals.get(phase.name);
  const waiting = run.record.state.phases.get(phase.name)?.status === 'needs_approval';
  if (!waiting || proposal?.fingerprint !== phase.fingerprint || !isCurrent(run, phase)) return false;
  return (await inspectProposal(run, proposal)).kind === 'promotable';
}

export async function stageMaidenVoyage(run: Run, gated: Omit<GatedTask, 'desk' | 'base'>): Promise<Halt> {
  const { key, phase } = gated;
  const { name, fingerprint, phaseType = '' } = phase;
  const folder = join('.maiden', run.id, fingerprint);
  const root = join(run.home, folder, 'workspace');
  const base = await startWork(run, phase, key, key, async () => {
    await saveStagedEdits(run, name, root);
    return (await run.desk.look()).hash;
  });
  if (fs.mkdirSync(join(run.home, '.maiden'), { recursive: true, mode: 0o700 }))
    fs.writeFileSync(join(run.home, '.maiden', '.gitignore'), '*\n');
  const desk = forkDesk(run, { namespace: key, base, origin: run.desk.origin, claims: 'proposed', meter: root, root });
  const result = await runGate(run, {
    ...gated,
    grant: withoutTools(gated.grant, [...UNSTAGEABLE_TOOLS, ...reachingOutside(run)]),
    desk,
    base,
  });
  const maiden = { phase: name, phase_type: phaseType, fingerprint };
  if (result.kind === 'halt') {
    if (result.final)
      await run.record.once(`${key}/failed`, (step) =>
        step.emit({ kind: 'maiden_failed', ...maiden, status: result.status }),
      );
    return result;
  }
  await run.record.once(`${key}/proposal`, async (step) => {
    const staged = (await desk.open()).tree;
    const proposed = [...proposedIn(run, key)].filter(([path]) => staged.get(path));
    const ledger = run.ledger?.textWith(new Map(proposed)) ?? '';
    replaceFile(join(run.home, folder, LEDGER), ledger);
    const fields = {
      ...maiden,
      baseline_sha256: base,
      staged_sha256: staged.hash,
      staged_workspace: join(folder, 'workspace'),
      report_sha256: sha256(result.report),
      workflow_sha256: run.workflow.sha256,
      ownership_sha256: ledgerHash(run.home),
      proposed_ownership_sha256: sha256(ledger),
    };
    const file = `maiden/${fingerprint}/proposal.json`;
    await run.record.saveArtifact(
      file,
      `${JSON.stringify({ version: 1, ...fields, workflow: run.workflow.path }, null, 2)}\n`,
    );
    step.emit({ kind: 'maiden_proposed', ...fields, proposal: `runs/${run.id}/${file}`, native: true });
    return result satisfies Passed;
  });
  return halt('maiden_voyage', {
    status: 'needs_approval',
    summary: 'its work passed the gate and is staged, because this definition of the phase was never approved',
    evidence: `Staged in ${join(folder, 'workspace')}`,
    remedy: `Read it with \`harnessie diff {run} ${name}\`. Either send it back with reject-maiden, or decide to land it`,
    next: `harnessie approve-maiden {run} ${name}`,
  });
}

/** A new visit replaces the earlier one's staged copy, which the operator may have edited. */
async function saveStagedEdits(run: Run, phase: string, root: string): Promise<void> {
  if (!fs.existsSync(root)) return;
  const { objects, record, project, desk } = run;
  const work = record.state.phases.get(phase)?.work;
  const known = work ? await objects.loadTree(record.state.trees.get(work.namespace) ?? work.base) : await desk.look();
  const copy = await openWorkspace({ root, origin: desk.origin, objects, litter: project.tools.litter, known });
  const saved = saveAside(run, 'staged', diffTrees(known, await copy.snapshot('operator')));
  if (saved) await record.emit({ kind: 'workspace_set_aside', phase, saved });
}

function reachingOutside({ tools }: Run): string[] {
  return [...tools.values()]
    .filter(({ provenance, effect }) => provenance && effect !== 'read')
    .map(({ name }) => name);
}
