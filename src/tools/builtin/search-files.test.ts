import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeFolder, numberedLines, toolBench } from '../../../test/support/tool-bench.ts';
import { runRipgrep } from './ripgrep.ts';

const search = async (bench, args) => (await bench.call('search_files', { pattern: 'hit', ...args })).text;

test('dotfiles and ignored files are found; links, pipes, .git and dependencies are not', async () => {
  const skipped = { '.git/x': 'hit', 'node_modules/a/node_modules/x': 'hit', 'env[1]/x': 'hit', binary: 'hit\0' };
  const files = { ...skipped, '.env': 'hit', '.ignore': 'src', 'src/a.ts': 'no\r\nhit\r\n' };
  const bench = toolBench(files, {}, { sharedPaths: ['env[1]'] });
  symlinkSync(makeFolder({ x: 'hit' }), join(bench.root, 'out'));
  execFileSync('mkfifo', [join(bench.root, 'pipe')]);
  expect(await search(bench, { pattern: 'hit$' })).toBe('.env:1:hit\nsrc/a.ts:2:hit');
  for (const args of [{ glob: '*.ts' }, { glob: './src/**' }, { path: 'src' }, { path: 'src/a.ts' }]) {
    expect(await search(bench, args)).toBe('src/a.ts:2:hit');
  }
  expect(await search(bench, { path: 'node_modules' })).toBe('node_modules/a/node_modules/x:1:hit');
  expect(await search(bench, { glob: 'node_modules/**' })).toMatch(/Give the folder as path/);
});

test('unreadable paths leave no trace, even in the counts', async () => {
  const late = `hit\n${'filler\n'.repeat(30_000)}\0`;
  const bench = toolBench({ 'secret/a': 'hit\n'.repeat(20_000), 'secret/b\nc': 'hit', 'secret/late': late, z: 'hit' });
  expect(await search(bench, {})).toBe('z:1:hit');
  expect(await search(bench, { glob: 'secret/**' })).toBe('No matches.');
});

test('long results and long lines are clipped, and say so', async () => {
  const bench = toolBench({ a: numberedLines(5000), b: numberedLines(20_000), c: `hit ${'word '.repeat(9000)}` });
  const text = await search(bench, { pattern: 'row', path: 'a' });
  expect(text).toMatch(/^a:1:row-1-.*\[clipped.*row-5000-of-many\n\[5000 lines match/s);
  expect(text.length).toBeLessThan(31_000);
  expect(await search(bench, { pattern: 'row' })).toMatch(/Stopped after 10000/);
  expect(await search(bench, {})).toMatch(/^c:1:hit (word ){90,100} \[clipped: the rest of this line\]$/);
});

test('a pattern is never an option, and a bad one is explained', async () => {
  const bench = toolBench({ a: 'use --version' });
  expect(await search(bench, { pattern: '--version' })).toBe('a:1:use --version');
  expect(await search(bench, { pattern: '(' })).toMatch(/bad_arguments.*unclosed group/);
  expect(await search(bench, { glob: '[' })).toMatch(/bad_arguments/);
  expect(await search(bench, { pattern: '\0' })).toMatch(/bad_arguments/);
});

test('a search that would never end is stopped by its time limit or by an abort', async () => {
  const blocked = { pattern: 'x', folder: makeFolder(), name: 'pipe', globs: [] };
  execFileSync('mkfifo', [join(blocked.folder, 'pipe')]);
  expect(await runRipgrep(blocked, 0.05, new AbortController().signal, () => true)).toEqual({ kind: 'timed_out' });
  await expect(runRipgrep(blocked, 60, AbortSignal.timeout(50), () => true)).rejects.toThrow();
});
