import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { makeFolder } from '../../../test/support/tool-bench.ts';
import { foldPasses } from './fold-passes.ts';

const repeat = (count, line) => Array.from({ length: count }, (_, at) => line(at + 1)).join('\n');
const folded = (count) => `[${count} passes folded. full=true shows them.]`;
const tap = (count) => repeat(count, (n) => `ok ${n} reads a number`);

test.each([
  ['tape', (n) => `# case ${n}\nok ${n} should be equal`],
  ['Mocha', (n) => `    ✔ reads case ${n} (3ms)`],
  ['Jest', (n) => `PASS src/case-${n}.test.js`],
  ['pytest', (n) => `tests/test_a.py::test_case[a ${n}] PASSED      [ 12%]`],
  ['unittest', (n) => `test_${n} (a.Case.test_${n}) ... ok`],
  ['Cargo', (n) => `test tests::case_${n} ... ok`],
  ['Go', (n) => `=== RUN   TestCase${n}\n--- PASS: TestCase${n} (0.00s)`],
])('the passes of %s become a count', (_, line) => {
  expect(foldPasses(`start\n${repeat(200, line)}\n200 passed\n`)).toBe(`start\n${folded(200)}\n200 passed\n`);
});

test.each([
  '# upper case\nnot ok 7 should be equal\n  ---\n    expected: 255\n  ...',
  'ok 7 hex # SKIP',
  'ok 7 hex # TODO later',
  '# SKIP hex',
  ' ✓ a.test.ts (3 tests | 1 skipped)',
  'tests/test_a.py::test_b FAILED      [ 12%]',
  'tests/test_a.py::test_b XFAIL      [ 12%]',
  'test tests::b ... ignored',
  'what the code printed',
  '# tests 200\n# pass 200\n',
])('%j stays between the counts', (text) => {
  expect(foldPasses(`${tap(100)}\n${text}\n${tap(100)}`)).toBe(`${folded(100)}\n${text}\n${folded(100)}`);
});

test('a short output and a short run stay whole', () => {
  for (const text of [tap(30), `${'log\n'.repeat(600)}${tap(9)}`]) expect(foldPasses(text)).toBe(text);
});

test("of Node's own report, the failure and the totals stay", () => {
  const cwd = makeFolder({
    'a.js': `for (let n = 0; n < 61; n++) require('node:test')('case ' + n, () => require('assert').notEqual(n, 30));`,
  });
  const { stdout } = spawnSync(process.execPath, ['--test-reporter=tap', 'a.js'], { cwd, encoding: 'utf8' });
  const failure = stdout.slice(stdout.indexOf('# Subtest: case 30'), stdout.indexOf('# Subtest: case 31'));
  const totals = stdout.slice(stdout.indexOf('1..61'));
  expect(foldPasses(stdout)).toBe(`TAP version 13\n${folded(30)}\n${failure}${folded(30)}\n${totals}`);
});
