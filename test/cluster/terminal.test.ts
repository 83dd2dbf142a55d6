/** What the operator is told about the workers. The model is scripted. */
import { expect, test } from 'vitest';
import { accept, done, write } from '../support/model-server.ts';
import { exits, work } from '../support/project.ts';
import { makeLatch, openCluster, until } from './cluster.ts';

const cluster = await openCluster();

test('a queue with no worker, a client that has left and a job that moves are each named', async () => {
  const latch = makeLatch();
  const model = await cluster.serve({ worker: [accept, write('out', 'x'), () => latch.opened.then(() => done())] });
  const project = cluster.project([work()]);
  const running = project.run(...cluster.flags());
  await until(async () => project.has('runs') && (await cluster.events(project, 'queue_unserved')).length > 0);
  const first = await cluster.worker(project, { flags: ['--drain-seconds', '0'] });
  await until(() => model.requests.length === 3);
  project.kill('SIGHUP');
  const { stdout, stderr } = exits(await running, 130);
  const resume = `harnessie resume ${project.runId()}`;
  expect(stderr).toContain('no worker serves the queue harnessie');
  expect(stdout).toContain(`Attach to it: ${resume}`);
  const report = JSON.parse((await project.cli('report', project.runId(), '--json')).stdout);
  expect(report).toMatchObject({ status: 'running', detached: true, next: resume });

  const attached = project.resume();
  await until(async () => (await cluster.events(project, 'cluster_attached')).length > 0);
  await first.stop('SIGTERM');
  latch.open();
  const second = await cluster.worker(project, {});
  expect(exits(await attached, 0).stderr).toContain(`build goes on with worker ${second.name}`);
  expect((await project.cli('diff', project.runId())).stdout).toContain('# build: landed');
});
