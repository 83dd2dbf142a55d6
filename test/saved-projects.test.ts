/** A project that Harnessie 1.1.0 saved, taken up with a scripted model. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveModel } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

const RUNS = {
  finished: '20261226-092422-W54D5M',
  declined: '20261226-092423-0JH6FJ',
  contested: '20261226-092425-N5W28R',
  staged: '20261226-092426-1D1F2H',
  forgotten: '20261226-092629-3G0M18',
};

async function openSaved(name: keyof typeof RUNS) {
  const [model, project, id] = [await serveModel(), makeFolder(), RUNS[name]];
  fs.cpSync(join(import.meta.dirname, 'fixtures/harnessie-1.1/project'), project.root, { recursive: true });
  const [fingerprint] = fs.readdirSync(project.path(`.maiden/${RUNS.staged}`));
  const staged = `.maiden/${RUNS.staged}/${fingerprint}/workspace`;
  for (const workspace of ['workspace', staged])
    fs.mkdirSync(project.path(`${workspace}/.phases/prices`), { recursive: true });
  execFileSync('chmod', ['-R', 'u=rwX,go=rX', project.root]);
  execFileSync('chmod', ['-R', 'go=', project.path('.boundary')]);
  if (name !== 'forgotten') fs.rmSync(project.path('config/boundary.yaml'));
  project.write({ 'config/models.yaml': modelsFor(model.url) });
  return {
    ...{ model, project, id, staged },
    edit: (file: string, from: string | RegExp, to: string) => {
      expect(project.read(file)).toMatch(from);
      project.write({ [file]: project.read(file).replace(from, to) });
    },
    json: async (code: number, command: string, ...words: string[]) =>
      JSON.parse(exits(await project.cli(command, id, ...words, '--json'), code).stdout),
  };
}

test('it validates, and its runs are listed, reported and audited as unsealed', async () => {
  const { project, json } = await openSaved('finished');
  exits(await project.cli('validate'), 0);
  const { runs } = JSON.parse(exits(await project.cli('runs', '--json'), 0).stdout);
  expect(runs.map(({ status }: { status: string }) => status)).toEqual([
    ...['passed', 'needs_human', 'needs_arbitration', 'needs_approval', 'needs_human'],
  ]);
  expect(await json(0, 'report')).toMatchObject({ answer: 'The notice is ready.', sealed: false });
  expect(await json(0, 'audit')).toMatchObject({ status: 'intact', seal: 'none' });
});

test('a finished run resumes with no request, keeps its spend, and is sealed from then on', async () => {
  const { model, json } = await openSaved('finished');
  expect(await json(0, 'resume')).toMatchObject({ goal: 'a notice', notes: [], spend: { tokens: 840 } });
  expect(model.requests).toEqual([]);
  expect(await json(0, 'audit')).toMatchObject({ status: 'intact', seal: 'closed' });
});

test('an edited log is neither trusted nor resumed', async () => {
  const { model, id, edit, json } = await openSaved('declined');
  edit(`runs/${id}/events.jsonl`, '"status": "needs_human"', '"status": "passed"');
  expect(await json(1, 'audit')).toMatchObject({ status: 'broken' });
  expect(await json(2, 'resume')).toMatchObject({ status: 'error' });
  expect(model.requests).toEqual([]);
});

test('a pass that only the journal claims is no pass', async () => {
  const { model, id, edit, json } = await openSaved('declined');
  edit(`runs/${id}/journal.jsonl`, /needs_human/g, 'passed');
  expect((await json(0, 'report')).phases.at(-1)).toMatchObject({ status: 'needs_human', report: null });
  await json(0, 'resume');
  expect(model.of('worker')[0]?.task).toContain('Write the prices.');
  expect(model.seen('worker')).not.toContain('Write the menu.');
  expect(model.of('orchestrator')[0]?.task).toContain('Sum up: The menu is written. done');
});

test('a pass whose report the journal lost is done again', async () => {
  const { model, id, edit, json } = await openSaved('finished');
  edit(`runs/${id}/journal.jsonl`, /.*phase:wrap.*\n/, '{"cut');
  await json(0, 'resume');
  expect(model.requests.map(({ task }) => task)).toEqual([expect.stringContaining('Sum up: hours.txt is written.')]);
});

test('its passes stand after an edit to the workflow, with a warning, but not for another workflow', async () => {
  const { model, edit, json } = await openSaved('finished');
  edit('workflows/finished.yaml', 'Sum up', 'Sum up again');
  expect((await json(0, 'resume')).notes).toEqual([expect.stringContaining('passed plan, build, wrap')]);
  expect(model.requests).toEqual([]);
  edit('workflows/finished.yaml', 'name: finished', 'name: another');
  expect((await json(0, 'resume')).notes).toEqual([]);
  expect(model.of('orchestrator')).toHaveLength(2);
});

test.each([[[]], [['--goal', 'a list for pat@shop.example']]])(
  'the goal outlives a resume by 1.1 that dropped it: %j',
  async (flags) => {
    const { model, json } = await openSaved('forgotten');
    await json(0, 'resume', ...flags);
    expect(model.of('orchestrator')).toEqual([]);
    expect(model.of('worker')[0]?.task).toContain('a list for [EMAIL_1]');
  },
);

test.each(['a group', 'a resume'])("a member's decline in %s waits in the inbox, and takes an answer", async (when) => {
  const { model, id, edit, json } = await openSaved('declined');
  if (when === 'a group') edit(`runs/${id}/events.jsonl`, /(?<="workflow_done".*\n)[\s\S]*/, '');
  const { items } = await json(0, 'inbox');
  expect(items[0]).toMatchObject({ kind: 'decline', phase: 'prices', agent: 'bob' });
  expect(items[1]).toMatchObject({ kind: 'change_request', phase: '(cards)' });
  await json(2, 'answer', 'prices', '--reply', 'TEXT');
  await json(0, 'answer', 'prices', '--accept');
  await json(0, 'resume');
  expect(model.of('worker')[0]?.task).toContain('List the items without prices.');
});

test('a contest is arbitrated, and not held again', async () => {
  const { model, json } = await openSaved('contested');
  for (const blank of ['...', 'TEXT']) await json(2, 'arbitrate', 'decide', '--decision', blank);
  await json(0, 'arbitrate', 'decide', '--decision', 'Open, but\nonly in summer.');
  await json(0, 'resume');
  expect(model.requests.map(({ task }) => task)).toEqual([expect.stringContaining('only in summer.')]);
  await json(0, 'audit');
});

test('dissent that is edited out of its record is noticed', async () => {
  const { id, edit, json } = await openSaved('contested');
  edit(`runs/${id}/decisions/DR-decide.md`, 'stance: oppose', 'stance: recommend');
  await json(1, 'audit');
  await json(2, 'arbitrate', 'decide', '--decision', 'Open.');
});

test('staged work survives an early resume, is promoted, and approves its definition', async () => {
  const { model, project, json } = await openSaved('staged');
  expect(await json(2, 'resume')).toMatchObject({ status: 'needs_approval' });
  await json(0, 'approve-maiden', 'build');
  expect(project.read('workspace/signs/door/text.txt')).toBe('welcome\n');
  expect(project.read('OWNERSHIP.yaml')).toMatch(/signs\/door\/text.txt: alice/);
  await json(0, 'resume');
  expect(model.requests.map(({ task }) => task)).toEqual([expect.stringContaining('Both signs are drawn.')]);
  await json(0, 'audit');
  exits(await project.cli('run', 'workflows/staged.yaml', '--goal', 'another'), 0);
});

test('an approval alone does not pass a run whose later phases are unknown', async () => {
  const { json } = await openSaved('staged');
  await json(0, 'approve-maiden', 'build');
  expect(await json(0, 'report')).toMatchObject({ status: 'needs_human', answer: null });
});

test('staged work that has changed is not promoted', async () => {
  const { project, staged, edit, json } = await openSaved('staged');
  edit(`${staged}/signs/door/text.txt`, 'welcome', 'go away');
  await json(2, 'approve-maiden', 'build');
  expect(project.has('workspace/signs')).toBe(false);
});
