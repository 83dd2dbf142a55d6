/** Each kind of phase, on three workers that share no folder with each other or the client. The model is scripted. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { answer } from '../fixtures/cases.ts';
import { packet, packetOf, plan, workers } from '../support/delegation.ts';
import { initRepository } from '../support/git-fixture.ts';
import { accept, call, done, type Play, type SeenRequest, shell, write } from '../support/model-server.ts';
import { exits, gate, makeFolder, work } from '../support/project.ts';
import { voyagePhase } from '../support/voyage.ts';
import { listTree, makeLatch, openCluster, until } from './cluster.ts';
import { sql } from './servers.ts';

const cluster = await openCluster();
const there = cluster.flags();
const IGNORE = { '.harnessieignore': '.env\n' };

async function setUp(phases: object[], files: Record<string, string | object> = {}) {
  const project = cluster.project(phases, files);
  await cluster.pool(project);
  return project;
}

test('a delegated run ends with the tree of one process, and every reader works on it', async () => {
  const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
  const commands = {
    a: 'mkdir -p a/empty; printf "\\0\\377" > a/binary; ln -s binary a/link; chmod 755 a/binary',
    b: 'rm b',
    g: 'cat a/binary c > g',
  };
  const model = await cluster.serve({
    orchestrator: plan(
      packet('a', { writes: ['a/'] }),
      ...ids.slice(1).map((id) => packet(id)),
      packet('g', { needs: ['a', 'c'], checks: ['test -s g && test ! -e d'] }),
    ),
    worker: async () => {
      await until(() => new Set(model.of('worker').map(packetOf)).size >= ids.length);
      return workers(commands);
    },
  });
  const phases = [{ name: 'build', mode: 'delegate', task: '{goal}', verify: gate('cat c d e f g kept') }];
  const files = { 'workspace/b': 'old', 'workspace/kept': 'kept', 'workspace/.env': 'UNREADABLE=1', ...IGNORE };
  const [project, alone] = [await setUp(phases, files), cluster.project(phases, files)];
  exits(await project.run(...there), 0);
  exits(await alone.run(), 0);
  expect(listTree(project.path('workspace'))).toEqual(listTree(alone.path('workspace')));
  expect(project.read('OWNERSHIP.yaml')).toBe(alone.read('OWNERSHIP.yaml'));
  expect(new Set(project.events('job_started').map(({ worker }) => worker)).size).toBe(3);
  expect(project.events()).toEqual(await cluster.events(project));
  const leaked = "SELECT 1 FROM harnessie.objects WHERE position('UNREADABLE' IN content) > 0";
  expect(await sql(cluster.postgres.address, leaked)).toEqual([]);

  const id = project.runId();
  const { stdout: diff } = exits(await project.cli('diff', id), 0);
  expect(diff).toContain('+d');
  // A machine that has never seen the run, and then one that has no database.
  const [stranger, offline] = [cluster.enrol(makeFolder()), makeFolder()];
  expect(exits(await stranger.cli('export', id, offline.root), 0).stdout).toContain(`runs/${id}`);
  expect(exits(await stranger.cli('export', id, offline.root), 2).stderr).toContain('exists');
  for (const reader of [stranger, offline]) {
    expect(answer(await reader.cli('report', id, '--json'), 0).status).toBe('passed');
    expect(answer(await reader.cli('audit', id, '--json'), 0).seal).toBe('closed');
    expect(exits(await reader.cli('diff', id), 0).stdout).toBe(diff);
  }
  expect(offline.read(`runs/${id}/journal.jsonl`)).toContain('phase:build');
  expect(offline.read(`runs/${id}/${project.events('check').at(-1).proof}`)).toContain('kept');

  await sql(cluster.postgres.address, "UPDATE harnessie.events SET line = replace(line, 'the goal', 'the gaol')");
  expect((await cluster.enrol(makeFolder()).cli('audit', id)).code).toBe(1);
  expect(exits(await project.resume(), 2).stderr).toContain('cannot be trusted');
});

test('do makes its branch, and keeps the files that no worker may read', async () => {
  await cluster.serve({
    orchestrator: plan(packet('five', { writes: ['index.js'] })),
    worker: workers({ five: 'echo "module.exports = 5" > index.js' }),
  });
  const repository = cluster.enrol(makeFolder());
  repository.write({ 'index.js': 'module.exports = 0', '.env': 'A=1', ...IGNORE });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: repository.root,
      env: repository.env,
      encoding: 'utf8',
    }).trim();
  for (const args of [
    ['init', '-qb', 'main'],
    ['add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    git(...args);
  const [queue, models] = [cluster.newQueue(), ['--model', 'm', '--base-url', cluster.url]];
  await cluster.worker(repository, { queue, flags: [...models, '--namespace', 'other'] });
  repository.env.TEMPORAL_NAMESPACE = 'other';
  const flags = [...models, ...cluster.flags(queue), '--check', 'grep 5 index.js', '--review-plan', '--json'];
  const { run_id: id } = answer(await repository.cli('do', 'Export five', ...flags), 2);
  exits(await repository.cli('approve-plan', id), 0);
  const { branch } = answer(await repository.cli('resume', id, '--json'), 0);
  expect(git('diff', '--name-status', 'main', branch)).toBe('M\tindex.js');
  expect(git('status', '--porcelain')).toBe('');
  exits(await repository.cli('audit', id), 0);
});

test("a follow-up rewrites its run's test under that run's probes", async () => {
  const change = (n: number) => [
    accept,
    write('index.js', `exports.n = ${n};`),
    write(
      'n.test.js',
      `require('node:test')('is ${n}', () => require('assert').ok(require('./index.js').n === ${n}));`,
    ),
    done(),
  ];
  const probes = [{ claim: 1, command: `node -p "require('./index.js').n > 0"`, expect: 'true' }];
  await cluster.serve({
    orchestrator: plan(packet('n', { writes: ['index.js', 'n.test.js'] })),
    examiner: ({ nth }) => (nth === 0 ? call('submit_exam', { claims: ['n is positive'], probes }) : done()),
    worker: ({ task }) => change(task.includes('> Five') ? 6 : 5),
  });
  const repository = cluster.enrol(makeFolder());
  const { git } = initRepository(repository.root, { 'index.js': '' });
  const [queue, models] = [cluster.newQueue(), ['--model', 'm', '--base-url', cluster.url]];
  await cluster.worker(repository, { queue, flags: models });
  const flags = [...cluster.flags(queue), '--json'];
  const { branch } = answer(await repository.cli('do', 'Five', ...models, '--check', 'node --test', ...flags), 0);
  const { run_id: id } = answer(await repository.cli('do', 'Six', '--from', 'last', '--review-plan', ...flags), 2);
  exits(await repository.cli('approve-plan', id), 0);
  exits(await repository.cli('resume', id), 0);
  expect(git('show', `${branch}:index.js`)).toBe('exports.n = 6;');
  expect(exits(await repository.cli('audit', id), 0).stdout).toMatch(/probe_run.*probe=1 +passed=true/);
});

const member = (name: string, fields: object = {}) => work({ name, task: name, parallel: 'g', ...fields });

test("members' folders come back, and neither the operator's edits nor an earlier run's files are lost", async () => {
  const model = await cluster.serve({ worker: ({ task }) => [accept, shell(`echo ${task} > out`), done()] });
  const after = work({ name: 'after', task: 'after', verify: gate('cat .phases/left/out .phases/right/out') });
  const project = await setUp([member('left'), member('right', { verify: gate('test -e mended') }), after], {
    'workspace/.phases/left/earlier': 'x',
  });
  exits(await project.run(...there), 2);
  expect(project.read(`workspace/.phases/left.before-${project.runId()}/earlier`)).toBe('x');
  expect(project.read('workspace/.phases/right/out')).toBe('right\n');
  project.write({ 'workspace/.phases/right/mended': '', 'workspace/.phases/left/mine': '' });
  exits(await project.resume(), 0);
  expect(fs.readdirSync(project.path('workspace/.phases/left')).sort()).toEqual(['mine', 'out']);
  expect(fs.readdirSync(project.path('workspace/.phases/right')).sort()).toEqual(['mended', 'out']);
  expect(model.requests.filter(({ task }) => task === 'left')).toHaveLength(3);
});

test('a member that was cancelled goes on with its files', async () => {
  const latch = makeLatch();
  const model = await cluster.serve({ worker: [accept, write('out', 'x'), () => latch.opened.then(() => done())] });
  const project = await setUp([member('left', { verify: gate('test -e out') }), member('right')]);
  const running = project.run(...there);
  await until(() => model.requests.filter(({ step }) => step === 2).length === 2);
  project.kill('SIGINT');
  exits(await running, 130);
  expect(project.read('workspace/.phases/left/out')).toBe('x');
  latch.open();
  exits(await project.resume(), 0);
});

test("merged members land beside the operator's edits, and a conflict with those holds the work back", async () => {
  const latch = makeLatch();
  const model = await cluster.serve({
    worker: ({ task }) => latch.opened.then(() => [accept, shell(`echo ${task} > ${task}`), done()]),
  });
  const project = await setUp(['left', 'right'].map((name) => member(name, { merge: true, verify: gate('true') })));
  const running = project.run(...there);
  await until(() => model.requests.length === 2);
  project.write({ 'workspace/mine': 'mine', 'workspace/left': 'mine' });
  latch.open();
  expect(exits(await running, 2).output).toContain('conflict');
  expect([project.read('workspace/left'), project.has('workspace/right')]).toEqual(['mine', false]);
  fs.rmSync(project.path('workspace/left'));
  exits(await project.resume(), 0);
  expect(['left', 'right', 'mine'].map((name) => project.read(`workspace/${name}`))).toEqual([
    'left\n',
    'right\n',
    'mine',
  ]);
  expect(model.requests).toHaveLength(6);
});

test('a maiden voyage is staged on the client, sent back, and approved for later runs', async () => {
  const model = await cluster.serve({ worker: [accept, shell('echo new >> made.txt'), done()] });
  const phases = [work({ name: 'first', task: 'First' }), voyagePhase(), { name: 'last', task: 'Last' }];
  const project = await setUp(phases, { 'workspace/.env': 'A=1', ...IGNORE });
  const flags = [...there, '--setup', 'mkdir node_modules'];
  exits(await project.run(...flags), 2);
  const id = project.runId();
  expect(project.read(`${project.events('maiden_proposed')[0].staged_workspace}/made.txt`)).toBe('new\nnew\n');
  expect(exits(await project.cli('diff', id, 'build'), 0).stdout).toContain('+new');
  exits(await project.resume(), 2);
  expect([project.read('workspace/made.txt'), model.requests.length]).toEqual(['new\n', 6]);
  exits(await project.cli('reject-maiden', id, 'build', '--feedback', 'AGAIN'), 0);
  exits(await project.resume(), 2);
  expect(model.requests.at(-1)?.task).toContain('AGAIN');
  exits(await project.cli('approve-maiden', id, 'build'), 0);
  exits(await project.resume(), 0);
  expect([project.read('workspace/made.txt'), project.read('workspace/.env')]).toEqual(['new\nnew\n', 'A=1']);
  exits(await project.cli('audit', id), 0);
  exits(await project.run(...flags), 0);
  expect(project.events('maiden_proposed')).toEqual([]);
});

test('a split panel waits for a person, whose decision reaches the workers and the export', async () => {
  const panellist: Play = ({ task, system }: SeenRequest) => {
    if (task.includes('Act on:')) return done();
    if (task.includes('## Position of')) return done(JSON.stringify({ objections: [] }));
    return done(JSON.stringify({ stance: system.includes('You are bob') ? 'oppose' : 'recommend', summary: 'Mine' }));
  };
  const model = await cluster.serve({ orchestrator: panellist });
  const project = await setUp([
    { name: 'decide', mode: 'adversarial', task: 'Decide: {goal}', positions: [{ agent: 'alice' }, { agent: 'bob' }] },
    { name: 'wrap', task: 'Act on: {decide}' },
  ]);
  exits(await project.run(...there), 2);
  const [id, asked] = [project.runId(), model.requests.length];
  expect(exits(await project.cli('inbox'), 0).stdout).toContain('arbitrate');
  exits(await project.cli('arbitrate', id, 'decide', '--decision', 'TAKE-THE-FIRST'), 0);
  const offline = makeFolder();
  exits(await project.cli('export', id, offline.root), 0);
  expect(offline.read(`runs/${id}/decisions/DR-decide.md`)).toContain('TAKE-THE-FIRST');
  exits(await project.resume(), 0);
  expect(model.requests.slice(asked).map(({ task }) => task)).toEqual([expect.stringContaining('TAKE-THE-FIRST')]);
  exits(await project.cli('audit', id), 0);
  exits(await project.resume('--goal', 'another question'), 2);
  expect(fs.readdirSync(project.path(`runs/${id}/decisions`))).toHaveLength(2);
  exits(await project.cli('audit', id), 0);
});

const FACT = '---\nsource: me\nverified: 2020-01-01\nverify_by: 2099-01-01\n---\n\n# Old\n\nSEEDED\n';
const MEMORY = { 'memory/MEMORY.md': '- [Old](facts/old.md) `lesson`\n', 'memory/facts/old.md': FACT };
const expire = call('expire_fact', { slug: 'old', reason: 'stale' });

test('facts reach later jobs and the client, and a call that needs approval waits in the inbox', async () => {
  const model = await cluster.serve({
    worker: [
      accept,
      call('recall_facts', { query: 'old' }),
      call('save_fact', { title: 'New', body: 'LEARNT' }),
      expire,
      done(),
    ],
    orchestrator: [call('recall_facts', { query: 'new' }), done()],
  });
  const project = await setUp([work({ verify: { memory_lint: true } }), { name: 'sum', task: 'Sum.' }], MEMORY);
  exits(await project.run(...there), 0);
  expect(model.of('worker')[2]?.last).toContain('SEEDED');
  expect(model.of('orchestrator')[1]?.last).toContain('LEARNT');
  expect(project.read('memory/facts/new.md')).toContain(`source: run ${project.runId()}, agent alice\n`);
  expect(project.read('memory/MEMORY.md')).toMatch(/old\.md.*new\.md|new\.md.*old\.md/s);
  const [{ ref }] = answer(await project.cli('inbox', '--json'), 0).items;
  exits(await project.cli('approve', project.runId(), ref), 0);
  expect(project.has('memory/facts/old.md')).toBe(false);
  exits(await project.cli('audit', project.runId()), 0);
});

test("the client's approval policy binds the workers", async () => {
  await cluster.serve({ worker: [accept, expire, done()] });
  const project = await setUp([work()], {
    ...MEMORY,
    'p.yaml': { schema_version: 1, allow: [{ tool: 'expire_fact' }] },
  });
  exits(await project.run(...there, '--approval-policy', 'p.yaml'), 0);
  expect(project.events('approval_granted')).toMatchObject([{ source: 'policy-file' }]);
  expect(project.has('memory/facts/old.md')).toBe(false);
});

test('the set-up command gives each worker its dependencies, and never runs what an agent wrote', async () => {
  await cluster.serve({ worker: [accept, shell('echo "echo agent > node_modules/tool" >> install.sh'), done()] });
  const project = await setUp([work({ verify: gate('test -e mended && grep operator node_modules/tool') })], {
    'workspace/install.sh': 'echo BROKEN-SETUP; exit 3\n',
  });
  expect(exits(await project.run(...there, '--setup', 'sh install.sh'), 2).output).toContain('BROKEN-SETUP');
  project.write({ 'workspace/install.sh': 'mkdir node_modules; echo operator > node_modules/tool\n' });
  exits(await project.resume(), 2);
  expect(project.read('workspace/install.sh')).toContain('agent');
  project.write({ 'workspace/mended': '' });
  exits(await project.resume(), 0);
  expect(project.has('workspace/node_modules/tool')).toBe(false);
});
