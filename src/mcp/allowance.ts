/** The operator's caps on everything that one server starts. The sum of the ceilings in force never exceeds them. */
import { OperatorError } from '../core/problem.ts';
import type { Ceiling, Models } from '../core/project.ts';
import type { Amount } from '../core/spend.ts';

export interface Caps {
  readonly maxRuns: number;
  readonly maxTokens: number;
  /** Given by the operator, it is a promise, so a model without a price is refused. */
  readonly maxUsd?: number;
}

export interface Share {
  /** The same models, under the lower of their own ceiling and this share. */
  limit(models: Models): Models;
  /** Gives back the place, and what was not spent. */
  settle(spent: Amount): void;
}

export interface Allowance {
  take(): Share;
}

const DEFAULT_MAX_USD = 25;

export function openAllowance({ maxRuns, maxTokens, maxUsd }: Caps): Allowance {
  const free: Amount = { usd: maxUsd ?? DEFAULT_MAX_USD, tokens: maxTokens };
  let places = maxRuns;
  return {
    take(): Share {
      if (places === 0) {
        throw new OperatorError('mcp.busy', `The operator allows ${maxRuns} at once. Wait for one to end, or stop it.`);
      }
      // An even split, so that the first run cannot starve those that may run beside it.
      const held: Ceiling = { maxUsd: free.usd / places, maxTokens: Math.floor(free.tokens / places) };
      if (held.maxUsd <= 0 || held.maxTokens <= 0) {
        throw new OperatorError('mcp.spent', 'What the operator allowed this server to spend is used up.');
      }
      places -= 1;
      free.usd -= held.maxUsd;
      free.tokens -= held.maxTokens;
      return {
        limit(models: Models): Models {
          if (maxUsd !== undefined) requirePrices(models);
          const own = models.budget ?? held;
          const budget = {
            maxUsd: Math.min(own.maxUsd, held.maxUsd),
            maxTokens: Math.min(own.maxTokens, held.maxTokens),
          };
          return { ...models, budget };
        },
        settle(spent: Amount): void {
          places += 1;
          free.usd += held.maxUsd - spent.usd;
          free.tokens += held.maxTokens - spent.tokens;
        },
      };
    },
  };
}

function requirePrices({ tiers }: Models): void {
  const unpriced = Object.values(tiers)
    .flat()
    .find(({ provider, price }) => provider !== 'mock' && price.input === 0 && price.output === 0);
  if (!unpriced) return;
  const message = `The server's --max-usd cannot be kept, because ${unpriced.modelId} has no price.`;
  throw new OperatorError('models.unpriced', `${message} The operator can give it one, or use --max-tokens.`);
}
