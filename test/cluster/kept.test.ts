/** Unfinished work on three workers that share no folder. The model is scripted. */
import { expect, test } from 'vitest';
import { keptPhases, keptScript } from '../support/kept-journey.ts';
import { exits } from '../support/project.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

test('edits outlast a request for a path and a changed check', async () => {
  const model = await cluster.serve(keptScript);
  const project = cluster.project(keptPhases('test -e never'));
  await cluster.pool(project);
  exits(await project.run(...cluster.flags()), 2);
  expect(exits(await project.cli('diff', project.runId()), 0).stdout).toMatch(/\+c.*\+a/s);
  const turns = model.of('worker').length;
  project.write({ 'workflow.yaml': { schema_version: 1, name: 'case', phases: keptPhases('cat a b c') } });
  exits(await project.resume(...cluster.flags()), 0);
  expect(['a', 'b', 'c'].map((name) => project.read(`workspace/${name}`))).toEqual(['a\n', 'a\n', 'c\n']);
  expect([model.of('worker').length, model.of('orchestrator').length]).toEqual([turns, 2]);
});
