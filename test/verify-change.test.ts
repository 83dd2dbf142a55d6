/** `verify` on a pull request: its merge base, its description, and a review without claims. The model is scripted. */
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { readStandard } from '../src/app/verify/claims.ts';
import { findForkPoint } from '../src/workspace/git/fork-point.ts';
import { call, serveModel, verdict } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

const OLD = {
  'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
  'add.js': 'module.exports = (a, b) => a + b;\n',
  'add.test.js': `require('node:test')('adds', () => require('node:assert').equal(require('./add.js')(2, 3), 5));\n`,
  '.github/PULL_REQUEST_TEMPLATE.md': '- [ ] The gnomes were told\n',
};
const ABSOLUTE = { 'add.js': 'module.exports = (a, b) => Math.abs(a + b);\n' };

async function pullRequest(edits: Record<string, string>, script = {}, old = {}) {
  const model = await serveModel(script);
  const p = makeFolder();
  const sh = (line: string) =>
    execFileSync('sh', ['-ec', `git() { command git -c user.name=T -c user.email=t@example.invalid "$@"; }; ${line}`], {
      cwd: p.root,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  p.write({ ...OLD, ...old, '../models.yaml': modelsFor(model.url) });
  sh('git init -qb main; git add .; git commit -qm Start; git branch pr');
  sh('echo NEWER-ON-MAIN > NEWS; git add .; git commit -qm News; git checkout -q pr');
  p.write(edits);
  sh('git commit -qam "Never give a negative sum"');
  const verify = (...flags: string[]) =>
    p.cli('verify', '--models', '../models.yaml', '--report-dir', '../report', ...flags);
  return { ...p, sh, model, verify, report: () => JSON.parse(p.read('../report/report.json')) };
}

test('the merge base is found in a merge under way and in a shallow clone, or its absence is explained', async () => {
  const p = await pullRequest(ABSOLUTE);
  const [start, main] = p.sh('git rev-parse main~1 main').split('\n');
  expect(await findForkPoint(p.root, 'main')).toBe(start);
  p.sh('git clone -q --depth 1 --no-single-branch "file://$PWD" ../shallow');
  await expect(findForkPoint(p.path('../shallow'), 'main')).rejects.toMatchObject({ code: 'git.shallow' });
  p.sh('git -C ../shallow fetch -q --unshallow; git merge -q --no-commit main');
  expect(await findForkPoint(p.path('../shallow'), 'main')).toBe(start);
  expect(await findForkPoint(p.root, 'main')).toBe(main);
  p.sh('git commit -qm Merge; git clone -q --depth 1 --no-single-branch "file://$PWD" ../merged');
  expect(await findForkPoint(p.path('../merged'), 'main')).toBe(main);
  p.sh('git checkout -q --orphan alone; git commit -qm Alone');
  await expect(findForkPoint(p.root, 'main')).rejects.toMatchObject({ code: 'git.unrelated' });
});

test("a description is judged from the merge base, with the base's tests and template", async () => {
  const p = await pullRequest(
    { 'package.json': '{"scripts":{"test":"node --test"},"private":true}' },
    { verifier: verdict('met') },
  );
  const text = 'Sums are never negative. Fixes #12\n\n- [x] I have signed the CLA\n- [x] The gnomes were told\n';
  p.write({ ...ABSOLUTE, '../pr.md': text, Makefile: 'test:\n\ttrue\n' });
  exits(await p.verify('--base', 'main', '--criteria', '../pr.md', '--no-exam'), 0);
  expect(p.model.seen()).toContain('Math.abs');
  expect(p.model.seen()).not.toMatch(/NEWER-ON-MAIN|signed the CLA|gnomes/);
  expect(p.report()).toMatchObject({
    checks: [{ command: 'npm test' }],
    claims: [{ claim: 'Sums are never negative.' }],
  });
  expect(p.read('../report/report.md')).toMatch(/Left out of the claims.*Fixes #12.*CLA.*gnomes/s);
});

test('what gh prints of a pull request gives its title and body as claims', () => {
  const text = 'title:\tMend add\nstate:\tOPEN\nlabels:\t\nauto-merge:\tdisabled\n--\nIt sums.\n\n- It is tidy\n';
  expect(readStandard({ name: 'pr', path: 'pr', sha256: '', text, form: 'unknown' }, []).claims).toEqual([
    'Mend add',
    'It sums.',
    'It is tidy',
  ]);
});

const guard = (args: string, expected: string) => ({
  claim: 1,
  basis: 'old',
  command: `node -p "require('./add.js')(${args})"`,
  expect: expected,
});
const exam = (...probes: object[]) => call('submit_exam', { probes });
const ruling = (status: string, more = {}) =>
  call('submit_verdict', { claims: [{ claim: 'c', status, evidence: 'SUSPICION' }], ...more });

test('a review reports the difference that the harness saw, and no suspicion', async () => {
  const p = await pullRequest(ABSOLUTE, {
    examiner: exam(guard('4, 4', '8'), guard('-4, 1', '-3'), { ...guard('1, 1', '3'), basis: 'goal' }),
    verifier: ruling('met', { regressions: [{ what: 'SUSPICION', evidence: 'a feeling' }] }),
  });
  const { stderr } = exits(await p.verify(), 1);
  expect(p.report().regressions).toEqual([
    { what: 'probe 2', evidence: expect.stringMatching(/base: -3\n.*change: 3$/) },
  ]);
  expect(stderr + p.read('../report/report.json')).not.toContain('SUSPICION');
  expect(p.model.of('examiner')[0].raw).toMatch(/negative sum.*Math\.abs/s);
  exits(await p.cli('audit', '../report'), 0);
});

test('a review passes a difference that is meant, and a test that fails on the base too', async () => {
  const withdrawn = [{ probe: 1, reason: 'The message says "never give a negative sum".' }];
  const script = { examiner: exam(guard('-4, 1', '-3')), verifier: ruling('unmet', { withdrawn }) };
  const p = await pullRequest(ABSOLUTE, script, {
    'old.test.js': `require('node:test')('old', () => { throw 1; });\n`,
  });
  exits(await p.verify('--base', 'main'), 0);
  expect(p.report()).toMatchObject({ mode: 'review', regressions: [], evidence: { withdrawn } });
});

test('a review with nothing to run, or nothing to look at, verifies nothing', async () => {
  const p = await pullRequest(ABSOLUTE);
  expect(exits(await p.verify('--no-checks'), 2).stderr).toContain('nothing was compared');
  expect(exits(await p.verify('--base', 'HEAD'), 2).stderr).toContain('Nothing has changed');
});
