/** What is settled about a phase before anything of it is dispatched: its policy, and whether a model may do it. */
import type { Run } from '../agent/run.ts';
import type { Halt } from '../core/halt.ts';
import type { Phase } from '../core/workflow.ts';
import { noContainedTier, refuseReserved } from '../egress/ask.ts';
import { confine, containedPolicy, findContainedSource } from '../policy/containment.ts';
import { routeFor } from '../policy/routing.ts';
import { policyOf } from './ladder.ts';
import { roleNamed } from './roles.ts';

export async function admitPhase(run: Run, phase: Phase): Promise<Halt | undefined> {
  await recordPolicy(run, phase);
  const { cascade, models } = run.project;
  const classes = [
    ...(phase.panel ? phase.panel.positions.map(({ taskClass }) => taskClass) : [phase.taskClass]),
    ...(phase.delegation ? [phase.delegation.workerClass] : []),
    ...(phase.gate.verifier === undefined ? [] : [phase.gate.taskClass]),
  ];
  const reserved = classes.map((name) => refuseReserved(cascade, name)).find(Boolean);
  const policy = policyOf(run, phase);
  if (reserved || !policy?.contained || confine(models, policy, routeFor(models, undefined, policy))) return reserved;
  return noContainedTier(`no tier of the ladder "${policy.name}" is an unexposed endpoint`);
}

async function recordPolicy(run: Run, phase: Phase): Promise<void> {
  const { record, project, workflow } = run;
  const { cascade } = project;
  const named = ({ cascade: name }: Phase): ReturnType<typeof cascade.policies.get> =>
    name === undefined ? undefined : cascade.policies.get(name);
  // Siblings start at once, so their containment is taken from the workflow and not from what has happened so far.
  const policies = new Map(record.state.containment.policies);
  for (const sibling of workflow.phases.filter(
    ({ parallel }) => parallel !== undefined && parallel === phase.parallel,
  )) {
    if (named(sibling)?.contained) policies.set(sibling.name, sibling.cascade ?? '');
  }
  const own = named(phase);
  const works = !phase.panel && (phase.delegation !== undefined || roleNamed(run, phase.agent).kind !== 'orchestrator');
  const source = own?.contained
    ? undefined
    : findContainedSource({ ...record.state.containment, policies }, workflow.phases, phase, works);
  const inherited = source === undefined ? undefined : policies.get(source);
  const policy = inherited === undefined ? own : containedPolicy(cascade, inherited);
  if (!policy) return;
  const { name, contained, dataClasses } = policy;
  await record.emit({
    kind: 'phase_policy',
    phase: phase.name,
    policy: name,
    contained,
    data_classes: dataClasses,
    inherited_from: source,
  });
}
