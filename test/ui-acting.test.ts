/** What the viewer's page can do to runs, through its routes. The model is scripted. */
import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { setUpGoals } from './support/acting.ts';
import { HANG, MAKES_A } from './support/mcp-roots.ts';
import { accept, done, serveModel } from './support/model-server.ts';
import { exits, makeFolder, makeProject, type TestProject, work } from './support/project.ts';
import { serve } from './support/viewer.ts';

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

async function open(folder: TestProject) {
  const viewer = await serve(folder);
  async function ask(path: string, body?: unknown) {
    const { status, text } = await viewer.send(`/api${path}`, body);
    return { status, ...JSON.parse(text) };
  }
  const start = async (goal: string, at = '') =>
    ask(`${at}/start`, { goal, ticket: (await ask(`${at}/start`)).ticket });
  const reaches = (id: string, status: string) =>
    eventually(async () => expect((await viewer.get(`/${id}`)).status).toBe(status));
  return { ...viewer, ask, start, reaches };
}

const refusal = (status: number, words: string) => ({ status, error: { message: expect.stringContaining(words) } });

test('every action needs the token, the host and the origin, and takes no field but its own', async () => {
  const { folder, model } = await setUpGoals({ orchestrator: done() });
  const { run_id: id } = JSON.parse(exits(await folder.cli('do', 'Add a', '--json'), 2).stdout);
  const { send, ask, get } = await open(folder);
  const goal = { goal: 'Add a', ticket: (await ask('/start')).ticket };
  const bodies = {
    '/start': goal,
    [`/runs/${id}/start`]: goal,
    [`/runs/${id}/resume`]: {},
    [`/runs/${id}/raise`]: { unit: 'usd', to: 99 },
    [`/runs/${id}/tell`]: { text: 'Hello' },
    [`/runs/${id}/stop`]: {},
    [`/runs/${id}/dismiss`]: {},
  };
  const [before, asked] = [await get(`/${id}`), model.requests.length];
  const guards = [
    [{ authorization: undefined }, 401],
    [{ authorization: 'Bearer wrong' }, 401],
    [{ origin: undefined }, 403],
    [{ origin: 'http://elsewhere.example' }, 403],
    [{ host: 'elsewhere.example' }, 403],
  ] as const;
  const extras = ['models', 'baseUrl', 'apiKeyEnv', 'check', 'setup', 'plugin', 'from', 'flags', 'maxUsd'];
  for (const [path, body] of Object.entries(bodies)) {
    for (const [headers, status] of guards)
      expect((await send(`/api${path}`, body, headers)).status, path).toBe(status);
    for (const wrong of [null, [], 'text', ...extras.map((name) => ({ ...body, [name]: 'x' }))])
      expect((await ask(path, wrong)).status, `${path} ${JSON.stringify(wrong)}`).toBe(400);
    expect((await ask(path, { ...body, text: 'x'.repeat(1 << 20) })).status).toBe(413);
  }
  for (const path of ['/api/start', `/api/runs/${id}/start`])
    expect((await send(path, undefined, { authorization: undefined })).status).toBe(401);
  for (const name of ['HEAD', 'last', '--models=x', '..%2F..', id.slice(-6)])
    expect((await ask(`/runs/${name}/start`, goal)).status, name).toBe(404);
  for (const to of ['9 --models=x', -1, 0, 1e21])
    expect((await ask(`/runs/${id}/raise`, { unit: 'usd', to })).status).toBe(400);
  expect(await ask(`/runs/${id}/raise`, { unit: 'usd', to: 99 })).toMatchObject(refusal(409, 'not what holds'));
  expect(await ask(`/runs/${id}/start`)).toMatchObject(refusal(409, 'has not finished'));
  expect(await ask(`/runs/${id}/stop`, {})).toMatchObject(refusal(409, 'is not running'));
  expect(await ask(`/runs/${id}/tell`, { text: ' ' })).toMatchObject(refusal(409, 'is empty'));
  expect(await ask(`/runs/${id}/tell`, { text: 'x'.repeat(20_001) })).toMatchObject(refusal(409, 'the most is'));
  expect([await get(), await get(`/${id}`), model.requests]).toMatchObject([{ length: 1 }, before, { length: asked }]);
});

test('a goal is only text, one gesture starts one run, and four work at most', async () => {
  const { folder, model, changeModels } = await setUpGoals({ orchestrator: HANG, examiner: HANG });
  const { ask, start, get } = await open(folder);
  const { ticket } = await ask('/start');
  changeModels((file) => Object.assign(file.budget, { max_usd: 77 }));
  expect(await ask('/start', { goal: 'Add a', ticket })).toMatchObject(refusal(409, 'have changed'));
  expect(await start(' \n')).toMatchObject(refusal(409, 'it is empty'));
  expect(await start('x'.repeat(300_000))).toMatchObject(refusal(409, 'over 256 KiB'));

  const goals = ['-', '--models=x', '--upload-pack=x $(touch made) "é"\nand more', '../../a'];
  const answers = await Promise.all([...goals, '-'].map((goal) => start(goal)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 409]);
  expect(await start('-')).toMatchObject(refusal(409, 'already at work'));
  expect(await start('A fifth')).toMatchObject(refusal(409, 'which is the most'));
  const runs = await get();
  expect(runs.map(({ goal }) => goal).sort()).toEqual([...goals].sort());
  await eventually(() => expect(model.requests.some(({ task }) => task.includes('--models=x'))).toBe(true));
  expect(await ask(`/runs/${runs[0].id}/stop`, {})).toMatchObject({ message: expect.stringContaining('has stopped') });
  expect(await ask(`/runs/${runs[0].id}/dismiss`, {})).toMatchObject({ status: 200 });
  expect((await get(`/${runs[0].id}`)).status).toBe('dismissed');
});

test("a goal takes the viewer's flags and outlives it, and a follow-up extends its branch", async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { folder, git } = await setUpGoals({ worker: () => held.then(() => MAKES_A) });
  const server = folder.cli('ui', '--json', '--max-usd', '7.5', '--max-tokens', '900000');
  const { origin, hash } = new URL(JSON.parse((await once(server.child.stdout, 'data'))[0]).url);
  const headers = { origin, authorization: `Bearer ${hash.slice('#token='.length)}` };
  const offer = await (await fetch(`${origin}/api/start`, { headers })).json();
  expect(offer.ceiling).toBe('$7.50 and 900,000 tokens');
  const body = JSON.stringify({ goal: 'Add a', ticket: offer.ticket });
  const { run: id } = await (await fetch(`${origin}/api/start`, { method: 'POST', headers, body })).json();
  server.child.kill('SIGKILL');
  await server;
  release();

  const { ask, start, get, reaches } = await open(folder);
  await reaches(id, 'passed');
  const { spend } = await get(`/${id}`);
  expect(spend.ceiling).toMatchObject({ usd: 7.5, tokens: 900_000 });
  expect(await ask(`/runs/${id}/start`)).toMatchObject({
    ceiling: offer.ceiling,
    notes: [expect.stringContaining('It extends harnessie/add-a-')],
  });
  git('tag', id);
  expect(await ask(`/runs/${id}/start`)).toMatchObject(refusal(409, 'git knows a commit by that name'));
  git('tag', '-d', id);
  const { run: next } = await start('Go on', `/runs/${id}`);
  expect(JSON.stringify(await get(`/${next}/timeline/0`))).toContain(id);
});

test('a start and a resume say what came of them, and a raised ceiling lets the run pass', async () => {
  const { folder, changeModels } = await setUpGoals();
  const { TEST_KEY } = folder.env;
  folder.env.TEST_KEY = '';
  const { ask, start, get, reaches } = await open(folder);
  expect((await ask('/start')).cautions).toEqual([expect.stringContaining('TEST_KEY is not set')]);
  const { run: id } = await start('Add a');
  await reaches(id, 'needs_human');
  const again = (words: RegExp) => ({ stopped: true, message: expect.stringMatching(words) });
  expect(await ask(`/runs/${id}/resume`, {})).toMatchObject(again(/^The run halted again.*TEST_KEY is not set/s));

  folder.env.TEST_KEY = TEST_KEY;
  changeModels((file) => Object.assign(file.budget, { max_tokens: 10 }));
  const both = await Promise.all([0, 1].map(() => ask(`/runs/${id}/resume`, {})));
  expect(both.sort((a, b) => a.status - b.status)).toMatchObject([again(/^The run halted again/), { status: 409 }]);
  const { raise } = await get(`/${id}`);
  expect(raise).toMatchObject({ unit: 'tokens', from: 10 });
  expect(await ask(`/runs/${id}/raise`, { unit: 'tokens', to: 10 })).toMatchObject(refusal(409, 'above 10 tokens'));
  const raised = await ask(`/runs/${id}/raise`, { unit: 'tokens', to: raise.suggested });
  expect(raised.message).toMatch(/^The run (has resumed|resumed and passed)/);
  await reaches(id, 'passed');
  expect((await get(`/${id}`)).spend.ceiling.tokens).toBe(raise.suggested);
});

test('a resume that is refused says so, and nothing starts outside a repository or on a wrong flag', async () => {
  const model = await serveModel({ worker: [accept, { status: 401 }] });
  const project = makeProject(model, [work()]);
  exits(await project.run(), 2);
  const { ask } = await open(project);
  project.write({ 'workflow.yaml': 'phases: [' });
  expect(await ask(`/runs/${project.runId()}/resume`, {})).toMatchObject(refusal(409, 'could not be resumed'));
  expect(await ask('/start', { goal: 'Add a', ticket: '' })).toMatchObject(refusal(409, 'not in a git repository'));
  expect(exits(await makeFolder().cli('ui', '--model', 'mine'), 2).stderr).toContain('--base-url');
});
