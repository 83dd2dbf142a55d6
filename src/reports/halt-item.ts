/** Whether a halt is in the inbox as itself, or is already there as the thing that it asks for. */
import type { Cause, Stop } from '../core/halt.ts';
import type { RunState } from '../core/state.ts';
import type { InboxItem } from './inbox-items.ts';

/** A packet's decline shows as the failure of the plan that it was part of. */
const STANDS_FOR: Partial<Record<InboxItem['kind'], readonly Stop[]>> = {
  decline: ['declined', 'gate_failed', 'same_failure', 'no_plan'],
  question: ['question'],
  held_work: ['work_held'],
  maiden_voyage: ['maiden_voyage', 'rejected'],
  plan: ['plan_review'],
  arbitration: ['dissent'],
  outcome_unknown: ['outcome_unknown'],
};

/** A legacy log names no stop, so any item of the phase that can halt it is taken for the cause. */
export function needsOwnItem({ inbox, end }: RunState, { phase, stop }: Cause, items: readonly InboxItem[]): boolean {
  const covers = (stops: readonly Stop[] | undefined): boolean =>
    stops !== undefined && (stop === undefined || stops.includes(stop));
  const isListed = items.some((item) => (!('phase' in item) || item.phase === phase) && covers(STANDS_FOR[item.kind]));
  const isAnswered = (inbox.answeredAt.get(phase) ?? 0) > (end?.seq ?? Infinity);
  return !isListed && !(isAnswered && Object.values(STANDS_FOR).some(covers));
}
