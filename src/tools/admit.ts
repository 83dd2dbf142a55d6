/** Whether a call may run at all. The first test that fails names the refusal, so their order shows. */
import type { ToolCall } from '../core/model.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Tool } from './tool.ts';

type Tools = ReadonlyMap<string, Tool>;

/** A model never sees a tool that it cannot use. */
export function offeredTools(tools: Tools, grant: Grant): Tool[] {
  return [...tools.values()].filter((tool) => !refuseTool(tools, grant, tool.name));
}

export function admitCall(tools: Tools, grant: Grant, consented: boolean, call: ToolCall): Tool | Refusal {
  const tool = tools.get(call.name);
  const refusal = refuseTool(tools, grant, call.name);
  if (refusal?.error === 'action_unsupported' || !tool) {
    const known = offeredTools(tools, grant).map(({ name }) => name);
    return refuse(refusal?.error ?? 'action_unsupported', `${refusal?.detail} Your tools: ${known.join(', ')}.`);
  }
  if (refusal) return refusal;
  if (grant.needsConsent && !consented && tool.effect !== 'read') {
    return refuse('consent_required', `Call accept_task before ${tool.name}, or decline_task with your reason.`);
  }
  if (call.malformed)
    return refuse('malformed_arguments', 'The arguments are not one JSON object. Send the call again.');
  return tool;
}

function fitsTask({ plans, answers = false }: Grant, name: string): boolean {
  if (name === 'submit_packets') return plans;
  if (name === 'submit_answer') return answers;
  return name !== 'ask_operator' || plans || answers;
}

function refuseTool(tools: Tools, grant: Grant, name: string): Refusal | undefined {
  const tool = tools.get(name);
  if (grant.deniedTools.includes(name)) return refuse('tool_denied_for_phase', `${name} is denied in this phase.`);
  if (!tool) return refuse('action_unsupported', `There is no tool ${JSON.stringify(name.slice(0, 80))}.`);
  if (!tool.roles.includes(grant.role) || !fitsTask(grant, name))
    return refuse('authority_insufficient', `The ${grant.role} cannot use ${name}.`);
  if (name === 'request_paths' && grant.packet === undefined)
    return refuse('authority_insufficient', 'Only the worker of a packet has an orchestrator to ask.');
  if (tool.runs === 'remotely' && grant.contained !== undefined) {
    return refuse('tool_denied_for_phase', `This work is contained, so it never calls ${name}, which is remote.`);
  }
  return undefined;
}
