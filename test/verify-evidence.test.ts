import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { call, serveModel, verdict } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

const suite = (cases: Record<string, string>) =>
  `const { test } = require('node:test'), assert = require('node:assert'), add = require('./add.js');\n${Object.entries(
    cases,
  )
    .map(([name, fact]) => `test('${name}', () => assert.ok(${fact}));\n`)
    .join('')}`;
const CASES = { 'adds two numbers': 'add(2, 3) === 5', 'keeps zero': 'add(0, 0) === 0' };
const OLD = { 'add.js': 'module.exports = (a, b) => a - b;\n', 'add.test.js': suite(CASES) };
const FIX = { 'add.js': 'module.exports = (a, b) => a + b;\n' };
const CHECK = ['--check', 'node --test'];

async function change(old: Record<string, string>, edits: Record<string, string>, script = {}) {
  const model = await serveModel(script);
  const p = makeFolder();
  p.write({ ...old, '../claims.md': '- add returns the sum\n', '../models.yaml': modelsFor(model.url) });
  const commit = 'git init -q; git add .; git -c user.name=Test -c user.email=test@example.com commit -qm Start';
  execFileSync('sh', ['-c', commit], { cwd: p.root });
  p.write(edits);
  const places = ['--criteria', '../claims.md', '--models', '../models.yaml', '--report-dir', '../report'];
  const verify = (...flags: string[]) => p.cli('verify', '--workspace', '.', '--base', 'HEAD', ...places, ...flags);
  return { ...p, model, verify, report: () => JSON.parse(p.read('../report/report.json')) };
}

test('the report says what shows a claim, and the folder can be audited and reused', async () => {
  const probe = (expected: string) => ({ claim: 1, command: `node -p "require('./add.js')(4, 4)"`, expect: expected });
  const claims = [{ claim: 'sum', status: 'met', evidence: 'ran it' }];
  const p = await change({ ...OLD, 'add.test.js': suite({ ...CASES, 'old fault': 'false' }) }, FIX, {
    examiner: call('submit_exam', { claims: ['another claim'], probes: [probe('8'), probe('9')] }),
    verifier: call('submit_verdict', { claims, withdrawn: [{ probe: 2, reason: 'four and four make eight' }] }),
  });
  exits(await p.verify(...CHECK, '--allow-failing', 'fault'), 0);
  expect(p.report()).toMatchObject({
    unverified: false,
    checks: [{ status: 'passed' }],
    base_checks: [{ name: 'base-check-1', status: 'failed' }],
    claims: [{ claim: 'add returns the sum', shown_by: { tests: [expect.stringContaining('adds two')], probes: [1] } }],
  });
  for (const file of ['report.md', 'junit.xml'])
    expect(p.read(`../report/${file}`)).toMatch(/--allow-failing:\n[^\n]*old fault.*make eight/s);
  expect(p.read('../report/events.jsonl').match(/"kind":"check"/g)).toHaveLength(2);
  exits(await p.cli('audit', '../report'), 0);
  fs.appendFileSync(p.path('../report/proofs/exam-attempt1.txt'), 'edited');
  exits(await p.cli('audit', '../report'), 1);
  expect(exits(await p.verify(), 2).stderr).toContain('no command that runs them was found');
  exits(await p.verify('--no-verifier', '--no-checks'), 2);
  expect(fs.readdirSync(p.path('../report/proofs'))).toEqual([]);
});

test('source that silences the tests fails before any model is asked', async () => {
  const p = await change(OLD, { 'add.js': 'process.exit(0);\n' });
  exits(await p.verify(...CHECK), 1);
  expect(p.report().evidence.vanished).toHaveLength(2);
  expect(p.model.requests).toEqual([]);
});

test('a changed test needs a verifier or your approval', async () => {
  const p = await change(OLD, { 'add.test.js': suite({ ...CASES, 'adds two numbers': 'add(2, 3) === -1' }) });
  expect(exits(await p.verify(...CHECK, '--no-verifier'), 2).stderr).toContain('the originals no longer pass');
  exits(await p.verify(...CHECK, '--no-verifier', '--unprotect', 'add.test.js'), 0);
  exits(await p.verify(...CHECK, '--no-exam'), 0);
  expect(p.model.seen()).toMatch(/original tests fail.*adds two numbers/);
  expect(p.model.of('examiner')).toEqual([]);
  expect(p.report().evidence).toMatchObject({ changed: ['add.test.js'], overruled: [expect.stringContaining('adds')] });
});

test('work that nothing runs is unverified in the headline', async () => {
  const p = await change(OLD, FIX, { verifier: verdict('met') });
  expect(exits(await p.verify('--check', 'true'), 0).stdout).toMatch(/^VERIFIED: /m);
  expect(p.read('../report/report.md')).toMatch(/^# Verification report: VERIFIED \(unverified: .*verifier's word/s);
});

test('a base whose checks cannot run does not refuse the work, and the report says what is unproved', async () => {
  const scripts = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });
  const p = await change({ ...OLD, ...scripts('no-such-runner') }, { ...FIX, ...scripts('node --test') });
  expect(exits(await p.verify('--check', 'npm test'), 0).stderr).toContain('unverified against the base');
  expect(p.report()).toMatchObject({ unverified: true, base_checks: [{ status: 'error' }] });
  exits(await p.verify('--check', 'npm test', '--no-verifier'), 2);
});

test('offline, a base that needs other dependencies runs with those installed', async () => {
  const needs = (version: string) => ({ 'package.json': JSON.stringify({ dependencies: { plus: version } }) });
  const p = await change(
    { ...OLD, ...needs('1.0.0'), '.gitignore': 'node_modules\n' },
    {
      ...needs('2.0.0'),
      'add.js': "module.exports = require('plus');\n",
      'node_modules/plus/package.json': '{"name": "plus", "version": "2.0.0"}',
      'node_modules/plus/index.js': FIX['add.js'],
    },
  );
  exits(await p.verify(...CHECK, '--no-verifier'), 0);
  expect(p.report()).toMatchObject({ unverified: false, evidence: { lent_dependencies: true } });
  p.write({ 'add.js': 'process.exit(0);\n' });
  exits(await p.verify(...CHECK, '--no-verifier'), 1);
});

test('a regression is reported without a base too', async () => {
  const claims = [{ claim: 'sum', status: 'met', evidence: 'ran it' }];
  const regressions = [{ what: 'strings are joined', evidence: 'tried two' }];
  const p = await change(OLD, FIX, { verifier: call('submit_verdict', { claims, regressions }) });
  const flags = ['--criteria', '../claims.md', '--models', '../models.yaml', '--report-dir', '../report'];
  exits(await p.cli('verify', '--workspace', '.', ...flags), 1);
  expect(p.report()).toMatchObject({ regressions, evidence: null });
  expect(p.read('../report/report.md')).toContain('strings are joined: tried two');
});
