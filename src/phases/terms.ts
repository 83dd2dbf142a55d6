/** A phase's settings, as the gate takes them. */

import type { CascadePolicy } from '../core/project.ts';
import type { RunState } from '../core/state.ts';
import type { Phase } from '../core/workflow.ts';
import type { Terms } from '../gate/judge.ts';
import { roleNamed } from '../gate/roles.ts';
import { VERIFIER_STEPS } from '../gate/verifier.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { grantFor } from '../policy/authority/grant.ts';
import { containedPolicy } from '../policy/models/containment.ts';
import { listCriteria } from '../policy/verdicts/criteria.ts';
import type { Run } from './run.ts';

/** A phase that can read contained work follows that work's ladder, whatever it names itself. */
export function policyOf(
  { project: { cascade }, record }: Pick<Run, 'project' | 'record'>,
  phase: Phase,
): CascadePolicy | undefined {
  const contained = record.state.containment.policies.get(phase.name);
  if (contained !== undefined) return containedPolicy(cascade, contained);
  return phase.cascade === undefined ? undefined : cascade.policies.get(phase.cascade);
}

/** The phase's own gate. `grant` is that of the worker whose work it judges. */
export function termsOf(run: Run, phase: Phase, grant: Grant, task: string): Terms {
  const { checks, memoryLint, criteria, verifier, taskClass } = phase.gate;
  if (verifier === undefined) return { checks, grant, lintsMemory: memoryLint };
  const role = roleNamed(run.project, verifier);
  return {
    checks,
    grant,
    lintsMemory: memoryLint,
    verifier: {
      role,
      grant: grantFor(run, role, phase),
      taskClass,
      maxSteps: VERIFIER_STEPS,
      task,
      criteria,
      claims: listCriteria(criteria),
      author: 'operator',
    },
  };
}

/** Only the phase's checks, as its first worker would run them. */
export function checksOf(run: Run, phase: Phase): Terms {
  const role = roleNamed(run.project, phase.delegation?.workers[0] ?? phase.agent);
  return { checks: phase.gate.checks, grant: grantFor(run, role, phase), lintsMemory: false };
}

/** The calls from a workdir whose effects no tree shows, without those that the operator wants made again. */
export function listOutsideCalls({ outsideCalls, doubtful }: RunState, namespace: string, since = 0): string[] {
  return outsideCalls
    .filter((call) => call.namespace === namespace && call.seq > since)
    .filter(({ key }) => key === undefined || doubtful.get(key)?.decision !== 'rerun')
    .map(({ operation, external }) => `${operation}: ${external}`);
}
