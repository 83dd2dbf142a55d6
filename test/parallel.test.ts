import { expect, test } from 'vitest';
import { answer, until } from './fixtures/cases.ts';
import { accept, done, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, modelsFor, type TestProject, work } from './support/project.ts';

const member = (name: string, fields: object = {}) => work({ name, task: name, parallel: 'g', ...fields });
const stops = (project: TestProject) =>
  Object.fromEntries(project.events('phase_done').map(({ phase, halt }) => [phase, halt?.stop ?? 'passed']));

test('members have their own folder and proofs, and only a failed one runs again', async () => {
  const model = await serveModel({ worker: ({ task }) => [accept, write('out', task), done()] });
  const phases = [member('left', { verify: gate('true') }), member('right', { verify: gate('test -e mended') })];
  const project = makeProject(model, phases);
  exits(await project.run(), 2);
  expect(stops(project)).toEqual({ left: 'passed', right: 'gate_failed' });
  for (const name of ['left', 'right']) expect(project.read(`workspace/.phases/${name}/out`)).toBe(name);
  expect(new Set(project.events('check').map(({ proof }) => proof)).size).toBe(2);
  project.write({ 'workspace/.phases/right/mended': '' });
  exits(await project.resume(), 0);
  expect(model.requests.filter(({ task }) => task === 'left')).toHaveLength(3);
});

test('overlapping writes are a warning in validate, and refuse the group when it is reached', async () => {
  const model = await serveModel();
  const project = makeProject(model, [
    { name: 'plan', task: 'Plan' },
    member('left', { writes: ['dist/'] }),
    member('right', { writes: ['DIST/a'] }),
  ]);
  expect(exits(await project.cli('validate', 'workflow.yaml'), 0).output).toContain('overlaps');
  expect(exits(await project.run(), 2).stdout).toContain('left: dist/ overlaps right: DIST/a');
  expect(stops(project)).toEqual({ plan: 'passed', left: 'write_conflict', right: 'write_conflict' });
  expect([model.of('worker'), project.has('workspace/.phases')]).toEqual([[], false]);
});

test('an invalid declaration is refused with its file and line', async () => {
  const text =
    'name: case\nphases:\n  - name: a\n    agent: alice\n    task: t\n    parallel: g\n    writes: ["*.ts"]\n';
  const project = makeProject(await serveModel(), [], { 'workflow.yaml': `schema_version: 1\n${text}` });
  expect(exits(await project.run(), 2).output).toMatch(/glob.*workflow\.yaml:8/);
});

test('writes binds tools and commands, and brackets in it are literal', async () => {
  const command = "mkdir -p 'app/[id]' app/i; touch 'app/[id]/page' app/i/page stray";
  const model = await serveModel({ worker: [accept, write('other', 'x'), shell(command), done()] });
  const project = makeProject(model, [member('left', { writes: ['app/[id]/'] })]);
  exits(await project.run(), 0);
  const present = (path: string) => project.has(`workspace/.phases/left/${path}`);
  expect(['other', 'stray', 'app/i', 'app/[id]/page'].filter(present)).toEqual(['app/[id]/page']);
  expect(project.events('refusal').map(({ error }) => error)).toEqual(Array(2).fill('outside_declared_writes'));
});

test('max_parallel members run at once, and no more', async () => {
  const model = await serveModel({
    worker: async () => {
      await until(() => model.requests.length >= 2);
      return done();
    },
  });
  const phases = ['a', 'b', 'c', 'd'].map((name) => member(name, { consent: false }));
  const project = makeProject(model, [], {
    'workflow.yaml': { schema_version: 1, name: 'c', max_parallel: 2, phases },
  });
  exits(await project.run(), 0);
  let running = 0;
  const counts = project
    .events()
    .map(({ kind }) => (running += { phase_start: 1, phase_done: -1 }[kind as never] ?? 0));
  expect(Math.max(...counts)).toBe(2);
});

test('the budget holds across members', async () => {
  const model = await serveModel({
    worker: ({ nth }) => [accept, { ...write('a', `${nth}`), usage: { output: 4000 } }],
  });
  const files = { 'config/models.yaml': modelsFor(model.url, {}, { max_tokens: 40_000 }) };
  const project = makeProject(model, [member('a'), member('b'), member('c')], files);
  exits(await project.run(), 2);
  expect(stops(project)).toEqual({ a: 'budget', b: 'budget', c: 'budget' });
  expect(model.billed.input + model.billed.output).toBeLessThanOrEqual(40_000);
});

test('Ctrl-C stops a member in a command and one in a request, and keeps one that has passed', async () => {
  let resumed = false;
  const model = await serveModel({
    worker: ({ task }) => {
      if (task === 'asks' && !resumed) return { raw: () => {} };
      return task === 'runs' ? [accept, shell('touch began; test -e go || sleep 600'), done()] : [accept, done()];
    },
  });
  const project = makeProject(model, [member('asks'), member('runs'), member('quick')]);
  const running = project.run();
  await until(() => project.has('workspace/.phases/runs/began') && stops(project).quick === 'passed');
  project.kill('SIGINT');
  exits(await running, 130);
  expect(project.has('workspace/.phases/runs/began')).toBe(false);
  resumed = true;
  project.write({ 'workspace/.phases/runs/go': '' });
  exits(await project.resume(), 0);
  expect(model.requests.filter(({ task }) => task === 'quick')).toHaveLength(2);
});

const POEM = { 'workspace/poem': 'one\ntwo\nthree\nfour\nfive\n' };

test('merging members start from the workspace, and their changes and claims land together', async () => {
  const edits = { left: 's/one/ONE/', right: 's/five/FIVE/' };
  const model = await serveModel({
    worker: ({ task }) => [accept, shell(`sed -i ${edits[task as 'left']} poem; touch ${task}`), done()],
  });
  const phases = [member('left', { merge: true }), member('right', { merge: true, agent: 'bob' })];
  const project = makeProject(model, phases, POEM);
  exits(await project.run(), 0);
  expect(project.read('workspace/poem')).toBe('ONE\ntwo\nthree\nfour\nFIVE\n');
  expect(answer(await project.cli('ownership', 'right', '--agent', 'alice', '--json'), 0).owner).toBe('bob');
  project.write({ 'workspace/poem': 'edited since' });
  exits(await project.resume(), 0);
  expect(project.read('workspace/poem')).toBe('edited since');
});

test('a conflict names its paths and lands nothing, and resume redoes one member on top of the other', async () => {
  const model = await serveModel({
    worker: ({ task }) => [accept, shell(`sed -i '1s/$/ ${task}/' poem; touch ${task}`), done()],
  });
  const project = makeProject(model, [member('left', { merge: true }), member('right', { merge: true })], POEM);
  expect(exits(await project.run(), 2).stdout).toMatch(/conflict.*\n\s+poem\n/);
  expect(Object.values(stops(project)).sort()).toEqual(['merge_conflict', 'passed']);
  expect(project.read('workspace/poem')).toBe(POEM['workspace/poem']);
  expect([project.has('workspace/left'), project.has('workspace/right')]).toEqual([false, false]);
  exits(await project.resume(), 0);
  expect(project.read('workspace/poem')).toMatch(/^one (left right|right left)\n/);
  expect(model.requests).toHaveLength(9);
});

test("a merge keeps the operator's edit, and a lane added meanwhile holds it back", async () => {
  const meddle = () => {
    project.write({ 'workspace/mine': 'typed', 'OWNERSHIP.yaml': { lanes: { operator: ['poem'] } } });
    return done();
  };
  const model = await serveModel({ worker: [accept, shell('echo six >> poem; touch new'), meddle] });
  const project: TestProject = makeProject(model, [member('left', { merge: true })], POEM);
  expect(exits(await project.run(), 2).stdout).toMatch(/\n\s+poem\n/);
  exits(await project.resume(), 0);
  expect(['poem', 'mine', 'new'].map((name) => project.read(`workspace/${name}`))).toEqual([
    POEM['workspace/poem'],
    'typed',
    '',
  ]);
});

test('members that pass alone and fail together land nothing, and resume redoes one on top of the other', async () => {
  const model = await serveModel({
    worker: ({ task }) => [accept, shell(`test -n "$(ls)" || echo taken > ${task}`), done()],
  });
  const fields = { merge: true, verify: gate('test $(ls | wc -l) = 1') };
  const project = makeProject(model, [member('left', fields), member('right', fields)]);
  const landed = () => ['left', 'right'].filter((name) => project.has(`workspace/${name}`));
  expect(exits(await project.run(), 2).stdout).toContain('on the merged result check "tests" fails');
  expect([Object.values(stops(project)).sort(), landed()]).toEqual([['merge_conflict', 'passed'], []]);
  exits(await project.resume(), 0);
  expect([landed().length, model.requests.length]).toEqual([1, 9]);
});
