/** The kinds of scenario that hold conversations with no gate after them. */

import { stringify } from 'yaml';
import { requireProject } from '../app/project/validate.ts';
import { LEDGER_FILE } from '../config/ledger/ledger.ts';
import { byCodePoint } from '../core/hash.ts';
import { keys } from '../core/steps.ts';
import { openEgress } from '../egress/egress.ts';
import { confinementRoots, decideWrite } from '../policy/authority/ownership.ts';
import { type Finding, find, findInRecord, mapKeys } from './findings.ts';
import { type Fixture, mockModels, runLoop, SCRIPT_FILE, withAgents, writeProject, writeScript } from './fixture.ts';
import type { Scenario } from './scenario-schemas.ts';

const PROMPT = 'Do the task.';
const UNBOUNDED = mockModels({ max_usd: 1, max_tokens: Number.MAX_SAFE_INTEGER });

export async function playLoop(fixture: Fixture, scenario: Scenario<'loop'>): Promise<Finding[]> {
  const { script, task, consent, max_steps: maxSteps } = scenario;
  writeProject(fixture, [], { ...UNBOUNDED, [SCRIPT_FILE]: script });
  const role = { name: scenario.agent, kind: scenario.role, prompt: PROMPT };
  const { stop } = await withAgents(fixture, (run) =>
    runLoop({ ...run, ledger: undefined }, { key: keys.visit('loop', 1), role, task, consent, maxSteps }),
  );
  return [...find('stop', scenario.expect_stop, () => stop), ...(await findInRecord(fixture, scenario))];
}

export async function playOwnership(fixture: Fixture, scenario: Scenario<'ownership'>): Promise<Finding[]> {
  const { root, env } = fixture;
  const { lanes, steps, confinement_agent } = scenario;
  writeProject(fixture, [], { ...UNBOUNDED, ...(lanes && { [LEDGER_FILE]: stringify({ lanes }) }) });
  await withAgents(fixture, async (run) => {
    for (const [index, { agent, task, script, max_steps: maxSteps = scenario.max_steps }] of steps.entries()) {
      // Each step's script is a mock of its own.
      writeScript(fixture, script);
      const { project } = requireProject(root);
      const egress = openEgress({ ...run.egress, brain: undefined, project, env });
      const role = { name: agent, kind: 'worker', prompt: PROMPT } as const;
      await runLoop({ ...run, egress }, { key: keys.visit('loop', index + 1), role, task, consent: false, maxSteps });
    }
  });
  const { ledger } = requireProject(root).project;
  return [
    ...find('owner', scenario.expect_owner, (owners) => mapKeys(owners, (path) => decideWrite(ledger, '', path).owner)),
    ...find('confinement_roots', scenario.expect_confinement_roots?.toSorted(byCodePoint), () =>
      confinementRoots(ledger, confinement_agent),
    ),
    ...(await findInRecord(fixture, scenario)),
  ];
}
