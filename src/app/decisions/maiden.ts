/** The operator's answer to a maiden voyage. No model can reach this module. */

import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { land } from '../../change/land.ts';
import type { LoggedEvent, RunEvent } from '../../core/events.ts';
import { halt } from '../../core/halt.ts';
import { wouldLoseMessage } from '../../core/mailbox.ts';
import { OperatorError } from '../../core/problem.ts';
import { replaceFile } from '../../core/replace-file.ts';
import type { RunState } from '../../core/state.ts';
import { keys } from '../../core/steps.ts';
import { announceLedger, inspectProposal, LEDGER } from '../../phases/proposal.ts';
import type { RunFiles } from '../../phases/run.ts';
import { takeOverWorkspace } from '../../run/preflight.ts';
import type { RunAddress } from '../../run/record.ts';
import type { Place } from '../../run/setup.ts';
import { leaseWorkspace, localMachine, wireRunFiles } from '../../run/wire.ts';
import type { Recorder } from '../../store/recorder.ts';
import { requireProject } from '../project/validate.ts';
import { withOpenRun } from './open-run.ts';

export interface MaidenAddress extends RunAddress {
  readonly phase: string;
}

export function approveMaiden(address: MaidenAddress): Promise<'approved' | 'already_approved'> {
  const { runId: id, phase } = address;
  return withOpenRun(address, async (record) => {
    const { state } = record;
    if (state.phases.get(phase)?.status === 'passed' && state.authority.approvedPhases.has(phase))
      return 'already_approved';
    const proposal = requireProposal(state, address);
    requireHeard(state, address);
    return withRunFiles(address, record, async (files) => {
      const found = await inspectProposal(files, proposal);
      if (found.kind === 'spoilt') {
        const advice = 'Undo that change and approve again, or resume to do the phase afresh.';
        throw new OperatorError('maiden.spoilt', `${phase} cannot be approved: ${found.reason}. ${advice}`, {
          next: `harnessie resume ${id}`,
        });
      }
      const workspace = await files.workdir.open();
      if (record.state.authority.ledgerRewrites.length > 0)
        await announceLedger(record, files.project.root, found.ledger);
      await record.once(keys.stagedApproval(phase, proposal.seq), z.void(), async (step) => {
        const known = files.ledger?.current().claims;
        // A legacy proposal has no base, and `diff` needs one.
        if (!proposal.native) step.emit({ kind: 'work_start', phase, namespace: step.key, base: workspace.tree.hash });
        await land(files, files.workdir, step, { phases: [phase], tree: found.tree, namespaces: [] });
        const file = join(files.project.root, LEDGER);
        if (found.ledger.length > 0) replaceFile(fs.existsSync(file) ? fs.realpathSync(file) : file, found.ledger);
        const { phase_type, fingerprint, staged_sha256 } = proposal;
        step.emit({
          kind: 'maiden_approved',
          phase,
          phase_type,
          fingerprint,
          proposal: proposal.proposal,
          staged_sha256,
        });
        const { report, assurance } = found.passed;
        step.emit({
          ...phaseDone(state, phase),
          status: 'passed',
          report,
          assurance,
          tree: proposal.native ? undefined : workspace.tree.hash,
          source: 'maiden-approval',
        });
        for (const [path, agent] of files.ledger?.current().claims ?? []) {
          if (!known?.has(path)) step.emit({ kind: 'ownership_claimed', agent, path, source: 'maiden-approval' });
        }
      });
      return 'approved' as const;
    });
  });
}

async function withRunFiles<T>(
  { root, runId: id }: MaidenAddress,
  record: Recorder,
  work: (files: RunFiles) => Promise<T>,
): Promise<T> {
  const { project } = requireProject(root);
  const lease = await leaseWorkspace(project.root);
  try {
    const session = { id, record, env: {}, signal: new AbortController().signal };
    const place: Place = { home: project.root, project, workspaceRoot: lease.root, mode: { kind: 'project' } };
    const files = wireRunFiles(localMachine(place, session), session);
    await takeOverWorkspace(files);
    return await work(files);
  } finally {
    lease.release();
  }
}

/** The next attempt starts from the workspace, with the feedback in its task. */
export function rejectMaiden(address: MaidenAddress & { readonly feedback: string }): Promise<void> {
  const { phase, feedback } = address;
  return withOpenRun(address, async (record) => {
    const { phase_type, fingerprint } = requireProposal(record.state, address);
    // An approval that was killed has left part of the work in the workspace. Opening it undoes that.
    if (record.state.operations.has('workspace')) await withRunFiles(address, record, (files) => files.workdir.open());
    const rejected = halt('rejected', {
      summary: 'you rejected its staged work',
      evidence: feedback,
      advice: { kind: 'try_again' },
    });
    await record.emit(
      { kind: 'maiden_rejected', phase, phase_type, fingerprint, feedback },
      { ...phaseDone(record.state, phase), status: rejected.status, halt: rejected },
    );
  });
}

function requireProposal(
  { authority, phases }: RunState,
  { runId, phase }: MaidenAddress,
): LoggedEvent<'maiden_proposed'> {
  const proposal = authority.proposals.get(phase);
  if (proposal && phases.get(phase)?.status === 'needs_approval') return proposal;
  const waiting = [...authority.proposals.keys()].filter((name) => name !== phase);
  const hint = waiting.length > 0 ? ` Staged: ${waiting.join(', ')}.` : '';
  throw new OperatorError('maiden.none', `Run ${runId} has no staged work for "${phase}".${hint}`, {
    next: `harnessie report ${runId}`,
  });
}

/** Approving the last phase passes the run, and no agent would be left to hear a message. */
function requireHeard({ start, mailbox }: RunState, { runId, phase }: MaidenAddress): void {
  if (!wouldLoseMessage(mailbox, start?.phases, phase)) return;
  const message = `${phase} was staged before your message, and no later phase would hear it. Send the work back, then resume.`;
  throw new OperatorError('maiden.spoilt', message, { next: `harnessie reject-maiden ${runId} ${phase}` });
}

function phaseDone({ spend, phases }: RunState, phase: string): Omit<RunEvent<'phase_done'>, 'status'> {
  const visit = phases.get(phase)?.visit ?? 0;
  return { kind: 'phase_done', phase, visit, spent_usd: spend.total.usd, spent_tokens: spend.total.tokens };
}
