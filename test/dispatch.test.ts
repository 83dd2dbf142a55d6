import fs from 'node:fs';
import { expect, test } from 'vitest';
import { stopOf } from './fixtures/cases.ts';
import { accept, call, done, type Play, read, serveModel, shell, write } from './support/model-server.ts';
import { exits, makeProject, work } from './support/project.ts';

const decline = (counter?: string) => call('decline_task', { reason: 'too vague', counter_proposal: counter });

test('each refused call gets a structured refusal, is logged, and changes nothing', async () => {
  const refused: [string, Play][] = [
    ['bad_arguments', call('write_file', { path: 'a', content: 7 })],
    ['action_unsupported', call('send_mail')],
    ['authority_insufficient', call('submit_verdict', { claims: [] })],
    ['tool_denied_for_phase', call('search_files', { pattern: 'a' })],
    ['workspace_jail_escape', write('../outside', 'x')],
    ['protected_path', write('.git/config', 'x')],
    ['malformed_arguments', { calls: [{ name: 'write_file', wireArgs: 'path is a' }] }],
  ];
  const model = await serveModel({
    worker: [write('a', 'x'), shell('touch a'), accept, ...refused.map(([, play]) => play), done()],
  });
  const project = makeProject(model, [work({ deny_tools: ['search_files'] })]);
  exits(await project.run(), 0);
  const codes = ['consent_required', 'consent_required', ...refused.map(([code]) => code)];
  const replies = model.requests.at(-1)?.results.toSpliced(2, 1) ?? [];
  const why = expect.stringMatching(/\w/);
  expect(replies.map((text) => JSON.parse(text))).toEqual(
    codes.map((error) => ({ error, boundary: why, detail: why, why })),
  );
  expect(project.events('refusal').map(({ error }) => error)).toEqual(codes);
  expect(fs.readdirSync(project.path('workspace'))).toEqual([]);
  expect(project.has('outside')).toBe(false);
});

test('an orchestrator reads but cannot write, and its report reaches the next phase as text', async () => {
  const model = await serveModel({ orchestrator: [write('a', 'x'), read('a'), done('keep {goal} and $& as is')] });
  const phases = [{ name: 'plan', task: 'Plan {goal}' }, work({ task: 'Follow: {plan}' })];
  const project = makeProject(model, phases, { 'workspace/a': 'untouched' });
  exits(await project.run(), 0);
  expect(model.of('orchestrator').at(-1)?.results).toEqual([
    expect.stringContaining('authority_insufficient'),
    expect.stringContaining('untouched'),
  ]);
  expect(model.of('worker')[0]?.task).toBe('Follow: keep {goal} and $& as is');
  for (const { system } of model.requests) expect(system).toMatch(/^You .*\n\n# Harness rules/);
});

test('a file that was read in part can be edited but not overwritten', async () => {
  const model = await serveModel({
    worker: [
      accept,
      call('read_file', { path: 'list', limit: 1 }),
      write('list', 'one\n'),
      call('edit_file', { path: 'list', old_text: 'one', new_text: '1' }),
      done(),
    ],
  });
  const project = makeProject(model, [work()], { 'workspace/list': 'one\r\ntwo\r\nthree' });
  exits(await project.run(), 0);
  expect(project.events('refusal')).toMatchObject([{ error: 'unread_overwrite' }]);
  expect(project.read('workspace/list')).toBe('1\r\ntwo\r\nthree');
});

test("without tools.yaml, 1.1's allowlist applies", async () => {
  const project = makeProject(await serveModel({ worker: [accept, shell('touch a'), done()] }), [work()]);
  fs.rmSync(project.path('config/tools.yaml'));
  exits(await project.run(), 0);
  expect(project.events('refusal')).toMatchObject([{ error: 'command_not_allowlisted' }]);
});

test.each([
  ['without a counter-proposal is final', undefined, 1],
  ['with a counter-proposal is offered once more, and only once', 'name the file', 2],
])('a decline %s', async (_, counter, offers) => {
  const model = await serveModel({ worker: decline(counter) });
  const project = makeProject(model, [work({ verify: { max_attempts: 4, verifier: 'judge' } })]);
  expect(exits(await project.run(), 2).stdout).toContain('too vague');
  expect(stopOf(project)).toBe('declined');
  expect(model.requests).toHaveLength(offers);
});

test('a re-offer carries the counter-proposal and can be accepted', async () => {
  const model = await serveModel({
    worker: ({ task }) => (task.includes('name the file') ? [accept, done()] : decline('name the file')),
  });
  const project = makeProject(model, [work()]);
  exits(await project.run(), 0);
  expect(project.events('gate_verdict').map(({ passed }) => passed)).toEqual([false, true]);
});

test.each<[string, Play, number]>([
  ['max_steps', call('list_files'), 5],
  ['stuck', read('absent'), 3],
  ['no_action', { text: 'I shall begin shortly.' }, 2],
  ['refusal', { text: 'No.', finish: 'content_filter' }, 1],
])('a worker stops with %s, and its work is not judged', async (stop, worker, turns) => {
  const model = await serveModel({ worker });
  const project = makeProject(model, [work({ max_steps: 5, verify: { max_attempts: 1, verifier: 'judge' } })]);
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe(stop);
  expect(model.requests).toHaveLength(turns);
});

test('a reserved class reaches no model', async () => {
  const model = await serveModel();
  const project = makeProject(model, [work({ task_class: 'verify' })], {
    'config/cascade.yaml': { schema_version: 1, reserved: ['verify'] },
  });
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('reserved');
  expect(model.requests).toEqual([]);
});
