import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { expect, test, vi } from 'vitest';
import { delegating, packet, packetOf, plan, workers } from '../support/delegation.ts';
import { initRepository } from '../support/git-fixture.ts';
import { accept, call, done, serveModel, shell, write } from '../support/model-server.ts';
import { exits, gate, makeFolder, makeProject, modelsFor, type TestProject, work } from '../support/project.ts';
import { stageVoyage } from '../support/voyage.ts';
import { stageVoyageAfterRequests } from '../support/voyage-and-requests.ts';
import { follow, hasStatus, look, openPage, openViewer, press, sees, useChromium } from './browser.ts';

useChromium();

async function openInbox(project: TestProject, items = 1) {
  const { page } = await openViewer(project);
  await follow(page, `Inbox ${items}`);
  return page;
}

/** A run of `do` that has halted. The model is scripted. */
async function haltGoal(
  script: Parameters<typeof serveModel>[0],
  files: Record<string, string> = { README: 'Hi\n' },
  ...flags: string[]
) {
  const model = await serveModel(script);
  const folder = makeFolder();
  initRepository(folder.root, files);
  folder.write({ [`${folder.home}/.config/harnessie/models.yaml`]: modelsFor(model.url) });
  exits(await folder.cli('do', 'Make it five', '--no-exam', ...flags), 2);
  return { model, folder: folder as TestProject };
}

const itemWith = (page: Page, text: string) => page.locator('.item', { hasText: text });
const approveIn = (page: Page, text: string) => itemWith(page, text).getByRole('button', { name: 'Approve' });

async function resumeToPass(page: Page, project: TestProject) {
  await page.locator('.card.buttons').getByRole('button', { name: 'Resume' }).click();
  await page.locator('.run-items .status', { hasText: 'Passed' }).waitFor();
  exits(await project.cli('audit', project.runId()), 0);
}

test('dissent is read side by side, decided and resumed', async () => {
  const model = await serveModel({
    orchestrator: ({ task, system }) => {
      const isBob = system.includes('You are bob');
      if (task.includes('Act on:')) return done();
      if (task.includes('## Position of'))
        return done(JSON.stringify({ objections: isBob ? ['Two writers would lock each other out.'] : [] }));
      const summary = isBob
        ? 'Move to Postgres now, while the schema is small.'
        : 'Keep SQLite: there is one writer, and backups are a file copy.';
      return done(JSON.stringify({ stance: isBob ? 'oppose' : 'recommend', summary }));
    },
  });
  const project = makeProject(model, [
    {
      name: 'decide',
      mode: 'adversarial',
      task: 'Should we keep SQLite?',
      positions: [{ agent: 'alice' }, { agent: 'bob' }],
    },
    { name: 'wrap', task: 'Act on: {decide}' },
  ]);
  exits(await project.run(), 2);
  const page = await openInbox(project);
  await sees(page, 'Two writers would lock');
  const [left, right] = await Promise.all([0, 1].map((at) => page.locator('.position').nth(at).boundingBox()));
  expect(left?.y).toBe(right?.y);
  expect(await page.getByRole('button', { name: 'Record the decision' }).isDisabled()).toBe(true);
  await page.getByLabel('Your decision').pressSequentially('Keep it for 1 year');
  await look(page, 'arbitration');
  await press(page, 'Record the decision');
  await sees(page, 'Nothing in this run waits');
  await page.reload();
  await sees(page, 'Ready to resume');
  await look(page, 'answered');
  await resumeToPass(page, project);
  expect(model.requests.at(-1)?.task).toContain('Keep it for 1 year');
  await follow(page, 'the goal');
  await sees(page, 'Decided by');
  await look(page, 'decided');
});

test('staged work shows its diff, and lands only when approved; a report offers no answer', async () => {
  const { project, id } = await stageVoyage();
  exits(await project.cli('report', id, '--html'), 0);
  const saved = await openPage(pathToFileURL(project.path(`${id}.html`)).href);
  await sees(saved, 'made.txt');
  expect(await saved.getByRole('button', { name: /Approve|Reject|Resume/ }).count()).toBe(0);

  const { page } = await openViewer(project);
  await sees(page, '1 in the inbox');
  await look(page, 'runs');
  await follow(page, /the goal/);
  await sees(page, 'made.txt');
  expect(await page.locator('tr.same').innerText()).toContain('oldU+000D');
  await look(page, 'voyage');
  expect(project.has('workspace/made.txt')).toBe(false);
  await press(page, 'Approve');
  await sees(page, 'is in the workspace');
  expect(project.read('workspace/made.txt')).toBe('new\n');

  await hasStatus(page, 'Passed');
});

test('a plan is rejected with words, and the next one approved', async () => {
  const model = await serveModel({
    orchestrator: ({ task }) =>
      plan(packet(task.includes('SMALLER') ? 'second' : 'first', { checks: ['ls -d .'] }), packet('docs')),
    worker: workers(),
  });
  const project = delegating(model, { review_plan: true, verify: gate('true') });
  exits(await project.run(), 2);
  const page = await openInbox(project);
  for (const detail of ['ACCEPT-first', 'ls -d .']) await sees(page, detail);
  await page.getByRole('textbox').fill('SMALLER');
  await look(page, 'plan');
  await press(page, 'Reject');
  await follow(page, 'the goal');
  await sees(page, 'The answer is recorded');
  await press(page, 'Resume');
  await follow(page, /^Inbox/);
  await sees(page, 'TASK-second');
  await press(page, 'Approve');
  await resumeToPass(page, project);
  expect(project.has('workspace/second')).toBe(true);
});

test('a decline takes a reply, and a resume that cannot start says why', async () => {
  const decline = call('decline_task', { reason: 'It is too wide.', counter_proposal: 'Only the docs.' });
  const model = await serveModel({ worker: ({ task }) => (task.includes('GO-ON') ? [accept, done()] : decline) });
  const project = makeProject(model, [work()]);
  exits(await project.run(), 2);
  const page = await openInbox(project);
  await sees(page, 'Only the docs.');
  await look(page, 'decline');
  await page.getByLabel('Your reply').fill('GO-ON');
  await press(page, 'Send the reply');
  const workflow = project.read('workflow.yaml');
  project.write({ 'workflow.yaml': 'phases: [' });
  await press(page, 'Resume');
  await page.locator('.toast.bad', { hasText: 'workflow.yaml:1:' }).waitFor();
  await look(page, 'not-resumed');
  project.write({ 'workflow.yaml': workflow });
  await resumeToPass(page, project);
});

test('a change request is denied with a note', async () => {
  const request = call('request_change', { path: 'a.txt', description: 'It needs a line.' });
  const model = await serveModel({
    worker: ({ system }) =>
      system.includes('You are bob') ? [accept, request, done()] : [accept, write('a.txt', 'a\n'), done()],
  });
  const project = makeProject(model, [work(), work({ name: 'next', agent: 'bob', verify: gate('false') })]);
  exits(await project.run(), 2);
  const page = await openInbox(project, 2);
  // From here by the keyboard alone. Typed letters must not act as shortcuts.
  await sees(page, 'It needs a line.');
  for (const key of ['j', 'Tab']) await page.keyboard.press(key);
  await page.keyboard.type('MY-NOTE: try it');
  await look(page, 'change-request');
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await sees(page, 'is denied');
  expect(project.events('change_answered')).toMatchObject([
    { approved: false, feedback: expect.stringContaining('MY-NOTE') },
  ]);
  await follow(page, 'the goal');
  await hasStatus(page, 'Needs you');
  await look(page, 'halted');
  await follow(page, /^Inbox/);
  await press(page, 'Dismiss the run');
  await sees(page, 'Nothing in this run waits');
});

test('a proposed call is shown whole, and made when approved', async () => {
  const save = call('save_fact', { title: 'Old news', body: 'It was so.' });
  const model = await serveModel({
    worker: [accept, save, call('expire_fact', { slug: 'old-news', reason: 'OUTDATED' }), done()],
  });
  const project = makeProject(model, [work()]);
  exits(await project.run(), 0);
  const page = await openInbox(project);
  await sees(page, 'OUTDATED');
  await look(page, 'proposal');
  await press(page, 'Approve');
  await page.locator('.toast.good').waitFor();
  expect(project.has('memory/facts/old-news.md')).toBe(false);
  expect(project.events('fact_expired')).toHaveLength(1);
});

test('a call in doubt is skipped', async () => {
  const model = await serveModel({ worker: [accept, shell('touch began; sleep 60'), done()] });
  const project = makeProject(model, [work({ allow_network: true })]);
  const running = project.run();
  await vi.waitUntil(() => project.has('workspace/began'), 60_000);
  project.kill();
  await running;
  const page = await openInbox(project);
  await sees(page, 'touch began');
  await look(page, 'in-doubt');
  await press(page, 'Resume without it');
  await page.locator('.run-items .status', { hasText: 'Passed' }).waitFor();
  expect(project.events('operator_action')).toMatchObject([{ action: 'skip' }]);
});

test('a question and each of two declines are answered, and what is typed stays with its item', async () => {
  const { model, folder } = await haltGoal({
    orchestrator: ({ nth }) =>
      [nth === 0 ? call('ask_operator', { question: 'Which five?' }) : [], plan(packet('a'), packet('b'))].flat(),
    worker: (request) =>
      request.task.includes('REPLY') ? workers() : call('decline_task', { reason: `NO-${packetOf(request)}` }),
  });
  const page = await openInbox(folder);
  await sees(page, '“Send the reply” needs your words');
  await look(page, 'question');
  await page.getByLabel('Your reply').fill('THE-FIRST');
  await press(page, 'Send the reply');
  await press(page, 'Resume');
  const box = (id: string) => itemWith(page, `NO-${id}`).getByRole('textbox');
  for (const id of ['a', 'b']) await box(id).fill(`REPLY-${id}`);
  await follow(page, 'Runs');
  await page.locator('.run-row').waitFor();
  await page.goBack();
  await page.reload();
  expect([await box('a').inputValue(), await box('b').inputValue()]).toEqual(['REPLY-a', 'REPLY-b']);
  await look(page, 'two-declines');
  for (const id of ['a', 'b']) await itemWith(page, `NO-${id}`).getByRole('button', { name: 'Send' }).click();
  await press(page, 'Resume');
  await page.locator('.run-items .status', { hasText: 'Passed' }).waitFor();
  const { task = '' } = model.of('worker').findLast((each) => packetOf(each) === 'b') ?? {};
  expect(task.match(/REPLY-.|THE-FIRST/g)?.sort()).toEqual(['REPLY-b', 'THE-FIRST']);
  expect(await page.evaluate('JSON.stringify(localStorage)')).not.toMatch(/REPLY|THE-FIRST/);
});

test('a changed test shows its diff, is sent back, and is then approved', async () => {
  const testOf = (value: number) =>
    `require('node:test')('is right', () => {\n  require('assert').equal(require('../index.js'), ${value});\n});\n`;
  const { folder } = await haltGoal(
    {
      orchestrator: plan(packet('fix', { writes: ['index.js', 'test/'] })),
      worker: ({ task }) => {
        const value = task.includes('NOT-SIX') ? 5 : 6;
        return [
          accept,
          write('index.js', `module.exports = ${value};\n`),
          write('test/a.test.js', testOf(value)),
          done(),
        ];
      },
    },
    {
      'package.json': '{"scripts":{"test":"node --test"}}',
      'index.js': 'module.exports = 4;\n',
      'test/a.test.js': testOf(4),
    },
  );
  const page = await openInbox(folder);
  await page.locator('.file', { hasText: 'test/a.test.js' }).locator('tr.added', { hasText: ', 6)' }).waitFor();
  await look(page, 'changed-test');
  await page.getByRole('textbox').fill('NOT-SIX');
  await press(page, 'Send it back');
  await press(page, 'Resume');
  await page.locator('tr.added', { hasText: ', 5)' }).waitFor();
  await press(page, 'Approve');
  await press(page, 'Resume');
  await page.locator('.run-items .status', { hasText: 'Passed' }).waitFor();
});

test('one gesture gives one answer, and requests leave the staged work valid', async () => {
  const { project } = await stageVoyageAfterRequests();
  const answered = () => project.events('change_answered').map(({ path }) => path);
  const page = await openInbox(project, 3);
  await page.setViewportSize({ width: 1280, height: 1600 });
  await sees(page, 'made.txt');
  const first = approveIn(page, 'a.txt needs');
  await first.hover();
  const { x = 0, y = 0 } = (await first.boundingBox()) ?? {};
  // The second click comes as soon as the next item has taken the first one's place.
  await page.evaluate(`new MutationObserver(() => {
    if (!document.body.innerText.includes('a.txt needs')) setTimeout(() => {
      window.hit ??= document.elementFromPoint(${x + 5}, ${y + 5});
      window.hit.click();
    });
  }).observe(document.body, { childList: true, subtree: true })`);
  await page.mouse.click(x + 5, y + 5);
  await vi.waitUntil(() => page.evaluate('Boolean(window.hit)'), 60_000);
  expect(await page.evaluate('hit.tagName')).not.toBe('BUTTON');
  await page.reload();
  expect(await approveIn(page, 'b.txt needs').isEnabled()).toBe(true);
  expect(answered()).toEqual(['a.txt']);

  // A key that is already down when it reaches a button, and the second half of a double click, press nothing.
  const posts: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  await page.keyboard.down('Enter');
  await approveIn(page, 'b.txt needs').focus();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  await approveIn(page, 'b.txt needs').hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await approveIn(page, 'made.txt').click();
  await sees(page, 'is in the workspace');
  expect([posts.length, answered()]).toEqual([1, ['a.txt']]);
});

test('a button that a live update moves takes no click until it has been seen', async () => {
  const { project } = await stageVoyageAfterRequests();
  const page = await openInbox(project, 3);
  await sees(page, 'made.txt');
  await approveIn(page, 'b.txt needs').hover();
  await approveIn(page, 'b.txt needs').evaluate((button) => {
    const animate = button.animate.bind(button);
    button.animate = (...args) => {
      const held = animate(...args);
      held.pause();
      return held;
    };
  });
  await page.setViewportSize({ width: 1280, height: 1600 });
  exits(await project.cli('deny', project.runId(), project.events('change_request')[0].ref), 0);
  await itemWith(page, 'a.txt needs').waitFor({ state: 'detached' });
  await expect(approveIn(page, 'b.txt needs').click({ timeout: 2000 })).rejects.toThrow('intercepts pointer events');
});

test('Approve waits for a diff, which is asked for again after a failure', async () => {
  const { project } = await stageVoyage();
  const { page } = await openViewer(project);
  await page.route('**/diff', (route) => route.abort());
  await follow(page, 'Inbox 1');
  await sees(page, 'The viewer does not answer');
  expect(await approveIn(page, 'Staged work').isDisabled()).toBe(true);
  await sees(page, '“Approve” waits for the changes');
  await look(page, 'no-diff');
  await page.unroute('**/diff');
  await sees(page, 'made.txt');
  await press(page, 'Approve');
  await sees(page, 'is in the workspace');
});

test('a halt gives its cause and a command that works from here, and its ceiling is raised', async () => {
  const worker = [accept, { ...shell('echo a > a'), usage: { input: 99_000 } }, done()];
  const script = { orchestrator: plan(packet('a')), worker };
  const { folder } = await haltGoal(script, undefined, '--max-tokens', '100000');
  const elsewhere = makeFolder();
  Object.assign(elsewhere.env, folder.env);
  const { page } = await openViewer(elsewhere as TestProject, '--root', folder.root);
  await follow(page, 'Inbox 1');
  const halt = itemWith(page, 'The run has halted');
  expect(await halt.innerText()).toMatch(/goal stopped: .*token/);
  expect(await halt.locator('.command').innerText()).toContain(folder.root);
  expect(await halt.locator('.buttons button').allInnerTexts()).toEqual(['Resume', 'Dismiss the run']);
  await look(page, 'halt-item');
  await page.getByLabel('New ceiling').fill('1000000');
  await press(page, 'Raise the ceiling and resume');
  await page.locator('.run-items .status', { hasText: 'Passed' }).waitFor();
});
