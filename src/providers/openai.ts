import OpenAI from 'openai';
import type { Brain, Effort, Endpoint, Failure, ModelRequest, Reply } from '../core/model.ts';
import type { Address } from './address.ts';
import { dialectOf, WANTS_NEWER_CAP, WANTS_NO_USAGE } from './dialects.ts';
import { pickEffort, refuseEffort } from './effort.ts';
import { applyExtra, outputCap } from './extra.ts';
import { buildConversation, type Conversation, type Round } from './history.ts';
import { asFields, asList, type Fields } from './json.ts';
import { readChunks } from './openai-stream.ts';
import { obtainReply } from './reply.ts';
import { transmit } from './transport.ts';

const VALID_ID = /^[!-~]{1,40}$/;
/** Gemini's documented stand-in for the signature of a call that it did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

const USE_RESPONSES = 'This model takes tools only through the Responses API. Set its provider to openai-responses.';

/** Each change that a 400 can ask for, with the complaint that asks for it. The first match is tried first. */
const MENDS = [
  ['stream_options_dropped', WANTS_NO_USAGE],
  ['max_tokens_renamed', WANTS_NEWER_CAP],
  ['reasoning_turned_off', /tools with reasoning/i],
  ['reasoning_effort_dropped', /reasoning[_. ](effort|value)|does not support thinking|thinking.level/i],
  ['reasoning_content_filled', /^(?!.*(unsupported|not (permitted|allowed|supported))).*reasoning_content/i],
  ['notes_joined_to_results', /role 'user' after role 'tool'|roles must alternate/i],
  ['signatures_filled', /missing.{0,20}thought.?signature/i],
  ['reasoning_dropped', /signature|reasoning(?![_. ]effort)/i],
] as const;
type Mends = Set<(typeof MENDS)[number][0]>;

/** What this server has refused, or is known to. */
interface Refused {
  readonly mends: Mends;
  readonly efforts: Set<Effort>;
}

export function openCompatible(endpoint: Endpoint, address: Address): Brain {
  const { cap: capName, lacks } = dialectOf(endpoint);
  const renamed = capName === 'max_completion_tokens' || endpoint.extra.max_completion_tokens;
  const learnt: Refused = { mends: new Set(renamed ? ['max_tokens_renamed'] : []), efforts: new Set(lacks) };
  return {
    async send(request, signal): Promise<Reply | Failure> {
      const cap = outputCap(request.maxTokens, endpoint.extra);
      const conversation = buildConversation(request, address.origin, VALID_ID);
      const build = (refused: Refused): Fields => buildBody(endpoint, request, conversation, refused);
      return obtainReply({
        tools: request.tools,
        cap,
        origin: address.origin,
        learnt,
        build,
        effortOf: (body) => asFields(body.reasoning).effort ?? body.reasoning_effort,
        send: (body) =>
          transmit(address, { maxTokens: cap, signal }, async (line) => {
            const client = new OpenAI({ ...line.clientOptions, baseURL: address.root });
            const params = body as unknown as OpenAI.ChatCompletionCreateParamsStreaming;
            return readChunks(await client.chat.completions.create(params), line);
          }),
        mend: (complaint, refused) => findMend(complaint, request.effort, refused, () => build(refused)),
        remedy: findRemedy,
      });
    },
  };
}

function findRemedy({ cause, detail }: Failure, { mends }: Refused): string | undefined {
  const needsResponses = cause === 'rejected' && mends.has('reasoning_turned_off') && /reasoning/i.test(detail);
  return needsResponses ? USE_RESPONSES : undefined;
}

function findMend(
  complaint: string,
  asked: Effort,
  { mends, efforts }: Refused,
  build: () => Fields,
): string | undefined {
  const before = JSON.stringify(build());
  const changed = (): boolean => JSON.stringify(build()) !== before;
  for (const [mend, pattern] of MENDS) {
    if (mends.has(mend) || !pattern.test(complaint)) continue;
    const levelChange = mend === 'reasoning_effort_dropped' && refuseEffort(complaint, asked, efforts);
    if (levelChange && changed()) return levelChange === 'effort_lowered' ? levelChange : mend;
    mends.add(mend);
    if (changed()) return mend;
    mends.delete(mend);
  }
  return undefined;
}

function buildBody(endpoint: Endpoint, request: ModelRequest, conversation: Conversation, refused: Refused): Fields {
  const { tools } = conversation;
  const { mends } = refused;
  const cap = outputCap(request.maxTokens, endpoint.extra);
  const effort = endpoint.supportsEffort ? pickEffort(request.effort, refused.efforts) : undefined;
  const ours = {
    model: endpoint.modelId,
    messages: buildMessages(conversation, mends),
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    [mends.has('max_tokens_renamed') ? 'max_completion_tokens' : 'max_tokens']: cap,
    ...(effort && { reasoning_effort: effort }),
    ...dialectOf(endpoint).fields,
    stream: true,
    stream_options: { include_usage: true },
  };
  const body = applyExtra(ours, endpoint.extra, cap);
  if (mends.has('stream_options_dropped')) delete body.stream_options;
  const { reasoning_effort: _, ...effortless } = body;
  if (mends.has('reasoning_turned_off') && tools.length > 0) return { ...effortless, reasoning_effort: 'none' };
  return mends.has('reasoning_effort_dropped') ? effortless : body;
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
