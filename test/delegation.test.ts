import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { answer, until } from './fixtures/cases.ts';
import { delegating, packet, packetOf, plan, plans, present, started, stopOf, workers } from './support/delegation.ts';
import { accept, done, serveModel, shell, verdict, write } from './support/model-server.ts';
import { exits, gate, makeFolder, type TestProject } from './support/project.ts';

test('packets run at once in their own forks, see only what they need, and land after the merged gate', async () => {
  const early: string[] = [];
  const model = await serveModel({
    orchestrator: plan(
      packet('a', { out_of_scope: ['SCOPE-a'], checks: ['test -e a && test ! -e b'] }),
      packet('b', { agent: 'bob' }),
      packet('c', { needs: ['a'], checks: ['test -e a && test ! -e b'] }),
    ),
    worker: async () => {
      await until(() => new Set(model.of('worker').map(packetOf)).size >= 2);
      return workers({ a: 'echo a > a; echo stray > stray' });
    },
    verifier: () => {
      early.push(...present(project, 'a', 'b', 'c'));
      return verdict();
    },
  });
  const project: TestProject = delegating(model, { verify: gate('cat a b c') });
  exits(await project.run(), 0);
  expect([early, present(project, 'a', 'b', 'c', 'stray')]).toEqual([[], ['a', 'b', 'c']]);
  expect(project.events('refusal')).toMatchObject([{ error: 'outside_declared_writes', packet: 'a' }]);
  const words = (id: string) =>
    model
      .of('worker')
      .find((request) => packetOf(request) === id)
      ?.task.match(/[A-Z]+-[abc]\b|the goal/g);
  expect(words('a')).toEqual(['TASK-a', 'ACCEPT-a', 'SCOPE-a', 'the goal']);
  expect(words('c')).toEqual(['TASK-c', 'ACCEPT-c', 'REPORT-a', 'the goal']);
  expect(model.of('verifier')).toHaveLength(4);
  expect(answer(await project.cli('ownership', 'b', '--agent', 'alice', '--json'), 0).owner).toBe('bob');
  exits(await project.cli('audit', project.runId()), 0);
  exits(await project.cli('report', project.runId()), 0);
});

test('each faulty plan is refused with its reason, and the corrected one runs', async () => {
  const one = (fields: object) => plan(packet('a', fields));
  const faulty = {
    cycle: plan(packet('a', { needs: ['b'] }), packet('b', { needs: ['a'] })),
    'unknown agent': one({ agent: 'judge' }),
    'no packet': one({ needs: ['ghost'] }),
    'Two packets': plan(packet('a'), packet('A')),
    overlap: plan(packet('a', { writes: ['src/'] }), packet('b', { writes: ['src/x'] })),
    'Too many': plan(packet('a'), packet('b'), packet('c')),
    'covers only': one({ writes: ['docs/'] }),
    'authority: ': one({ writes: ['src/guarded'] }),
    '\\.\\./a': one({ writes: ['../a'] }),
    acceptance: one({ acceptance: [] }),
    model: one({ model: 'larger' }),
    'a check is refused': one({ checks: ['touch a'] }),
  };
  const model = await serveModel({
    orchestrator: [...Object.values(faulty), one({ checks: ['cat a'] })],
    worker: [accept, write('a', 'a'), done()],
  });
  const project = delegating(
    model,
    { writes: ['a', 'b', 'src/'], max_packets: 2, verify: { protect: ['src/guarded'] } },
    { 'config/tools.yaml': { schema_version: 1, shell: { worker: ['cat'] } } },
  );
  exits(await project.run(), 0);
  expect(model.of('orchestrator').at(-1)?.results).toEqual(
    Object.keys(faulty).map((key) => expect.stringMatching(key)),
  );
  expect(started(project)).toEqual(['a']);
});

test('a packet check under an allowlist gets no shell', async () => {
  const model = await serveModel({
    orchestrator: plan(packet('a', { checks: ['cat ?'] })),
    worker: [accept, write('a', 'a'), done()],
  });
  const files = { 'config/tools.yaml': { schema_version: 1, shell: { worker: ['cat'] } } };
  const project = delegating(model, { max_replans: 0, verify: { max_attempts: 1 } }, files);
  exits(await project.run(), 2);
  expect(project.events('check')).toMatchObject([{ command: 'cat ?', passed: false }]);
});

test.each([
  ['a failed check', { checks: ['echo BROKEN; false'] }, verdict(), 'BROKEN'],
  ['an unmet claim', { acceptance: ['one', 'two'] }, verdict('met', 'unmet'), 'unmet'],
  ['an unanswered claim', { acceptance: ['one', 'two'] }, verdict('met'), 'Not passed: a'],
])('%s fails its packet', async (_name, fields, verifier, evidence) => {
  const model = await serveModel({ orchestrator: plan(packet('a', fields)), worker: workers(), verifier });
  const project = delegating(model, { max_replans: 0, verify: { max_attempts: 1 } });
  expect(exits(await project.run(), 2).stdout).toContain(evidence);
  expect([stopOf(project), present(project, 'a')]).toEqual(['gate_failed', []]);
});

test('the merged gate catches parts that pass alone, and the replan builds on them', async () => {
  const model = await serveModel({
    orchestrator: plans(plan(packet('a'), packet('b')), plan(packet('mend', { writes: ['b'], needs: ['b'] }))),
    worker: workers({ mend: 'rm b' }),
  });
  const project = delegating(model, { verify: gate('if cat a b; then echo CLASH; false; fi') });
  exits(await project.run(), 0);
  expect(model.of('orchestrator')[1]?.task).toMatch(/REPORT-a.*CLASH/s);
  expect([started(project).sort(), present(project, 'a', 'b')]).toEqual([['a', 'b', 'mend'], ['a']]);
});

test('the packets of a phase share its blast radius', async () => {
  const model = await serveModel({ orchestrator: plan(packet('a'), packet('b'), packet('c')), worker: workers() });
  const project = delegating(model, { blast_radius: { max_files_touched: 2 } });
  exits(await project.run(), 2);
  expect([stopOf(project), present(project, 'a', 'b', 'c')]).toEqual(['blast_radius', []]);
  expect(model.of('orchestrator')).toHaveLength(1);
});

const INSTALLED = { 'workspace/node_modules/dep/index.js': 'original\n' };

test('dependencies are shared, and a write to them does not last', async () => {
  const model = await serveModel({
    orchestrator: plan(packet('a')),
    worker: [
      accept,
      shell('echo changed > node_modules/dep/index.js'),
      shell('cat node_modules/dep/index.js > a'),
      done(),
    ],
  });
  const project = delegating(model, {}, INSTALLED);
  exits(await project.run(), 0);
  expect(['a', 'node_modules/dep/index.js'].map((name) => project.read(`workspace/${name}`))).toEqual([
    'original\n',
    'original\n',
  ]);
});

test.each([
  ['installed', INSTALLED],
  ['absent', {}],
])('with the network, %s dependencies change in a copy that later packets see', async (_name, files) => {
  const install = (id: string) => `mkdir -p node_modules/${id} && echo ${id} > node_modules/${id}/x`;
  const use = 'cat node_modules/a/x node_modules/b/x';
  const model = await serveModel({
    orchestrator: plan(packet('a'), packet('b'), packet('c', { needs: ['a', 'b'] })),
    worker: (request) =>
      packetOf(request) === 'c' ? workers({ c: `${use} > c` }) : [accept, shell(install(packetOf(request))), done()],
  });
  const project = delegating(model, { allow_network: true, max_replans: 0, verify: gate(use) }, files);
  exits(await project.run(), 0);
  expect(project.read('workspace/c')).toBe('a\nb\n');
  expect(present(project, 'node_modules/a', 'node_modules/b')).toEqual([]);
});

test("a check's own output stays out of the branch of `do`, and diff says where the work is", async () => {
  const model = await serveModel({ orchestrator: plan(packet('a')), worker: workers() });
  const { root, env, cli, write: save } = makeFolder();
  const sh = (command: string) => execFileSync('sh', ['-c', command], { cwd: root, env, encoding: 'utf8' });
  save({ readme: 'text' });
  sh('git init -q && git add . && git -c user.name=test -c user.email=test@example.test commit -qm Start');
  const flags = ['--model', 'm', '--base-url', model.url, '--check', 'echo ok > results.xml', '--json'];
  const { branch, run_id: id } = answer(await cli('do', 'the goal', ...flags), 0);
  expect(sh(`git diff --name-only HEAD ${branch}`)).toBe('a\n');
  expect(answer(await cli('diff', id, '--json'), 0).phases).toMatchObject([{ state: 'on_branch' }]);
});
