/** Harnessie 1.1's events, translated once on their way into a run's state. */

import type { LoggedEvent } from '../core/events.ts';
import { add, phaseAmount } from '../core/spend.ts';
import type { RunState } from '../core/state.ts';

/** These name no phase. */
const UNPLACED = ['consent_declined', 'consent_granted', 'change_request'];

/** Give it every event in order, just before that event is folded. Our own come back as they are. */
export function translateEvents(state: RunState): (event: LoggedEvent) => LoggedEvent {
  /** The phase that started last, or the group of several. */
  let current = '';
  return (event: LoggedEvent): LoggedEvent => {
    switch (event.kind) {
      case 'workflow_start':
        return state.formatVersion === undefined ? translateStart(state, event) : event;
      case 'phase_start':
        current = event.phase;
        break;
      case 'parallel_group_start':
        current = event.phases.length === 1 ? `${event.phases[0]}` : `(${event.group})`;
        break;
      case 'parallel_group_done':
        placeGroupDecline(state, event);
        break;
      case 'phase_done':
        if (event.visit === undefined) chargePhase(state, event);
        break;
    }
    return UNPLACED.includes(event.kind) ? ({ phase: current, ...event } as LoggedEvent) : event;
  };
}

/** The resume command that 1.1 suggests has no --goal, and then it logs an empty one. */
function translateStart(state: RunState, event: LoggedEvent<'workflow_start'>): LoggedEvent {
  const goal = event.goal || (state.legacy?.goal ?? '');
  state.legacy = { goal, workflow: event.name };
  return { ...event, goal };
}

/** A decline in a group can be told to be a member's only when no other member halted. */
function placeGroupDecline({ inbox }: RunState, { group, statuses }: LoggedEvent<'parallel_group_done'>): void {
  const decline = inbox.declines.get(`(${group})`);
  inbox.declines.delete(`(${group})`);
  const [phase, ...others] = Object.keys(statuses).filter((member) => statuses[member] === 'needs_human');
  if (decline && phase !== undefined && others.length === 0)
    inbox.declines.set(phase, { ...decline, phase, ended: true });
}

/** Dollars are recorded per phase, not per turn. */
function chargePhase({ spend }: RunState, event: LoggedEvent<'phase_done'>): void {
  const share = { usd: event.phase_spent_usd ?? 0, tokens: event.phase_spent_tokens ?? 0 };
  add(spend.total, { usd: share.usd, tokens: 0 });
  add(phaseAmount(spend, event.phase), share);
}
