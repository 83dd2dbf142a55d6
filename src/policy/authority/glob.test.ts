import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileLaneGlob, compileProtectGlob } from './glob.ts';

test.each([
  ['src/*', 'src/a/.b\nc', true],
  ['src/*', 'Src/a', false],
  ['src', 'src/a', false],
  ['a?b', 'a/b', true],
  ['?', '😀', true],
  ['**/a', 'a', false],
  ['{a,b}', 'a', false],
  ['[a-c]x', 'bx', true],
  ['[!a-c]x', 'bx', false],
  ['[]a]', ']', true],
  ['[!]]', 'a', true],
  ['[a-]', '-', true],
  ['[^a]', 'b', false],
  ['a[', 'a[', true],
  ['caf\u00e9/*', 'cafe\u0301/a', true],
  ['cafe\u0301/*', 'caf\u00e9/a', true],
  [`${'*a'.repeat(40)}b`, 'a'.repeat(2000), false],
])('lane glob %#', (pattern, path, expected) => {
  expect(compileLaneGlob(pattern).matches(path)).toBe(expected);
});

test.each([
  ['**/*.test.ts', 'a.test.ts', true],
  ['src/**/a.ts', 'src/a.ts', true],
  ['src/**/a.ts', 'src/b/c/a.ts', true],
  ['src/**/a.ts', 'src/ba.ts', false],
  ['*.{ts,{c,m}js}', 'a.mjs', true],
  ['tests', 'tests/a/b', true],
  ['./tests/', 'tests', true],
  ['tests', 'tests2/a', false],
  ['app/[id]/a.ts', 'app/[id]/a.ts', true],
])('protect glob %s on %s', (pattern, path, expected) => {
  expect(compileProtectGlob(pattern).matches(path)).toBe(expected);
});

test('braces without bound are refused', () => {
  expect(() => compileProtectGlob('{a,b}'.repeat(30))).toThrow(/choices/);
});

test.each([
  ['cfg/prod/*', 'cfg', false, true],
  ['cfg/prod/*', 'cfg/prod/x', true, true],
  ['cfg/prod/*', 'cfg/dev', false, false],
  ['cfg/*.yaml', 'cfg/x', false, true],
  ['cfg/a.yaml', 'cfg/a.yaml', false, false],
  ['*.lock', 'x', false, false],
  ['*/secret/*', 'x/secret', true, true],
  ['?*', '', true, true],
])('%s and the folder %s', (pattern, path, covers, leads) => {
  const glob = compileLaneGlob(pattern);
  expect([glob.coversFolder(path), glob.leadsThrough(path)]).toEqual([covers, leads]);
});

test('matching agrees with a regular expression, and the answers on folders agree with matching', () => {
  const word = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 5 });
  const property = fc.property(word('ab/*?'), word('ab'), word('ab/'), (pattern, folder, rest) => {
    const [glob, path] = [compileLaneGlob(pattern), `${folder}/${rest}`];
    const expected = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(path);
    expect(glob.matches(path)).toBe(expected);
    if (expected) expect(glob.reachesBelow(folder)).toBe(true);
    else expect(glob.coversFolder(folder)).toBe(false);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
