import { expect, test } from 'vitest';
import { delegating, packet, packetOf, plan, plans, present, started, stopOf, workers } from './support/delegation.ts';
import { call, done, serveModel, verdict } from './support/model-server.ts';
import { exits, gate, type TestProject } from './support/project.ts';

test('a decline and a failure go back with their evidence, and passed work is kept', async () => {
  const after = packet('after', { needs: ['no'] });
  const model = await serveModel({
    orchestrator: plans(
      plan(packet('a'), packet('no'), packet('bad', { checks: ['echo BROKEN; false'] }), after),
      plan(packet('a'), packet('b', { needs: ['a'], checks: ['cat a'] })),
    ),
    worker: (request) => (packetOf(request) === 'no' ? call('decline_task', { reason: 'OBJECTION' }) : workers()),
  });
  const project = delegating(model, { verify: gate('cat a b') });
  exits(await project.run(), 0);
  expect(model.of('orchestrator')[1]?.task).toMatch(/REPORT-a.*OBJECTION.*BROKEN.*TASK-after/s);
  expect(started(project).sort()).toEqual(['a', 'b', 'bad', 'no']);
  expect(present(project, 'a', 'b', 'bad')).toEqual(['a', 'b']);
  const heading = async (id: string) => (await project.cli('diff', project.runId(), `build/${id}`)).stdout;
  expect(await heading('a')).toContain('build/a: landed');
  expect(await heading('bad')).toContain('build/bad: not landed');
});

test('a passed packet that now follows a new one runs again, so the order of the plan holds', async () => {
  const b = packet('b', { needs: ['a'] });
  const model = await serveModel({
    orchestrator: plans(
      plan(packet('a'), b),
      plan(packet('a', { task: 'again', writes: ['x'] }), b, packet('c', { needs: ['b'], writes: ['x'] })),
    ),
    worker: ({ task }) => workers(task.includes('again') ? { a: 'echo a > x' } : { c: 'echo c >> x' }),
  });
  const project = delegating(model, { verify: gate('cat x') });
  exits(await project.run(), 0);
  expect(project.read('workspace/x')).toBe('a\nc\n');
});

test('replans are bounded, and resume plans again on the passed work', async () => {
  const failing = plan(packet('a'), packet('bad', { checks: ['false'] }));
  const model = await serveModel({ orchestrator: plans(failing, failing, plan(packet('b'))), worker: workers() });
  const project = delegating(model, { max_replans: 1, verify: gate('true') });
  exits(await project.run(), 2);
  expect([stopOf(project), model.of('orchestrator').length, present(project, 'a')]).toEqual(['gate_failed', 2, []]);
  expect(exits(await project.cli('diff', project.runId()), 0).stdout).toContain('+a');
  exits(await project.resume(), 0);
  expect(started(project).sort()).toEqual(['a', 'b', 'bad', 'bad']);
  expect(present(project, 'a', 'b')).toEqual(['a', 'b']);
});

test('a breach waits for the operator, and loses no passed packet', async () => {
  const model = await serveModel({
    orchestrator: plans(plan(packet('a'), packet('big', { needs: ['a'], writes: ['big/'] })), plan(packet('b'))),
    worker: workers({ big: 'mkdir big; touch big/1 big/2 big/3 big/4' }),
  });
  const project = delegating(model, { blast_radius: { max_files_touched: 3 } });
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('blast_radius');
  exits(await project.resume(), 0);
  expect(present(project, 'a', 'b', 'big')).toEqual(['a', 'b']);
});

test('the same failure twice halts, and names the baseline that the orchestrator was shown', async () => {
  const model = await serveModel({ orchestrator: ({ nth }) => plan(packet(`p${nth}`)), worker: workers() });
  const verify = gate('echo ROTTEN after $(date +%N)ms; false');
  const project = delegating(model, { baseline: true, max_replans: 5, verify });
  expect(exits(await project.run(), 2).stdout).toContain('the baseline failed that way');
  expect([stopOf(project), started(project)]).toEqual(['same_failure', ['p0', 'p1']]);
  expect(model.of('orchestrator')[0]?.task).toMatch(/ROTTEN after \d/);
});

test('a tree that the verifier refused is not put to it again', async () => {
  const model = await serveModel({
    orchestrator: plan(packet('a')),
    worker: workers(),
    verifier: ({ nth }) => verdict(nth === 1 ? 'unmet' : 'met'),
  });
  const project = delegating(model);
  exits(await project.run(), 2);
  expect([model.of('verifier').length, present(project, 'a')]).toEqual([2, []]);
});

test('an orchestrator that gives no plan passes nothing', async () => {
  const project = delegating(await serveModel({ orchestrator: done('CANNOT') }));
  expect(exits(await project.run(), 2).stdout).toContain('CANNOT');
  expect(stopOf(project)).toBe('no_plan');
});

test('each plan waits for review, and a rejection uses no replan', async () => {
  const model = await serveModel({ orchestrator: plans(plan(packet('a')), plan(packet('b'))), worker: workers() });
  const project = delegating(model, { review_plan: true, max_replans: 0 });
  expect(exits(await project.run(), 2).stdout).toContain('approve-plan');
  const saved = project.read(`runs/${project.runId()}/proofs/build/plan-1/plan.json`);
  expect(JSON.parse(saved)).toMatchObject([{ id: 'a' }]);
  exits(await project.resume(), 2);
  exits(await project.cli('reject-plan', project.runId(), '--feedback', 'SMALLER'), 0);
  exits(await project.cli('approve-plan', project.runId()), 2);
  exits(await project.resume(), 2);
  expect([started(project), model.of('orchestrator')[1]?.task]).toEqual([[], expect.stringContaining('SMALLER')]);
  exits(await project.cli('approve-plan', project.runId()), 0);
  exits(await project.resume(), 0);
  expect(present(project, 'a', 'b')).toEqual(['b']);
});

/** A run of one packet, in which the operator writes files during each verdict. */
async function meddle(files: (nth: number) => Record<string, string | object>, fields: object = {}) {
  const verifier = ({ nth }: { nth: number }) => {
    project.write(files(nth));
    return verdict();
  };
  const model = await serveModel({ orchestrator: plan(packet('a')), worker: workers(), verifier });
  const project: TestProject = delegating(model, fields, { 'workspace/a': 'old\n' });
  return { model, project, result: await project.run() };
}

test("the operator's edit during the merged gate is kept, and judged before anything lands", async () => {
  const edit = (nth: number) => (nth === 1 ? { 'workspace/mine': 'typed' } : undefined) ?? {};
  const kept = await meddle(edit);
  exits(kept.result, 0);
  expect(['a', 'mine'].map((name) => kept.project.read(`workspace/${name}`))).toEqual(['a\n', 'typed']);
  const breaking = await meddle(edit, { max_replans: 0, verify: gate('test ! -e mine') });
  exits(breaking.result, 2);
  expect(breaking.project.read('workspace/a')).toBe('old\n');
});

test.each([
  ['edit', { 'workspace/a': 'typed\n' }, { 'workspace/a': 'old\n' }],
  ['lane', { 'OWNERSHIP.yaml': { lanes: { operator: ['a'] } } }, { 'OWNERSHIP.yaml': { lanes: { operator: [] } } }],
])('a conflicting %s holds the work back until it is moved aside', async (_name, change, undo) => {
  const { project, result } = await meddle((nth) => (nth === 0 ? change : {}));
  exits(result, 2);
  expect(stopOf(project)).toBe('merge_conflict');
  expect(project.read('workspace/a')).not.toBe('a\n');
  project.write(undo);
  exits(await project.resume(), 0);
  expect([project.read('workspace/a'), started(project)]).toEqual(['a\n', ['a']]);
});

test('a workspace that never rests stops the judging', async () => {
  const { model, project, result } = await meddle((nth) => (nth < 4 ? { 'workspace/log': `${nth}` } : {}));
  expect(exits(result, 2).stdout).toContain('changed each time');
  expect(model.of('verifier')).toHaveLength(4);
  exits(await project.resume(), 0);
});
