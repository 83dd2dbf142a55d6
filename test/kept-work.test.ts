/** Unfinished work across replans, settings and goals, with a scripted model. */
import { expect, test } from 'vitest';
import { delegating, packet, packetOf, plan, plans, present, started, stopOf, workers } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, serveModel, shell, verdict, write } from './support/model-server.ts';
import { exits, gate, makeFolder } from './support/project.ts';

const failing = { checks: ['echo BROKEN; false'] };

test('edits go to whichever new packet may write them, and the rest stays out and in reach', async () => {
  const model = await serveModel({
    orchestrator: plans(
      plan(packet('one', { writes: ['d/', 'stray'], ...failing }), packet('two', failing)),
      plan(packet('left', { writes: ['d/e/x', 'two'] }), packet('right', { writes: ['d/y'] })),
    ),
    worker: workers({
      one: 'mkdir -p d/e; echo X > d/e/x; echo Y > d/y; echo STRAY > stray',
      left: 'true',
      right: 'true',
    }),
  });
  const project = delegating(model, { verify: { ...gate('cat d/e/x d/y two'), max_attempts: 1 } });
  const { stdout } = exits(await project.run(), 0);
  expect(stdout).toContain('leaves out unfinished edits to stray');
  expect(stdout).toMatch(/one +handed its edits on to left, right/);
  expect(present(project, 'd/e/x', 'd/y', 'two', 'stray')).toEqual(['d/e/x', 'd/y', 'two']);
  expect(model.of('orchestrator')[1]?.task).toMatch(/Unfinished edits.*\+STRAY/s);
  const told = model.of('worker').find((request) => packetOf(request) === 'right')?.task;
  expect(told).toMatch(/unfinished edits.*d\/y.*BROKEN/s);
  expect(told).not.toContain('- d/e/x');
  const diff = async (...only: string[]) => (await project.cli('diff', project.runId(), ...only)).stdout;
  expect(await diff()).toContain(`harnessie diff ${project.runId()} build/one`);
  expect(await diff()).not.toContain('+STRAY');
  expect(await diff('build/one')).toContain('+STRAY');
});

test('an edit that conflicts is shown to the worker, and the others are carried', async () => {
  const model = await serveModel({
    orchestrator: plans(
      plan(packet('old', { writes: ['f', 'g'], ...failing })),
      plan(packet('first', { writes: ['f'] }), packet('old', { writes: ['f', 'g'], needs: ['first'] })),
    ),
    worker: ({ task }) =>
      workers({ first: 'echo NEW > f', old: task.includes('conflict') ? 'true' : 'echo OLD | tee f g' }),
  });
  const project = delegating(model, { verify: { ...gate('true'), max_attempts: 1 } });
  exits(await project.run(), 0);
  expect(['f', 'g'].map((name) => project.read(`workspace/${name}`))).toEqual(['NEW\n', 'OLD\n']);
  expect(model.of('worker').at(-1)?.task).toMatch(/that conflict.*\+OLD/s);
});

test('a worker gets a path from the orchestrator with its edits kept, and no replan is used', async () => {
  const ask = (path: string) => call('request_paths', { paths: [path], reason: 'NEEDED' });
  const model = await serveModel({
    orchestrator: plans(plan(packet('a')), plan(packet('a', { writes: ['a', 'b'] }))),
    worker: ({ task }) =>
      task.includes('unfinished edits')
        ? [accept, write('b', 'B'), done()]
        : [accept, write('a', 'A'), write('b', 'B'), ask('beyond'), ask('b')],
  });
  const project = delegating(model, { max_replans: 0, writes: ['a', 'b'], verify: gate('cat a b') });
  exits(await project.run(), 0);
  expect(project.events('refusal').map(({ detail }) => detail)).toEqual([
    expect.stringContaining('call request_paths'),
    expect.stringContaining('cannot grant'),
  ]);
  expect(project.events('paths_decided')).toMatchObject([{ packet: 'a', granted: ['b'], refused: [] }]);
  expect(model.of('orchestrator')[1]?.task).toMatch(/NEEDED.*added to its writes: b/s);
});

test('a packet that only asked for paths is not said to have failed', async () => {
  const model = await serveModel({
    orchestrator: plans(plan(packet('a')), { status: 401 }),
    worker: [accept, call('request_paths', { paths: ['b'], reason: 'NEEDED' })],
  });
  const project = delegating(model, { writes: ['a', 'b'] });
  expect(exits(await project.run(), 2).stdout).toContain('· a  asked for more paths');
});

test('a declined packet is not offered again until the operator has had a say', async () => {
  const decline = call('decline_task', { reason: 'NO', counter_proposal: 'OTHER' });
  const model = await serveModel({
    orchestrator: plan(packet('a')),
    worker: ({ nth }) => (nth < 3 ? [accept, write('a', 'HALF'), decline] : [accept, done()]),
  });
  const project = delegating(model, { verify: gate('cat a') });
  exits(await project.run(), 2);
  expect([stopOf(project), started(project)]).toEqual(['declined', ['a']]);
  expect((await project.cli('diff', project.runId())).stdout).toContain('+HALF');
  exits(await project.cli('answer', project.runId(), 'build', '--reply', 'GO'), 0);
  exits(await project.resume(), 0);
  expect(project.read('workspace/a')).toBe('HALF');
});

const CHECK = 'node --test test/*.test.js';
const testOf = (n: number) =>
  `require('node:test')('n', () => require('assert').equal(require('../src/lib.js').n, ${n}));\n`;
const FIX = write('src/lib.js', 'exports.n = 2;\n');

async function doIt(script: Record<string, Play>, ...flags: string[]) {
  const model = await serveModel({ verifier: verdict(), ...script });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { 'src/lib.js': 'exports.n = 1;\n', 'test/a.test.js': testOf(1) });
  const cli = async (...args: string[]) => JSON.parse((await folder.cli(...args, '--json')).stdout);
  const first = await cli('do', 'Two', '--model', 'm', '--base-url', model.url, ...flags);
  return { model, git, cli, first, id: first.run_id };
}

const exam = call('submit_exam', {
  claims: ['n is two'],
  probes: [{ claim: 1, command: `node -p "require('./src/lib.js').n"`, expect: '2' }],
});

test('a changed goal keeps passed and unfinished work, and gets a new exam', async () => {
  const both = (checks: string[]) => plan(packet('a'), packet('fix', { writes: ['src/'], checks }));
  const { model, git, cli, first, id } = await doIt(
    {
      examiner: exam,
      orchestrator: ({ task, nth }) => (task.startsWith('Other') ? both([]) : [both(['false']), done('No.')][nth]),
      worker: (request) => {
        if (request.task.includes('Other')) return [accept, done()];
        return packetOf(request) === 'a' ? workers() : [accept, FIX, done()];
      },
    },
    '--check',
    'true',
  );
  expect(first.status).toBe('needs_human');
  const { branch } = await cli('resume', id, '--goal', 'Other');
  expect(git('diff', '--name-only', 'HEAD', branch).trim().split('\n')).toEqual(['a', 'src/lib.js']);
  expect(model.of('examiner')).toHaveLength(2);
  expect(model.of('worker').filter(({ task, step }) => task.includes('Other') && step === 0)).toHaveLength(2);
});

test('a refused change to a test is in no commit, and does not land once the originals pass', async () => {
  const commands = {
    bend: `echo 'exports.n = 2;' > src/lib.js; sed -i 's/equal(/notEqual(/; s/, 1/, 7/' test/a.test.js`,
    half: `echo 'exports.n = 1; exports.m = 2;' > src/lib.js`,
    undo: `sed -i 's/notEqual(/equal(/; s/, 7/, 1/' test/a.test.js`,
  };
  const writes = ['src/', 'test/'];
  const { model, git, cli, id } = await doIt(
    {
      orchestrator: plans(
        plan(packet('bend', { writes }), packet('a')),
        plan(packet('half', { writes })),
        plan(packet('undo', { writes })),
      ),
      worker: (request) => [accept, shell(commands[packetOf(request)] ?? 'echo a > a'), done()],
    },
    '--check',
    CHECK,
    '--no-exam',
  );
  const [{ ref }] = (await cli('inbox')).items;
  await cli('deny', id, ref);
  const { branch } = await cli('resume', id);
  expect(model.of('worker').at(-1)?.task).toContain('that the operator refused');
  expect(git('log', '--format=', '--name-only', `HEAD..${branch}`)).not.toContain('test/');
  expect(git('show', `${branch}:src/lib.js`)).toContain('m = 2');
});

test.each([
  ['passes', 'true', 0],
  ['fails', 'test -e more', 3],
])('kept work is judged again under new settings first, and %s', async (_, check, turns) => {
  const model = await serveModel({
    examiner: call('submit_exam', { claims: ['a is there'], probes: [{ claim: 1, command: 'cat a', expect: 'a' }] }),
    orchestrator: plan(packet('a', { writes: ['a', 'more'] })),
    worker: ({ task }) => workers(task.includes('test -e more') ? { a: 'touch more' } : {}),
    verifier: verdict(),
  });
  const verify = (command: string) => ({ ...gate(command), verifier: 'judge', evidence: true, max_attempts: 1 });
  const project = delegating(model, { max_replans: 0, verify: verify('false') });
  exits(await project.run(), 2);
  const before = model.of('worker').length;
  const file = 'workflow.yaml';
  project.write({ [file]: project.read(file).replace('"false"', JSON.stringify(check)) });
  exits(await project.resume(), 0);
  expect(model.of('worker').length - before).toBe(turns);
  expect([model.of('orchestrator').length, model.of('examiner').length]).toEqual([1, 1]);
  expect(project.read('workspace/a')).toBe('a\n');
});
