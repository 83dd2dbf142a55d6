/** The Temporal workflow is the scheduler and nothing more. It is bundled at build time. */
import { CancellationScope, isCancellation, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { RunJob } from '../../graph/jobs.ts';
import { type JobRunner, runGraph } from '../../graph/scheduler.ts';
import type { JobOrder, JobResult, SessionPlan, SessionResult } from '../../graph/session.ts';

interface Activities {
  runJob(order: JobOrder): Promise<JobResult>;
}

export async function harnessieSession(plan: SessionPlan): Promise<SessionResult> {
  const { runId, session, leaseSeconds } = plan;
  const generation = workflowInfo().runStartTime.getTime();
  const scope = new CancellationScope();
  const reached = new Set<string>();
  let ended: 'failed' | 'refused' | undefined;

  const run: JobRunner<RunJob> = async (job, round) => {
    const contained = job.phases.some((phase) => plan.contained.includes(phase));
    const { runJob } = proxyActivities<Activities>({
      taskQueue: contained ? plan.containedQueue : undefined,
      startToCloseTimeout: '30 days',
      heartbeatTimeout: leaseSeconds * 1000,
      // An activity throws only for a fault of the infrastructure, so it is tried until one works.
      retry: { initialInterval: 200, maximumInterval: 5000 },
    });
    for (const phase of job.phases) reached.add(phase);
    const result = await runJob({ runId, session, leaseSeconds, job, round, generation });
    if (result.kind !== 'failed' && result.kind !== 'refused') return result;
    ended ??= result.kind;
    scope.cancel();
    return { kind: 'halted' };
  };

  try {
    const passed = await scope.run(() => runGraph(plan.jobs, run, plan.limit));
    return { status: ended ?? (passed ? 'passed' : 'halted'), reached: [...reached] };
  } catch (error) {
    if (!isCancellation(error)) throw error;
    return { status: ended ?? 'cancelled', reached: [...reached] };
  }
}
