/** Runs one phase of a workflow, from its visit's start to the line that records how it ended. */
import { runAgent } from '../agent/loop.ts';
import type { Run } from '../agent/run.ts';
import type { Halt } from '../core/halt.ts';
import type { Phase } from '../core/workflow.ts';
import { grantFor } from '../policy/grant.ts';
import { routeFor } from '../policy/routing.ts';
import { type Passed, runGate } from './gate.ts';
import { roleNamed, stoppedByModel } from './roles.ts';
import { renderTask } from './task-text.ts';
import { hasPassed, startVisit, type Visit, visitEnded } from './visit.ts';

export async function runPhase(run: Run, phase: Phase): Promise<'passed' | 'halted'> {
  if (hasPassed(run, phase)) return 'passed';
  const visit = await startVisit(run, phase);
  const result = await work(run, phase, visit);
  await run.record.emit(visitEnded(run, phase, visit.number, result));
  return result.kind === 'passed' ? 'passed' : 'halted';
}

async function work(run: Run, phase: Phase, { key, series, proofs }: Visit): Promise<Passed | Halt> {
  const { desk, project } = run;
  const role = roleNamed(run, phase.agent);
  const grant = grantFor(role, phase, project.tools);
  const task = renderTask(run, phase);
  if (role.kind !== 'orchestrator') {
    // A later visit inherits the earlier one's files, so its verifier must see those changes too.
    const base = await run.record.once(`${series}/base`, async () => (await desk.look()).hash);
    return runGate(run, { key, phase, role, grant, desk, task, base, proofs });
  }
  const { taskClass, maxSteps } = phase;
  const route = routeFor(project.models, taskClass);
  const ending = await runAgent(run, {
    key: `${key}/orchestrator`,
    role,
    grant,
    desk,
    task,
    taskClass,
    route,
    attempt: 1,
    maxSteps,
  });
  if (ending.kind === 'halt') return ending;
  if (ending.stop === 'declined') throw new Error('Only a worker can decline.');
  return ending.stop === 'complete' ? { kind: 'passed', report: ending.report } : stoppedByModel(ending);
}
