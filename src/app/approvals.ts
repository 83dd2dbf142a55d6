import type { RunEvent } from '../core/events.ts';
import type { Approver } from '../tools/approver.ts';
import type { Supervision } from './run-options.ts';

/** `file` is the policy that this process was given, or else the one that the run recorded. */
export function openApprover(
  _root: string,
  _file: string | undefined,
  { approve }: Supervision,
): { approver: Approver; events: RunEvent[] } {
  return { approver: { ask: approve }, events: [] };
}
