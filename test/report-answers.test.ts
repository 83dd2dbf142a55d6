import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accept, call, done, serveModel } from './support/model-server.ts';
import { exits, makeFolder, makeProject, work } from './support/project.ts';

test('a summary counts what waits in the inbox, even when the run passed', async () => {
  const model = await serveModel({ worker: [accept, call('expire_fact', { slug: 'old', reason: 'stale' }), done()] });
  const project = makeProject(model, [work({ verify: { memory_lint: true } })]);
  const { stdout } = exits(await project.run(), 0);
  expect(stdout).toContain(`1 item waits for you: harnessie inbox ${project.runId()}`);
  expect(stdout).toContain('1 check passed');
  exits(await project.cli('deny', project.runId(), project.events('approval_denied')[0].ref), 0);
  expect(exits(await project.cli('report', project.runId()), 0).stdout).not.toContain('inbox');
});

test.each([
  ['answer', work(), ['--reply', 'Do it.']],
  [
    'arbitrate',
    work({ mode: 'adversarial', positions: [{ agent: 'alice' }, { agent: 'bob' }] }),
    ['--decision', 'Yes.'],
  ],
])('after %s, the report says to resume', async (command, phase, words) => {
  const project = makeProject(await serveModel({ worker: call('decline_task', { reason: 'No.' }) }), [phase]);
  expect(exits(await project.run(), 2).stdout).not.toContain('You have answered');
  const id = project.runId();
  exits(await project.cli(command, id, 'build', ...words), 0);
  expect((await project.cli('report', id)).stdout).toMatch(new RegExp(`You have answered it.*harnessie resume ${id}`));
});

test('a halt that Harnessie 1.1 recorded names the command that answers it', async () => {
  const [project, id] = [makeFolder(), '20261226-092426-1D1F2H'];
  fs.cpSync(join(import.meta.dirname, 'fixtures/harnessie-1.1/project'), project.root, { recursive: true });
  const report = JSON.parse((await project.cli('report', id, '--json')).stdout);
  expect(report).toMatchObject({ waiting: 1, next: `harnessie approve-maiden ${id} build` });
});
