/**
 * Every model request goes through `ask`, and its order is the guarantee: the recorded turn if there is one; the
 * reserved classes; the budget; the request, with backoff and then fallbacks; the turn and its cost, in one append.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEvent } from '../core/events.ts';
import { type Halt, pause } from '../core/halt.ts';
import type { Caller, Endpoint, Failure, Prompt, Reply, Route, Turn } from '../core/model.ts';
import { costOf } from '../policy/budget.ts';
import { actorOf } from '../policy/grant.ts';
import { isPassing, nextWait } from './backoff.ts';
import type { Egress } from './egress.ts';
import { type Held, reserve } from './reserve.ts';
import { estimateUsage, type Measure, mostInputTokens, promptBytes } from './size.ts';

export interface Question {
  readonly key: string;
  readonly prompt: Prompt;
  readonly caller: Caller;
  readonly taskClass: string | undefined;
  readonly route: Route;
  /** The conversation's previous answer. */
  readonly earlier?: Answer;
}

export interface Answer {
  readonly kind: 'answer';
  readonly turn: Turn;
  /** Which of the tier's endpoints answered: 0 is the primary. */
  readonly alt: number;
  readonly model: string;
  readonly provider: string;
  readonly measure?: Measure;
}

interface Target {
  readonly endpoint: Endpoint;
  readonly alt: number;
  readonly last: boolean;
}

export async function ask(egress: Egress, question: Question): Promise<Answer | Halt> {
  const recorded = await egress.record.recall<Answer>(question.key);
  if (recorded) return recorded;
  const { taskClass, route, earlier } = question;
  if (taskClass !== undefined && egress.project.cascade.reserved.includes(taskClass)) {
    return pause('reserved', {
      summary: `the class "${taskClass}" is reserved, so no model may do this work`,
      remedy: 'Do it yourself and remove the phase, or give the phase another task_class',
    });
  }
  const endpoints = egress.project.models.tiers[route.tier];
  if (!endpoints) throw new Error(`Tier ${route.tier} is not configured.`);
  // A conversation stays with the endpoint that last answered it, whose cache and reasoning it holds.
  const first = Math.min(earlier?.alt ?? 0, endpoints.length - 1);
  for (let tried = 1; ; tried++) {
    const alt = (first + tried - 1) % endpoints.length;
    const target = { endpoint: endpoints[alt] ?? endpoints[0], alt, last: tried === endpoints.length };
    const result = await persist(egress, question, target);
    if (result.kind === 'answer' || result.kind === 'halt') return result;
    if (result.kind === 'failure' && (target.last || !isPassing(result))) return giveUp(question, target, result);
  }
}

type Sent = Answer | Halt | Failure | { readonly kind: 'declined_by_provider' };

/** Backs off in place, for as long as the failure may pass. */
async function persist(egress: Egress, question: Question, target: Target): Promise<Sent> {
  const { key, caller } = question;
  for (let retries = 0, waitedMs = 0; ; retries++) {
    const result = await send(egress, question, target);
    if (result.kind !== 'failure') return result;
    const neverAnswered = result.cause === 'unreachable' && egress.record.state.spend.total.tokens === 0;
    const wait = nextWait(result, target.endpoint, { retries, waitedMs, brief: neverAnswered || !target.last });
    if (wait === undefined) return result;
    const model = target.endpoint.modelId;
    await egress.record.emit({
      kind: 'model_retry',
      key,
      ...actorOf(caller),
      model,
      cause: result.cause,
      wait_ms: wait,
    });
    await sleep(wait, undefined, { signal: egress.signal });
    waitedMs += wait;
  }
}

async function send(egress: Egress, question: Question, target: Target): Promise<Sent> {
  const { key, prompt, caller, route, earlier } = question;
  const { endpoint } = target;
  egress.signal.throwIfAborted();
  const brain = await egress.brain(endpoint);
  const bytes = promptBytes(prompt);
  const inputTokens = mostInputTokens(bytes, endpoint.modelId, earlier?.measure);
  const held = await reserve(egress, { key, phase: caller.phase, tier: route.tier, endpoint, inputTokens });
  if (held.kind === 'halt') return held;
  try {
    const request = { ...prompt, maxTokens: held.maxOutput, effort: route.effort, caller };
    const result = await brain.send(request, egress.signal);
    if (result.kind === 'reply') return await recordTurn(egress, question, target, { reply: result, bytes, held });
    const { cause, detail, billable } = result;
    const charge = billable ? { usd: held.usd, tokens: held.tokens, estimated: true } : { usd: 0, tokens: 0 };
    const model = endpoint.modelId;
    await egress.record.emit({
      kind: 'model_failure',
      key,
      ...actorOf(caller),
      tier: route.tier,
      model,
      cause,
      detail,
      ...charge,
    });
    return result;
  } finally {
    held.release();
  }
}

async function recordTurn(
  { record }: Egress,
  { key, caller, route }: Question,
  { endpoint, alt, last }: Target,
  { reply, bytes, held }: { reply: Reply; bytes: number; held: Held },
): Promise<Sent> {
  const { turn } = reply;
  const { modelId: model, provider } = endpoint;
  const promptTokens = reply.usage ? reply.usage.input + reply.usage.cacheRead + reply.usage.cacheWrite : 0;
  // No real prompt is free, so a live server's zeros mean that it does not count.
  const counted = provider === 'mock' || (promptTokens > 0 && reply.usage !== undefined) ? reply.usage : undefined;
  const usage = counted ?? estimateUsage(bytes, turn, held.maxOutput);
  const event: RunEvent = {
    kind: 'model_turn',
    key,
    ...actorOf(caller),
    step: caller.step,
    stop_reason: turn.stop,
    tool_calls: turn.calls.map((call) => call.name.slice(0, 80)),
    tier: route.tier,
    model,
    provider,
    ...costOf(endpoint.price, usage),
    estimated: counted ? undefined : true,
    input_tokens: usage.input,
    output_tokens: usage.output,
    cache_read_tokens: usage.cacheRead,
    cache_write_tokens: usage.cacheWrite,
    repairs: reply.repairs.length > 0 ? reply.repairs : undefined,
    queued: reply.queued,
  };
  if (turn.stop === 'refusal' && !last) {
    await record.emit(event);
    return { kind: 'declined_by_provider' };
  }
  if (turn.stop === 'max_tokens' && held.maxOutput < endpoint.maxTokens) {
    // The budget cut this reply, not the model, so it is asked for again once there is room.
    await record.emit(event);
    return pause('budget', {
      summary: `the budget is used up: what was left allowed a reply of ${held.maxOutput} tokens, which was too short`,
      remedy: "Raise the budget's max_usd or max_tokens",
    });
  }
  const measure = counted && { model, bytes, tokens: promptTokens };
  const answer: Answer = { kind: 'answer', turn, alt, model, provider, measure };
  await record.put(key, answer, [event]);
  return answer;
}

function giveUp({ route }: Question, { endpoint }: Target, failure: Failure): Halt {
  const who = `${endpoint.modelId} (tier ${route.tier})`;
  const key = endpoint.apiKeyEnv ? `Set a valid key in ${endpoint.apiKeyEnv}` : 'Give the tier an api_key_env';
  const causes: Record<Failure['cause'], [summary: string, remedy: string]> = {
    rate_limit: [`${who} is still rate limited`, 'Wait for the limit to pass, or raise retry_seconds'],
    outage: [`${who} is still unavailable`, 'Wait for the outage to pass, or raise retry_seconds'],
    timeout: [`${who} stopped answering`, 'Check the server, or raise timeout_seconds'],
    unreachable: [`${who} cannot be reached`, 'Start the server, or mend its base_url'],
    overflow: [`the conversation does not fit the context window of ${who}`, 'Give the tier a larger context window'],
    auth: [`${who} did not accept the credentials`, key],
    rejected: [`${who} rejected the request`, "Mend the tier's settings"],
  };
  const [summary, remedy] = causes[failure.cause];
  return pause('model_error', { summary, evidence: failure.detail, remedy });
}
