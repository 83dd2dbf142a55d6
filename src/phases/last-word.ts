/** No work is delivered on a judgment that did not hear the operator. Each check is one append with its outcome. */

import type { RunEvent } from '../core/events.ts';
import { hasUnheard } from '../core/mailbox.ts';
import type { Accepted } from '../core/results/gate.ts';
import type { Phase } from '../core/workflow.ts';
import type { Terms } from '../gate/judge.ts';
import { stagesOf } from '../graph/jobs.ts';
import { hasHeardAll } from '../workers/loop/hearing.ts';
import type { Run } from './run.ts';

/** Whether the verifier heard all that has been said. If so, and this is the run's last work, the mailbox closes. */
export async function verdictStands(run: Run, phase: Phase, { verifier }: Terms, judgment: Accepted): Promise<boolean> {
  if (!verifier) return true;
  let stands = false;
  await run.collectMail?.();
  await run.record.commit((state): RunEvent[] => {
    stands = hasHeardAll(state, verifier.grant, judgment.heard);
    const isLast = run.workflow.phases.at(-1) === phase;
    return stands && isLast && !state.mailbox.closed ? [{ kind: 'mailbox_closed' }] : [];
  });
  return stands;
}

/** Once the run has passed or given its answer: closes the mailbox, or reopens those of the last phases that missed a message. */
export async function closeMailbox(run: Run): Promise<'closed' | 'reopened'> {
  let missed: Phase[] = [];
  await run.collectMail?.();
  await run.record.commit(({ mailbox }): RunEvent[] => {
    missed = (stagesOf(run.workflow).at(-1) ?? []).filter(({ name }) => hasUnheard(mailbox, name));
    if (missed.length > 0) return missed.map(({ name }) => ({ kind: 'phase_reopened', phase: name }));
    return mailbox.closed ? [] : [{ kind: 'mailbox_closed' }];
  });
  return missed.length > 0 ? 'reopened' : 'closed';
}
