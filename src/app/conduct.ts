/** One process's part of a run: from `workflow_start` to `workflow_done`, or to an interruption. */

import type { Run } from '../agent/run.ts';
import type { Halt } from '../core/halt.ts';
import { errorMessage } from '../core/problem.ts';
import { compileWorkflow, type RunJob } from '../graph/jobs.ts';
import { type JobRunner, runGraph } from '../graph/scheduler.ts';
import { runJob } from '../phases/job.ts';
import { addressed } from '../phases/visit.ts';
import { secretHalt } from '../policy/secret-halt.ts';
import { checkInward } from './manifests.ts';
import { requireDecisions, requireSandbox, takeOverWorkspace } from './preflight.ts';
import type { RunOutcome } from './run-options.ts';
import type { Setup } from './setup.ts';

type Conclusion = Pick<RunOutcome, 'status' | 'statuses'>;

interface Hooks extends Pick<Setup, 'deliver'> {
  /** Aborts the run's signal: one job's failure must end the requests and commands of the others. */
  stop(reason: unknown): void;
}

export async function conduct(run: Run, { stop, deliver }: Hooks): Promise<Conclusion> {
  const { record, workflow } = run;
  const atStart = new Map(record.state.phases);
  const reached = new Set<string>();
  const failures: unknown[] = [];

  const statuses = (): Conclusion['statuses'] =>
    workflow.phases.flatMap(({ name }) => {
      const state = reached.has(name) ? record.state.phases.get(name) : undefined;
      const skipped = state?.status === 'passed' && state === atStart.get(name);
      return state ? [[name, skipped ? 'skipped_resume' : state.status] as const] : [];
    });
  const runner: JobRunner<RunJob> = (job, round) => {
    for (const name of job.phases) reached.add(name);
    return runJob(run, job, round).catch((error: unknown) => {
      if (!run.signal.aborted) failures.push(error);
      stop(error);
      throw error;
    });
  };

  try {
    const refusal = await start(run);
    if (refusal) {
      const [phase, halt] = refusal;
      await record.emit({ kind: 'run_refused', phase, halt: addressed(run.id, halt) });
      return { status: 'halted', statuses: [[phase, halt.status]] };
    }
    const passed = await runGraph(compileWorkflow(workflow), runner, workflow.maxParallel);
    if (passed) await deliver?.(run);
    const { spend, proofs } = record.state;
    const done = { run_id: run.id, statuses: Object.fromEntries(statuses()), spent_usd: spend.total.usd };
    await record.emit({ kind: 'workflow_done', ...done, proofs: [...proofs] });
    return { status: passed ? 'passed' : 'halted', statuses: statuses() };
  } catch (error) {
    const asked = run.signal.aborted && failures.length === 0;
    const cause = asked ? 'stopped by the operator' : errorMessage(failures[0] ?? error);
    // When the log itself is what failed, this line cannot be written either, and the first error says why.
    await record.emit({ kind: 'run_interrupted', cause }).catch(() => undefined);
    if (asked) return { status: 'interrupted', statuses: statuses() };
    throw failures[0] ?? error;
  }
}

/** Gives the pseudo-phase and the halt when the run may not start. */
async function start(run: Run): Promise<[phase: string, halt: Halt] | undefined> {
  const { id, record, workflow, goal, egress, project } = run;
  const inward = checkInward(project.root);
  await record.emit(...inward.events);
  if (inward.halt) return ['(integrity)', inward.halt];
  const { sieve } = record.boundary;
  const kinds = sieve.strict ? sieve.findSecrets(goal).map(({ kind }) => kind) : [];
  if (kinds.length > 0) {
    await record.emit({ kind: 'secret_egress_halt', kinds: [...new Set(kinds)], run_id: id, phase: '(goal)' });
    return [
      '(goal)',
      { ...secretHalt('the goal', kinds), remedy: 'Give --goal without it, or go on with a mark in its place' },
    ];
  }
  const unconfined = await requireSandbox(run);
  if (unconfined) return ['(sandbox)', unconfined];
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
  await run.desk.look();
  const undecided = requireDecisions(run);
  return undecided && ['(resume)', undecided];
}
