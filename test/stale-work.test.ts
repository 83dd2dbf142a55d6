/** What a verdict does not cover is judged again, refused, or said in the summary. */
import { expect, test } from 'vitest';
import { stopOf } from './fixtures/cases.ts';
import { accept, done, read, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, modelsFor, type TestProject, work } from './support/project.ts';

test('the checks run again when a later one rewrites what an earlier one tested', async () => {
  const checks = [
    { name: 'tests', command: 'grep -q good code' },
    { name: 'format', command: 'echo broken > code' },
  ];
  const files = { 'workspace/code': 'good' };
  const project = makeProject(await serveModel(), [work({ verify: { max_attempts: 1, checks } })], files);
  exits(await project.run(), 2);
  expect(project.events('check').map(({ passed }) => passed)).toEqual([true, true, false, true]);
});

test('write_file refuses a file that the operator edited since it was read', async () => {
  const meddle = () => {
    project.write({ 'workspace/poem': 'polished' });
    return write('poem', 'rewritten');
  };
  const model = await serveModel({ worker: [accept, read('poem'), meddle, done()] });
  const project: TestProject = makeProject(model, [work()], { 'workspace/poem': 'draft' });
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.last).toContain('unread_overwrite');
  expect(project.read('workspace/poem')).toBe('polished');
});

test('a reply cut by a cap that the budget lowered pauses, and is asked for again', async () => {
  const model = await serveModel({ worker: ({ nth }) => (nth === 0 ? { text: 'I will', finish: 'length' } : done()) });
  const models = (max_tokens: number) => ({
    'config/models.yaml': modelsFor(model.url, { max_tokens: 50_000 }, { max_tokens }),
  });
  const project = makeProject(model, [work({ consent: false })], models(30_000));
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('budget');
  project.write(models(1_000_000));
  exits(await project.resume(), 0);
  expect(model.requests.map(({ step }) => step)).toEqual([0, 0]);
});

test('what a networked command wrote in dependencies reaches the verifier and the summary', async () => {
  const model = await serveModel({ worker: [accept, shell('cd node_modules/dep; echo patched > index.js'), done()] });
  const phase = work({ allow_network: true, verify: gate('true', { verifier: 'judge' }) });
  const project = makeProject(model, [phase], { 'workspace/node_modules/dep/index.js': 'original' });
  expect(exits(await project.run(), 0).stdout).toMatch(/installed dependencies.*node_modules\/dep\/index\.js/);
  expect(model.of('verifier')[0]?.task).toContain('node_modules/dep/index.js');
});

test('the summary names edits made after the last verdict', async () => {
  const project = makeProject(await serveModel(), [work({ verify: gate('true') })]);
  expect(exits(await project.run(), 0).stdout).not.toContain('No verdict covers');
  project.write({ 'workspace/later': 'typed' });
  expect(exits(await project.resume(), 0).stdout).toMatch(/No verdict covers.*later/);
});
