/** The operator's answer to a worker that declined its task. No model can reach this module. */

import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';
import { fenceIfFlagged } from '../../phases/task-text.ts';
import { findDecline } from '../../reports/inbox-items.ts';
import { type RunAddress, withRecord } from '../../run/record.ts';
import { isUnfilled } from './ruling.ts';

export interface DeclineAnswer extends RunAddress {
  readonly phase: string;
  /** Absent to accept the counter-proposal. */
  readonly reply?: string;
}

/** The answer only adds words to the task. Checks, criteria and grants come from the workflow, as before. */
export function answerDecline(answer: DeclineAnswer): Promise<void> {
  const { runId, phase, reply } = answer;
  return withRecord(answer, async (record) => {
    const decline = findDecline(record.state, phase);
    if (!decline) {
      throw new OperatorError('decline.none', `No decline of "${phase}" waits in run ${runId}.`, {
        next: `harnessie inbox ${quote(runId)}`,
      });
    }
    if ((reply ?? decline.counter).trim() === '' || isUnfilled(reply ?? '')) {
      const fault =
        reply === undefined ? `${decline.agent} made no counter-proposal to accept` : 'Give a reply of your own';
      throw new OperatorError('decline.no_answer', `${fault}.`, {
        next: `harnessie answer ${quote(runId)} ${quote(phase)} --reply TEXT`,
      });
    }
    const quoted = (text: string): string => fenceIfFlagged(`decline:${phase}`, text).replace(/^/gm, '> ');
    const feedback = [
      `${decline.agent} declined, saying:\n${quoted(String(decline.reason))}`,
      ...(decline.counter ? [`It proposed instead:\n${quoted(decline.counter)}`] : []),
      reply === undefined ? 'The operator accepts that counter-proposal.' : `The operator replies:\n${reply}`,
      'The checks and the criteria are unchanged, and the work must still meet them.',
    ].join('\n');
    await record.emit({ kind: 'decline_answered', phase, accepted: reply === undefined, feedback });
  });
}
