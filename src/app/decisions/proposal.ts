/** The operator's answer to a call that was denied only because nobody was there. No model can reach this module. */

import type { ProposedCall } from '../../core/inbox.ts';
import type { ToolCall } from '../../core/model.ts';
import { OperatorError } from '../../core/problem.ts';
import { proposedCallSchema } from '../../core/results/conversation.ts';
import { launchSchema } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import { decideApproval, isUnusable } from '../../policy/authority/approval.ts';
import { proposerGrant } from '../../policy/authority/grant.ts';
import { fence } from '../../policy/injection/fence.ts';
import { canUseApproval, isStandalone, wasMade } from '../../reports/inbox-items.ts';
import { openApprover } from '../../run/approvals.ts';
import type { RunAddress } from '../../run/record.ts';
import type { Place } from '../../run/setup.ts';
import { leaseWorkspace, localMachine, wireRunFiles } from '../../run/wire.ts';
import type { Recorder } from '../../store/recorder.ts';
import { SHOWN_ARGUMENT_CHARACTERS } from '../../tools/approve.ts';
import { dispatch } from '../../tools/dispatch.ts';
import type { Approver } from '../../tools/toolbox.ts';
import { showArguments } from '../../tools/withhold.ts';
import { requireProject } from '../project/validate.ts';
import { nothingWaits, type Ruled, type Ruling, withNote } from './ruling.ts';

type Answer = RunAddress & Ruling;

/** Until the call is made, a later answer replaces an earlier one. */
export async function answerProposal(record: Recorder, answer: Answer, proposal: ProposedCall): Promise<Ruled> {
  const { ref, phase, tool } = proposal.asked;
  const made = wasMade(record.state, proposal);
  if (!answer.approved) {
    if (made || proposal.usedBy !== undefined)
      throw new OperatorError('inbox.answered', `The call of ${ref} was already let run, so it cannot be denied.`);
    if (proposal.approved === false) return { status: 'already_denied', phase, message: `${ref} was already denied.` };
    await logAnswer(record, answer, proposal, 'Do not make it again.');
    return { status: 'denied', phase, message: `${ref} is denied. This run will not make that call of ${tool}.` };
  }
  if (made) return { status: 'already_approved', phase, message: `The call of ${ref} was already made.` };
  if (!canUseApproval(record.state, proposal))
    throw nothingWaits(answer.runId, `${phase} has moved on from ${ref}, and no agent is left to make that call`);
  const call = await recallCall(record, proposal);
  const approver = await requirePolicyAllows(record, answer, proposal);
  if (isStandalone(proposal)) return makeCall(record, answer, proposal, { call, approver });
  await logAnswer(
    record,
    answer,
    proposal,
    'It was not made for you. You may make it once, with exactly these arguments.',
  );
  const message = `${ref} is approved, but nothing has run: ${tool} cannot be called outside its conversation. It is held for one call with the same arguments, if ${phase} makes one on resume.`;
  return { status: 'held', phase, message };
}

async function logAnswer(record: Recorder, answer: Answer, proposal: ProposedCall, advice: string): Promise<void> {
  const { approved } = answer;
  const { ref, phase, tool, call_sha256, arguments: args } = proposal.asked;
  const feedback = withNote(
    `The operator ${approved ? 'approved' : 'denied'} this call of ${tool}. ${advice}\n${fence(`proposal:${ref}`, args)}`,
    answer,
  );
  await record.emit({ kind: 'proposal_answered', ref, phase, tool, call_sha256, approved, feedback });
}

async function recallCall(record: Recorder, { asked: { ref } }: ProposedCall): Promise<ToolCall> {
  const kept = await record.recall(keys.proposedCall(ref), proposedCallSchema);
  if (!kept) throw new OperatorError('proposal.lost', `The record does not hold the arguments of ${ref}.`);
  const call = { id: ref, ...kept };
  if (showArguments(record, call).length <= SHOWN_ARGUMENT_CHARACTERS) return call;
  throw new OperatorError(
    'proposal.too_long',
    `The inbox shows only part of the arguments of ${ref}, so it cannot be approved here. --approve-interactive shows them whole.`,
  );
}

async function requirePolicyAllows(record: Recorder, { root }: Answer, { asked }: ProposedCall): Promise<Approver> {
  const file = (await record.recall(keys.launch(), launchSchema))?.approvalPolicy;
  const { approver } = openApprover(root, file, { env: {} });
  const { policy } = approver;
  if (decideApproval({ policy, preApproved: false }, asked.tool, asked.phase)?.granted !== false) return approver;
  const fault = isUnusable(policy) ? 'cannot be used' : `denies ${asked.tool}`;
  throw new OperatorError(
    'proposal.denied',
    `The run's approval policy ${fault}, and a denial wins. Edit ${file} first.`,
  );
}

/** The step's key is fixed, so a second approval, or one after a kill, cannot make the call twice. */
async function makeCall(
  record: Recorder,
  answer: Answer,
  proposal: ProposedCall,
  { call, approver }: { call: ToolCall; approver: Approver },
): Promise<Ruled> {
  const { ref, phase } = proposal.asked;
  const { project } = requireProject(answer.root);
  const lease = await leaseWorkspace(project.root);
  try {
    const own = { id: answer.runId, record, env: {}, signal: new AbortController().signal, approver };
    const place: Place = { home: project.root, project, workspaceRoot: lease.root, mode: { kind: 'project' } };
    const files = wireRunFiles(localMachine(place, own, { parallelPhases: [phase], statusPhases: [] }), own);
    const grant = proposerGrant(proposal.asked, record.state.containment);
    if (!proposal.approved) await logAnswer(record, answer, proposal, 'The harness makes it, so do not repeat it.');
    const session = { workdir: files.workdir, step: 0, consented: true, flagged: false, sightings: new Map() };
    const result = await dispatch(files, { ...session, grant }, keys.approvedCall(ref), call);
    if (result.kind === 'dispatched' && result.ok)
      return { status: 'approved', phase, message: `${ref} is approved and carried out: ${result.content}` };
    const cause = result.kind === 'halt' ? result.summary : result.content;
    return { status: 'failed', phase, message: `${ref} is approved, but the call did not succeed: ${cause}` };
  } finally {
    lease.release();
  }
}
