/** The hard ceiling: a request is sent only when its worst case fits in what is left. */
import { type Endpoint, hasUnknownCost, type Price, type Rates, type Usage } from '../../core/model.ts';
import type { Ceiling, Models } from '../../core/project.ts';
import type { Amount } from '../../core/spend.ts';

/** With less output than this a model cannot finish a tool call, so the turn would be wasted. */
const USEFUL_OUTPUT_TOKENS = 256;

/** The default for a model of unknown cost: about what $25 buys of a frontier model's input. */
export const UNKNOWN_COST_TOKENS = 5_000_000;
/** How the summary of a halt at the ceiling begins. */
export const OUT_OF_BUDGET = 'the budget is used up';

export interface Reservation extends Amount {
  readonly maxOutput: number;
}

/** The models, fallbacks included, whose cost is unknown. */
export function listUnknownCosts({ tiers }: Models): string[] {
  const endpoints = Object.values(tiers).flat().filter(hasUnknownCost);
  return [...new Set(endpoints.map(({ modelId }) => modelId))];
}

/** A live model whose use no dollar ceiling can count. */
export function findUncounted({ tiers }: Models): Endpoint | undefined {
  return Object.values(tiers)
    .flat()
    .find(({ provider, priced, price }) => provider !== 'mock' && !priced && price.input === 0 && price.output === 0);
}

function ratesFor(price: Price, { input, cacheRead, cacheWrite }: Usage): Rates {
  return price.long?.findLast(({ above }) => input + cacheRead + cacheWrite > above) ?? price;
}

/** The dearest rates that a prompt of at most so many tokens can be billed at. */
function dearestRates(price: Price, inputTokens: number): Pick<Rates, 'input' | 'output'> {
  const reached = [price, ...(price.long ?? []).filter(({ above }) => inputTokens > above)];
  return {
    input: Math.max(...reached.flatMap(({ input, cacheRead, cacheWrite }) => [input, cacheRead, cacheWrite])),
    output: Math.max(...reached.map(({ output }) => output)),
  };
}

export function costOf(price: Price, usage: Usage): Amount {
  const rates = ratesFor(price, usage);
  const { input, output, cacheRead, cacheWrite } = usage;
  const micro =
    input * rates.input + output * rates.output + cacheRead * rates.cacheRead + cacheWrite * rates.cacheWrite;
  return { usd: micro / 1e6, tokens: input + output + cacheRead + cacheWrite };
}

/** Against the same prompt with no cache. Writing to the cache can cost more than it saves. */
export function savedByCache(price: Price, usage: Usage): number {
  const { input, cacheRead, cacheWrite } = ratesFor(price, usage);
  return (usage.cacheRead * (input - cacheRead) + usage.cacheWrite * (input - cacheWrite)) / 1e6;
}

export function worstCase({ price }: Endpoint, inputTokens: number, maxOutput: number): Reservation {
  const { input, output } = dearestRates(price, inputTokens);
  return { usd: (inputTokens * input + maxOutput * output) / 1e6, tokens: inputTokens + maxOutput, maxOutput };
}

export function remaining(ceiling: Ceiling, committed: Amount): Amount {
  return { usd: ceiling.maxUsd - committed.usd, tokens: ceiling.maxTokens - committed.tokens };
}

/** The largest useful reservation that fits in `left`, with the output cap lowered as far as it must be. */
export function reserveWithin(left: Amount, endpoint: Endpoint, inputTokens: number): Reservation | undefined {
  const input = worstCase(endpoint, inputTokens, 0);
  if (input.usd > left.usd) return undefined;
  const { output } = dearestRates(endpoint.price, inputTokens);
  const affordable = output > 0 ? ((left.usd - input.usd) * 1e6) / output : Infinity;
  const maxOutput = Math.floor(Math.min(endpoint.maxTokens, affordable, left.tokens - inputTokens));
  return maxOutput >= smallestOutput(endpoint) ? worstCase(endpoint, inputTokens, maxOutput) : undefined;
}

export function smallestOutput(endpoint: Endpoint): number {
  return Math.min(endpoint.maxTokens, USEFUL_OUTPUT_TOKENS);
}
