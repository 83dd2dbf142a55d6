/** Runs one phase of a workflow, from its visit's start to the line that records how it ended. */

import type { Halt } from '../core/halt.ts';
import type { Passed } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import type { Phase } from '../core/workflow.ts';
import { roleNamed, stoppedByModel } from '../gate/roles.ts';
import { grantFor } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { makeOffer } from '../workers/worker.ts';
import { admitPhase } from './admit-phase.ts';
import { takeLeftEdits } from './left-edits.ts';
import { awaitsApproval, needsMaidenVoyage, stageMaidenVoyage } from './maiden.ts';
import { requireUnedited, runPanel } from './panel/panel.ts';
import { gatePhase } from './plain-gate.ts';
import type { Run } from './run.ts';
import { renderTask } from './task-text.ts';
import { policyOf } from './terms.ts';
import { hasPassed, startVisit, type Visit, visitEnded } from './visit.ts';
import { workdirFor } from './workdir.ts';

export async function runPhase(run: Run, phase: Phase): Promise<'passed' | 'halted'> {
  if (hasPassed(run, phase)) {
    if (phase.panel) await requireUnedited(run, phase);
    return 'passed';
  }
  if (await awaitsApproval(run, phase)) return 'halted';
  await takeLeftEdits(run, phase);
  const visit = await startVisit(run, phase);
  const result = (await admitPhase(run, phase)) ?? (await work(run, phase, visit));
  await run.record.emit(visitEnded(run, phase, visit.number, result));
  return result.kind === 'passed' ? 'passed' : 'halted';
}

async function work(run: Run, phase: Phase, visit: Visit): Promise<Passed | Halt> {
  if (phase.panel) return runPanel(run, phase, phase.panel, visit);
  const role = roleNamed(run.project, phase.agent);
  const grant = grantFor(run, role, phase);
  if (role.kind === 'orchestrator') {
    const task = renderTask(run, phase);
    const { taskClass, maxSteps } = phase;
    const route = routeFor(run.project.models, taskClass, policyOf(run, phase));
    const assignment = {
      key: keys.conversation(visit.key, 'orchestrator'),
      role,
      grant,
      workdir: run.workdir,
      task,
      taskClass,
      route,
      maxSteps,
    };
    const ending = await makeOffer(run, {
      ...assignment,
      attempt: 1,
      inPlainText: async () => ({ kind: 'report', goal: task }),
    });
    if (ending.kind === 'halt') return ending;
    if (ending.stop === 'declined') throw new Error('Only a worker can decline.');
    return ending.stop === 'complete' ? { kind: 'passed', report: ending.report } : stoppedByModel(ending);
  }
  if (await needsMaidenVoyage(run, phase, visit)) return stageMaidenVoyage(run, phase, visit, grant);
  const { workdir, base } = await workdirFor(run, phase, visit);
  return gatePhase(run, phase, visit, { workdir, base, grant }).finally(workdir.close);
}
