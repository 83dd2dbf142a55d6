import type { LoggedEvent } from './events.ts';

export interface Amount {
  usd: number;
  tokens: number;
}

export interface Spend {
  /** What was charged. A request that was cut off stays charged at its reservation. */
  readonly total: Amount;
  readonly byPhase: Map<string, Amount>;
  /** Worst cases of the requests in flight, by step. */
  readonly reserved: Map<string, Amount & { readonly phase: string; readonly costUnknown: boolean }>;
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
        costUnknown: event.cost_unknown === true,
      });
      break;
    case 'model_turn':
    case 'model_failure':
      spend.reserved.delete(event.key ?? '');
      spend.estimated ||= event.estimated === true;
      spend.costUnknown ||= event.cost_unknown === true && event.tokens > 0;
      charge(spend, event.phase, { usd: event.usd ?? 0, tokens: event.tokens ?? 0 });
      break;
    case 'job_started':
      for (const key of [...spend.reserved.keys()]) if (key.startsWith(`${event.scope}/`)) forfeit(spend, key);
      break;
    case 'workflow_start':
    case 'workflow_done':
    case 'run_interrupted':
      for (const key of [...spend.reserved.keys()]) forfeit(spend, key);
      break;
  }
}

/** Charged plus reserved: what the ceiling is compared with. */
export function committed(spend: Spend): Amount {
  const sum = { ...spend.total };
  for (const reservation of spend.reserved.values()) add(sum, reservation);
  return sum;
}

/** Counts the requests in flight too, and earlier turns of the `models` whose cost is now known to be unknown. */
export function isCostUnknown(spend: Spend, models: readonly string[] = []): boolean {
  return spend.costUnknown || usedAny(spend, models) || [...spend.reserved.values()].some((each) => each.costUnknown);
}

function usedAny({ uncharged }: Spend, models: readonly string[]): boolean {
  return [...uncharged].some((model) => [models].flat().includes(model));
}

function forfeit(spend: Spend, key: string): void {
  const reservation = spend.reserved.get(key);
  if (!reservation) return;
  spend.reserved.delete(key);
  spend.estimated = true;
  spend.costUnknown ||= reservation.costUnknown;
  charge(spend, reservation.phase, reservation);
}

function charge(spend: Spend, phase: string | undefined, amount: Amount): void {
  add(spend.total, amount);
  if (phase !== undefined) add(phaseAmount(spend, phase), amount);
}

export function phaseAmount(spend: Spend, phase: string): Amount {
  const amount = spend.byPhase.get(phase) ?? { usd: 0, tokens: 0 };
  spend.byPhase.set(phase, amount);
  return amount;
}

export function add(sum: Amount, amount: Amount): void {
  // No ceiling would stop a spend that is not a number.
  if (!Number.isFinite(amount.usd) || !Number.isFinite(amount.tokens)) throw new TypeError('a cost is not a number');
  // Rounding keeps binary fractions from piling up in the log.
  sum.usd = Math.round((sum.usd + amount.usd) * 1e12) / 1e12;
  sum.tokens += amount.tokens;
}
