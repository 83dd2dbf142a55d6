/** The operator's answer to a plan that is held for review. No model can reach this module. */
import { OperatorError } from '../../core/problem.ts';
import { awaitsReview } from '../../reports/inbox-items.ts';
import type { RunAddress } from '../../run/record.ts';
import { withOpenRun } from './open-run.ts';

export interface PlanAnswer extends RunAddress {
  /** Only one plan can wait at a time, so it is optional. */
  readonly phase?: string;
  /** Present to reject the plan. */
  readonly feedback?: string;
}

export function answerPlan(
  answer: PlanAnswer,
): Promise<{ phase: string; status: 'approved' | 'already_approved' | 'rejected' }> {
  const { runId, feedback } = answer;
  return withOpenRun(answer, async (record) => {
    const latest = [...record.state.plans.values()].findLast(({ held }) => (answer.phase ?? held.phase) === held.phase);
    if (latest?.answer?.kind === 'plan_approved' && feedback === undefined)
      return { phase: latest.held.phase, status: 'already_approved' };
    if (!latest || latest.answer || !awaitsReview(record.state, latest.held.phase)) {
      throw new OperatorError('plan.none', `No plan of run ${runId} waits for review.`, {
        next: `harnessie report ${runId}`,
      });
    }
    const { phase, plan, step } = latest.held;
    await record.emit(
      feedback === undefined
        ? { kind: 'plan_approved', phase, plan, step }
        : { kind: 'plan_rejected', phase, plan, step, feedback },
    );
    return { phase, status: feedback === undefined ? 'approved' : 'rejected' };
  });
}
