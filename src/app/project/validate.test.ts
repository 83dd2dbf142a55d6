import { expect, test } from 'vitest';
import { listCodes, writeConfig } from '../../../test/support/config-files.ts';
import { requireProject, requireWorkflow, validateProject } from './validate.ts';

const GOOD = { name: 'w', phases: [{ name: 'a', task: '{goal}' }] };
const BAD = `name: w
phases:
  - name: build
    agent: implementor
    max_steps: 0
    task: "{gaol}"
    verify:
      verifer: jugde
`;

test('one pass finds every problem, in order, although the project has errors too', () => {
  const root = writeConfig({
    'config/models.yaml': 'tiers:\n  mid: {provider: antropic, model_id: m}\n',
    'workflows/w.yaml': BAD,
  });
  const { ok, files, problems } = validateProject({ root, paths: [] });
  expect({ ok, files }).toEqual({ ok: false, files: ['config/models.yaml', 'workflows/w.yaml'] });
  const guess = (message: string) => /mean "(\w+)"/.exec(message)?.[1] ?? '-';
  expect(problems.map((p) => `${p.file}:${p.line}:${p.column} ${p.code} ${guess(p.message)}`)).toEqual([
    'config/models.yaml:2:19 schema.enum anthropic',
    'workflows/w.yaml:4:12 workflow.unknown_role implementer',
    'workflows/w.yaml:5:16 schema.minimum -',
    'workflows/w.yaml:6:11 workflow.unknown_placeholder goal',
    'workflows/w.yaml:7:5 workflow.unknown_role judge',
    'workflows/w.yaml:8:7 schema.additionalProperties verifier',
  ]);
});

test('named paths replace workflows/, and their kind follows their name', () => {
  const root = writeConfig({
    'workflows/w.yaml': BAD,
    'workflows/needs-approval.yaml': GOOD,
    'approvals.yaml': { deny: [{ tool: 'expire_fact' }] },
    'other/cascade.yaml': { reserved: ['x'] },
  });
  const paths = ['approvals.yaml', 'other/cascade.yaml', 'workflows/needs-approval.yaml', 'config/models.yaml'];
  expect(validateProject({ root, paths })).toEqual({ ok: true, files: paths.toSorted(), problems: [] });
  expect(listCodes(validateProject({ root, paths: ['x/cascade.yaml'] }).problems)).toEqual(['error document.missing']);
});

test('a kind checks one file against its schema alone', () => {
  const root = writeConfig({ 'config/models.yaml': null, 'w.yaml': GOOD });
  expect(validateProject({ root, paths: ['w.yaml'], kind: 'workflow' }).ok).toBe(true);
  expect(validateProject({ root, paths: ['w.yaml'], kind: 'models' }).ok).toBe(false);
  expect(() => validateProject({ root, paths: [], kind: 'models' })).toThrow('exactly one path');
  expect(() => validateProject({ root, paths: ['w.yaml'], kind: 'model' })).toThrow('Did you mean "models"?');
});

test('a run is refused for the problems that validate reports, and not for warnings', () => {
  const root = writeConfig({ 'bad.yaml': BAD, 'good.yaml': GOOD, 'config/boundary.yaml': 'include_contextual: true' });
  const { project, warnings } = requireProject(root);
  expect(validateProject({ root, paths: ['good.yaml'] })).toMatchObject({ ok: true, problems: warnings });
  expect(requireWorkflow(project, 'good.yaml').workflow.name).toBe('w');
  const problems = validateProject({ root, paths: ['bad.yaml'] }).problems.filter(({ file }) => file === 'bad.yaml');
  expect(() => requireWorkflow(project, 'bad.yaml')).toThrow(
    expect.objectContaining({ problems, next: 'harnessie validate bad.yaml' }),
  );
  expect(() => requireProject(`${root}/agents`)).toThrow(expect.objectContaining({ next: 'harnessie init' }));
});
