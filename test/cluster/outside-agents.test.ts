/** An outside agent on workers that share no folder. The agent and its model are scripted. */
import { expect, test } from 'vitest';
import { packet, plan } from '../support/delegation.ts';
import { exits, gate } from '../support/project.ts';
import { AGENT, ends, runs } from '../support/scripted-agent.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

test("it runs on the worker's machine, and its judged edits land", async () => {
  await cluster.serve({ orchestrator: plan(packet('a')), worker: [runs('echo a > a'), ends('echo stray > stray')] });
  const outside_agent = { command: 'node agent.js' };
  const phase = { name: 'build', mode: 'delegate', task: '{goal}', outside_agent, verify: gate('test -f a') };
  const project = cluster.project([phase], { 'workspace/agent.js': AGENT });
  await cluster.pool(project);
  exits(await project.run(...cluster.flags()), 0);
  expect([project.read('workspace/a'), project.has('workspace/stray')]).toEqual(['a\n', false]);
});
