/** OpenAI's Responses, as the gateway passes it: without state, and with no tool that the provider runs. */

import * as z from 'zod';
import { applyExtra } from '../../providers/extra.ts';
import { asText, type Fields } from '../../providers/json.ts';
import { errorBody, OPTIONS } from './openai.ts';
import {
  type CallResult,
  data,
  eventText,
  FETCHES,
  imageUrl,
  listObjects,
  oneOf,
  refused,
  scalar,
  scalars,
  textOr,
  typed,
  type Wire,
} from './wire.ts';

const RUNS = 'would make the provider run a tool';

const part = oneOf(
  typed(['input_text', 'text', 'summary_text', 'reasoning_text'], {
    text: z.string(),
    prompt_cache_breakpoint: z.object(scalars('mode')).nullish(),
  }),
  typed('output_text', {
    text: z.string(),
    annotations: z
      .array(z.unknown())
      .transform(() => [])
      .nullish(),
  }),
  typed('refusal', scalars('refusal')),
  typed('encrypted_content', scalars('encrypted_content')),
  typed('input_image', { file_id: refused(FETCHES), image_url: imageUrl, detail: scalar }),
);
const named = scalars('name', 'description', 'defer_loading');
const ownTools = [
  typed('function', { ...named, strict: scalar, parameters: data, output_schema: data }),
  typed('custom', { ...named, format: data }),
] as const;
const local = typed('local');
const byClient = z.literal('client', RUNS);
const tools = z.array(
  oneOf(
    ...ownTools,
    typed('namespace', { ...named, tools: z.array(oneOf(...ownTools)) }),
    typed(['local_shell', 'apply_patch']),
    typed('shell', {
      environment: oneOf(local)
        .nullish()
        .transform(() => ({ type: 'local' })),
    }),
    typed('tool_search', { execution: byClient, description: scalar, parameters: data }),
  ),
);
const marks = scalars('id', 'call_id', 'status');
const item = oneOf(
  typed(['message', undefined], { ...marks, role: z.string(FETCHES), phase: scalar, content: textOr(part) }),
  typed('agent_message', { ...marks, ...scalars('author', 'recipient'), content: textOr(part) }),
  typed('reasoning', {
    ...marks,
    encrypted_content: scalar,
    summary: z.array(part).nullish(),
    content: z.array(part).nullish(),
  }),
  typed(['function_call', 'custom_tool_call'], { ...marks, ...scalars('name', 'namespace', 'arguments', 'input') }),
  typed(['function_call_output', 'custom_tool_call_output', 'local_shell_call_output', 'apply_patch_call_output'], {
    ...marks,
    ...scalars('name', 'namespace'),
    output: textOr(part).nullish(),
  }),
  typed(['local_shell_call', 'shell_call'], { ...marks, action: data, environment: oneOf(local).nullish() }),
  typed('shell_call_output', {
    ...marks,
    max_output_length: scalar,
    output: z.array(z.object({ ...scalars('stdout', 'stderr'), outcome: data })),
  }),
  typed('apply_patch_call', { ...marks, operation: data }),
  typed('tool_search_call', { ...marks, execution: byClient, arguments: data }),
  typed('tool_search_output', { ...marks, execution: byClient, tools }),
  typed('additional_tools', { ...marks, role: scalar, tools }),
);
/** Without its content, reasoning is only the id of something that the provider has stored. */
const selfContained = item.refine((value) => {
  const { type, id, encrypted_content, content, summary } = value as Fields;
  return (
    type !== 'reasoning' || !id || encrypted_content || listObjects(content).length + listObjects(summary).length > 0
  );
}, FETCHES);
const choice = typed(['function', 'custom', 'apply_patch', 'shell', 'local_shell'], scalars('name'));

const schema = z.object({
  ...OPTIONS,
  ...scalars('instructions', 'truncation'),
  tools: tools.nullish(),
  input: textOr(selfContained),
  tool_choice: z
    .union([z.string(), oneOf(choice, typed('allowed_tools', { mode: scalar, tools: z.array(oneOf(choice)) }))])
    .nullish(),
  text: z.object({ verbosity: scalar, format: data }).nullish(),
  include: z.array(z.string()).nullish(),
  metadata: data,
  stream_options: z.object(scalars('include_obfuscation')).nullish(),
  prompt_cache_options: z.object(scalars('mode')).nullish(),
});

/** Reasoning in plain text goes without its id, by which the provider would look for a stored one. */
function unlink(entry: Fields): Fields {
  return entry.type === 'reasoning' && !entry.encrypted_content ? { ...entry, id: undefined } : entry;
}

export const responses: Wire = {
  schema,
  mends: [],
  fit({ max_tokens: _, max_completion_tokens: __, ...body }, { endpoint, cap }): Fields {
    const input = Array.isArray(body.input) ? listObjects(body.input).map(unlink) : body.input;
    return { ...applyExtra({ ...body, input, max_output_tokens: cap }, endpoint.extra, cap), store: false };
  },
  listResults: (body): CallResult[] =>
    listObjects(body.input)
      .filter(({ type }) => asText(type).endsWith('_output'))
      .map(({ call_id, id, status, output, tools: found }) => ({
        id: asText(call_id ?? id),
        ok: status !== 'failed',
        output: output ?? JSON.stringify(found),
      })),
  errorBody,
  errorEvent: ({ code, message }): string =>
    eventText({ type: 'response.failed', response: { status: 'failed', output: [], error: { code, message } } }),
};
