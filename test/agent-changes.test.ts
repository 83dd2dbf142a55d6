/** A resume or a follow-up keeps a run's agents, or takes others. The agents are shell lines, and the model is scripted. */
import { expect, test } from 'vitest';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, serveModel, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

test('each agent finds the work of the one before, and a follow-up inherits the last', async () => {
  const { root, cli } = makeFolder();
  const { git } = initRepository(root, { 'a.txt': 'a\n' });
  const model = await serveModel({ worker: [accept, write('own.txt', 'own\n'), done()] });
  const step = async (code: number, ...words: string[]) =>
    JSON.parse(exits(await cli(...words, '--json'), code).stdout);
  const start = ['Add files', '--model', 'm', '--base-url', model.url, '--no-plan', '--no-exam'];
  const check = ['--check', 'test -f own.txt'];

  await step(2, 'do', ...start, ...check, '--agent-command', 'echo 1 > first.txt');
  expect((await step(2, 'resume', 'last', '--agent', 'codex')).error.code).toBe('agent.protocol');
  await step(2, 'resume', 'last', '--agent-command', 'cp first.txt second.txt');
  expect(model.of('worker')).toEqual([]);
  const { branch } = await step(0, 'resume', 'last', '--no-agents');
  expect(git('diff', '--name-only', 'main', branch)).toBe('first.txt\nown.txt\nsecond.txt');

  const followUp = ['do', 'Add more', '--from', 'last', '--no-plan', '--no-exam'];
  await step(0, ...followUp, '--agent-command', 'echo more >> a.txt');
  await step(0, ...followUp);
  expect(git('show', `${branch}:a.txt`)).toBe('a\nmore\nmore');
});
