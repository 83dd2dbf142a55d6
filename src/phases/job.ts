import type { Run } from '../agent/run.ts';
import type { RunJob } from '../graph/jobs.ts';
import type { JobOutcome } from '../graph/scheduler.ts';
import { runPhase } from './phase.ts';

/** The job runner of one process. */
export async function runJob(run: Run, job: RunJob): Promise<JobOutcome<RunJob>> {
  const phase = run.workflow.phases.find(({ name }) => name === job.phase);
  if (!phase) throw new Error(`There is no phase ${job.phase}.`);
  return { kind: await runPhase(run, phase) };
}
