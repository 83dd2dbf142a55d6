/** What the page says of attempts, plans and spend, with a scripted model. */
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { delegating, packet, packetOf, plan, plans, workers } from '../support/delegation.ts';
import { accept, call, done, type Play, serveModel, shell, write } from '../support/model-server.ts';
import { exits, gate, makeFolder, makeProject, modelsFor, type TestProject, work } from '../support/project.ts';
import { follow, look, openViewer, sees, useChromium } from './browser.ts';

useChromium();

const priced = (url: string, budget: object = { max_usd: 1 }) => ({
  'config/models.yaml': modelsFor(url, { cost_per_mtok_in: 3, cost_per_mtok_out: 15 }, budget),
});

async function openRun(project: TestProject, tab = 'overview') {
  const { page, url } = await openViewer(project);
  await page.goto(new URL(`#/${tab}?run=${project.runId()}`, url).href);
  await page.locator('.tabs').waitFor();
  return page;
}

/** At both widths, nothing that matches is cut short or lies off the page. */
async function isReadable(page: Page, selector: string) {
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const findCut = `[...document.querySelectorAll(${JSON.stringify(selector)})].filter((each) =>
      each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 1 ||
      each.getBoundingClientRect().right > innerWidth).map((each) => each.textContent)`;
    await expect.poll(() => page.evaluate(findCut)).toEqual([]);
  }
}

test("the demo's command opens its run, where no failure that was hoped for is red", async () => {
  const folder = makeFolder();
  const { stdout } = exits(await folder.cli('demo'), 0);
  const [, root = ''] = /browser: node \S+ --root (\S+) ui\n$/.exec(stdout) ?? [];
  const { page } = await openViewer(folder, '--root', root);
  await follow(page, /Stop splitBill/);
  await follow(page, 'Attempts');
  await sees(page, 'bill · Attempt 2');
  await follow(page, /^Attempt 1 Failed/);
  const hoped = page.locator('.is-check', { hasText: 'on the old code' });
  expect(await hoped.innerText()).toMatch(/Fails as hoped\s+The whole output$/);
  await look(page, 'hoped');
  await follow(page, 'Checks before any work');
  await sees(page, 'not ok');
  expect(await page.locator('.split > .card .bad').count()).toBe(0);
});

test('an attempt that died on a 401 says so, and its empty tabs name no other version', async () => {
  const project = delegating(await serveModel({ orchestrator: { status: 401, message: 'BAD-KEY' } }));
  exits(await project.run(), 2);
  const page = await openRun(project, 'attempts');
  expect(await page.locator('.split h2 .status').innerText()).toBe('Unfinished');
  expect(await page.locator('.split .notice').first().innerText()).toMatch(/401.*BAD-KEY/);
  await look(page, 'unauthorised');
  await follow(page, 'Changes');
  expect(await page.locator('.empty').innerText()).not.toContain('1.1');
});

test('an orchestrator that asked a question has not failed', async () => {
  const project = delegating(await serveModel({ orchestrator: call('ask_operator', { question: 'Which one?' }) }));
  exits(await project.run(), 2);
  const page = await openRun(project, 'attempts');
  expect(await page.locator('.split h2 .status').innerText()).toBe('Asked a question');
  await follow(page, 'Timeline');
  await sees(page, 'question_asked');
  expect(await page.locator('main .bad').count()).toBe(0);
});

test("a failed check's preview shows the failing test", async () => {
  const tests = 'seq -f "ok %g" 200; echo "not ok 201 - THE-CULPRIT"; seq -f "ok %g" 202 400; echo "# fail 1"; exit 1';
  const project = makeProject(await serveModel({ worker: [accept, done()] }), [work({ verify: gate(`sh ./t`) })], {
    'workspace/t': tests,
  });
  exits(await project.run(), 2);
  const page = await openRun(project, 'attempts');
  expect(await page.locator('.is-check').innerText()).toMatch(/THE-CULPRIT.*# fail 1/s);
  await look(page, 'failed-check');
});

test('a plan under review says why it was made again, and earlier plans keep their cost', async () => {
  const long = 'teach-the-parser-about-trailing-commas';
  const worker: Play = (request) =>
    packetOf(request) === 'asker' && !request.task.includes('unfinished edits')
      ? [accept, shell('echo a > asker'), call('request_paths', { paths: ['more'], reason: 'NEEDED' })]
      : workers();
  const model = await serveModel({
    orchestrator: plans(
      plan(packet('dropped')),
      plan(packet(long), packet('asker')),
      plan(packet('asker', { writes: ['asker', 'more'], needs: [long] })),
    ),
    worker,
  });
  const project = delegating(model, { review_plan: true, verify: gate('true') }, priced(model.url));
  exits(await project.run(), 2);
  const answer = async (code: number, command: string, ...flags: string[]) => {
    exits(await project.cli(command, project.runId(), 'build', ...flags), 0);
    exits(await project.resume(), code);
  };
  await answer(2, 'reject-plan', '--feedback', 'SMALLER');
  await answer(2, 'approve-plan');
  const page = await openRun(project);
  expect(await page.locator('.item').innerText()).toMatch(
    new RegExp(`Plan 3.*made again.*asked to write more: NEEDED.*Already passed.*${long}\\s+Passed`, 's'),
  );
  expect(await page.locator('.node', { hasText: /^asker/ }).innerText()).toContain('Not reached');
  await isReadable(page, '.node, .node strong');
  await look(page, 'replan-review');

  await answer(0, 'approve-plan');
  await page.locator('.plans > li:last-child h3', { hasText: 'Passed' }).waitFor();
  const texts = await page.locator('.plans > li').allInnerTexts();
  expect(texts).toEqual([
    expect.stringMatching(/Plan 1\s+Rejected.*dropped/s),
    expect.stringMatching(/Plan 2\s+Replaced.*SMALLER.*Asked for paths/s),
    expect.stringMatching(/Plan 3\s+Passed/),
  ]);
  const costs = texts.map((text) => Number(/\$([\d.]+)/.exec(text)?.[1]));
  expect(costs.reduce((sum, usd) => sum + usd)).toBeCloseTo(project.events('workflow_done').at(-1).spent_usd, 3);
  await page.locator('.plans > li').nth(1).getByRole('link', { name: 'asker' }).click();
  await sees(page, 'request_paths');
  await sees(page, 'The worker handed the task back');
  expect(await page.locator('main .bad').count()).toBe(0);
  await isReadable(page, '.outline span');
  await look(page, 'asked-for-paths');
  await follow(page, 'Timeline');
  await page.getByLabel('Kinds of event').selectOption('trouble');
  await sees(page, 'No event matches');
});

test('spend adds up after a kill, and the header shows the ceiling that binds', async () => {
  const kill: Play = () => ({ raw: () => project.kill() });
  const model = await serveModel({ worker: [accept, write('a', 'a'), kill] });
  const project: TestProject = makeProject(model, [work()], priced(model.url, { max_tokens: 50_000 }));
  await project.run();
  const { spend, phases } = JSON.parse((await project.cli('report', project.runId(), '--json')).stdout);
  expect(phases).toMatchObject([{ usd: spend.usd, tokens: spend.tokens }]);
  const page = await openRun(project, 'spend');
  const tokens = spend.tokens.toLocaleString('en');
  await sees(page, `${tokens} of 50,000 tokens`);
  await sees(page, '1 request that got no answer');
  const figures = [`$${spend.usd.toFixed(4)}`, `${tokens} tokens`];
  expect(await page.locator('.shares .figure').allInnerTexts()).toEqual([figures, figures, figures, figures].flat());
  await page.getByRole('button', { name: 'Dollars' }).click();
  expect(await page.locator('.plot svg').getAttribute('aria-label')).toContain(
    await page.locator('.tile strong').first().innerText(),
  );
  await look(page, 'cut-off');
});

test("a panel's long options stay readable", async () => {
  const option = 'Move the orders to Postgres this quarter, and keep SQLite only for the offline cache of each shop';
  const model = await serveModel({
    orchestrator: ({ task, system }) => {
      if (task.includes('## Position of')) return done(JSON.stringify({ objections: [] }));
      const own = system.includes('You are bob') ? option : `Do not: ${option}`;
      return done(JSON.stringify({ stance: 'recommend', option: own, summary: 'It is the safer way.' }));
    },
  });
  const positions = [{ agent: 'alice' }, { agent: 'bob' }];
  const project = makeProject(model, [{ name: 'decide', mode: 'adversarial', task: 'Which store?', positions }]);
  exits(await project.run(), 2);
  const page = await openRun(project);
  await sees(page, `Do not: ${option}`);
  await isReadable(page, '.position > strong, .position h3');
  expect((await page.locator('.position h3').first().boundingBox())?.height).toBeLessThan(30);
  await look(page, 'long-options');
});
