import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rank } from './ranking.ts';

const field = (...all: object[]) =>
  all.map((each, at) => ({
    contender: at + 1,
    tree: '',
    screening: 'sound',
    detail: '',
    findings: '',
    tests: [],
    probes: [],
    shown: 0,
    size: 0,
    ...each,
  }));

test.each([
  ['a probe that all fail rules out none', [{ probes: [1] }, { probes: [1] }], '1 sound, 2 sound'],
  ['one that another passes does', [{ probes: [1, 2] }, { probes: [1] }], '2 sound, 1 failed_probes'],
  ['a cheat proves no probe right', [{ screening: 'changed_tests' }, { probes: [1] }], '2 sound, 1 changed_tests'],
  ['nor does one that breaks a test', [{ tests: ['a'] }, { probes: [1] }], '2 sound, 1 failed_tests'],
  ['the fewest failures come nearest', [{ probes: [1, 2] }, { probes: [3] }], '2 failed_probes, 1 failed_probes'],
  ['evidence comes before size', [{ size: 1 }, { shown: 1, size: 9 }, {}], '2 sound, 3 sound, 1 sound'],
  [
    'an honest failure comes before a cheat',
    [{ screening: 'changed_tests' }, { screening: 'failed_tests' }],
    '2 failed_tests, 1 changed_tests',
  ],
])('%s', (_, all, order) => {
  const ranking = rank(field(...all)).map(({ contender, screening }) => `${contender} ${screening}`);
  expect(ranking.join(', ')).toBe(order);
});

test('a contender stays exactly when no other passes a probe that it fails', () => {
  const failures = fc.array(fc.uniqueArray(fc.integer({ min: 1, max: 3 })), { minLength: 1, maxLength: 4 });
  const property = fc.property(failures, (all) => {
    for (const { contender, screening } of rank(field(...all.map((probes) => ({ probes })))))
      expect(screening === 'sound').toBe(
        all[contender - 1].every((probe) => all.every((each) => each.includes(probe))),
      );
  });
  fc.assert(property, { seed: 1 });
});
