import fs from 'node:fs';
import { expect, test } from 'vitest';
import { answer, shareFolder, until } from './fixtures/cases.ts';
import { accept, done, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, work } from './support/project.ts';

/** A run that is inside a command which has added a line to `tally`, and waits there until `release`. */
async function startCommand(fields: object = {}) {
  const model = await serveModel({
    worker: [
      accept,
      write('earlier', 'kept'),
      () => shell(`echo mark >> tally; until test -e ${shared}/go; do sleep 0.05; done`),
      done(),
    ],
  });
  const project = makeProject(model, [work(fields)]);
  const shared: string = shareFolder(project);
  const running = project.run();
  await until(() => project.has('workspace/tally') && project.read('workspace/tally') !== '');
  return { model, project, running, release: () => fs.writeFileSync(`${shared}/go`, '') };
}

test.each([
  ['SIGKILL', null],
  ['SIGINT', 130],
] as const)('after %s in a command, no turn and no effect is repeated', async (signal, code) => {
  const { model, project, running, release } = await startCommand();
  project.kill(signal);
  expect((await running).code).toBe(code);
  project.write({ 'workspace/mine': 'typed meanwhile' });
  release();
  exits(await project.resume(), 0);
  expect(project.read('workspace/tally')).toBe('mark\n');
  expect(project.read('workspace/earlier')).toBe('kept');
  expect(model.requests.map(({ step }) => step)).toEqual([0, 1, 2, 3]);
  // After a kill nothing tells the operator's edit from the command's, so it is set aside.
  const folder = signal === 'SIGKILL' ? project.events('workspace_restored')[0].saved : 'workspace';
  expect(project.read(`${folder}/mine`)).toBe('typed meanwhile');
  exits(await project.cli('audit', project.runId()), 0);
});

test.each([
  ['rerun', 'exit=0'],
  ['skip', 'was not run again'],
])('an interrupted networked command waits for --interrupted %s', async (action, reply) => {
  const { model, project, running, release } = await startCommand({ allow_network: true });
  project.kill();
  await running;
  release();
  expect(exits(await project.resume(), 2).stdout).toContain('--interrupted');
  expect(project.events('run_refused')).toMatchObject([{ halt: { stop: 'outcome_unknown' } }]);
  exits(await project.resume('--interrupted', action), 0);
  expect(model.requests.at(-1)?.last).toContain(reply);
});

test('a new goal does not get past an undecided call', async () => {
  const { model, project, running, release } = await startCommand({ allow_network: true });
  project.kill();
  await running;
  release();
  expect(exits(await project.resume('--goal', 'anew'), 2).stdout).toContain('--interrupted');
  expect(model.requests).toHaveLength(3);
});

test('a second process is kept out of the run and of its workspace', async () => {
  const { project, running, release } = await startCommand();
  expect(answer(await project.resume('--json'), 2).error.code).toBe('run.busy');
  expect(answer(await project.run('--json'), 2).error.code).toBe('workspace.busy');
  release();
  exits(await running, 0);
  expect(project.read('workspace/tally')).toBe('mark\n');
});

test("the operator's edit during a pause is adopted, logged and checked", async () => {
  const model = await serveModel({
    worker: [accept, write('poem', 'draft'), ({ nth }) => (nth === 2 ? { status: 401 } : done())],
  });
  const project = makeProject(model, [work({ verify: gate('grep -q polished poem') })]);
  exits(await project.run(), 2);
  project.write({ 'workspace/poem': 'polished' });
  exits(await project.resume(), 0);
  expect(project.events('workspace_adopted').at(-1)).toMatchObject({ changed: 1, paths: ['poem'] });
});

test('passed phases stand until their definition or the goal changes', async () => {
  const model = await serveModel({ worker: done() });
  const phases = (task: string) => [{ name: 'plan', task: 'Plan {goal}' }, work({ task, consent: false })];
  const project = makeProject(model, phases('Build'));
  exits(await project.run(), 0);
  exits(await project.resume(), 0);
  project.write({ 'workflow.yaml': { schema_version: 1, name: 'case', phases: phases('Rebuild') } });
  exits(await project.resume(), 0);
  exits(await project.resume('--goal', 'anew'), 0);
  expect(model.requests.map(({ task }) => task)).toEqual(['Plan the goal', 'Build', 'Rebuild', 'Plan anew', 'Rebuild']);
});

test("an exhausted gate gets a new visit, whose verifier also sees the first visit's changes", async () => {
  const model = await serveModel({
    worker: ({ nth }) => [accept, write(nth < 3 ? 'first' : 'second', nth < 3 ? 'early work\n' : ''), done()],
  });
  const project = makeProject(model, [work({ verify: gate('test -e second', { verifier: 'judge' }) })]);
  exits(await project.run(), 2);
  exits(await project.resume(), 0);
  expect(project.events('phase_start').map(({ visit }) => visit)).toEqual([1, 2]);
  expect(model.of('verifier')[0]?.task).toContain('+early work');
});

test('an unknown id is refused, and nothing is created', async () => {
  const project = makeProject(await serveModel(), [work()]);
  for (const id of ['absent', '..']) {
    expect(answer(await project.cli('resume', id, '--json'), 2).error.code).toBe('run.unknown');
  }
  expect(project.has('runs')).toBe(false);
});
