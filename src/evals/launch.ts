/** Carries out a fixture's workflow as `run` and `resume` do. */

import { setUpProject } from '../app/project/run.ts';
import { launchRun } from '../run/launch.ts';
import type { Supervision } from '../run/options.ts';
import { withRecord } from '../run/record.ts';
import { type Fixture, WORKFLOW_FILE, writeScript } from './fixture.ts';

export function basePhases(maxAttempts: number): object[] {
  const verify = { verifier: 'code-verifier', max_attempts: maxAttempts, criteria: 'The plan was carried out.' };
  return [
    { name: 'plan', agent: 'orchestrator', task: 'Plan for this goal: {goal}' },
    { name: 'implement', agent: 'implementer', task: 'Carry out this plan: {plan}', verify },
    { name: 'integrate', agent: 'orchestrator', task: 'Sum up this work: {implement}' },
  ];
}

/** Gives the statuses of the phases that were reached. */
export async function launch(
  fixture: Fixture,
  { goal, script }: { readonly goal: string; readonly script?: object },
  extra: Pick<Supervision, 'approvalPolicy' | 'plugins'> = {},
): Promise<string[]> {
  const { root, id, env, signal, events } = fixture;
  if (script) writeScript(fixture, script);
  const supervision: Supervision = { ...extra, env, signal, onEvent: (event) => events.push(event) };
  const start = {
    id,
    launch: { kind: 'workflow', workflow: WORKFLOW_FILE, goal } as const,
    setup: await setUpProject(root, WORKFLOW_FILE),
  };
  const { statuses } = await (events.length === 0
    ? launchRun(supervision, { ...start, durable: false })
    : withRecord({ ...supervision, root, runId: id }, (record) => launchRun(supervision, { ...start, record })));
  signal?.throwIfAborted();
  return statuses.map(([, status]) => status);
}
