import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeFolder, toolBench } from '../../../test/support/tool-bench.ts';

test('one level is listed in order, without unreadable paths', async () => {
  const { root, call } = toolBench({ 'src/b.ts': '', 'src/a/x': '', '.env': '', 'secret/x': '', 'two\nlines': '' });
  symlinkSync('src', join(root, 'lib'));
  symlinkSync(makeFolder(), join(root, 'out'));
  expect((await call('list_files', {})).text).toBe('.env\nlib/\nout\nsrc/\n"two\\nlines"');
  expect((await call('list_files', { path: 'lib' })).text).toBe('src/a/\nsrc/b.ts');
});

test('a fork shows its shared entries', async () => {
  const origin = makeFolder({ 'node_modules/dep/x': '' });
  const { call } = toolBench({ a: '' }, {}, { origin, sharedPaths: ['node_modules'] });
  expect((await call('list_files', {})).text).toBe('a\nnode_modules/');
  expect((await call('list_files', { path: 'node_modules' })).text).toBe('node_modules/dep/');
});
