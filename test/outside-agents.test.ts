/** An outside agent as a worker. The agent and its model are scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { packet, plan, stopOf } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { type Play, serveModel } from './support/model-server.ts';
import { exits, gate, makeFolder, makeProject, type TestProject, work } from './support/project.ts';
import { AGENT, ends, runs } from './support/scripted-agent.ts';

const outside_agent = { command: 'node agent.js' };
const ASK_ONCE = `node -e "fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ messages: [{ role: 'user', content: 'hi' }], tools: [{ type: 'function', function: { name: 'write_file' } }] }) })"`;
const NEVER = new Promise<Play>(() => {});
const delegated = (fields: object) => ({ name: 'build', mode: 'delegate', task: '{goal}', outside_agent, ...fields });
const withAgent = (model: { url: string }, phase: object, files = {}) =>
  makeProject(model, [phase], { 'workspace/agent.js': AGENT, ...files });
const causes = (project: TestProject) => project.events('outside_agent_ended').map(({ cause }) => cause);
const until = (project: TestProject, kind: string) =>
  expect.poll(() => project.has('runs') && project.events(kind).length, { timeout: 60_000 }).toBeTruthy();

test('it has an empty home, a git folder of its own and no key, and only its judged diff arrives', async () => {
  const look =
    'env; echo HOME-HOLDS $(ls ~) ONLY; ls /proc/self/status; cat /proc/net/dev; git commit -qm mine --allow-empty && echo COMMITTED';
  const edit = 'echo a > a; echo stray > stray; echo x > .aider.log; echo new > .aider.conf.yml; exit 1';
  const model = await serveModel({ worker: [runs(look), runs(edit)] });
  const fields = { outside_agent, allow_network: true, writes: ['a', '.aider.conf.yml'], verify: gate('test -f a') };
  const project = withAgent(model, work(fields));
  project.write({ [`${project.home}/private`]: '' });
  initRepository(project.path('workspace'), { '.aider.conf.yml': 'old\n' });
  const { output } = exits(await project.run('--env', 'MODE=plain', '--env', 'SERVICE_TOKEN=made-up-token-1'), 0);
  const [seen = ''] = model.of('worker')[1]?.notes ?? [];
  expect(seen).toMatch(/MODE=plain.*HOME-HOLDS ONLY.*\/proc\/self\/status.*COMMITTED/s);
  expect(seen).not.toMatch(/TEST_KEY|SERVICE_TOKEN|eth\d/);
  expect(model.of('worker')[0]?.task).not.toMatch(/accept_task|task_complete|request_paths|run_shell/);
  expect(['a', 'stray', '.aider.log'].filter((name) => project.has(`workspace/${name}`))).toEqual(['a']);
  expect(project.read('workspace/.aider.conf.yml')).toBe('new\n');
  expect(output).toMatch(
    /exited with 1 after 2 turns.*Agent "node agent.js" made 1 attempt.*changes to stray were undone/s,
  );
});

test('it is told that it changed nothing, and what was undone, and then the planner is asked for the path', async () => {
  const model = await serveModel({
    orchestrator: ({ nth }) => plan(packet('a', { writes: nth === 0 ? ['a'] : ['a', 'b'] })),
    worker: ({ nth }) => (nth === 0 ? ends() : ends('echo a > a; echo b > b')),
  });
  const project = withAgent(
    model,
    delegated({ max_replans: 0, verify: gate('test -f b', { evidence: true, max_attempts: 4 }) }),
  );
  exits(await project.run(), 0);
  const [, second, third] = model.of('worker').map(({ task }) => task);
  expect(second).toContain('changed no file');
  expect(third).toContain('"b" is not among this task\'s writes');
  expect(model.seen('worker')).not.toContain('request_paths');
  expect(project.events('paths_decided')).toMatchObject([{ granted: ['b'] }]);
});

test('a crash before any turn halts at once with its output, and resume starts it again', async () => {
  const model = await serveModel({ orchestrator: plan(packet('a')), worker: ends('echo a > a') });
  const crash = { command: 'echo BROKEN; exit 3' };
  const project = withAgent(model, delegated({ outside_agent: crash }));
  expect(exits(await project.run(), 2).output).toMatch(/exited with 3 before it asked the model.*BROKEN/s);
  expect([stopOf(project), causes(project)]).toEqual(['environment', ['exit']]);
  exits(await project.resume(), 2);
  expect(causes(project)).toEqual(['exit', 'exit']);
});

test('at its time limit it is ended, and its edits go to the gate', async () => {
  const model = await serveModel();
  const tools = { schema_version: 1, shell: { worker: 'any' }, timeouts: { agent_seconds: 1 } };
  const phase = work({ outside_agent: { command: 'echo a > a; sleep 600 & sleep 600' }, verify: gate('test -f a') });
  const project = withAgent(model, phase, { 'config/tools.yaml': tools });
  exits(await project.run(), 0);
  expect(causes(project)).toEqual(['timeout']);
});

test('a message and Ctrl-C each end it, and it starts again on its edits', async () => {
  const model = await serveModel({
    worker: ({ nth }) => [runs('echo 1 >> a'), NEVER, runs('echo 2 >> a'), NEVER][nth] ?? ends('echo 3 >> a'),
  });
  const project = withAgent(model, work({ outside_agent, verify: gate('test -f a') }));
  const running = project.run();
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(2);
  exits(await project.cli('tell', project.runId(), 'USE-TABS'), 0);
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(4);
  running.child.kill('SIGINT');
  await running;
  expect(project.read('workspace/a')).toBe('1\n2\n');
  exits(await project.resume(), 0);
  expect(model.requests.at(-1)?.task).toMatch(/You were interrupted.*USE-TABS/s);
  expect([project.read('workspace/a'), causes(project)]).toEqual(['1\n2\n3\n', ['message', 'interrupt', 'exit']]);
  exits(await project.cli('audit', project.runId()), 0);
});

test.each([
  ['a plain phase', (fields: object) => work({ outside_agent, writes: ['a'], ...fields }), 'test -f a'],
  ['a packet, under a changed check', delegated, 'test -s a'],
])('a kill keeps the edits of %s, and they are judged', async (_, phaseWith, check) => {
  const model = await serveModel({
    orchestrator: plan(packet('a')),
    worker: ({ nth }) => [runs('echo 1 >> a; echo stray > stray'), NEVER][nth] ?? ends('echo 2 >> a'),
  });
  const project = withAgent(model, phaseWith({ verify: gate('test -f a && grep 2 a', { evidence: true }) }));
  const running = project.run();
  await expect.poll(() => model.of('worker').length, { timeout: 60_000 }).toBe(2);
  await until(project, 'outside_edits_saved');
  project.kill();
  await running;
  expect(project.has('workspace/a')).toBe(false);
  project.write({
    'workflow.yaml': {
      schema_version: 1,
      name: 'case',
      phases: [phaseWith({ verify: gate(`${check} && grep 2 a`, { evidence: true }) })],
    },
  });
  exits(await project.resume(), 0);
  expect([project.read('workspace/a'), project.has('workspace/stray')]).toEqual(['1\n2\n', false]);
});

test("the operator's edits in the meantime stay", async () => {
  const model = await serveModel({
    worker: () => {
      project.write({ 'workspace/both': 'operator\n', 'workspace/mine': 'mine\n' });
      return ends('echo agent > both; echo a > a');
    },
  });
  const project = withAgent(model, work({ outside_agent, verify: gate('test -f a') }), { 'workspace/both': 'old\n' });
  exits(await project.run(), 0);
  expect(['both', 'mine', 'a'].map((name) => project.read(`workspace/${name}`))).toEqual([
    'operator\n',
    'mine\n',
    'a\n',
  ]);
});

test('a breach of the blast radius keeps nothing', async () => {
  const model = await serveModel({ worker: ends('touch a b') });
  const project = withAgent(model, work({ outside_agent, blast_radius: { max_files_touched: 1 } }));
  exits(await project.run(), 2);
  expect([stopOf(project), project.has('workspace/a')]).toEqual(['blast_radius', false]);
});

test('a file that it writes back with a mark keeps its secret, and the edit', async () => {
  const secret = `ghp_${'aB3dE6gH9'.repeat(4)}`;
  const model = await serveModel({
    worker: ({ nth, notes }) =>
      nth === 0 ? runs('cat a') : ends(`printf '${notes[0]?.replace('output: ', '').replace('old', 'new')}' > a`),
  });
  const files = { 'workspace/a': `sample = "${secret}"\nold\n` };
  const project = withAgent(model, work({ outside_agent, verify: gate('grep new a') }), files);
  exits(await project.run(), 0);
  expect(model.seen('worker')).not.toContain(secret);
  expect(project.read('workspace/a')).toBe(`sample = "${secret}"\nnew\n`);
});

test.each(['SIGINT', 'SIGKILL'] as const)(
  'what it had stashed at a %s is there when it starts again',
  async (signal) => {
    const model = await serveModel({
      worker: ({ nth }) => [runs('echo new > a; git stash'), NEVER][nth] ?? ends('git stash pop'),
    });
    const project = withAgent(model, work({ outside_agent, verify: gate('grep new a') }));
    initRepository(project.path('workspace'), { a: 'old\n' });
    const running = project.run();
    await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(2);
    running.child.kill(signal);
    await running;
    exits(await project.resume(), 0);
    expect(model.requests.at(-1)?.task).toContain('git stash pop');
  },
);

test('its edits go to the gate though the provider rejected its last request', async () => {
  const model = await serveModel({ worker: { status: 400 } });
  const phase = work({ outside_agent: { command: `${ASK_ONCE}; echo a > a` }, verify: gate('test -f a') });
  exits(await withAgent(model, phase).run(), 0);
  const idle = withAgent(model, work({ outside_agent: { command: ASK_ONCE }, verify: gate('test -f a') }));
  exits(await idle.run(), 2);
  expect(stopOf(idle)).toBe('model_error');
});

test('one that only met refusals halts with the last of them', async () => {
  const command = ASK_ONCE.replace('messages:', 'n: 2, messages:');
  const project = withAgent(await serveModel(), work({ outside_agent: { command } }));
  expect(exits(await project.run(), 2).output).toContain('The gateway refused POST /v1/chat/completions: n could be');
});

test('backups and stray output inside its writes are dropped, and files that only look like them stay', async () => {
  const litter = 'sed -i.bak s/old/new/ src/a; cp src/a src/a.orig; echo > src/b; touch src/b.rej src/b~ src/nohup.out';
  const honest = 'mv src/c src/c.bak; echo > test/f; echo > test/f.orig; cp src/a src/a.backup; echo > src/lone.bak';
  const fields = { task: 'Keep a copy as a.backup.', writes: ['src/', 'test/'], verify: gate('grep new src/a') };
  const files = { 'workspace/src/a': 'old\n', 'workspace/src/c': 'c\n', 'workspace/test/t': 't\n' };
  const project = withAgent(
    await serveModel(),
    work({ ...fields, outside_agent: { command: `${litter}; ${honest}` } }),
    files,
  );
  exits(await project.run(), 0);
  const list = (folder: string) => fs.readdirSync(project.path(`workspace/${folder}`)).sort();
  expect(list('src')).toEqual(['a', 'a.backup', 'b', 'c.bak', 'lone.bak']);
  expect(list('test')).toEqual(['f', 'f.orig', 't']);
});

test('the summary says so when it exits with work in a stash', async () => {
  const command = 'echo new > a; git stash; echo b > b';
  const project = withAgent(await serveModel(), work({ outside_agent: { command }, verify: gate('test -f b') }));
  initRepository(project.path('workspace'), { a: 'old\n' });
  expect(exits(await project.run(), 0).output).toContain('left in git stash was no part of its attempt 1');
});

test('a token in its command is not printed', async () => {
  const token = `ghp_${'aB3dE6gH9'.repeat(4)}`;
  const [model, command] = [await serveModel(), `TOKEN=${token} touch a`];
  const project = withAgent(model, work({ outside_agent: { command } }));
  const { output } = exits(await project.run(), 0);
  expect(output).toMatch(/Agent "TOKEN=.*its task and the code that it reads/);
  expect(output).not.toContain(token);

  const plain = makeFolder();
  initRepository(plain.root, { a: 'a' });
  const flags = ['--model', 'm', '--base-url', model.url, '--agent-command', command];
  const examined = (await plain.cli('doctor', ...flags)).output;
  project.write({ 'config/tools.yaml': 'schema_version: 1\n' });
  const refused = (await project.run()).output;
  for (const text of [examined, refused]) expect(text).toContain('"TOKEN=[REDACTED-SECRET] touch a"');
});
