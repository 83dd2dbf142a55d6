/** A run's spend as the page shows it. Each way of dividing it adds up to the view's total. */

import { type Amount, settleSpend, sumOf } from '../../core/spend.ts';
import type { RunState } from '../../core/state.ts';
import type { RunView } from '../view.ts';
import type { RunIndex } from './run-index.ts';

const PLOTTED_POINTS = 400;
/** A legacy log has no dollars by tier, and none by phase for a phase that never ended. */
const UNPLACED = '(not recorded)';

type Share = readonly [name: string, amount: Amount];

export interface SpendView extends Amount {
  readonly estimated: boolean;
  readonly ceiling: { readonly usd: number | null; readonly tokens: number | null };
  /** The ceiling that stopped the run, or else the one that it is nearer to. */
  readonly binding: keyof Amount | null;
  readonly series: readonly (Amount & { readonly ts: number })[];
  readonly byPhase: readonly Share[];
  readonly byTier: readonly Share[];
  /** Part of the total. */
  readonly cutOff: Amount & { readonly requests: number };
  readonly cache: { readonly read: number; readonly written: number; readonly savedUsd: number };
}

export function describeSpend({ state, series, events }: RunIndex, view: RunView): SpendView {
  const { usd, tokens, estimated, max_usd, max_tokens } = view.spend;
  const { byPhase, byTier, cutOff, cache } = view.status === 'running' ? state.spend : settleSpend(state.spend);
  const total = { usd, tokens };
  // What a kill cut off is in no event, so it is plotted at the last.
  const { ts = 0 } = (series.at(-1)?.tokens === tokens ? series : events).at(-1) ?? {};
  const stride = Math.ceil(series.length / PLOTTED_POINTS);
  return {
    ...total,
    estimated,
    cache,
    ceiling: { usd: max_usd, tokens: max_tokens },
    binding: findBinding(state, view),
    byPhase: listShares(byPhase, total),
    byTier: listShares(byTier, total),
    cutOff: { ...sumOf(cutOff), requests: cutOff.length },
    series: [...series.filter((_, at) => at % stride === 0), { ...total, ts: Number(ts) || 0 }],
  };
}

function listShares(shares: ReadonlyMap<string, Amount>, total: Amount): Share[] {
  const placed = sumOf(shares.values());
  const rest = sumOf([total, { usd: -placed.usd, tokens: -placed.tokens }]);
  const unplaced = { usd: Math.max(0, rest.usd), tokens: Math.max(0, rest.tokens) };
  return unplaced.usd > 1e-9 || unplaced.tokens > 0 ? [...shares, [UNPLACED, unplaced]] : [...shares];
}

function findBinding({ phases }: RunState, { spend, halt }: RunView): SpendView['binding'] {
  const advice = halt && phases.get(halt.phase)?.halt?.advice?.kind;
  if (advice === 'raise_usd') return 'usd';
  if (advice === 'raise_tokens') return 'tokens';
  const { usd, tokens, max_usd, max_tokens, cost_unknown } = spend;
  const countsDollars = max_usd !== null && (usd > 0 || !cost_unknown);
  if (max_tokens === null) return countsDollars ? 'usd' : null;
  return countsDollars && usd * max_tokens >= tokens * max_usd ? 'usd' : 'tokens';
}
