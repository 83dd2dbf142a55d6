/** The viewer on a run that workers do. The model is scripted. */
import { expect, test, vi } from 'vitest';
import { packet, plan } from '../support/delegation.ts';
import { accept, done, shell } from '../support/model-server.ts';
import { exits, gate, makeFolder } from '../support/project.ts';
import { serve } from '../support/viewer.ts';
import { makeLatch, openCluster } from './cluster.ts';

const cluster = await openCluster();
const eventually = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 200_000, interval: 500 });

test('a run is answered and resumed from the viewer, and followed from another machine', async () => {
  const latch = makeLatch();
  await cluster.serve({
    orchestrator: plan(packet('a', { checks: ['cat a; grep MADE a'] })),
    worker: ({ task }) =>
      task.includes('REJECTED')
        ? [accept, shell('echo MADE > a'), () => latch.opened.then(() => done())]
        : [accept, shell('echo REJECTED > a'), done()],
  });
  const project = cluster.project([
    { name: 'build', mode: 'delegate', task: '{goal}', review_plan: true, verify: gate('cat a', { max_attempts: 2 }) },
  ]);
  await cluster.worker(project, {});
  exits(await project.run(...cluster.flags()), 2);
  const id = project.runId();
  const [here, there] = [await serve(project), await serve(cluster.enrol(makeFolder()))];
  const [{ ticket }] = (await there.get(`/${id}`)).waiting;
  expect(await there.send(`/api/runs/${id}/answer`, { ticket, action: 'approve', text: '' })).toMatchObject({
    status: 200,
  });
  await eventually(async () => expect(await here.get(`/${id}`)).toMatchObject({ readyToResume: true }));
  expect(await here.send(`/api/runs/${id}/resume`, {})).toMatchObject({ status: 200 });
  await eventually(async () => {
    const { status, attempts } = await there.get(`/${id}`);
    const latest = { node: 'build/a', title: 'Attempt 2', outcome: 'running', steps: 5 };
    expect([status, attempts.at(-1)]).toMatchObject(['running', latest]);
  });
  latch.open();
  for (const { get } of [here, there])
    await eventually(async () => expect((await get(`/${id}`)).status).toBe('passed'));
  const shown = await there.everything(id);
  expect([shown.includes('+REJECTED'), shown.includes('+MADE')]).toEqual([true, true]);
  expect(shown).not.toContain('cannot be shown');

  await cluster.postgres.kill();
  await eventually(async () => expect((await there.get(`/${id}`)).warnings[0].text).toContain('may be out of date'));
});
