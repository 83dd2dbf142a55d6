/** Checks that everyone in a phase has a role, and a route to a configured tier. */
import type { RoleKind } from '../../core/model.ts';
import type { Cascade, CascadePolicy, Models, Role } from '../../core/project.ts';
import type { Phase } from '../../core/workflow.ts';
import { isUnexposed } from '../../policy/models/containment.ts';
import type { Reporter } from '../documents/document.ts';
import { findClosest, quote, suggest } from '../documents/suggest.ts';
import type { Path } from '../documents/yaml-tree.ts';
import type { ModelsOutline } from '../models/models.ts';
import type { WrittenPhase } from './schema.ts';

/** What a workflow is checked against. A part that could not be read is absent, and its checks are skipped. */
export interface ProjectOutline {
  readonly root: string;
  readonly roles: ReadonlyMap<string, Role>;
  readonly models?: ModelsOutline;
  /** The models in full, when their file has no fault. */
  readonly endpoints?: Models;
  readonly cascade?: Cascade;
}

/** One phase under check. Its reporter takes paths from the phase. */
export interface PhaseCheck extends Reporter {
  readonly project: ProjectOutline;
  readonly written: WrittenPhase;
  readonly phase: Phase;
}

export function checkRole(check: PhaseCheck, at: Path, name: string, kind?: RoleKind): void {
  const { roles } = check.project;
  const role = roles.get(name);
  if (role && (kind === undefined || role.kind === kind)) return;
  const fitting = [...roles.values()].filter((other) => (kind ?? other.kind) === other.kind).map((other) => other.name);
  if (role) {
    const message = `${quote(name)} is of kind ${role.kind}; only a role in agents/${kind}s/ can ${kind === 'verifier' ? 'judge a phase' : 'take a packet'}.`;
    check.error(at, 'workflow.wrong_role_kind', message + suggest('', fitting));
    return;
  }
  const folder = kind === 'verifier' ? 'agents/verifiers' : 'agents/workers';
  const file = name === 'orchestrator' ? 'agents/orchestrator.md' : `${folder}/${name}.md`;
  check.error(
    at,
    'workflow.unknown_role',
    `No role is named ${quote(name)}: ${file} is missing.${suggest(name, fitting)}`,
  );
}

export function checkRoles(check: PhaseCheck): void {
  const { phase, written } = check;
  if (!phase.panel || written.agent) checkRole(check, ['agent'], phase.agent);
  if (phase.gate.verifier) checkRole(check, ['verify', 'verifier'], phase.gate.verifier, 'verifier');
  for (const [index, { agent }] of phase.panel?.positions.entries() ?? []) {
    checkRole(check, ['positions', index, 'agent'], agent);
  }
}

/** `isWritten` tells a class that the author named from a default one. A ladder chooses the tier by itself. */
export function checkClass(check: PhaseCheck, at: Path, name: string, isWritten: boolean, hasLadder: boolean): void {
  const { models, cascade } = check.project;
  const reserved = ['arbitration', ...(cascade?.reserved ?? [])];
  if (!models?.routing || models.routing.has(name) || reserved.includes(name)) return;
  const closest = isWritten ? findClosest(name, [...reserved, ...models.routing.keys()]) : undefined;
  const guess = closest === undefined ? '' : ` Did you mean ${quote(closest)}?`;
  const noRow = `Task class ${quote(name)} has no routing row in models.yaml`;
  if (closest !== undefined && reserved.includes(closest)) {
    check.error(at, 'workflow.unknown_task_class', `${noRow} and is not reserved, so it would reach a model.${guess}`);
  } else if (hasLadder) {
    if (guess) check.warn(at, 'workflow.unknown_task_class', `${noRow}, so it gets medium effort.${guess}`);
  } else if (!models.tiers.includes('mid')) {
    const message = `${noRow}, so it gets tier mid, which is not configured. Add a row for it.${guess}`;
    check.error(at, 'models.unknown_tier', message);
  } else if (isWritten || (models.routing.get('default')?.tier ?? 'mid') !== 'mid') {
    check.warn(at, 'workflow.unknown_task_class', `${noRow}, so it gets tier mid at medium effort.${guess}`);
  }
}

function checkExposure(check: PhaseCheck, models: Models, { name, ladder }: CascadePolicy): void {
  const tiers = ladder.filter((tier) => models.tiers[tier]);
  const exposed = tiers.flatMap((tier) =>
    (models.tiers[tier] ?? [])
      .filter((each) => !isUnexposed(models, tier, each))
      .map((each) => `${each.modelId} (tier ${tier})`),
  );
  if (exposed.length === 0) return;
  const skips = `The contained policy ${quote(name)} cannot use ${exposed.join(', ')}: contained work goes only to the servers of local and sovereign, and never to a public API.`;
  if (exposed.length < tiers.flatMap((tier) => models.tiers[tier] ?? []).length) {
    check.warn(['cascade'], 'cascade.exposed_endpoint', skips);
  } else {
    check.error(['cascade'], 'cascade.exposed_endpoint', `${skips} Point its ladder at a server that you control.`);
  }
}

export function checkRoutes(check: PhaseCheck): void {
  const { phase, written, project } = check;
  const hasLadder = phase.cascade !== undefined;
  const policy = phase.cascade === undefined ? undefined : project.cascade?.policies.get(phase.cascade);
  if (phase.cascade !== undefined && project.cascade && !policy) {
    const message = `config/cascade.yaml has no policy named ${quote(phase.cascade)}.`;
    check.error(
      ['cascade'],
      'workflow.unknown_cascade',
      message + suggest(phase.cascade, project.cascade.policies.keys()),
    );
  }
  if (policy?.contained && project.endpoints) checkExposure(check, project.endpoints, policy);
  // A verifier, and an orchestrator that plans packets, follow the ladder only when it is contained.
  const isContained = hasLadder && (policy?.contained ?? true);
  const positions = phase.panel ? (written.positions ?? []) : [];
  if (!phase.panel || positions.some((position) => !position.task_class)) {
    checkClass(
      check,
      ['task_class'],
      phase.taskClass ?? 'default',
      phase.taskClass !== undefined,
      phase.delegation ? isContained : hasLadder,
    );
  }
  for (const [index, { task_class }] of positions.entries()) {
    if (task_class) checkClass(check, ['positions', index, 'task_class'], task_class, true, hasLadder);
  }
  if (phase.gate.verifier) {
    checkClass(check, ['verify', 'task_class'], phase.gate.taskClass, Boolean(written.verify?.task_class), isContained);
  }
}
