/** Resolves and checks a phase with `mode: delegate`. */
import type { RoleKind } from '../../core/model.ts';
import type { Phase } from '../../core/workflow.ts';
import { checkClass, checkRole, type PhaseCheck, type ProjectOutline } from './routes.ts';
import type { WrittenPhase } from './schema.ts';

export const DEFAULT_MAX_PACKETS = 64;
export const DEFAULT_MAX_REPLANS = 2;
const ONLY_WHEN_DELEGATING = ['workers', 'worker_class', 'max_packets', 'max_replans', 'best_of', 'baseline'] as const;

/** The roles of one kind, with the usual one first. */
function rolesOfKind({ roles }: ProjectOutline, kind: RoleKind, usual: string): string[] {
  const names = [...roles.values()].filter((role) => role.kind === kind).map(({ name }) => name);
  return [...names.filter((name) => name === usual), ...names.filter((name) => name !== usual).sort()];
}

/** A worker named as `agent` takes the packets that name nobody. Packets are never left without a verifier. */
export function withDelegation(project: ProjectOutline, written: WrittenPhase, phase: Phase): Phase {
  if (written.mode !== 'delegate') return phase;
  const namesWorker = project.roles.get(phase.agent)?.kind === 'worker';
  const listed = written.workers ?? rolesOfKind(project, 'worker', 'implementer');
  const [first = 'implementer', ...others] = new Set(namesWorker ? [phase.agent, ...listed] : listed);
  const [verifier = 'code-verifier'] = rolesOfKind(project, 'verifier', 'code-verifier');
  return {
    ...phase,
    agent: namesWorker ? 'orchestrator' : phase.agent,
    gate: { ...phase.gate, verifier: phase.gate.verifier ?? verifier },
    delegation: {
      workers: [first, ...others],
      workerClass: written.worker_class ?? (project.models?.routing?.has('implement') ? 'implement' : undefined),
      maxPackets: written.max_packets ?? DEFAULT_MAX_PACKETS,
      maxReplans: written.max_replans ?? DEFAULT_MAX_REPLANS,
      plans: true,
      bestOf: written.best_of ?? phase.outsideAgents?.length ?? 1,
      reviewPlan: written.review_plan ?? false,
    },
  };
}

export function checkDelegation(check: PhaseCheck): void {
  const { written, phase } = check;
  if (!phase.delegation) {
    for (const key of ONLY_WHEN_DELEGATING.filter((name) => written[name] !== undefined)) {
      check.warn([key], 'workflow.no_effect', `${key} has no effect without mode: delegate.`);
    }
    if (written.review_plan)
      check.error(['review_plan'], 'workflow.ignored_guard', 'There is no plan to review. Add mode: delegate.');
    return;
  }
  if (check.project.roles.get(phase.agent)?.kind === 'verifier') {
    check.error(['agent'], 'workflow.wrong_role_kind', 'A verifier can neither plan nor take packets.');
  }
  const { workers, workerClass } = phase.delegation;
  for (const [index, name] of (written.workers ?? workers).entries())
    checkRole(check, ['workers', index], name, 'worker');
  checkClass(
    check,
    ['worker_class'],
    workerClass ?? 'default',
    written.worker_class !== undefined,
    phase.cascade !== undefined,
  );
  if (written.parallel !== undefined) {
    check.error(
      ['parallel'],
      'workflow.invalid_delegation',
      'A delegated phase runs its own packets at once, and cannot join a group.',
    );
  }
  if (written.phase_type !== undefined) {
    check.error(
      ['phase_type'],
      'workflow.invalid_phase_type',
      'A delegated phase has no maiden voyage. review_plan holds its plans for you.',
    );
  }
}
