import { type Halt, halt } from '../core/halt.ts';
import type { Project, Role } from '../core/project.ts';
import type { Stall } from '../core/results/conversation.ts';

const REMEDIES: Record<Stall['stop'], string> = {
  max_steps: "Raise the phase's max_steps, or give it a smaller task",
  stuck: 'Mend the grant, the allowlist or the task that the refusal names',
  no_action: 'Check that the tier is a real model that can call tools',
  refusal: 'Reword the task, or give the tier a fallback',
  model_error: "Check the tier's endpoint and key",
};

/** Validation has checked every name that a workflow uses. */
export function roleNamed(project: Project, name: string): Role {
  const role = project.roles.get(name);
  if (!role) throw new Error(`There is no role ${name}.`);
  return role;
}

export function stoppedByModel(stall: Stall): Halt {
  const { stop, detail } = stall;
  return halt(stop, {
    summary: `the model stopped without finishing (${stop})`,
    evidence: detail,
    remedy: remedyFor(stall),
  });
}

export function remedyFor({ stop, remedy }: Stall): string {
  return remedy ?? REMEDIES[stop];
}
