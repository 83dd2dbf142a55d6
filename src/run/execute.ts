/** One process's part of a run: from `workflow_start` to `workflow_done`, or to an interruption. */

import type { Halt } from '../core/halt.ts';
import { errorMessage } from '../core/problem.ts';
import { compileWorkflow, type RunJob } from '../graph/jobs.ts';
import { type JobRunner, runGraph } from '../graph/scheduler.ts';
import { runJob } from '../phases/job.ts';
import { closeMailbox } from '../phases/last-word.ts';
import type { Run } from '../phases/run.ts';
import { listUnknownCosts } from '../policy/models/budget.ts';
import { secretHalt } from '../policy/secrets/halt.ts';
import type { Execution } from './cluster.ts';
import { checkInward } from './manifests.ts';
import type { RunOutcome } from './options.ts';
import { requireDecisions, requireSandbox, takeOverWorkspace } from './preflight.ts';
import type { Setup } from './setup.ts';

export const STOPPED = 'stopped by the operator';

type Conclusion = Pick<RunOutcome, 'status' | 'statuses'>;

interface Hooks extends Pick<Setup, 'deliver'> {
  /** Runs the jobs on other machines. Without it they run here. */
  readonly elsewhere?: () => Promise<Execution>;
  /** Ends a session that was stopped, or that this version cannot go on with. With a halt, the run may not start. */
  readonly withdraw?: () => Promise<Halt | undefined>;
  /** Aborts the run's signal: one job's failure must end the requests and commands of the others. */
  stop(reason: unknown): void;
}

export async function executeRun(run: Run, { stop, deliver, elsewhere, withdraw }: Hooks): Promise<Conclusion> {
  const { record } = run;
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    if (!run.signal.aborted) failures.push(error);
    stop(error);
  };
  try {
    await run.collectMail?.();
    const held = await withdraw?.();
    let refusal = held && refused('(landing)', held);
    if (!record.state.cluster?.open) refusal ??= await start(run, elsewhere === undefined);
    const execute = (): Promise<Execution> => elsewhere?.() ?? executeHere(run, fail);
    let execution = refusal ?? (await execute());
    while (hasResult(run, execution) && (await closeMailbox(run)) === 'reopened') execution = await execute();
    if (execution.kind === 'detached') return { status: 'interrupted', statuses: [] };
    if (execution.kind === 'refused') return await conclude(run, execution.phase, execution.halt);
    const undelivered = execution.passed ? await deliver?.(run) : undefined;
    if (undelivered) return await conclude(run, '(branch)', undelivered);
    const statuses = listStatuses(run, new Set(execution.reached));
    const { spend, proofs } = record.state;
    const done = { run_id: run.id, statuses: Object.fromEntries(statuses), spent_usd: spend.total.usd };
    await record.emit({ kind: 'workflow_done', ...done, proofs: [...proofs] });
    if (statuses.some(([, status]) => status === 'answered')) return { status: 'answered', statuses };
    return { status: execution.passed ? 'passed' : 'halted', statuses };
  } catch (error) {
    const asked = run.signal.aborted && failures.length === 0;
    const cause = asked ? STOPPED : errorMessage(failures[0] ?? error);
    // When the log itself is what failed, this line cannot be written either, and the first error says why.
    if (!record.state.cluster?.open) await record.emit({ kind: 'run_interrupted', cause }).catch(() => undefined);
    if (asked) return { status: 'interrupted', statuses: [] };
    throw failures[0] ?? error;
  }
}

function hasResult({ record }: Run, execution: Execution): boolean {
  if (execution.kind !== 'ended') return false;
  return execution.passed || execution.reached.some((name) => record.state.phases.get(name)?.status === 'answered');
}

async function conclude({ record }: Run, phase: string, halt: Halt): Promise<Conclusion> {
  await record.emit({ kind: 'run_refused', phase, halt });
  return { status: 'halted', statuses: [[phase, halt.status]] };
}

async function executeHere(run: Run, fail: (error: unknown) => void): Promise<Execution> {
  const reached = new Set<string>();
  const runner: JobRunner<RunJob> = (job, round) => {
    for (const name of job.phases) reached.add(name);
    return runJob(run, job, round).catch((error: unknown) => {
      fail(error);
      throw error;
    });
  };
  const passed = await runGraph(compileWorkflow(run.workflow), runner, run.workflow.maxParallel);
  return { kind: 'ended', passed, reached: [...reached] };
}

function listStatuses({ workflow, record: { state } }: Run, reached: ReadonlySet<string>): Conclusion['statuses'] {
  return workflow.phases.flatMap(({ name }) => {
    const phase = reached.has(name) ? state.phases.get(name) : undefined;
    const skipped = phase?.status === 'passed' && (phase.endedAt ?? 0) < (state.start?.seq ?? 0);
    return phase ? [[name, skipped ? 'skipped_resume' : phase.status] as const] : [];
  });
}

function refused(phase: string, halt: Halt): Execution {
  return { kind: 'refused', phase, halt };
}

/** Gives a refusal when the run may not start. */
async function start(run: Run, runsCommands: boolean): Promise<Execution | undefined> {
  const { id, record, workflow, goal, egress, project } = run;
  const inward = checkInward(project.root);
  await record.emit(...inward.events);
  if (inward.halt) return refused('(integrity)', inward.halt);
  const { sieve } = record.boundary;
  const kinds = sieve.strict ? sieve.findSecrets(goal).map(({ kind }) => kind) : [];
  if (kinds.length > 0) {
    await record.emit({ kind: 'secret_egress_halt', kinds: [...new Set(kinds)], run_id: id, phase: '(goal)' });
    return refused('(goal)', { ...secretHalt('the goal', kinds), advice: { kind: 'remove_secret_from_goal' } });
  }
  const unconfined = runsCommands && (await requireSandbox(run));
  if (unconfined) return refused('(sandbox)', unconfined);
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
    unknown_costs: listUnknownCosts(project.models),
  });
  await takeOverWorkspace(run);
  await run.workdir.look();
  const undecided = requireDecisions(run);
  return undecided && refused('(resume)', undecided);
}
