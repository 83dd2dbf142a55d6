/** The approval step of dispatch. An approval binds to the call's very arguments. */
import { clip } from '../core/clip.ts';
import { canonicalJson, sha256 } from '../core/hash.ts';
import type { ToolCall } from '../core/model.ts';
import { newCode } from '../core/reference.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { type Approval, decideApproval, denies } from '../policy/approval.ts';
import { actorOf } from '../policy/grant.ts';
import type { Operation } from './operate.ts';
import type { Tool } from './tool.ts';
import { showArguments } from './withhold.ts';

const SHOWN_ARGUMENT_CHARACTERS = 20_000;

export function hashCall(phase: string, { name, args }: Pick<ToolCall, 'name' | 'args'>): string {
  return sha256(canonicalJson([phase, name, args]));
}

/** Pattern scanning is only a tripwire, so once it has gone off, whatever can reach outside needs a person. */
function findReason({ grant }: Operation, tool: Tool, flagged: boolean): string | undefined {
  if (tool.needsApproval) return `${tool.name} always needs approval`;
  const reachesOut = tool.provenance ? tool.effect !== 'read' : tool.effect === 'execute' && grant.network;
  return flagged && reachesOut ? 'this conversation has read text that looks like a prompt injection' : undefined;
}

export async function approve(
  operation: Operation,
  tool: Tool,
  call: ToolCall,
  flagged: boolean,
): Promise<Refusal | undefined> {
  const { toolbox, grant, step } = operation;
  const { approver, record, signal } = toolbox;
  const { policy } = approver;
  const reason = denies(policy, tool.name, grant.phase)
    ? 'the approval policy denies it'
    : findReason(operation, tool, flagged);
  if (reason === undefined) return undefined;
  const call_sha256 = hashCall(grant.phase, call);
  const standing = {
    policy,
    preApproved: grant.approvedTools.includes(tool.name),
    approvedCall: record.state.inbox.approvedCalls.has(call_sha256),
  };
  const ask = async (): Promise<Approval> =>
    approver.ask
      ? {
          granted: await approver.ask({ ...actorOf(grant), tool: tool.name, args: call.args, reason }, signal),
          source: 'tty',
        }
      : { granted: false, source: 'default-deny' };
  const { granted, source } = decideApproval(standing, tool.name, grant.phase) ?? (await ask());
  const facts = { ...actorOf(grant), tool: tool.name, source, call_sha256 };
  if (granted) {
    await record.emit({ kind: 'approval_granted', key: step.key, ...facts });
    return undefined;
  }
  const ref = source === 'default-deny' ? `AP-${newCode()}` : undefined;
  if (ref) await record.put(`(proposal)/${ref}`, { name: call.name, args: call.args }, []);
  step.emit({
    kind: 'approval_denied',
    ...facts,
    arguments: clip(showArguments(record, call), SHOWN_ARGUMENT_CHARACTERS),
    ref,
  });
  const outcome = ref ? 'It is kept as a proposal for the operator' : 'The operator said no';
  return refuse(
    'approval_required',
    `Not run, because ${reason}. ${outcome}. Go on without it, and say so in your report.`,
  );
}
