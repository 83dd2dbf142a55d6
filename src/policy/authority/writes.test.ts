import { expect, test } from 'vitest';
import { checkDeclaration, declares, findOverlaps, leadsTo } from './writes.ts';

test.each([
  '',
  '/a',
  'C:/a',
  'a\\b',
  '*.ts',
  'a[1]',
  '[a-z]',
  '[id]/*',
  '{a,b}',
  '../a',
  './a',
  'a//b',
  'a//',
  'a /b',
  'a\n',
])('%j is refused', (entry) => expect(checkDeclaration(entry)).toBeTypeOf('string'));

test.each(['a', 'dist/', '.github/a b.yml', 'a..b', 'app/[id]/', '[[...slug]].tsx'])('%j is sound', (entry) => {
  expect(checkDeclaration(entry)).toBeUndefined();
});

test.each([
  ['dist/', 'DIST/a', true],
  ['dist/a', 'dist', true],
  ['caf\u00e9', 'cafe\u0301', true],
  ['stra\u00dfe', 'STRASSE', true],
  ['dist/', 'dist2/', false],
  ['a/b', 'a/c', false],
])('%s against %s', (left, right, overlaps) => {
  const found = findOverlaps([
    { name: 'one', writes: [left] },
    { name: 'two', writes: [right] },
  ]);
  expect(found).toEqual(overlaps ? [{ left_phase: 'one', left, right_phase: 'two', right }] : []);
});

test('a member does not overlap itself', () => {
  expect(findOverlaps([{ name: 'one', writes: ['a/', 'a/b'] }])).toEqual([]);
});

test('a declaration covers its file or folder, and the folders above only lead to it', () => {
  const writes = ['a/b/c.txt', 'dist/'];
  const paths = ['a', 'a/b', 'a/b/c.txt', 'a/b/c.txt/d', 'a/B/c.txt', 'dist', 'dist/x/y', 'dist2'];
  expect(paths.filter((path) => declares(writes, path))).toEqual(['a/b/c.txt', 'dist', 'dist/x/y']);
  expect(paths.filter((path) => leadsTo(writes, path))).toEqual(['a', 'a/b', 'dist']);
});
