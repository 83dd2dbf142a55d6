/** What comes back from workers, and on what terms. The model is scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { REDACTION } from '../../src/policy/secrets/find.ts';
import { withRecord } from '../../src/run/record.ts';
import { accept, done, shell } from '../support/model-server.ts';
import { exits, gate, work } from '../support/project.ts';
import { makeLatch, openCluster, until } from './cluster.ts';

const cluster = await openCluster();

/** Each task appends its own name to the file `out`, once the latch is open. */
async function setUp(phases: object[], { files = {}, env = {} } = {}) {
  const latch = makeLatch();
  const model = await cluster.serve({
    worker: ({ task }) => latch.opened.then(() => [accept, shell(`echo ${task.split('\n')[0]} >> out`), done()]),
  });
  const project = cluster.project(phases, files);
  const queue = cluster.newQueue();
  await cluster.worker(project, { queue, env });
  const running = project.run(...cluster.flags(queue));
  await until(() => model.requests.length > 0);
  return { latch, model, project, running };
}

test('an edit made during the run that breaks the last check holds the work back until it is moved aside', async () => {
  const { latch, model, project, running } = await setUp([work({ task: 'first', verify: gate('test ! -e breaks') })]);
  project.write({ 'workspace/breaks': '', 'workspace/mine': 'mine' });
  latch.open();
  expect(exits(await running, 2).output).toContain('together with your edits');
  exits(await project.resume(), 2);
  expect(project.has('workspace/out')).toBe(false);
  fs.rmSync(project.path('workspace/breaks'));
  exits(await project.resume(), 0);
  expect([project.read('workspace/out'), project.read('workspace/mine')]).toEqual(['first\n', 'mine']);
  expect(model.requests).toHaveLength(3);
});

test('a key that only a worker holds is withheld on the client', async () => {
  const key = 'known-to-the-worker-alone';
  const given = { files: { 'workspace/out': `${key}\n` }, env: { TEST_KEY: key } };
  const { latch, project, running } = await setUp([work({ task: 'first' })], given);
  latch.open();
  exits(await running, 0);
  const { stdout } = exits(await project.cli('diff', project.runId()), 0);
  expect(stdout).toContain(REDACTION);
  expect(stdout).not.toContain(key);
});

test('a session that another replay version left open is refused by workers, and replaced by a resume', async () => {
  const { latch, project, running } = await setUp(['first', 'last'].map((name) => work({ name, task: name })));
  project.kill('SIGTERM');
  await running;
  const address = { root: project.path('.'), runId: project.runId(), env: project.env, attaching: true };
  await withRecord(address, (record) =>
    record.emit({ kind: 'run_configured', format_version: 1, workflow: 'workflow.yaml', goal: '' }),
  );
  latch.open();
  await until(async () => (await cluster.events(project, 'job_refused')).length > 0);
  exits(await project.resume(), 0);
  expect(project.events('cluster_ended').map(({ cancelled }) => cancelled)).toEqual([true, false]);
  expect(project.read('workspace/out')).toBe('first\nlast\n');
});
