import type { RunJob } from '../graph/jobs.ts';
import type { JobOutcome } from '../graph/scheduler.ts';
import { runDelegated } from './delegate/delegate.ts';
import { runPacket } from './delegate/packet.ts';
import { runGroup } from './group.ts';
import { runPhase } from './phase.ts';
import type { Run } from './run.ts';

/** The job runner of one process. */
export async function runJob(run: Run, job: RunJob, round: number): Promise<JobOutcome<RunJob>> {
  const phases = run.workflow.phases.filter(({ name }) => job.phases.includes(name));
  const [phase] = phases;
  if (!phase) throw new Error(`Job ${job.id} names no phase of the workflow.`);
  if (job.packet) return { kind: await runPacket(run, phase, job.packet.plan, job.packet.index) };
  if (phase.delegation) return runDelegated(run, phase, phase.delegation, round);
  return job.kind === 'group' ? runGroup(run, phases, round) : { kind: await runPhase(run, phase) };
}
