/** Two workers that each wait 0.2 s: together they take 0.2 s, and in sequence never less than 0.4 s. */
import { join } from 'node:path';
import { MEMBERS_FOLDER } from '../change/workdir.ts';
import { type Finding, find, findInRecord, isMissing } from './findings.ts';
import { type Fixture, withFixture, writeProject } from './fixture.ts';
import { launch } from './launch.ts';
import type { Scenario } from './scenario-schemas.ts';

const SIDES = ['left', 'right'];
const WAIT_MS = 200;
const MAX_TIMINGS = 20;

/**
 * Start-up and a busy machine only ever add time, so a run that was merely too slow is timed again, in a fresh folder.
 * No number of tries can hide members that ran in sequence.
 */
export async function playParallel(fixture: Fixture, scenario: Scenario<'parallel'>): Promise<Finding[]> {
  let findings = await playOnce(fixture, scenario);
  for (let timings = 1; timings < MAX_TIMINGS; timings++) {
    const failed = findings.filter(({ holds }) => !holds).map(({ name }) => name);
    if (failed.join() !== 'elapsed_lt') break;
    findings = await withFixture(fixture, fixture.id, (fresh) => playOnce(fresh, scenario));
  }
  return findings;
}

async function playOnce(fixture: Fixture, scenario: Scenario<'parallel'>): Promise<Finding[]> {
  const members = SIDES.map((name) => ({
    name,
    agent: 'implementer',
    parallel: 'workers',
    task: 'Write out.txt for this plan: {plan}',
    writes: scenario.declare_same_write ? ['out.txt'] : undefined,
    verify: { verifier: 'code-verifier', max_attempts: 1, criteria: "out.txt holds the phase's name." },
  }));
  writeProject(fixture, [
    { name: 'plan', agent: 'orchestrator', task: 'Plan for this goal: {goal}' },
    ...members,
    { name: 'integrate', agent: 'orchestrator', task: 'Sum up this work: {left} {right}' },
  ]);
  const conversations = [
    { when: { role: 'orchestrator' }, turns: [complete('Done.')] },
    ...SIDES.flatMap((side) => scriptSide(side, side !== scenario.fail_phase)),
  ];
  const statuses = await launch(fixture, { goal: scenario.goal, script: { conversations } });
  const timeOf = (wanted: string): number => fixture.events.find(({ kind }) => kind === wanted)?.ts ?? Number.NaN;
  const elapsed = Math.round((timeOf('workflow_done') - timeOf('workflow_start')) * 1000) / 1000;
  const isAbsent = (path: string): boolean => isMissing(join(fixture.root, 'workspace', path));
  return [
    ...find('statuses', scenario.expect_statuses, () => statuses),
    ...find(
      'elapsed_lt',
      scenario.expect_elapsed_lt,
      () => elapsed,
      (_, limit) => elapsed < limit,
    ),
    ...(await findInRecord(fixture, scenario, MEMBERS_FOLDER)),
    ...find('root_absent', scenario.expect_root_absent, (paths) => paths.filter(isAbsent)),
    ...find('parallel_workspace_absent', scenario.expect_parallel_workspace_absent, () => isAbsent(MEMBERS_FOLDER)),
  ];
}

function complete(report: string): object {
  return { tool: 'task_complete', args: { report } };
}

function scriptSide(phase: string, passed: boolean): object[] {
  const work = [
    { tool: 'accept_task', delay_ms: WAIT_MS },
    { tool: 'write_file', args: { path: 'out.txt', content: passed ? phase : 'wrong' } },
    complete('Wrote out.txt.'),
  ];
  return [
    { when: { role: 'worker', phase }, turns: work },
    { when: { role: 'verifier', phase }, turns: [complete(JSON.stringify({ passed, reasons: 'Scripted.' }))] },
  ];
}
