/** A halt's advice was written when it happened. This brings it up to date, and fits it to the run. */

import { quote } from 'shlex';
import type { RunState } from '../core/state.ts';
import { RAISE_TOKENS } from '../policy/models/budget.ts';
import type { InboxItem } from './inbox-items.ts';
import type { Cause } from './older-logs.ts';

/** Room for a request that fills a large context window. */
const LEAST_RAISE_TOKENS = 1_000_000;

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

/** Out of tokens, a run of `do` gets a command that works as printed: a model with no price refuses --max-usd. */
export function adviseOnCeiling(cause: Cause, { start, spend }: RunState, runId: string): Cause {
  if (cause.remedy !== RAISE_TOKENS) {
    // A run of `do` has no file in which to raise its budget.
    const remedy = 'Choose a higher ceiling to add as --max-usd N or --max-tokens N';
    return cause.stop === 'budget' ? { ...cause, remedy } : cause;
  }
  const reached = Math.max(start?.max_tokens ?? 0, spend.total.tokens);
  const higher = Math.max(2 * reached, reached + LEAST_RAISE_TOKENS);
  const remedy = 'Choose a higher ceiling for --max-tokens, which covers the whole run';
  return { ...cause, remedy, next: `harnessie resume ${quote(runId)} --max-tokens ${higher}` };
}
