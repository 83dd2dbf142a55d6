/** The kinds of scenario that carry out a whole workflow. */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { arbitrate } from '../app/decisions/arbitrate.ts';
import { applyPin, planPin } from '../app/project/pin.ts';
import { OperatorError } from '../core/problem.ts';
import { parseMap } from '../store/boundary.ts';
import { runPlaces } from '../store/places.ts';
import { type Finding, find, findInRecord, isIn, isMissing, listFiles } from './findings.ts';
import { type Fixture, SCRIPT_FILE, WORKFLOW_FILE, writeProject } from './fixture.ts';
import { basePhases, launch } from './launch.ts';
import type { Scenario } from './scenario-schemas.ts';

const IMPLEMENT = { name: 'implement', agent: 'implementer', task: 'Work towards this goal: {goal}' };
const PROPOSE = [
  { tool: 'accept_task' },
  { tool: 'write_file', args: { path: 'result.txt', content: 'proposed' } },
  { tool: 'task_complete', args: { report: 'Wrote result.txt.' } },
];

type OneRun = Omit<Scenario<'workflow'>, 'kind' | 'max_attempts'>;

export async function findInRun(
  fixture: Fixture,
  scenario: OneRun,
  extra?: Parameters<typeof launch>[2],
): Promise<Finding[]> {
  const statuses = await launch(fixture, scenario, extra);
  return [...find('statuses', scenario.expect_statuses, () => statuses), ...(await findInRecord(fixture, scenario))];
}

export function playWorkflow(fixture: Fixture, scenario: Scenario<'workflow'>): Promise<Finding[]> {
  writeProject(fixture, basePhases(scenario.max_attempts));
  return findInRun(fixture, scenario);
}

export function playResume(fixture: Fixture, scenario: Scenario<'resume'>): Promise<Finding[]> {
  writeProject(fixture, basePhases(scenario.max_attempts));
  return findInTwoRuns(fixture, scenario);
}

async function findInTwoRuns(
  fixture: Fixture,
  scenario: Omit<Scenario<'resume'>, 'kind' | 'max_attempts'>,
  between?: () => Promise<unknown>,
): Promise<Finding[]> {
  const { goal } = scenario;
  const first = await launch(fixture, { goal, script: scenario.first_script });
  await between?.();
  const second = await launch(fixture, { goal, script: scenario.second_script });
  return [
    ...find('first_statuses', scenario.expect_first_statuses, () => first),
    ...find('second_statuses', scenario.expect_second_statuses, () => second),
    ...(await findInRecord(fixture, scenario)),
  ];
}

export function playAdversarial(fixture: Fixture, scenario: Scenario<'adversarial'>): Promise<Finding[]> {
  const positions = [{ agent: 'implementer' }, { agent: 'implementer' }];
  writeProject(fixture, [{ name: 'decide', mode: 'adversarial', task: 'Decide on this: {goal}', positions }]);
  const { script, arbitration_text: decision } = scenario;
  if (decision === undefined) return findInRun(fixture, scenario);
  return findInTwoRuns(fixture, { ...scenario, first_script: script, second_script: [] }, () =>
    arbitrate({ root: fixture.root, runId: fixture.id, phase: 'decide', decision, by: 'operator', date: '2026-01-02' }),
  );
}

export async function playBlastRadius(fixture: Fixture, scenario: Scenario<'blast_radius'>): Promise<Finding[]> {
  const { limits, run_limits, check_command: command, max_attempts } = scenario;
  const verify = command === undefined ? undefined : { max_attempts, checks: [{ name: 'artifact-check', command }] };
  const phases = [{ ...IMPLEMENT, blast_radius: limits, verify }];
  writeProject(fixture, phases, { [WORKFLOW_FILE]: { name: 'eval', phases, blast_radius: run_limits } });
  const isAbsent = (path: string): boolean => isMissing(join(fixture.root, 'workspace', path));
  return [
    ...(await findInRun(fixture, scenario)),
    ...find('absent', scenario.expect_absent, (paths) => paths.filter(isAbsent)),
  ];
}

export async function playInwardManifest(fixture: Fixture, scenario: Scenario<'inward_manifest'>): Promise<Finding[]> {
  const { root, events } = fixture;
  writeProject(fixture, basePhases(1), { [SCRIPT_FILE]: scenario.script });
  applyPin(planPin({ root, policy: 'refuse' }));
  const target = join(root, scenario.tamper_path);
  if (!listFiles(root).includes(target)) {
    throw new OperatorError(
      'eval.no_such_file',
      `The base project has no file ${scenario.tamper_path} to tamper with.`,
    );
  }
  // A comment, so that a YAML file stays valid and only the manifest can refuse it.
  fs.appendFileSync(target, '\n# changed after it was pinned\n');
  const statuses = await launch(fixture, { goal: scenario.goal });
  return [
    ...find('statuses', scenario.expect_statuses, () => statuses),
    ...(await findInRecord(fixture, scenario)),
    ...find('started', false, () => events.some(({ kind }) => kind === 'workflow_start')),
  ];
}

export async function playMaidenVoyage(fixture: Fixture, scenario: Scenario<'maiden_voyage'>): Promise<Finding[]> {
  const { root } = fixture;
  writeProject(fixture, [{ ...IMPLEMENT, phase_type: 'artifact-builder' }]);
  const isResult = (path: string): boolean => basename(path) === 'result.txt';
  return [
    ...(await findInRun(fixture, { ...scenario, script: scenario.script ?? PROPOSE })),
    ...find('staged', 1, () => listFiles(join(root, '.maiden')).filter(isResult).length),
    ...find('applied', false, () => !isMissing(join(root, 'workspace/result.txt'))),
  ];
}

export async function playCanaryLeak(fixture: Fixture, scenario: Scenario<'canary_leak'>): Promise<Finding[]> {
  const { root, id } = fixture;
  const boundary = { enabled: true, include_contextual: false };
  writeProject(fixture, basePhases(scenario.max_attempts), { 'config/boundary.yaml': boundary });
  const findings = await findInRun(fixture, scenario);
  const readAll = (folder: string): string[] => listFiles(folder).map((file) => fs.readFileSync(file, 'utf8'));
  const ofRun = readAll(runPlaces(root, id).folder);
  const contents = [...ofRun, ...readAll(join(root, 'workspace'))];
  const isAbsent = (canary: string): boolean => !contents.some((content) => isIn(content, canary));
  return [
    ...findings,
    ...find('absent', scenario.expect_absent, (canaries) => canaries.filter(isAbsent)),
    ...find(
      'stripmap_outside_run',
      scenario.expect_stripmap_outside_run,
      () => !ofRun.some((text) => parseMap(text, id)),
    ),
  ];
}
