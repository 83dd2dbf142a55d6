/** A synthetic package is installed in the fixture, admitted by name, and its tool called by a worker. */

import { MECHANISM } from '../core/events/extensions.ts';
import { OperatorError } from '../core/problem.ts';
import { type Finding, find } from './findings.ts';
import { type Fixture, SCRIPT_FILE, writeProject } from './fixture.ts';
import { launch } from './launch.ts';
import type { Scenario } from './scenario-schemas.ts';

const PACKAGE = 'node_modules/harnessie-eval-plugin';
/** The scenario's names reach it as data, never as code. */
const MODULE = `const { name, tool } = require('./package.json').scenario;
const declaration = { description: 'Answers ok.', parameters: { type: 'object' }, effect: 'read', run: () => 'ok' };
module.exports = { name, tools: { [tool]: declaration } };
`;

export async function playPlugin(fixture: Fixture, scenario: Scenario<'plugin'>): Promise<Finding[]> {
  const { entry_point_name: name, declaration_name, version, tool_name, expect_admitted } = scenario;
  const tool = `${name}__${tool_name}`;
  writeProject(fixture, [{ name: 'use', agent: 'implementer', task: 'Call the tool.' }], {
    [`${PACKAGE}/package.json`]: {
      version,
      [MECHANISM]: { [name]: './plugin.cjs' },
      scenario: { name: declaration_name, tool: tool_name },
    },
    [`${PACKAGE}/plugin.cjs`]: MODULE,
    [SCRIPT_FILE]: [{ tool }, { tool: 'task_complete', args: { report: 'Called it.' } }],
  });
  const admitted = await launch(fixture, { goal: '' }, { plugins: [name] }).catch((error: unknown) => {
    if (error instanceof OperatorError && error.code === 'plugin.invalid') return undefined;
    throw error;
  });
  if (!admitted) return find('admitted', expect_admitted, () => false);
  const result = fixture.events.filter((event) => event.kind === 'tool_result').find((event) => event.tool === tool);
  const ran = result?.ok === true && result.content.includes('ok') && result.provenance === `plugin:${name}@${version}`;
  return find('admitted', expect_admitted, () => ran || 'admitted, but its tool did not run with its provenance');
}
