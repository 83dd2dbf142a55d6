/** OpenAI's Responses API, without state: the server keeps nothing, so reasoning travels with the history. */
import OpenAI from 'openai';
import type { Brain, Effort, Endpoint, Failure, ModelRequest, Reply } from '../core/model.ts';
import type { Address } from './address.ts';
import { pickEffort, refuseEffort } from './effort.ts';
import { applyExtra, outputCap } from './extra.ts';
import { buildConversation, type Conversation, type Round } from './history.ts';
import { asCount, asFields, asList, asText, type Fields } from './json.ts';
import { obtainReply } from './reply.ts';
import { readResponse } from './responses-stream.ts';
import { transmit } from './transport.ts';

const VALID_ID = /^[\w-]{1,64}$/;

/** What this server has refused. Reasoning is remembered item by item, so that later items are still replayed. */
interface Refused {
  /** A model that does not reason refuses to be asked for its reasoning. */
  readonly fields: Set<'include'>;
  readonly efforts: Set<Effort>;
  readonly items: Set<string>;
}

export function openResponses(endpoint: Endpoint, address: Address): Brain {
  const learnt: Refused = { fields: new Set(), efforts: new Set(), items: new Set() };
  return {
    async send(request, signal): Promise<Reply | Failure> {
      const cap = outputCap(request.maxTokens, endpoint.extra);
      const conversation = buildConversation(request, address.origin, VALID_ID);
      return obtainReply({
        tools: request.tools,
        cap,
        origin: address.origin,
        learnt,
        build: (refused) => buildBody(endpoint, request, conversation, refused),
        effortOf: (body) => asFields(body.reasoning).effort,
        send: (body) =>
          transmit(address, { maxTokens: cap, signal }, async (line) => {
            const client = new OpenAI({ ...line.clientOptions, baseURL: address.root });
            const events = await client.responses.create(
              body as unknown as OpenAI.Responses.ResponseCreateParamsStreaming,
            );
            return readResponse(events, line);
          }),
        mend: (complaint, refused) => findMend(complaint, request, conversation, refused),
      });
    },
  };
}

function findMend(
  complaint: string,
  { effort }: ModelRequest,
  { rounds }: Conversation,
  refused: Refused,
): string | undefined {
  if (/effort|\(reasoning\)|parameter:? .?reasoning\b/i.test(complaint))
    return refuseEffort(complaint, effort, refused.efforts);
  if (
    !refused.fields.has('include') &&
    /\(include\b|encrypted content is not supported|parameter:? .?include/i.test(complaint)
  ) {
    refused.fields.add('include');
    return 'include_dropped';
  }
  if (!/encrypted.content|reasoning/i.test(complaint)) return undefined;
  const known = refused.items.size;
  for (const slot of rounds.flatMap(slotsOf)) if (slot.type === 'reasoning') refused.items.add(identify(slot));
  return refused.items.size > known ? 'reasoning_dropped' : undefined;
}

function slotsOf({ opaque }: Round): Fields[] {
  return asList(opaque).map(asFields);
}

function identify(reasoning: Fields): string {
  return asText(reasoning.id) || asText(reasoning.encrypted_content);
}

function buildBody(endpoint: Endpoint, request: ModelRequest, conversation: Conversation, refused: Refused): Fields {
  const { system, tools, task, rounds } = conversation;
  const cap = outputCap(request.maxTokens, endpoint.extra);
  const effort = endpoint.supportsEffort ? pickEffort(request.effort, refused.efforts) : undefined;
  const ours = {
    model: endpoint.modelId,
    ...(system && { instructions: system }),
    // Unless it is told otherwise, the server makes every optional argument a required one.
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })) }),
    input: [
      userMessage(task),
      ...rounds.flatMap((round) => [...assistantItems(round, refused.items), ...answerItems(round)]),
    ],
    max_output_tokens: cap,
    ...(effort && { reasoning: { effort } }),
    ...(!refused.fields.has('include') && { include: ['reasoning.encrypted_content'] }),
    stream: true,
  };
  return { ...applyExtra(ours, endpoint.extra, cap), store: false };
}

function userMessage(text: string): Fields {
  return { role: 'user', content: text };
}

function answerItems({ calls, note }: Round): Fields[] {
  const outputs = calls.map(({ id, content }) => ({ type: 'function_call_output', call_id: id, output: content }));
  return note ? [...outputs, userMessage(note)] : outputs;
}

/** Puts the turn's text and calls back among its reasoning, in the order and under the ids that they came with. */
function assistantItems(round: Round, refusedItems: ReadonlySet<string>): Fields[] {
  const calls: Fields[] = round.calls.map(({ id, name, args }) => ({
    type: 'function_call',
    call_id: id,
    name,
    arguments: JSON.stringify(args),
  }));
  const slots = slotsOf(round);
  const laidOut = slots.reduce((sum, slot) => sum + (asCount(slot.length) ?? 0), 0) === round.text.length;
  // An item's id ties it to the reasoning before it, so they go back together or not at all.
  const isWhole = !slots.some((slot) => slot.type === 'reasoning' && refusedItems.has(identify(slot)));
  let rest = round.text;
  const takeText = ({ length, ...marks }: Fields): Fields[] => {
    const text = rest.slice(0, laidOut ? asCount(length) : undefined);
    rest = rest.slice(text.length);
    const content = [{ type: 'output_text', text: text.toWellFormed(), annotations: [] }];
    return text ? [{ ...marks, type: 'message', role: 'assistant', status: 'completed', content }] : [];
  };
  const placed = (isWhole ? slots : []).flatMap((slot) => {
    if (slot.type === 'message') return takeText(slot);
    return slot.type === 'function_call' ? calls.splice(0, 1).map((call) => ({ ...slot, ...call })) : [slot];
  });
  // The server refuses reasoning that nothing of its own turn follows.
  const followed = placed.slice(0, placed.findLastIndex((item) => item.type !== 'reasoning') + 1);
  return [...followed, ...(rest ? [{ type: 'message', role: 'assistant', content: rest }] : []), ...calls];
}
