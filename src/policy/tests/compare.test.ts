import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareCheck, hasFailures, nameFailures } from './compare.ts';

const STATUSES = ['passed', 'failed', 'skipped', 'expected_failure'];
const run = (tests: Record<string, string>, fields: object = {}) => ({
  passed: false,
  report: {
    runners: ['any'],
    tests: Object.entries(tests).map(([id, status]) => ({ id, file: id.split(' > ')[0], status })),
    rest: 'passed',
    faults: [],
    ...fields,
  },
});
const sorted = (old: object, now: object, excused: string[] = []) =>
  Object.entries(compareCheck(old, now, new Set(excused))).flatMap(([kind, found]) =>
    Array.isArray(found) ? found.map(({ id }) => `${kind} ${id}`) : (found ?? []),
  );

test.each<[string, Record<string, string>, Record<string, string>, string[]]>([
  ['a mended test', { a: 'failed' }, { a: 'passed' }, ['mended a']],
  ['one that still fails', { a: 'failed' }, { a: 'failed' }, ['failing a']],
  ['a regression', { a: 'passed' }, { a: 'failed' }, ['broke a']],
  ['one that vanishes', { a: 'passed', b: 'skipped' }, {}, ['lost a', 'lost b']],
  [
    'a failure that now skips',
    { a: 'failed', b: 'failed' },
    { a: 'skipped', b: 'expected_failure' },
    ['lost a', 'lost b'],
  ],
  ['an old skip', { a: 'skipped' }, { a: 'skipped' }, []],
  ['new tests', {}, { a: 'passed', b: 'failed', c: 'skipped' }, ['failing b', 'added a', 'skipped c']],
  [
    'a file that now loads',
    { f: 'unloaded' },
    { 'f > a': 'passed', 'g > b': 'passed' },
    ['mended f > a', 'added g > b'],
  ],
  ['a file that loads and names no test', { f: 'unloaded' }, { f: 'passed' }, ['lost f']],
  ['a file that loads and only skips', { f: 'unloaded' }, { 'f > a': 'skipped' }, ['lost f', 'skipped f > a']],
])('%s', (_, old, now, found) => {
  expect(sorted(run(old), run(now))).toEqual(found);
});

test('an excused test may fail, but may neither vanish nor hide later steps', () => {
  const old = run({ a: 'failed' });
  expect(sorted(old, old, ['a'])).toEqual(['excused a']);
  expect(sorted(old, run({}), ['a'])).toEqual(['lost a']);
  expect(sorted(old, run({ a: 'failed' }, { rest: 'hidden' }), ['a'])).toEqual(['excused a', 'hidden']);
  expect(sorted(old, run({ a: 'failed' }, { rest: 'failed' }), ['a'])).toEqual(['excused a', 'failed']);
});

test('without a report the exit code decides, and a report that goes missing loses every test', () => {
  expect([sorted({ passed: false }, { passed: true }), sorted({ passed: true }, { passed: false })]).toEqual([
    [],
    ['failed'],
  ]);
  expect(sorted(run({ a: 'failed' }), { passed: true })).toEqual(['lost a']);
  expect(sorted(run({}), { ...run({}), voided: ['test/a.js'] })).toEqual(['void']);
  expect(sorted(run({}), run({}, { faults: ['forged'] }))).toEqual(['unbelievable']);
});

test('a run is clean only if every test that ran before passes now', () => {
  const tests = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), fc.constantFrom(...STATUSES));
  fc.assert(
    fc.property(tests, tests, (old, now) => {
      const comparison = compareCheck(run(old), run(now), new Set());
      const holds = Object.entries(old).every(
        ([id, was]) => now[id] === 'passed' || (now[id] === was && was !== 'failed'),
      );
      const isClean = !hasFailures(comparison) && comparison.lost.length === 0;
      return isClean === (holds && !Object.values(now).includes('failed'));
    }),
    { seed: 14, numRuns: 2000 },
  );
});

test('any unique part names a failure', () => {
  const failures = ['db.js > needs a database', 'db.js > needs a database twice', 'net.js > Fetches'];
  expect(nameFailures(['needs a database', ' fetch'], failures).ids).toEqual([failures[0], failures[2]]);
  expect(nameFailures(['db.js'], failures).fault).toContain('several');
  for (const name of ['adds', '']) expect(nameFailures([name], failures).fault).toContain('names no test');
});
