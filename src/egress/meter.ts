/** The cost of one request to one endpoint: its worst case is reserved before it is sent, and its charge is logged after. */

import { clip } from '../core/clip.ts';
import type { Charge, RunEvent } from '../core/events.ts';
import { type Halt, pause } from '../core/halt.ts';
import { type Endpoint, type Failure, hasUnknownCost, type Reply } from '../core/model.ts';
import { committed } from '../core/spend.ts';
import { actorOf } from '../policy/authority/grant.ts';
import { costOf, OUT_OF_BUDGET, remaining, savedByCache } from '../policy/models/budget.ts';
import type { Egress } from './egress.ts';
import type { Asker } from './question.ts';
import { type Held, reserve } from './reserve.ts';
import { estimatePrompt, estimateUsage } from './size.ts';

const REFUSAL_CHARACTERS = 600;

export interface Priced {
  readonly reply: Reply;
  /** It holds the charge, and has yet to be logged. */
  readonly event: RunEvent<'model_turn'>;
  /** The server's own count, if it gave one. */
  readonly promptTokens: number | undefined;
  /** The budget cut this reply short, not the model. Call it once `event` is logged. */
  readonly cutByBudget: (() => Halt) | undefined;
}

export interface Metered<Done> {
  /** Its `maxTokens` is the most output that is wanted. */
  readonly endpoint: Endpoint;
  readonly bytes: number;
  /** The most that the prompt can be counted as. */
  readonly inputTokens: number;
  /** How a reply without usage is charged. What an outside agent asked for, such as hidden reasoning, has no estimate. */
  readonly uncounted: 'estimate' | 'reservation';
  send(maxOutput: number): Promise<Reply | Failure>;
  /** Logs the turn's event, with whatever belongs in the same append. */
  record(priced: Priced): Promise<Done>;
}

export async function meter<Done>(
  egress: Egress,
  asker: Asker,
  request: Metered<Done>,
): Promise<Done | Halt | Failure> {
  const { key, caller, route } = asker;
  const { endpoint, bytes, inputTokens } = request;
  const held = await reserve(egress, { key, phase: caller.phase, tier: route.tier, endpoint, inputTokens });
  if (held.kind === 'halt') return held;
  try {
    const result = await request.send(held.maxOutput);
    if (result.kind === 'reply') {
      const isCut = result.turn.stop === 'max_tokens' && held.maxOutput < endpoint.maxTokens;
      return await request.record({
        ...chargeTurn(asker, request, result, held),
        reply: result,
        cutByBudget: isCut ? (): Halt => tooShort(egress, endpoint, held) : undefined,
      });
    }
    const { cause, detail } = result;
    const model = endpoint.modelId;
    await egress.record.emit({
      kind: 'model_failure',
      key,
      ...actorOf(caller),
      tier: route.tier,
      model,
      cause,
      detail,
      ...chargeFailure(result, endpoint, { bytes, held }),
      cost_unknown: hasUnknownCost(endpoint) || undefined,
    });
    return result;
  } finally {
    held.release();
  }
}

function chargeFailure(
  { billed, usage }: Failure,
  { price }: Endpoint,
  { bytes, held }: { bytes: number; held: Held },
): Charge {
  if (billed === 'nothing') return { usd: 0, tokens: 0 };
  const { usd, tokens } = billed === 'input' ? costOf(price, usage ?? estimatePrompt(bytes)) : held;
  return { usd: Math.min(usd, held.usd), tokens: Math.min(tokens, held.tokens), estimated: true };
}

function chargeTurn(
  { key, caller, route }: Asker,
  { endpoint, bytes, inputTokens, uncounted }: Metered<unknown>,
  reply: Reply,
  held: Held,
): Pick<Priced, 'event' | 'promptTokens'> {
  const { turn } = reply;
  const { modelId: model, provider } = endpoint;
  const promptTokens = reply.usage ? reply.usage.input + reply.usage.cacheRead + reply.usage.cacheWrite : 0;
  // No real prompt is free, so a live server's zeros mean that it does not count.
  const counted = provider === 'mock' || (promptTokens > 0 && reply.usage !== undefined) ? reply.usage : undefined;
  const takesAll = !counted && uncounted === 'reservation';
  const most = { input: inputTokens, output: held.maxOutput, cacheRead: 0, cacheWrite: 0 };
  const usage = counted ?? (takesAll ? most : estimateUsage(bytes, reply, held.maxOutput));
  const cost = takesAll ? { usd: held.usd, tokens: held.tokens } : costOf(endpoint.price, usage);
  const event: RunEvent<'model_turn'> = {
    kind: 'model_turn',
    key,
    ...actorOf(caller),
    step: caller.step,
    stop_reason: turn.stop,
    refusal: (turn.stop === 'refusal' && clip(turn.text, REFUSAL_CHARACTERS)) || undefined,
    tool_calls: turn.calls.map((call) => call.name.slice(0, 80)),
    tier: route.tier,
    model,
    provider,
    ...cost,
    usd: Math.max(cost.usd, reply.billedUsd ?? 0),
    estimated: counted ? undefined : true,
    cost_unknown: hasUnknownCost(endpoint) || undefined,
    input_tokens: usage.input,
    output_tokens: usage.output,
    cache_read_tokens: usage.cacheRead,
    cache_write_tokens: usage.cacheWrite,
    cache_saved_usd: savedByCache(endpoint.price, usage) || undefined,
    repairs: reply.repairs.length > 0 ? reply.repairs : undefined,
    queued: reply.queued,
  };
  return { event, promptTokens: counted && provider !== 'mock' ? promptTokens : undefined };
}

function tooShort({ ceiling, record }: Egress, endpoint: Endpoint, held: Held): Halt {
  const left = remaining(ceiling, committed(record.state.spend));
  const lacksTokens = endpoint.price.output === 0 || left.tokens < held.tokens - held.maxOutput + endpoint.maxTokens;
  return pause('budget', {
    summary: `${OUT_OF_BUDGET}: what was left allowed a reply of ${held.maxOutput} tokens, which was too short`,
    advice: { kind: lacksTokens ? 'raise_tokens' : 'raise_usd' },
  });
}
