/** The approval step of dispatch. An approval binds to the call's very arguments. */

import { clip } from '../core/clip.ts';
import type { RunEvent } from '../core/events.ts';
import { canonicalJson, sha256 } from '../core/hash.ts';
import type { Inbox } from '../core/inbox.ts';
import type { ToolCall } from '../core/model.ts';
import { newCode } from '../core/reference.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { proposedCallSchema } from '../core/results/conversation.ts';
import { keys } from '../core/steps.ts';
import { type Approval, decideApproval, denies, type PriorDecisions } from '../policy/authority/approval.ts';
import { actorOf, type Grant } from '../policy/authority/grant.ts';
import { offeredTools } from './admit.ts';
import { screenArguments } from './mcp/secrets.ts';
import type { Tool } from './tool.ts';
import type { CallOperation } from './toolbox.ts';
import { showArguments } from './withhold.ts';

export const SHOWN_ARGUMENT_CHARACTERS = 20_000;

/** An approval covers one step, which keeps it when it is run again after a kill. */
function findAnswer({ approvedCalls, latestProposals }: Inbox, hash: string, key: string): PriorDecisions['answer'] {
  const proposal = latestProposals.get(hash);
  if (proposal?.approved === false) return 'denied';
  return approvedCalls.has(hash) || (proposal?.approved && proposal.usedBy === key) ? 'approved' : undefined;
}

function hashCall(phase: string, { name, args }: Pick<ToolCall, 'name' | 'args'>): string {
  return sha256(canonicalJson([phase, name, args]));
}

function reachesOut({ runs, provenance, effect }: Tool, { network }: Grant): boolean {
  if (runs) return runs === 'remotely' || network !== false;
  return provenance ? effect !== 'read' : effect === 'execute' && network !== false;
}

/** Pattern scanning is only a tripwire, so once it has gone off, whatever can reach outside needs a person. */
function findReason({ services, grant }: CallOperation, tool: Tool, flagged: boolean): string | undefined {
  if (tool.needsApproval) return `${tool.name} always needs approval`;
  if (!reachesOut(tool, grant)) return undefined;
  const suspect = flagged || offeredTools(services.tools, grant).some((offered) => offered.flagged);
  return suspect ? 'this conversation has read text that looks like a prompt injection' : undefined;
}

export async function approve(
  operation: CallOperation,
  tool: Tool,
  call: ToolCall,
  flagged: boolean,
): Promise<Refusal | undefined> {
  const { services, grant, step } = operation;
  const { approver, record, signal } = services;
  const { policy } = approver;
  // No approval lets a secret out, so nobody is asked.
  const leak = tool.runs === 'remotely' && screenArguments(operation, call);
  if (leak) return leak;
  const reason = denies(policy, tool.name, grant.phase)
    ? 'the approval policy denies it'
    : findReason(operation, tool, flagged);
  if (reason === undefined) return undefined;
  const call_sha256 = hashCall(grant.phase, call);
  const facts = { ...actorOf(grant), tool: tool.name, call_sha256 };
  const logged = (approval?: Approval): RunEvent[] =>
    approval?.granted ? [{ kind: 'approval_granted', key: step.key, ...facts, source: approval.source }] : [];
  let approval: Approval | undefined;
  // Decided and logged as one, so that two packets cannot both spend the one approval.
  await record.commit(({ inbox }) => {
    const preApproved = grant.approvedTools.includes(tool.name);
    const answer = findAnswer(inbox, call_sha256, step.key);
    approval = decideApproval({ policy, preApproved, answer }, tool.name, grant.phase);
    return logged(approval);
  });
  if (!approval) {
    // Nobody is asked about a call that could not run.
    const bound = tool.bind(call.args);
    if (bound.kind === 'refusal') return bound;
    const said = await approver.ask?.({ ...actorOf(grant), tool: tool.name, args: call.args, reason }, signal);
    approval = { granted: said === true, source: said === undefined ? 'default-deny' : 'tty' };
    await record.emit(...logged(approval));
  }
  const { granted, source } = approval;
  if (granted) return undefined;
  const ref = source === 'default-deny' ? `AP-${newCode()}` : undefined;
  if (ref) await record.put(keys.proposedCall(ref), proposedCallSchema, { name: call.name, args: call.args }, []);
  step.emit({
    kind: 'approval_denied',
    ...facts,
    source,
    arguments: clip(showArguments(record, call), SHOWN_ARGUMENT_CHARACTERS),
    ref,
  });
  const outcome = ref ? 'It is kept as a proposal for the operator' : 'The operator said no';
  return refuse(
    'approval_required',
    `Not run, because ${reason}. ${outcome}. Go on without it, and say so in your report.`,
  );
}
