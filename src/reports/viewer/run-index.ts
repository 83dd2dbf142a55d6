/** What the viewer keeps of a log beyond its view: the events themselves, the plans and the course of the spend. */

import type { LoggedEvent } from '../../core/events.ts';
import type { Amount } from '../../core/spend.ts';
import { emptyState, type RunState } from '../../core/state.ts';
import type { Fold } from '../../store/fold.ts';
import { foldInto } from '../../store/fold.ts';
import type { History } from '../history.ts';
import { emptyHistory, foldHistory } from '../history.ts';
import { foldPlans, type Plans } from './plans.ts';

export interface RunIndex {
  readonly state: RunState;
  readonly fold: Fold;
  readonly history: History;
  readonly events: LoggedEvent[];
  readonly plans: Plans;
  /** The parallel group of each phase that has one. */
  readonly groups: Map<string, string>;
  readonly series: (Amount & { ts: number })[];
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
  };
}

export function indexEvent(index: RunIndex, event: LoggedEvent): void {
  const folded = index.fold(event);
  foldPlans(index.plans, folded, index.history.attempts.all.length);
  foldHistory(index.history, folded);
  index.events.push(event);
  if (event.kind === 'parallel_group_start') for (const phase of event.phases) index.groups.set(phase, event.group);
  indexSpend(index, event);
}

function indexSpend({ state, series }: RunIndex, event: LoggedEvent): void {
  const { total } = state.spend;
  const last = series.at(-1);
  if (total.usd !== last?.usd || total.tokens !== last.tokens) series.push({ ...total, ts: Number(event.ts) || 0 });
}
