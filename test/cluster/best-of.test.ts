/** Contenders on workers that share no folder. The model is scripted. */
import { expect, test } from 'vitest';
import { contending, isComparison, preferring } from '../support/contenders.ts';
import { packet, plan } from '../support/delegation.ts';
import { done, verdict, write } from '../support/model-server.ts';
import { exits } from '../support/project.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

test("the winner's work lands, and the client can show the loser's", async () => {
  await cluster.serve({
    orchestrator: plan(packet('a')),
    worker: contending([write('a', 'BETTER\n'), done()], [write('a', 'WORSE\n'), done()]),
    verifier: (request) => (isComparison(request) ? preferring('BETTER', request) : verdict()),
  });
  const phase = { name: 'build', mode: 'delegate', task: '{goal}', best_of: 2, verify: { verifier: 'judge' } };
  const project = cluster.project([phase]);
  await cluster.pool(project);
  const { phases } = JSON.parse(exits(await project.run(...cluster.flags(), '--json'), 0).stdout);
  expect(project.read('workspace/a')).toBe('BETTER\n');
  const loser = phases[0].best_of[0].contenders.find(({ result }) => result === 'lost');
  expect(exits(await project.cli('diff', project.runId(), loser.diff), 0).stdout).toContain('+WORSE');
});
