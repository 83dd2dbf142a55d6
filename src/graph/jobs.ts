import type { Workflow } from '../core/workflow.ts';
import type { Job } from './scheduler.ts';

/** A job is names only. Whoever runs it reads the rest from the workflow and the log. */
export interface RunJob extends Job {
  readonly kind: 'phase';
  readonly phase: string;
}

export function compileWorkflow({ phases }: Workflow): RunJob[] {
  return phases.map(({ name }, at) => ({
    id: name,
    kind: 'phase',
    phase: name,
    needs: phases.slice(Math.max(0, at - 1), at).map((earlier) => earlier.name),
  }));
}
