/** The operator's yes or no to whatever has a ref. No model can reach this module. */
import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';
import type { RunAddress } from '../../run/record.ts';
import { answerChange } from './change-request.ts';
import { answerHeldWork } from './held-work.ts';
import { withOpenRun } from './open-run.ts';
import { answerProposal } from './proposal.ts';
import type { Ruled, Ruling } from './ruling.ts';

export function answerReference(answer: RunAddress & Ruling & { readonly ref: string }): Promise<Ruled> {
  const { runId } = answer;
  const ref = answer.ref.trim().toUpperCase();
  return withOpenRun(answer, async (record) => {
    const { proposals, requests, heldWork } = record.state.inbox;
    const [proposal, request, work] = [proposals.get(ref), requests.get(ref), heldWork.get(ref)];
    if (proposal) return answerProposal(record, answer, proposal);
    if (request) return answerChange(record, answer, request);
    if (work) return answerHeldWork(record, answer, work);
    throw new OperatorError('inbox.unknown_ref', `Run ${runId} has no proposal, change request or held work ${ref}.`, {
      next: `harnessie inbox ${quote(runId)}`,
    });
  });
}
