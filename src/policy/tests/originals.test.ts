import { expect, test } from 'vitest';
import { compareCheck } from './compare.ts';
import { ruleOnOriginals } from './originals.ts';

type Tests = Record<string, string>;
const run = (tests: Tests) => ({
  command: 'check',
  passed: !Object.values(tests).includes('failed'),
  report: {
    tests: Object.entries(tests).map(([id, status]) => ({ id, file: id.split('/')[0], status })),
    rest: 'passed',
    faults: [],
  },
});
const OLD = { 'a/1': 'passed', 'b/2': 'passed' };
const [BROKEN, GONE] = [{ ...OLD, 'a/1': 'failed' }, { 'b/2': 'passed' }];

/** A changed path that ends in `!` is unprotected. */
function rule(branch: Tests, originals: Tests, changed: string[]) {
  const row = (tests: Tests) => [{ ...compareCheck(run(OLD), run(tests), new Set()), result: run(tests) }];
  const paths = changed.map((path) => ({ path: path.replace('!', ''), unprotected: path.endsWith('!') }));
  const ruling = ruleOnOriginals({
    baseline: [run(OLD)],
    branch: row(branch),
    originals: row(originals),
    changed: paths,
    added: { tests: [], settings: [] },
  });
  return ruling.row ?? ruling.overruled;
}

test.each<[string, Tests, Tests, string[], string | string[]]>([
  ['an added case', { ...OLD, 'a/3': 'passed' }, OLD, ['a'], []],
  ['a changed expectation', OLD, BROKEN, ['a'], ['a/1']],
  ['a changed fixture', OLD, BROKEN, ['fixture'], ['a/1']],
  ['a renamed test', { ...GONE, 'a/3': 'passed' }, OLD, ['a'], ['a/1']],
  ['a test removed with its feature', GONE, BROKEN, ['a'], ['a/1']],
  ['the same, approved beforehand', GONE, GONE, ['a!'], []],
  ['a new file that makes an old test pass', OLD, BROKEN, [], 'originals'],
  ['the same, beside an approved change', OLD, BROKEN, ['b!'], 'originals'],
  ['a new setting that drops a test', GONE, OLD, [], 'branch'],
  ['source that silences a test', GONE, GONE, [], 'branch'],
  ['the same, beside an edit to another test', GONE, GONE, ['b'], 'branch'],
])('%s', (_, branch, originals, changed, outcome) => {
  expect(rule(branch, originals, changed)).toEqual(outcome);
});

const SHORT = 'ERROR: Coverage for lines (80%) does not meet global threshold (100%)';

test.each<[string, string, string[], object, string | string[]]>([
  ['a case in an old file', SHORT, ['a'], {}, []],
  ['a new test file', 'FAIL Required test coverage of 100% not reached.', [], { tests: ['c'] }, []],
  ['a new helper', SHORT, [], { tests: ['c', 'helper'] }, ['check']],
  ['a lowered threshold', SHORT, ['a', '.nycrc'], {}, ['check']],
  ['a new setting alone', SHORT, [], { settings: ['.nycrc'] }, 'originals'],
  ['a new test file, when another step fails', 'error TS2322', [], { tests: ['c'] }, 'originals'],
])('the originals pass and their command fails: %s', (_, output, changed, added, outcome) => {
  const row = (result) => [{ ...compareCheck(run(OLD), result, new Set()), result }];
  const ruling = ruleOnOriginals({
    baseline: [run(OLD)],
    branch: row(run({ ...OLD, 'c/3': 'passed' })),
    originals: row({ ...run(OLD), passed: false, output, report: { ...run(OLD).report, rest: 'failed' } }),
    changed: changed.map((path) => ({ path, unprotected: false })),
    added: { tests: [], settings: [], ...added },
  });
  expect(ruling.row ?? ruling.overruled).toEqual(outcome);
});
