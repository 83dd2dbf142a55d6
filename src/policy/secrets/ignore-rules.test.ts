import fc from 'fast-check';
import ignore from 'ignore';
import { expect, test } from 'vitest';
import { makeIgnoreTest } from './ignore-rules.ts';

const joined = (parts: string[], maxLength: number, separator = '') =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((each) => each.join(separator));
const rule = joined(['a', 'k', 'ab', '.', '*', '**', '/', '?', '[a-k]', '[!a]', '\\', '!', ' ', '|', '+', '-', 'é'], 4);
const path = joined(['a', 'A', 'k', '\u212a', 'ab', 'a.k', '.a', 'a-k', 'a k', 'a|k', '*', 'É', 'kab'], 3, '/');

test('it answers as the library alone would', () => {
  let matched = 0;
  const agrees = (rules: string[], name: string, end: string) => {
    const expected = ignore({ ignoreCase: true, allowRelativePaths: true })
      .add(rules)
      .ignores(name + end);
    matched += Number(expected);
    return makeIgnoreTest(rules)(name + end) === expected;
  };
  const property = fc.property(fc.array(rule, { maxLength: 3 }), path, fc.constantFrom('', '/'), agrees);
  fc.assert(property, { seed: 1, numRuns: 10_000 });
  expect(matched).toBeGreaterThan(500);
});
