/** What the viewer keeps of a log beyond its view: the events themselves, the plans and the course of the spend. */

import type { LoggedEvent } from '../../core/events.ts';
import type { Packet } from '../../core/plan.ts';
import type { Amount } from '../../core/spend.ts';
import { emptyState, type RunState } from '../../core/state.ts';
import type { Fold } from '../../store/fold.ts';
import { foldInto } from '../../store/fold.ts';
import type { History } from '../history.ts';
import { emptyHistory, foldHistory } from '../history.ts';

export interface RunIndex {
  readonly state: RunState;
  readonly fold: Fold;
  readonly history: History;
  readonly events: LoggedEvent[];
  readonly plans: Map<string, readonly Packet[]>;
  /** The parallel group of each phase that has one. */
  readonly groups: Map<string, string>;
  readonly series: (Amount & { ts: number })[];
  readonly byTier: Map<string, Amount>;
}

export function emptyIndex(): RunIndex {
  const state = emptyState();
  return {
    state,
    fold: foldInto(state),
    history: emptyHistory(),
    events: [],
    series: [],
    plans: new Map(),
    groups: new Map(),
    byTier: new Map(),
  };
}

export function indexEvent(index: RunIndex, event: LoggedEvent): void {
  foldHistory(index.history, index.fold(event));
  index.events.push(event);
  if (event.kind === 'plan_submitted') {
    const kept = index.plans.get(event.phase)?.filter(({ id }) => event.kept.includes(id)) ?? [];
    index.plans.set(event.phase, [...new Map([...kept, ...event.packets].map((each) => [each.id, each])).values()]);
  }
  if (event.kind === 'parallel_group_start') for (const phase of event.phases) index.groups.set(phase, event.group);
  indexSpend(index, event);
}

function indexSpend({ state, series, byTier }: RunIndex, event: LoggedEvent): void {
  const { total } = state.spend;
  const last = series.at(-1);
  if (total.usd !== last?.usd || total.tokens !== last.tokens) series.push({ ...total, ts: Number(event.ts) || 0 });
  if ((event.kind !== 'model_turn' && event.kind !== 'model_failure') || !event.tier) return;
  const { usd = 0, tokens = 0 } = byTier.get(event.tier) ?? {};
  byTier.set(event.tier, { usd: usd + (event.usd ?? 0), tokens: tokens + (event.tokens ?? 0) });
}
