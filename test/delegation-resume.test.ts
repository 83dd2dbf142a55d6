import fs from 'node:fs';
import { expect, test } from 'vitest';
import { shareFolder, until } from './fixtures/cases.ts';
import { delegating, packet, plan, present, stopOf, workers } from './support/delegation.ts';
import { type ModelServer, type Play, read, type SeenRequest, serveModel, verdict } from './support/model-server.ts';
import { exits, gate, modelsFor, type TestProject } from './support/project.ts';

const APPEND = { a: 'echo a >> a', b: 'echo b >> b' };
const turns = ({ requests }: ModelServer) => requests.map(({ role, step }) => `${role} ${step}`);
const WORKER = ['worker 0', 'worker 1', 'worker 2', 'verifier 0'];
/** A plan, its packet, a merged gate that fails, a replan, its packet, and the last verdict. */
const TURNS = ['orchestrator 0', ...WORKER, 'orchestrator 0', 'orchestrator 1', ...WORKER, 'verifier 0'];
const orchestrator: Play = ({ task }) =>
  task.includes('REPORT-a') ? [read('a'), plan(packet('b'))] : plan(packet('a'));

test.each([0, 3, 4, 6, 9, 11])('after kill -9 in request %i, only that request is sent again', async (at) => {
  const dying = (play: Play) => (request: SeenRequest) =>
    model.requests.indexOf(request) === at ? { raw: () => project.kill() } : play;
  const model: ModelServer = await serveModel({
    orchestrator: dying(orchestrator),
    worker: dying(workers(APPEND)),
    verifier: dying(verdict()),
  });
  const project: TestProject = delegating(model, { verify: gate('cat a b') });
  expect((await project.run()).code).toBe(null);
  expect(present(project, 'a', 'b')).toEqual([]);
  exits(await project.resume(), 0);
  expect(turns(model).toSpliced(at, 1)).toEqual(TURNS);
  expect(project.read('workspace/a') + project.read('workspace/b')).toBe('a\nb\n');
  exits(await project.cli('audit', project.runId()), 0);
});

test("after kill -9 in a packet's command, its effect happens once", async () => {
  const model = await serveModel({
    orchestrator,
    worker: () => workers({ a: `echo a >> a; until test -e ${shared}/go; do sleep 0.05; done` }),
  });
  const project = delegating(model);
  const shared: string = shareFolder(project);
  const running = project.run();
  await until(() => model.requests.length === 3 && project.events('operation_start').length > 0);
  project.kill();
  await running;
  fs.writeFileSync(`${shared}/go`, '');
  exits(await project.resume(), 0);
  expect([project.read('workspace/a'), model.of('worker').length]).toEqual(['a\n', 3]);
});

test('budget pauses, wherever they fall, repeat no turn', async () => {
  const model = await serveModel({ orchestrator, worker: workers(APPEND) });
  const ceiling = (tokens: number) => ({
    'config/models.yaml': modelsFor(model.url, { max_tokens: 100 }, { max_tokens: tokens }),
  });
  const project = delegating(model, { verify: gate('cat a b') }, ceiling(4000));
  let result = await project.run();
  let pauses = 0;
  while (result.code !== 0 && ++pauses < 15) {
    expect(stopOf(project)).toBe('budget');
    project.write(ceiling(4000 + pauses * 2500));
    result = await project.resume();
  }
  exits(result, 0);
  expect(pauses).toBeGreaterThan(3);
  expect(turns(model)).toEqual(TURNS);
});
