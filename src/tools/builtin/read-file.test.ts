import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { numberedLines, toolBench } from '../../../test/support/tool-bench.ts';

test.each(['\uFEFFa\r\nb', '界'.repeat(100_000)])('text within the limit comes back as it is (%#)', async (a) => {
  expect((await toolBench({ a }).call('read_file', { path: 'a' })).text).toBe(a);
});

test('ranges are announced and add up', async () => {
  const { call, sightings } = toolBench({ a: '1\n2\n3\n4' });
  const read = async (range) => (await call('read_file', { path: 'a', ...range })).text;
  expect(await read({ offset: 2, limit: 1 })).toBe('2\n\n[Lines 2-2 of 4. Read on with offset=3.]');
  expect(await read({ offset: 3, limit: 9 })).toBe('3\n4\n[Lines 3-4 of 4.]');
  expect(await read({ offset: 5 })).toMatch(/ends at line 4/);
  expect(sightings.get('a').lines).toEqual([[2, 4]]);
});

test('a clipped read keeps head and tail, and sights exactly the lines shown', async () => {
  const { call, sightings } = toolBench({ a: numberedLines(40_000) });
  const { text } = await call('read_file', { path: 'a' });
  const [[, headEnd], [tailStart]] = sightings.get('a').lines;
  const all = numberedLines(40_000).split('\n');
  expect(text.length).toBeLessThanOrEqual(100_000);
  expect(text.split('\n')).toEqual([
    ...all.slice(0, headEnd),
    expect.stringMatching(`^\\[clipped.*offset=${headEnd + 1}\\.`),
    ...all.slice(tailStart - 1),
  ]);
});

test('a line that is cut is not seen', async () => {
  const { call, sightings } = toolBench({ a: `start ${'😀 '.repeat(200_000)}end\n` });
  const { text } = await call('read_file', { path: 'a' });
  expect(text).toMatch(/^start .*\n\[clipped.*too long.*\n.*end\n$/);
  expect(sightings.get('a').lines).toEqual([]);
});

test('empty, binary and huge files and folders are named as such', async () => {
  const { root, call } = toolBench({ empty: '', binary: 'a\0b', huge: '' });
  truncateSync(join(root, 'huge'), 2 ** 30 + 1);
  for (const [path, message] of Object.entries({
    empty: /is empty/,
    binary: /is binary/,
    huge: /at most/,
    '.': /folder/,
  })) {
    expect((await call('read_file', { path })).text).toMatch(message);
  }
});
