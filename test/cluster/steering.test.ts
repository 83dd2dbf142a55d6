/** `tell` and `stop` through the shared log. The model is scripted. */
import { expect, test } from 'vitest';
import { accept, done, write } from '../support/model-server.ts';
import { exits, gate, work } from '../support/project.ts';
import { boundaryOn, EMAIL } from '../support/sensitive.ts';
import { makeLatch, openCluster, until } from './cluster.ts';

const cluster = await openCluster();
const hang = { raw() {} };

test('a run is told and stopped from another folder, with its client and without', async () => {
  const latch = makeLatch();
  const model = await cluster.serve({
    worker: [accept, () => latch.opened.then(() => write('out', 'x')), ({ nth }) => (nth < 4 ? hang : done())],
  });
  const phases = [work({ verify: gate('test -e out', { verifier: 'judge' }) })];
  const [project, elsewhere] = [cluster.project(phases, boundaryOn()), cluster.project(phases)];
  await cluster.worker(project, {});
  const asked = (times: number) => until(() => model.of('worker').length === times);
  const running = project.run(...cluster.flags());
  await asked(2);
  const id = project.runId();
  exits(await elsewhere.cli('tell', id, `TOLD ${EMAIL}`), 0);
  latch.open();
  await asked(3);
  expect(model.of('worker')[2].notes.join()).toContain('TOLD');
  exits(await elsewhere.cli('stop', id), 0);
  exits(await running, 130);
  expect(project.has('workspace/out')).toBe(true);

  const resumed = project.resume();
  await asked(4);
  project.kill();
  await resumed;
  expect(exits(await project.cli('stop', id), 0).stdout).toContain('has stopped');
  expect(exits(await project.cli('stop', id), 2).stderr).toContain('not running');
  exits(await project.cli('tell', id, 'AGAIN'), 0);
  expect(model.of('worker')).toHaveLength(4);

  exits(await project.resume(), 0);
  expect(model.of('verifier')[0].task).toMatch(/TOLD.*AGAIN/s);
  expect(model.seen()).not.toContain(EMAIL);
  expect(await cluster.events(project, 'stop_requested')).toHaveLength(2);
  expect(exits(await elsewhere.cli('tell', id, 'LATE'), 2).stderr).toContain('has passed');
});

test('a message that comes once the workers have finished starts another session', async () => {
  const killed = ({ nth }) => {
    if (nth === 0) project.kill();
    return accept;
  };
  const model = await cluster.serve({ worker: [killed, done()] });
  const project = cluster.project([work()], boundaryOn());
  await cluster.worker(project, {});
  await project.run(...cluster.flags());
  await until(async () => (await cluster.events(project, 'phase_done')).length > 0);
  exits(await project.cli('tell', project.runId(), 'LATE'), 0);
  exits(await project.resume(), 0);
  expect(model.of('worker').map(({ task }) => task.includes('LATE'))).toEqual([false, false, true, true]);
});
