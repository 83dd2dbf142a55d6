import { expect, test } from 'vitest';
import { previewFailure } from './checks.ts';

const filler = (name: string) => Array.from({ length: 80 }, (_, at) => `ok ${at} - ${name}`);

test.each([
  'not ok 81 - adds',
  '    not ok 2 - adds',
  '✖ adds (1.2ms)',
  '  ● sums › adds',
  '\x1b[31m FAIL \x1b[0m a.test.ts > adds',
  '  1 failing\n\n  1) adds',
  '______ test_adds ______\r',
  'FAIL: test_adds (tests.Sums)',
  '--- FAIL: adds (0.00s)',
  '---- adds stdout ----',
  '[ERROR] adds  Time elapsed: 0.01 s  <<< FAILURE!',
  'SumTest > adds() FAILED',
  '(fail) adds [0.1ms]',
])('the preview of a long output shows %j and the summary', (failure) => {
  const output = ['not ok 1 - later # TODO', ...filler('before'), failure, ...filler('after'), '# fail 1'].join('\n');
  const preview = previewFailure(output) ?? '';
  expect(preview).toMatch(/adds.*# fail 1$/s);
  expect(preview.split('\n').length).toBeLessThan(40);
});

test('an output that is short, or names no failing test, has no preview', () => {
  expect(previewFailure('not ok 1 - adds')).toBeUndefined();
  expect(previewFailure(filler('all').join('\n'))).toBeUndefined();
});
