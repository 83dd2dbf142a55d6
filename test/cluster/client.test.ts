/** What the client does not take on trust, and when it stops. The model is scripted. */
import { dirname, join } from 'node:path';
import { NativeConnection, Worker } from '@temporalio/worker';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { accept, done, write } from '../support/model-server.ts';
import { CLI, exits, gate, work } from '../support/project.ts';
import { openCluster, until } from './cluster.ts';
import { sql } from './servers.ts';

const cluster = await openCluster();
const { address: url } = cluster.postgres;

test('Ctrl-C while the workspace is being handed over stops the run', async () => {
  const model = await cluster.serve({});
  const project = cluster.project([work()], { 'workspace/file': 'to upload' });
  await cluster.worker(project, {});
  const blocker = new pg.Client({ connectionString: url });
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query('BEGIN; LOCK harnessie.objects');
  const running = project.run(...cluster.flags());
  await until(async () => (await sql(url, 'SELECT FROM pg_locks WHERE NOT granted')).length > 0);
  project.kill('SIGINT');
  await blocker.query('COMMIT');
  exits(await running, 130);
  expect(model.requests).toEqual([]);
  exits(await project.resume(), 0);
});

test('a run goes on neither in another folder nor from a database that has lost its end', async () => {
  await cluster.serve({ worker: [accept, write('out', 'x'), done()] });
  const phases = [work(), work({ name: 'last', verify: gate('test -e mended') })];
  const [project, other] = [cluster.project(phases), cluster.project(phases, { 'workspace/mended': '' })];
  await cluster.worker(project, {});
  exits(await project.run(...cluster.flags()), 2);
  const id = project.runId();
  expect(exits(await other.cli('resume', id), 2).stderr).toContain('started in another folder');

  const { seq, prev } = project.events('phase_done')[0];
  await sql(url, 'DELETE FROM harnessie.events WHERE run = $1 AND seq >= $2', [id, seq]);
  await sql(url, 'UPDATE harnessie.runs SET seq = $2, head = $3 WHERE id = $1', [id, seq - 1, prev]);
  expect(exits(await project.resume(), 2).stderr).toContain(`Postgres has ${seq - 1} events`);
});

test('a pass that Temporal reports and the log lacks is no pass', async () => {
  const project = cluster.project([work()]);
  const connection = await NativeConnection.connect({ address: cluster.temporal.address });
  onTestFinished(() => connection.close());
  const taskQueue = cluster.newQueue();
  const forgetful = await Worker.create({
    connection,
    taskQueue,
    workflowBundle: { codePath: join(dirname(CLI), 'temporal-workflow.js') },
    activities: { runJob: async () => ({ kind: 'passed' }) },
  });
  const ended = await forgetful.runUntil(() => project.run(...cluster.flags(taskQueue)));
  expect(exits(ended, 2).stdout).toContain('the log does not show that build did');
  expect(project.events('workflow_done')).toEqual([]);
});
