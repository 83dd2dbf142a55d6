import type { Advice } from '../core/advice.ts';
import { type Halt, halt } from '../core/halt.ts';
import type { Project, Role } from '../core/project.ts';
import type { Stall } from '../core/results/conversation.ts';

const ADVICE: Record<Stall['stop'], Advice> = {
  max_steps: { kind: 'raise_steps' },
  stuck: { kind: 'mend_grant' },
  no_action: { kind: 'use_tool_model' },
  refusal: { kind: 'reword_task' },
  model_error: { kind: 'check_endpoint' },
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
    advice: adviceFor(stall),
  });
}

export function adviceFor({ stop, advice, badArguments }: Stall): Advice {
  return advice ?? ADVICE[badArguments ? 'no_action' : stop];
}
