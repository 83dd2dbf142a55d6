/** Span names and attributes under OpenTelemetry's GenAI conventions, version 1.41. */

import type { LoggedEvent } from '../../core/events.ts';
import { protocolOf } from '../../core/providers.ts';
import type { Ending, Opening } from './span-tree.ts';

const CONTROL_TOOLS = {
  consent_granted: 'accept_task',
  consent_declined: 'decline_task',
  task_complete: 'task_complete',
};

type ToolEvent = LoggedEvent<'tool_result' | keyof typeof CONTROL_TOOLS>;

export function runSpan(workflow: string, runId: string): Opening {
  return {
    name: `invoke_workflow ${workflow}`,
    attributes: {
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': workflow,
      'harnessie.run_id': runId,
    },
  };
}

export function agentSpan(agent: string, role: string): Opening {
  return {
    name: `invoke_agent ${agent}`,
    attributes: { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': agent, 'harnessie.role': role },
  };
}

export function chatSpan(event: LoggedEvent<'model_turn' | 'model_failure'>): Opening & Ending {
  const span = { name: `chat ${event.model}`, client: true };
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': event.model,
    'harnessie.tier': event.tier,
    'harnessie.cost.usd': event.usd,
    'harnessie.cost.unknown': event.cost_unknown,
  };
  if (event.kind === 'model_failure') return { ...span, attributes, error: event.cause };
  const { input_tokens: input, cache_read_tokens: read, cache_write_tokens: written } = event;
  return {
    ...span,
    attributes: {
      ...attributes,
      'gen_ai.provider.name': protocolOf(event.provider)?.traceName ?? event.provider,
      'gen_ai.response.finish_reasons': [event.stop_reason],
      // The conventions count cached tokens as input, and the log does not.
      'gen_ai.usage.input_tokens': input + read + written,
      'gen_ai.usage.output_tokens': event.output_tokens,
      'gen_ai.usage.cache_read.input_tokens': read,
      'gen_ai.usage.cache_write.input_tokens': written,
    },
  };
}

export function toolSpan(event: ToolEvent, refusal: string | undefined, showsContent: boolean): Opening & Ending {
  const named = (tool: string): Opening => ({
    name: `execute_tool ${tool}`,
    attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool, 'gen_ai.tool.type': 'function' },
  });
  if (event.kind !== 'tool_result') return named(CONTROL_TOOLS[event.kind]);
  // The name of a tool that does not exist is the model's own text.
  const { name, attributes } = named(event.provenance === 'unknown' ? 'unknown' : event.tool);
  const shown = showsContent && {
    'gen_ai.tool.call.arguments': event.arguments,
    'gen_ai.tool.call.result': event.content,
  };
  return { name, attributes: { ...attributes, ...shown }, error: event.ok ? undefined : (refusal ?? 'tool_failed') };
}
