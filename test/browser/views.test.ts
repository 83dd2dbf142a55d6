import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { packet, packetOf, plan } from '../support/delegation.ts';
import { accept, call, done, type Play, read, serveModel, shell, write } from '../support/model-server.ts';
import { oldRunLog } from '../support/old-log.ts';
import { exits, gate, makeFolder, makeProject, modelsFor, work } from '../support/project.ts';
import { follow, hasStatus, look, openPage, openViewer, press, sees, useChromium } from './browser.ts';

useChromium();

const priced = (url: string) => ({
  'config/models.yaml': modelsFor(
    url,
    { cost_per_mtok_in: 3, cost_per_mtok_out: 15, cost_per_mtok_cache_read: 0.3 },
    { max_usd: 1 },
  ),
});
const cached = (reply: object) => ({ ...reply, usage: { input: 4000, cached: 3000, output: 300 } });

test('a delegated run: graph, attempts, diff, spend and timeline', async () => {
  let tries = 0;
  const worker: Play = (request) => {
    const id = packetOf(request);
    if (!id) return [accept, done('Released.')];
    if (id === 'parser' && request.step === 0) tries++;
    const edit = write(id, id === 'parser' ? `one\n${tries > 1 ? 'fixed' : 'wrong'}\nthree\n` : `${id}\n`);
    return [
      { ...accept, text: 'I will read the file first.' },
      read('parser'),
      ...(id === 'parser' ? [write('../out', 'x')] : []),
      edit,
      done(`Wrote ${id}.`),
    ].map(cached);
  };
  const model = await serveModel({
    worker,
    orchestrator: plan(
      packet('parser', { checks: ['grep fixed parser'] }),
      packet('printer'),
      packet('types'),
      packet('cli', { needs: ['parser', 'printer'] }),
      packet('docs', { needs: ['cli', 'types'] }),
    ),
  });
  const phases = [
    {
      name: 'build',
      mode: 'delegate',
      task: '{goal}',
      verify: gate('grep fixed parser', { verifier: 'judge', criteria: 'It parses', max_attempts: 2 }),
    },
    work({ name: 'release', verify: gate('true') }),
  ];
  const project = makeProject(model, phases, { ...priced(model.url), 'workspace/parser': 'one\ntwo\nthree\n' });
  exits(await project.cli('run', 'workflow.yaml', '--goal', 'Accept trailing commas in the parser'), 0);
  const { page } = await openViewer(project);
  await sees(page, 'Accept trailing commas');
  expect(page.url()).not.toContain('token');
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await hasStatus(page, 'Passed');

  const node = (title: string) => page.locator('.node').filter({ has: page.getByText(title, { exact: true }) });
  expect(await node('parser').innerText()).toMatch(/Passed[\s\S]*test-model[\s\S]*2 attempts/);
  const lefts = await Promise.all(
    ['Plan', 'parser', 'cli', 'docs'].map(async (title) => (await node(title).boundingBox())?.x ?? 0),
  );
  expect(lefts).toEqual([...new Set(lefts)].sort((a, b) => a - b));
  expect(await page.getByLabel('Evidence').innerText()).toMatch(
    /The verifier found it met.*build: \d+ checks? passed/s,
  );
  await look(page, 'overview');

  await node('parser').click();
  await sees(page, 'parser · Attempt 2');
  await follow(page, /^Attempt 1 Failed/);
  await sees(page, 'parser · Attempt 1');
  await sees(page, 'I will read the file first.');
  await sees(page, 'Refused');
  await sees(page, 'exit 1');
  expect(await page.locator('.is-check').innerText()).not.toContain('passed=');
  await look(page, 'attempt');
  await follow(page, 'Checks');
  await page.reload();
  expect(await page.locator('[aria-current=step]').innerText()).toContain('grep fixed parser');
  await follow(page, 'Diff');
  expect(await page.locator('tr.added').innerText()).toMatch(/2\s+\+\s+wrong/);
  await follow(page, /^Merged gate 1/);
  expect(await page.locator('.claim').innerText()).toMatch(/Met[\s\S]*scripted evidence/);
  await look(page, 'verdict');

  await page.keyboard.press('3');
  await page.locator('tr.added', { hasText: 'fixed' }).waitFor();
  await look(page, 'changes');

  await page.keyboard.press('4');
  const { spend } = JSON.parse((await project.cli('report', project.runId(), '--json')).stdout);
  expect(await page.locator('.tile strong').first().innerText()).toBe(`$${spend.usd.toFixed(2)}`);
  await sees(page, 'Ceiling $1.00');
  expect(await page.locator('.shares th').allInnerTexts()).toEqual(['build', 'release', 'mid']);
  await look(page, 'spend');

  await page.keyboard.press('5');
  await sees(page, 'workflow_start');
  await look(page, 'timeline');
  await page.getByLabel('Kinds of event').selectOption('trouble');
  await page.getByLabel('Filter events').fill('refusal');
  await sees(page, /^2 of \d+$/);
  await page.keyboard.press('Escape');
  await page.keyboard.press('j');
  await sees(page, 'boundary');
  await look(page, 'event');
  await follow(page, 'Open the step');
  expect(await page.locator('[aria-current=step]').innerText()).toContain('Refused');

  await page.goto(page.url().replace(/#.*/, `#/timeline?run=${project.runId()}&event=99999`));
  await sees(page, 'This run has no event 99999.');
  project.write({ [`runs/${project.runId()}/${project.events('check')[0].proof}`]: 'all passed' });
  await press(page, 'Check again');
  await hasStatus(page, 'Broken');
  await page.keyboard.press('1');
  await sees(page, 'nothing below can be trusted');
  expect(await page.locator('main .status.good').count()).toBe(0);
  await look(page, 'broken');
});

test('the demo, a run of do, shows its branch', async () => {
  const project = makeFolder();
  const { root, branch } = JSON.parse(exits(await project.cli('demo', '--json'), 0).stdout);
  const { page } = await openViewer(project, '--root', root);
  await follow(page, /Stop splitBill/);
  await sees(page, branch);
  await sees(page, 'scripted model');
  await look(page, 'demo');
  await follow(page, 'See the changes');
  await sees(page, 'src/split-bill.js');
  await look(page, 'demo-changes');
  await follow(page, 'Attempts');
  await follow(page, /^Attempt 1 Failed/);
  await sees(page, 'Worker starts');
  await look(page, 'demo-attempt');
});

test('a run appears and moves on without a reload, and a stopped viewer says so', async () => {
  const held: (() => void)[] = [];
  const hold =
    (reply: Play): Play =>
    () =>
      new Promise<Play>((go) => held.push(() => go(reply)));
  const model = await serveModel({ worker: [accept, hold(shell('echo LATER')), hold(done())] });
  const project = makeProject(model, [work({ verify: gate('true') }), { name: 'sum-up', task: 'Sum up' }]);
  const { page, server } = await openViewer(project);
  await sees(page, 'There are no runs here yet');
  await look(page, 'empty');
  const running = project.run();
  await follow(page, /Running.*the goal/);
  await page.locator('.node.live').waitFor();
  await look(page, 'running');
  await page.locator('.node.live').click();
  await sees(page, 'accept_task');
  const release = async (at: number) => (await vi.waitUntil(() => held[at], 60_000))();
  await release(0);
  await sees(page, 'echo LATER');
  await follow(page, 'Timeline');
  await sees(page, 'links checked as they arrive');
  await release(1);
  exits(await running, 0);
  await hasStatus(page, 'Passed');
  await sees(page, 'workflow_done');
  server.child.kill('SIGINT');
  exits(await server, 0);
  await sees(page, 'The viewer does not answer');
});

test('a page without the token, and a link to nothing, say what to do', async () => {
  const project = makeFolder();
  const { page, url } = await openViewer(project);
  await sees(page, 'There are no runs');
  await page.keyboard.press('?');
  await sees(page, 'Light or dark');
  await look(page, 'keys');
  await page.keyboard.press('Escape');
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.keyboard.press('t');
  await expect.poll(background).not.toBe(light);
  await page.goto(new URL('#/overview?run=typo', url).href);
  await sees(page, 'There is no run "typo" here.');
  const stranger = await openPage(new URL('/', url).href);
  await sees(stranger, 'Open the whole address');
  await look(stranger, 'no-token');
});

test('markup and controls stay text, in the viewer and in a report', async () => {
  const markup = '</script><img src=x onerror=alert(1)><b id=made>bold</b><!--';
  const model = await serveModel({
    worker: [
      { ...accept, text: markup },
      write('<b id=made>.txt', `${markup}\nleft\u202eright\x1b[8m\n`),
      call('run_shell', { command: `echo '${markup}'` }),
      done(markup),
    ],
    verifier: call('submit_verdict', { claims: [{ claim: markup, status: 'met', evidence: markup }] }),
  });
  const project = makeProject(model, [
    work({ verify: gate('cat ./*.txt', { verifier: 'judge', criteria: 'It is there' }) }),
  ]);
  exits(await project.cli('run', 'workflow.yaml', '--goal', markup), 0);
  exits(await project.cli('report', project.runId(), '--html', 'out.html'), 0);
  const { page: served } = await openViewer(project);
  await served.locator('.run-row').click();
  const saved = await openPage(pathToFileURL(project.path('out.html')).href);
  await sees(saved, 'Read-only report');
  for (const page of [served, saved]) {
    for (const [tab, part] of [
      ['Overview', '.card'],
      ['Attempts', '.claim'],
      ['Timeline', '.rows'],
      ['Changes', '.patch'],
    ] as const) {
      await follow(page, tab);
      await page.locator(part, { hasText: markup }).first().waitFor();
      expect(await page.locator('#made, img').count()).toBe(0);
    }
    expect(await page.locator('.patch').innerText()).toContain('leftU+202ErightU+001B[8m');
  }
  await look(saved, 'report');
});

test('a log of 100,000 events, as Harnessie 1.1 writes it, keeps the document small', async () => {
  const project = makeFolder();
  const results = Array.from({ length: 49_997 }, (_, at) => `line-${at}-of-the-file`);
  project.write({ 'runs/long/events.jsonl': oldRunLog('Read everything', results) });
  const { page, url } = await openViewer(project);
  await page.goto(new URL('#/timeline?run=long', url).href);
  await sees(page, /^100,000 of 100,000$/);
  await page.getByRole('listbox').press('End');
  await sees(page, 'workflow_done');
  expect(await page.getByRole('listbox').getByRole('option').count()).toBeLessThan(60);
  await page.getByLabel('Filter events').fill('line-31337-');
  await page.getByText('read_file · line-31337-of-the-file').click();
  await follow(page, 'Open the step');
  expect(await page.locator('[aria-current=step]').innerText()).toContain('line-31337-');
  expect(await page.locator('.step').count()).toBe(200);
});

test('a model with no price is not shown as free', async () => {
  const project = makeProject(await serveModel({ worker: [accept, done()] }), [work()]);
  exits(await project.run(), 0);
  const { page } = await openViewer(project);
  await sees(page, '1 run, cost unknown');
  await look(page, 'unknown-cost-runs');
  await page.getByRole('link', { name: project.runId() }).click();
  await hasStatus(page, 'Passed');
  await page.keyboard.press('4');
  await sees(page, 'The model has no price');
  expect(await page.locator('main').innerText()).not.toContain('$');
  await look(page, 'unknown-cost');
});
