import type { Packet } from '../core/plan.ts';
import type { StepKey } from '../core/steps.ts';
import type { Phase, Workflow } from '../core/workflow.ts';
import type { Job } from './scheduler.ts';

/** A job is names only. Whoever runs it reads the rest from the workflow and the log. */
export interface RunJob extends Job {
  readonly kind: 'phase' | 'group' | 'packet';
  readonly phases: readonly string[];
  /** For a packet, the step under which its plan is recorded, and its place in that plan. */
  readonly packet?: { readonly plan: StepKey; readonly index: number };
}

/** A stage is one phase, or the consecutive phases of a parallel group. */
export function stagesOf({ phases }: Pick<Workflow, 'phases'>): Phase[][] {
  const stages: Phase[][] = [];
  for (const phase of phases) {
    const last = stages.at(-1);
    if (phase.parallel !== undefined && last?.[0]?.parallel === phase.parallel) last.push(phase);
    else stages.push([phase]);
  }
  return stages;
}

export function compileWorkflow(workflow: Workflow): RunJob[] {
  const jobs: RunJob[] = [];
  for (const stage of stagesOf(workflow)) {
    const phases = stage.map(({ name }) => name);
    const group = stage[0]?.parallel;
    const needs = jobs.slice(-1).map(({ id }) => id);
    jobs.push(
      group === undefined ? { ...phaseJob(phases.join()), needs } : { id: `(${group})`, kind: 'group', phases, needs },
    );
  }
  return jobs;
}

export function phaseJob(name: string): RunJob {
  return { id: name, kind: 'phase', phases: [name], needs: [] };
}

/** Jobs are numbered, not named after packets, so that nothing a model wrote travels with them. */
export function packetJobs(phase: string, plan: StepKey, packets: readonly Packet[]): RunJob[] {
  const ids = new Map(packets.map(({ id }, index) => [id, `${plan}#${index + 1}`]));
  return packets.map(({ id, needs }, index) => ({
    id: ids.get(id) ?? id,
    kind: 'packet',
    phases: [phase],
    packet: { plan, index },
    needs: needs.flatMap((need) => ids.get(need) ?? []),
  }));
}
