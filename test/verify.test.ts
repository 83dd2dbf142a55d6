import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { done, type Play, serveModel, shell, verdict } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

const CHECKOUT = resolve(import.meta.dirname, '..');
const MODELS = ['--models', '../models.yaml'];
const REPORT = ['--report-dir', '../report'];

async function repository(verifier: Play = verdict('met', 'met')) {
  const model = await serveModel({ verifier });
  const p = makeFolder();
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = (...args: string[]) => execFileSync('git', [...identity, ...args], { cwd: p.root, encoding: 'utf8' });
  p.write({ 'a.txt': 'old\n', '.gitignore': '.env\nlocal.txt\n' });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Start');
  p.write({ 'a.txt': 'THE-CHANGE\n', '../claims.md': '- one\r\n- two\r\n', '../models.yaml': modelsFor(model.url) });
  git('commit', '-qam', 'Change');
  const verify = (...flags: string[]) => p.cli('verify', '--workspace', '.', '--criteria', '../claims.md', ...flags);
  return { ...p, model, git, verify, report: () => JSON.parse(p.read('../report/report.json')) };
}

test.each<[string, number, Play, string]>([
  ['an unmet claim', 1, verdict('met', 'unmet'), 'true'],
  ['a failed check', 1, verdict('met', 'met'), 'false'],
  ['an unverifiable claim', 2, verdict('met', 'unverifiable'), 'true'],
  ['an unanswered claim', 2, verdict('met'), 'true'],
  ['an unreadable verdict', 2, done('looks fine'), 'true'],
  ['a missing runner', 2, verdict('met', 'met'), 'no-such-runner'],
  ['a provider error', 2, { status: 401 }, 'true'],
])('%s exits %i', async (_, code, verifier, check) => {
  const p = await repository(verifier);
  const { stderr } = exits(await p.verify(...MODELS, ...REPORT, '--check', check), code);
  expect(stderr).toContain(`${code === 1 ? 'FAILED' : 'CANNOT VERIFY'}: ${p.path('../report/report.md')}`);
});

test('the base gives a diff; secrets stay hidden and the workspace clean', async () => {
  const p = await repository([shell('cat .env app/.boundary/*; rm a.txt'), verdict('met', 'met')]);
  p.write({ '.env': 'HIDDEN-VALUE', 'local.txt': 'IGNORED-TEXT' });
  p.write({ 'app/.boundary/run.json': 'HIDDEN-VALUE', 'app/.boundary/.gitignore': '*' });
  const run = exits(await p.verify(...MODELS, '--base', 'HEAD~1', '--check', 'grep THE a.txt && touch made'), 0);
  const path = /^VERIFIED: (.+)\/report\.md$/m.exec(run.stdout)?.[1] ?? '';
  expect(p.model.seen()).toContain('+THE-CHANGE');
  expect(p.model.seen()).not.toMatch(/HIDDEN-VALUE|IGNORED-TEXT/);
  expect(p.read(`${path}/report.md`)).toContain('### [FAIL] base-check-1');
  exits(await p.verify('--no-verifier', '--check', 'test ! -e verify-reports'), 0);
  expect([p.git('status', '--porcelain'), fs.readdirSync(p.path('../tmp'))]).toEqual(['', []]);
  exits(await p.cli('audit', path), 0);
  fs.appendFileSync(`${path}/report.md`, 'edited');
  exits(await p.cli('audit', path), 1);
});

test('a checkout is taken as `do` takes it, and a folder without git keeps its credentials hidden', async () => {
  const p = await repository([shell('cat fixture.pem .npmrc local.txt new.js'), verdict('met', 'met')]);
  p.write({ 'fixture.pem': 'FIXTURE' });
  p.git('add', 'fixture.pem');
  p.write({ '.npmrc': 'HIDDEN-VALUE', 'local.txt': 'ASKED-FOR', 'new.js': 'NEW-SOURCE' });
  const flags = [...MODELS, ...REPORT, '--check', 'test -s fixture.pem', '--include-ignored', 'local.txt'];
  expect(exits(await p.verify(...flags), 0).stderr).toMatch(/left out: \.npmrc\. .*git add/);
  expect(p.model.seen()).toMatch(/FIXTURE.*ASKED-FOR.*NEW-SOURCE/s);
  fs.rmSync(p.path('.git'), { recursive: true });
  exits(await p.verify(...MODELS, ...REPORT), 0);
  expect(p.model.seen()).not.toContain('HIDDEN-VALUE');
});

test("a whole-form verdict is reported as one answer, unless it is the claims' own text", async () => {
  const answer = '{"passed": true, "reasons": "all fine"}';
  const p = await repository(done(answer));
  exits(await p.verify(...MODELS, ...REPORT), 0);
  expect(p.report()).toMatchObject({ verdict: 'whole', claims: [{ status: 'in_whole' }, { status: 'in_whole' }] });
  p.write({ '../claims.md': `- ${answer}` });
  exits(await p.verify(...MODELS, ...REPORT), 2);
});

test('a reused folder loses its old report and keeps every other file', async () => {
  const p = await repository();
  p.write({ '../report/junit.xml': 'mine', '../report/proofs/notes.txt': 'mine' });
  expect(exits(await p.verify(...MODELS, ...REPORT), 2).stderr).toContain('would be overwritten');
  fs.rmSync(p.path('../report/junit.xml'));
  exits(await p.verify(...MODELS, ...REPORT, '--check', 'true'), 0);
  exits(await p.verify('--no-verifier', ...REPORT), 2);
  expect(fs.readdirSync(p.path('../report/proofs'))).toEqual(['notes.txt']);
});

test('the folder under test does not choose its own judge, with or without a base', async () => {
  const p = await repository();
  p.write({ 'config/models.yaml': modelsFor(p.model.url) });
  expect(exits(await p.verify(), 2).stderr).toContain('could pick its own judge');
  expect(p.model.requests).toEqual([]);
  exits(await p.verify('--models', 'config/models.yaml'), 0);
});

test("a project's workspace is judged without the files that the project hides", async () => {
  const model = await serveModel({ verifier: [shell('cat open customers/*'), verdict('met')] });
  const p = makeFolder();
  p.write({ 'config/models.yaml': modelsFor(model.url), '.harnessieignore': 'customers/\n', 'claims.md': '- one\n' });
  p.write({ 'workspace/customers/list': 'HIDDEN-VALUE', 'workspace/open': 'OPEN-TEXT' });
  exits(await p.cli('verify', '--workspace', 'workspace', '--criteria', 'claims.md'), 0);
  expect(model.seen()).toContain('OPEN-TEXT');
  expect(model.seen()).not.toContain('HIDDEN-VALUE');
});

test('bad input writes no report', async () => {
  const p = await repository();
  p.write({ 'config/models.yaml': modelsFor(p.model.url), '../blank.md': '## Claims\n<!-- list them -->\n- \n' });
  for (const flags of [
    ['--base', 'HEAD~1'],
    ['--tier', 'local'],
    ['--report-dir', '.'],
    ['--criteria', '../blank.md'],
  ]) {
    expect(exits(await p.verify(...flags), 2).stderr).toContain('CANNOT VERIFY: no report');
  }
  expect([p.has('verify-reports'), p.model.requests]).toEqual([false, []]);
});

test("the action's steps keep pull request text as data, and the judge outside the checkout", async () => {
  const p = await repository();
  const { steps } = parse(fs.readFileSync(`${CHECKOUT}/action.yml`, 'utf8')).runs;
  const claim = '$(touch ran) `touch ran` "; touch ran; ``` </testcase> & \x07';
  const runner = { GITHUB_ACTION_PATH: CHECKOUT, RUNNER_TEMP: p.home, GITHUB_OUTPUT: p.path('../output') };
  const inputs = { WORKSPACE: 'project', MODELS: 'models.yaml', CLAIMS: `- ${claim}\n- two`, CHECKS: 'true\n\nls\n' };
  const step = (id: string, more = {}) =>
    new Promise((finish) => {
      const env = { ...p.env, ...runner, GITHUB_STEP_SUMMARY: p.path('../summary'), ...inputs, ...more };
      const { run } = steps.find((each: { id?: string }) => each.id === id);
      execFile('bash', ['-eo', 'pipefail', '-c', run], { cwd: p.path('..'), env }, (error) => finish(error?.code ?? 0));
    });
  expect(steps.filter(({ run }: { run: string }) => run.includes('${{'))).toEqual([]);
  expect([await step('guard'), await step('verify')]).toEqual([0, 0]);
  const folder = p.read('../output').trim().replace('report-dir=', '');
  expect(JSON.parse(p.read(`${folder}/report.json`))).toMatchObject({ claims: [{ claim }, {}], checks: [{}, {}] });
  expect(p.read('../summary')).toContain('````text\n$(touch ran)');
  expect(p.read(`${folder}/junit.xml`)).toContain('&#60;/testcase&#62; &#38; \ufffd');
  expect([p.has('../ran'), p.has(`${folder}/../ran`)]).toEqual([false, false]);
  for (const [more, cause] of [
    [{ CLAIMS: '' }, /makes no claim[\s\S]*description/],
    [{ MODELS: '' }, /from a fork/],
  ]) {
    for (const name of ['../output', '../summary']) fs.rmSync(p.path(name));
    expect(await step('verify', more)).toBe(2);
    expect(p.read('../summary')).toMatch(cause);
    const refused = p.read('../output').trim().replace('report-dir=', '');
    expect(JSON.parse(p.read(`${refused}/report.json`))).toMatchObject({ status: 'cannot_verify', exit_code: 2 });
    expect(p.read(`${refused}/junit.xml`)).toMatch(cause);
  }
  for (const [more, mode] of [
    [{ DESCRIPTION: 'One holds. Fixes #1\n\nTwo holds.', CHECKS: 'none' }, 'description'],
    [{ REVIEW: 'true', BASE: 'HEAD~1' }, 'review'],
  ]) {
    fs.rmSync(p.path('../output'));
    expect(await step('verify', { CLAIMS: '', ...more })).toBe(0);
    const made = p.read('../output').trim().replace('report-dir=', '');
    expect(JSON.parse(p.read(`${made}/report.json`)).mode).toBe(mode);
  }
  fs.symlinkSync('..', p.path('out'));
  for (const more of [
    { MODELS: 'project/out/models.yaml' },
    { PROMPT: p.path('a.txt') },
    { GITHUB_ACTION_PATH: p.root },
  ]) {
    expect(await step('guard', more)).toBe(2);
  }
});

test('a file named like a temporary one stays in the workspace, and is judged', async () => {
  const p = await repository();
  fs.rmSync(p.path('.git'), { recursive: true });
  const name = '.harnessie-0123456789ab.tmp';
  p.write({ [name]: 'mine' });
  exits(await p.verify('--no-verifier', ...REPORT, '--check', `test -e ${name}`), 0);
  expect(p.read(name)).toBe('mine');
});

test('with no model set up, the advice names only flags that verify has', async () => {
  const { stderr } = exits(await (await repository()).verify(), 2);
  expect(stderr).toContain('--models FILE');
  expect(stderr).not.toMatch(/--model |--base-url/);
});
