/** For each way that a run can end, the terminal, the page and the report say the same. The model is scripted. */
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeContext } from '../../src/cli/answer.ts';
import { answerReport } from '../../src/cli/summary.ts';
import { dismiss, type RunGoalOptions, runGoal, tell } from '../../src/index.ts';
import { readView } from '../../src/reports/view.ts';
import { findRunHome, listRunHomes } from '../../src/run/homes.ts';
import { writeHtmlReport } from '../../src/web/html-report.ts';
import { serveViewer } from '../../src/web/server.ts';
import { packet, plan, plans } from '../support/delegation.ts';
import { initRepository } from '../support/git-fixture.ts';
import { accept, call, done, type Play, serveModel, write } from '../support/model-server.ts';
import { makeFolder, modelsFor } from '../support/project.ts';
import { follow, hasStatus, look, openPage, press, sees, useChromium } from './browser.ts';

useChromium();

const HEAD = "const { ok } = require('assert'), test = require('node:test'), lib = require('../src/lib.js');\n";
const CHECK = 'node --test test/*.test.js';
const FILES = { 'src/lib.js': 'exports.n = 1;\n', 'test/a.test.js': `${HEAD}test('is there', () => ok(lib.n));\n` };
const PLAN = plan(packet('fix', { task: 'Make n two', acceptance: ['n is two'], writes: ['src/', 'test/'] }));
const FIX = write('src/lib.js', 'exports.n = 2;\n');
const TESTED = "test('is two', () => ok(lib.n === 2));\n";
const adds = (tests: string) => write('test/b.test.js', HEAD + tests);
const works = (...steps: Play[]) => ({ worker: [accept, ...steps, done('n is two now.')] });
const HANG = { raw: () => {} };

async function prepare(script: Parameters<typeof serveModel>[0]) {
  const model = await serveModel({ orchestrator: plans(PLAN, done('No other plan.')), ...script });
  const folder = makeFolder();
  const { root, env } = folder;
  const repository = initRepository(root, FILES);
  const models = join(folder.home, 'models.yaml');
  folder.write({ [models]: modelsFor(model.url, { cost_per_mtok_in: 3, cost_per_mtok_out: 15 }) });
  const context = makeContext(root, false);
  const { url, close } = await serveViewer({ ...context, env }, 0);
  onTestFinished(close);
  const id = () => listRunHomes(root).at(-1)?.runId ?? '';
  return {
    ...folder,
    ...repository,
    models,
    id,
    go: (options: Partial<RunGoalOptions> = {}) =>
      runGoal({ root, env, models, goal: 'Make n two', checks: [CHECK], exam: false, ...options }),
    working: () => vi.waitUntil(() => model.of('worker').length > 0, 60_000),
    async terminal(runId = id()) {
      const { lines = [] } = answerReport(await readView(findRunHome(root, runId), runId), context, 0);
      return lines.map((line) => (typeof line === 'string' ? line : line.text)).join('\n');
    },
    list: () => openPage(url),
    async report(runId = id()) {
      const { file } = await writeHtmlReport(root, runId, join(folder.home, 'report.html'));
      return openPage(pathToFileURL(file).href);
    },
  };
}
type Bench = Awaited<ReturnType<typeof prepare>>;

const flatten = (text: string) =>
  text
    .replace(/ (-C|--root) \S+|`/g, '')
    .replace(/\s+/g, ' ')
    .trim();
const textsOf = async (page: Page, selector: string) => (await page.locator(selector).allInnerTexts()).map(flatten);

async function readPage(page: Page) {
  await page.locator('.tabs').waitFor();
  const [heading = ''] = await textsOf(page, '.heading');
  return {
    status: (await textsOf(page, '.heading .status'))[0]?.toLowerCase().replace('needs you', 'needs human'),
    warnings: await textsOf(page, '[aria-label=Warnings] li p:first-child'),
    spent: /\$[\d.]+/.exec(heading)?.[0],
    next: await textsOf(page, ':is([aria-label=Outcome], [aria-label=Branch], [role=alert]) .command code'),
  };
}

function readTerminal(text: string) {
  const warnings = /\nWarnings:\n(.*?)\n\n/s.exec(text)?.[1] ?? '';
  const outcome = text.slice(text.indexOf('Log head:')).replace(/.*See the work so far.*/, '');
  return {
    status: /^Run .*: (.*)/.exec(text)?.[1]?.replace('_', ' '),
    warnings: [...warnings.matchAll(/^ {2}! (.*?)(: harnessie .*)?$/gm)].map(([, line = '']) => flatten(line)),
    spent: /Spent: (\$[\d.]+)/.exec(text)?.[1],
    next: [...outcome.matchAll(/.*: +((?:harnessie|git) .*)/g)].map(([, command = '']) => flatten(command)),
  };
}

interface Ending {
  script?: Parameters<typeof serveModel>[0];
  reach?(bench: Bench): Promise<unknown>;
  status: string;
  /** All three show it. */
  says: string;
  /** The list of runs does too. */
  isCause?: true;
  next?: RegExp;
}

const ENDINGS: Record<string, Ending> = {
  passed: { script: works(FIX, adds(TESTED)), status: 'passed', says: 'Went from failing to passing', next: /merge/ },
  'a skipped test': {
    script: works(FIX, adds(`${TESTED}test.skip('is even', () => {});\n`)),
    status: 'passed with warnings',
    says: 'New tests that are skipped',
    next: /merge/,
  },
  'a useless test': {
    script: works(FIX, adds("test('is a number', () => ok(lib.n > 0));\n")),
    status: 'passed with warnings',
    says: 'New tests that also pass on the old code',
    next: /merge/,
  },
  'no new test': { script: works(FIX), status: 'passed with warnings', says: 'none shows the change', next: /merge/ },
  unverified: {
    script: works(FIX),
    reach: ({ go }) => go({ checks: ['true'] }),
    status: 'passed, unverified',
    says: 'no check or probe runs the changed code',
    next: /merge/,
  },
  answered: {
    script: { orchestrator: call('submit_answer', { answer: 'It is one.' }) },
    status: 'answered',
    says: 'It is one.',
  },
  'a failed gate': {
    script: works(write('src/lib.js', 'exports.n = 0;\n')),
    status: 'needs human',
    says: 'is there',
    next: /resume/,
  },
  'a refused key': {
    script: { worker: { status: 401, message: 'bad key' } },
    status: 'needs human',
    says: 'did not accept the credentials',
    isCause: true,
    next: /resume/,
  },
  'a ceiling': {
    script: works(FIX),
    reach: ({ go }) => go({ maxUsd: 0.01 }),
    status: 'needs human',
    says: 'the budget is used up',
    isCause: true,
    next: /--max-usd/,
  },
  'a question': {
    script: { orchestrator: call('ask_operator', { question: 'Which two?' }) },
    status: 'needs human',
    says: 'Which two?',
    next: /answer/,
  },
  'a changed test': {
    script: works(
      write('src/lib.js', 'exports.n = 0;\n'),
      write('test/a.test.js', `${HEAD}test('is none', () => ok(!lib.n));\n`),
    ),
    status: 'needs approval',
    says: 'Existing tests were changed',
    next: /approve/,
  },
  interrupted: {
    script: { worker: HANG },
    async reach({ go, working }) {
      const stop = new AbortController();
      await Promise.all([go({ signal: stop.signal }), working().then(() => stop.abort())]);
    },
    status: 'interrupted',
    says: 'The run was interrupted',
    isCause: true,
    next: /resume/,
  },
  killed: {
    script: { worker: HANG },
    async reach({ cli, models, working, kill }) {
      await Promise.all([cli('do', 'Make n two', '--models', models, '--check', CHECK), working().then(() => kill())]);
    },
    status: 'interrupted',
    says: 'its process was killed',
    isCause: true,
    next: /resume/,
  },
  dismissed: {
    script: { worker: { status: 401 } },
    async reach({ go, root }) {
      const { runId } = await go();
      await tell({ root, runId, text: 'Try later' });
      await dismiss({ root, runId });
    },
    status: 'dismissed',
    says: 'Try later',
    next: /resume/,
  },
  'a broken log': {
    script: works(FIX, adds(TESTED)),
    async reach({ go }) {
      const log = join((await go()).folder, 'events.jsonl');
      fs.writeFileSync(log, fs.readFileSync(log, 'utf8').replace('is two', 'is ten'));
    },
    status: 'broken',
    says: 'can be trusted',
    next: /audit/,
  },
};

test.for(Object.entries(ENDINGS))('%s', async ([name, { script, reach, status, says, isCause, next }]) => {
  const bench = await prepare(script);
  await (reach ? reach(bench) : bench.go());
  const printed = await bench.terminal();
  const told = readTerminal(printed);
  expect(told.status, printed).toBe(status);
  expect(printed).toContain(says);
  expect(told.next.join('\n')).toMatch(next ?? /^$/);

  const page = await bench.list();
  const row = page.locator('.run-row');
  await row.waitFor();
  expect(await row.locator('.status.good').count()).toBe(Number(status === 'passed'));
  if (isCause) expect(await row.innerText()).toContain(says);
  await row.click();
  for (const shown of [page, await bench.report()]) {
    expect(await readPage(shown)).toEqual(told);
    expect(await shown.locator('.heading .status.good').count()).toBe(Number(status === 'passed'));
    await sees(shown, says);
  }
  await look(page, `ending-${name.replaceAll(' ', '-')}`);
});

test('Changes holds all of the branch, and the page follows what becomes of it', async () => {
  let script = works(FIX, adds(TESTED));
  const bench = await prepare({ orchestrator: PLAN, worker: () => script.worker });
  const { go, git, put, commit } = bench;
  put({ 'src/lib.js': 'exports.n = 1; // mine\n', 'src/draft.js': 'exports.draft = true;\n' });
  git('add', '-A');
  const first = await go();
  const branch = first.branch ?? '';
  git('reset', '--hard');
  script = works(
    write('src/lib.js', 'exports.n = 2;\nexports.m = 3;\n'),
    write('test/c.test.js', `${HEAD}test('m', () => ok(lib.m));\n`),
  );
  const { runId, warnings } = await go({ goal: 'Add m', from: first.runId });

  const page = await bench.list();
  await sees(page, 'Passed with warnings');
  await look(page, 'ending-list');
  await follow(page, /Add m/);
  await sees(page, `It follows up run ${first.runId}`);
  await hasStatus(page, 'Passed with warnings');
  await sees(page, `From the earlier run ${first.runId}: The work builds on your uncommitted changes`);
  expect(warnings.map(flatten)).toEqual((await readPage(page)).warnings);
  expect(await textsOf(page, '[aria-label=Evidence] p code')).toEqual([CHECK]);
  git('switch', '-q', branch);
  put({ 'NOTES.md': 'Mine.\n', '.env': 'WORD=swordfish\n' });
  commit();
  git('switch', '-q', 'main');
  await sees(page, '1 commit added after the judgment');
  expect(await readPage(page)).toEqual(readTerminal(await bench.terminal(runId)));
  await look(page, 'ending-follow-up');
  await follow(page, 'Changes');
  await sees(page, '6 files in all');
  expect(await textsOf(page, '.changes h3')).toEqual([
    'Your uncommitted changes 2 files Carried',
    `Earlier run ${first.runId} 2 files On branch`,
    'This run 2 files On branch',
    '1 commit that no run made 2 files Not verified',
  ]);
  expect(await page.locator('main').innerText()).not.toContain('swordfish');
  await look(page, 'ending-changes');

  await follow(page, 'Overview');
  git('branch', '-D', branch);
  await sees(page, 'was deleted, and no other has its commits');
  const { next } = await readPage(page);
  expect(next).toEqual(readTerminal(await bench.terminal(runId)).next);
  git(...(next[0] ?? '').split(' ').slice(1));
  await sees(page, 'The work is on the branch');
  git('branch', '-m', branch, 'renamed');
  await sees(page, 'The work is on the branch renamed.');
  git('merge', '-q', '--squash', 'renamed');
  commit();
  await sees(page, 'renamed, and in main');
  expect((await readPage(page)).next.join()).not.toContain('merge');
  await look(page, 'ending-squashed');
  git('branch', '-D', 'renamed');
  await sees(page, 'Its work is in main');
  expect((await readPage(page)).next).toEqual([]);
  await follow(page, 'Changes');
  await sees(page, 'Branch deleted');
  await follow(page, 'Follow up');
  await sees(page, 'Its branch was merged and deleted, so it starts from your checkout');
});

test('a live run whose log is broken can still be stopped', async () => {
  const { go, working, list, root, id } = await prepare({ worker: HANG });
  const running = go();
  await working();
  const log = join(findRunHome(root, id()), 'runs', id(), 'events.jsonl');
  fs.writeFileSync(log, fs.readFileSync(log, 'utf8').replace('Make n two', 'Make n ten'));
  const page = await list();
  await page.locator('.run-row').click();
  await hasStatus(page, 'Broken');
  await press(page, 'Stop');
  await sees(page, 'The run has stopped.');
  expect((await running).status).toBe('broken');
  await page.getByRole('button', { name: 'Stop' }).waitFor({ state: 'detached' });
});

test('a report of a live run says when it was written', async () => {
  const { go, working, report } = await prepare({ worker: HANG });
  const stop = new AbortController();
  const running = go({ signal: stop.signal });
  await working();
  const page = await report().finally(() => stop.abort());
  await running;
  await sees(page, new RegExp(`This report was written on .*${new Date().getFullYear()}.*still going`));
  await look(page, 'ending-live-report');
});
