/** The protocols as the scripted model server reads and writes them. */

// biome-ignore lint/suspicious/noExplicitAny: tests reach into request bodies of any protocol
export type Json = any;

interface Part {
  kind: 'system' | 'user' | 'assistant' | 'thinking' | 'call' | 'result';
  /** The words, or a call's encoded arguments. */
  text: string;
  id?: string;
  name?: string;
}

interface WireTurn {
  text?: string;
  thinking?: string;
  finish?: string;
  calls: { id: string; name: string; args: unknown }[];
  usage?: { input: number; output: number; cached: number };
}

/** A Responses request in the shape of Chat Completions, which is how everything else here reads it. */
export function asChat({ instructions, input, max_output_tokens, ...rest }: Json): Json {
  const messages: Json[] = instructions ? [{ role: 'system', content: instructions }] : [];
  for (const item of input) {
    if (item.role === 'user') messages.push(item);
    else if (item.type === 'function_call_output')
      messages.push({ role: 'tool', tool_call_id: item.call_id, content: item.output });
    else {
      if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', content: [], tool_calls: [] });
      const { content, tool_calls } = messages.at(-1);
      if (item.type === 'function_call') tool_calls.push({ id: item.call_id, function: item });
      else if (item.type === 'reasoning') content.push({ type: 'thinking', thinking: item.encrypted_content });
      else content.push({ type: 'text', text: item.content[0]?.text ?? item.content });
    }
  }
  return { ...rest, messages, max_tokens: max_output_tokens };
}

/** What the Responses API refuses besides, when it keeps nothing. */
export function findResponsesFault({ store, input, tools = [] }: Json): string | undefined {
  if (store !== false) return 'the conversation would be kept';
  if (tools.some((tool: Json) => tool.strict !== false)) return 'optional arguments would become required';
  for (const [at, item] of input.entries()) {
    if (item.type !== 'reasoning') continue;
    if (!item.encrypted_content) return `Item with id '${item.id}' not found`;
    if (!input[at + 1]?.id) return `Item '${item.id}' was provided without its required following item`;
  }
  return undefined;
}

/** A request in Chat Completions or Messages as one ordered list. */
export function flatten(body: Json): Part[] {
  return [{ role: 'system', content: body.system }, ...body.messages].flatMap(partsOf);
}

function partsOf({ role, content, tool_calls = [], tool_call_id }: Json): Part[] {
  if (role === 'tool') return [{ kind: 'result', id: tool_call_id, text: content }];
  const blocks: Json[] = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  const parts = blocks.map((block): Part => {
    if (block.type === 'text') return { kind: role, text: block.text };
    if (block.type === 'tool_result') return { kind: 'result', id: block.tool_use_id, text: block.content };
    if (block.type === 'tool_use')
      return { kind: 'call', id: block.id, name: block.name, text: JSON.stringify(block.input) };
    return { kind: 'thinking', text: block.thinking ?? block.data };
  });
  return [
    ...parts,
    ...tool_calls.map(({ id, function: fn }: Json) => ({ kind: 'call', id, name: fn.name, text: fn.arguments })),
  ];
}

/** Why a real server would answer 400, if it would. */
export function findFault(body: Json, anthropic: boolean): string | undefined {
  const encoded = JSON.stringify(body);
  if (/\\ud[89a-f]/.test(encoded.replaceAll('\\\\', ''))) return 'lone surrogate';
  if (!body.model || body.stream !== true) return 'a model and stream: true are required';
  if (!((body.max_tokens ?? body.max_completion_tokens) >= 1)) return 'the output cap must be at least 1';
  if (body.tools?.length === 0) return 'empty list of tools';
  if (anthropic && encoded.split('"cache_control":').length > 5) return 'more than 4 cache breakpoints';
  const messages: Json[] = body.messages.filter((message: Json) => anthropic || message.role !== 'system');
  if (messages[0]?.role !== 'user' || messages.at(-1).role === 'assistant') return 'the user must speak first and last';
  const ids = new Set<unknown>();
  const unanswered = new Set<unknown>();
  for (const message of messages) {
    const parts = partsOf(message);
    if (!parts.length || parts.at(-1)?.kind === 'thinking') return 'message without content';
    if (message.role === 'assistant' && unanswered.size) return 'call without a result';
    for (const { kind, text, id = '', name = '' } of parts) {
      if (kind !== 'thinking' && !text?.trim()) return 'blank content';
      if (kind === 'user' && unanswered.size) return 'text before a result';
      if (kind === 'result' && !unanswered.delete(id)) return 'result without a call';
      if (kind !== 'call') continue;
      if (!(anthropic ? /^[\w-]+$/ : /^.{1,40}$/).test(id) || ids.has(id)) return 'invalid or repeated call id';
      if (!/^[\w-]{1,64}$/.test(name)) return 'invalid tool name';
      if (!isObjectText(text)) return 'arguments are not a JSON object';
      ids.add(id);
      unanswered.add(id);
    }
  }
  return unanswered.size ? 'call without a result' : undefined;
}

function isObjectText(text: string): boolean {
  try {
    return text.startsWith('{') && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** Splits a text in two, so that clients have to join fragments. */
function halves(value: unknown): unknown[] {
  if (typeof value !== 'string') return value === undefined ? [] : [value];
  return [value.slice(0, value.length >> 1), value.slice(value.length >> 1)];
}

export function streamOpenai({ text, thinking, calls, finish, usage }: WireTurn): Json[] {
  const deltas = [
    { role: 'assistant' },
    ...halves(thinking).map((reasoning_content) => ({ reasoning_content })),
    ...halves(text).map((content) => ({ content })),
    ...calls.flatMap(({ id, name, args }, index) => [
      { tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] },
      ...halves(args).map((half) => ({ tool_calls: [{ index, function: { arguments: half } }] })),
    ]),
  ];
  const counts = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached },
  };
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: finish ?? (calls.length ? 'tool_calls' : 'stop') }] },
    ...(counts ? [{ choices: [], usage: counts }] : []),
    '[DONE]',
  ];
}

export function streamResponses({ text, thinking, calls, finish, usage }: WireTurn): Json[] {
  const output = [
    thinking !== undefined && {
      type: 'reasoning',
      id: `rs_${thinking}`,
      summary: [],
      encrypted_content: `signed:${thinking}`,
    },
    text !== undefined && { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text }] },
    ...calls.map(({ id, name, args }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      name,
      arguments: args,
    })),
  ].filter(Boolean);
  const counts = usage && {
    input_tokens: usage.input,
    output_tokens: usage.output,
    input_tokens_details: { cached_tokens: usage.cached },
  };
  const status = finish ? 'incomplete' : 'completed';
  return [
    { type: 'response.created', response: { status: 'in_progress', output: [], usage: null } },
    ...output.map((item) => ({ type: 'response.output_item.done', item })),
    { type: `response.${status}`, response: { status, incomplete_details: { reason: finish }, output, usage: counts } },
  ];
}

export function streamAnthropic({ text, thinking, calls, finish, usage }: WireTurn): Json[] {
  const events: Json[] = [];
  let index = 0;
  const block = (content_block: Json, deltas: Json[]) => {
    events.push({ type: 'content_block_start', index, content_block });
    for (const delta of deltas) events.push({ type: 'content_block_delta', index, delta });
    events.push({ type: 'content_block_stop', index: index++ });
  };
  if (thinking !== undefined) {
    block({ type: 'thinking', thinking: '', signature: '' }, [
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature: `signed:${thinking}` },
    ]);
  }
  if (text !== undefined)
    block(
      { type: 'text', text: '' },
      halves(text).map((half) => ({ type: 'text_delta', text: half })),
    );
  for (const { id, name, args } of calls) {
    const pieces = halves(typeof args === 'string' ? args : JSON.stringify(args));
    block(
      { type: 'tool_use', id, name, input: {} },
      pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    );
  }
  const opening = usage && {
    input_tokens: usage.input - usage.cached,
    cache_read_input_tokens: usage.cached,
    output_tokens: 1,
  };
  const stop_reason = finish ?? (calls.length ? 'tool_use' : 'end_turn');
  return [
    { type: 'message_start', message: { type: 'message', role: 'assistant', content: [], usage: opening } },
    ...events,
    { type: 'message_delta', delta: { stop_reason }, usage: usage && { output_tokens: usage.output } },
    { type: 'message_stop' },
  ];
}
