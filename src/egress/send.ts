/** One request to one endpoint: reserve its worst case, send it, and log the turn and its cost in one append. */

import { clip } from '../core/clip.ts';
import type { Charge, RunEvent } from '../core/events.ts';
import { type Halt, pause } from '../core/halt.ts';
import { type Endpoint, type Failure, hasUnknownCost, type Reply } from '../core/model.ts';
import { promptBytes } from '../core/prompt-size.ts';
import type { Answer } from '../core/results/conversation.ts';
import { answerSchema, type Measure } from '../core/results/conversation.ts';
import { committed } from '../core/spend.ts';
import { actorOf } from '../policy/authority/grant.ts';
import { costOf, OUT_OF_BUDGET, remaining, savedByCache } from '../policy/models/budget.ts';
import { fewestTokens, wasTruncated } from '../policy/models/truncation.ts';
import { noticeEffort } from './effort-notice.ts';
import type { Egress } from './egress.ts';
import type { Question, TierEndpoint } from './question.ts';
import { type Held, reserve } from './reserve.ts';
import { estimatePrompt, estimateUsage, mostInputTokens } from './size.ts';

const REFUSAL_CHARACTERS = 600;

export type Sent = Answer | Halt | Failure | { readonly kind: 'declined_by_provider' };

export async function send(egress: Egress, question: Question, target: TierEndpoint): Promise<Sent> {
  const { key, prompt, caller, route, earlier } = question;
  egress.signal.throwIfAborted();
  const brain = await egress.brain(target.endpoint);
  const endpoint = {
    ...target.endpoint,
    maxTokens: Math.min(target.endpoint.maxTokens, question.maxOutput ?? Infinity),
  };
  const bytes = promptBytes(prompt);
  const inputTokens = mostInputTokens(bytes, endpoint.modelId, earlier?.measure);
  const held = await reserve(egress, { key, phase: caller.phase, tier: route.tier, endpoint, inputTokens });
  if (held.kind === 'halt') return held;
  try {
    const request = { ...prompt, maxTokens: held.maxOutput, effort: route.effort, caller };
    const result = await brain.send(request, egress.signal);
    if (result.kind === 'reply') {
      const sent = await recordTurn(egress, question, { ...target, endpoint }, { reply: result, bytes, held });
      for (const notice of noticeEffort(brain, endpoint, route, result)) await egress.record.emit(notice);
      return sent;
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

async function recordTurn(
  { record, ceiling }: Egress,
  { key, caller, route, prompt, earlier }: Question,
  { endpoint, alt, last }: TierEndpoint,
  { reply, bytes, held }: { reply: Reply; bytes: number; held: Held },
): Promise<Sent> {
  const { turn } = reply;
  const { modelId: model, provider } = endpoint;
  const promptTokens = reply.usage ? reply.usage.input + reply.usage.cacheRead + reply.usage.cacheWrite : 0;
  // No real prompt is free, so a live server's zeros mean that it does not count.
  const counted = provider === 'mock' || (promptTokens > 0 && reply.usage !== undefined) ? reply.usage : undefined;
  const usage = counted ?? estimateUsage(bytes, reply, held.maxOutput);
  const cost = costOf(endpoint.price, usage);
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
  const measure =
    counted && provider !== 'mock' ? { model, bytes, tokens: promptTokens, fewest: fewestTokens(prompt) } : undefined;
  // A request that had to be changed may rightly be shorter than the last.
  const shortened = reply.repairs.includes('reasoning_dropped') || reply.repairs.includes('thinking_dropped');
  const comparable = earlier?.measure?.model === model && earlier.alt === alt && !shortened;
  if (measure && wasTruncated(prompt, measure, comparable ? earlier.measure : undefined)) {
    await record.emit({ ...event, stop_reason: 'prompt_truncated', tool_calls: [] });
    return truncatedPrompt(endpoint, measure);
  }
  if (turn.stop === 'refusal' && !last) {
    await record.emit(event);
    return { kind: 'declined_by_provider' };
  }
  const unknownStop = reply.repairs.find((repair) => repair.startsWith('unknown_stop_reason:'));
  if (unknownStop && earlier?.turn.stop === 'error') {
    await record.emit(event);
    return pause('model_error', {
      summary: `${model} ended two replies running for a reason that is not known, so neither was used`,
      evidence: unknownStop,
      advice: { kind: 'look_up_reason' },
    });
  }
  if (turn.stop === 'max_tokens' && held.maxOutput < endpoint.maxTokens) {
    // The budget cut this reply, not the model, so it is asked for again once there is room.
    await record.emit(event);
    const left = remaining(ceiling, committed(record.state.spend));
    const lacksTokens = endpoint.price.output === 0 || left.tokens < held.tokens - held.maxOutput + endpoint.maxTokens;
    return pause('budget', {
      summary: `${OUT_OF_BUDGET}: what was left allowed a reply of ${held.maxOutput} tokens, which was too short`,
      advice: { kind: lacksTokens ? 'raise_tokens' : 'raise_usd' },
    });
  }
  const answer: Answer = { kind: 'answer', turn, alt, model, provider, measure };
  await record.put(key, answerSchema, answer, [event]);
  return answer;
}

function truncatedPrompt({ modelId }: Endpoint, { tokens, bytes }: Measure): Halt {
  return pause('prompt_truncated', {
    summary: `${modelId} read only ${tokens} tokens of a prompt of about ${Math.round(bytes / 4)}, so its reply was discarded`,
    evidence: 'The server cut the prompt down to its context window, and did not say so.',
    advice: { kind: 'match_server_window' },
  });
}
