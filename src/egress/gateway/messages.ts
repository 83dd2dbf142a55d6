/** Anthropic's Messages, as the gateway passes it. */

import * as z from 'zod';
import { applyExtra, fitThinking } from '../../providers/extra.ts';
import { asText, type Fields } from '../../providers/json.ts';
import {
  allRefused,
  BILLS,
  breakpoint,
  type CallResult,
  data,
  eventText,
  FETCHES,
  imageData,
  listObjects,
  oneOf,
  refused,
  scalar,
  scalars,
  textOr,
  typed,
  type Wire,
  type WireError,
} from './wire.ts';

/** Betas that change neither a price nor what the server does by itself, without their dates. */
const BETAS = new Set([
  ...['claude-code', 'interleaved-thinking', 'fine-grained-tool-streaming', 'token-efficient-tools', 'prompt-caching'],
  ...['context-management', 'effort', 'per-turn-control', 'structured-outputs', 'task-budgets', 'advanced-tool-use'],
  ...['thinking-token-count', 'thinking-binding-controls', 'thinking-display-updates', 'thinking-display-titles'],
  ...['mid-conversation-system', 'mid-conversation-system-clear-at', 'mid-conversation-output-config', 'output-128k'],
  ...['mid-conversation-tool-changes', 'inline-tools', 'redact-thinking', 'model-context-window-exceeded'],
]);
/** The agent runs these itself. */
const CLIENT_TOOLS = [
  ...['bash_20241022', 'bash_20250124', 'memory_20250818'],
  ...['text_editor_20241022', 'text_editor_20250124', 'text_editor_20250429', 'text_editor_20250728'],
];
const ERROR_TYPES: Readonly<Record<number, string>> = {
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  502: 'api_error',
};

const cached = { cache_control: breakpoint };
const text = typed('text', { text: z.string(), ...cached });
const image = typed('image', {
  source: oneOf(typed('base64', { media_type: z.string().startsWith('image/'), data: imageData })),
  ...cached,
});
const document = typed('document', {
  source: oneOf(typed('text', scalars('media_type', 'data'))),
  ...scalars('title', 'context'),
  ...cached,
});
const tool = oneOf(
  typed(['custom', null, undefined], {
    ...scalars('name', 'description', 'strict', 'defer_loading', 'eager_input_streaming'),
    input_schema: data,
    input_examples: data,
    ...cached,
  }),
  typed(CLIENT_TOOLS, { ...scalars('name', 'max_characters'), ...cached }),
);
const block = oneOf(
  text,
  image,
  document,
  typed('thinking', scalars('thinking', 'signature')),
  typed('redacted_thinking', scalars('data')),
  typed('tool_use', { ...scalars('id', 'name'), input: data, ...cached }),
  typed('tool_result', {
    ...scalars('tool_use_id', 'is_error'),
    content: textOr(oneOf(text, image, document, typed('tool_reference', scalars('tool_name')))).nullish(),
    ...cached,
  }),
  typed(['tool_addition', 'tool_removal'], {
    tool: oneOf(typed('tool_reference', scalars('name')), typed('tool_definition', { definition: tool })),
    ...cached,
  }),
);
const outputConfig = z.object({ effort: scalar, format: data, task_budget: data }).nullish();
const clearing = typed(['clear_thinking_20251015', 'clear_tool_uses_20250919'], {
  keep: data,
  trigger: data,
  clear_at_least: data,
  clear_tool_inputs: data,
  exclude_tools: data,
});

const schema = z.object({
  ...scalars('model', 'max_tokens', 'temperature', 'top_p', 'top_k'),
  stream: z.boolean().nullish(),
  system: textOr(oneOf(text)).nullish(),
  tools: z.array(tool).nullish(),
  messages: z.array(
    z.object({ ...scalars('role', 'clear_at'), content: textOr(block).nullish(), output_config: outputConfig }),
  ),
  tool_choice: z.object(scalars('type', 'name', 'disable_parallel_tool_use')).nullish(),
  thinking: z
    .object({ ...scalars('type', 'display'), budget_tokens: z.int().optional(), block_binding: data })
    .nullish(),
  context_management: z.object({ edits: z.array(oneOf(clearing)).optional() }).nullish(),
  output_config: outputConfig,
  output_format: data,
  stop_sequences: z.array(z.string()).nullish(),
  metadata: z.object(scalars('user_id')).nullish(),
  ...cached,
  service_tier: refused(BILLS, 'auto', 'standard_only'),
  speed: refused(BILLS, 'standard'),
  inference_geo: refused(BILLS, 'global'),
  ...allRefused(BILLS, 'compaction', 'fallbacks', 'fallback_credit_token', 'billing_policy', 'models', 'plugins'),
  ...allRefused(FETCHES, 'mcp_servers', 'container', 'thread', 'resumption'),
});

function errorBody({ status, message }: WireError): Fields {
  return { type: 'error', error: { type: ERROR_TYPES[status] ?? 'invalid_request_error', message } };
}

export const messages: Wire = {
  schema,
  mends: [],
  fit(body, { endpoint, cap }): Fields {
    const fitted = applyExtra({ ...fitThinking(body, cap), max_tokens: cap }, endpoint.extra, cap);
    // The server will not clear thinking that is off.
    if (body.thinking && !fitted.thinking) delete fitted.context_management;
    return fitted;
  },
  headers(sent, { headers: own }): Record<string, string> {
    const split = (list: unknown): string[] =>
      asText(list)
        .split(/\s*,\s*/)
        .filter(Boolean);
    const passed = split(sent['anthropic-beta']).filter((beta) => BETAS.has(beta.replace(/-20\d\d-?\d\d-?\d\d$/, '')));
    const betas = new Set([...split(own['anthropic-beta']), ...passed]);
    const version = own['anthropic-version'] ?? asText(sent['anthropic-version']);
    const headers: Record<string, string> = {};
    if (betas.size > 0) headers['anthropic-beta'] = [...betas].join(',');
    // The version decides the shape of the reply that the agent has to read.
    if (/^20\d\d-\d\d-\d\d$/.test(version)) headers['anthropic-version'] = version;
    return headers;
  },
  listResults: (body): CallResult[] =>
    listObjects(body.messages)
      .flatMap((message) => listObjects(message.content))
      .filter(({ type }) => type === 'tool_result')
      .map((result) => ({ id: asText(result.tool_use_id), ok: result.is_error !== true, output: result.content })),
  errorBody,
  errorEvent: (error): string => eventText(errorBody(error)),
};
