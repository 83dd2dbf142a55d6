/** The hard ceiling: a request is sent only when its worst case fits in what is left. */
import type { Endpoint, Price, Usage } from '../core/model.ts';
import type { Ceiling } from '../core/project.ts';
import type { Amount } from '../core/spend.ts';

/** With less output than this a model cannot finish a tool call, so the turn would be wasted. */
const USEFUL_OUTPUT_TOKENS = 256;

export interface Reservation extends Amount {
  readonly maxOutput: number;
}

export function costOf(price: Price, usage: Usage): Amount {
  const { input, output, cacheRead, cacheWrite } = usage;
  const micro =
    input * price.input + output * price.output + cacheRead * price.cacheRead + cacheWrite * price.cacheWrite;
  return { usd: micro / 1e6, tokens: input + output + cacheRead + cacheWrite };
}

/** Against the same prompt with no cache. Writing to the cache can cost more than it saves. */
export function savedByCache(price: Price, { cacheRead, cacheWrite }: Usage): number {
  return (cacheRead * (price.input - price.cacheRead) + cacheWrite * (price.input - price.cacheWrite)) / 1e6;
}

export function worstCase({ price }: Endpoint, inputTokens: number, maxOutput: number): Reservation {
  const dearest = Math.max(price.input, price.cacheRead, price.cacheWrite);
  return { usd: (inputTokens * dearest + maxOutput * price.output) / 1e6, tokens: inputTokens + maxOutput, maxOutput };
}

export function remaining(ceiling: Ceiling, committed: Amount): Amount {
  return { usd: ceiling.maxUsd - committed.usd, tokens: ceiling.maxTokens - committed.tokens };
}

/** The largest useful reservation that fits in `left`, with the output cap lowered as far as it must be. */
export function reserveWithin(left: Amount, endpoint: Endpoint, inputTokens: number): Reservation | undefined {
  const input = worstCase(endpoint, inputTokens, 0);
  if (input.usd > left.usd) return undefined;
  const affordable = endpoint.price.output > 0 ? ((left.usd - input.usd) * 1e6) / endpoint.price.output : Infinity;
  const maxOutput = Math.floor(Math.min(endpoint.maxTokens, affordable, left.tokens - inputTokens));
  return maxOutput >= smallestOutput(endpoint) ? worstCase(endpoint, inputTokens, maxOutput) : undefined;
}

export function smallestOutput(endpoint: Endpoint): number {
  return Math.min(endpoint.maxTokens, USEFUL_OUTPUT_TOKENS);
}
