import type { LoggedEvent } from './events.ts';

export interface Amount {
  usd: number;
  tokens: number;
}

/** Whose a charge is. A legacy log names neither. */
interface Payer {
  readonly phase?: string;
  readonly tier?: string;
}

export interface Spend {
  /** What was charged. A request that was cut off stays charged at its reservation. */
  readonly total: Amount;
  readonly byPhase: Map<string, Amount>;
  readonly byTier: Map<string, Amount>;
  /** The requests that were cut off, each with its step. */
  readonly cutOff: (Amount & { readonly key: string })[];
  /** Worst cases of the requests in flight, by step. */
  readonly reserved: Map<string, Amount & Payer & { readonly costUnknown: boolean }>;
  /** Prompt tokens read from and written to a cache, and the dollars that this saved. */
  readonly cache: { read: number; written: number; savedUsd: number };
  /** Part of the total is the harness's own count. */
  estimated: boolean;
  /** A model of unknown cost was used, so the dollars are only the least that was spent. */
  costUnknown: boolean;
  /** Models that answered for no dollars. An older log does not say whether they were free or had no price. */
  readonly uncharged: Set<string>;
}

export function noSpend(): Spend {
  return {
    total: { usd: 0, tokens: 0 },
    byPhase: new Map(),
    byTier: new Map(),
    cutOff: [],
    reserved: new Map(),
    cache: { read: 0, written: 0, savedUsd: 0 },
    estimated: false,
    costUnknown: false,
    uncharged: new Set(),
  };
}

export function foldSpend(spend: Spend, event: LoggedEvent): void {
  if (event.kind === 'model_turn') {
    spend.cache.read += event.cache_read_tokens ?? 0;
    spend.cache.written += event.cache_write_tokens ?? 0;
    spend.cache.savedUsd += event.cache_saved_usd ?? 0;
    if (!event.usd) spend.uncharged.add(event.model);
  }
  if (event.kind === 'workflow_start') spend.costUnknown ||= usedAny(spend, event.unknown_costs ?? []);
  switch (event.kind) {
    case 'budget_reserved':
      forfeit(spend, event.key ?? '');
      spend.reserved.set(event.key ?? '', {
        usd: event.usd,
        tokens: event.tokens,
        phase: event.phase,
        tier: event.tier,
        costUnknown: event.cost_unknown === true,
      });
      break;
    case 'model_turn':
    case 'model_failure':
      spend.reserved.delete(event.key ?? '');
      spend.estimated ||= event.estimated === true;
      spend.costUnknown ||= event.cost_unknown === true && event.tokens > 0;
      charge(spend, event, { usd: event.usd ?? 0, tokens: event.tokens ?? 0 });
      break;
    case 'job_started':
      for (const key of [...spend.reserved.keys()]) if (key.startsWith(`${event.scope}/`)) forfeit(spend, key);
      break;
    case 'workflow_start':
    case 'workflow_done':
    case 'run_interrupted':
      forfeitAll(spend);
      break;
  }
}

/** The spend of a run that nothing works on. A request that a kill cut off counts as it will once the run is resumed. */
export function settleSpend(spend: Spend): Spend {
  const settled = structuredClone(spend);
  forfeitAll(settled);
  return settled;
}

/** Charged plus reserved: what the ceiling is compared with. */
export function committed(spend: Spend): Amount {
  return sumOf([spend.total, ...spend.reserved.values()]);
}

/** Counts the requests in flight too, and earlier turns of the `models` whose cost is now known to be unknown. */
export function isCostUnknown(spend: Spend, models: readonly string[] = []): boolean {
  return spend.costUnknown || usedAny(spend, models) || [...spend.reserved.values()].some((each) => each.costUnknown);
}

function usedAny({ uncharged }: Spend, models: readonly string[]): boolean {
  return [...uncharged].some((model) => [models].flat().includes(model));
}

function forfeitAll(spend: Spend): void {
  for (const key of [...spend.reserved.keys()]) forfeit(spend, key);
}

function forfeit(spend: Spend, key: string): void {
  const reservation = spend.reserved.get(key);
  if (!reservation) return;
  spend.reserved.delete(key);
  spend.estimated = true;
  spend.costUnknown ||= reservation.costUnknown;
  spend.cutOff.push({ key, usd: reservation.usd, tokens: reservation.tokens });
  charge(spend, reservation, reservation);
}

function charge(spend: Spend, { phase, tier }: Payer, amount: Amount): void {
  add(spend.total, amount);
  if (phase !== undefined) add(shareOf(spend.byPhase, phase), amount);
  if (tier !== undefined) add(shareOf(spend.byTier, tier), amount);
}

export function phaseAmount(spend: Spend, phase: string): Amount {
  return shareOf(spend.byPhase, phase);
}

function shareOf(shares: Map<string, Amount>, name: string): Amount {
  const amount = shares.get(name) ?? { usd: 0, tokens: 0 };
  shares.set(name, amount);
  return amount;
}

export function sumOf(amounts: Iterable<Amount>): Amount {
  const sum = { usd: 0, tokens: 0 };
  for (const amount of amounts) add(sum, amount);
  return sum;
}

export function add(sum: Amount, amount: Amount): void {
  // No ceiling would stop a spend that is not a number.
  if (!Number.isFinite(amount.usd) || !Number.isFinite(amount.tokens)) throw new TypeError('a cost is not a number');
  // Rounding keeps binary fractions from piling up in the log.
  sum.usd = Math.round((sum.usd + amount.usd) * 1e12) / 1e12;
  sum.tokens += amount.tokens;
}
