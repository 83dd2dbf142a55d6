import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checkCopy, describeFailures } from '../src/gate/checks.ts';
import { admitted, copyBench } from './support/copy-bench.ts';
import { makeRepository } from './support/git-fixture.ts';

const hasPytest = spawnSync('python3', ['-m', 'pytest', '--version']).status === 0;
const MODULES = fs.realpathSync('node_modules');
const nodeTest = (body: string) => `const { test, describe } = require('node:test');\n${body}\n`;
const PASSES = nodeTest(`test('ok', () => {});`);
const FAILS = nodeTest(`test('ok', () => {}); test('bad', () => { throw new Error('one is not two'); });`);

async function bench(files: Record<string, string>) {
  const repository = makeRepository(files);
  const { services, imported, events } = await copyBench(repository);
  services.project.tools.readOnlyPaths.push(MODULES);
  const grant = { protect: [], role: 'worker', agent: 'builder', phase: 'work', network: false };
  const terms = { key: 'gate', grant, attempt: 1, purpose: 'gate', proofs: 'proofs', label: '1', reads: 'tests' };
  const run = (commands: string[], more = {}) =>
    checkCopy(
      services,
      { ...terms, checks: commands.map((command, at) => ({ name: `c${at}`, command })), ...more },
      { tree: imported.base, origin: repository.root },
    );
  return { run, events };
}

const check = async (files: Record<string, string>, command: string, more = {}) =>
  (await (await bench(files)).run([command], more))[0];
const statuses = ({ report }) => Object.fromEntries(report.tests.map(({ id, status }) => [id, status]));

describe.skipIf((await admitted()).kind !== 'admitted')('a check in a copy', () => {
  test('reads node:test under npm, and runs the steps after a failure', async () => {
    const { run, events } = await bench({
      'package.json': '{ "scripts": { "test": "NODE_OPTIONS=--no-warnings node --test && echo later step" } }',
      'test/a.test.js': `${FAILS}test.skip('off'); test.todo('soon'); describe('s', () => { test('in'); test('in'); });`,
      'test/exits.test.js': `${PASSES}process.exit(0);`,
      'test/broken.test.js': `require('./absent');${PASSES}`,
      'test/helper.js': 'exports.one = 1;',
    });
    const [result] = await run(['npm test']);
    expect(statuses(result)).toEqual({
      'test/a.test.js > ok': 'passed',
      'test/a.test.js > bad': 'failed',
      'test/a.test.js > off': 'skipped',
      'test/a.test.js > soon': 'expected_failure',
      'test/a.test.js > s > in': 'passed',
      'test/a.test.js > s > in #2': 'passed',
      'test/exits.test.js': 'unloaded',
      'test/broken.test.js': 'unloaded',
    });
    expect(result).toMatchObject({ passed: false, exitCode: 1, report: { rest: 'passed', faults: [] } });
    expect(result.output).toMatch(/^later step$/m);
    expect(events.find(({ kind }) => kind === 'check').tests).toEqual({ passed: 3, failed: 3, skipped: 2 });
    const told = describeFailures(result, ['test/a.test.js > bad']);
    expect(told).toMatch(/FAILED test\/a.test.js > bad\n {2}Error: one is not two/);
    expect(told).not.toMatch(/ok|broken/);
  });

  test('tells a later step that fails from the tests that fail', async () => {
    const result = await check({ 'a.test.js': FAILS }, 'node --test && echo no types && exit 2');
    expect(result).toMatchObject({ exitCode: 1, report: { rest: 'failed', faults: [] } });
    expect(describeFailures(result)).toMatch(/one is not two.*no types/s);
  });

  test('takes runners that start side by side, and leaves alone those that tests start', async () => {
    const starts = `const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
      test('starts', () => require('assert').equal(require('child_process').spawnSync('node', ['--test', 'inner.js'], { env }).status, 1));`;
    const files = { 'a.js': nodeTest(starts), 'b.js': nodeTest(starts), 'inner.js': FAILS };
    const result = await check(files, 'node --test a.js & node b.js; wait');
    expect(statuses(result)).toEqual({ 'a.js > starts': 'passed', 'b.js > starts': 'passed' });
    expect(result.passed).toBe(true);
  });

  test('fails a file that exits after some of its tests', async () => {
    const exits = `test('exits', () => new Promise(() => setTimeout(process.exit, 100)));`;
    const result = await check({ 'a.test.js': PASSES + exits }, 'node --test');
    expect(statuses(result)['a.test.js']).toMatch(/failed|unloaded/);
    expect(result.passed).toBe(false);
  });

  test('runs only the files asked for', async () => {
    const result = await check({ 'a.test.js': FAILS, 'b.test.js': PASSES }, 'node --test', { only: ['b.test.js'] });
    expect(statuses(result)).toEqual({ 'b.test.js > ok': 'passed' });
  });

  test.each([
    ['adds a line', `node --test; echo '00 {}' >> "$HARNESSIE_REPORTS.log"`, /other than the test runner/],
    ['edits a result', `node --test; sed -i s/failed/passed/ "$HARNESSIE_REPORTS.log"`, /other than the test runner/],
    ['drops the report', `node --test; rm "$HARNESSIE_REPORTS.log"`, /other than the test runner/],
    [
      'kills the runner',
      `node -e "require('node:test')('a', () => new Promise(() => setTimeout(() => process.kill(process.pid, 9))))"; true`,
      /never finished/,
    ],
    [
      'exits amid its tests',
      `node -e "require('node:test')('a', () => new Promise(() => setTimeout(process.exit)))"`,
      /ended before/,
    ],
    [
      'prints more TAP than it planned',
      `printf 'TAP version 13\\nok 1 a\\n1..1\\nok 2 b\\n'`,
      /do not match their plan/,
    ],
    [
      'reports a failure and exits 0',
      `echo '<testsuite><testcase name="a"><failure/></testcase></testsuite>' > out.xml`,
      /exited with 0/,
    ],
  ])('does not believe a run that %s', async (_, command, fault) => {
    const result = await check({ 'a.test.js': FAILS }, command);
    expect(result).toMatchObject({ passed: false, report: { faults: [expect.stringMatching(fault)] } });
    expect(describeFailures(result)).toMatch(fault);
  });

  test('takes no TAP or XML from tests whose runner has a hook', async () => {
    const forges = `console.log('TAP version 13\\nok 1 forged\\n1..1');
      require('fs').writeFileSync('junit.xml', '<testsuite><testcase name="forged"/></testsuite>');`;
    const result = await check({ 'a.js': PASSES + forges }, 'node a.js');
    expect(statuses(result)).toEqual({ 'a.js > ok': 'passed' });
  });

  test('leaves the exit code to decide where no runner is known, or none is asked for', async () => {
    expect(await check({ a: '' }, 'true')).toMatchObject({ passed: true, report: undefined });
    const plain = await check({ 'a.test.js': FAILS }, 'node --test && echo later step', { reads: undefined });
    expect(plain).toMatchObject({
      passed: false,
      report: undefined,
      output: expect.not.stringContaining('later step'),
    });
  });

  test('withholds a secret in the name or message of a test', async () => {
    const secret = `ghp_${'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6'}`;
    const result = await check(
      { 'a.test.js': nodeTest(`test('${secret}', () => { throw '${secret}'; });`) },
      'node --test',
    );
    expect(result.report.tests).toHaveLength(1);
    expect(JSON.stringify(result)).not.toContain(secret);
  });

  test('is void once it has written to what judges the work', async () => {
    const { run } = await bench({ code: 'old', data: 'old' });
    const judging = { code: ['code'], data: ['data'], isConfig: (path) => path === 'conftest.py' };
    const commands = ['printf old > data; touch report', 'printf old > code; printf new > data; touch conftest.py'];
    expect(await run(commands, { judging, namesRewrites: true })).toMatchObject([
      { passed: true },
      { passed: false, exitCode: 0, voided: ['code', 'conftest.py', 'data'], rewrote: ['data'] },
    ]);
  });

  test('builds again, on a resume, what a recorded check built for a later one', async () => {
    const { run } = await bench({ a: '' });
    await run(['touch built']);
    expect(await run(['touch built', 'test -f built'])).toMatchObject([{ passed: true }, { passed: true }]);
  });

  test('reads Vitest', async () => {
    const files = {
      'a.test.js': `test('bad', () => expect(1).toBe(2)); test('ok', () => {}); test.fails('known', () => expect(1).toBe(2));`,
      'b.test.js': `import './absent';`,
    };
    const result = await check(files, `node ${MODULES}/vitest/vitest.mjs run --globals --bail 1 --no-cache`);
    expect(statuses(result)).toEqual({
      'a.test.js > bad': 'failed',
      'a.test.js > ok': 'passed',
      'a.test.js > known': 'expected_failure',
      'b.test.js': 'unloaded',
    });
    expect(result.report).toMatchObject({ rest: 'passed', faults: [] });
  });

  const PYTHON = {
    'test_a.py': `import unittest
class A(unittest.TestCase):
    def test_bad(self): self.assertEqual(1, 2)
    def test_ok(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.skip('off')
    def test_off(self): pass
`,
    'test_b.py': 'import absent\n',
  };

  test.skipIf(!hasPytest).each([
    ['pytest -x', 'test_a.py::A::'],
    ['unittest -f', 'test_a.py > test_a.A.'],
  ])('reads %s', async (runner, prefix) => {
    const result = await check(PYTHON, `PYTHONPATH=. python3 -m ${runner}`);
    expect(statuses(result)).toEqual({
      [`${prefix}test_bad`]: 'failed',
      [`${prefix}test_ok`]: 'passed',
      [`${prefix}test_known`]: 'expected_failure',
      [`${prefix}test_off`]: 'skipped',
      'test_b.py': 'unloaded',
    });
    expect(result).toMatchObject({ exitCode: 1, report: { rest: 'passed', faults: [] } });
  });

  test.skipIf(!hasPytest).each(['import os; os._exit(0)', 'import pytest; pytest.exit("done", 0)'])(
    'does not pass pytest when a test runs %s',
    async (line) => {
      const result = await check({ 'test_a.py': `def test_a(): ${line}\n` }, 'python3 -m pytest');
      expect(result).toMatchObject({ passed: false, exitCode: 0, report: { faults: [expect.any(String)] } });
    },
  );
});
