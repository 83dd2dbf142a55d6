/** Chat Completions, as the gateway passes it. */

import * as z from 'zod';
import { dialectOf, WANTS_NEWER_CAP, WANTS_NO_USAGE } from '../../providers/dialects.ts';
import { applyExtra, fitThinking } from '../../providers/extra.ts';
import { asFields, asList, asText, type Fields } from '../../providers/json.ts';
import { errorBody, OPTIONS } from './openai.ts';
import {
  BILLS,
  breakpoint,
  type CallResult,
  data,
  eventText,
  FETCHES,
  type Fitting,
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

const part = oneOf(
  typed('text', { text: z.string(), cache_control: breakpoint }),
  typed('refusal', scalars('refusal')),
  typed('image_url', { image_url: z.union([z.object({ url: imageUrl, detail: scalar }), imageUrl], FETCHES) }),
);
const called = z.object({ name: scalar, arguments: data }).nullish();
const signed = z.object({ google: z.object(scalars('thought_signature')).optional() }).nullish();
const reasoningBlocks = z
  .array(z.object(scalars('type', 'id', 'format', 'index', 'text', 'summary', 'thinking', 'signature', 'data')))
  .nullish();
const message = z.object({
  ...scalars(
    'role',
    'name',
    'tool_call_id',
    'refusal',
    'reasoning',
    'reasoning_content',
    'reasoning_text',
    'reasoning_opaque',
  ),
  content: textOr(part).nullish(),
  tool_calls: z
    .array(
      z.object({
        ...scalars('id', 'type'),
        function: called,
        custom: z.object(scalars('name', 'input')).nullish(),
        extra_content: signed,
      }),
    )
    .nullish(),
  function_call: called,
  reasoning_details: reasoningBlocks,
  thinking_blocks: reasoningBlocks,
  extra_content: signed,
  cache_control: breakpoint,
  audio: refused(FETCHES),
});
const declared = z.object({ ...scalars('name', 'description', 'strict'), parameters: data });
const tool = oneOf(
  typed('function', { function: declared, cache_control: breakpoint }),
  typed('custom', { custom: z.object({ ...scalars('name', 'description'), format: data }) }),
);

const schema = z.object({
  ...OPTIONS,
  ...scalars('frequency_penalty', 'presence_penalty', 'repetition_penalty', 'top_k', 'min_p', 'seed', 'logprobs'),
  ...scalars('reasoning_effort', 'verbosity', 'enable_thinking'),
  tools: z.array(tool).nullish(),
  functions: z.array(declared).nullish(),
  messages: z.array(message),
  tool_choice: z
    .union([
      z.string(),
      oneOf(typed(['function', 'custom', 'allowed_tools'], { function: data, custom: data, allowed_tools: data })),
    ])
    .nullish(),
  function_call: data,
  response_format: data,
  stop: data,
  logit_bias: data,
  stream_options: z.object(scalars('include_usage')).nullish(),
  thinking: z.object({ type: scalar, budget_tokens: z.int().optional() }).nullish(),
  chat_template_kwargs: z.object(scalars('enable_thinking', 'thinking', 'preserve_thinking')).nullish(),
  modalities: z.array(z.literal('text', BILLS)).nullish(),
});

/** The name that the server is known to obey is always there: the other may be ignored without a word. */
function nameCaps(body: Fields, { endpoint, mends }: Fitting): string[] {
  const isNewer = dialectOf(endpoint).cap === 'max_completion_tokens' || endpoint.extra.max_completion_tokens;
  if (isNewer || mends.has('max_tokens_renamed')) return ['max_completion_tokens'];
  const hasBoth = body.max_completion_tokens != null && !mends.has('second_cap_dropped');
  return hasBoth ? ['max_tokens', 'max_completion_tokens'] : ['max_tokens'];
}

export const chat: Wire = {
  schema,
  mends: [
    ['stream_options_dropped', WANTS_NO_USAGE],
    ['second_cap_dropped', /max_completion_tokens/],
    ['max_tokens_renamed', WANTS_NEWER_CAP],
  ],
  fit(body, fitting): Fields {
    const { endpoint, cap, mends } = fitting;
    const { max_tokens: _, max_completion_tokens: __, max_output_tokens: ___, ...rest } = fitThinking(body, cap);
    const caps = Object.fromEntries(nameCaps(body, fitting).map((name) => [name, cap]));
    const { fields, stores } = dialectOf(endpoint);
    const ours = { ...rest, ...caps, stream_options: { include_usage: true } };
    // A server allows only so many breakpoints, so an agent that sets its own gets none of ours.
    const cached = 'cache_control' in fields && !JSON.stringify(body).includes('"cache_control":');
    const fitted = applyExtra(cached ? { ...fields, ...ours } : ours, endpoint.extra, cap);
    if (!body.stream || mends.has('stream_options_dropped')) delete fitted.stream_options;
    // Other servers keep nothing unasked, and some refuse the field.
    if (stores || 'store' in fitted) fitted.store = false;
    return fitted;
  },
  listResults: (body): CallResult[] =>
    listObjects(body.messages)
      .filter(({ role }) => role === 'tool' || role === 'function')
      .map((result) => ({ id: asText(result.tool_call_id), ok: true, output: result.content })),
  isUnasked: (body, { usage, choices }): boolean =>
    !asFields(body.stream_options).include_usage && Boolean(usage) && asList(choices).length === 0,
  errorBody,
  errorEvent: (error): string => eventText(errorBody(error)),
};
