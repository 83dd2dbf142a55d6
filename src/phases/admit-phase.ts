/** What is settled about a phase before anything of it is dispatched: its policy, and whether a model may do it. */

import type { Halt } from '../core/halt.ts';
import type { Phase } from '../core/workflow.ts';
import { noContainedTier, refuseReserved } from '../egress/guard.ts';
import { roleNamed } from '../gate/roles.ts';
import { confine, containedPolicy, findBinding } from '../policy/models/containment.ts';
import { routeFor } from '../policy/models/routing.ts';
import { refuseWithoutTools } from './needs-tools.ts';
import type { Run } from './run.ts';
import { policyOf } from './terms.ts';

export async function admitPhase(run: Run, phase: Phase): Promise<Halt | undefined> {
  await recordPolicy(run, phase);
  const lacksTools = refuseWithoutTools(run);
  if (lacksTools) return lacksTools;
  const { cascade, models } = run.project;
  const classes = [
    ...(phase.panel && phase.taskClass === undefined ? [] : [phase.taskClass]),
    ...(phase.panel?.positions.map(({ taskClass }) => taskClass) ?? []),
    ...(phase.delegation ? [phase.delegation.workerClass] : []),
    ...(phase.gate.verifier === undefined ? [] : [phase.gate.taskClass]),
  ];
  const reserved = classes.map((name) => refuseReserved(cascade, name)).find(Boolean);
  const policy = policyOf(run, phase);
  if (reserved || !policy?.contained || confine(models, policy, routeFor(models, undefined, policy))) return reserved;
  const refusal = noContainedTier(`no tier of the ladder "${policy.name}" is an unexposed endpoint`);
  if (cascade.policies.get(policy.name)?.contained) return refusal;
  return { ...refusal, advice: { kind: 'restore_policy', policy: policy.name } };
}

async function recordPolicy(run: Run, phase: Phase): Promise<void> {
  const { record, project, workflow } = run;
  const { cascade } = project;
  const course = {
    phases: workflow.phases,
    cascade,
    works: ({ panel, delegation, agent }: Phase): boolean =>
      !panel && (delegation !== undefined || roleNamed(run.project, agent).kind !== 'orchestrator'),
    hasStarted: ({ name }: Phase): boolean => record.state.phases.has(name),
  };
  const binding = findBinding(record.state.containment, course, phase);
  const policy = binding ? containedPolicy(cascade, binding.policy) : policyOf(run, phase);
  if (!policy) return;
  const { name, contained, dataClasses } = policy;
  await record.emit({
    kind: 'phase_policy',
    phase: phase.name,
    policy: name,
    contained,
    data_classes: dataClasses,
    inherited_from: binding?.source,
  });
}
