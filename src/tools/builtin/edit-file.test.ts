import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toolBench } from '../../../test/support/tool-bench.ts';
import { replaceText } from './replace-text.ts';

async function edit(content, old_text, new_text, replace_all = false) {
  const { call, bytes } = toolBench({ a: content });
  return { ...(await call('edit_file', { path: 'a', old_text, new_text, replace_all })), after: bytes('a') };
}

test.each([
  ['PID=x', 'x', "$$ $& $'", "PID=$$ $& $'"],
  ['\uFEFFa\r\nb\r\nc\r\n', 'a\nb', 'a\nB', '\uFEFFa\r\nB\r\nc\r\n'],
  ['a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nB\nc\nd', 'a\r\nB\nc\r\nd\n'],
  ['a\r\nb\nc\r\n', 'a\nb\nc\n', 'new\na\nb\nc\n', 'new\r\na\r\nb\nc\r\n'],
  ['a\r\nb\nc\r\n', 'a\nb\nc\n', 'b\nc\n', 'b\nc\r\n'],
  ['a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['a\r\nb\r\n', '\nb', '', 'a\r\n'],
  ['a\r\nb\r\n', 'a\r\n', '$&\n', '$&\nb\r\n'],
  ['a\nb\n', 'a\r\nb', 'a\r\nB', 'a\nB\n'],
  ['é界\n', '界', 'à', 'éà\n'],
])('%j with %j replaced by %j', async (content, oldText, newText, expected) => {
  expect(String((await edit(content, oldText, newText)).after)).toBe(expected);
});

test('bytes outside the match survive, valid UTF-8 or not', () => {
  const bytes = fc.array(fc.constantFrom(0x0a, 0x0d, 0x61, 0xc3, 0xff, 0x24)).map((list) => Buffer.from(list));
  const property = fc.property(bytes, bytes, (before, after) => {
    const around = (text) => Buffer.concat([before, Buffer.from(text), after]);
    const { content } = replaceText(around('X\r\nY'), { oldText: 'X\nY', newText: 'X\né', all: false });
    expect(content).toEqual(around('X\r\né'));
  });
  fc.assert(property, { seed: 1 });
});

test('several matches are named and left alone, unless all are to be replaced', async () => {
  const { text, after } = await edit('x\r\ny\nx\n', 'x', 'z');
  expect([text, String(after)]).toEqual([expect.stringContaining('lines 1, 3'), 'x\r\ny\nx\n']);
  expect((await edit('aaa', 'aa', 'b')).error).toBe('tool_exception');
  expect(String((await edit('x\r\ny\nx\n', 'x', 'z\nz', true)).after)).toBe('z\r\nz\r\ny\nz\nz\n');
});

test.each([
  ['  return total;', /line 3 differs from it only in white space/],
  ['function sum() {\n\treturn result;', /starts at line 2 and first differs at line 3/],
  ['nothing like it', /search_files/],
  ['', /must not be empty/],
])('a miss on %j says where to look', async (oldText, message) => {
  expect((await edit('// sums\nfunction sum() {\n\treturn total;\n}\n', oldText, 'x')).text).toMatch(message);
});

test('an edit that would grow past the limits is refused', async () => {
  expect((await edit('x'.repeat(100_001), 'x', 'y', true)).text).toMatch(/limit/);
  expect((await edit('x'.repeat(1000), 'x', 'y'.repeat(50_000), true)).text).toMatch(/limit/);
});
