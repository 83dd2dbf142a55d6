/** `do --no-plan`, with a scripted model. */
import { expect, test } from 'vitest';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, serveModel, verdict, write } from './support/model-server.ts';
import { makeFolder } from './support/project.ts';

const suite = (name: string, body: string) => `require('node:test')('${name}', () => require('assert').ok(${body}));\n`;
const FILES = {
  'src/lib.js': 'exports.n = 1;\n',
  'test/a.test.js': suite('is two', "require('../src/lib.js').n === 2"),
};
const FIX = [accept, write('src/lib.js', 'exports.n = 2;\n'), write('docs/new.md', 'Two.\n'), done()];

async function start(worker: Play, files: object = {}, ...flags: string[]) {
  const model = await serveModel({ worker, verifier: verdict() });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { ...FILES, ...files });
  const cli = async (...args: string[]) => JSON.parse((await folder.cli(...args, '--json')).stdout);
  const fixed = ['--model', 'm', '--base-url', model.url, '--check', 'node --test test/*.test.js', '--no-plan'];
  return { model, git, cli, first: await cli('do', 'Make it two', ...fixed, ...flags) };
}

test('a declined goal halts at once, and the answer reaches a worker that may write anywhere', async () => {
  const { model, git, cli, first } = await start(({ raw }) =>
    raw.includes('THE-ANSWER') ? FIX : call('decline_task', { reason: 'Which two?' }),
  );
  expect(first.halt).toMatchObject({ stop: 'declined', evidence: expect.stringContaining('Which two?') });
  expect(model.of('worker')).toHaveLength(1);
  expect(model.of('worker')[0].raw).not.toContain('request_paths');
  await cli('answer', first.run_id, 'goal', '--reply', 'THE-ANSWER');
  const { status, branch } = await cli('resume', first.run_id);
  expect(status).toBe('passed');
  expect(git('diff', '--name-only', 'HEAD', branch).trim().split('\n')).toEqual(['docs/new.md', 'src/lib.js']);
  expect(git('log', '-1', '--format=%s', branch).trim()).toBe('Make it two');
  expect(model.of('orchestrator')).toEqual([]);
});

test('an old failure blocks until the operator excuses it, and the kept edits then pass with no new work', async () => {
  const { model, cli, first } = await start(FIX, { 'test/b.test.js': suite('is old', 'false') }, '--no-exam');
  expect(first.halt).toMatchObject({ stop: 'gate_failed', remedy: expect.stringContaining('--allow-failing') });
  const asked = model.of('worker').length;
  expect(await cli('resume', first.run_id, '--allow-failing', 'is old')).toMatchObject({ status: 'passed' });
  expect(model.of('worker')).toHaveLength(asked);
});

test('there is no plan to review', async () => {
  const { first } = await start(FIX, {}, '--review-plan');
  expect(JSON.stringify(first)).toContain('no plan to review');
});
