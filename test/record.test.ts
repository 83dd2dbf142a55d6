import fs from 'node:fs';
import { expect, test } from 'vitest';
import { answer } from './fixtures/cases.ts';
import { accept, done, serveModel, write } from './support/model-server.ts';
import { exits, gate, makeProject, work } from './support/project.ts';

async function finishRun() {
  const model = await serveModel({ worker: [accept, write('motto', 'make haste slowly'), done('motto written')] });
  const project = makeProject(model, [work({ verify: gate('cat motto', { verifier: 'judge' }) })]);
  const result = exits(await project.run(), 0);
  return { model, project, result, id: project.runId(), log: project.read(project.logPath()) };
}

test('a run leaves an intact record of arguments, reasons and the judged tree', async () => {
  const { project, result, id, log } = await finishRun();
  expect(result.stdout).toContain('motto written');
  expect(result.output).not.toContain('\u001b');
  expect(log).not.toContain(project.env.TEST_KEY);
  expect(project.events('tool_result')[0].arguments).toContain('make haste slowly');
  expect(project.events('gate_verdict')).toMatchObject([
    { tree: project.events('check')[0].tree, claims: [{ evidence: 'scripted evidence: met' }] },
  ]);
  expect(fs.statSync(project.path('.harnessie')).mode & 0o077).toBe(0);
  expect(answer(await project.cli('audit', id, '--json'), 0).status).toBe('intact');
  expect(answer(await project.cli('report', id, '--json'), 0).answer).toBe('motto written');
  expect(answer(await project.cli('runs', '--json'), 0).runs).toMatchObject([{ run_id: id, status: 'passed' }]);
});

test('an edited log fails the audit, gives no answer and is not resumed; an edited proof fails the audit', async () => {
  const { model, project, id, log } = await finishRun();
  const [edited, asked] = [log.replace('slowly', 'quickly'), model.requests.length];
  project.write({ [project.logPath()]: edited });
  exits(await project.cli('audit', id), 1);
  expect(answer(await project.cli('report', id, '--json'), 0)).toMatchObject({ status: 'broken', answer: null });
  expect(answer(await project.resume('--json', '--goal', 'more'), 2).error.code).toBe('run.broken_chain');
  expect([project.read(project.logPath()), model.requests.length]).toEqual([edited, asked]);
  project.write({ [project.logPath()]: log, [`runs/${id}/${project.events('check')[0].proof}`]: 'forged' });
  expect(exits(await project.cli('audit', id), 1).output).toContain('check-tests');
});

test('the journal never decides a status', async () => {
  const project = makeProject(await serveModel(), [work({ verify: gate('false') })]);
  exits(await project.run(), 2);
  const journal = `runs/${project.runId()}/journal.jsonl`;
  project.write({ [journal]: project.read(journal).replace('needs_human', 'passed') });
  exits(await project.resume(), 2);
  expect(project.events('check')).toHaveLength(2);
});
