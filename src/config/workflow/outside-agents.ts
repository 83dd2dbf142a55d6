/** Checks `outside_agent` and `best_of` on a phase. */
import { findAttemptsFault } from '../../core/outside-agent.ts';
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
  } else if (phase.delegation) {
    const fault = findAttemptsFault(length, written.best_of, 'this');
    if (fault)
      error([fault.at === 'agents' ? 'outside_agent' : 'best_of'], 'workflow.invalid_outside_agent', fault.message);
  }
}
