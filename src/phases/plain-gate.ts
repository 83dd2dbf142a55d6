/** The gate of a phase that one agent works on. Without evidence its checks run where it works, measured and bound by lanes. */
import type { Workdir } from '../change/workdir.ts';
import type { Halt } from '../core/halt.ts';
import { isHalt } from '../core/halt.ts';
import type { Passed } from '../core/results/gate.ts';
import type { Phase } from '../core/workflow.ts';
import { continuedBrief, sections } from '../gate/briefs.ts';
import { describeRules } from '../gate/evidence-briefs.ts';
import { runGate } from '../gate/gate.ts';
import { roleNamed } from '../gate/roles.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { wholeTerms } from './evidence.ts';
import type { Run } from './run.ts';
import { renderTask } from './task-text.ts';
import { listOutsideCalls, policyOf } from './terms.ts';
import type { Visit } from './visit.ts';

export async function gatePhase(
  run: Run,
  phase: Phase,
  visit: Visit,
  place: { workdir: Workdir; base: string; grant: Grant },
): Promise<Passed | Halt> {
  const terms = await wholeTerms(run, phase, place.grant);
  if (isHalt(terms)) return terms;
  const { state } = run.record;
  const { work } = state.phases.get(phase.name) ?? {};
  const task = sections([
    ['', renderTask(run, phase)],
    ['How the work is judged', terms.evidence && describeRules(terms.evidence.terms)],
  ]);
  return runGate(run, {
    ...place,
    key: visit.key,
    goal: renderTask(run, phase),
    task: work?.continued ? continuedBrief(task, listOutsideCalls(state, work.namespace, work.since)) : task,
    role: roleNamed(run.project, phase.agent),
    outside: phase.outsideAgents?.[0],
    taskClass: phase.taskClass,
    policy: policyOf(run, phase),
    maxSteps: phase.maxSteps,
    maxAttempts: phase.gate.maxAttempts,
    terms,
    checksIn: 'workdir',
    proofs: visit.proofs,
    scope: terms.evidence && visit.key,
  });
}
