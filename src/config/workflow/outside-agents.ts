/** Checks `outside_agent` and `best_of` on a phase. */
import { MOST_ATTEMPTS } from '../../core/outside-agent.ts';
import type { PhaseCheck } from './routes.ts';

export function checkOutsideAgents({ project, written, phase, error }: PhaseCheck): void {
  const { length } = phase.outsideAgents ?? [];
  if (length === 0) return;
  const refuse = (message: string): void => error(['outside_agent'], 'workflow.invalid_outside_agent', message);
  const kind = project.roles.get(phase.agent)?.kind ?? 'worker';
  if (phase.panel) {
    refuse("An outside agent only takes a worker's task, and a panel has no worker.");
  } else if (!phase.delegation && kind !== 'worker') {
    refuse(`An outside agent only takes a worker's task, and this phase is the ${kind}'s. Name a worker as agent.`);
  } else if (!phase.delegation && length > 1) {
    refuse('Only a delegated phase makes several attempts at once. Name one agent, or add mode: delegate.');
  } else if (length > MOST_ATTEMPTS) {
    refuse(`Each agent makes an attempt, and at most ${MOST_ATTEMPTS} run at once.`);
  } else if (written.best_of !== undefined && phase.delegation && written.best_of < length) {
    const message = `Each of the ${length} agents makes an attempt, so this must be ${length} or more.`;
    error(['best_of'], 'workflow.invalid_outside_agent', message);
  }
}
