/** The operator's caps on all that the servers of one root start. What was spent and the ceilings in force fit in them. */
import { quote } from 'shlex';
import { OperatorError } from '../core/problem.ts';
import type { Models } from '../core/project.ts';
import { committed, isCostUnknown, type Spend } from '../core/spend.ts';
import { findUncounted, listUnknownCosts, UNKNOWN_COST_TOKENS } from '../policy/models/budget.ts';
import { openAccount, type Standing, sum, type Tally } from './ledger.ts';
import type { Scope } from './scope.ts';

export interface Caps {
  readonly maxRuns: number;
  /** Given by the operator, it covers models of unknown cost too. */
  readonly maxTokens?: number;
  /** Given by the operator, it is a promise, so a model without a price is refused. */
  readonly maxUsd?: number;
}

export interface Share {
  /** The same models, under the lower of their own ceiling and this share. */
  limit(models: Models): Models;
  /** Call it before each request is sent: a kill leaves the request counted at its reservation. */
  record(spend: Spend): void;
  /** Gives back the place, and what was not spent. */
  settle(): void;
}

type Place = Pick<Scope, 'root' | 'home'>;

const DEFAULT_MAX_USD = 25;
const DEFAULT_MAX_TOKENS = 200_000_000;

export function renewCommand({ root }: Place): string {
  return `harnessie --root ${quote(root)} mcp renew`;
}

export async function takeShare(place: Place, caps: Caps): Promise<Share> {
  const { held, record, close } = await openAccount(place.home, (standing) => divide(place, caps, standing));
  return {
    limit(models: Models): Models {
      if (caps.maxUsd !== undefined) requirePrices(models);
      const tokens = Math.min(held.tokens, listUnknownCosts(models).length > 0 ? held.unpricedTokens : Infinity);
      if (tokens === 0)
        throw refuse(place, 'The tokens that the operator allowed for models with no price are used up.');
      const { maxUsd = Infinity, maxTokens = Infinity } = models.budget ?? {};
      return { ...models, budget: { maxUsd: Math.min(maxUsd, held.usd), maxTokens: Math.min(maxTokens, tokens) } };
    },
    record(spend: Spend): void {
      const { usd, tokens } = committed(spend);
      record({ usd, tokens, unpricedTokens: isCostUnknown(spend) ? tokens : 0 });
    },
    settle: close,
  };
}

function divide(place: Place, { maxRuns, maxUsd, maxTokens }: Caps, { spent, held }: Standing): Tally {
  if (!spent) throw refuse(place, 'The record of what this server has spent is damaged, so the caps cannot be kept.');
  const places = maxRuns - held.length;
  if (places <= 0) {
    const message = `The operator allows ${maxRuns} at once, over all servers of this root. Wait for one to end, or stop it.`;
    throw new OperatorError('mcp.busy', message);
  }
  const taken = sum([spent, ...held]);
  // An even split, so that the first run cannot starve those that may run beside it.
  const part = (cap: number, unit: keyof Tally): number => Math.max(0, cap - taken[unit]) / places;
  const share = {
    usd: part(maxUsd ?? DEFAULT_MAX_USD, 'usd'),
    tokens: Math.floor(part(maxTokens ?? DEFAULT_MAX_TOKENS, 'tokens')),
    unpricedTokens: Math.floor(part(maxTokens ?? UNKNOWN_COST_TOKENS, 'unpricedTokens')),
  };
  if (share.usd > 0 && share.tokens > 0) return share;
  const by = held.length > 0 ? ', or held by work that is under way' : '';
  throw refuse(place, `What the operator allowed this server to spend is used up${by}.`);
}

function refuse(place: Place, why: string): OperatorError {
  const advice = `A restart does not renew the caps. Only the operator may, with: ${renewCommand(place)}`;
  return new OperatorError('mcp.spent', `${why} ${advice}`);
}

function requirePrices(models: Models): void {
  const unpriced = findUncounted(models);
  if (!unpriced) return;
  const message = `The server's --max-usd cannot be kept, because ${unpriced.modelId} has no price.`;
  throw new OperatorError('models.unpriced', `${message} The operator can give it one, or use --max-tokens.`);
}
