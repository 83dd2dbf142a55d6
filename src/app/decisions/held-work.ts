/** The operator's answer to judged work that waits for them. No model can reach this module. */

import { quote } from 'shlex';
import type { HeldWork } from '../../core/inbox.ts';
import { OperatorError } from '../../core/problem.ts';
import { findHeldWork } from '../../reports/inbox-items.ts';
import type { RunAddress } from '../../run/record.ts';
import type { Recorder } from '../../store/recorder.ts';
import { nothingWaits, type Ruled, type Ruling } from './ruling.ts';

export async function answerHeldWork(
  record: Recorder,
  { runId, approved, note }: RunAddress & Ruling,
  work: HeldWork,
): Promise<Ruled> {
  const { ref, phase, step } = work.held;
  const status = approved ? 'approved' : 'denied';
  if (work.answer?.approved === approved)
    return { status: `already_${status}`, phase, message: `${ref} was already ${status}.` };
  if (work.answer) {
    const message = `${ref} was already ${approved ? 'denied' : 'approved'}, and an answer cannot be taken back.`;
    throw new OperatorError('inbox.answered', message, { next: `harnessie report ${quote(runId)}` });
  }
  if (findHeldWork(record.state, phase) !== work) throw nothingWaits(runId, `${phase} no longer waits on ${ref}`);
  await record.emit({ kind: 'work_answered', phase, ref, step, approved, note: note?.trim() || undefined });
  const effect = approved ? 'A resume lets the same work through.' : 'A resume sends the work back.';
  return { status, phase, message: `${ref} is ${status}. ${effect}` };
}
