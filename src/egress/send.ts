/** One request of our own to one endpoint. Its turn and its cost are logged in one append. */

import { type Halt, pause } from '../core/halt.ts';
import type { Endpoint, Failure } from '../core/model.ts';
import { promptBytes } from '../core/prompt-size.ts';
import { type Answer, answerSchema, type Measure } from '../core/results/conversation.ts';
import { fewestTokens, wasTruncated } from '../policy/models/truncation.ts';
import { noticeEffort } from './effort-notice.ts';
import type { Egress } from './egress.ts';
import type { Declined } from './guard.ts';
import { meter, type Priced } from './meter.ts';
import type { Question, TierEndpoint } from './question.ts';
import { mostInputTokens } from './size.ts';

type Sent = Answer | Halt | Declined;

export async function send(egress: Egress, question: Question, target: TierEndpoint): Promise<Sent | Failure> {
  const { prompt, caller, route, earlier } = question;
  egress.signal.throwIfAborted();
  const brain = await egress.brain(target.endpoint);
  const endpoint = {
    ...target.endpoint,
    maxTokens: Math.min(target.endpoint.maxTokens, question.maxOutput ?? Infinity),
  };
  const bytes = promptBytes(prompt);
  return meter(egress, question, {
    endpoint,
    bytes,
    inputTokens: mostInputTokens(bytes, endpoint.modelId, earlier?.measure),
    uncounted: 'estimate',
    send: (maxTokens) => brain.send({ ...prompt, maxTokens, effort: route.effort, caller }, egress.signal),
    async record(priced): Promise<Sent> {
      const sent = await recordTurn(egress, question, target, priced, bytes);
      for (const notice of noticeEffort(brain, endpoint, route, priced.reply)) await egress.record.emit(notice);
      return sent;
    },
  });
}

async function recordTurn(
  { record }: Egress,
  { key, prompt, earlier }: Question,
  { endpoint, alt, last }: TierEndpoint,
  { reply, event, promptTokens: tokens, cutByBudget }: Priced,
  bytes: number,
): Promise<Sent> {
  const { turn } = reply;
  const { modelId: model, provider } = endpoint;
  const measure = tokens === undefined ? undefined : { model, bytes, tokens, fewest: fewestTokens(prompt) };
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
  if (cutByBudget) {
    // It is asked for again once there is room.
    await record.emit(event);
    return cutByBudget();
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
