import Anthropic from '@anthropic-ai/sdk';
import type { Brain, Effort, Endpoint, Failure, ModelRequest, Reply } from '../core/model.ts';
import type { Address } from './address.ts';
import { readEvents } from './anthropic-stream.ts';
import { pickEffort, refuseEffort } from './effort.ts';
import { applyExtra, outputCap } from './extra.ts';
import { buildConversation, type Conversation, type Round } from './history.ts';
import { asCount, asFields, asList, asText, type Fields } from './json.ts';
import { obtainReply } from './reply.ts';
import { transmit } from './transport.ts';

const VALID_ID = /^[\w-]{1,64}$/;
const BREAKPOINT = { cache_control: { type: 'ephemeral' } };

/** What this server has refused. Thinking is remembered block by block, so that later blocks are still replayed. */
interface Refused {
  readonly efforts: Set<Effort>;
  readonly seals: Set<string>;
}

export function openAnthropic(endpoint: Endpoint, address: Address): Brain {
  const learnt: Refused = { efforts: new Set(), seals: new Set() };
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
        effortOf: (body) => asFields(body.output_config).effort,
        send: (body) =>
          transmit(address, { maxTokens: cap, signal }, async (line) => {
            const baseURL = address.root.slice(0, -'/v1'.length);
            const client = new Anthropic({
              ...line.clientOptions,
              baseURL,
              streamIdleTimeout: null,
              openTelemetry: false,
            });
            return readEvents(
              await client.messages.create(body as unknown as Anthropic.MessageCreateParamsStreaming),
              line,
            );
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
  if (!/signature|thinking.{0,3} blocks?/i.test(complaint))
    return /effort|output_config/i.test(complaint) ? refuseEffort(complaint, effort, refused.efforts) : undefined;
  const known = refused.seals.size;
  for (const seal of rounds.flatMap((round) => asList(round.opaque).map(sealOf))) if (seal) refused.seals.add(seal);
  return refused.seals.size > known ? 'thinking_dropped' : undefined;
}

/** What identifies a thinking block, or empty for any other. */
function sealOf(block: unknown): string {
  return asText(asFields(block).signature ?? asFields(block).data);
}

function buildBody(endpoint: Endpoint, request: ModelRequest, conversation: Conversation, refused: Refused): Fields {
  const { system, tools, task, rounds } = conversation;
  const cap = outputCap(request.maxTokens, endpoint.extra);
  // The last user message writes the cache. The one before it is where the previous request wrote: the server looks
  // back only 20 blocks by itself, which one turn of many calls can exceed.
  const user = (content: Fields[], position: number): Fields => ({
    role: 'user',
    content: position < rounds.length - 1 ? content : content.with(-1, { ...content.at(-1), ...BREAKPOINT }),
  });
  const effort = endpoint.supportsEffort ? pickEffort(request.effort, refused.efforts) : undefined;
  const ours = {
    model: endpoint.modelId,
    max_tokens: cap,
    ...(system && { system: [{ type: 'text', text: system, ...BREAKPOINT }] }),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
    }),
    messages: [
      user(textBlocks(task), 0),
      ...rounds.flatMap((round, index) => [
        { role: 'assistant', content: assistantBlocks(round, refused.seals) },
        user(answerBlocks(round), index + 1),
      ]),
    ],
    ...(effort && { output_config: { effort } }),
    stream: true,
  };
  return applyExtra(ours, endpoint.extra, cap);
}

function textBlocks(text: string): Fields[] {
  return text.trim() ? [{ type: 'text', text }] : [];
}

function answerBlocks({ calls, note }: Round): Fields[] {
  const results = calls.map(({ id, ok, content }) => ({
    type: 'tool_result',
    tool_use_id: id,
    content,
    ...(!ok && { is_error: true }),
  }));
  return [...results, ...textBlocks(note)];
}

/** Puts the turn's text and calls back among its thinking blocks, in the order that they came. */
function assistantBlocks({ text, calls, opaque }: Round, refusedSeals: ReadonlySet<string>): Fields[] {
  const uses: Fields[] = calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: args }));
  const layout = asList(opaque).map(asFields);
  const laidOut = layout.reduce((sum, slot) => sum + (asCount(slot.length) ?? 0), 0) === text.length;
  let rest = text;
  const takeText = (length: number): Fields[] => {
    const taken = rest.slice(0, length);
    rest = rest.slice(length);
    return textBlocks(taken.toWellFormed());
  };
  const blocks = layout.flatMap((slot) => {
    if (slot.type === 'text') return takeText(laidOut ? (asCount(slot.length) ?? 0) : rest.length);
    if (slot.type === 'tool_use') return [...(laidOut ? [] : takeText(rest.length)), ...uses.splice(0, 1)];
    return refusedSeals.has(sealOf(slot)) ? [] : [slot];
  });
  const all = [...blocks, ...textBlocks(rest), ...uses];
  // The server refuses a message that ends in thinking.
  return all.slice(0, all.findLastIndex((block) => !sealOf(block)) + 1);
}
