import { expect, test } from 'vitest';
import { numberedLines, toolBench } from '../../../test/support/tool-bench.ts';

const WRITE = ['write_file', { path: 'a', content: 'new\nlines\n' }];
const read = (range = {}) => ['read_file', { path: './a', ...range }];
const EDIT = ['edit_file', { path: 'a', old_text: 'two', new_text: '2' }];
const shell = (command) => ['run_shell', { command }];

test.each([
  ['never read', [], undefined],
  ['read whole', [read()], undefined],
  ['read in pieces', [read({ offset: 2 }), read({ limit: 1 })], undefined],
  ['read whole, edited, then read in part', [read(), EDIT, read({ limit: 1 })], undefined],
  ['written, then read in part', [WRITE, read({ limit: 1 })], undefined],
  ['read in part, then deleted', [read({ limit: 1 }), shell('rm a')], undefined],
  ['read in part', [read({ limit: 2 })], 'unread_overwrite'],
  ['read with a gap', [read({ limit: 1 }), read({ offset: 3 })], 'unread_overwrite'],
  ['read in part, then edited', [read({ limit: 1 }), EDIT], 'unread_overwrite'],
  ['read in part, then changed', [read({ limit: 1 }), shell('echo more >> a')], 'unread_overwrite'],
  ['read as two versions', [read({ limit: 1 }), shell('echo more >> a'), read({ offset: 2 })], 'unread_overwrite'],
  ['grown unseen', [read(), shell('echo more >> a'), EDIT, read({ limit: 1 })], 'unread_overwrite'],
])('overwriting a file that was %s', async (_, steps, error) => {
  const { call, bytes } = toolBench({ a: 'one\ntwo\nthree\n' });
  for (const step of steps) expect((await call(...step)).error).toBeUndefined();
  expect((await call(...WRITE)).error).toBe(error);
  expect(String(bytes('a')) === 'new\nlines\n').toBe(error === undefined);
});

test('following the advice after a clipped read earns the overwrite', async () => {
  const { call } = toolBench({ a: numberedLines(8000) });
  await call(...read());
  const offset = Number(/offset=(\d+)/.exec((await call(...WRITE)).text)[1]);
  await call(...read({ offset }));
  expect((await call(...WRITE)).error).toBeUndefined();
});
