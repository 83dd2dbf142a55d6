import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { listCodes, writeConfig } from '../../../test/support/config-files.ts';
import { type DocumentKind, readDocument } from './document.ts';

const ANY = { schema: z.unknown() };

function read(text: string | Buffer, kind: DocumentKind<unknown> = ANY) {
  const root = writeConfig({ 'a.yaml': text });
  return readDocument(join(root, 'a.yaml'), kind, { root });
}

test('scalars are read in the 1.1 dialect', () => {
  const text = '[yes, Off, y, n, 1_000, 010, 09, 0x1F, -0b11, 1e3, 1.5e+3, .5, 1:30, 2026-01-02, ~, "no", !!str 1, .]';
  const expected = [
    true,
    false,
    'y',
    'n',
    1000,
    8,
    '09',
    31,
    -3,
    '1e3',
    1500,
    0.5,
    90,
    '2026-01-02',
    null,
    'no',
    '1',
    '.',
  ];
  expect(read(text).value).toEqual(expected);
  expect(read(`%YAML 1.1\n---\n${text}`).value).toEqual(expected);
});

test.each(['', '# nothing\n', '---\n', '\uFEFF'])('%j is an empty mapping', (text) => {
  expect(read(text).value).toEqual({});
});

test('a BOM and CRLF change neither values nor positions', () => {
  const kind = { schema: z.strictObject({ b: z.string() }) };
  const text = 'a: 1\nb: |\n  one\n  two\nc: 2\n';
  const [clean, windows] = [read(text, kind), read(`\uFEFF${text.replaceAll('\n', '\r\n')}`, kind)];
  expect(windows.raw).toEqual({ a: 1, b: 'one\ntwo\n', c: 2 });
  expect(windows.problems).toEqual(clean.problems);
});

test('own keys win over merged ones, and earlier merges over later ones', () => {
  const { value, problems } = read('a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}');
  expect(value).toHaveProperty('c', { x: 1, y: 3, z: 2 });
  expect(problems).toEqual([]);
});

test('__proto__ is a key like any other', () => {
  const { raw } = read('__proto__: {enabled: true}');
  expect(Object.keys(raw as object)).toEqual(['__proto__']);
  expect(Object.getPrototypeOf(raw)).toBe(Object.prototype);
});

test('every problem has its place and a suggestion', () => {
  const schema = z.strictObject({
    steps: z.number().optional(),
    list: z.array(z.enum(['high', 'low'])),
    id: z.string(),
  });
  expect(read('setps: 1\nlist:\n  - low\n  - hihg\n', { schema }).problems).toMatchObject([
    { line: 4, column: 5, path: '$.list[1]', code: 'schema.enum', message: expect.stringContaining('mean "high"?') },
    { line: 1, column: 1, path: '$', code: 'schema.required' },
    { line: 1, column: 1, code: 'schema.additionalProperties', message: expect.stringContaining('mean "steps"?') },
  ]);
});

test('a duplicate key is an error only where it loses a guard', () => {
  const kind = { ...ANY, isGuard: (path: readonly unknown[]) => path[0] !== 'note' };
  const { value, problems } = read('note: 1\nnote: 2\nsame: 1\nsame: 1\ndeny: 1\ndeny: 2', kind);
  expect(value).toEqual({ note: 2, same: 1, deny: 2 });
  expect(problems.map(({ severity, line }) => `${severity} ${line}`)).toEqual(['warning 2', 'warning 4', 'error 6']);
});

const repeated = (alias: (i: number) => string, count: number) =>
  Array.from({ length: count }, (_, i) => `k${i}: &k${i} ${i ? alias(i - 1) : 'x'}`).join('\n');

test.each([
  ['too_large', 'deep nesting', `${'['.repeat(100)}${']'.repeat(100)}`],
  ['too_large', 'nesting past the stack', '['.repeat(20_000)],
  ['too_large', 'nesting through aliases', repeated((i) => `[*k${i}]`, 100)],
  ['too_large', 'aliases that multiply', repeated((i) => `[*k${i}, *k${i}, *k${i}]`, 30)],
  ['too_large', 'a huge file', Buffer.alloc(17 * 1024 * 1024, '#')],
  ['invalid_yaml', 'an alias inside its anchor', 'a: &a [*a]'],
  ['invalid_yaml', 'an unquoted placeholder', 'task: {{goal}}'],
  ['invalid_yaml', 'a tag', 'key: !env X'],
  ['invalid_yaml', 'a tag that would swallow a negation', 'command: ! grep -q x'],
  ['invalid_yaml', 'two documents', 'a: 1\n---\nb: 2'],
  ['unreadable', 'UTF-16', Buffer.from('\uFEFFa: 1', 'utf16le')],
])('document.%s for %s', (code, _, text) => {
  const { value, problems } = read(text);
  expect(value).toBeUndefined();
  expect(listCodes(problems)).toContain(`error document.${code}`);
});

test('control characters in a key do not reach the terminal', () => {
  const [problem] = read('"\\e[2J\\u009b\\u202e": 1', { schema: z.strictObject({}) }).problems;
  expect(`${problem?.path}${problem?.message}`).toMatch(/^[ -~]+$/);
});

test('any text gives a value or a problem, and JSON reads as itself', () => {
  const path = join(writeConfig(), 'a.yaml');
  const readText = (text: string) => {
    writeFileSync(path, text);
    return readDocument(path, ANY);
  };
  const piece = fc.constantFrom(...'a|: |- |? |\n| |[|]|{|}|,|&a |*a|<<|"|!!int |#|>|1|---'.split('|'));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 16 }), (pieces) => {
      const { value, problems } = readText(pieces.join(''));
      return value !== undefined || problems.length > 0;
    }),
    { seed: 1, numRuns: 1000 },
  );
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.array(fc.oneof(fc.string(), fc.integer(), fc.boolean()))), (data) => {
      expect(JSON.stringify(readText(JSON.stringify(data)).value)).toBe(JSON.stringify(data));
    }),
    { seed: 1 },
  );
});
