/** A goal that only asks a question ends with the orchestrator's answer. That is no pass: nothing is judged or lands. */

import { forkWorkdir } from '../../change/workdir.ts';
import { type Halt, pause } from '../../core/halt.ts';
import type { Ending } from '../../core/results/conversation.ts';
import { keys } from '../../core/steps.ts';
import type { Phase } from '../../core/workflow.ts';
import { sections } from '../../gate/briefs.ts';
import { describeCommits, describeMap } from '../../gate/map.ts';
import { roleNamed } from '../../gate/roles.ts';
import { answeringGrant, type Grant, grantFor } from '../../policy/authority/grant.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { readsAsQuestion } from '../../policy/questions.ts';
import { runAgent } from '../../workers/loop/loop.ts';
import type { Run } from '../run.ts';
import { renderTask } from '../task-text.ts';
import type { Visit } from '../visit.ts';

const HOW_TO_ANSWER =
  'If this only asks a question, read what you need and call submit_answer. If it asks for any change, call task_complete at once: the checks will be run, and you will then be asked for a plan.';

/** Only a goal in a checkout can be answered, and only while no worker of the run has started. */
function canAnswer({ checkout, record }: Run, { name }: Phase): boolean {
  return checkout !== undefined && ![...record.state.phases.keys()].some((each) => each.startsWith(`${name}/`));
}

export function plannerGrant(run: Run, phase: Phase): Grant {
  const grant = grantFor(run, roleNamed(run.project, phase.agent), phase);
  return canAnswer(run, phase) ? answeringGrant(grant, { plans: true }) : grant;
}

/** A resume replays the conversation, so it gives the same answer and spends nothing. */
export function findAnswer(ending: Ending): Halt | undefined {
  const answer = ending.stop === 'complete' ? ending.answer : undefined;
  if (answer === undefined) return undefined;
  return pause('answered', {
    status: 'answered',
    summary: 'the orchestrator answered the goal as a question',
    evidence: answer,
    advice: { kind: 'reword_goal' },
  });
}

/** Comes before the baseline, so that a question waits for no tests. Nothing, if the goal is to be planned. */
export async function answerFirst(run: Run, phase: Phase, visit: Visit, base: string): Promise<Halt | undefined> {
  const ended = await askForAnswer(run, phase, visit, base);
  const test = phase.delegation?.unrunTest;
  if (ended || test === undefined) return ended;
  return pause('environment', {
    summary: `the goal got no answer as a question, and a change needs the tests, such as ${JSON.stringify(test)}, for which no command was found`,
    advice: { kind: 'name_check' },
  });
}

async function askForAnswer(run: Run, phase: Phase, visit: Visit, base: string): Promise<Halt | undefined> {
  if (!phase.delegation?.plans || !readsAsQuestion(run.goal) || !canAnswer(run, phase)) return undefined;
  const key = keys.conversation(visit.key, 'orchestrator');
  const role = roleNamed(run.project, phase.agent);
  const { origin, claims } = run.workdir;
  const workdir = forkWorkdir(run, { namespace: key, base, origin, claims });
  const ending = await runAgent(run, {
    key,
    role,
    grant: answeringGrant(grantFor(run, role, phase), { plans: false }),
    workdir,
    task: sections([
      ['', renderTask(run, phase)],
      ['How to answer', HOW_TO_ANSWER],
      ['Map of the workspace', await describeMap(run, base, run.goal)],
      ['Recent commits', await describeCommits(run)],
    ]),
    taskClass: phase.taskClass,
    route: routeFor(run.project.models, phase.taskClass),
    attempt: 1,
    maxSteps: phase.maxSteps,
  }).finally(workdir.close);
  return ending.kind === 'halt' ? ending : findAnswer(ending);
}
