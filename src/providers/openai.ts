import OpenAI from 'openai';
import type { Brain, Endpoint, Failure, ModelRequest, Reply } from '../core/model.ts';
import type { Address } from './address.ts';
import { applyExtra, outputCap } from './extra.ts';
import { buildConversation, type Conversation, type Round } from './history.ts';
import { asFields, asList, type Fields } from './json.ts';
import { readChunks } from './openai-stream.ts';
import { obtainReply } from './reply.ts';
import { transmit } from './transport.ts';

const VALID_ID = /^[!-~]{1,40}$/;
/** Gemini's documented stand-in for the signature of a call that it did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

/** Each change that a 400 can ask for, with the complaint that asks for it. The first match is tried first. */
const MENDS = [
  ['stream_options_dropped', /stream_options|include_usage/],
  [
    'max_tokens_renamed',
    /max_completion_tokens|(unsupported|unknown|unrecognized).{0,40}max_tokens|max_tokens.{0,20}not supported/i,
  ],
  ['reasoning_effort_dropped', /reasoning[_. ]effort|does not support thinking/i],
  ['reasoning_content_filled', /^(?!.*(unsupported|not (permitted|allowed|supported))).*reasoning_content/i],
  ['notes_joined_to_results', /role 'user' after role 'tool'|roles must alternate/i],
  ['signatures_filled', /missing.{0,20}thought.?signature/i],
  ['reasoning_dropped', /signature|reasoning(?![_. ]effort)/i],
] as const;
type Mends = Set<(typeof MENDS)[number][0]>;

export function openCompatible(endpoint: Endpoint, address: Address): Brain {
  // `max_tokens` goes first because it fails loudly: servers that lack the newer field ignore it without a word.
  const learnt: Mends = new Set(endpoint.extra.max_completion_tokens ? ['max_tokens_renamed'] : []);
  return {
    async send(request, signal): Promise<Reply | Failure> {
      const cap = outputCap(request.maxTokens, endpoint.extra);
      const conversation = buildConversation(request, address.origin, VALID_ID);
      const mends = new Set(learnt);
      const build = (): Fields => buildBody(endpoint, request, conversation, mends);
      const outcome = await obtainReply({
        tools: request.tools,
        cap,
        origin: address.origin,
        send: () =>
          transmit(address, { maxTokens: cap, signal }, async (line) => {
            const client = new OpenAI({ ...line.clientOptions, baseURL: address.root });
            const body = build() as unknown as OpenAI.ChatCompletionCreateParamsStreaming;
            return readChunks(await client.chat.completions.create(body), line);
          }),
        mend: (complaint) => findMend(complaint, mends, build),
      });
      // Only a change that worked is kept: a wrong guess must not alter later requests.
      if (outcome.kind === 'reply') for (const mend of mends) learnt.add(mend);
      return outcome;
    },
  };
}

function findMend(complaint: string, mends: Mends, build: () => Fields): string | undefined {
  const refused = JSON.stringify(build());
  for (const [mend, pattern] of MENDS) {
    if (mends.has(mend) || !pattern.test(complaint)) continue;
    mends.add(mend);
    if (JSON.stringify(build()) !== refused) return mend;
    mends.delete(mend);
  }
  return undefined;
}

function buildBody(endpoint: Endpoint, request: ModelRequest, conversation: Conversation, mends: Mends): Fields {
  const { tools } = conversation;
  const cap = outputCap(request.maxTokens, endpoint.extra);
  const effort = request.effort === 'xhigh' || request.effort === 'max' ? 'high' : request.effort;
  const ours = {
    model: endpoint.modelId,
    messages: buildMessages(conversation, mends),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
    }),
    [mends.has('max_tokens_renamed') ? 'max_completion_tokens' : 'max_tokens']: cap,
    ...(endpoint.supportsEffort && { reasoning_effort: effort }),
    stream: true,
    stream_options: { include_usage: true },
  };
  const body = applyExtra(ours, endpoint.extra, cap);
  if (mends.has('stream_options_dropped')) delete body.stream_options;
  if (mends.has('reasoning_effort_dropped')) delete body.reasoning_effort;
  return body;
}

function buildMessages({ system, task, rounds }: Conversation, mends: Mends): Fields[] {
  const messages: Fields[] = [
    ...(system ? [{ role: 'system', content: system }] : []),
    { role: 'user', content: task },
  ];
  // A server that has sent `reasoning_content` wants the field on each later turn, even an empty one.
  let reasons = mends.has('reasoning_content_filled');
  for (const round of rounds) {
    const assistant = buildAssistant(round, mends);
    reasons ||= 'reasoning_content' in assistant;
    messages.push(reasons ? { ...assistant, reasoning_content: assistant.reasoning_content ?? '' } : assistant);
    messages.push(...buildAnswers(round, mends));
  }
  return messages;
}

function buildAnswers({ calls, note }: Round, mends: Mends): Fields[] {
  const results = calls.map(({ id, content }) => ({ role: 'tool', tool_call_id: id, content }));
  const last = results.at(-1);
  if (!note) return results;
  if (!last || !mends.has('notes_joined_to_results')) return [...results, { role: 'user', content: note }];
  return results.with(-1, { ...last, content: `${last.content}\n\n${note}` });
}

function buildAssistant({ text, calls, opaque }: Round, mends: Mends): Fields {
  const kept = asFields(mends.has('reasoning_dropped') ? undefined : opaque);
  const toolCalls = calls.map(({ id, name, args }, index) => ({
    ...(index === 0 && mends.has('signatures_filled') && UNSIGNED),
    ...asFields(asList(kept.calls)[index]),
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  return {
    ...asFields(kept.message),
    role: 'assistant',
    content: text || null,
    ...(calls.length > 0 && { tool_calls: toolCalls }),
  };
}
