/** A halt's advice was written when it happened. This brings it up to date with the inbox. */
import type { RunState } from '../core/state.ts';
import type { InboxItem } from './inbox-items.ts';
import type { Cause } from './trail.ts';

export function adviseFromInbox(state: RunState, items: readonly InboxItem[], cause: Cause): Cause {
  if (isAnswered(state, cause))
    return { ...cause, remedy: 'You have answered it. Change anything else that you want to', next: undefined };
  // Harnessie 1.1 recorded no stop, and so no command.
  const item = items.find((each) => 'phase' in each && each.phase === cause.phase && !('ref' in each));
  if (cause.stop !== undefined || !item) return cause;
  return { ...cause, remedy: 'Harnessie 1.1 recorded this halt. Read what waits', next: item.answers[0]?.command };
}

function isAnswered({ inbox, plans }: RunState, { phase, stop }: Cause): boolean {
  if (stop === 'declined') return !inbox.declines.has(phase);
  if (stop === 'plan_review')
    return [...plans.values()].findLast(({ held }) => held.phase === phase)?.answer !== undefined;
  return inbox.disputes.get(phase)?.decided === true;
}
