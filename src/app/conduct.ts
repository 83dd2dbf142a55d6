/** One process's part of a run: from `workflow_start` to `workflow_done`, or to an interruption. */
import type { Run } from '../agent/run.ts';
import type { Halt } from '../core/halt.ts';
import { errorMessage } from '../core/problem.ts';
import { compileWorkflow } from '../graph/jobs.ts';
import { runGraph } from '../graph/scheduler.ts';
import { runJob } from '../phases/job.ts';
import { addressed, hasPassed } from '../phases/visit.ts';
import { requireSandbox, takeOverWorkspace } from './preflight.ts';
import type { RunOutcome } from './run-options.ts';

type Conclusion = Pick<RunOutcome, 'status' | 'statuses'>;

/** `stop` aborts the run's signal: one job's failure must end the requests and commands of the others. */
export async function conduct(run: Run, stop: (reason: unknown) => void): Promise<Conclusion> {
  const statuses = new Map<string, string>();
  const reached = (): Conclusion['statuses'] =>
    run.workflow.phases.flatMap(({ name }) => (statuses.has(name) ? [[name, statuses.get(name) ?? ''] as const] : []));
  const failures: unknown[] = [];
  try {
    const refusal = await requireSandbox(run);
    if (refusal) return await refuseRun(run, '(sandbox)', refusal);
    await start(run);
    const passed = await runGraph(
      compileWorkflow(run.workflow),
      async (job) => {
        const phase = run.workflow.phases.find(({ name }) => name === job.phase);
        const skipped = phase !== undefined && hasPassed(run, phase);
        const outcome = await runJob(run, job).catch((error: unknown) => {
          if (!run.signal.aborted) failures.push(error);
          stop(error);
          throw error;
        });
        statuses.set(job.phase, skipped ? 'skipped_resume' : (run.record.state.phases.get(job.phase)?.status ?? ''));
        return outcome;
      },
      1,
    );
    const { spend, proofs } = run.record.state;
    const done = { run_id: run.id, statuses: Object.fromEntries(reached()), spent_usd: spend.total.usd };
    await run.record.emit({ kind: 'workflow_done', ...done, proofs: [...proofs] });
    return { status: passed ? 'passed' : 'halted', statuses: reached() };
  } catch (error) {
    const asked = run.signal.aborted && failures.length === 0;
    const cause = asked ? 'stopped by the operator' : errorMessage(failures[0] ?? error);
    // When the log itself is what failed, this line cannot be written either, and the first error says why.
    await run.record.emit({ kind: 'run_interrupted', cause }).catch(() => undefined);
    if (asked) return { status: 'interrupted', statuses: reached() };
    throw failures[0] ?? error;
  }
}

async function start(run: Run): Promise<void> {
  const { id, record, workflow, goal, egress } = run;
  await record.emit({
    kind: 'workflow_start',
    name: workflow.name,
    run_id: id,
    goal,
    workflow: workflow.path,
    workflow_sha256: workflow.sha256,
    phases: workflow.phases.map(({ name }) => name),
    max_usd: egress.ceiling.maxUsd,
    max_tokens: egress.ceiling.maxTokens,
  });
  await takeOverWorkspace(run);
  await run.desk.open();
}

async function refuseRun(run: Run, phase: string, halt: Halt): Promise<Conclusion> {
  await run.record.emit({ kind: 'run_refused', phase, halt: addressed(run.id, halt) });
  return { status: 'halted', statuses: [[phase, halt.status]] };
}
