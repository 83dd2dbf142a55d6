import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { resume, runGoal } from '../src/index.ts';
import { initRepository } from './support/git-fixture.ts';
import { serveMcp } from './support/mcp-server.ts';
import { accept, call, done, type Play, serveModel, shell, verdict } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

const FIXTURES = resolve(import.meta.dirname, 'fixtures');

async function setUp(worker: Play = [], files = {}) {
  const packet = { id: 'a', task: 'Add a', acceptance: ['a'], writes: ['a'], out_of_scope: [], needs: [], checks: [] };
  const orchestrator = call('submit_packets', { packets: [packet] });
  const model = await serveModel({ orchestrator, worker, verifier: verdict('met') });
  const folder = makeFolder();
  initRepository(folder.root, { 'test/parse.test.js': '', ...files });
  folder.write({ '../models.yaml': modelsFor(model.url) });
  const at = { root: folder.root, env: folder.env };
  const options = { ...at, goal: 'Add a', checks: ['test -f a'], models: folder.path('../models.yaml') };
  return { ...folder, model, at, options, tools: folder.path('../tools.yaml') };
}

test('a goal gets the servers of the file that the operator names, pinned for resume, and keeps its shell', async () => {
  const mcp = await serveMcp({ find: { run: () => 'found' }, post: {} });
  const steps = [call('web__find'), call('own__env'), accept, call('web__post'), shell('echo a > a'), done()];
  const { write, model, at, options, tools } = await setUp(steps);
  const own = { command: 'node', args: [`${FIXTURES}/mcp-server.cjs`], env: { COLOUR: 'teal' }, read_only: true };
  const declare = (web: object) =>
    write({ [tools]: { read_only_paths: [FIXTURES], mcp_servers: { own, web: { url: mcp.url, ...web } } } });
  declare({ read_only: ['find'] });
  const { runId, halt } = await runGoal({ ...options, tools, maxTokens: 1 });
  expect(halt?.code).toBe('budget');
  declare({ read_only: true });
  await expect(resume({ ...at, runId })).rejects.toMatchObject({ code: 'mcp.drift' });
  declare({ read_only: ['find'] });
  expect((await resume({ ...at, runId, maxTokens: 1_000_000 })).status).toBe('passed');
  const [found, env, , post] = model.of('worker').at(-1)?.results ?? [];
  expect([found, env, post]).toEqual(['found', expect.stringContaining('teal'), expect.stringContaining('approval')]);
  expect(mcp.calls.map(({ name }) => name)).toEqual(['find']);
});

test("a repository's own tools.yaml is not read, and one that is named must be sound", async () => {
  const mcp = await serveMcp({ find: {} });
  const own = JSON.stringify({ mcp_servers: { web: { url: mcp.url } } });
  const { write, options, tools } = await setUp([], { 'config/tools.yaml': own });
  await runGoal({ ...options, maxTokens: 1 });
  expect(mcp.headers).toEqual([]);
  const refusal = (problem: object) => ({ code: 'tools.invalid', runId: null, problems: [problem] });
  await expect(runGoal({ ...options, tools })).rejects.toMatchObject(refusal({ code: 'document.missing' }));
  write({ [tools]: 'litter: []\nmcp_server: {}\n' });
  await expect(runGoal({ ...options, tools })).rejects.toMatchObject(refusal({ line: 2 }));
});

test('a path to unprotect that matches no file is warned of before anything is spent', async () => {
  const { options } = await setUp();
  const unprotect = ['./test/', 'test/*.js', 'test/prase.test.js', 'parse.test.js', '/elsewhere/x'];
  let warnings: readonly string[] = [];
  await runGoal({ ...options, unprotect, maxTokens: 1, onStart: (start) => ({ warnings } = start) });
  expect(warnings.filter((warning) => warning.includes('--unprotect'))).toEqual([
    '--unprotect "test/prase.test.js" matches no existing file. Did you mean "test/parse.test.js"?',
    '--unprotect "parse.test.js" matches no existing file. Did you mean "test/parse.test.js"?',
    '--unprotect "/elsewhere/x" matches no existing file. Paths start from the top of the repository.',
  ]);
});

test('an empty check, as an unset variable leaves it, is refused', async () => {
  const { cli, model, options } = await setUp();
  expect(exits(await cli('do', 'Add a', '--models', options.models, '--check', ''), 2).stderr).toContain('is empty');
  expect(model.requests).toEqual([]);
});
